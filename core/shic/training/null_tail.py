"""The chance that a neutral simulation scores so high, far past the highest that did."""

from __future__ import annotations

import attrs
import numpy as np
from scipy.special import expit

from shic.training.calibration import Floats

_TAIL_SHARE, _LEAST_IN_TAIL = 0.05, 20
_USUAL_SLOPE, _SLOPE_DOUBT = 0.9, 0.25


@attrs.frozen(eq=False)
class NullTail:
    """Few neutral replicates score high, but many selected ones do.

    A score is a log odds, so it says how much rarer neutral replicates are there than selected
    ones. Weighted by that, the selected replicates fill in the null's tail.
    """

    null_scores: Floats
    scores: Floats
    log_p: Floats
    """At each of `scores`, which rise."""
    slope: float

    @classmethod
    def of(cls, null_scores: Floats, selected_scores: Floats) -> NullTail:
        """`null_scores` are sorted."""
        count = len(null_scores)
        start = null_scores[-min(max(round(_TAIL_SHARE * count), _LEAST_IN_TAIL), count)]
        null, selected = (one[one >= start] for one in (null_scores, selected_scores))
        pooled = np.concatenate([null, selected])
        chances, slope = _chance_of_neutral(pooled - start, np.arange(len(pooled)) < len(null))
        scores, ties = np.unique(pooled, return_inverse=True)
        above = np.cumsum(np.bincount(ties, chances)[::-1])[::-1]
        log_p = np.log(above / above[0] * (1 + len(null)) / (1 + count))
        return cls(null_scores, scores, log_p, slope)

    def p_values(self, scores: Floats) -> Floats:
        count = len(self.null_scores)
        empirical = (1 + count - np.searchsorted(self.null_scores, scores)) / (1 + count)
        beyond = np.maximum(scores - self.scores[-1], 0)
        modelled = np.exp(np.interp(scores, self.scores, self.log_p) - self.slope * beyond)
        return np.where(scores < self.scores[0], empirical, modelled)

    def scores_at(self, p_values: Floats) -> Floats:
        """The inverse of `p_values`, within the scores that were simulated."""
        scores = np.union1d(self.null_scores, self.scores)
        return np.interp(-np.log(p_values), -np.log(self.p_values(scores)), scores)


def _chance_of_neutral(scores: Floats, is_neutral: np.ndarray) -> tuple[Floats, float]:
    """By logistic regression, with its slope, which is lowered by half a standard error."""
    design = np.column_stack([np.ones(len(scores)), -scores])
    prior, precision = np.array([0, _USUAL_SLOPE]), np.diag([0.01, _SLOPE_DOUBT**-2])
    found = np.zeros(2)
    for _ in range(50):
        chances = expit(design @ found)
        curvature = design.T * (chances * (1 - chances)) @ design + precision
        gradient = design.T @ (is_neutral - chances) + precision @ (prior - found)
        found += np.clip(np.linalg.solve(curvature, gradient), -1, 1)
    covariance = np.linalg.inv(curvature)
    found -= 0.5 * covariance[1] / np.sqrt(covariance[1, 1])
    return expit(design @ found), max(float(found[1]), 0.0)
