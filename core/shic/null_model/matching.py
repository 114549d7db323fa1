"""The member of a family whose simulations match the data, by Gauss-Newton steps.

Each round simulates around the present estimate, and regresses the misfits on the parameters.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.features.feature_set import FeatureSet
from shic.null_model.family import Family, Vector
from shic.null_model.moments import Floats, Moments
from shic.null_model.pilot import neutral_window
from shic.null_model.spectrum import Bins
from shic.null_model.summaries import Summary
from shic.plugins.kinds import Simulator
from shic.utils.runtime import Runtime, seeded_generator

_PER_TASK, _PER_VECTOR = 20, 2
_EXPLORATION = 0.7
"""In standard deviations of the prior."""
_WINDOWS_EXPLORED = 6
"""The exploration is as wide as the uncertainty that this many windows would leave."""
_FORGETTING = 0.6
_RIDGE = 0.04
"""Of the moments' correlations. No model is exact, so no contrast is trusted without bound."""
_REWEIGHTINGS, _CHANCE = 8, 4
"""A squared misfit of up to this many standard errors is put down to chance."""
_MOST_WINDOWS, _FEW_WINDOWS = 150, 10
_LONGEST_STEP, _SHORTENING = 3.0, 0.72
"""Where no member fits, noise in the slopes would keep the steps long, and the last is untried."""
_ROUNDS_TO_RETURN = 4


@attrs.frozen(kw_only=True, eq=False)
class Match:
    family: Family
    mean: Vector
    covariance: NDArray[np.floating]
    simulated: Summary
    """The last round."""

    def draws(self, count: int, rng: np.random.Generator) -> list[Vector]:
        """The best estimate, then others that the data allow."""
        return [self.mean, *_mirrored_draws(self.mean, self.covariance, count - 1, rng)]


@attrs.frozen(kw_only=True, eq=False)
class Matcher:
    """Small enough to go with each task."""

    family: Family
    layout: FeatureSet
    bins: Bins
    simulator: Simulator

    def match(self, real: Summary, rounds: Sequence[int], runtime: Runtime) -> Match:
        """`rounds` are the replicates of each."""
        moments, rng = (
            Moments(real, self.layout.statistics),
            seeded_generator(runtime.seed, "match"),
        )
        identity = np.eye(len(self.family.parameters))
        mean = self.family.high_errors * (len(rounds) >= _ROUNDS_TO_RETURN)
        exploration: NDArray[np.floating] = _EXPLORATION**2 * identity
        windows, past = min(len(real), _MOST_WINDOWS), []
        for number, replicates in enumerate(rounds, start=1):
            vectors = _mirrored_draws(mean, exploration, replicates // _PER_VECTOR, rng)
            label = f"Fitting the null model ({number} of {len(rounds)})"
            simulated = self._simulate(vectors, rng, runtime, label)
            vectors, misfits = vectors.repeat(_PER_VECTOR, axis=0), moments.misfits(simulated)
            past.append((vectors - vectors.mean(axis=0), misfits - misfits.mean(axis=0)))
            weight = 1 / (1 / windows + 1 / len(misfits))
            step, information, noise = _Regression.of(past).step(mean, misfits.mean(axis=0), weight)
            longest = _LONGEST_STEP * _SHORTENING ** (number - 1)
            mean = mean + step / max(float(np.linalg.norm(step)) / longest, 1)
            known = _positive_part(information - noise)
            exploration = np.linalg.inv(identity / _EXPLORATION**2 + _WINDOWS_EXPLORED * known)
        # With little data the prior must keep its width, which noise in the slopes would narrow.
        known = _positive_part(weight * information - min(weight, _FEW_WINDOWS) * noise)
        # More data calibrate themselves, and a mixture of histories would only blur their null.
        covariance = np.linalg.inv(identity + known) * min(_FEW_WINDOWS / len(real), 1)
        return Match(family=self.family, mean=mean, covariance=covariance, simulated=simulated)

    def _simulate(
        self, vectors: Floats, rng: np.random.Generator, runtime: Runtime, label: str
    ) -> Summary:
        groups = np.array_split(vectors, -(-len(vectors) * _PER_VECTOR // _PER_TASK))
        tasks = list(zip(groups, rng.spawn(len(groups)), strict=True))
        return Summary.joined(runtime.map(partial(Matcher._summarise, self), tasks, label))

    def _summarise(self, task: tuple[Floats, np.random.Generator]) -> Summary:
        vectors, rng = task
        members = (self.family.member(vector, int(rng.integers(2**31))) for vector in vectors)
        windows = (
            neutral_window(priors, imperfections, self.simulator, rng)
            for priors, imperfections in members
            for _ in range(_PER_VECTOR)
        )
        return Summary.of(windows, self.layout, self.bins, rng)


def _mirrored_draws(
    mean: Vector, covariance: NDArray[np.floating], count: int, rng: np.random.Generator
) -> Floats:
    """Opposite pairs, in which curvature cancels."""
    half = rng.standard_normal((-(-count // 2), len(mean))) @ np.linalg.cholesky(covariance).T
    return mean + np.stack([half, -half], axis=1).reshape(-1, len(mean))[:count]


@attrs.frozen(kw_only=True, eq=False)
class _Regression:
    """Misfits are in standard deviations of one window's."""

    scaling: Floats
    slopes: Floats
    correlations: Floats
    slope_errors: Floats
    """The covariance of one moment's slopes."""

    @classmethod
    def of(cls, rounds: Sequence[tuple[Floats, Floats]]) -> _Regression:
        """From each round's centred parameters and misfits, with more weight on later rounds."""
        ages = np.repeat(np.arange(len(rounds))[::-1], [len(vectors) for vectors, _ in rounds])
        weights = (_FORGETTING**ages)[:, None]
        vectors, misfits = map(np.concatenate, zip(*rounds, strict=True))
        solver = np.linalg.solve(vectors.T @ (weights * vectors), (weights * vectors).T)
        slopes = solver @ misfits
        residuals = misfits - vectors @ slopes
        covariance = residuals.T @ (weights * residuals) / weights.sum()
        spreads = np.sqrt(covariance.diagonal())
        scaling = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 1e-9)
        return cls(
            scaling=scaling,
            slopes=slopes * scaling,
            correlations=covariance * np.outer(scaling, scaling),
            slope_errors=solver @ solver.T,
        )

    def step(self, mean: Vector, misfit: Floats, windows: float) -> tuple[Vector, Floats, Floats]:
        """Also one window's information, and how much of that is the slopes' own noise.

        A moment that no member can match counts for less, or it would bend all the others.
        """
        left = misfit = misfit * self.scaling
        for _ in range(_REWEIGHTINGS):
            errors = _RIDGE + np.maximum(windows * left**2 - _CHANCE, 0)
            precision = np.linalg.inv(self.correlations + np.diag(errors))
            information = self.slopes @ precision @ self.slopes.T
            gradient = mean + windows * self.slopes @ precision @ misfit
            step = np.linalg.solve(np.eye(len(mean)) + windows * information, -gradient)
            left = misfit + step @ self.slopes
        noise = np.sum(precision * self.correlations) * self.slope_errors
        return np.asarray(step, np.float64), information, noise


def _positive_part(matrix: Floats) -> Floats:
    values, axes = np.linalg.eigh(matrix)
    return axes * np.maximum(values, 0) @ axes.T
