"""Where a sweep's allele is favoured, and in which deme its progress is judged."""

from __future__ import annotations

from typing import TYPE_CHECKING

import attrs
import numpy as np
from numpy.typing import NDArray

from shic_simulators.history import Floats, ancestral_line, cached_by_graph, history_of

if TYPE_CHECKING:
    import demes

    from shic import Scenario, Sweep


@attrs.frozen(eq=False)
class Favoured:
    """Each field has an entry for every step of the history."""

    where: NDArray[np.bool_]
    """By deme: the named demes and their ancestors."""
    line: NDArray[np.int64]
    """The first sampled deme if it is favoured, or else the first named; then its ancestors."""
    copies: Floats
    """Of the line."""
    dilution: Floats
    """Migration into the line from demes without selection."""

    def goals(self, sweep: Sweep) -> Floats:
        """Migrants hold the other allele near m/s, so twice that counts as fixation."""
        return np.minimum(sweep.final_frequency, 1 - 2 * self.dilution / (sweep.s or np.inf))


def favoured_in(scenario: Scenario, sweep: Sweep) -> Favoured:
    return _favoured(scenario.demography, tuple(sweep.demes), scenario.samples[0].deme)


@cached_by_graph
def _favoured(graph: demes.Graph, named: tuple[str, ...], sampled: str) -> Favoured:
    history = history_of(graph)
    steps = np.arange(len(history.ends))
    where = np.full(history.copies.shape, not named)
    for deme in named:
        where[steps, ancestral_line(graph, deme)] = True
    line = ancestral_line(graph, sampled if sampled in named or not named else named[0])
    dilution = (history.migration[steps, line] * ~where).sum(axis=1)
    return Favoured(where, line, history.copies_along(line), dilution)
