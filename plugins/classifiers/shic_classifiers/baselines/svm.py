"""One support vector machine for each pair of classes, which is Knerr's scheme."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist

from shic_classifiers.baselines import SvmOptions
from shic_classifiers.baselines.base import (
    Floats,
    Labels,
    Rival,
    Shapes,
    centre_and_scale,
    class_probabilities,
    fit_logistic,
    linear,
)
from shic_classifiers.stored import Arrays, stored

_ROWS_AT_ONCE = 256


class PairwiseSvm(Rival[SvmOptions]):
    def _inputs(self, X: Floats) -> Floats:
        raise NotImplementedError

    @property
    def _pairs(self) -> list[tuple[int, int]]:
        return list(combinations(range(len(self.training.classes)), 2))

    def shapes(self, arrays: Arrays) -> Shapes:
        width, pairs = len(self.training.features), len(self._pairs)
        vectors = len(stored(arrays, "vectors", np.float64, None, width))
        return {
            "vectors": (vectors, width),
            "weights": (pairs, vectors + 1),
            "gamma": (1,),
            "logistic": (len(self.training.classes), pairs + 1),
        }

    def fit(self, X: Floats, y: Labels) -> Self:
        from sklearn.svm import SVC

        inputs = self._inputs(X)
        gamma = 1 / (inputs.shape[1] * inputs.var() or 1)
        weights = np.zeros((len(self._pairs), len(inputs) + 1))
        for row, pair in zip(weights, self._pairs, strict=True):
            examples = np.flatnonzero(np.isin(y, pair))
            machine = SVC(kernel=self.options.kernel, C=self.options.cost, gamma=gamma)
            machine.fit(inputs[examples], y[examples] == pair[0])
            row[examples[machine.support_]], row[-1] = machine.dual_coef_[0], machine.intercept_[0]
        supports = weights[:, :-1].any(axis=0)
        self.arrays |= {
            "vectors": inputs[supports],
            "weights": weights[:, np.append(supports, True)],
            "gamma": np.array([gamma], np.float64),
        }
        self.arrays["logistic"] = fit_logistic(self._decisions(X), y)
        return self

    def _decisions(self, X: Floats) -> Floats:
        """A column for each pair of classes, positive for the first of them."""
        inputs, vectors = self._inputs(X), self.arrays["vectors"]
        parts = []
        for rows in np.array_split(inputs, len(inputs) // _ROWS_AT_ONCE + 1):
            if self.options.kernel == "rbf":
                similarity = np.exp(-self.arrays["gamma"] * cdist(rows, vectors, "sqeuclidean"))
            else:
                similarity = np.einsum("ij,kj->ik", rows, vectors)
            parts.append(linear(similarity, self.arrays["weights"]))
        return np.concatenate(parts)

    def predict_proba(self, X: Floats) -> Floats:
        return class_probabilities(self._decisions(X), self.arrays["logistic"])

    def contrast(self, X: Floats, positive: Sequence[int], negative: Sequence[int]) -> Floats:
        """The mean decision of the machines that set a positive class against a negative one."""
        signs = np.array(
            [
                (first in positive and second in negative)
                - (second in positive and first in negative)
                for first, second in self._pairs
            ]
        )
        return (self._decisions(X) * signs).sum(axis=1) / np.count_nonzero(signs)


class SpectrumSvm(PairwiseSvm):
    """SFselect weights each bin by its frequency, and scales the spectrum to unit length."""

    def _inputs(self, X: Floats) -> Floats:
        weighted = X * (np.arange(X.shape[1]) + 0.5)
        lengths = np.linalg.norm(weighted, axis=1, keepdims=True)
        return weighted / np.where(lengths > 0, lengths, 1)


class StandardisedSvm(PairwiseSvm):
    """The CLR and ω have long tails, so they are put on a logarithmic scale first."""

    def shapes(self, arrays: Arrays) -> Shapes:
        return {**super().shapes(arrays), "standard": (2, len(self.training.features))}

    def fit(self, X: Floats, y: Labels) -> Self:
        self.arrays = {"standard": np.array(centre_and_scale(np.arcsinh(X, dtype=np.float64)))}
        return super().fit(X, y)

    def _inputs(self, X: Floats) -> Floats:
        centre, scale = self.arrays["standard"]
        return (np.arcsinh(X, dtype=np.float64) - centre) * scale
