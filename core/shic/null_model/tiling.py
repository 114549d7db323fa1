"""An assembly cut into subwindows, and bounded samples of its windows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.gaps import longest_gap
from shic.data.genotypes import Genotypes
from shic.data.intervals import Intervals
from shic.null_model.assembly import Assembly, accessible_sites
from shic.null_model.sampling import USUAL_WINDOWS

if TYPE_CHECKING:
    from shic.files import Contig

_FEWEST_WINDOWS, _MOST_WINDOWS = 16, 2000
_MOST_SNPS, _MOST_PACKED_BYTES = 1_000_000, 100_000_000
_SHORT_IN_WINDOWS = 10


@attrs.frozen(eq=False)
class Stretch:
    contig: Contig
    start: int
    end: int


@attrs.frozen(eq=False, slots=False)
class Tiling:
    assembly: Assembly
    subwindow: int
    subwindows: int

    @property
    def longest_gap(self) -> int:
        return longest_gap(self.assembly.has_mask, self.window, self.assembly.snps_per_base)

    @property
    def window(self) -> int:
        return self.subwindow * self.subwindows

    @property
    def is_short(self) -> bool:
        """Whether one sweep could cover much of the data."""
        return self.assembly.bases < _SHORT_IN_WINDOWS * self.window

    def is_usable(self, sites: NDArray[np.int64]) -> NDArray[np.bool_]:
        return sites >= max(self.assembly.min_accessible * self.subwindow, 1)

    def callable_share(self, usable_flanks: float) -> float:
        """The share of the accessible bases in subwindows with this share of usable flanks."""
        bases = [sites[self._is_callable(sites, usable_flanks)].sum() for sites in self._sites]
        return min(float(self.assembly.weights @ bases) / self.assembly.bases, 1.0)

    def edges(self, window: Genotypes) -> NDArray[np.int64]:
        return window.start + self.subwindow * np.arange(self.subwindows + 1)

    def scanned_windows(self, usable_flanks: float) -> list[Genotypes]:
        """A sample of the windows that a scan would call."""
        centres = [np.flatnonzero(self._is_callable(one, usable_flanks)) for one in self._sites]
        places = self._sampled([found - self.subwindows // 2 for found in centres], USUAL_WINDOWS)
        return list(self._read(places, None))

    def separate_places(self, most: int = _MOST_WINDOWS) -> NDArray[np.int64]:
        """Rows of (surveyed contig, start): windows with a usable subwindow, and no overlap."""
        firsts = []
        for sites in self._sites:
            usable = np.flatnonzero(self.is_usable(sites))
            first = usable[0] if len(usable) else 0
            firsts.append(np.unique(usable - (usable - first) % self.subwindows))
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
            accessible_sites(one, self._contig_edges(one), self.longest_gap)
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
