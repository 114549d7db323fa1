"""The values of s and t_b to try, and the bins of distance."""

from __future__ import annotations

import math

import attrs
import numpy as np

from shic_introgression.arrays import Floats
from shic_introgression.model.history import History

_FLANK_CROSSOVERS = 10
"""Expected crossovers since the pulse between the partition site and the end of a flank."""
_DEFAULT_BINS = 12
_STRONGEST_S = 0.5


@attrs.frozen(kw_only=True, eq=False)
class Grid:
    s: Floats
    waits: Floats
    edges: Floats
    """Of the distance bins, in Morgans."""
    at_midpoints: bool = False

    @property
    def flank(self) -> float:
        return float(self.edges[-1])

    @classmethod
    def published(cls) -> Grid:
        return cls(
            s=np.array([0.002, 0.005, 0.01, 0.015, 0.02, 0.025, 0.03, 0.05]),
            waits=np.arange(0.0, 1800, 100),
            edges=np.linspace(-1, 1_000_001, 1001) * 1e-8,
            at_midpoints=True,
        )

    @classmethod
    def derived(cls, history: History) -> Grid:
        """Everything scales with the time since the pulse."""
        span = history.span
        s = np.geomspace(5 / span, min(120 / span, _STRONGEST_S), 8)
        step = max(1.0, _rounded(span / 20, 1))
        grid = cls(
            s=np.unique([_rounded(min(value, _STRONGEST_S), 2) for value in s]),
            waits=np.arange(0, 0.93 * span, step),
            edges=np.zeros(1),
        )
        return grid.with_bins(_DEFAULT_BINS, _FLANK_CROSSOVERS / span)

    def with_bins(self, bins: int, flank: float) -> Grid:
        """Bins that widen with distance, as coancestry changes ever more slowly."""
        offset = flank / 200
        edges = np.geomspace(offset, flank + offset, bins + 1) - offset
        return attrs.evolve(self, edges=np.append(-offset, edges[1:]), at_midpoints=False)


def _rounded(value: float, digits: int) -> float:
    return round(value, digits - 1 - math.floor(math.log10(value)))
