"""iHS, nSL, XP-EHH and XP-nSL for each SNP, as selscan defines them, and the last two by window."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import attrs

from shic import PerSnp, Statistic
from shic_stats.ehh_walks import (
    DISTANCE,
    NEVER,
    SNPS,
    EhhOptions,
    Side,
    has_both_homozygotes,
    sides,
)

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from shic import Region
    from shic_stats.kernels import Counts, Floats
    from shic_stats.kernels.decay import Walks

_LOW, _MIXED, _HIGH = range(3)
"""The calls of `kernels.decay`."""
_IN_A_WINDOW = EhhOptions(truncate=True)


def _pairs(carriers: Counts) -> Counts:
    return carriers * (carriers - 1) // 2


def _is_lost(walks: Walks, options: EhhOptions) -> NDArray[np.bool_]:
    """[measure, SNP]: whether the walk met a gap or the contig's end."""
    import numpy as np

    return np.isnan(walks.areas[..., _LOW]) | ((walks.ends < 0) & (not options.truncate))


def _allele_integrals(sample: Region, side: Side, options: EhhOptions) -> Floats:
    """[derived or ancestral, measure, SNP]."""
    import numpy as np

    cutoff = options.cutoff
    walks = side.walk([sample.genotypes], True, [(cutoff, cutoff, NEVER), (cutoff, NEVER, NEVER)])
    # selscan wants one more SNP beyond that at which EHH has decayed, unless to nothing.
    at_the_end = (walks.ends[DISTANCE] == 0) & (side.farthest[DISTANCE, side.first_scored :] < 0)
    walks.ends[DISTANCE, at_the_end & (walks.unbroken[DISTANCE] > 0)] = -1
    integrals = (walks.own_areas / _pairs(walks.carriers)).transpose(2, 0, 1)[[_HIGH, _LOW]]
    return np.where(_is_lost(walks, options), np.nan, integrals)


def _genotype_integrals(sample: Region, side: Side, options: EhhOptions) -> Floats:
    """[derived homozygotes, the rest, ancestral homozygotes, the rest; measure; SNP]."""
    import numpy as np

    cutoff = options.cutoff
    walks = side.walk([sample.genotypes], False, [(cutoff, cutoff, NEVER), (NEVER,) * 3])
    first_steps = side.first_spacings() / 2

    def integral(areas: Floats, calls: list[int]) -> Floats:
        """EHH is 1 at the SNP itself by definition, even among unlike calls or with no pair."""
        carriers = walks.carriers[:, calls]
        pairs, alike = np.maximum(_pairs(carriers.sum(axis=1)), 1), _pairs(carriers).sum(axis=1)
        return areas[..., calls].sum(axis=2) / pairs + first_steps * (1 - alike / pairs)

    integrals = [
        integral(walks.own_areas, [_HIGH]),
        integral(walks.areas, [_LOW, _MIXED]),
        integral(walks.own_areas, [_LOW]),
        integral(walks.areas, [_MIXED, _HIGH]),
    ]
    called = walks.carriers.sum(axis=1)
    is_uniform = walks.carriers.max(axis=1) == called
    is_suspect = walks.carriers[:, _MIXED] / called > 1 - options.min_maf
    return np.where(_is_lost(walks, options) | is_uniform | is_suspect, np.nan, integrals)


def _population_integrals(window: Region, side: Side, options: EhhOptions) -> Floats:
    """[focal or reference, measure, SNP], as far as EHH lasts in the two pooled."""
    import numpy as np

    samples = [window.focal.genotypes, window.references[0].genotypes]
    phased = all(one.samples.phased for one in samples)
    pooled = side.walk(samples, phased, [(NEVER, NEVER, options.cutoff)] * 2)
    apart = (side.ending_at(pooled.ends).walk([one], phased, [(NEVER,) * 3] * 2) for one in samples)
    integrals = [one.areas.sum(axis=2) / _pairs(one.carriers.sum(axis=1)) for one in apart]
    return np.where(_is_lost(pooled, options), np.nan, integrals)


@attrs.frozen
class _Scores:
    """Both measures come from the same passes, which a region shares among those who ask."""

    options: EhhOptions
    compares: bool

    def sample(self, region: Region) -> Region:
        return region.focal if self.compares else region

    def used(self, region: Region) -> Counts:
        """The SNPs that are scored, and that haplotypes are made of."""
        if not self.compares:
            return (region.minor_counts / region.called_counts >= self.options.min_maf).nonzero()[0]
        focal, reference = region.focal, region.references[0]
        copies = focal.derived_counts + reference.derived_counts
        return ((copies > 0) & (copies < focal.called_counts + reference.called_counts)).nonzero()[
            0
        ]

    def __call__(self, region: Region) -> Floats:
        """[measure, SNP]."""
        import numpy as np

        window = region.window or region
        sample, used = self.sample(window), self.used(window)
        first, last = sample.positions.searchsorted((region.genotypes.start, region.genotypes.end))
        scored = slice(*used.searchsorted((first, last)).tolist())
        scores = np.full((2, last - first), np.nan)
        if scored.start == scored.stop:
            return scores
        own = _allele_integrals if sample.genotypes.samples.phased else _genotype_integrals
        integrate = _population_integrals if self.compares else own
        is_wanted, pair = np.ones(len(used[scored]), bool), window.genotypes.populations[:2]
        if self.compares and not all(one.samples.phased for one in pair):
            is_wanted = has_both_homozygotes(pair, used[scored])
        with np.errstate(all="ignore"):
            left, right = (
                integrate(window, side, self.options)[..., :: side.step]
                for side in sides(sample.genotypes, used, scored, is_wanted, self.options)
            )
            ratios = np.log10((left + right)[::2] / (left + right)[1::2])
        chosen = ratios[0]
        if len(ratios) > 1:  # Of the two homozygotes, the one that stands out more.
            chosen = np.where(ratios[0] > ratios[1], ratios[0], -ratios[1])
        scores[:, used[scored] - first] = np.where(np.isfinite(ratios).all(axis=0), chosen, np.nan)
        return scores


def _of_snps(region: Region, options: EhhOptions, compares: bool, measure: int) -> Floats:
    return region.shared(_Scores(options, compares))[measure]


def _is_enough_flank(flank: Region, options: EhhOptions, compares: bool, measure: int) -> bool:
    scores = _Scores(options, compares)
    positions = scores.sample(flank).positions[scores.used(flank)]
    if measure == SNPS:
        return len(positions) > options.max_extend_nsl
    return len(positions) > 0 and positions[-1] - positions[0] >= options.max_extend


def _per_snp(compares: bool, measure: int) -> PerSnp:
    return PerSnp(
        compute=partial(_of_snps, compares=compares, measure=measure),
        is_enough_flank=partial(_is_enough_flank, compares=compares, measure=measure),
        standardised="overall" if compares else "by frequency",
        options=EhhOptions,
    )


def _mean_score(region: Region, measure: int) -> float:
    """Over the subwindow's SNPs, and then over the references."""
    import numpy as np

    window, means = region.window or region, []
    inside = window.focal.positions.searchsorted((region.genotypes.start, region.genotypes.end))
    for reference in range(len(window.references)):
        scores = _of_snps(window.against(reference), _IN_A_WINDOW, True, measure)[slice(*inside)]
        known = scores[np.isfinite(scores)]
        means.append(known.mean() if len(known) else math.nan)
    return float(np.mean(means))


def _cross_population(name: str, citation: str, measure: int) -> Statistic:
    return Statistic(
        name=name,
        description=f"The mean {name} of SNPs: positive where the focal haplotypes are longer",
        citation=citation,
        compute=partial(_mean_score, measure=measure),
        per_snp=_per_snp(True, measure),
        references=1,
        is_pairwise=True,
        is_contrast=True,
        needs_flanks=True,
    )


IHS, NSL = _per_snp(False, DISTANCE), _per_snp(False, SNPS)
STATISTICS = (
    _cross_population("XP-EHH", "Sabeti et al. (2007) Nature 449:913", DISTANCE),
    _cross_population("XP-nSL", "Szpiech et al. (2021) Evol Lett 5:408", SNPS),
)
