"""How unlike the training simulations a window's overall levels are.

The levels help when the simulations are right, and mislead when they are not. The networks are
told this measure and also train on windows with wrong levels, so they learn when to trust them.
"""

from __future__ import annotations

import numpy as np

from shic_classifiers.default.layout import Floats

_LEAST_VARIANCE = 1e-3
_FAMILIAR, _FOREIGN = 0.5, 1.5
"""Logarithms of the squared Mahalanobis distance per channel, whose mean in training is 1."""
_FOREIGN_INPUT = 3.0


def fit_whitening(tracks: Floats, observed: Floats) -> Floats:
    """The mean of the levels, and below it the matrix that makes their covariance the identity."""
    levels = _levels(tracks, observed).astype(np.float64)
    mean = levels.mean(axis=0)
    variances, axes = np.linalg.eigh((levels - mean).T @ (levels - mean) / len(levels))
    return np.vstack([mean, axes / np.sqrt(variances + _LEAST_VARIANCE)]).astype(np.float32)


def with_novelty(tracks: Floats, observed: Floats, whitening: Floats) -> Floats:
    """`tracks` with one more channel, which is 0 for a familiar window."""
    squares = np.square((_levels(tracks, observed) - whitening[0]) @ whitening[1:]).mean(axis=1)
    novelty = np.interp(np.log(np.maximum(squares, 1)), (_FAMILIAR, _FOREIGN), (0, _FOREIGN_INPUT))
    channel = np.broadcast_to(novelty[:, None, None], (len(tracks), 1, tracks.shape[2]))
    return np.concatenate([tracks, channel], axis=1, dtype=tracks.dtype)


def _levels(tracks: Floats, observed: Floats) -> Floats:
    """[row, channel]: the mean over the observed places."""
    return (tracks @ observed[..., None])[..., 0] / np.maximum(observed.sum(1, keepdims=True), 1)
