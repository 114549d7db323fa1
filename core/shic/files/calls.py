"""Genotype calls as a file has them, before each sample's ploidy and phase are known."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from shic.data.genotypes import Bits, Samples, count_bits, pack_bits, unpack_bits

_FIRST_OF_PAIR = np.uint64(0x5555_5555_5555_5555)
_ONE = np.uint64(1)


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

    def take(self, rows: NDArray[np.bool_] | NDArray[np.int64]) -> Calls:
        return Calls(self.individuals, *(plane[rows] for plane in self._planes))

    def compact(self) -> Calls:
        """The same, keeping only one row of a plane in which all rows are alike."""
        alleles, *others = self._planes
        planes = (plane[:1] if (plane == plane[:1]).all() else plane for plane in others)
        return Calls(self.individuals, alleles, *planes)

    def missing_shares(self) -> NDArray[np.float64]:
        """The share of each record's calls that is missing, with all individuals weighted alike."""
        present = count_bits(self.called | on_both(self.called & self.haploid))
        return (2 * self.individuals - present) / (2 * self.individuals)

    def tally(self) -> Tally:
        complete = in_both(self.called)
        planes = (
            complete,
            self.called & self.haploid,
            in_one(self.alleles) & complete,
            self.unphased,
        )
        return Tally(np.array([self._count_by_individual(plane) for plane in planes]))

    def _count_by_individual(self, first_bits: Bits) -> NDArray[np.int64]:
        rows = first_bits[first_bits.any(axis=1)]
        flags = unpack_bits(rows, 2 * self.individuals).view(np.uint16)
        return flags.sum(axis=0, dtype=np.min_scalar_type(max(len(rows), 256))).astype(np.int64)


@attrs.frozen(eq=False)
class Tally:
    """How many calls of each kind each individual has."""

    counts: NDArray[np.int64]

    @classmethod
    def empty(cls, individuals: int) -> Tally:
        return cls(np.zeros((4, individuals), np.int64))

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.counts + other.counts)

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


@attrs.frozen(slots=False, eq=False)
class Layout:
    """Which individuals of `Calls` to keep, and as what."""

    samples: Samples
    places: NDArray[np.int64]
    """Each sample's place among the individuals."""
    individuals: int

    def arrange(self, calls: Calls) -> tuple[Bits, Bits]:
        """The alleles and the called flags, with one bit for each of the samples' chromosomes."""
        unordered = self._unphased_diploids
        doubtful = (calls.unphased & ~unordered) | (in_one(calls.called) & unordered)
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
