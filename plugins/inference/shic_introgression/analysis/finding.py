"""What is known of one region."""

from __future__ import annotations

import attrs

from shic_introgression.arrays import Floats
from shic_introgression.model.coancestry import Model
from shic_introgression.model.surface import Surface
from shic_introgression.reading.locus import Locus
from shic_introgression.simulation.replicates import (
    Outcome,
)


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
    delay_p: float | None = None
    interval: tuple[float, float] | None = None
    cutoffs: Floats | None = None
    repartitioned: list[Surface] = attrs.field(factory=list)
    other_graphs: list[tuple[str, Model, Surface]] = attrs.field(factory=list)

    @property
    def edges(self) -> list[str]:
        """The parameters whose estimate lies on an edge of the grid. A t_b of 0 is a true bound."""
        best, grid = self.best, self.best.grid
        on_edge = {"s": best.s in (grid.s[0], grid.s[-1]), "t_b": best.wait == grid.waits[-1]}
        return [name for name, is_on in on_edge.items() if is_on and self.is_timed]
