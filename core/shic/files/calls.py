"""Genotype calls as a file has them, before each sample's ploidy and phase are known."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, reduce

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from shic.data.genotypes import Bits, Samples, count_bits, pack_bits, unpack_bits

_FIRST_OF_PAIR = np.uint64(0x5555_5555_5555_5555)
_ONE = np.uint64(1)
_NO_SET = 2**31 - 1


def in_both(bits: Bits) -> Bits:
    """Set at an individual's first bit where both of its bits are."""
    return bits & (bits >> _ONE) & _FIRST_OF_PAIR


def in_one(bits: Bits) -> Bits:
    """Set at an individual's first bit where just one of its bits is."""
    return (bits ^ (bits >> _ONE)) & _FIRST_OF_PAIR


def on_both(first_bits: Bits) -> Bits:
    return first_bits | (first_bits << _ONE)


@attrs.frozen(eq=False)
class Calls:
    """A row for each record, and two neighbouring bits for each individual.

    A haploid call fills the first. `unphased` and `haploid` flag individuals, at their first bit.
    """

    individuals: int
    alleles: Bits
    called: Bits
    unphased: Bits
    """Heterozygous calls whose order means nothing."""
    haploid: Bits

    @classmethod
    def joined(cls, parts: Sequence[Calls]) -> Calls:
        planes = zip(*(part._planes for part in parts), strict=True)
        return cls(parts[0].individuals, *map(np.concatenate, planes))

    @property
    def _planes(self) -> tuple[Bits, ...]:
        return self.alleles, self.called, self.unphased, self.haploid

    def take(self, rows: NDArray[np.int64] | slice) -> Calls:
        return Calls(self.individuals, *(plane[rows] for plane in self._planes))

    def without(self, lost: Bits) -> Calls:
        """With these alleles missing. What is left of an unphased call belongs to no chromosome."""
        called = self.called & ~lost
        called &= ~on_both(in_one(called) & self.unphased)
        unphased = self.unphased & in_both(called)
        return Calls(self.individuals, self.alleles & called, called, unphased, self.haploid)

    def compact(self) -> Calls:
        """The same, keeping only one row of a plane in which all rows are alike."""
        alleles, *others = self._planes
        planes = (plane[:1] if (plane == plane[:1]).all() else plane for plane in others)
        return Calls(self.individuals, alleles, *planes)

    def missing_shares(self) -> NDArray[np.float64]:
        """The share of each record's calls that is missing, with all individuals weighted alike."""
        present = count_bits(self.called | on_both(self.called & self.haploid))
        return (2 * self.individuals - present) / (2 * self.individuals)

    def tally(self, phase_sets: NDArray[np.int32] | None = None) -> Tally:
        """`phase_sets` are records by individuals, and negative for a call that is in none."""
        complete = in_both(self.called)
        heterozygous = in_one(self.alleles) & complete
        planes = complete, self.called & self.haploid, heterozygous, self.unphased
        empty = Tally.empty(self.individuals)
        counts, sets = empty.counts, empty.phase_sets
        counts[:4] = [self._count_by_individual(plane) for plane in planes]
        if phase_sets is not None:
            ordered = unpack_bits(heterozygous & ~self.unphased, 2 * self.individuals)[:, ::2]
            in_set = ordered & (phase_sets >= 0)
            counts[4] = in_set.sum(axis=0)
            sets[0] = -phase_sets.min(axis=0, where=in_set, initial=_NO_SET)
            sets[1] = phase_sets.max(axis=0, where=in_set, initial=-_NO_SET)
        return Tally(counts, sets, len(self.alleles), self.diversity())

    def diversity(self, chosen: NDArray[np.bool_] | None = None) -> float:
        """The chance that two chromosomes differ, summed over the records.

        With `chosen`, they are the first chromosomes of those individuals.
        """
        alleles, called = self.alleles, self.called
        if chosen is not None:
            alleles, called = alleles & first_bits([chosen]), called & first_bits([chosen])
        copies, total = count_bits(alleles), count_bits(called)
        return float((2 * copies * (total - copies) / np.maximum(total * (total - 1), 1)).sum())

    def _count_by_individual(self, first_bits: Bits) -> NDArray[np.int64]:
        rows = first_bits[first_bits.any(axis=1)]
        if not len(rows):
            return np.zeros(self.individuals, np.int64)
        flags = unpack_bits(rows, 2 * self.individuals).view(np.uint16)
        return flags.sum(axis=0, dtype=np.min_scalar_type(max(len(rows), 256))).astype(np.int64)


@attrs.frozen(eq=False)
class Tally:
    """How many calls of each kind each individual has."""

    counts: NDArray[np.int64]
    phase_sets: NDArray[np.int64]
    """The number of each individual's lowest set, negated, and that of its highest."""
    records: int = 0
    diversity: float = 0.0

    @classmethod
    def empty(cls, individuals: int) -> Tally:
        return cls(np.zeros((5, individuals), np.int64), np.full((2, individuals), -_NO_SET))

    def __add__(self, other: Tally) -> Tally:
        return Tally(
            self.counts + other.counts,
            np.maximum(self.phase_sets, other.phase_sets),
            self.records + other.records,
            self.diversity + other.diversity,
        )

    @property
    def diploid(self) -> NDArray[np.int64]:
        return self.counts[0]

    @property
    def haploid(self) -> NDArray[np.int64]:
        return self.counts[1]

    @property
    def heterozygous(self) -> NDArray[np.int64]:
        return self.counts[2]

    @property
    def unphased(self) -> NDArray[np.int64]:
        return self.counts[3]

    @property
    def in_phase_sets(self) -> NDArray[np.int64]:
        return self.counts[4]

    @property
    def has_several_phase_sets(self) -> NDArray[np.bool_]:
        return np.asarray(self.phase_sets.sum(axis=0) > 0)


@attrs.frozen(slots=False, eq=False)
class Layout:
    """Which individuals of `Calls` to keep, and as what."""

    samples: Samples
    places: NDArray[np.int64]
    """Each sample's place among the individuals."""
    individuals: int
    pools: NDArray[np.int64] = attrs.Factory(lambda self: 0 * self.places, takes_self=True)
    """Each sample's population, by number."""

    def missing_shares(self, called: Bits) -> NDArray[np.float64]:
        """At each SNP, of the population that lacks most of its calls."""
        lacking = (count_bits(one & ~called) / count_bits(one) for one in self._pool_masks[:, None])
        return reduce(np.maximum, lacking)

    @cached_property
    def _pool_masks(self) -> Bits:
        pools = np.repeat(self.pools, self.samples.ploidies)
        return pack_bits(np.unique(pools)[:, None] == pools)

    def arrange(self, calls: Calls) -> tuple[Bits, Bits]:
        """The alleles and the called flags, with one bit for each of the samples' chromosomes."""
        unordered = self._unphased_diploids
        halves = in_one(calls.called) & ~calls.haploid
        doubtful = (calls.unphased & ~unordered) | (halves & unordered)
        called = np.broadcast_to(calls.called & ~on_both(doubtful), calls.alleles.shape)
        return self._choose(calls.alleles & called), self._choose(called)

    @cached_property
    def _unphased_diploids(self) -> Bits:
        flags = np.zeros((1, 2 * self.individuals), bool)
        flags[0, 2 * self.places] = [
            s.ploidy == 2 and not s.phased for s in self.samples.individuals
        ]
        return pack_bits(flags)

    @cached_property
    def _columns(self) -> NDArray[np.int64]:
        shifts = np.repeat(2 * self.places - self.samples.offsets[:-1], self.samples.ploidies)
        return shifts + np.arange(self.samples.chromosomes)

    def _choose(self, bits: Bits) -> Bits:
        if np.array_equal(self._columns, np.arange(2 * self.individuals)):
            return bits
        return pack_bits(unpack_bits(bits, 2 * self.individuals).take(self._columns, axis=1))


def first_bits(flags: ArrayLike) -> Bits:
    """Pack a records-by-individuals matrix of truth values at each individual's first bit."""
    return pack_bits(np.ascontiguousarray(flags, np.uint16).view(bool))


def unless_complete(called: Bits, chromosomes: int) -> Bits | None:
    return None if (count_bits(called) == chromosomes).all() else called
