"""Bounded samples of an assembly's windows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.gaps import GapRule
from shic.data.genotypes import Genotypes
from shic.data.intervals import Intervals
from shic.features.feature_set import FeatureSet
from shic.features.tiling import TiledContig, tile_contigs
from shic.null_model.assembly import Assembly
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
class WindowSampler:
    assembly: Assembly
    subwindow: int
    subwindows: int

    @property
    def gap_rule(self) -> GapRule:
        return GapRule.suiting(self.assembly.has_mask, self.window, self.assembly.snps_per_base)

    @cached_property
    def layout(self) -> FeatureSet:
        """With no statistics."""
        return FeatureSet(
            statistics=(),
            window=self.window,
            subwindows=self.subwindows,
            min_accessible=self.assembly.min_accessible,
        )

    @property
    def window(self) -> int:
        return self.subwindow * self.subwindows

    @property
    def is_short(self) -> bool:
        """Whether one sweep could cover much of the data."""
        return self.assembly.bases < _SHORT_IN_WINDOWS * self.window

    def callable_share(self, usable_flanks: float) -> float:
        """The share of the accessible bases in subwindows with this share of usable flanks."""
        bases = [sites[self._is_callable(sites, usable_flanks)].sum() for sites in self._sites]
        return min(float(self.assembly.weights @ bases) / self.assembly.accessible_bases, 1.0)

    def scanned_windows(self, usable_flanks: float) -> list[Genotypes]:
        """A sample of the windows that a scan would call."""
        centres = [np.flatnonzero(self._is_callable(one, usable_flanks)) for one in self._sites]
        places = self._sampled([found - self.subwindows // 2 for found in centres], USUAL_WINDOWS)
        return list(self._read(places, None))

    def separate_places(self, most: int = _MOST_WINDOWS) -> NDArray[np.int64]:
        """Rows of (surveyed contig, start): windows with a usable subwindow, and no overlap."""
        firsts = []
        for sites in self._sites:
            usable = np.flatnonzero(self.layout.is_usable(sites))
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
        layout = self.layout
        left = [
            one
            for one in windows
            if layout.is_usable(one.accessible_counts(layout.edges(one))).any()
        ]
        return left or self.separate_windows()

    @cached_property
    def _contigs(self) -> list[TiledContig]:
        assembly = self.assembly
        return tile_contigs(
            assembly.surveyed, self.layout, assembly.has_mask, assembly.snps_per_base
        )

    @cached_property
    def _sites(self) -> list[NDArray[np.int64]]:
        return [one.accessible_counts(self.layout) for one in self._contigs]

    def _is_callable(self, sites: NDArray[np.int64], usable_flanks: float) -> NDArray[np.bool_]:
        usable, reach = self.layout.is_usable(sites), self.subwindows // 2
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
        for owner, start in places.tolist():
            tiled, end = self._contigs[owner], start + self.window
            window = tiled.genotypes(start, end)
            if without is not None and without.contig is tiled.contig:
                aside = Intervals.of(without.start, without.end)
                window = window.masked(Intervals.of(start, end).without(aside))
            yield window


def accessible_bases(windows: Sequence[Genotypes]) -> int:
    return sum(int(one.accessible_counts((one.start, one.end))[0]) for one in windows)
