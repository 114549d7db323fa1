"""Genotypes, simulated or real, packed 64 chromosomes to a word."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import starmap
from operator import attrgetter
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from shic.data.genetic_map import GeneticMap
from shic.data.intervals import Intervals
from shic.utils.errors import ShicError

Bits = NDArray[np.uint64]
"""A row for each SNP. Chromosome h is bit h % 64 of word h // 64, and spare bits are 0."""


def pack_bits(flags: ArrayLike) -> Bits:
    """Pack a SNPs-by-chromosomes matrix of truth values."""
    matrix = np.asarray(flags, bool)
    rows, columns = matrix.shape
    packed = np.zeros((rows, -(-columns // 64) * 8), np.uint8)
    packed[:, : -(-columns // 8)] = np.packbits(matrix, axis=1, bitorder="little")
    return packed.view(np.uint64)


def unpack_bits(bits: Bits, columns: int) -> NDArray[np.bool_]:
    as_bytes = np.ascontiguousarray(bits).view(np.uint8)
    return np.unpackbits(as_bytes, axis=1, count=columns, bitorder="little").view(bool)


def count_bits(bits: Bits) -> NDArray[np.int64]:
    """The number of set bits in each row."""
    # Quicker than `sum` along rows as short as these.
    return np.einsum("ij->i", np.bitwise_count(bits), dtype=np.int64)


@attrs.frozen
class Sample:
    """One individual. A pseudo-haploid, one random read at each site, is unphased with ploidy 1."""

    name: str
    ploidy: int = 1
    phased: bool = True
    population: str = ""
    age: float = 0.0
    """In generations."""


@attrs.frozen(slots=False, cache_hash=True)
class Samples:
    """Individuals in order. Each one's chromosomes are neighbours in the packed rows."""

    individuals: tuple[Sample, ...]

    @staticmethod
    @lru_cache(maxsize=32)
    def numbered(ploidies: tuple[int, ...], phased: bool = True) -> Samples:
        return Samples(tuple(Sample(f"s{i}", ploidy, phased) for i, ploidy in enumerate(ploidies)))

    @cached_property
    def ploidies(self) -> NDArray[np.int64]:
        return np.array([sample.ploidy for sample in self.individuals], np.int64)

    @cached_property
    def offsets(self) -> NDArray[np.int64]:
        """Each individual's first chromosome, then the number of chromosomes."""
        return np.append(0, np.cumsum(self.ploidies))

    @cached_property
    def chromosomes(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def phased(self) -> bool:
        return all(sample.phased for sample in self.individuals)

    def __len__(self) -> int:
        return len(self.individuals)

    def rows(self) -> tuple[tuple[Any, ...], ...]:
        """Each individual's fields as plain values, which `from_rows` takes back."""
        return tuple(map(attrgetter(*attrs.fields_dict(Sample)), self.individuals))

    @staticmethod
    def from_rows(rows: Sequence[Sequence[Any]]) -> Samples:
        return Samples(tuple(starmap(Sample, rows)))

    def __reduce__(self) -> tuple[object, ...]:
        # Every task of a scan carries its samples, and plain tuples are far quicker to pack.
        return Samples.from_rows, (self.rows(),)


def _checked_calls(matrix: ArrayLike) -> NDArray[np.int8]:
    calls = np.asarray(matrix)
    if calls.ndim != 2 or not calls.shape[1] or calls.dtype.kind not in "biuf":
        raise ShicError(
            f"The matrix has shape {calls.shape} and type {calls.dtype}. Give numbers, with a row "
            "for each SNP and a column for each chromosome."
        )
    whole = calls.dtype.kind != "f" or (calls == np.round(calls)).all()
    if calls.size and not (whole and calls.min() >= -1 and calls.max() <= 1):
        row, column = np.argwhere(~np.isin(calls, (-1, 0, 1)))[0]
        raise ShicError(
            f"The matrix has {calls[row, column]} in row {row}, column {column}. Give 0, 1, or -1 "
            "for missing, with a column for each chromosome, and leave out SNPs of three alleles."
        )
    return calls.astype(np.int8, copy=False)


def _checked_positions(positions: ArrayLike, end: int) -> NDArray[np.int64]:
    places = np.asarray(positions)
    if places.ndim != 1 or places.dtype.kind not in "iuf":
        raise ShicError("The positions must be a list of numbers, one for each SNP.")
    if not end >= 1 or end != int(end):
        raise ShicError(f"The end is {end}. Give the length in bases, a whole number above 0.")
    if (outside := ~((places >= 0) & (places < end))).any():
        raise ShicError(
            f"The position {places[outside][0]} lies outside the {end:,} bases. Positions are "
            "0-based, and below `end`."
        )
    if (falls := places[1:] < places[:-1]).any():
        raise ShicError(f"The position {places[1:][falls][0]} is out of order. Sort the SNPs.")
    if len(places) > 2 and places[-1] < 1 < end and places.dtype.kind == "f" and places.any():
        raise ShicError("All positions are below 1, as ms writes them. Multiply them by `end`.")
    return places.astype(np.int64, copy=False)


@attrs.frozen(kw_only=True, eq=False)
class Genotypes:
    """The two-allele SNPs of the bases from `start` to `end`."""

    start: int = 0
    end: int
    positions: NDArray[np.int64]
    """0-based and sorted. Simulated SNPs may share a base."""
    alleles: Bits
    """Set for the derived allele or, unless `polarised`, for an arbitrary one. 0 if missing."""
    samples: Samples
    called: Bits | None = None
    """Set where the allele is known. None if all are."""
    polarised: bool = True
    accessible: Intervals | None = None
    """The bases at which a SNP could have been seen. None if all."""
    genetic_map: GeneticMap | None = None
    probabilities: NDArray[np.float32] | None = None
    """SNPs by individuals by (0, 1, 2) copies of the set allele. NaN where the file gives none."""
    populations: tuple[Genotypes, ...] = ()
    """With references: this sample and then each of them, at every SNP that varies among all."""

    @classmethod
    def from_matrix(
        cls,
        positions: ArrayLike,
        matrix: ArrayLike,
        end: int,
        samples: Samples | None = None,
        polarised: bool = True,
    ) -> Genotypes:
        """From 0-based positions, and SNPs by chromosomes: 0 ancestral, 1 derived, -1 missing."""
        calls, places = _checked_calls(matrix), _checked_positions(positions, end)
        if len(places) != len(calls):
            raise ShicError(
                f"There are {len(places):,} positions and {len(calls):,} rows. Give a row for each "
                "SNP, and a column for each chromosome."
            )
        if samples is not None and samples.chromosomes != calls.shape[1]:
            raise ShicError(
                f"The samples have {samples.chromosomes:,} chromosomes, and the matrix has "
                f"{calls.shape[1]:,} columns. Give a column for each chromosome."
            )
        return cls(
            end=int(end),
            positions=places,
            alleles=pack_bits(calls > 0),
            called=pack_bits(calls >= 0) if (calls < 0).any() else None,
            samples=samples or Samples.numbered((1,) * calls.shape[1]),
            polarised=polarised,
        )

    def __len__(self) -> int:
        return len(self.positions)

    @property
    def chromosomes(self) -> int:
        return self.samples.chromosomes

    def matrix(self) -> NDArray[np.int8]:
        """SNPs by chromosomes: 0, 1, or -1 where missing."""
        calls = unpack_bits(self.alleles, self.chromosomes).view(np.int8)
        if self.called is not None:
            calls[~unpack_bits(self.called, self.chromosomes)] = -1
        return calls

    def dosages(self) -> NDArray[np.int8]:
        """SNPs by individuals: copies of the set allele, or -1 if any allele is missing."""
        calls, offsets, ploidies = self.matrix(), self.samples.offsets, self.samples.ploidies
        copies = calls.take(offsets[:-1], axis=1)
        lacking = copies < 0
        for rank in range(1, ploidies.max()):
            further = calls.take(np.minimum(offsets[:-1] + rank, offsets[1:] - 1), axis=1)
            copies += further * (ploidies > rank)
            lacking |= further < 0
        copies[lacking] = -1
        return copies

    def allele_counts(self) -> NDArray[np.int64]:
        return count_bits(self.alleles)

    def called_counts(self) -> NDArray[np.int64]:
        if self.called is None:
            return np.full(len(self), self.chromosomes)
        return count_bits(self.called)

    def frequencies(self) -> NDArray[np.float64]:
        """Of the set allele. 0 where there is no call."""
        return self.allele_counts() / np.maximum(self.called_counts(), 1)

    def minor_frequencies(self) -> NDArray[np.float64]:
        frequencies = self.frequencies()
        return np.minimum(frequencies, 1 - frequencies)

    def accessible_counts(self, edges: ArrayLike) -> NDArray[np.int64]:
        """The accessible bases between each pair of neighbouring edges."""
        inside = np.clip(np.asarray(edges, np.int64), self.start, self.end)
        return np.diff(inside) if self.accessible is None else self.accessible.counts(inside)

    def take(self, snps: slice | NDArray[np.bool_] | NDArray[np.int64]) -> Genotypes:
        """The chosen SNPs. The accessible bases and `populations` stay as they are."""
        return attrs.evolve(
            self,
            positions=self.positions[snps],
            alleles=self.alleles[snps],
            called=None if self.called is None else self.called[snps],
            probabilities=None if self.probabilities is None else self.probabilities[snps],
        )

    def take_from_all(self, snps: NDArray[np.int64]) -> Genotypes:
        """As `take`, where `populations` has the same rows."""
        populations = tuple(one.take(snps) for one in self.populations)
        return attrs.evolve(self.take(snps), populations=populations)

    def between(self, start: int, end: int) -> Genotypes:
        """The bases from `start` to `end`. Any outside the present span are inaccessible."""
        accessible = self.accessible
        if accessible is None and (start < self.start or end > self.end):
            accessible = Intervals.of(self.start, self.end)
        if accessible is not None:
            accessible = accessible.clip(max(start, self.start), min(end, self.end))
        inside = self.take(slice(*np.searchsorted(self.positions, (start, end))))
        populations = tuple(one.between(start, end) for one in self.populations)
        return attrs.evolve(
            inside, start=start, end=end, accessible=accessible, populations=populations
        )

    def masked(self, accessible: Intervals) -> Genotypes:
        """Without the SNPs and bases outside `accessible`."""
        kept = accessible.clip(self.start, self.end)
        if self.accessible is not None:
            kept = kept.intersect(self.accessible)
        populations = tuple(one.masked(kept) for one in self.populations)
        inside = self.take(kept.contains(self.positions))
        return attrs.evolve(inside, accessible=kept, populations=populations)

    def segregating(self) -> Genotypes:
        """Only the SNPs at which both alleles are seen."""
        counts = self.allele_counts()
        varies = (counts > 0) & (counts < self.called_counts())
        return self if varies.all() else self.take(varies)

    def of_individuals(self, chosen: Sequence[int]) -> Genotypes:
        """The chosen individuals, in that order. SNPs that no longer vary are kept."""
        offsets = self.samples.offsets
        columns = [column for i in chosen for column in range(offsets[i], offsets[i + 1])]

        def choose(bits: Bits) -> Bits:
            return pack_bits(unpack_bits(bits, self.chromosomes).take(columns, axis=1))

        return attrs.evolve(
            self,
            samples=Samples(tuple(self.samples.individuals[i] for i in chosen)),
            alleles=choose(self.alleles),
            called=None if self.called is None else choose(self.called),
            probabilities=None if self.probabilities is None else self.probabilities[:, chosen],
        )
