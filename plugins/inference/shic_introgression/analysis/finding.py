"""What is known of one region."""

from __future__ import annotations

import attrs

from shic_introgression.model.coancestry import Model
from shic_introgression.model.surface import Surface
from shic_introgression.reading.locus import Locus
from shic_introgression.simulation.replicates import Outcome
from shic_introgression.simulation.timer import Timer, Timing


@attrs.define(kw_only=True, eq=False)
class Finding:
    """Each stage that runs fills in more."""

    locus: Locus
    model: Model
    surfaces: list[Surface]
    best: Surface
    replicates: dict[str, list[Outcome]] = attrs.field(factory=dict)
    selection_p: float | None = None
    selection_q: float | None = None
    is_timed: bool = False
    """Whether the data support giving a t_b."""
    timer: Timer | None = None
    timing: Timing | None = None
    repartitioned: list[Surface] = attrs.field(factory=list)
    other_graphs: list[tuple[str, Model, Surface]] = attrs.field(factory=list)

    @property
    def is_corrected(self) -> bool:
        return bool(self.timer and self.timer.correction)

    def estimate(self, surface: Surface) -> Outcome:
        """The surface's best fit, with any correction that the simulations gave."""
        fit = Outcome.of(surface)
        return self.timer.estimate(fit) if self.timer else fit

    @property
    def interval_edges(self) -> list[str]:
        """The ends of the intervals that the grid cut short."""
        if self.timing is None:
            return []
        grid, (low, high) = self.best.grid, self.timing.s_interval
        on_edge = {
            "s_low": low == grid.s[0],
            "s_high": high == grid.s[-1],
            "t_b_high": self.timing.wait_interval[1] == grid.waits[-1],
        }
        return [name for name, is_on in on_edge.items() if is_on]

    @property
    def edges(self) -> list[str]:
        """The parameters whose best fit lies on an edge of the grid. A t_b of 0 is a true bound."""
        best, grid = self.best, self.best.grid
        on_edge = {"s": best.s in (grid.s[0], grid.s[-1]), "t_b": best.wait == grid.waits[-1]}
        return [name for name, is_on in on_edge.items() if is_on and self.is_timed]
