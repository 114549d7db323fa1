"""Statistics of extended haplotype homozygosity."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from shic import Statistic
from shic_stats.calls import of_chromosomes

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from shic import Region

_LEAST_FREQUENCY = 0.05
_FREQUENCY_BINS = 20


def ihh(region: Region) -> float:
    """The area under the whole sample's EHH curve is the mean tract that a pair shares."""
    from shic_stats.kernels.tracts import mean_shared_tract

    start, end, positions = region.genotypes.start, region.genotypes.end, region.positions
    calls, split = region.shared(of_chromosomes), positions.searchsorted((start + end) // 2)
    tract = mean_shared_tract(calls.by_carrier, calls.carriers, positions, split, start, end)
    return tract / (end - start)


class Scores(NamedTuple):
    """The SNPs that have a finite, unstandardised score."""

    positions: NDArray[np.int64]
    bins: NDArray[np.int64]
    values: NDArray[np.float64]


def _scores(window: Region, score: Callable[..., NDArray[np.float64]]) -> Scores:
    import numpy as np

    common = window.minor_counts >= _LEAST_FREQUENCY * window.called_counts
    positions = window.positions[common]
    values = np.full(len(positions), np.nan)
    if len(positions) > 1:
        with np.errstate(all="ignore"):
            values = score(window.haplotypes.values[common], positions)
    bins = (window.frequencies[common] * _FREQUENCY_BINS).astype(np.int64)
    finite = np.isfinite(values)
    return Scores(positions[finite], bins[finite], values[finite])


def ihs_scores(window: Region) -> Scores:
    import allel

    genetic_map = window.genotypes.genetic_map

    def score(haplotypes: NDArray[np.int8], positions: NDArray[np.int64]) -> NDArray[np.float64]:
        morgans = genetic_map.at(positions) if genetic_map else None
        return allel.ihs(
            haplotypes, positions, morgans, min_maf=0, include_edges=True, use_threads=False
        )

    return _scores(window, score)


def nsl_scores(window: Region) -> Scores:
    import allel

    return _scores(window, lambda haplotypes, _: allel.nsl(haplotypes, use_threads=False))


def _fit_bins(neutral: Sequence[Region], scores: Callable[[Region], Scores]) -> NDArray[np.float64]:
    """The mean and standard deviation of the score in each bin of derived allele frequency."""
    import numpy as np

    _, bins, values = map(
        np.concatenate, zip(*(one.shared(scores) for one in neutral), strict=True)
    )
    in_bins = [values[bins == number] for number in range(_FREQUENCY_BINS)]
    return np.array([(one.mean(), one.std() or 1) if len(one) else (0, 1) for one in in_bins]).T


def _mean_size(
    region: Region, background: NDArray[np.float64], scores: Callable[[Region], Scores]
) -> float:
    positions, bins, values = (region.window or region).shared(scores)
    inside = slice(*positions.searchsorted((region.genotypes.start, region.genotypes.end)))
    means, deviations = background[:, bins[inside]]
    return float(abs((values[inside] - means) / deviations).mean()) if len(means) else 0.0


def _standardised(name: str, citation: str, scores: Callable[[Region], Scores]) -> Statistic:
    return Statistic(
        name=name,
        description=f"The mean |{name}| of common SNPs, standardised by neutral simulations",
        citation=citation,
        compute=partial(_mean_size, scores=scores),
        fit_background=partial(_fit_bins, scores=scores),
        needs_phase=True,
        needs_ancestral=True,
        needs_flanks=True,
    )


STATISTICS = (
    Statistic(
        name="iHH",
        description="Haplotype homozygosity, integrated outwards from the subwindow's centre",
        citation="Lin et al. (2011) Genetics 187:229",
        compute=ihh,
        needs_phase=True,
    ),
    _standardised("iHS", "Voight et al. (2006) PLoS Biol 4:e72", ihs_scores),
    _standardised("nSL", "Ferrer-Admetlla et al. (2014) Mol Biol Evol 31:1275", nsl_scores),
)
