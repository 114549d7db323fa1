"""Where a genome has data, and a bounded sample of its windows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.gaps import longest_gap
from shic.data.genetic_map import GeneticMap
from shic.data.genotypes import Genotypes, Samples
from shic.data.intervals import Intervals

if TYPE_CHECKING:
    from shic.files import Contig

_MOST_WINDOWS, _MOST_TEMPLATES, _FEWEST_WINDOWS = 2000, 400, 16
_MOST_SNPS, _MOST_PACKED_BYTES = 1_000_000, 100_000_000
_MOST_CONTIGS = 2000
_SHORT_IN_WINDOWS = 10
_ANY_WINDOW = 2**62


@attrs.frozen(eq=False)
class Stretch:
    contig: Contig
    start: int
    end: int


@attrs.frozen(eq=False, slots=False)
class Assembly:
    """Contigs that share their samples."""

    contigs: Sequence[Contig]
    has_mask: bool
    min_accessible: float

    @property
    def samples(self) -> Samples:
        return self.contigs[0].samples

    @cached_property
    def surveyed(self) -> list[Contig]:
        """The contigs with SNPs or, of very many, the longest half and a sample of the rest."""
        ranked = sorted((one for one in self.contigs if one.snps), key=lambda one: -one.snps)
        if len(ranked) <= _MOST_CONTIGS:
            return ranked
        half = _MOST_CONTIGS // 2
        return ranked[:half] + [ranked[half + i] for i in evenly(len(ranked) - half, half)]

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """How many contigs each surveyed one stands for."""
        weights = np.ones(len(self.surveyed))
        left_out = sum(one.snps > 0 for one in self.contigs) - len(weights)
        weights[_MOST_CONTIGS // 2 :] += left_out / (_MOST_CONTIGS // 2)
        return weights

    @cached_property
    def snps(self) -> int:
        return sum(one.snps for one in self.contigs)

    @cached_property
    def bases(self) -> float:
        """Accessible bases, without long stretches that have no records."""
        gap = _ANY_WINDOW
        for _ in range(3):
            spans = (_accessible(one, np.array([one.start, one.end]), gap) for one in self.surveyed)
            bases = max(float(self.weights @ np.concatenate(list(spans))), 1)
            gap = longest_gap(False, _ANY_WINDOW, self.snps / bases)
        return bases

    @property
    def snps_per_base(self) -> float:
        return self.snps / self.bases

    @cached_property
    def map_rate(self) -> float | None:
        """The mean recombination rate of the contigs that have a map."""
        pieces = [
            one.genetic_map.piece(*_mapped_span(one, one.genetic_map))
            for one in self.surveyed
            if one.genetic_map is not None
        ]
        morgans = sum(piece.total for piece in pieces)
        return morgans / sum(float(piece.positions[-1]) for piece in pieces) if morgans else None

    def tiled(self, subwindow: int, subwindows: int) -> Tiling:
        gap = longest_gap(self.has_mask, subwindow * subwindows, self.snps_per_base)
        return Tiling(self, subwindow, subwindows, gap)


@attrs.frozen(eq=False, slots=False)
class Tiling:
    """An assembly cut into subwindows."""

    assembly: Assembly
    subwindow: int
    subwindows: int
    longest_gap: int

    @property
    def window(self) -> int:
        return self.subwindow * self.subwindows

    @property
    def is_short(self) -> bool:
        """Whether one sweep could cover much of the data."""
        return self.assembly.bases < _SHORT_IN_WINDOWS * self.window

    def is_usable(self, accessible_sites: NDArray[np.int64]) -> NDArray[np.bool_]:
        return accessible_sites >= max(self.assembly.min_accessible * self.subwindow, 1)

    def callable_share(self, usable_flanks: float) -> float:
        """The share of the accessible bases in subwindows with this share of usable flanks."""
        bases = [sites[self._is_callable(sites, usable_flanks)].sum() for sites in self._sites]
        return min(float(self.assembly.weights @ bases) / self.assembly.bases, 1.0)

    def edges(self, window: Genotypes) -> NDArray[np.int64]:
        return window.start + self.subwindow * np.arange(self.subwindows + 1)

    def scanned_windows(self, usable_flanks: float) -> list[Genotypes]:
        """A sample of the windows that a scan would call."""
        centres = [np.flatnonzero(self._is_callable(one, usable_flanks)) for one in self._sites]
        places = self._sampled([found - self.subwindows // 2 for found in centres], _MOST_TEMPLATES)
        return list(self._read(places, None))

    def separate_places(self, most: int = _MOST_WINDOWS) -> NDArray[np.int64]:
        """Rows of (surveyed contig, start): windows with a usable subwindow, and no overlap."""
        firsts = []
        for sites in self._sites:
            usable = np.flatnonzero(self.is_usable(sites))
            offsets = (usable - usable[:1].sum()) // self.subwindows * self.subwindows
            firsts.append(usable[:1].sum() + np.unique(offsets))
        return self._sampled(firsts, most)

    def separate_windows(
        self, without: Stretch | None = None, most: int = _MOST_WINDOWS
    ) -> list[Genotypes]:
        """The windows at `separate_places`, but for any that `without` leaves unusable."""
        windows = list(self._read(self.separate_places(most), without))
        if without is None:
            return windows
        left = [
            one for one in windows if self.is_usable(one.accessible_counts(self.edges(one))).any()
        ]
        return left or self.separate_windows()

    @cached_property
    def _sites(self) -> list[NDArray[np.int64]]:
        """The accessible bases of each subwindow of each surveyed contig."""
        return [
            _accessible(one, self._contig_edges(one), self.longest_gap)
            for one in self.assembly.surveyed
        ]

    def _contig_edges(self, contig: Contig) -> NDArray[np.int64]:
        first = contig.start // self.subwindow * self.subwindow
        return np.arange(first, contig.end + self.subwindow, self.subwindow)

    def _is_callable(self, sites: NDArray[np.int64], usable_flanks: float) -> NDArray[np.bool_]:
        usable, reach = self.is_usable(sites), self.subwindows // 2
        around = np.convolve(usable, np.ones(self.subwindows, int))[reach : reach + len(usable)]
        return usable & (around - 1 >= usable_flanks * (self.subwindows - 1))

    def _sampled(self, firsts: list[NDArray[np.int64]], most: int) -> NDArray[np.int64]:
        """The places of an even sample of the windows that begin at these subwindows."""
        assembly = self.assembly
        owners = np.repeat(np.arange(len(firsts)), [len(found) for found in firsts])
        row_bytes = 16 * -(-assembly.samples.chromosomes // 64)
        snps = min(_MOST_SNPS, _MOST_PACKED_BYTES // row_bytes)
        affordable = int(snps / (assembly.snps_per_base * self.window))
        count = min(max(affordable, _FEWEST_WINDOWS), most, len(owners))
        reach = np.cumsum(assembly.weights[owners])
        chosen = np.unique(np.searchsorted(reach, (np.arange(count) + 0.5) * reach[-1] / count))
        origins = np.array([one.start // self.subwindow for one in assembly.surveyed])
        starts = (origins[owners] + np.concatenate(firsts)) * self.subwindow
        return np.column_stack([owners, starts])[chosen]

    def _read(self, places: NDArray[np.int64], without: Stretch | None) -> Iterator[Genotypes]:
        for owner, group in groupby(places.tolist(), key=lambda place: place[0]):
            contig = self.assembly.surveyed[owner]
            absent = contig.empty_stretches(self.longest_gap)
            if without is not None and without.contig is contig:
                absent = absent.union(Intervals.of(without.start, without.end))
            for _, start in group:
                end = start + self.window
                inside = contig.genotypes(max(start, contig.start), min(end, contig.end))
                present = Intervals.of(start, end).without(absent.clip(start, end))
                yield inside.between(start, end).masked(present)


def accessible_bases(windows: Sequence[Genotypes]) -> int:
    return sum(int(one.accessible_counts((one.start, one.end))[0]) for one in windows)


def thinned(windows: Sequence[Genotypes], most: int = _MOST_TEMPLATES) -> list[Genotypes]:
    return [windows[index] for index in evenly(len(windows), most)]


def evenly(available: int, wanted: int) -> NDArray[np.int64]:
    """Up to `wanted` indices, spread over `available`."""
    count = min(available, wanted)
    return ((np.arange(count) + 0.5) * available / max(count, 1)).astype(np.int64)


def _accessible(contig: Contig, edges: NDArray[np.int64], gap: int) -> NDArray[np.int64]:
    """Accessible bases between edges: an upper bound where gaps and the mask both take some."""
    with_records = np.diff(edges) - contig.empty_stretches(gap).counts(edges)
    return np.minimum(contig.accessible_counts(edges), with_records)


def _mapped_span(contig: Contig, genetic_map: GeneticMap) -> tuple[float, float]:
    """The part of the contig that the map covers, or all of it if there is none."""
    start = max(contig.start, float(genetic_map.positions[0]))
    end = min(contig.end, float(genetic_map.positions[-1]))
    return (start, end) if start < end else (contig.start, contig.end)
