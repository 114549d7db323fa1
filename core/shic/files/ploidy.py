"""Each sample's ploidy and phase, in a file that mixes samples of several kinds."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Sample, Samples, count_bits
from shic.files.calls import Calls, Tally
from shic.files.mode import FEW_UNPHASED_CALLS

# The heterozygous calls that a sample must lack to be pseudo-haploid among diploids. A living
# one is more likely to carry two copies of a swept haplotype.
_LACKING_IF_ANCIENT, _LACKING_IF_LIVING = 20, 300


def settled_samples(
    individuals: Sequence[Sample], places: NDArray[np.int64], blocks: Sequence[Calls]
) -> Samples:
    """`places` says where each individual is in the calls, which decide a ploidy of 0."""
    tally = sum((calls.tally() for calls in blocks), Tally.empty(int(places.max()) + 1))
    expected = tally.diploid * _heterozygosity(blocks)
    diploid_groups = {
        s.population for s, i in zip(individuals, places, strict=True) if tally.heterozygous[i]
    }

    def settled(sample: Sample, place: int) -> Sample:
        haploid = tally.haploid[place] > tally.diploid[place]
        enough = _LACKING_IF_ANCIENT if sample.age else _LACKING_IF_LIVING
        pseudo_haploid = not tally.heterozygous[place] and (
            expected[place] >= enough or sample.population not in diploid_groups
        )
        ploidy = sample.ploidy or (1 if haploid or pseudo_haploid else 2)
        in_order = tally.unphased[place] <= FEW_UNPHASED_CALLS * tally.heterozygous[place]
        phased = sample.phased and (in_order if ploidy == 2 else haploid)
        return attrs.evolve(sample, ploidy=ploidy, phased=bool(phased))

    return Samples(tuple(map(settled, individuals, places)))


def _heterozygosity(blocks: Sequence[Calls]) -> float:
    """A diploid would be heterozygous about as often as two of all the chromosomes differ."""
    differences = sites = 0.0
    for calls in blocks:
        shares = count_bits(calls.alleles) / np.maximum(count_bits(calls.called), 1)
        differences += float((2 * shares * (1 - shares)).sum())
        sites += len(shares)
    return differences / max(sites, 1)
