"""Scores for each SNP, in pieces of a contig, and their standardisation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes
from shic.data.region import Region
from shic.plugins.kinds import Statistic
from shic.utils.errors import ShicError

Floats = NDArray[np.float64]

LEAST_IN_A_BIN = 20
_FIRST_FLANK = 20_000
_FLANK_GROWTH = 1.5


class Scored(NamedTuple):
    """The last axis is of SNPs: with references, all that vary among the populations."""

    positions: NDArray[np.int64]
    frequencies: Floats
    """In the focal sample, and then in each reference."""
    scores: Floats
    """A row for each statistic."""


def score_piece(
    statistics: Sequence[Statistic],
    read: Callable[[int, int], Genotypes],
    piece: tuple[int, int],
    contig: tuple[int, int],
) -> Scored:
    """`read` gives the genotypes between two bases. The spans are starts and ends."""
    start, end = piece
    left = _flank(statistics, lambda bases: read(start - bases, start), start - contig[0])
    right = _flank(statistics, lambda bases: read(end, end + bases), contig[1] - end)
    window = _region(read(start - left, end + right))
    region = _region(window.genotypes.between(start, end), window)
    samples = (region.focal, *region.references) if region.genotypes.populations else (region,)
    everywhere = np.ones(len(samples[0].positions), bool)
    scores = np.full((len(statistics), len(everywhere)), np.nan)
    for row, statistic in zip(scores, statistics, strict=True):
        snps = everywhere if statistic.references else samples[0].minor_counts > 0
        row[snps] = _scores(statistic, region, int(snps.sum()))
    scores[~np.isfinite(scores)] = np.nan
    with np.errstate(invalid="ignore"):
        return Scored(samples[0].positions, np.array([one.frequencies for one in samples]), scores)


def _region(genotypes: Genotypes, window: Region | None = None) -> Region:
    (sites,) = genotypes.accessible_counts((genotypes.start, genotypes.end))
    return Region(genotypes.segregating(), int(sites), window)


def _flank(statistics: Sequence[Statistic], read: Callable[[int], Genotypes], most: int) -> int:
    """The bases that content every statistic."""
    tests = [(one, one.per_snp.is_enough_flank) for one in statistics if one.per_snp]
    wanting, bases = [(one, test) for one, test in tests if test], 0
    while wanting and bases < most:
        bases = min(max(int(bases * _FLANK_GROWTH), _FIRST_FLANK), most)
        flank = _region(read(bases))
        wanting = [(one, test) for one, test in wanting if not one.call(test, flank)]
    return bases


def _scores(statistic: Statistic, region: Region, snps: int) -> Floats:
    assert statistic.per_snp is not None
    found = np.asarray(statistic.call(statistic.per_snp.compute, region))
    if found.shape != (snps,) or found.dtype.kind not in "fiub":
        raise ShicError(
            f"The statistic '{statistic.name}' must give a number for each of {snps:,} SNPs, but "
            f"gave an array of shape {found.shape} and type {found.dtype}."
        )
    return found


class Standardiser:
    """Gathers the mean and variance of scores in equal bins of frequency, a piece at a time."""

    def __init__(self, bins: int) -> None:
        self._inner_edges = np.arange(1, bins) * (1 / bins)
        self._counts, self._means, self._squares = np.zeros((3, bins))

    def add(self, scores: Floats, frequencies: Floats) -> None:
        known = ~np.isnan(scores)
        scores, bins, size = scores[known], self._bins(frequencies[known]), len(self._counts)
        counts = np.bincount(bins, minlength=size)
        means = np.bincount(bins, scores, size) / np.maximum(counts, 1)
        shifts, shares = means - self._means, counts / np.maximum(self._counts + counts, 1)
        self._squares += np.bincount(bins, (scores - means[bins]) ** 2, size)
        self._squares += shifts**2 * self._counts * shares
        self._means += shifts * shares
        self._counts += counts

    @property
    def share_left_out(self) -> float:
        """Of the scores, those in bins that hold too few."""
        return self._counts[self._counts < LEAST_IN_A_BIN].sum() / max(self._counts.sum(), 1)

    def standardised(self, scores: Floats, frequencies: Floats) -> Floats:
        usable = (self._counts >= LEAST_IN_A_BIN) & (self._squares > 0)
        variances = np.where(usable, self._squares / np.maximum(self._counts - 1, 1), np.nan)
        bins = self._bins(frequencies)
        return (scores - self._means[bins]) / np.sqrt(variances)[bins]

    def _bins(self, frequencies: Floats) -> NDArray[np.int64]:
        return self._inner_edges.searchsorted(frequencies, "right")
