"""From a classifier's votes to probabilities and p-values that mean what they say."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.plugins.kinds import RegionClass

Floats = NDArray[np.float64]

_LEAST_FLOOR = 1e-12


@attrs.frozen
class Calibration:
    """Temperature scaling, which never changes the most probable class."""

    temperature: float = 1.0
    floor: float = _LEAST_FLOOR
    """No vote counts for less: a forest's zero only means less than one tree's share."""

    @classmethod
    def fit(cls, votes: Floats, labels: NDArray[np.int64]) -> Calibration:
        from scipy.optimize import minimize_scalar

        floor = float(np.clip(votes[votes > 0].min() / 2, _LEAST_FLOOR, 0.005))

        def loss(temperature: float) -> float:
            right = cls(temperature, floor).apply(votes)[np.arange(len(labels)), labels]
            return -np.log(right).mean()

        return cls(float(minimize_scalar(loss, bounds=(0.4, 10), method="bounded").x), floor)

    def apply(self, votes: Floats) -> Floats:
        weights = np.maximum(votes, self.floor) ** (1 / self.temperature)
        return weights / weights.sum(axis=1, keepdims=True)


def selected_share(probabilities: Floats, classes: Sequence[RegionClass]) -> Floats:
    return probabilities[:, [one.is_selected for one in classes]].sum(axis=1)


def neutral_share(probabilities: Floats, classes: Sequence[RegionClass]) -> Floats:
    return probabilities[:, [one.is_neutral for one in classes]].sum(axis=1)


def evidence(probabilities: Floats, classes: Sequence[RegionClass]) -> Floats:
    """The log odds of selection against neutrality.

    Linked classes are on neither side. A sweep on a subwindow's edge splits its probability with
    them, and would otherwise never be significant.
    """
    neutral = neutral_share(probabilities, classes)
    return np.log(selected_share(probabilities, classes)) - np.log(neutral)


def q_values(p: Floats, tests: int | None = None) -> Floats:
    """Benjamini and Hochberg's adjustment. NaN stays NaN; `tests` may count unlisted ones too."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    bounds = p[order] * (tests or len(order)) / np.arange(1, len(order) + 1)
    q = np.full(len(p), np.nan)
    q[order] = np.minimum(np.minimum.accumulate(bounds[::-1])[::-1], 1)
    return q
