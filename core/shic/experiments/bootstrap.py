"""Metrics of many resamples of a test set at once.

Each array of weights has a row for each replicate and a column for each resample. Every class
has the same total weight, so each side of a task holds equal parts of its classes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from shic.training.calibration import Floats
from shic.training.ranking import Ranking
from shic.utils.runtime import seeded_generator

Labels = NDArray[np.int64]
Judge = Callable[[Floats], dict[str, Floats]]
"""From weights to each metric's value in each resample."""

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


def accuracy_judge(labels: Labels, calls: Labels, classes: Sequence[int]) -> Judge:
    """The share called rightly, averaged over classes."""
    credit = (np.isin(labels, classes) & (calls == labels)) / len(classes)
    return lambda weights: {"accuracy": np.einsum("r,rb->b", credit, weights)}


def ranking_judge(ranking: Ranking) -> Judge:
    """The area under the ROC curve, and points on it."""

    def judge(weights: Floats) -> dict[str, Floats]:
        curve = ranking.curve(weights)
        powers = {name: curve.power(rate) for name, rate in _FALSE_POSITIVE_RATES.items()}
        return {"auc": curve.area(), **powers}

    return judge
