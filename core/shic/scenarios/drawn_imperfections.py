"""What one simulated replicate suffers."""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.gaps import GapRule
from shic.data.genetic_map import GeneticMap
from shic.data.genotypes import Bits, Genotypes, Samples, pack_bits
from shic.data.intervals import Intervals
from shic.scenarios.background_selection import Valleys
from shic.scenarios.individuals import (
    made_homozygous,
    random_bits,
    with_switch_errors,
    without_phase,
)
from shic.scenarios.rate_profiles import CELLS, draw_profile, log_normal
from shic.scenarios.references import Reference
from shic.scenarios.scenario import Scenario
from shic.scenarios.templates import FULLY_ACCESSIBLE, Templates

if TYPE_CHECKING:
    from shic.scenarios.imperfections import Imperfections

_RECOMBINATION_SMOOTHNESS = 0.25
_NO_TEMPLATES = Templates(window=1)
_MUTATION, _RECOMBINATION, _CALLS, _VALLEYS, _POLARITY = range(5)


@attrs.frozen(slots=False)
class DrawnImperfections:
    """Apply `scenario` before simulating and `genotypes` after. Neither keeps any state."""

    imperfections: Imperfections
    seed: int
    references: tuple[Reference, ...] = ()
    """They are the scenario's last samples."""

    def scenario(self, scenario: Scenario) -> Scenario:
        """With effective recombination, and the peak mutation rate, which `genotypes` thins."""
        imperfections = self.imperfections
        peak = float(self._density.max()) if self._density is not None else 1.0
        peak *= self._valleys.peak if imperfections.background_selection else 1.0
        if peak != 1:
            scenario = attrs.evolve(scenario, mutation_rate=scenario.mutation_rate * peak)
        if imperfections.pseudo_haploid:
            own = scenario.samples[: len(scenario.samples) - len(self.references)]
            unseen = imperfections.ploidies_of(sum(one.chromosomes for one in own)).count(1)
            partners = attrs.evolve(own[-1], chromosomes=unseen)
            samples = (*own, partners, *scenario.samples[len(own) :])
            scenario = attrs.evolve(scenario, samples=samples)
        recombination = scenario.recombination
        if (template := self._template_map(scenario.length)) is not None:
            recombination = template.scaled(recombination.mean_rate / self._templates.map_rate)
        if imperfections.recombination_variation or imperfections.hot_spots:
            recombination = self._varied(recombination, scenario.length)
        if imperfections.inbreeding:
            recombination = recombination.scaled(imperfections.outcrossing)
        if recombination is scenario.recombination:
            return scenario
        return attrs.evolve(scenario, recombination=recombination)

    def genotypes(self, genotypes: Genotypes, *, selected_site: int = -1) -> Genotypes:
        """Takes a simulator's complete, phased, polarised genotypes, which start at base 0.

        A SNP at `selected_site` has arisen whatever the local rate, so it is not thinned.
        """
        imperfections = self.imperfections
        if imperfections.change_nothing and not self.references:
            return genotypes
        rng = self._stream(_CALLS)
        accessible = self._template_mask(genotypes.end)
        is_seen = self._arisen(rng, genotypes) | (genotypes.positions == selected_site)
        if accessible is not None:
            edges = np.column_stack([accessible.starts, accessible.ends]).ravel()
            is_seen &= _pieces(genotypes.positions, edges) % 2 == 1
        seen = attrs.evolve(
            genotypes.take(np.flatnonzero(is_seen)),
            polarised=imperfections.polarised,
            genetic_map=self._template_map(genotypes.end),
        )
        own, *others = _split(seen, self.references)
        own = self._as_called(rng, own)
        passes = self._passes_filter(rng, own.allele_counts(), own.called_counts())
        kept = own.take(np.flatnonzero(passes))
        accessible = self._without_gaps(accessible, kept.positions, genotypes.end)
        if not others:
            return attrs.evolve(kept, accessible=accessible)
        called = [own] + [
            DrawnImperfections(imperfections.of_reference(reference), self.seed)._as_called(
                rng, one
            )
            for reference, one in zip(self.references, others, strict=True)
        ]
        rows = self._compared(rng, called, passes)
        populations = tuple(attrs.evolve(one.take(rows), accessible=accessible) for one in called)
        return attrs.evolve(kept, accessible=accessible, populations=populations)

    def _compared(
        self, rng: np.random.Generator, populations: list[Genotypes], passes: NDArray[np.bool_]
    ) -> NDArray[np.int64]:
        """The focal sample's SNPs, and those that are fixed in it and vary among all."""
        counts = np.array([one.allele_counts() for one in populations])
        totals = np.array([one.called_counts() for one in populations])
        is_fixed = (counts[0] == 0) | (counts[0] == totals[0])
        varies = self._passes_filter(rng, counts.sum(axis=0), totals.sum(axis=0))
        return np.flatnonzero((passes | is_fixed & varies) & totals.all(axis=0))

    def _as_called(self, rng: np.random.Generator, genotypes: Genotypes) -> Genotypes:
        """What befalls the individuals of one population."""
        imperfections, alleles = self.imperfections, genotypes.alleles
        samples = self._samples(genotypes.samples)
        if imperfections.pseudo_haploid:
            from shic.scenarios.single_reads import pseudo_haploids

            alleles = pseudo_haploids(rng, alleles, samples)
        if imperfections.inbreeding:
            chances = self._templates.inbreeding
            inbred = rng.random(len(samples)) < (
                imperfections.inbreeding if chances is None else chances
            )
            alleles = made_homozygous(alleles, samples, inbred)
        if rate := imperfections.allele_errors:
            alleles = alleles ^ random_bits(rng, alleles, np.arange(samples.chromosomes), rate)
        if imperfections.switch_errors and samples.phased:
            alleles = with_switch_errors(rng, alleles, samples, imperfections.switch_errors)
        if share := imperfections.mispolarised if imperfections.polarised else 0.5:
            # All populations draw these alike.
            swaps = self._stream(_POLARITY).random(len(alleles)) < share
            alleles = _swapped(alleles, samples, swaps)
        if not samples.phased:
            alleles = without_phase(alleles, samples)
        called = self._called(rng, samples, genotypes.positions, genotypes.end)
        if called is not None:
            alleles = alleles & called
        return attrs.evolve(genotypes, alleles=alleles, called=called, samples=samples)

    @property
    def _templates(self) -> Templates:
        return self.imperfections.templates or _NO_TEMPLATES

    def _samples(self, simulated: Samples) -> Samples:
        """Each individual has the population and age of its first chromosome."""
        imperfections, count = self.imperfections, simulated.chromosomes
        if imperfections.pseudo_haploid:
            samples = Samples.numbered(imperfections.ploidies or (1,) * (count // 2), False)
        else:
            samples = Samples.numbered(imperfections.ploidies_of(count), imperfections.phased)
        if not simulated.individuals[0].population:
            return samples
        owners = np.searchsorted(simulated.offsets, samples.offsets[:-1], "right") - 1
        sources = (simulated.individuals[owner] for owner in owners.tolist())
        return Samples(
            tuple(
                attrs.evolve(one, population=source.population, age=source.age)
                for one, source in zip(samples.individuals, sources, strict=True)
            )
        )

    def _stream(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose])

    def _tiles(
        self, track: NDArray[np.generic], length: int
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        return self._templates.lay_out(track, self.seed % (2 * self._templates.count), length)

    def _template_map(self, length: int) -> GeneticMap | None:
        if self._templates.recombination is None:
            return None
        edges, rates = self._tiles(self._templates.recombination, length)
        steps = np.diff(edges) * rates * self._templates.map_rate
        edges, distinct = np.unique(edges, return_index=True)
        return GeneticMap(edges.astype(np.float64), np.append(0, np.cumsum(steps))[distinct])

    def _template_mask(self, length: int) -> Intervals | None:
        if self._templates.accessible is None:
            return None
        edges, shares = self._tiles(self._templates.accessible, length)
        bases = np.ceil(np.diff(edges) * shares / FULLY_ACCESSIBLE).astype(np.int64)
        return Intervals.of(edges[:-1], edges[:-1] + bases)

    @cached_property
    def _density(self) -> NDArray[np.float64] | None:
        """Of SNPs in each cell, by the mutation rate and by how much was read."""
        imperfections, rng = self.imperfections, self._stream(_MUTATION)
        variation, patchiness = imperfections.mutation_variation, imperfections.patchiness
        if not variation and not patchiness:
            return None
        profile = draw_profile(rng, variation, imperfections.mutation_smoothness)
        return profile * log_normal(rng.standard_normal(CELLS), patchiness)

    @cached_property
    def _valleys(self) -> Valleys:
        return Valleys.draw(self._stream(_VALLEYS), self.imperfections.background_selection)

    def _varied(self, recombination: GeneticMap, length: int) -> GeneticMap:
        variation, rng = self.imperfections.recombination_variation, self._stream(_RECOMBINATION)
        profile = draw_profile(rng, variation, _RECOMBINATION_SMOOTHNESS)
        if hot_spots := self.imperfections.hot_spots:
            profile = profile.repeat(3) * log_normal(rng.standard_normal(3 * CELLS), hot_spots)
        cells = np.linspace(0, length, len(profile) + 1)
        points = np.union1d(cells, recombination.positions)
        steps = np.diff(recombination.at(points))
        steps *= profile[np.searchsorted(cells[1:-1], points[:-1], "right")]
        return GeneticMap(points, np.append(0, np.cumsum(steps)))

    def _arisen(self, rng: np.random.Generator, genotypes: Genotypes) -> NDArray[np.bool_]:
        """The SNPs that arise at the local rate, and outlast linked selection."""
        positions = genotypes.positions
        seen = np.ones(len(positions), bool)
        cells = positions * CELLS // genotypes.end
        if (profile := self._density) is not None:
            seen &= rng.random(len(positions)) * profile.max() < profile[cells]
        if self.imperfections.background_selection:
            valleys = self._valleys
            frequencies = genotypes.allele_counts() / genotypes.chromosomes
            seen &= rng.random(len(positions)) * valleys.peak < valleys.density(cells, frequencies)
        return seen

    def _called(
        self, rng: np.random.Generator, samples: Samples, positions: NDArray[np.int64], length: int
    ) -> Bits | None:
        templates = self._templates
        if templates.missing is not None:
            edges, rates = self._tiles(templates.missing, length)
        elif rate := self.imperfections.missing_rate:
            edges, rates = np.array([0, length]), np.full((1, len(samples)), rate)
        else:
            return None
        from shic.scenarios.missing_calls import draw_called

        effects = templates.site_effects
        by_site = rates + effects[:, None, None] * (rates * (1 - rates))
        kinds = _pieces(positions, edges[1:-1])
        kinds += len(rates) * rng.integers(len(effects), size=len(positions))
        return draw_called(rng, samples, by_site.reshape(-1, len(samples)), kinds)

    def _passes_filter(
        self, rng: np.random.Generator, counts: NDArray[np.int64], totals: NDArray[np.int64]
    ) -> NDArray[np.bool_]:
        imperfections = self.imperfections
        minor = np.minimum(counts, totals - counts)
        passes = minor >= np.maximum(imperfections.min_frequency * totals - 1e-9, 1)
        if imperfections.rare_kept:
            chances = np.array([0, *imperfections.rare_kept, 1]).take(minor, mode="clip")
            passes &= rng.random(len(minor)) < chances
        return passes

    def _without_gaps(
        self, accessible: Intervals | None, positions: NDArray[np.int64], length: int
    ) -> Intervals | None:
        rule = GapRule(self.imperfections.longest_gap, self.imperfections.shortest_hole)
        if rule == GapRule(None, None):
            return accessible
        unread = rule.unread(
            Intervals.of(np.append(0, positions + 1), np.append(positions, length))
        )
        if not unread.total:
            return accessible
        return (Intervals.of(0, length) if accessible is None else accessible).without(unread)


def _split(genotypes: Genotypes, references: tuple[Reference, ...]) -> list[Genotypes]:
    """Takes haploids. Gives the focal sample, then each reference."""
    if not references:
        return [genotypes]
    sizes = [one.chromosomes for one in references]
    edges = np.cumsum([0, genotypes.chromosomes - sum(sizes), *sizes]).tolist()
    return [genotypes.of_individuals(range(*span)) for span in pairwise(edges)]


def _pieces(positions: NDArray[np.int64], edges: NDArray[np.int64]) -> NDArray[np.int64]:
    """The number of edges at or before each position: quick when edges are the fewer."""
    bounds = np.concatenate([[0], np.searchsorted(positions, edges), [len(positions)]])
    return np.repeat(np.arange(len(edges) + 1), np.diff(bounds))


def _swapped(alleles: Bits, samples: Samples, snps: NDArray[np.bool_]) -> Bits:
    none_or_all = pack_bits(np.repeat([[False], [True]], samples.chromosomes, axis=1))
    return alleles ^ none_or_all.take(snps.view(np.uint8), axis=0)
