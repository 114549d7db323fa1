"""An ensemble of networks that says which class a window is, and where and what its sweep was."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

import attrs
import joblib
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from threadpoolctl import threadpool_limits

from shic import Training, seeded_generator
from shic_classifiers.default import NetworkOptions, posterior, pretrained
from shic_classifiers.default.layout import Floats, Layout
from shic_classifiers.default.learning import SIDES, Design, Examples, Indices, train
from shic_classifiers.default.network import Network, Weights
from shic_classifiers.default.novelty import fit_whitening
from shic_classifiers.default.posterior import PARAMETERS, Array, log_sum_exp, softmax
from shic_classifiers.stored import Arrays, stored

Item = TypeVar("Item")

_ROWS_AT_ONCE = 32
_ROWS_FOR_SCALES = 2000
_LEAST_EXAMPLES_SEEN = 8000
_REPLICATES_AT_FULL_PACE, _REPLICATES_PER_PASS = 30_000, 250
_MOST_HELD_OUT = 500
_HELD_OUT_SHARE = 0.15
_POSITION_REACH = 2
"""In subwindows either side of the central one. A stronger sweep further off is another's."""
_ESTIMATED = ("position", *PARAMETERS)


class Ensemble:
    def __init__(self, training: Training, options: NetworkOptions) -> None:
        self.training, self.options = training, options
        self.classes_ = np.arange(len(training.classes))
        self._layout = Layout(training.features, training.subwindows)
        outputs = posterior.output_count(training.classes, training.has_references)
        self._network = Network(self._layout.channels + 1, self._layout.places, outputs)

    def fit(self, X: Floats, y: Indices, truths: Mapping[str, Array] | None = None) -> Self:
        rng = seeded_generator(self.training.seed, "examples")
        layout, y = self._layout, np.asarray(y)
        # A neutral replicate may hold a sweep in a reference.
        is_neutral = np.array([one.is_neutral for one in self.training.classes])[y]
        truths = {name: np.where(is_neutral, np.nan, one) for name, one in (truths or {}).items()}
        bins = self._bin_truths(truths, len(X), rng)
        sample = X[rng.permutation(len(X))[:_ROWS_FOR_SCALES]]
        with threadpool_limits(1, "blas"):
            self._scale = layout.fit_scale(sample)
            examples = self._examples(X, y, bins)
            if self.training.has_references and "shared" in truths:
                shared = np.nan_to_num(truths["shared"], nan=-1).astype(np.int64)
                examples = attrs.evolve(examples, shared=shared)
            classes, offsets = self.training.classes, layout.subwindow_offsets
            priors = posterior.place_priors(classes, offsets, y, examples.places)
            self._use(priors, fit_whitening(*layout.inputs(sample, self._scale)))
            held_out = self._train_members(examples, rng.permutation(len(X)))
            self._temperatures = self._fit_temperatures(X, y, bins, held_out)
        return self

    def predict_proba(self, X: Floats) -> NDArray[np.float64]:
        def of_batch(rows: slice) -> Array:
            log_likelihoods, _ = self._evaluate(X[rows], self._members)
            return log_sum_exp(log_likelihoods + self._design.priors[:, None], 2).T

        logits = self._in_threads(of_batch, _batches(len(X)))
        return softmax(np.concatenate([np.empty((0, len(self.classes_))), *logits]), 1)

    def predict(self, X: Floats) -> Indices:
        return self.predict_proba(X).argmax(axis=1)

    def predict_parameters(self, X: Floats) -> dict[str, NDArray[np.float64]]:
        """Rows of (low, estimate, high), given that there is a sweep near the centre."""
        found = self._log_masses(X, self._members)
        return {
            name: posterior.intervals(softmax(log_masses / temperature, 1), edges)
            for name, log_masses, temperature, edges in zip(
                _ESTIMATED, found, self._temperatures, self._edges, strict=True
            )
            if edges[0] < edges[-1]
        }

    def predict_shared(self, X: Floats) -> NDArray[np.float64]:
        """Given that there is a sweep near the centre."""

        def of_batch(rows: slice) -> Array:
            log_likelihoods, outputs = self._evaluate(X[rows], self._members)
            of_places = _places(self._log_steps(log_likelihoods))
            return (of_places * expit(outputs[len(self.classes_)])).sum(axis=1)

        if not self.training.has_references:
            return np.full(len(X), np.nan)
        return np.concatenate(self._in_threads(of_batch, _batches(len(X))))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        weights = {name: np.array([one[name] for one in self._members]) for name in self._shapes}
        edges = {f"{name}_edges": one for name, one in zip(_ESTIMATED, self._edges, strict=True)}
        design = {"priors": self._design.priors, "whitening": self._design.whitening}
        scales = {"scale": self._scale, "usual_share": np.array([self._layout.usual_share])}
        return weights | edges | design | scales | {"temperatures": self._temperatures}

    def load(self, arrays: Arrays) -> Self:
        layout, count = self._layout, self.options.networks
        self._scale = stored(arrays, "scale", np.float32, 3, layout.channels, 1)
        if "usual_share" in arrays:  # Models of format version 1 lack it.
            layout.usual_share = stored(arrays, "usual_share", np.float64, 1).item()
        self._use(
            stored(arrays, "priors", np.float32, len(self.classes_), layout.places),
            stored(arrays, "whitening", np.float32, layout.channels + 1, layout.channels),
        )
        self._temperatures = stored(arrays, "temperatures", np.float64, len(_ESTIMATED))
        self._edges = [
            stored(arrays, f"{name}_edges", np.float64, bins + 1)
            for name, bins in zip(_ESTIMATED, self._bin_counts, strict=True)
        ]
        stacks = {
            name: stored(arrays, name, np.float32, count, *shape)
            for name, shape in self._shapes.items()
        }
        self._members = [{name: stack[k] for name, stack in stacks.items()} for k in range(count)]
        return self

    @property
    def _shapes(self) -> dict[str, tuple[int, int]]:
        return self._network.shapes | {"side_bias": (len(self.classes_), SIDES)}

    @property
    def _bin_counts(self) -> list[int]:
        return [self._layout.places * posterior.STEPS] + [posterior.BINS] * len(PARAMETERS)

    def _use(self, priors: Floats, whitening: Floats) -> None:
        classes, offsets = self.training.classes, self._layout.subwindow_offsets
        outputs = posterior.shared_outputs(classes, priors)
        self._design = Design(self._network, offsets, outputs, priors, whitening)
        self._is_selected = np.array([one.is_selected for one in classes])
        # A candidate's sweep may lie just outside its subwindow, and is no less likely to.
        sweeps = np.isin(outputs, outputs[self._is_selected])[:, None]
        possible = sweeps & (priors > posterior.IMPOSSIBLE) & (np.abs(offsets) <= _POSITION_REACH)
        self._sweep_priors = np.where(possible, 0, posterior.IMPOSSIBLE).repeat(posterior.STEPS, 1)

    def _examples(self, X: Floats, y: Indices, bins: Indices) -> Examples:
        layout = self._layout
        tracks = np.empty((len(X), layout.channels, layout.places), np.float16)
        observed = np.empty((len(X), layout.places), np.float32)

        def fill(rows: slice) -> None:
            tracks[rows], observed[rows] = layout.inputs(X[rows], self._scale)

        self._in_threads(fill, _batches(len(X)))
        return Examples(tracks, observed, y, bins[:, 0] // posterior.STEPS, bins[:, 1:])

    def _bin_truths(
        self, truths: Mapping[str, Array], rows: int, rng: np.random.Generator
    ) -> Indices:
        """[row, estimated]: the true bin, or -1 if it is unknown."""
        positions = truths.get("position", np.full(rows, np.nan))
        located = np.isfinite(positions)
        steps = np.linspace(0, self.training.window * located.any(), self._bin_counts[0] + 1)
        binned = [(np.where(located, np.searchsorted(steps[1:-1], positions, "right"), -1), steps)]
        for name in PARAMETERS:
            values = np.where(located, truths.get(name, np.nan), np.nan)
            binned.append(posterior.rank_bins(values, rng))
        self._edges = [edges for _, edges in binned]
        return np.transpose([bins for bins, _ in binned])

    def _train_members(self, examples: Examples, order: Indices) -> list[Indices]:
        """Each learns without a few rows, which are returned to set the width of the intervals."""
        held = min(int(_HELD_OUT_SHARE * len(order)), _MOST_HELD_OUT)
        splits = [np.split(np.roll(order, -k * held), [held]) for k in range(self.options.networks)]
        classes = [one.name for one in self.training.classes]

        def member(number: int) -> Weights:
            rng = seeded_generator(self.training.seed, "network", number)
            weights, passes, pace = self._design.initial_weights(rng), self.options.passes, 1.0
            if self.options.pretrained and (
                shipped := pretrained.adapted(
                    weights, number, self._layout.names, classes, self.training.has_references
                )
            ):
                # Few replicates can teach little that the shipped weights lack, and add noise.
                weights, pace = shipped, min(len(order) / _REPLICATES_AT_FULL_PACE, 1)
                passes = min(passes, 1 + len(order) // _REPLICATES_PER_PASS)
            else:
                passes = max(passes, _LEAST_EXAMPLES_SEEN // len(order))
            return train(self._design, weights, examples, splits[number][1], passes, rng, pace)

        self._members = self._in_threads(member, range(len(splits)))
        return [rows for rows, _ in splits]

    def _fit_temperatures(
        self, X: Floats, y: Indices, bins: Indices, held: Sequence[Indices]
    ) -> Array:
        held = [rows[self._is_selected[y[rows]]] for rows in held]
        by_member = [
            self._log_masses(X[rows], [member])
            for rows, member in zip(held, self._members, strict=True)
        ]
        truths = bins[np.concatenate(held)].T
        return np.array(
            [
                posterior.best_temperature(np.concatenate(parts)[true >= 0], true[true >= 0])
                for true, *parts in zip(truths, *by_member, strict=True)
            ]
        )

    def _evaluate(self, X: Floats, members: Sequence[Weights]) -> tuple[Array, Array]:
        """For one batch of rows, the members' mean log likelihoods and mean outputs."""
        inputs = self._layout.inputs(X, self._scale)
        outputs = [self._design.forward(one, *inputs).outputs for one in members]
        log_likelihoods = list(map(self._design.log_likelihoods, members, outputs))
        return np.array(log_likelihoods, np.float64).mean(axis=0), np.mean(outputs, 0)

    def _log_masses(self, X: Floats, members: Sequence[Weights]) -> list[Array]:
        """For each of position and the parameters, [row, bin]."""

        def of_batch(rows: slice) -> list[Array]:
            log_likelihoods, outputs = self._evaluate(X[rows], members)
            of_steps = self._log_steps(log_likelihoods)
            given_place = softmax(posterior.parameter_logits(outputs), 3)
            return [of_steps, *np.log(np.einsum("rp,rpkb->krb", _places(of_steps), given_place))]

        empty = [np.empty((0, bins)) for bins in self._bin_counts]
        found = self._in_threads(of_batch, _batches(len(X)))
        return [np.concatenate(parts) for parts in zip(empty, *found, strict=True)]

    def _log_steps(self, log_likelihoods: Array) -> Array:
        """[row, step]: the log mass of a sweep's position."""
        return log_sum_exp(posterior.refined(log_likelihoods) + self._sweep_priors[:, None], 0)

    def _in_threads(self, function: Callable[[Item], Any], items: Sequence[Item]) -> list[Any]:
        """BLAS keeps to one thread, so that no result depends on the number of jobs."""
        threads = max(min(self.training.jobs, len(items)), 1)
        with threadpool_limits(1, "blas"):
            return joblib.Parallel(threads, "threading")(map(joblib.delayed(function), items))


def _places(log_steps: Array) -> Array:
    return softmax(log_steps, 1).reshape(len(log_steps), -1, posterior.STEPS).sum(2)


def _batches(rows: int) -> list[slice]:
    return [slice(first, first + _ROWS_AT_ONCE) for first in range(0, rows, _ROWS_AT_ONCE)]
