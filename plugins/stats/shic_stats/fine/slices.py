"""A subwindow cut into equal slices."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from shic import Region

SLICES = 8
_SLOWEST_RATE = 1e-6


class Slices(NamedTuple):
    edges: NDArray[np.int64]
    first_snps: NDArray[np.int64]
    """Each slice's first SNP, then the number of SNPs."""
    accessible_share: NDArray[np.float64]
    per_site: NDArray[np.float64]
    """One over each slice's accessible sites."""


def slices_of(region: Region) -> Slices:
    import numpy as np

    genotypes = region.genotypes
    edges = genotypes.start + (genotypes.end - genotypes.start) * np.arange(SLICES + 1) // SLICES
    sites = genotypes.accessible_counts(edges)
    return Slices(
        edges=edges,
        first_snps=genotypes.positions.searchsorted(edges),
        accessible_share=sites / np.maximum(edges[1:] - edges[:-1], 1),
        per_site=1 / np.maximum(sites, 1),
    )


def accessible_share(region: Region) -> NDArray[np.float64]:
    return region.shared(slices_of).accessible_share


def recombination_rate(region: Region) -> NDArray[np.float64]:
    """In cM/Mb. It is 0 only where there is no map."""
    import numpy as np

    genetic_map, edges = region.genotypes.genetic_map, region.shared(slices_of).edges
    if genetic_map is None:
        return np.zeros(SLICES)
    morgans = np.diff(genetic_map.at(edges))
    return np.maximum(1e8 * morgans / np.maximum(np.diff(edges), 1), _SLOWEST_RATE)


def sliced(names: Iterable[str]) -> tuple[str, ...]:
    """The `values` of a statistic that gives a row for each name and a column for each slice."""
    return tuple(f"{name}_slice{k + 1}of{SLICES}" for name in names for k in range(SLICES))
