"""The chance that two lineages coalesce before the root, near an introgressed allele B.

A result has axes (lineage, lineage, distance, cell). Lineages are each admixed population's B
chromosomes, then each one's b chromosomes, then the source and the outgroup. Arrays inside have a
first axis for populations, or for pairs of them, and the same last two.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from shic_introgression.arrays import Floats, Indices
from shic_introgression.formulas import Formulas
from shic_introgression.model.history import ADMIXED, OUTGROUP, SOURCE, History

Blocks = list[list[Floats]]
"""A value for each pair of populations, by the first one's background (B, b), then the other's."""


def per_row(values: np.ndarray) -> np.ndarray:
    return values[:, None, None]


@attrs.frozen(eq=False)
class Model:
    history: History
    neutral: Floats
    """Coancestry at neutral sites, in the order of `History.populations`."""
    formulas: Formulas


@attrs.frozen(eq=False, slots=False)
class Pairs:
    """The building blocks, for every pair of admixed populations at the given distances."""

    model: Model
    r: Floats
    """In Morgans, as a column."""

    @property
    def members(self) -> tuple[Indices, Indices]:
        return self.model.history.pairs

    @cached_property
    def share(self) -> float:
        return self.model.history.pulse.share

    @cached_property
    def within_source(self) -> float:
        return float(self.model.neutral[SOURCE, SOURCE])

    @cached_property
    def neutral(self) -> Floats:
        return per_row(self.model.neutral[self.members])

    @cached_property
    def split(self) -> Floats:
        return per_row(self.model.history.split[self.members])

    @cached_property
    def chromosomes(self) -> Floats:
        first, second = self.members
        return per_row(self.model.history.sizes[first] + self.model.history.sizes[second])

    def stay(self, generations: Floats | float) -> Floats:
        """The chance of no crossover."""
        return np.exp(-self.r * generations)

    def by_ancestry(self, origins: Floats | Sequence[Floats]) -> Blocks:
        """For lineages that come from the source independently, with chances by background."""
        first, second = self.members
        outside = (self.neutral - self.share**2 * self.within_source) / (1 - self.share) ** 2
        seconds, blocks = [origin[second] for origin in origins], []
        for origin in origins:
            if_second_outside = (1 - origin)[first] * outside
            gain = (self.within_source * origin)[first] - if_second_outside
            blocks.append([if_second_outside + other * gain for other in seconds])
        return blocks

    def race(
        self,
        generations: Floats,
        frequency: float,
        stays: tuple[Floats, Floats],
        later: tuple[Floats | float, Floats | float, Floats],
    ) -> Floats:
        """For two lineages on one background, which may coalesce on it or recombine off it.

        `stays` is the chance of no crossover in that time, and in the time that the published
        formulas ask of the second lineage. `later` gives their chance of coalescing afterwards if
        both, one or neither stay.
        """
        (one_stays, second_stays), (both, one, neither) = stays, later
        if frequency == 0:
            return np.asarray(both)
        rate = 1 / (self.chromosomes * frequency)
        undecided = np.exp(-rate * generations) * (one_stays * one_stays)
        coalesced = (1 - undecided) * (rate / (rate + 2 * self.r))
        if self.model.formulas.exact_race:
            one_left = (one_stays - undecided) * (2 * self.r / (rate + self.r))
        else:
            one_left = (1 - undecided - coalesced) * second_stays
        return (
            neither
            + coalesced * (1 - neither)
            + undecided * (both - neither)
            + one_left * (one - neither)
        )

    def waiting_race(self, generations: Floats, one_stays: Floats, second_stays: Floats) -> Floats:
        """For two lineages on B in one population, while B is at the pulse's share."""
        later = (self.within_source, self.share * self.within_source, self.neutral)
        return self.race(generations, self.share, (one_stays, second_stays), later)

    def on_arrival(
        self, first: Floats, second: Floats, raced: Floats, lone_stays: Floats
    ) -> Floats:
        """For lineages that reach their common population on B with these chances, B being rare.

        `raced` is their chance of coalescing if both do.
        """
        both_arrive = first * second
        alone = lone_stays * (self.share * self.within_source - self.neutral)
        return (
            self.neutral
            + both_arrive * (raced - self.neutral)
            + (first + second - 2 * both_arrive) * alone
        )

    def neutral_carriers(self, generations: Floats) -> Floats:
        """For two lineages sampled on B, if B never left the pulse's share."""
        sampled = per_row(self.model.history.sampled)
        first, second = (self.stay(sampled[member] - self.split) for member in self.members)
        lone_stays = self.stay(self.split)
        raced = self.waiting_race(generations, self.stay(generations), lone_stays)
        return self.on_arrival(first, second, raced, lone_stays)

    def from_source(self, tied: Floats, excluded: Floats) -> Floats:
        return self.share + (1 - self.share) * tied - self.share * excluded

    def assemble(self, blocks: Blocks, tied: Floats, excluded: Floats) -> Floats:
        """The whole matrix, with the rows of the source and the outgroup."""
        neutral, admixed = self.model.neutral, tied.shape[1]
        first, second = self.members
        matrix = np.empty((2 * admixed + 2, 2 * admixed + 2, *tied.shape[2:]))
        for one, other in np.ndindex(2, 2):
            rows, columns = first + one * admixed, second + other * admixed
            matrix[rows, columns] = matrix[columns, rows] = blocks[one][other]
        with_source = per_row(neutral[ADMIXED, SOURCE])
        with_outgroup = per_row(neutral[ADMIXED, OUTGROUP])
        to_source = tied * self.within_source + (1 - tied - excluded) * with_source
        to_outgroup = (1 - self.from_source(tied, excluded)) * (with_outgroup / (1 - self.share))
        for row, values in ((SOURCE, to_source), (OUTGROUP, to_outgroup)):
            matrix[row, ADMIXED] = matrix[ADMIXED, row] = values.reshape(-1, *tied.shape[2:])
        matrix[SOURCE:, SOURCE:] = neutral[SOURCE:, SOURCE:, None, None]
        return matrix


def unselected_ties(intact: Floats) -> tuple[Floats, Floats]:
    """The chances of being tied to B, and to b, by background, given that of no crossover."""
    never = np.zeros_like(intact)
    return np.stack([intact, never]), np.stack([never, intact])


def null_coancestry(model: Model, listing: np.ndarray, distances: Floats) -> Floats:
    """B stays at the pulse's share. The result has one cell."""
    history, formulas = model.history, model.formulas
    pairs = Pairs(model, distances[:, None])
    first, second = pairs.members
    ages = history.sampled
    if not formulas.null_sample_ages:
        ages = np.full_like(ages, history.pulse.age)
    ties = unselected_ties(pairs.stay(per_row(ages)))
    blocks = pairs.by_ancestry(pairs.from_source(*ties))
    together = pairs.split
    if not formulas.null_race_while_together:
        listed_later = np.where(listing[first] > listing[second], first, second)
        together = per_row(history.sampled[listed_later])
    blocks[0][0] = pairs.neutral_carriers(together)
    return pairs.assemble(blocks, *ties)
