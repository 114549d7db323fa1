"""Estimates of t_b and s, learnt from the best fits and allele frequencies of the replicates."""

from __future__ import annotations

import math
from collections.abc import Sequence

import attrs
import numpy as np

from shic_introgression.arrays import Flags, Floats
from shic_introgression.model.grid import Grid
from shic_introgression.simulation.hypotheses import logit
from shic_introgression.simulation.regression import Regression
from shic_introgression.simulation.replicates import Outcome

FEWEST_REPLICATES = 20
"""Of each hypothesis. Fewer are too few to learn from."""
_IMMEDIATE_WEIGHT = 2 / 3
"""Against a delayed replicate's, so that two fifths of the prior are on t_b = 0."""


@attrs.frozen(eq=False)
class Correction:
    """Gives an outcome the mean t_b and log s of the replicates that look like it.

    A corrected outcome's deficits are distances from those estimates, so the test of a delay and
    the intervals rest on them too.
    """

    _grid: Grid
    _regression: Regression
    _known: Flags
    replicates: list[Outcome]
    """Those it learnt from, each corrected by the others alone, as the data are."""

    @classmethod
    def learnt_from(cls, replicates: Sequence[Outcome], grid: Grid, like: Outcome) -> Correction:
        """A sample that has no call in `like` is ignored in the replicates too."""
        known = np.isfinite(_summaries(like))
        rows = np.array([_summaries(one) for one in replicates])[:, known]
        truths = np.array([(one.true_wait, math.log(one.true_s)) for one in replicates])
        regression = Regression.fit(rows, truths, np.where(truths[:, 0], 1, _IMMEDIATE_WEIGHT))
        pairs = zip(replicates, regression.left_out, strict=True)
        return cls(grid, regression, known, [_with_estimates(*pair, grid) for pair in pairs])

    def __call__(self, outcome: Outcome) -> Outcome:
        (estimates,) = self._regression.predict(_summaries(outcome)[None, self._known])
        return _with_estimates(outcome, estimates, self._grid)


def _summaries(outcome: Outcome) -> Floats:
    return np.array(
        [
            outcome.wait,
            math.log(outcome.s),
            math.log1p(max(outcome.selection_ratio, 0)),
            math.log1p(outcome.delay_ratio),
            logit(min(outcome.final_frequency, 0.995)),
            # On this scale, drift and sampling add the same variance at any frequency.
            *np.arcsin(np.sqrt(outcome.dated_frequencies)),
        ]
    )


def _with_estimates(outcome: Outcome, estimates: Floats, grid: Grid) -> Outcome:
    wait = float(np.clip(estimates[0], 0, grid.waits[-1]))
    s = float(np.clip(math.exp(estimates[1]), grid.s[0], grid.s[-1]))
    return attrs.evolve(
        outcome,
        wait=wait,
        s=s,
        wait_deficits=np.abs(grid.waits - wait),
        s_deficits=np.abs(np.log(grid.s / s)),
    )
