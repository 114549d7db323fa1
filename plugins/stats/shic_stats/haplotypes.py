"""Statistics of the frequencies of distinct haplotypes or diplotypes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shic_stats.calls import Calls
from shic_stats.citations import SHIC
from shic_stats.twins import Twin, twin_statistics

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_GARUD = "Garud et al. (2015) PLoS Genet 11:e1005004"


def _best_called_first(calls: Calls) -> NDArray[np.int64]:
    """Carriers with under half the calls of the best one would match anything, so are left out."""
    import numpy as np

    from shic_stats.kernels.gappy_groups import fingerprints

    gaps = np.bitwise_count(calls.by_carrier[-1, :, : calls.carriers]).sum(axis=0, dtype=int)
    tie_breaks = fingerprints(calls.by_snp, calls.by_carrier, calls.snps, calls.carriers)
    order = np.lexsort((tie_breaks[: calls.carriers], gaps))
    called = calls.snps - gaps[order]
    return order[2 * called >= called[0]]


def homozygosities(calls: Calls) -> tuple[float, float, float, float]:
    from shic_stats.kernels import gappy_groups, groups

    if calls.has_gaps:
        sizes = gappy_groups.compatible_groups(calls.by_carrier, _best_called_first(calls))
    else:
        _, sizes = groups.distinct_columns(calls.by_carrier, calls.carriers)
    return groups.group_summary(sizes)


_TWINS = (
    Twin("HapCount", "nDiplos", "The number of distinct haplotypes", SHIC),
    Twin("H1", "diplo_H1", "Haplotype homozygosity", _GARUD),
    Twin("H12", "diplo_H12", "Haplotype homozygosity with the two commonest pooled", _GARUD),
    Twin("H2/H1", "diplo_H2/H1", "The share of H1 not due to the commonest haplotype", _GARUD),
)
STATISTICS = tuple(twin_statistics(_TWINS, homozygosities))
