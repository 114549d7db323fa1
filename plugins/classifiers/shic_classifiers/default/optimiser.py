"""Gradient steps: orthogonalised momentum (Muon) for hidden matrices, and Adam for the rest."""

from __future__ import annotations

import numpy as np

from shic_classifiers.default.layout import Floats
from shic_classifiers.default.network import Weights

_RATE = 0.015
_ADAM_SHARE = 0.3
_WEIGHT_DECAY = 0.05
_MOMENTUM = 0.9
_SQUARES_MEMORY = 0.99
_WARM_UP_STEPS = 30
_COOLING_SHARE = 0.7
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
_NEWTON_SCHULZ_STEPS = 5


class Optimiser:
    """Changes `weights` in place, at a rate that falls to 0 by the last of `steps`."""

    def __init__(self, weights: Weights, steps: int, pace: float = 1.0) -> None:
        self._rate = _RATE * pace
        self._weights, self._steps, self._taken = weights, steps, 0
        self._means = {name: np.zeros_like(values) for name, values in weights.items()}
        self._squares = {name: np.zeros_like(values) for name, values in weights.items()}

    def step(self, gradients: Weights) -> None:
        cooling = (1 - self._taken / self._steps) / _COOLING_SHARE
        self._taken += 1
        rate = self._rate * min(self._taken / _WARM_UP_STEPS, 1, cooling)
        for name, gradient in gradients.items():
            values, mean = self._weights[name], self._means[name]
            mean += (1 - _MOMENTUM) * (gradient - mean)
            if not name.endswith("bias"):
                values *= 1 - rate * _WEIGHT_DECAY
            if name.endswith("bias") or name == "out":
                squares = self._squares[name]
                squares += (1 - _SQUARES_MEMORY) * (gradient * gradient - squares)
                spread = np.sqrt(squares / (1 - _SQUARES_MEMORY**self._taken))
                values -= rate * _ADAM_SHARE * mean / (spread + 1e-8)
            else:
                values -= rate * orthogonalised(_MOMENTUM * mean + (1 - _MOMENTUM) * gradient)


def orthogonalised(matrix: Floats) -> Floats:
    """`matrix` with its singular values brought near 1, or for a tall one, its rows' lengths."""
    rows, columns = matrix.shape
    if rows > columns:
        return orthogonalised(matrix.T).T * (rows / columns) ** 0.5
    linear, cubic, quintic = _NEWTON_SCHULZ
    result = matrix / (np.linalg.norm(matrix) + 1e-12)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = result @ result.T
        result = linear * result + (cubic * gram + quintic * (gram @ gram)) @ result
    return result
