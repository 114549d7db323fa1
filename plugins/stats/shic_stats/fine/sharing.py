"""How alike the most alike carriers stay over several subwindows.

A sweep that is far from finished leaves little else, and no one subwindow can show it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import attrs

from shic_stats.calls import Calls

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from shic import Region

REACHES = 1, 2
"""In subwindows either side."""
BAND_EDGES = (0.0, 0.01, 0.03, 0.1, 0.25)
"""Quantiles of the distances between pairs."""
MOST_CARRIERS = 64
VALUES = tuple(f"closest{k}_reach{reach}" for reach in REACHES for k in range(len(BAND_EDGES) - 1))


def closest_pairs(region: Region, calls_of: Callable[[Region], Calls]) -> NDArray[np.float64]:
    window, genotypes = region.window or region, region.genotypes
    length = genotypes.end - genotypes.start
    table = window.shared(_AlongWindow(calls_of, length))
    return table[(genotypes.start - window.genotypes.start) // length]


@attrs.frozen
class _AlongWindow:
    """Equal for all subwindows of a window, so that they share its result."""

    calls_of: Callable[[Region], Calls]
    subwindow: int

    def __call__(self, window: Region) -> NDArray[np.float64]:
        import numpy as np

        from shic_stats.fine.kernels import closest_bands, opposite_counts

        genotypes, calls = window.genotypes, window.shared(self.calls_of)
        edges = np.arange(genotypes.start, genotypes.end + 1, self.subwindow)
        distances = opposite_counts(
            calls.by_carrier,
            calls.levels,
            min(calls.carriers, MOST_CARRIERS),
            window.positions.searchsorted(edges),
        )
        bands = [closest_bands(distances, reach, np.array(BAND_EDGES)) for reach in REACHES]
        return np.hstack(bands)
