"""evolBoosting+: componentwise boosting, in stages that each split the classes in two."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, logsumexp

from shic_classifiers.baselines import BoostingOptions
from shic_classifiers.baselines.base import Floats, Labels, Rival, Shapes, centre_and_scale, linear
from shic_classifiers.stored import Arrays

_MOST_CURVATURE = 0.25
"""Of the logistic loss. Dividing residuals by it puts them on the scale of log odds."""


def boost(X: Floats, y: NDArray[np.bool_], options: BoostingOptions) -> Floats:
    """The weights, then the intercept, of the log odds at the round with the least AIC."""
    centre, scale = centre_and_scale(X)
    columns = np.vstack([((X - centre) * scale).T, np.ones(len(X))])
    weights, log_odds, signs = np.zeros(len(columns)), np.zeros(len(X)), np.where(y, 1, -1)
    best, least_aic = weights.copy(), np.inf
    for _ in range(options.rounds):
        slopes = np.einsum("ij,j->i", columns, y - expit(log_odds)) / len(X)
        chosen = np.abs(slopes).argmax()
        step = options.step * slopes[chosen] / _MOST_CURVATURE
        weights[chosen] += step
        log_odds += step * columns[chosen]
        aic = 2 * np.count_nonzero(weights) - 2 * log_expit(signs * log_odds).sum()
        if aic < least_aic:
            best, least_aic = weights.copy(), aic
    raw = best[:-1] * scale
    return np.append(raw, best[-1] - (raw * centre).sum())


class StagedBoosting(Rival[BoostingOptions]):
    @property
    def _stages(self) -> list[tuple[list[int], list[int]]]:
        """Selected classes against the others. Then, on each side, each against the later ones."""
        classes = self.training.classes
        selected, others = (
            [label for label, one in enumerate(classes) if one.is_selected == side]
            for side in (True, False)
        )
        within = [
            ([side[k]], side[k + 1 :]) for side in (selected, others) for k in range(len(side) - 1)
        ]
        return [(selected, others), *within] if selected and others else within

    def shapes(self, arrays: Arrays) -> Shapes:
        return {"weights": (len(self._stages), len(self.training.features) + 1)}

    def fit(self, X: Floats, y: Labels) -> Self:
        weights = []
        for first, second in self._stages:
            rows = np.isin(y, first + second)
            weights.append(boost(X[rows].astype(np.float64), np.isin(y[rows], first), self.options))
        self.arrays = {"weights": np.array(weights)}
        return self

    def _log_odds(self, X: Floats) -> Floats:
        return linear(np.asarray(X, np.float64), self.arrays["weights"]).T

    def _log_probabilities(self, X: Floats) -> Floats:
        logs = np.zeros((len(self.training.classes), len(X)))
        for (first, second), log_odds in zip(self._stages, self._log_odds(X), strict=True):
            logs[first] += log_expit(log_odds)
            logs[second] += log_expit(-log_odds)
        return logs

    def predict_proba(self, X: Floats) -> Floats:
        return np.exp(self._log_probabilities(X)).T

    def contrast(self, X: Floats, positive: Sequence[int], negative: Sequence[int]) -> Floats:
        """The score of the stage that parts the two sides, if one does."""
        for (first, second), log_odds in zip(self._stages, self._log_odds(X), strict=True):
            for sign, one, other in ((1, positive, negative), (-1, negative, positive)):
                if set(one) <= set(first) and set(other) <= set(second):
                    return sign * log_odds
        logs = self._log_probabilities(X)
        return logsumexp(logs[list(positive)], axis=0) - logsumexp(logs[list(negative)], axis=0)
