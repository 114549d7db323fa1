"""Simulated regions with the samples, sites and missing calls of a real one."""

from __future__ import annotations

import itertools
from functools import cached_property

import attrs
import numpy as np

from shic import (
    GeneticMap,
    Samples,
    SampleSet,
    Scenario,
    Simulator,
    TrajectorySelection,
    count_bits,
    pack_bits,
    pseudo_haploids,
)
from shic_introgression.arrays import Flags, Indices
from shic_introgression.formulas import SiteFilter
from shic_introgression.model.history import OUTGROUP, SOURCE
from shic_introgression.simulation.panel import Panel, spectrum_of
from shic_introgression.simulation.trajectories import ConditionedSampler, Episode, Timeline
from shic_introgression.sites.cohort import Cohort, populations_of

_PILOT_SITES = 2000
_SURPLUS, _MOST_SURPLUS = 1.3, 20
"""Sites simulated for each one needed: in the scarcest class, and at most in all."""


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Design:
    """What is sampled and observed. Positions start at 0."""

    simulator: Simulator
    timeline: Timeline
    samples: Samples
    genetic_map: GeneticMap
    site_filter: SiteFilter
    mutation_rate: float = 0.0
    panel: Panel | None = None
    """Without one, every site that passes the filter is kept."""

    @cached_property
    def _pseudo_haploids(self) -> Indices:
        individuals = self.samples.individuals
        return np.flatnonzero([one.ploidy == 1 and not one.phased for one in individuals])

    @cached_property
    def _simulated_samples(self) -> Samples:
        """The individuals, and then the second chromosome of each pseudo-haploid."""
        individuals = self.samples.individuals
        return Samples(individuals + tuple(individuals[i] for i in self._pseudo_haploids))

    @cached_property
    def _scenario(self) -> Scenario:
        runs = itertools.groupby(
            self._simulated_samples.individuals, lambda one: (one.population, one.age)
        )
        return Scenario(
            length=round(self.genetic_map.positions[-1]),
            demography=self.timeline.history.graph,
            samples=tuple(
                SampleSet(deme, sum(one.ploidy for one in run), age) for (deme, age), run in runs
            ),
            mutation_rate=self.mutation_rate,
            recombination=self.genetic_map,
        )

    def with_enough_mutations(self, rng: np.random.Generator) -> Design:
        """With the mutation rate that fills every class of the panel, found by a pilot."""
        assert self.panel is not None
        history = self.timeline.history
        pilot_rate = _PILOT_SITES / (40 * history.sizes.mean() * self._scenario.length)
        pilot = attrs.evolve(self, mutation_rate=pilot_rate).complete(rng)[0]
        everything = attrs.evolve(self.panel, spectrum=self.panel.spectrum + len(pilot.genotypes))
        usable = everything.choose(pilot, pilot.passing(self.site_filter, rng), rng)
        found = spectrum_of(pilot.minor_frequencies[usable])
        shortage = np.max(self.panel.spectrum / np.maximum(found, 1))
        most = _MOST_SURPLUS * self.panel.spectrum.sum() / max(len(pilot.genotypes), 1)
        return attrs.evolve(self, mutation_rate=pilot_rate * min(_SURPLUS * shortage, most))

    def with_every_population(self) -> Design:
        """With full calls for an admixed population that has too few to give its coancestry."""
        if self.panel is None or self.panel.called is None:
            return self
        called, history = self.panel.called.copy(), self.timeline.history
        populations = populations_of(self.samples, history)
        for members in pack_bits(populations == np.arange(len(history.admixed))[:, None]):
            if count_bits(called & members).max() < 2:
                called |= members
        return attrs.evolve(self, panel=attrs.evolve(self.panel, called=called))

    def complete(
        self, rng: np.random.Generator, episode: Episode | None = None, position: int = 0
    ) -> tuple[Cohort, Flags]:
        """Genotypes with nothing lost, and which site is B's. Without an episode there is no B."""
        scenario = self._scenario
        if episode is not None:
            sampler = ConditionedSampler(self.timeline, episode)
            scenario = scenario.with_selection(
                TrajectorySelection(position=position, sampler=sampler)
            )
        simulated = self.simulator.call(self.simulator.simulate, scenario, int(rng.integers(2**31)))
        genotypes = attrs.evolve(
            simulated, samples=self._simulated_samples, genetic_map=self.genetic_map
        )
        cohort = Cohort(genotypes, self.timeline.history)
        is_selected = np.zeros(len(genotypes), bool)
        if episode is not None:
            site = _site_of_allele(cohort, position)
            is_selected[site] = True
            # A source that was sampled before the pulse has B too.
            genotypes.alleles[site] |= pack_bits(
                [cohort.populations == len(cohort.history.admixed)]
            )
        return cohort, is_selected

    def observed(
        self, complete: Cohort, is_selected: Flags, rng: np.random.Generator
    ) -> tuple[Cohort, Flags]:
        """What a study would see of `complete`, and which of those sites pass the filter."""
        kept = complete.passing(self.site_filter, rng)
        if self.panel is not None:
            kept = self.panel.choose(complete, kept, rng)
        thinned = complete.take(kept | is_selected)
        cohort = self.degraded(thinned, rng)
        # The published filter drops rare alleles at random, and must not do so twice.
        if cohort is thinned or self.site_filter == "published":
            return cohort, cohort.anchored
        return cohort, cohort.passing(self.site_filter, rng)

    def degraded(self, complete: Cohort, rng: np.random.Generator) -> Cohort:
        """With one read for each pseudo-haploid, and the missing calls of the nearest real site."""
        genotypes, called = complete.genotypes, None
        if self.panel is not None and self.panel.called is not None:
            called = self.panel.called[self.panel.nearest(genotypes.positions)]
        if called is None and not len(self._pseudo_haploids):
            return complete
        alleles = pseudo_haploids(rng, genotypes.alleles, self.samples, self._pseudo_haploids)
        if called is not None:
            alleles &= called
        genotypes = attrs.evolve(genotypes, samples=self.samples, alleles=alleles, called=called)
        return Cohort(genotypes, complete.history)


def _site_of_allele(cohort: Cohort, position: int) -> Indices:
    """B's index, unless it was lost or fixed. A neutral SNP may share its base."""
    here = np.flatnonzero(cohort.genotypes.positions == position)
    counts = cohort.take(here).tallies.counts
    return here[np.lexsort((counts.sum(axis=1), counts[:, SOURCE], -counts[:, OUTGROUP]))[-1:]]
