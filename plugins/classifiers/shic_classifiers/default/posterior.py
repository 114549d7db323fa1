"""What the network's outputs mean: a joint posterior of class and place, and binned parameters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shic import RegionClass
from shic_classifiers.default.layout import Floats

PARAMETERS = ("s", "age")
BINS = 32
DEGREE = 4
"""Of the polynomial in a parameter's prior rank that is its log posterior."""
RANK_BASIS = np.polynomial.legendre.legvander((2 * np.arange(BINS) + 1) / BINS - 1, DEGREE)
RANK_BASIS = 2 * RANK_BASIS[:, 1:].astype(np.float32)
STEPS = 4
IMPOSSIBLE = -1e4
"""A log prior, kept finite so that it can be stored."""

_QUANTILES = (0.05, 0.5, 0.95)
_NEGLIGIBLE = -60.0

Array = NDArray[Any]


def softmax(logits: Array, axis: int | tuple[int, ...]) -> Array:
    # The floor keeps subnormal numbers, which are very slow, out of the gradients.
    weights = np.exp(np.maximum(logits - logits.max(axis, keepdims=True), _NEGLIGIBLE))
    return weights / weights.sum(axis, keepdims=True)


def log_sum_exp(logits: Array, axis: int) -> Array:
    largest = logits.max(axis, keepdims=True)
    return np.log(np.exp(logits - largest).sum(axis)) + largest.squeeze(axis)


def output_count(classes: Sequence[RegionClass], has_references: bool = False) -> int:
    """With references, the classes are followed by the log odds that a sweep is shared."""
    return len(classes) + has_references + len(PARAMETERS) * DEGREE


def place_priors(
    classes: Sequence[RegionClass], offsets: Array, labels: Array, places: Array
) -> Floats:
    """[class, place]: the log prior, even over the subwindows that a class's sweeps can lie in.

    `places` is each replicate's selected place, or -1 if it is unknown.
    """
    central = offsets == 0
    priors = np.full((len(classes), len(offsets)), IMPOSSIBLE, np.float32)
    for label, one in enumerate(classes):
        seen = central[places[(labels == label) & (places >= 0)]]
        in_centre = one.group != "linked" or seen.any() or central.all()
        in_flanks = not one.is_selected or not seen.all()
        allowed = np.where(central, in_centre, in_flanks)
        share = max(int((labels == label).sum()), 1) / len(labels)
        priors[label, allowed] = np.log(share / allowed.sum())
    return priors


def shared_outputs(classes: Sequence[RegionClass], priors: Floats) -> NDArray[np.int64]:
    """Each class's output. `linkedX` shares that of `x`, so that both teach what an `x` is."""
    outputs = np.arange(len(classes))
    by_name = {f"linked{one.name}".lower(): label for label, one in enumerate(classes)}
    for label, one in enumerate(classes):
        partner = by_name.get(one.name.lower(), label)
        if not ((priors[label] > IMPOSSIBLE) & (priors[partner] > IMPOSSIBLE)).any():
            outputs[label] = partner
    return outputs


def parameter_logits(outputs: Array) -> Array:
    """From [output, …], whose last outputs are the coefficients, to […, parameter, bin]."""
    coefficients = np.moveaxis(outputs[-len(PARAMETERS) * DEGREE :], 0, -1)
    logits = coefficients.reshape(-1, DEGREE) @ RANK_BASIS.T
    return logits.reshape(*outputs.shape[1:], len(PARAMETERS), BINS)


def rank_bins(values: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each value's bin, or -1 for NaN, and the edges of bins that hold equally many."""
    known = rng.permutation(np.flatnonzero(np.isfinite(values)))
    bins = np.full(len(values), -1)
    if not len(known) or np.ptp(values[known]) == 0:
        return bins, np.zeros(BINS + 1)
    # Equal values, such as the age of 0 of every partial sweep, are spread over their bins.
    bins[known[values[known].argsort(kind="stable")]] = np.arange(len(known)) * BINS // len(known)
    return bins, np.quantile(values[known], np.linspace(0, 1, BINS + 1))


def best_temperature(log_masses: Array, true_bins: Array) -> float:
    """The divisor of [row, bin] log masses under which the true bins are likeliest."""
    from scipy.optimize import minimize_scalar

    true = log_masses[np.arange(len(true_bins)), true_bins].sum()

    def loss(log_temperature: float) -> float:
        sharpness = np.exp(-log_temperature)
        # The last term is a prior, which holds the temperature near 1 when there are few rows.
        return log_sum_exp(sharpness * log_masses, 1).sum() - sharpness * true + log_temperature**2

    return float(np.exp(minimize_scalar(loss, bounds=(-2, 3), method="bounded").x))


def refined(by_place: Array) -> Array:
    """The last axis at `STEPS` points in each place, on a parabola through it and its neighbours.

    Without this, no interval for the position could be narrower than a place.
    """
    padded = np.concatenate([by_place[..., :1], by_place, by_place[..., -1:]], axis=-1)[..., None]
    left, own, right = padded[..., :-2, :], padded[..., 1:-1, :], padded[..., 2:, :]
    offsets = (np.arange(STEPS) + 0.5) / STEPS - 0.5
    curves = own + offsets * (right - left) / 2 + offsets**2 * (right - 2 * own + left) / 2
    return curves.reshape(*by_place.shape[:-1], -1)


def intervals(masses: Array, edges: Array) -> NDArray[np.float64]:
    """Rows of the 5th, 50th and 95th percentiles, with each bin's mass spread evenly over it."""
    cumulative = masses.cumsum(axis=1)
    bins = (cumulative[:, None] < np.array(_QUANTILES)[:, None]).sum(axis=2)
    beyond = np.take_along_axis(cumulative, bins, 1) - _QUANTILES
    return edges[bins + 1] - np.diff(edges)[bins] * beyond / np.take_along_axis(masses, bins, 1)
