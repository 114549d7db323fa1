"""Moments of the number of differences between two chromosomes or individuals."""

from shic_stats.calls import Calls
from shic_stats.citations import DIPLOSHIC
from shic_stats.twins import Twin, twin_statistics


def moments(calls: Calls) -> tuple[float, float, float]:
    from shic_stats.kernels.distances import distance_counts, distance_moments

    pairs = distance_counts(calls.by_carrier, calls.levels, calls.snps, calls.carriers)
    return distance_moments(pairs)


_TWINS = (
    Twin("distVar", "diplo_distVar", "Variance of pairwise distances", DIPLOSHIC, site_power=2),
    Twin("distSkew", "diplo_distSkew", "Skewness of pairwise distances", DIPLOSHIC),
    Twin("distKurt", "diplo_distKurt", "Excess kurtosis of pairwise distances", DIPLOSHIC),
)
STATISTICS = tuple(twin_statistics(_TWINS, moments))
