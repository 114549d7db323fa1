"""Training one network."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from shic_classifiers.default.layout import Floats
from shic_classifiers.default.network import Network, Pass, Weights
from shic_classifiers.default.novelty import with_novelty
from shic_classifiers.default.optimiser import Optimiser
from shic_classifiers.default.posterior import RANK_BASIS, Array, parameter_logits, softmax

Indices = NDArray[np.int64]

SIDES = 3
"""Left of the central subwindow, inside it, and right of it."""

_BATCH = 32
_PARAMETER_WEIGHT, _SHARED_WEIGHT = 0.3, 0.7
_WITH_LOST_FLANKS = 0.2
_MOST_LOST_PLACES = 0.1
_DISGUISED_SHARE = 0.25
_LEVEL_NOISE = 0.6
_BORROWED_LEVELS = 0.3
_MOST_BORROWED_CONTRAST = 1.5
_CHANNEL_GAIN_NOISE = 0.3
_WINDOW_GAIN_NOISE = 0.4


@attrs.frozen(eq=False)
class Examples:
    tracks: Array
    """[row, channel, place], kept in half precision until a batch is drawn."""
    observed: Floats
    labels: Indices
    places: Indices
    """The selected place, or -1 if it is unknown."""
    bins: Indices
    """[row, parameter], or -1 if it is unknown."""
    shared: Indices = attrs.Factory(lambda self: np.full(len(self.labels), -1), takes_self=True)
    """1 if the sweep is in a reference too, 0 if not, and -1 if that is unknown."""

    def take(self, rows: Indices) -> Examples:
        return Examples(*(values[rows] for values in attrs.astuple(self, recurse=False)))


@attrs.frozen(eq=False)
class Design:
    """The network, and how its outputs give each class's odds at each place."""

    network: Network
    subwindow_offsets: Indices
    class_outputs: Indices
    priors: Floats
    whitening: Floats

    @property
    def sides(self) -> Indices:
        return np.sign(self.subwindow_offsets) + 1

    def initial_weights(self, rng: np.random.Generator) -> Weights:
        sides = np.zeros((len(self.priors), SIDES), np.float32)
        return self.network.initial_weights(rng) | {"side_bias": sides}

    def forward(self, weights: Weights, tracks: Floats, observed: Floats) -> Pass:
        inputs = with_novelty(tracks, observed, self.whitening)
        return self.network.forward(weights, inputs, observed)

    def log_likelihoods(self, weights: Weights, outputs: Floats) -> Floats:
        """[class, row, place]. Only the bias tells left from right, for classes that do."""
        return outputs[self.class_outputs] + weights["side_bias"][:, None, self.sides]


def train(
    design: Design,
    weights: Weights,
    examples: Examples,
    rows: Indices,
    passes: int,
    rng: np.random.Generator,
    pace: float = 1.0,
    batch_size: int = _BATCH,
) -> Weights:
    """Changes `weights`, at `pace` times the usual learning rate."""
    order = np.concatenate([rng.permutation(rows) for _ in range(passes)])
    batches = np.array_split(order, max(len(order) // batch_size, 1))
    optimiser = Optimiser(weights, len(batches), pace)
    for batch in batches:
        seen = _with_gaps(_disguised(examples.take(batch), rng), design.subwindow_offsets, rng)
        optimiser.step(loss_gradients(design, weights, seen))
    return weights


def _disguised(batch: Examples, rng: np.random.Generator) -> Examples:
    """Some rows get other levels and contrasts, as under another history or other rates."""
    tracks = batch.tracks.astype(np.float32)
    _, channels, places = tracks.shape
    rows = int(_DISGUISED_SHARE * len(tracks))
    levels = tracks.mean(axis=2, keepdims=True)
    own, first, second = (slice(k * rows, (k + 1) * rows) for k in range(3))
    gains, noise = rng.standard_normal((2, rows, channels, 1), np.float32)
    contrasts = (tracks[own] - levels[own]) * np.exp(_CHANNEL_GAIN_NOISE * gains)
    # A bottleneck leaves valleys of its own. Another window's, moved along, stand in for them.
    moved = np.roll(tracks[first] - levels[first], round(places * rng.uniform(0.2, 0.8)), axis=2)
    contrasts += rng.uniform(0, _MOST_BORROWED_CONTRAST, (rows, 1, 1)).astype(np.float32) * moved
    contrasts *= np.exp(_WINDOW_GAIN_NOISE * rng.standard_normal((rows, 1, 1), np.float32))
    # Two other windows' levels differ in the way that channels really move together.
    shifts = _LEVEL_NOISE * noise + _BORROWED_LEVELS * (levels[first] - levels[second])
    tracks[own] = contrasts + levels[own] + shifts
    return attrs.evolve(batch, tracks=tracks)


def _with_gaps(batch: Examples, offsets: Indices, rng: np.random.Generator) -> Examples:
    """Some rows lose flanks, as at the end of a scaffold, and all lose a few scattered places."""
    rows, places = batch.observed.shape
    left, right = rng.integers(0, 3 * offsets[-1] // 2, (2, rows, 1), endpoint=True)
    kept = (rng.random((rows, 1)) > _WITH_LOST_FLANKS) | ((-left <= offsets) & (offsets <= right))
    kept &= rng.random((rows, places)) > _MOST_LOST_PLACES * rng.random((rows, 1))
    return attrs.evolve(batch, observed=batch.observed * kept)


def loss_gradients(design: Design, weights: Weights, batch: Examples) -> Weights:
    """Of the mean negative log posterior of class and place, and of the parameters there."""
    done = design.forward(weights, batch.tracks, batch.observed)
    of_logits = _class_errors(design.log_likelihoods(weights, done.outputs), design.priors, batch)
    of_outputs = np.zeros_like(done.outputs)
    for label, output in enumerate(design.class_outputs):
        of_outputs[output] += of_logits[label]
    rows = np.arange(len(batch.labels))
    of_coefficients = _parameter_errors(done.outputs[:, rows, batch.places], batch)
    of_outputs[-len(of_coefficients) :, rows, batch.places] = of_coefficients
    if len(known := np.flatnonzero((batch.shared >= 0) & (batch.places >= 0))):
        at = len(design.priors), known, batch.places[known]
        of_outputs[at] = _SHARED_WEIGHT * (expit(done.outputs[at]) - batch.shared[known])
    of_sides = of_logits.sum(axis=1) @ np.eye(SIDES, dtype=np.float32)[design.sides]
    gradients = design.network.gradients(weights, done, of_outputs / np.float32(len(rows)))
    return gradients | {"side_bias": of_sides / len(rows)}


def _class_errors(log_likelihoods: Floats, priors: Floats, batch: Examples) -> Floats:
    """The posterior less the truth. An unknown place is taken to be as the posterior says."""
    logits, rows = log_likelihoods + priors[:, None], np.arange(len(batch.labels))
    truth = softmax(logits[batch.labels, rows], 1)
    located = batch.places >= 0
    truth[located] = batch.places[located, None] == np.arange(truth.shape[1])
    errors = softmax(logits, (0, 2))
    errors[batch.labels, rows] -= truth
    return errors


def _parameter_errors(outputs: Floats, batch: Examples) -> Array:
    """From [output, row] at the selected places, to [coefficient, row]."""
    errors = softmax(parameter_logits(outputs), 2)
    errors -= batch.bins[..., None] == np.arange(len(RANK_BASIS))
    errors *= ((batch.bins >= 0) & (batch.places >= 0)[:, None])[..., None]
    return _PARAMETER_WEIGHT * (errors @ RANK_BASIS).reshape(len(errors), -1).T
