"""The one rule for each sample's ploidy and phase, from what is stated and from its calls."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Protocol

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Sample
from shic.files.calls import Calls, Tally
from shic.files.spans import contig_key, some_of
from shic.utils.runtime import Runtime

Flags = NDArray[np.bool_]

FEW_UNPHASED_CALLS = 0.02
"""Up to this share of heterozygous calls can become missing without biasing diversity much."""

# The heterozygous calls that a sample must lack to be read as one chromosome. A living one is
# more likely to carry two copies of a swept haplotype.
_LACKING_IF_ANCIENT, _LACKING_IF_LIVING = 20, 300
_SEX_CHROMOSOMES = ("x", "z")
# A male's X is heterozygous only in its pseudo-autosomal ends, and by error.
_MALE_HETEROZYGOSITY, _FEMALE_HETEROZYGOSITY = 0.1, 0.4
_FEWEST_MALES, _LEAST_MALE_SHARE, _MOST_IN_BETWEEN = 2, 0.15, 0.1
_LEAST_MALE_DIVERSITY = 0.8
_PHASED_OUTSIDE_SETS = 0.1
"""Phasing by reads gives every phased call a set. With this share outside, sets are left-overs."""


class ContigCalls(Protocol):
    def tally(self) -> Tally: ...

    def blocks(self) -> Iterable[Calls]: ...


class Ploidies:
    """The calls decide wherever a stated ploidy is 0."""

    def __init__(
        self, stated: Sequence[Sample], contigs: Mapping[str, ContigCalls], runtime: Runtime
    ) -> None:
        self.stated, self._runtime = stated, runtime
        self._ploidies = np.array([one.ploidy for one in stated])
        self.whole = Tally.empty(len(stated))
        several_sets, long_contigs = np.zeros(len(stated), bool), []
        for chrom, contig in contigs.items():
            tally = contig.tally()
            self.whole += tally
            several_sets |= tally.has_several_phase_sets
            long_contigs += [chrom] * (tally.records >= _LACKING_IF_LIVING)
        self.unphased = self.whole.unphased + self._in_short_phase_sets(several_sets)
        """Each sample's heterozygous calls whose order means nothing along the chromosome."""
        self.pseudo_haploid = self._pseudo_haploids()
        self._homozygous = self._homozygous_sex({name: contigs[name] for name in long_contigs})

    def haploid_on(self, chrom: str, tally: Tally) -> Flags:
        whole = self.whole
        usually = whole.haploid > whole.diploid
        usually[whole.haploid + whole.diploid == 0] = not whole.diploid.any()
        uncalled = tally.haploid + tally.diploid == 0
        found = np.where(uncalled, usually, tally.haploid > tally.diploid)
        found |= self.pseudo_haploid | self._homozygous.get(chrom, False)
        return np.where(self._ploidies > 0, self._ploidies == 1, found)

    def has_phase(self) -> Flags:
        """Whether each sample's own calls give its haplotypes."""
        heterozygous = self.whole.heterozygous
        any_phased = not heterozygous.any() or (self.unphased < heterozygous).any()
        return np.asarray((self.unphased <= FEW_UNPHASED_CALLS * heterozygous) & any_phased)

    def samples(self, haploid: Flags, phased: Flags) -> list[Sample]:
        """`phased` is for the diploids. A haploid has phase unless it is one read at each site."""
        phased = np.where(haploid, ~self.pseudo_haploid, phased)
        return [
            attrs.evolve(one, ploidy=1 if single else 2, phased=one.phased and ordered)
            for one, single, ordered in zip(
                self.stated, haploid.tolist(), phased.tolist(), strict=True
            )
        ]

    def some_names(self, chosen: Flags) -> str:
        return some_of(one.name for one in compress(self.stated, chosen))

    def _in_short_phase_sets(self, several: Flags) -> NDArray[np.int64]:
        """Phase within a set, as read from one fragment, says nothing along the chromosome."""
        whole = self.whole
        outside = whole.heterozygous - whole.unphased - whole.in_phase_sets
        stale = several & (outside >= _PHASED_OUTSIDE_SETS * whole.heterozygous)
        if stale.any():
            self._runtime.tell(
                f"{stale.sum():,} samples are also phased outside their phase sets (PS), as after "
                "statistical phasing, so the sets are ignored."
            )
        if (short := several & ~stale).any():
            self._runtime.tell(
                f"{short.sum():,} samples are phased only within phase sets (PS or PSL), which "
                "counts as unphased."
            )
        return np.where(short, whole.heterozygous - whole.unphased, 0)

    def _pseudo_haploids(self) -> Flags:
        whole, unstated = self.whole, self._ploidies == 0
        if unstated.any() and whole.diploid.any() and not whole.heterozygous.any():
            self._runtime.tell(
                "No call is heterozygous, so each sample is read as one chromosome. For inbred "
                "lines, whose calls are true haplotypes, give --ploidy haploid."
            )
            return np.asarray(self._ploidies < 2)
        groups = np.unique([one.population for one in self.stated], return_inverse=True)[1]
        ancient = np.array([one.age > 0 for one in self.stated])
        written_twice = (whole.diploid >= whole.haploid) & (whole.diploid > 0)
        expected = whole.diploid * whole.diversity / max(whole.records, 1)
        none_in_group = np.bincount(groups, whole.heterozygous)[groups] == 0
        # Several populations may have been called in several ways. In one, this is inbreeding.
        enough = np.where(ancient, _LACKING_IF_ANCIENT, _LACKING_IF_LIVING)
        lacking = ((expected >= enough) | none_in_group) & (ancient | groups.any())
        found = unstated & written_twice & (whole.heterozygous == 0) & lacking
        if found.any():
            self._runtime.tell(
                f"{found.sum():,} samples have no heterozygous call, and are read as "
                f"pseudo-haploid ({self.some_names(found)})."
            )
        diploid = np.where(unstated, written_twice & ~found, self._ploidies == 2)
        # In a diploid species, one allele for an ancient individual is a read and not a haplotype.
        single_reads = unstated & ancient & (whole.haploid > whole.diploid) & diploid.any()
        return np.asarray(found | single_reads | ((self._ploidies == 1) & written_twice))

    def _homozygous_sex(self, contigs: Mapping[str, ContigCalls]) -> dict[str, Flags]:
        """Many callers write the one X of a male as two."""
        found = {chrom: self._males_on(chrom, contig) for chrom, contig in contigs.items()}
        found = {chrom: males for chrom, males in found.items() if males.any()}
        unnamed = [chrom for chrom in found if contig_key(chrom) not in _SEX_CHROMOSOMES]
        # Inbreeding makes other samples homozygous on each contig, and sex the same ones.
        if len({found[chrom].tobytes() for chrom in unnamed}) > 1:
            found = {chrom: males for chrom, males in found.items() if chrom not in unnamed}
        if found:
            self._runtime.tell(
                f"On {some_of(found)}, {max(males.sum() for males in found.values()):,} samples "
                "are written as diploid but are hardly ever heterozygous. They are read as "
                "haploid, unless their ploidy is given as diploid."
            )
        return found

    def _males_on(self, chrom: str, contig: ContigCalls) -> Flags:
        tally, whole = contig.tally(), self.whole
        undecided = (self._ploidies == 0) & ~self.pseudo_haploid
        if (tally.haploid > tally.diploid).any():
            return np.zeros_like(undecided)
        rates = tally.heterozygous / np.maximum(tally.diploid, 1)
        calls_elsewhere = whole.diploid - tally.diploid
        elsewhere = (whole.heterozygous - tally.heterozygous) / np.maximum(calls_elsewhere, 1)
        # A sample is measured against its own autosomes if there are any, since it may be inbred.
        usual = np.where(calls_elsewhere > 0, elsewhere, np.quantile(rates, 0.95))
        judged = undecided & (usual * tally.diploid >= _LACKING_IF_LIVING)
        males = judged & (rates < _MALE_HETEROZYGOSITY * usual)
        if contig_key(chrom) in _SEX_CHROMOSOMES:
            return np.asarray(males)
        # Under any other name the samples must fall into two groups, as the sexes do.
        females = judged & (rates > _FEMALE_HETEROZYGOSITY * usual)
        in_between = judged.sum() - males.sum() - females.sum()
        if males.sum() < max(_FEWEST_MALES, _LEAST_MALE_SHARE * undecided.sum()) or (
            in_between > _MOST_IN_BETWEEN * judged.sum()
        ):
            return np.zeros_like(males)
        # The homozygotes of a sweep share one haplotype, whereas males differ as any two X do.
        diversity = sum(calls.diversity(males) for calls in contig.blocks()) / tally.records
        typical = np.median(rates[females] if females.any() else usual[males])
        return np.asarray(males & (diversity >= _LEAST_MALE_DIVERSITY * typical))
