"""A ranker's scores and the classifier's beliefs, weighed into the odds of each hypothesis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.locus import Locus
from shic.plugins.kinds import Ranker
from shic.training.calibration import Floats
from shic.utils.errors import ShicError

UNFITTED = 0.95, 0.2, 0.0, 0.0, 4.0
"""For a ranker that gives log odds, which has seen much of what the position rests on.

The last leans toward a new mutation. A scan's simulations, half of them from common standing
variants, would put it near 0.
"""
_DOUBTS = {True: (0.1, 0.2, 0.3, 0.3, 0.7), False: (100.0, 1.0, 100.0, 100.0, 2.0)}
"""The prior's standard deviations, by whether the ranker gives log odds."""
_FREEDOM, _UPPER_5_PERCENT = 3, 2.353
_LEAST_SPREAD = 1 / 16
_USUAL_EXCESS = 0.7


class Beliefs(NamedTuple):
    """The classifier's, of one sweep."""

    position: Floats | None = None
    """Low, estimate and high."""
    shared: float = np.nan
    """The chance that it is in a reference too."""


@attrs.frozen(eq=False)
class Example:
    """One simulated sweep's hypotheses. The first is true."""

    terms: Floats
    offsets: Floats
    """Log odds that are known, and so are not weighed."""


@attrs.frozen(eq=False)
class VariantModel:
    ranker: Ranker
    weights: tuple[float, ...] = UNFITTED
    """Of the columns of `terms`."""

    def terms(self, locus: Locus, beliefs: Beliefs) -> Floats:
        position = beliefs.position
        return np.column_stack(
            [
                np.nan_to_num(ranker_scores(self.ranker, locus)),
                np.zeros(len(locus)) if position is None else _log_density(locus, position),
                locus.is_fixed_here,
                locus.is_unlisted_here,
                _excess_over_references(locus) * (1 - np.nan_to_num(beliefs.shared, nan=1)),
            ]
        )

    def odds(self, locus: Locus, beliefs: Beliefs) -> Floats:
        logs = self.terms(locus, beliefs) @ self.weights
        return np.exp(logs - logs.max())

    def fitted(self, examples: Sequence[Example]) -> VariantModel:
        from scipy.optimize import minimize

        terms = np.vstack([one.terms for one in examples])
        offsets = np.concatenate([one.offsets for one in examples])
        firsts = np.cumsum([0] + [len(one.offsets) for one in examples[:-1]])
        doubts = np.array(_DOUBTS[self.ranker.gives_log_odds])

        def loss(weights: Floats) -> tuple[float, Floats]:
            logs = log_shares(terms @ weights + offsets, firsts)
            shift = (weights - UNFITTED) / doubts
            slopes = np.exp(logs) @ terms - terms[firsts].sum(axis=0) + shift / doubts
            return shift @ shift / 2 - logs[firsts].sum(), slopes

        found = minimize(loss, np.array(UNFITTED), jac=True, method="BFGS").x
        return attrs.evolve(self, weights=tuple(found.round(4).tolist()))


def log_shares(logs: Floats, firsts: NDArray[np.int64]) -> Floats:
    """Normalised within each run of rows, which start at `firsts`."""
    totals = np.logaddexp.reduceat(logs, firsts)
    return np.asarray(logs - totals.repeat(np.diff(firsts, append=len(logs))))


def ranker_scores(ranker: Ranker, locus: Locus) -> Floats:
    scores = np.asarray(ranker.call(ranker.score, locus), np.float64)
    if scores.shape != (len(locus),) or np.isinf(scores).any():
        raise ShicError(
            f"The ranker '{ranker.name}' must give a finite number or NaN for each of the "
            f"{len(locus):,} rows of a locus. Mend it, or choose another."
        )
    return scores


def _excess_over_references(locus: Locus) -> Floats:
    """In frequency. A local sweep's allele has a large one, so an unlisted allele is given that."""
    if not locus.alleles.populations:
        return np.zeros(len(locus))
    return np.where(locus.is_unlisted_here, _USUAL_EXCESS, locus.frequency_excess)


def _log_density(locus: Locus, position: Floats) -> Floats:
    """Of Student's t, with its own spread on each side, since the interval may be too narrow."""
    low, estimate, high = position
    offsets = locus.alleles.positions - estimate
    spreads = np.where(offsets < 0, estimate - low, high - estimate) / _UPPER_5_PERCENT
    scaled = offsets / np.maximum(spreads, _LEAST_SPREAD * locus.subwindow)
    return np.asarray(-(_FREEDOM + 1) / 2 * np.log1p(scaled**2 / _FREEDOM))
