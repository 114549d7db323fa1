"""The frequency spectrum of each slice."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shic_stats.fine.slices import SLICES, slices_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from shic import Region

# Sweeps change the two ends of the spectrum most, so the bins about double in width from there.
MINOR_FREQUENCY_EDGES = (0.015, 0.025, 0.045, 0.085, 0.165, 0.305)
BINS = len(MINOR_FREQUENCY_EDGES) + 1


def folded(region: Region) -> NDArray[np.float64]:
    return _density(region, None)


def mostly_derived(region: Region) -> NDArray[np.float64]:
    return _density(region, 2 * region.derived_counts > region.called_counts)


def _cells(region: Region) -> NDArray[np.int64]:
    """Each SNP's index in a table of bins by slices."""
    import numpy as np

    first_snps = region.shared(slices_of).first_snps
    bins = np.searchsorted(MINOR_FREQUENCY_EDGES, region.minor_counts / region.called_counts)
    return bins * SLICES + np.arange(SLICES).repeat(first_snps[1:] - first_snps[:-1])


def _density(region: Region, counted: NDArray[np.bool_] | None) -> NDArray[np.float64]:
    import numpy as np

    counts = np.bincount(region.shared(_cells), counted, BINS * SLICES)
    return counts.reshape(BINS, SLICES) * region.shared(slices_of).per_site
