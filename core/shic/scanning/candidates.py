"""Candidate regions: one for each peak of selection, at a stated false discovery rate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.features.tiling import TiledContig
from shic.plugins.kinds import RegionClass
from shic.scanning.favoured import Favoured
from shic.scanning.windows import Calls
from shic.training.calibration import Floats, q_values, selected_share

_PLAINLY_NOT_NEUTRAL = 0.05
_DECIDED = 0.8
_LEVELS = 0.05, 0.5, 0.95


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Candidate:
    calls: Calls
    peak: int
    rows: range
    p_value: float
    q_value: float = 1.0
    favoured: Favoured | None = None

    @property
    def tiled(self) -> TiledContig:
        tiling = self.calls.tiling
        return tiling.contigs[tiling.contig_index[self.peak]]

    @property
    def chrom(self) -> str:
        return self.tiled.contig.name

    @property
    def start(self) -> int:
        return int(self.calls.tiling.starts[self.rows[0]])

    @property
    def end(self) -> int:
        return int(self.calls.tiling.ends[self.rows[-1]])

    @property
    def place(self) -> str:
        return f"{self.chrom}:{self.start + 1:,}-{self.end:,}"

    @property
    def probability(self) -> float:
        """Of any selected class, at the peak."""
        classes = self.calls.model.method.classes
        return selected_share(self.calls.probabilities[[self.peak]], classes).item()

    @property
    def class_name(self) -> str:
        return self.region_class.name

    @property
    def region_class(self) -> RegionClass:
        """The most probable selected class at the peak."""
        classes = self.calls.model.method.classes
        votes = zip(self.calls.probabilities[self.peak], classes, strict=True)
        return max((vote, one.name, one) for vote, one in votes if one.is_selected)[2]

    @cached_property
    def shared(self) -> float:
        """The chance that the sweep is in any of the references too, or NaN."""
        rows, odds = self._likely_rows()
        raw = self.calls.tiling.raw_features(rows).astype(np.float64)
        return float(np.average(self.calls.model.shared(raw), weights=odds))

    @property
    def scope(self) -> str:
        shared = self.shared
        return "shared" if shared >= _DECIDED else "local" if shared <= 1 - _DECIDED else "unclear"

    def _likely_rows(self) -> tuple[NDArray[np.int64], Floats]:
        """The subwindows that are about as likely as the peak to hold the sweep, and their odds."""
        selected = self.calls.selected
        rows = np.array([row for row in self.rows if selected[row] >= selected[self.peak] / 2])
        return rows, selected[rows] / np.maximum(1 - selected[rows], np.finfo(float).eps)

    def estimates(self) -> Mapping[str, Floats]:
        """(low, estimate, high) for each parameter, in the simulations' units."""
        found = dict(self.classifier_estimates)
        if self.favoured:
            found["position"] = self.favoured.position
        return found

    @cached_property
    def classifier_estimates(self) -> dict[str, Any]:
        model, tiling, (rows, odds) = self.calls.model, self.calls.tiling, self._likely_rows()
        by_row = dict(model.parameters(tiling.raw_features(rows).astype(np.float64)))
        if "position" in by_row:
            window_starts = tiling.starts[rows, None] - model.features.flank_length
            by_row["position"] = by_row["position"] + window_starts
        found = {name: pooled_interval(one, odds) for name, one in by_row.items()}
        if "position" in found:
            found["position"] = np.rint(found["position"]).astype(np.int64)
        return found

    def in_supported_units(self, estimates: Mapping[str, Floats]) -> Mapping[str, Floats]:
        """Scaled by N, unless something fixed it."""
        model, found = self.calls.model, dict(estimates)
        if found.keys() & {"s", "age"} and not model.assumptions.natural_units:
            chromosomes = 2 * model.assumptions.reference_size
            scalings = {"s": ("alpha_2Ns", chromosomes), "age": ("age_2N", 1 / chromosomes)}
            for name, (scaled_name, factor) in scalings.items():
                if name in found:
                    found[scaled_name] = found.pop(name) * factor
        return found


def pooled_interval(intervals: Floats, weights: Floats) -> Floats:
    """The `_LEVELS` quantiles of a mixture, given those of its parts as rows."""
    # Each part is taken as even between its quantiles, and as ending at its outer ones.
    levels = np.linspace(0, 1, 201)
    points = np.concatenate([np.interp(levels, _LEVELS, row) for row in intervals])
    return np.quantile(points, _LEVELS, weights=weights.repeat(len(levels)), method="inverted_cdf")


def rank_peaks(groups: Sequence[Calls]) -> list[Candidate]:
    """Every peak, best first, with its q-value.

    A true sweep makes many subwindows significant and a false one few, so a rate over subwindows
    would understate the rate over regions. Here each peak counts as one discovery, while every
    called subwindow still counts as a test.
    """
    peaks = [peak for calls in groups for peak in _peaks(calls)]
    tests = sum(int(calls.called.sum()) for calls in groups)
    q = q_values(np.array([peak.p_value for peak in peaks]), tests)
    ranked = (attrs.evolve(peak, q_value=float(one)) for peak, one in zip(peaks, q, strict=True))
    return sorted(ranked, key=lambda peak: peak.p_value)


def _peaks(calls: Calls) -> Iterator[Candidate]:
    """Greedily, from the most probably selected subwindow down."""
    selected = np.nan_to_num(calls.selected, nan=-1.0)
    contig_index = calls.tiling.contig_index
    bounds = np.searchsorted(contig_index, np.arange(len(calls.tiling.contigs) + 1))
    window = calls.model.features.subwindows
    to_nearest_peak = np.full(len(selected), np.inf)
    for peak in np.argsort(-selected, kind="stable")[: calls.called.sum()].tolist():
        # A strong sweep's shoulders reach past its own window, so a weak peak must stand clear.
        clearance = window // 2 if selected[peak] > 0.5 else window
        if to_nearest_peak[peak] <= clearance:
            continue
        contig = bounds[contig_index[peak] : contig_index[peak] + 2]
        near = np.arange(*np.clip([peak - window, peak + window + 1], *contig))
        joins = _is_in_footprint(near, peak, calls) & (selected[near] >= selected[peak] / 2)
        joins &= to_nearest_peak[near] > clearance
        first, end = int(near[joins][0]), int(near[joins][-1]) + 1
        near = np.arange(*np.clip([first - window, end + window], *contig))
        distances = np.abs(near - np.clip(near, first, end - 1))
        to_nearest_peak[near] = np.minimum(to_nearest_peak[near], distances)
        p_value = float(np.nanmin(calls.p_values[first:end]))
        yield Candidate(calls=calls, peak=peak, rows=range(first, end), p_value=p_value)


def _is_in_footprint(rows: NDArray[np.int64], peak: int, calls: Calls) -> NDArray[np.bool_]:
    """Within half a window of the peak, or joined to it by subwindows that are not neutral."""
    breaks = np.cumsum(calls.neutral[rows] > _PLAINLY_NOT_NEUTRAL)
    is_close = np.abs(rows - peak) <= calls.model.features.subwindows // 2
    return is_close | (breaks == breaks[peak - rows[0]])
