"""Metrics of many resamples of a test set at once.

Each array of weights has a row for each replicate and a column for each resample. Every class
has the same total weight, so each side of a task holds equal parts of its classes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from shic.base.runtime import seeded_generator
from shic.pipeline.calibration import Floats

Labels = NDArray[np.int64]

_FALSE_POSITIVE_RATES = {"power_at_1pct": 0.01, "power_at_5pct": 0.05}
_WEIGHTS_AT_ONCE = 1_000_000


def resampled_weights(labels: Labels, resamples: int, seed: int) -> Iterator[Floats]:
    """The test set as it is, then blocks of resamples drawn within each class."""
    sizes = np.bincount(labels)
    yield 1 / sizes[labels, None]
    rng = seeded_generator(seed, "bootstrap")
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    step = max(_WEIGHTS_AT_ONCE // len(labels), 1)
    for first in range(0, resamples, step):
        width = min(step, resamples - first)
        drawn = np.concatenate([rng.choice(rows, (len(rows), width)) for rows in members])
        counts = np.bincount((drawn * width + np.arange(width)).ravel(), minlength=drawn.size)
        yield counts.reshape(drawn.shape) / sizes[labels, None]


class Accuracy:
    """The share called rightly, averaged over classes."""

    def __init__(self, labels: Labels, calls: Labels, classes: Sequence[int]) -> None:
        self._credit = (np.isin(labels, classes) & (calls == labels)) / len(classes)

    def measure(self, weights: Floats) -> dict[str, Floats]:
        return {"accuracy": np.einsum("r,rb->b", self._credit, weights)}


class Ranking:
    """The area under the ROC curve, and points on it. A missing score ranks last."""

    def __init__(
        self, labels: Labels, scores: Floats, positive: Sequence[int], negative: Sequence[int]
    ) -> None:
        descending = -np.nan_to_num(scores, nan=-np.inf)
        thresholds = np.unique(descending[np.isin(labels, [*positive, *negative])])
        self._sides = []
        for side in (positive, negative):
            rows = np.flatnonzero(np.isin(labels, side))
            rows = rows[np.argsort(descending[rows], kind="stable")]
            passing = np.searchsorted(descending[rows], thresholds, "right")
            self._sides.append((rows, np.append(0, passing)))

    def curve(self, weights: Floats) -> list[Floats]:
        """The true and the false positive rate at each threshold, from 0 to 1."""
        rates = []
        for rows, passing in self._sides:
            totals = np.zeros((len(rows) + 1, weights.shape[1]))
            np.cumsum(weights[rows], axis=0, out=totals[1:])
            rates.append(totals[passing] / totals[-1])
        return rates

    def measure(self, weights: Floats) -> dict[str, Floats]:
        true, false = self.curve(weights)
        powers = {name: _power(true, false, rate) for name, rate in _FALSE_POSITIVE_RATES.items()}
        # Rounding keeps a perfect score at exactly 1, so that its error is exactly 0.
        return {"auc": np.asarray(np.trapezoid(true, false, axis=0)).round(12), **powers}


def _power(true: Floats, false: Floats, rate: float) -> Floats:
    """Tied scores are passed at random, so the curve is straight between its points."""
    columns = np.arange(true.shape[1])
    after = (false <= rate + 1e-12).sum(axis=0)
    low, high = (after - 1, columns), (after, columns)
    along = np.maximum(rate - false[low], 0) / (false[high] - false[low])
    return (true[low] + along * (true[high] - true[low])).round(12)
