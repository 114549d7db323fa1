"""How the haplotypes, or unphased genotypes, of each slice differ from one another."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from shic_stats.calls import Calls
from shic_stats.fine.slices import SLICES, slices_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from shic import Region

BAND_EDGES = (0.0, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 1.0)
"""Quantiles of the distances between pairs."""
GROUP_VALUES = ("kinds", "identical", "commonest", "second")
DISTANCE_VALUES = (
    "loneliest",
    "nearest",
    "mostCentral",
    "centralitySpread",
    *(f"distance{band}" for band in range(len(BAND_EDGES) - 1)),
)


def structure(region: Region, calls_of: Callable[[Region], Calls]) -> NDArray[np.float64]:
    """A missing call counts as the commoner allele."""
    import numpy as np

    from shic import pack_bits
    from shic_stats.fine.kernels import fill_structure

    calls, slices = region.shared(calls_of), region.shared(slices_of)
    planes = calls.by_carrier[: calls.levels]
    if calls.has_gaps:
        # Where neither allele is commoner, filling gaps would depend on the alleles' labels.
        planes = planes & pack_bits([2 * region.minor_counts < region.called_counts])[..., None]
    values = np.zeros((SLICES, len(GROUP_VALUES) + len(DISTANCE_VALUES)))
    fill_structure(values, planes, calls.carriers, slices.first_snps, np.array(BAND_EDGES))
    values[:, len(GROUP_VALUES) :] *= slices.per_site[:, None]
    return values.T
