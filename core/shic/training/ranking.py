"""ROC curves, under many weightings of the same replicates at once."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shic.training.calibration import Floats

_DIGITS = 12
"""Rounding keeps a perfect score at exactly 1, so that its error is exactly 0."""


class Ranking:
    """How scores order the replicates of two lists of classes. A missing score ranks last."""

    def __init__(
        self,
        labels: NDArray[np.integer],
        scores: Floats,
        positive: Sequence[int],
        negative: Sequence[int],
    ) -> None:
        descending = -np.nan_to_num(scores, nan=-np.inf)
        order = np.argsort(descending, kind="stable")
        thresholds = np.unique(descending[np.isin(labels, [*positive, *negative])])
        self._replicates = len(labels)
        self._sides = [order[np.isin(labels[order], side)] for side in (positive, negative)]
        passing = [np.searchsorted(descending[rows], thresholds, "right") for rows in self._sides]
        self._passing = _corners(np.insert(passing, 0, 0, axis=1))

    def curve(self, weights: Floats | None = None) -> Curve:
        """`weights` has a row for each replicate, and a column for each curve."""
        weights = np.ones((self._replicates, 1)) if weights is None else weights
        rates = []
        for rows, passing in zip(self._sides, self._passing, strict=True):
            totals = np.zeros((len(rows) + 1, weights.shape[1]))
            np.cumsum(weights.take(rows, axis=0), axis=0, out=totals[1:])
            rates.append(totals[passing] / totals[-1])
        return Curve(*rates)


class Curve:
    """The true and the false positive rate at each corner, with a column for each weighting."""

    def __init__(self, true: Floats, false: Floats) -> None:
        self.true, self.false = true, false

    def area(self) -> Floats:
        return np.asarray(np.trapezoid(self.true, self.false, axis=0)).round(_DIGITS)

    def power(self, false_rate: float) -> Floats:
        """Tied scores are passed at random, so the curve is straight between its points."""
        true, false = self.true, self.false
        columns = np.arange(true.shape[1])
        after = (false <= false_rate + 10**-_DIGITS).sum(axis=0)
        low, high = (after - 1, columns), (after, columns)
        along = np.maximum(false_rate - false[low], 0) / (false[high] - false[low])
        return (true[low] + along * (true[high] - true[low])).round(_DIGITS)


def area_under_curve(is_positive: NDArray[np.bool_], scores: Floats) -> float:
    return Ranking(is_positive.astype(int), scores, [1], [0]).curve().area().item()


def _corners(points: NDArray[np.intp]) -> NDArray[np.intp]:
    """Of [side, threshold]. A point within a level or an upright stretch adds only work."""
    is_inside = (points[:, :-2] == points[:, 2:]).any(axis=0)
    return points[:, np.pad(~is_inside, 1, constant_values=True)]
