"""Subwindows along real contigs, and their statistics."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.gaps import GapRule
from shic.data.genotypes import Genotypes
from shic.data.intervals import Intervals
from shic.features.feature_set import FeatureSet, Values
from shic.utils.runtime import Runtime

if TYPE_CHECKING:
    from shic.files import Contig

_SUBWINDOWS_PER_TASK = 50
_WINDOWS_PER_BLOCK = 2000
_SNP_SPACINGS_AT_AN_END = 20


@attrs.frozen(eq=False)
class TiledContig:
    """Subwindows tile from base 0, so none moves with the rest of the file."""

    contig: Contig
    starts: NDArray[np.int64]
    recorded: Intervals
    """Without the long stretches that have no record, which are no evidence of a sweep."""

    @classmethod
    def of(
        cls, contig: Contig, features: FeatureSet, has_mask: bool, snps_per_base: float
    ) -> TiledContig:
        length = features.subwindow_length
        starts = np.arange(contig.start // length * length, contig.end, length)
        first, last = int(starts[0]), int(starts[-1]) + length
        if contig.length:
            last = max(min(last, contig.length), contig.end)
        # Data may have been cut at either end, whatever a mask says; a short way is just chance.
        slack = _SNP_SPACINGS_AT_AN_END / snps_per_base
        span = Intervals.of(
            first if contig.start - first <= slack else contig.start,
            last if last - contig.end <= slack else contig.end,
        )
        gaps = GapRule.suiting(has_mask, features.window, snps_per_base).unread(
            contig.empty_stretches(1)
        )
        return cls(contig, starts, span.without(gaps.clip(contig.start, contig.end)))

    def edges(self, features: FeatureSet) -> NDArray[np.int64]:
        return np.append(self.starts, self.starts[-1] + features.subwindow_length)

    def accessible_counts(self, features: FeatureSet) -> NDArray[np.int64]:
        """Of each subwindow: an upper bound where gaps and the mask both take some."""
        edges = self.edges(features)
        return np.minimum(self.contig.accessible_counts(edges), self.recorded.counts(edges))

    def genotypes(self, start: int, end: int) -> Genotypes:
        within = self.contig.genotypes(max(start, 0), end)
        return within.between(start, end).masked(self.recorded)

    def window_around(self, start: int, features: FeatureSet) -> Genotypes:
        first = start - features.flank_length
        return self.genotypes(first, first + features.window)


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Tiling:
    """A row for each subwindow of the contigs, in order."""

    contigs: Sequence[TiledContig]
    features: FeatureSet
    contig_index: NDArray[np.int64]
    starts: NDArray[np.int64]
    accessible: NDArray[np.int64]
    local: Values
    windowed: Values

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def chroms(self) -> NDArray[np.object_]:
        return np.array([tiled.contig.name for tiled in self.contigs], object)[self.contig_index]

    @cached_property
    def ends(self) -> NDArray[np.int64]:
        limits = [
            max(tiled.contig.length or np.iinfo(np.int64).max, tiled.contig.end)
            for tiled in self.contigs
        ]
        full = self.starts + self.features.subwindow_length
        return np.minimum(full, np.array(limits)[self.contig_index])

    def neighbours(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """The rows of each row's window, with -1 beyond its contig's ends."""
        flank = self.features.subwindows // 2
        around = rows[:, None] + np.arange(-flank, flank + 1)
        inside = np.clip(around, 0, len(self) - 1)
        same = (around == inside) & (self.contig_index[inside] == self.contig_index[rows, None])
        return np.where(same, around, -1)

    def raw_features(self, rows: NDArray[np.int64]) -> Values:
        """Of the windows centred on `rows`."""
        around = self.neighbours(rows)
        local = np.where(around[:, :, None] >= 0, self.local[around], np.nan)
        return self.features.assemble(local, self.windowed[rows])

    def blocks(self) -> Iterator[NDArray[np.int64]]:
        """All rows, a few at a time, since features take many times the memory of `local`."""
        for first in range(0, len(self), _WINDOWS_PER_BLOCK):
            yield np.arange(first, min(first + _WINDOWS_PER_BLOCK, len(self)))


def tile_contigs(
    contigs: Sequence[Contig],
    features: FeatureSet,
    has_mask: bool,
    snps_per_base: float | None = None,
) -> list[TiledContig]:
    """A model gives its own `snps_per_base`, so that no call depends on the rest of the file."""
    if snps_per_base is None:
        spanned = sum(contig.end - contig.start for contig in contigs)
        snps_per_base = sum(contig.snps for contig in contigs) / spanned
    density = max(snps_per_base, 1 / features.window)
    return [TiledContig.of(contig, features, has_mask, density) for contig in contigs]


def measure_contigs(
    contigs: Sequence[TiledContig], features: FeatureSet, runtime: Runtime
) -> Tiling:
    contig_index = np.repeat(np.arange(len(contigs)), [len(tiled.starts) for tiled in contigs])
    starts = np.concatenate([tiled.starts for tiled in contigs])
    places = [(tiled, start) for tiled in contigs for start in tiled.starts.tolist()]
    tasks = [
        places[first : first + _SUBWINDOWS_PER_TASK]
        for first in range(0, len(places), _SUBWINDOWS_PER_TASK)
    ]
    done = runtime.map(partial(_measure, features), tasks, "Computing statistics", local=True)
    accessible, local, windowed = (np.concatenate(parts) for parts in zip(*done, strict=True))
    return Tiling(
        contigs=contigs,
        features=features,
        contig_index=contig_index,
        starts=starts,
        accessible=accessible,
        local=local,
        windowed=windowed,
    )


def _measure(
    features: FeatureSet, places: list[tuple[TiledContig, int]]
) -> tuple[NDArray[np.int64], Values, Values]:
    accessible, local, windowed = [], [], []
    for tiled, start in places:
        genotypes = tiled.genotypes(start, start + features.subwindow_length)
        accessible.append(genotypes.accessible_counts((genotypes.start, genotypes.end))[0])
        local.append(features.of_subwindow(genotypes))
        if features.reads_whole_windows:
            windowed.append(features.of_surroundings(tiled.window_around(start, features)))
    return np.array(accessible), np.array(local), np.reshape(windowed, (len(places), -1))
