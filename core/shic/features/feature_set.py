"""Genotypes to features: the one path for simulated and real data."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice, pairwise

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes
from shic.data.region import Region
from shic.plugins.kinds import Statistic
from shic.utils import limits
from shic.utils.errors import ShicError

Values = NDArray[np.floating]

BACKGROUND_WINDOWS = 50


@attrs.frozen(kw_only=True, eq=False, slots=False)
class FeatureSet:
    """Statistics laid out over a window. A subwindow with too few accessible sites is NaN."""

    statistics: tuple[Statistic, ...]
    window: int
    subwindows: int
    min_accessible: float = 0.25
    backgrounds: Mapping[str, NDArray[np.float64]] = attrs.field(factory=dict)
    undefined: float = math.nan
    """What a statistic's NaN or infinity becomes. It is 0 for models of format version 1."""

    @property
    def subwindow_length(self) -> int:
        return self.window // self.subwindows

    @property
    def flank_length(self) -> int:
        """The bases on each side of the central subwindow."""
        return self.subwindows // 2 * self.subwindow_length

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for one in self.statistics for name in self._columns_of(one))

    @cached_property
    def blocks(self) -> dict[str, slice]:
        """Each statistic's columns."""
        edges = np.cumsum([0, *(len(self._columns_of(one)) for one in self.statistics)])
        spans = (slice(int(first), int(last)) for first, last in pairwise(edges))
        return dict(zip((one.name for one in self.statistics), spans, strict=True))

    @cached_property
    def plain_statistics(self) -> tuple[str, ...]:
        """Those with one value for each subwindow, which a report can draw."""
        plain = (one for one in self.statistics if one.scope == "subwindow" and not one.values)
        return tuple(one.name for one in plain)

    @property
    def reads_whole_windows(self) -> bool:
        return bool(self._windowed)

    def only(self, statistics: Iterable[Statistic]) -> FeatureSet:
        return attrs.evolve(self, statistics=tuple(statistics))

    def with_backgrounds(self, windows: Iterable[Region]) -> FeatureSet:
        """Fit any statistic's background to the first of `windows`, which are read only then."""
        needing = [one for one in self.statistics if one.fit_background]
        sample = list(islice(windows, BACKGROUND_WINDOWS if needing else 0))
        backgrounds = {
            one.name: np.asarray(one.call(one.fit_background, sample), np.float64)
            for one in needing
            if one.fit_background
        }
        return attrs.evolve(self, backgrounds=backgrounds)

    def edges(self, window: Genotypes) -> NDArray[np.int64]:
        """Of the window's subwindows."""
        return window.start + self.subwindow_length * np.arange(self.subwindows + 1)

    def is_usable(self, accessible_sites: NDArray[np.int64]) -> NDArray[np.bool_]:
        return accessible_sites >= self._least_sites

    def has_values(self, raw: Values) -> NDArray[np.bool_]:
        """Windows by subwindows: False where all is NaN, as with too few accessible sites."""
        known = np.zeros((len(raw), self.subwindows), bool)
        by_subwindow = [one for one in self.statistics if one.scope == "subwindow"]
        for one in by_subwindow or self.statistics:
            width = self.subwindows if by_subwindow else 1
            block = raw[:, self.blocks[one.name]].reshape(len(raw), len(one.value_names), width)
            known |= ~np.isnan(block).all(axis=1)
        return known

    def region_of(self, genotypes: Genotypes) -> Region:
        """The window at the centre of `genotypes`."""
        start = (genotypes.start + genotypes.end - self.window) // 2
        return _region(genotypes.between(start, start + self.window))

    def of_window(self, genotypes: Genotypes) -> Values:
        """The raw features of the window at the centre of `genotypes`."""
        window = self.region_of(genotypes)
        subwindows = self._subwindows_of(window)
        local = np.array([self._measure(self._local, region) for region in subwindows])
        return self.assemble(local[None], self._measure_windowed(window, subwindows)[None])[0]

    def of_subwindow(self, genotypes: Genotypes) -> Values:
        """What a scan computes once for each subwindow."""
        return self._measure(self._local, _region(genotypes))

    def of_subwindows(self, genotypes: Genotypes) -> Values:
        """Subwindows by values, for the central window. No statistic may be of a whole window."""
        subwindows = self._subwindows_of(self.region_of(genotypes))
        return np.array([self._measure(self.statistics, region) for region in subwindows])

    def of_surroundings(self, genotypes: Genotypes) -> Values:
        """What a scan computes once for each window."""
        window = self.region_of(genotypes)
        return self._measure_windowed(window, self._subwindows_of(window))

    def assemble(self, local: Values, windowed: Values) -> Values:
        """Raw features from `local`, windows by subwindows by values, and `windowed`."""
        raw = np.empty((len(local), len(self.columns)), local.dtype)
        raw[:, self._is_local_column] = local.transpose(0, 2, 1).reshape(len(local), -1)
        raw[:, ~self._is_local_column] = windowed
        return raw

    def normalised(self, raw: Values) -> Values:
        """Each value as its share of the window's sum, after lifting any negative least to 0."""
        features = np.array(raw, ndmin=2)
        for statistic in self.statistics:
            if statistic.scope == "subwindow":
                block = self.blocks[statistic.name]
                shares = _shares(features[:, block].reshape(-1, self.subwindows))
                features[:, block] = shares.reshape(features[:, block].shape)
        return features.reshape(np.shape(raw))

    def by_value(self, raw: Values) -> dict[str, Values]:
        """Windows by subwindows for each named value. A whole window's value is repeated."""
        table = {}
        for one in self.statistics:
            block = raw[:, self.blocks[one.name]].reshape(len(raw), len(one.value_names), -1)
            for name, values in zip(one.value_names, block.swapaxes(0, 1), strict=True):
                table[name] = np.broadcast_to(values, (len(raw), self.subwindows))
        return table

    def central_values(self, raw: Values) -> Values:
        """Each plain statistic in each window's central subwindow."""
        centre = self.subwindows // 2
        return raw[:, [self.blocks[name].start + centre for name in self.plain_statistics]]

    @cached_property
    def _least_sites(self) -> float:
        return max(self.min_accessible * self.subwindow_length, 1)

    @cached_property
    def _local(self) -> list[Statistic]:
        return [one for one in self.statistics if one.is_local]

    @cached_property
    def _windowed(self) -> list[Statistic]:
        return [one for one in self.statistics if not one.is_local]

    @cached_property
    def _is_local_column(self) -> NDArray[np.bool_]:
        flags = [one.is_local for one in self.statistics for _ in self._columns_of(one)]
        return np.array(flags, bool)

    def _columns_of(self, statistic: Statistic) -> Sequence[str]:
        if statistic.scope == "window":
            return statistic.value_names
        return [f"{name}_win{k}" for name in statistic.value_names for k in range(self.subwindows)]

    def _subwindows_of(self, window: Region) -> list[Region]:
        whole = window.genotypes
        edges = self.edges(whole)
        return [
            Region(whole.between(start, end), sites, window)
            for (start, end), sites in zip(
                pairwise(edges.tolist()), whole.accessible_counts(edges).tolist(), strict=True
            )
        ]

    def _measure_windowed(self, window: Region, subwindows: list[Region]) -> Values:
        parts = [
            self._measure([one], window)
            if one.scope == "window"
            else np.transpose([self._measure([one], region) for region in subwindows]).ravel()
            for one in self._windowed
        ]
        return np.concatenate([[], *parts])

    def _measure(self, statistics: Sequence[Statistic], region: Region) -> Values:
        width = sum(len(one.value_names) for one in statistics)
        if region.accessible_sites < self._least_sites:
            return np.full(width, np.nan)
        limits.check_limit(
            "SNPs in a subwindow",
            len(region.positions) * self.subwindow_length / _length(region),
            limits.MAX_SITES_PER_SUBWINDOW,
            "Use a smaller window.",
        )
        values, first = np.empty(width), 0
        for statistic in statistics:
            last = first + len(statistic.value_names)
            found = self._compute(statistic, region)
            if statistic.site_power:
                found = found / region.accessible_sites**statistic.site_power
            values[first:last] = found
            first = last
        values[~np.isfinite(values)] = self.undefined
        return values

    def _compute(self, statistic: Statistic, region: Region) -> float | Values:
        if statistic.fit_background is None:
            found = statistic.call(statistic.compute, region)
        else:
            background = self.backgrounds[statistic.name]
            found = statistic.call(statistic.compute, region, background=background)
        if isinstance(found, float | int) and not statistic.values:
            return found
        array = np.asarray(found)
        if array.size != len(statistic.value_names) or array.dtype.kind not in "fiub":
            raise ShicError(
                f"The statistic '{statistic.name}' must give {len(statistic.value_names)} "
                f"number(s), one for each name in its `values`, but gave {found!r:.80}."
            )
        return array.ravel()


def _length(region: Region) -> int:
    return region.genotypes.end - region.genotypes.start


def _region(genotypes: Genotypes) -> Region:
    (sites,) = genotypes.accessible_counts((genotypes.start, genotypes.end))
    return Region(genotypes.segregating(), int(sites))


def _shares(rows: Values) -> Values:
    """NaN stays NaN, and the other shares are scaled as though it held an average one."""
    present = ~np.isnan(rows)
    lifted = rows - np.min(rows, axis=1, keepdims=True, initial=0, where=present)
    totals = np.nansum(lifted, axis=1, keepdims=True)
    flat = np.where(present, 1 / rows.shape[1], np.nan)
    return np.divide(lifted * present.mean(axis=1, keepdims=True), totals, flat, where=totals > 0)
