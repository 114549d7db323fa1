"""How the focal population differs from its references. With several, the mean over them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING

from shic import PerSnp, Statistic
from shic_stats.calls import blocks

if TYPE_CHECKING:
    from shic import Region
    from shic_stats.kernels import Floats

    Parts = Callable[[Region, Region], tuple[Floats, Floats]]
    """At each SNP, the variation within two populations and in all. NaN with too few calls."""

_HIGHEST_FST = 0.99999
"""Keeps a branch finite, as in scikit-allel."""


def _between(first: Region, second: Region) -> Floats:
    p, q = first.frequencies, second.frequencies
    return p + q - 2 * p * q


def _hudson_parts(first: Region, second: Region) -> tuple[Floats, Floats]:
    (p, m), (q, n) = ((one.frequencies, one.called_counts) for one in (first, second))
    return p * (1 - p) * m / (m - 1) + q * (1 - q) * n / (n - 1), _between(first, second)


def _individual_sums(sample: Region) -> Floats:
    """At each SNP, over the called individuals: 1, ploidy, ploidy², dosage, dosage² / ploidy."""
    import numpy as np

    genotypes, ploidies = sample.genotypes, sample.genotypes.samples.ploidies
    sums = np.zeros((5, len(genotypes)))
    for block in blocks(len(genotypes), genotypes.chromosomes):
        dosages = genotypes.take(block).dosages()
        for ploidy in set(ploidies.tolist()):
            alike = dosages.compress(ploidies == ploidy, axis=1)
            for dosage in range(ploidy + 1):
                terms = 1, ploidy, ploidy**2, dosage, dosage**2 / ploidy
                sums[:, block] += np.outer(terms, (alike == dosage).sum(axis=1, dtype=np.int32))
    return sums


def _weir_cockerham_parts(first: Region, second: Region) -> tuple[Floats, Floats]:
    """A nested analysis of variance, which for diploids or for haploids is their estimator."""
    import numpy as np

    sums = np.stack([one.shared(_individual_sums) for one in (first, second)], axis=1)
    individuals, alleles, ploidy_squares, copies, individual_squares = sums.sum(axis=1)
    _, own_alleles, own_ploidy_squares, own_copies, _ = sums
    population_squares = (own_copies**2 / own_alleles).sum(axis=0)
    typical_ploidies = (own_ploidy_squares / own_alleles).sum(axis=0)
    in_individuals = (copies - individual_squares) / np.maximum(alleles - individuals, 1)
    among_individuals = (
        individual_squares - population_squares - (individuals - 2) * in_individuals
    ) / (alleles - typical_ploidies)
    among_populations = (
        population_squares
        - copies**2 / alleles
        - in_individuals
        - (typical_ploidies - ploidy_squares / alleles) * among_individuals
    ) / (alleles - (own_alleles**2).sum(axis=0) / alleles)
    within = np.where(individuals > 2, in_individuals + among_individuals, np.nan)
    return within, within + among_populations


def _fst(first: Region, second: Region, parts: Parts, by_snp: bool) -> Floats:
    """At each SNP, or else as a ratio of sums."""
    import numpy as np

    with np.errstate(all="ignore"):
        within, total = parts(first, second)
        if not by_snp:
            usable = np.isfinite(within)
            within, total = within[usable].sum(), total[usable].sum()
        return np.where(total != 0, 1 - within / total, np.nan)


def _mean_fst(region: Region, parts: Parts, by_snp: bool = False) -> Floats:
    import numpy as np

    return np.mean([_fst(region.focal, one, parts, by_snp) for one in region.references], axis=0)


def _divergence(region: Region) -> float:
    import numpy as np

    with np.errstate(all="ignore"):
        return float(np.mean([np.nansum(_between(region.focal, one)) for one in region.references]))


def _branch_statistic(region: Region, is_scaled: bool, by_snp: bool = False) -> Floats:
    """The mean over pairs of references."""
    import numpy as np

    def distance(first: Region, second: Region) -> Floats:
        fst = _fst(first, second, _hudson_parts, by_snp)
        # Two that are fixed for the same allele have not drifted apart.
        with np.errstate(all="ignore"):
            differences = _between(first, second)
        are_alike = differences == 0 if by_snp else not differences.any()
        return -np.log(1 - np.where(are_alike, 0, fst).clip(0, _HIGHEST_FST))

    branches = []
    for first, second in combinations(region.references, 2):
        near = distance(region.focal, first) + distance(region.focal, second)
        far = distance(first, second)
        branches.append((near - far) / 2 / (1 + (near + far) / 2 if is_scaled else 1))
    return np.mean(branches, axis=0)


def _contrast(
    name: str, description: str, citation: str, compute: Callable[..., Floats], references: int
) -> Statistic:
    return Statistic(
        name=name,
        description=description,
        citation=citation,
        compute=compute,
        per_snp=PerSnp(compute=partial(compute, by_snp=True)),
        references=references,
        is_pairwise=references == 1,
        is_contrast=True,
    )


STATISTICS = (
    _contrast(
        "hudsonFst",
        "Hudson's F_ST against the reference, as a ratio of sums",
        "Bhatia et al. (2013) Genome Res 23:1514",
        partial(_mean_fst, parts=_hudson_parts),
        references=1,
    ),
    _contrast(
        "wcFst",
        "Weir and Cockerham's F_ST against the reference, as a ratio of sums",
        "Weir & Cockerham (1984) Evolution 38:1358",
        partial(_mean_fst, parts=_weir_cockerham_parts),
        references=1,
    ),
    Statistic(
        name="dxy",
        description="Mean differences between a focal chromosome and one of the reference",
        citation="Nei & Li (1979) PNAS 76:5269",
        compute=_divergence,
        references=1,
        is_pairwise=True,
        site_power=1,
    ),
    _contrast(
        "PBS",
        "The focal population's branch in a tree with two references, from Hudson's F_ST",
        "Yi et al. (2010) Science 329:75",
        partial(_branch_statistic, is_scaled=False),
        references=2,
    ),
    _contrast(
        "PBSn1",
        "PBS over one plus the length of the whole tree",
        "Malaspinas et al. (2016) Nature 538:207",
        partial(_branch_statistic, is_scaled=True),
        references=2,
    ),
)
