"""Garud's method: the share of nearby simulations that come from each class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from shic_classifiers.baselines import AbcOptions
from shic_classifiers.baselines.base import Floats, Labels, Rival, Shapes
from shic_classifiers.stored import Arrays

_PLACES = ("centre", "peak")
_PRIOR_SHARE = 1e-4
"""Keeps a class possible when none of its simulations is accepted."""


class Rejection(Rival[AbcOptions]):
    def shapes(self, arrays: Arrays) -> Shapes:
        statistics = len(self.training.features) // self.training.subwindows
        labels = range(len(self.training.classes))
        return {f"{place}{label}": (None, statistics) for place in _PLACES for label in labels}

    def _summaries(self, X: Floats, place: str) -> Floats:
        """The statistics of the central subwindow, or of the one where the first is highest."""
        values = self.by_subwindow(X)
        chosen = values[:, 0].argmax(axis=1) if place == "peak" else self.training.subwindows // 2
        return values[np.arange(len(values)), :, chosen]

    def fit(self, X: Floats, y: Labels) -> Self:
        self.arrays = {
            f"{place}{label}": self._summaries(X[y == label], place)
            for place in _PLACES
            for label in range(len(self.training.classes))
        }
        return self

    def _accepted(self, X: Floats, place: str, labels: Sequence[int]) -> Floats:
        """The share of each class's simulations that lie within the radius: classes by windows."""
        observed, shares = self._summaries(X, place), []
        for label in labels:
            table = self.arrays[f"{place}{label}"]
            near = KDTree(table).query_ball_point(observed, self.options.radius, return_length=True)
            shares.append(near / max(len(table), 1))
        return np.array(shares)

    def predict_proba(self, X: Floats) -> Floats:
        shares = self._accepted(X, "centre", range(len(self.training.classes))) + _PRIOR_SHARE
        return (shares / shares.sum(axis=0)).T

    def contrast(self, X: Floats, positive: Sequence[int], negative: Sequence[int]) -> Floats:
        """With linked classes in the task, a window is read at its peak, as in a scan."""
        linked = any(self.training.classes[k].group == "linked" for k in (*positive, *negative))
        place = "peak" if linked else "centre"
        first, second = (self._accepted(X, place, side).mean(0) for side in (positive, negative))
        return np.divide(first, first + second, np.full(len(X), 0.5), where=first + second > 0)
