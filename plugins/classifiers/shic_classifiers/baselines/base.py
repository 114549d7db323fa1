"""What the rivals share: their arrays, the layout of features, and probabilities from scores."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Generic, Self, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from shic import ShicError, Training
from shic_classifiers.stored import Arrays, stored

Floats = NDArray[np.float64]
Labels = NDArray[np.int64]
Shapes = Mapping[str, tuple[int | None, ...]]
Options = TypeVar("Options")


@attrs.define
class Rival(Generic[Options]):
    """An estimator that predicts from arrays of floats alone."""

    training: Training
    options: Options
    arrays: dict[str, Floats] = attrs.field(factory=dict)

    def shapes(self, arrays: Arrays) -> Shapes:
        """What each array's shape must be. None is any length."""
        raise NotImplementedError

    def to_arrays(self) -> Arrays:
        return self.arrays

    def load(self, arrays: Arrays) -> Self:
        shapes = self.shapes(arrays).items()
        self.arrays = {name: stored(arrays, name, np.float64, *shape) for name, shape in shapes}
        return self

    def by_subwindow(self, X: NDArray[Any]) -> Floats:
        """Windows by statistics by subwindows."""
        subwindows, features = self.training.subwindows, self.training.features
        for column, name in enumerate(features):
            if not name.endswith(f"_win{column % subwindows}"):
                raise ShicError(
                    f"This classifier reads statistics of subwindows, but '{name}' is one of the "
                    "whole window. Leave it out."
                )
        return np.asarray(X, np.float64).reshape(len(X), len(features) // subwindows, subwindows)


def linear(values: Floats, weights: Floats) -> Floats:
    """A column for each row of `weights`, whose last entry is the intercept.

    Unlike a BLAS product, this gives a row the same result whatever other rows come with it.
    """
    values, slopes = np.ascontiguousarray(values), np.ascontiguousarray(weights[:, :-1])
    return np.einsum("ij,kj->ik", values, slopes) + weights[:, -1]


def fit_logistic(scores: Floats, y: Labels) -> Floats:
    """Weights for `class_probabilities`."""
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(max_iter=1000).fit(scores, y)
    weights = np.column_stack([fitted.coef_, fitted.intercept_])
    return weights if len(weights) > 1 else np.vstack([np.zeros_like(weights), weights])


def class_probabilities(scores: Floats, weights: Floats) -> Floats:
    return softmax(linear(scores, weights), axis=1)


def centre_and_scale(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and the inverse of its standard deviation, which is 0 for a constant."""
    varies = np.ptp(values, axis=0) > 0
    return values.mean(axis=0), varies / np.where(varies, values.std(axis=0), 1)
