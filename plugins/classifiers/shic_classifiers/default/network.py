"""A small residual network that gives the same answer wherever, and whichever way round, a
sweep lies.

Every place in the window goes through the same layers. Places meet only in averages over
neighbourhoods of doubling width, which leave out what was not observed. Arrays are
[channel, row × place], so that each step is one matrix product.
"""

from __future__ import annotations

from collections.abc import Mapping

import attrs
import numpy as np

from shic_classifiers.default.layout import Floats

Weights = dict[str, Floats]

_WIDTH = 48
_PER_NEIGHBOURHOOD = 10
_LAST_HIDDEN = 64
_POOLING_BLOCKS = 2
_WIDEST_SHARE = 0.3


def neighbourhoods(places: int) -> Floats:
    """[radius, place, place]: 1 within 0, 1, 3, 7, … places, and last for the whole window."""
    reaches = [1]
    while reaches[-1] < _WIDEST_SHARE * places:
        reaches.append(2 * reaches[-1])
    distances = np.abs(np.arange(places)[:, None] - np.arange(places))
    return np.array([distances < reach for reach in (*reaches, places)], np.float32)


@attrs.frozen(eq=False)
class Pass:
    """A forward pass, with what its gradient needs."""

    outputs: Floats
    """[output, row, place]."""
    inputs: Floats
    observed: Floats
    inverse_totals: Floats
    blocks: list[tuple[Floats, Floats, Floats]]
    """Each block's input, its hidden units, and those after pooling."""
    state: Floats


class Network:
    def __init__(self, channels: int, places: int, outputs: int) -> None:
        self._near = neighbourhoods(places)
        self._fullest = self._near.sum(axis=1).max(axis=1)[:, None, None]
        radii = len(self._near)
        self.shapes = {"in": (_WIDTH, channels + radii), "in_bias": (_WIDTH, 1)}
        for block in range(_POOLING_BLOCKS + 1):
            hidden = radii * _PER_NEIGHBOURHOOD if block < _POOLING_BLOCKS else _LAST_HIDDEN
            self.shapes[f"up{block}"] = hidden, _WIDTH
            self.shapes[f"up{block}_bias"] = hidden, 1
            self.shapes[f"down{block}"] = _WIDTH, hidden
        self.shapes |= {"out": (outputs, _WIDTH), "out_bias": (outputs, 1)}

    def initial_weights(self, rng: np.random.Generator) -> Weights:
        gains = {"in": 1.0, "up": 1.4, "down": 0.5, "out": 0.1}
        return {
            name: rng.standard_normal(shape, np.float32)
            * (gains.get(name.rstrip("0123456789"), 0.0) / shape[1] ** 0.5)
            for name, shape in self.shapes.items()
        }

    def forward(self, weights: Mapping[str, Floats], tracks: Floats, observed: Floats) -> Pass:
        """`tracks` is [row, channel, place], and `observed` is [row, place], from 0 to 1."""
        totals = observed @ self._near
        inverse_totals = 1 / np.maximum(totals, 1)[:, None]
        known = tracks.transpose(1, 0, 2) * observed
        inputs = np.concatenate([known, totals / self._fullest - 1]).reshape(-1, observed.size)
        state = weights["in"] @ inputs
        state += weights["in_bias"]
        blocks = []
        for block in range(_POOLING_BLOCKS + 1):
            hidden = weights[f"up{block}"] @ state
            hidden += weights[f"up{block}_bias"]
            pooled = np.maximum(hidden, 0, out=hidden)
            if block < _POOLING_BLOCKS:
                pooled = self._sums(hidden * observed.ravel())
                _by_radius(pooled, inverse_totals)[...] *= inverse_totals
            blocks.append((state, hidden, pooled))
            state = state + weights[f"down{block}"] @ pooled
        outputs = (weights["out"] @ state + weights["out_bias"]).reshape(-1, *observed.shape)
        return Pass(outputs, inputs, observed, inverse_totals, blocks, state)

    def gradients(self, weights: Mapping[str, Floats], done: Pass, of_outputs: Floats) -> Weights:
        of_outputs = of_outputs.reshape(len(of_outputs), -1)
        ones = np.ones((of_outputs.shape[1], 1), of_outputs.dtype)
        found = {"out": of_outputs @ done.state.T, "out_bias": of_outputs @ ones}
        of_state = weights["out"].T @ of_outputs
        for block, (state, hidden, pooled) in reversed(list(enumerate(done.blocks))):
            found[f"down{block}"] = of_state @ pooled.T
            of_hidden = weights[f"down{block}"].T @ of_state
            if block < _POOLING_BLOCKS:
                _by_radius(of_hidden, done.inverse_totals)[...] *= done.inverse_totals
                of_hidden = self._sums(of_hidden)
                of_hidden *= done.observed.ravel()
            of_hidden *= hidden > 0
            found[f"up{block}"], found[f"up{block}_bias"] = of_hidden @ state.T, of_hidden @ ones
            of_state += weights[f"up{block}"].T @ of_hidden
        return found | {"in": of_state @ done.inputs.T, "in_bias": of_state @ ones}

    def _sums(self, units: Floats) -> Floats:
        """Each group of units summed over its own neighbourhood. It is its own transpose."""
        radii, places, _ = self._near.shape
        return (units.reshape(radii, -1, places) @ self._near).reshape(units.shape)


def _by_radius(units: Floats, like: Floats) -> Floats:
    """A view as [radius, unit, row, place]."""
    return units.reshape(len(like), -1, *like.shape[2:])
