"""Kernel ridge regression, which also predicts each of its own rows as if it were new."""

from __future__ import annotations

import math

import attrs
import numpy as np

from shic_introgression.arrays import Flags, Floats

_LANDMARKS = 300
"""The kernel is taken to this many rows only, so that the cost is linear in the rows."""
_SHARPNESS = 0.3
_PENALTIES = np.geomspace(1e-3, 100, 11)


@attrs.frozen(eq=False)
class _Scaling:
    """To standard scores. A missing value is the mean, and none lies beyond those learnt from."""

    varies: Flags
    mean: Floats
    spread: Floats
    lowest: Floats
    highest: Floats

    @classmethod
    def of(cls, rows: Floats) -> _Scaling:
        lowest, highest = np.fmin.reduce(rows), np.fmax.reduce(rows)
        varies = highest > lowest
        kept = rows[:, varies]
        return cls(varies, np.nanmean(kept, 0), np.nanstd(kept, 0), lowest[varies], highest[varies])

    def __call__(self, rows: Floats) -> Floats:
        within = np.clip(rows[:, self.varies], self.lowest, self.highest)
        return np.nan_to_num((within - self.mean) / self.spread)


@attrs.frozen(eq=False)
class Regression:
    _scaling: _Scaling
    _landmarks: Floats
    _coefficients: Floats
    _intercepts: Floats
    left_out: Floats
    """Rows by targets: what a fit to all the other rows predicts."""

    @classmethod
    def fit(cls, rows: Floats, targets: Floats, weights: Floats) -> Regression:
        """Each column of `targets` takes the penalty that predicts left-out rows best."""
        scaling = _Scaling.of(rows)
        scores = scaling(rows)
        landmarks = scores[:: math.ceil(len(rows) / _LANDMARKS)]
        values, vectors = np.linalg.eigh(_kernel(landmarks, landmarks))
        whitening = vectors[:, values > 1e-8] / np.sqrt(values[values > 1e-8])
        similarities = _kernel(scores, landmarks)
        centre, means = (np.average(one, 0, weights) for one in (similarities, targets))
        basis = (similarities - centre) @ whitening
        # On these axes, every penalty's fit and leverages are a rescaling.
        variances, axes = np.linalg.eigh((basis.T * weights) @ basis)
        basis = basis @ axes
        moments = (basis.T * weights) @ (targets - means)
        slopes = moments / (variances + _PENALTIES[:, None])[..., None]
        leverages = (1 / (variances + _PENALTIES[:, None])) @ (basis**2).T + 1 / weights.sum()
        errors = (targets - means - basis @ slopes) / (1 - weights * leverages)[..., None]
        best, columns = (weights @ errors**2).argmin(axis=0), np.arange(targets.shape[1])
        coefficients = whitening @ axes @ slopes[best, :, columns].T
        left_out = targets - errors[best, :, columns].T
        return cls(scaling, landmarks, coefficients, means - centre @ coefficients, left_out)

    def predict(self, rows: Floats) -> Floats:
        return _kernel(self._scaling(rows), self._landmarks) @ self._coefficients + self._intercepts


def _kernel(rows: Floats, others: Floats) -> Floats:
    squares = (rows**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * rows @ others.T
    return np.exp(-_SHARPNESS * squares / max(1, rows.shape[1]))
