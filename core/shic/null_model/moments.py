"""What a null model must match: means and covariances of the parts least like a sweep."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.null_model.summaries import Summary
from shic.plugins.kinds import Statistic

Floats = NDArray[np.float64]

_KEPT, _TRIMS = 0.8, 2
_BELOW_HYPERVARIABLE = 0.94
"""Antigens and collapsed repeats would pass for variation that also makes valleys."""
_LINEAR_BELOW = 0.25
_COMPONENTS = 4
_LAGS = np.array([0, 1, 3, 7]) / 11
"""As shares of a window."""
_CLIP = 2.0
"""In standard deviations. Unfinished sweeps survive the trimming, and pass for cold spots."""


@attrs.frozen(eq=False, slots=False)
class Moments:
    """Simulations lose their sweep-like subwindows by the same rule as the data.

    So the data's sweeps do little to the fit, and their removal does not bias it.
    """

    real: Summary
    statistics: Sequence[Statistic]

    def misfits(self, summary: Summary) -> Floats:
        """Windows by moments. Their mean is how far these windows' moments are from the data's."""
        sums, counts = self._sums(summary)
        means = _means(sums, counts)
        influences = (sums - counts * means) / np.maximum(counts.mean(axis=0), 1)
        gaps = means - self._real_means
        # The data may have more that is trimmed than the simulations, but not less.
        gaps[:_TRIMS] = np.maximum(gaps[:_TRIMS], 0)
        return influences + gaps

    @cached_property
    def _real_means(self) -> Floats:
        return _means(*self._sums(self.real))

    def _sums(self, summary: Summary) -> tuple[Floats, Floats]:
        """For each window and moment, the sum of its terms and their number."""
        kept, usable = self._is_kept(summary)[..., None], summary.usable[..., None]
        centre, spread, axes = self._scale
        scores = np.where(
            kept, np.clip((self._tracks(summary) - centre) / spread, -_CLIP, _CLIP), 0
        )
        components, subwindows = scores @ axes, kept.shape[1]
        terms = [
            (self._is_trimmed(summary) & usable, usable),
            (scores, kept),
            (summary.r2_sums * kept, summary.pairs * kept),
        ]
        snps = summary.spectra * kept
        terms.append((snps, snps.sum(axis=2, keepdims=True)))
        for lag in np.unique(np.minimum(np.round(_LAGS * subwindows), subwindows - 1)).astype(int):
            first, second = slice(subwindows - lag), slice(lag, None)
            terms.append(
                (components[:, first] * components[:, second], kept[:, first] & kept[:, second])
            )
        return (
            np.hstack([values.sum(axis=1) for values, _ in terms]),
            np.hstack([np.broadcast_to(count, one.shape).sum(axis=1) for one, count in terms]),
        )

    def _is_kept(self, summary: Summary) -> NDArray[np.bool_]:
        return summary.usable & ~self._is_trimmed(summary).any(axis=2)

    def _is_trimmed(self, summary: Summary) -> NDArray[np.bool_]:
        """Windows by subwindows by the `_TRIMS` reasons."""
        is_dense = (summary.log_density > self._densest) | (summary.log_diversity > self._richest)
        return np.stack([is_dense, self._sweep_likeness(summary) > self._threshold], axis=2)

    def _sweep_likeness(self, summary: Summary) -> Floats:
        return summary.log_linkage(self.real.mean_r2) - summary.log_diversity

    @cached_property
    def _threshold(self) -> float:
        return float(np.quantile(self._sweep_likeness(self.real)[self.real.usable], _KEPT))

    @cached_property
    def _densest(self) -> float:
        return float(np.nanquantile(self.real.log_density, _BELOW_HYPERVARIABLE))

    @cached_property
    def _richest(self) -> float:
        return float(np.quantile(self.real.log_diversity[self.real.usable], _BELOW_HYPERVARIABLE))

    def _tracks(self, summary: Summary) -> Floats:
        """Windows by subwindows by measures. A statistic's slices are averaged."""
        logs = np.arcsinh(summary.values / self._units[self._measures]) @ self._averaging
        own = np.stack([summary.log_density, summary.log_diversity, summary.roughness], axis=2)
        return np.nan_to_num(np.concatenate([own, logs], axis=2))

    @cached_property
    def _measures(self) -> NDArray[np.int64]:
        """For each value of the statistics, the measure that it is a slice of."""
        runs = [one.slices for one in self.statistics for _ in one.value_names[:: one.slices]]
        return np.repeat(np.arange(len(runs)), runs)

    @cached_property
    def _averaging(self) -> Floats:
        belongs = self._measures[:, None] == np.unique(self._measures)
        return belongs / belongs.sum(axis=0)

    @cached_property
    def _units(self) -> Floats:
        usual = np.abs(np.nan_to_num(self.real.values[self.real.usable])).mean(axis=0)
        usual = usual @ self._averaging
        return np.where(usual > 0, _LINEAR_BELOW * usual, 1)

    @cached_property
    def _scale(self) -> tuple[Floats, Floats, Floats]:
        """The data's mean and spread of each measure, and their main axes."""
        tracks = self._tracks(self.real)[self._is_kept(self.real)]
        centre, spread = tracks.mean(axis=0), np.maximum(tracks.std(axis=0), 0.01)
        axes = np.linalg.svd((tracks - centre) / spread, full_matrices=False)[2]
        return centre, spread, axes[:_COMPONENTS].T


def _means(sums: Floats, counts: Floats) -> Floats:
    return sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
