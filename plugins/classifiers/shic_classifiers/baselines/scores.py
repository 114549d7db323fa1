"""Methods whose score is one statistic."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np

from shic import ShicError
from shic_classifiers.baselines import ScoreOptions
from shic_classifiers.baselines.base import (
    Floats,
    Labels,
    Rival,
    Shapes,
    class_probabilities,
    fit_logistic,
)
from shic_classifiers.stored import Arrays


class HighScore(Rival[ScoreOptions]):
    """A sweep raises the statistic. Training only sets the probabilities, never the ranking."""

    sign = 1

    def shapes(self, arrays: Arrays) -> Shapes:
        return {"logistic": (len(self.training.classes), 2)}

    def _score(self, X: Floats) -> Floats:
        values = self.sign * self.by_subwindow(X)
        if values.shape[1] != 1:
            raise ShicError(
                f"This classifier reads one statistic, not {values.shape[1]}. List one."
            )
        if self.options.subwindow == "central":
            return values[:, :, self.training.subwindows // 2]
        return values.max(axis=2)

    def fit(self, X: Floats, y: Labels) -> Self:
        self.arrays = {"logistic": fit_logistic(np.arcsinh(self._score(X)), y)}
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return class_probabilities(np.arcsinh(self._score(X)), self.arrays["logistic"])

    def contrast(self, X: Floats, positive: Sequence[int], negative: Sequence[int]) -> Floats:
        """Selected classes score above linked ones, and an earlier class above a later one."""
        classes = self.training.classes
        ranks = [(one.is_neutral, not one.is_selected, label) for label, one in enumerate(classes)]
        stronger = min(ranks[label] for label in positive) < min(ranks[label] for label in negative)
        return self._score(X)[:, 0] * (1 if stronger else -1)


class LowScore(HighScore):
    sign = -1
