"""A small network from an allele's inputs to the log odds that it was the favoured one."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from shic import Locus
from shic_classifiers.default.network import Weights
from shic_classifiers.rankers.inputs import inputs_of
from shic_classifiers.rankers.sharing import Floats

FILE = Path(__file__).with_name("pretrained.npz")
HIDDEN = "first", "second", "third"
_ROWS_AT_ONCE = 4000


def log_odds(locus: Locus) -> Floats:
    weights, rows = _shipped(), np.arange(len(locus))
    parts = (locus.take(rows[first : first + _ROWS_AT_ONCE]) for first in rows[::_ROWS_AT_ONCE])
    scaled = ((inputs_of(part) - weights["mean"]) / weights["spread"] for part in parts)
    with threadpool_limits(1, "blas"):
        return np.concatenate([layers(weights, one)[-1][:, 0] for one in scaled])


def layers(weights: Weights, scaled: Floats) -> list[Floats]:
    """The input, each hidden layer and the output."""
    found = [scaled]
    for name in HIDDEN:
        found.append(np.maximum(found[-1] @ weights[name].T + weights[f"{name}_bias"], 0))
    return [*found, found[-1] @ weights["out"].T]


def gradients(weights: Weights, found: list[Floats], of_output: Floats) -> Weights:
    """Takes the `layers`, and the loss's slope in each row's output."""
    slopes, result = of_output[:, None], {}
    for depth, name in reversed([*enumerate((*HIDDEN, "out"))]):
        result[name] = slopes.T @ found[depth]
        if name != "out":
            result[f"{name}_bias"] = slopes.sum(axis=0)
        if depth:
            slopes = (slopes @ weights[name]) * (found[depth] > 0)
    return result


@cache
def _shipped() -> Weights:
    with np.load(FILE) as file:
        return {name: file[name].astype(np.float32) for name in file}
