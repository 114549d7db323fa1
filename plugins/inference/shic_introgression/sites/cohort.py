"""Genotypes with each chromosome's population: their frequencies, filters and partitions."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import attrs
import numpy as np

from shic import Bits, Genotypes, Samples, kernel, pack_bits, popcount
from shic_introgression.arrays import Counts, Flags, Floats, Indices
from shic_introgression.formulas import SiteFilter
from shic_introgression.model.history import ADMIXED, OUTGROUP, SOURCE, History
from shic_introgression.model.partitions import (
    CARRIER_FREQUENCY,
    STATES,
    Partition,
    PartitionedSites,
    Partitions,
)

_UNKNOWN = -1
_WHOLE = STATES.index("whole")
_RARE_IF_PRIVATE = 0.01
_COMMON = 0.05
_PERIODS = 8
"""A population's samples are pooled by age, in this many periods since the pulse."""


class Tallies(NamedTuple):
    """Sites by groups of chromosomes."""

    counts: Counts
    """Copies of the set allele."""
    sizes: Counts
    """Chromosomes with a call."""

    def minor_frequencies(self) -> Floats:
        """In the pooled sample."""
        pooled = self.counts.sum(axis=1) / np.maximum(self.sizes.sum(axis=1), 1)
        return np.minimum(pooled, 1 - pooled)


@attrs.frozen(eq=False, slots=False)
class Cohort:
    genotypes: Genotypes
    history: History
    populations: Indices = attrs.field()
    """Of each chromosome, as an index into `History.populations`."""

    @populations.default
    def _look_up_populations(self) -> Indices:
        return populations_of(self.genotypes.samples, self.history)

    @cached_property
    def tallies(self) -> Tallies:
        """By population."""
        return self.tally(self.populations, np.arange(len(self.history.populations)))

    @cached_property
    def frequencies(self) -> Floats:
        """Sites by populations. NaN without calls."""
        counts, sizes = self.tallies
        return counts / np.where(sizes > 0, sizes, np.nan)

    def take(self, sites: Flags | Indices) -> Cohort:
        return Cohort(self.genotypes.take(sites), self.history, self.populations)

    def tally(self, labels: Indices, wanted: Indices) -> Tallies:
        members = labels == wanted[:, None]
        masks, called = pack_bits(members), self.genotypes.called
        counts = _masked_counts(self.genotypes.alleles, masks)
        if called is None:
            return Tallies(counts, np.tile(members.sum(axis=1, dtype=np.int32), (len(counts), 1)))
        return Tallies(counts, _masked_counts(called, masks))

    @cached_property
    def anchored(self) -> Flags:
        """The sites with calls in both the source and the outgroup."""
        return self.tallies.sizes[:, [SOURCE, OUTGROUP]].min(axis=1) > 0

    def passing(self, site_filter: SiteFilter, rng: np.random.Generator) -> Flags:
        """The filter that neutral sites and a region's sites must both pass."""
        (counts, sizes), anchored = self.tallies, self.anchored
        if site_filter == "common":
            return anchored & (self.minor_frequencies >= _COMMON)
        ages = np.array([self.history.ages[name] for name in self.history.populations])
        latest = ages <= max(ages[ADMIXED].min(), ages[OUTGROUP])
        copies, chromosomes = counts[:, latest].sum(axis=1), sizes[:, latest].sum(axis=1)
        varies = (copies > 0) & (copies < chromosomes)
        rare, mirrored = _rare_and_private(counts, sizes), _rare_and_private(sizes - counts, sizes)
        if site_filter == "published":
            # The authors swap labels at random and then test one of the two alleles only.
            return anchored & varies & ~np.where(rng.random(len(rare)) < 0.5, rare, mirrored)
        return anchored & varies & ~rare & ~mirrored

    @cached_property
    def minor_frequencies(self) -> Floats:
        return self.tallies.minor_frequencies()

    @cached_property
    def source_alleles(self) -> Flags:
        """Whether B is the set allele: the source's or, on a tie, the outgroup's rarer one."""
        source, outgroup = self.frequencies[:, SOURCE], self.frequencies[:, OUTGROUP]
        return np.where(source == 0.5, ~(outgroup > 0.5), source > 0.5)

    def source_allele_frequencies(self) -> Floats:
        return np.where(self.source_alleles[:, None], self.frequencies, 1 - self.frequencies)

    def states(self, site: int) -> Indices:
        """Each chromosome's index into `STATES` at a partition site, or -1 without a call."""
        samples = self.genotypes.samples
        calls = self.genotypes.take(slice(site, site + 1)).matrix()[0]
        lacks = calls != self.source_alleles[site]
        starts, ploidies = samples.offsets[:-1], samples.ploidies
        lacking = np.add.reduceat(lacks.astype(np.int64), starts)
        by_genotype = np.where(ploidies == 1, STATES.index("B") + lacking, lacking)
        by_genotype[np.minimum.reduceat(calls, starts) < 0] = _UNKNOWN
        by_haplotype = np.where(calls < 0, _UNKNOWN, 2 * lacks)
        states = np.where(self._phased, by_haplotype, np.repeat(by_genotype, ploidies))
        return np.where(self.populations >= len(self.history.admixed), _WHOLE, states)

    def redrawn_states(self, site: int, rng: np.random.Generator) -> Indices | None:
        """With uncertain genotypes drawn from their probabilities. None if there are none."""
        samples, states = self.genotypes.samples, self.states(site)
        if self.genotypes.probabilities is None:
            return None
        chances = self.genotypes.probabilities[site].astype(float)
        if self.source_alleles[site]:
            chances = chances[:, ::-1]
        uncertain = np.array([one.age > 0 or not one.phased for one in samples.individuals])
        uncertain &= np.isfinite(chances).all(axis=1)
        uncertain &= ~np.isin(states[samples.offsets[:-1]], (_UNKNOWN, _WHOLE))
        if not uncertain.any():
            return None
        cumulative = np.cumsum(chances, axis=1)
        drawn = (rng.random((len(chances), 1)) * cumulative[:, 2:] > cumulative[:, :2]).sum(axis=1)
        as_called = np.add.reduceat(states, samples.offsets[:-1]) == drawn * samples.ploidies
        changed = np.repeat(uncertain & ~as_called, samples.ploidies)
        return np.where(changed, np.repeat(drawn, samples.ploidies), states)

    def partitioned(self, position: int, states: Indices) -> PartitionedSites:
        admixed = len(self.history.admixed)
        known = (states != _UNKNOWN) & (states != _WHOLE)
        copies = np.array([state.count("B") / len(state) for state in STATES])[states]
        chromosomes = np.bincount(self.populations[known], minlength=admixed)
        carried = np.bincount(self.populations[known], copies[known], admixed)
        frequencies = carried / np.maximum(chromosomes, 1)
        too_rare = np.append(frequencies < CARRIER_FREQUENCY, [False, False])[self.populations]
        kept = (states != _UNKNOWN) & ~(too_rare & (copies > 0))
        labels = np.where(kept, self.populations * len(STATES) + states, _UNKNOWN)
        present = np.unique(labels[kept])
        members = (Partition(int(one) // len(STATES), STATES[one % len(STATES)]) for one in present)
        assert self.genotypes.genetic_map is not None
        distances = np.abs(self._morgans - self.genotypes.genetic_map.at(position))
        partitions = Partitions(tuple(members), frequencies, self._dated_frequencies(copies, known))
        return PartitionedSites(position, partitions, distances, *self.tally(labels, present))

    def _dated_frequencies(self, copies: Floats, known: Flags) -> Floats:
        admixed, periods = len(self.history.admixed), self._periods
        groups, size = (periods * admixed + self.populations)[known], (periods.max() + 1) * admixed
        chromosomes = np.bincount(groups, minlength=size)
        return np.bincount(groups, copies[known], size) / np.where(chromosomes, chromosomes, np.nan)

    @cached_property
    def _periods(self) -> Indices:
        """Of each admixed chromosome, counted back from its population's latest sample."""
        samples = self.genotypes.samples
        ages = np.repeat([float(one.age) for one in samples.individuals], samples.ploidies)
        latest = np.full(len(self.history.populations), np.inf)
        np.minimum.at(latest, self.populations, ages)
        periods = (ages - latest[self.populations]) * _PERIODS // self.history.pulse.age
        return np.where(self.populations < len(self.history.admixed), periods, 0).astype(np.int64)

    @cached_property
    def _phased(self) -> Flags:
        samples = self.genotypes.samples
        return np.repeat([one.phased for one in samples.individuals], samples.ploidies)

    @cached_property
    def _morgans(self) -> Floats:
        assert self.genotypes.genetic_map is not None
        return self.genotypes.genetic_map.at(self.genotypes.positions)


def populations_of(samples: Samples, history: History) -> Indices:
    places = {name: place for place, name in enumerate(history.populations)}
    return np.repeat([places[one.population] for one in samples.individuals], samples.ploidies)


def _rare_and_private(counts: Counts, sizes: Counts) -> Flags:
    seen = counts > 0
    return (seen.sum(axis=1) == 1) & (seen & (counts < _RARE_IF_PRIVATE * sizes)).any(axis=1)


@kernel
def _masked_counts(bits: Bits, masks: Bits) -> Counts:
    counts = np.zeros((len(bits), len(masks)), np.int32)
    for group in range(len(masks)):
        for word in range(masks.shape[1]):
            mask = masks[group, word]
            if mask:
                for site in range(len(bits)):
                    counts[site, group] += popcount(bits[site, word] & mask)
    return counts
