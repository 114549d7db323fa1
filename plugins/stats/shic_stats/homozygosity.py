"""Statistics of extended haplotype homozygosity."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from shic import PerSnp, Statistic
from shic_stats import ehh
from shic_stats.calls import of_chromosomes
from shic_stats.ehh_walks import EhhOptions, snp_spacings

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from shic import Region

_LEAST_FREQUENCY = 0.05
_FREQUENCY_BINS = 20


def ihh(region: Region) -> float:
    """The area under the whole sample's EHH curve is the mean tract that a pair shares."""
    import numpy as np

    from shic_stats.kernels.tracts import shared_bases

    start, end, calls = region.genotypes.start, region.genotypes.end, region.shared(of_chromosomes)
    split = region.positions.searchsorted((start + end) // 2)
    snps, spacings = np.arange(calls.snps), np.diff(region.positions, prepend=start, append=end)
    leftwards, rightwards = snps[:split][::-1].copy(), snps[split:]
    shared = sum(
        shared_bases(calls.by_snp, calls.by_carrier, calls.carriers, walk, spacings[beyond])
        for walk, beyond in ((leftwards, leftwards), (rightwards, rightwards + 1))
    )
    return (spacings[split] + shared / max(math.comb(calls.carriers, 2), 1)) / (end - start)


class Scores(NamedTuple):
    """The SNPs that have a finite, unstandardised score."""

    positions: NDArray[np.int64]
    bins: NDArray[np.int64]
    values: NDArray[np.float64]


def _all_scores(window: Region) -> list[Scores]:
    """iHS and nSL, which come from the same passes over the common SNPs."""
    import numpy as np

    from shic_stats.kernels import runs

    is_common = window.minor_counts >= _LEAST_FREQUENCY * window.called_counts
    common = window.genotypes.take(is_common)
    calls, spacings = common.matrix(), snp_spacings(common, EhhOptions())
    fill = runs.fill_by_pairs if calls.min(initial=0) < 0 else runs.fill_by_sorting
    leftwards, rightwards = np.full((2, len(common), 2, 2), np.nan)
    if len(common) > 1:
        fill(leftwards, calls, spacings)
        fill(rightwards, calls[::-1].copy(), spacings[::-1].copy())
    ancestral, derived = (leftwards + rightwards[::-1]).transpose(1, 2, 0)
    with np.errstate(all="ignore"):
        scores = np.log(derived / ancestral)[[runs.AREA, runs.LENGTH]]
    bins = (window.frequencies[is_common] * _FREQUENCY_BINS).astype(np.int64)
    return [
        Scores(common.positions[finite], bins[finite], values[finite])
        for values, finite in zip(scores, np.isfinite(scores), strict=True)
    ]


def ihs_scores(window: Region) -> Scores:
    return window.shared(_all_scores)[0]


def nsl_scores(window: Region) -> Scores:
    return window.shared(_all_scores)[1]


def _fit_bins(neutral: Sequence[Region], scores: Callable[[Region], Scores]) -> NDArray[np.float64]:
    """The mean and standard deviation of the score in each bin of derived allele frequency."""
    import numpy as np

    _, bins, values = map(np.concatenate, zip(*map(scores, neutral), strict=True))
    in_bins = [values[bins == number] for number in range(_FREQUENCY_BINS)]
    return np.array([(one.mean(), one.std() or 1) if len(one) else (0, 1) for one in in_bins]).T


def _mean_size(
    region: Region, background: NDArray[np.float64], scores: Callable[[Region], Scores]
) -> float:
    positions, bins, values = scores(region.window or region)
    inside = slice(*positions.searchsorted((region.genotypes.start, region.genotypes.end)))
    means, deviations = background[:, bins[inside]]
    return float(abs((values[inside] - means) / deviations).mean()) if len(means) else 0.0


def _standardised(
    name: str, citation: str, scores: Callable[[Region], Scores], per_snp: PerSnp
) -> Statistic:
    return Statistic(
        name=name,
        description=f"The mean |{name}| of common SNPs, standardised by neutral simulations",
        citation=citation,
        compute=partial(_mean_size, scores=scores),
        fit_background=partial(_fit_bins, scores=scores),
        needs_phase=True,
        needs_ancestral=True,
        needs_flanks=True,
        per_snp=per_snp,
    )


STATISTICS = (
    Statistic(
        name="iHH",
        description="Haplotype homozygosity, integrated outwards from the subwindow's centre",
        citation="Lin et al. (2011) Genetics 187:229",
        compute=ihh,
        needs_phase=True,
    ),
    _standardised("iHS", "Voight et al. (2006) PLoS Biol 4:e72", ihs_scores, ehh.IHS),
    _standardised(
        "nSL", "Ferrer-Admetlla et al. (2014) Mol Biol Evol 31:1275", nsl_scores, ehh.NSL
    ),
)
