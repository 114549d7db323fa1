"""From a best fit to the estimates, the test of a delay and the intervals that are reported."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from shic_introgression.options import AnalysisOptions
from shic_introgression.simulation.calibration import StrengthCalibration, WaitCalibration
from shic_introgression.simulation.correction import FEWEST_REPLICATES, Correction
from shic_introgression.simulation.replicates import Outcome, Procedure


@attrs.frozen(kw_only=True, eq=False)
class Timing:
    estimate: Outcome
    delay_p: float
    wait_interval: tuple[float, float]
    s_interval: tuple[float, float]


@attrs.frozen(kw_only=True, eq=False)
class Timer:
    """The data and the validation's replicates go through it alike."""

    correction: Correction | None
    waits: WaitCalibration
    strengths: StrengthCalibration
    level: float

    @classmethod
    def calibrated(
        cls,
        procedure: Procedure,
        immediate: Sequence[Outcome],
        delayed: Sequence[Outcome],
        like: Outcome,
        options: AnalysisOptions,
    ) -> Timer:
        """For outcomes that have calls in the same samples as `like`."""
        grid, replicates, correction = procedure.grid, [*immediate, *delayed], None
        if procedure.model.formulas.corrected_estimates and len(delayed) >= FEWEST_REPLICATES:
            correction = Correction.learnt_from(replicates, grid, like)
            replicates = correction.replicates
        waits = WaitCalibration(
            waits=grid.waits,
            immediate=replicates[: len(immediate)],
            delayed=replicates[len(immediate) :],
            neighbours=options.neighbours,
        )
        strengths = StrengthCalibration(
            grid=grid, replicates=replicates, neighbours=options.neighbours, level=options.level
        )
        return cls(correction=correction, waits=waits, strengths=strengths, level=options.level)

    def estimate(self, fit: Outcome) -> Outcome:
        return self.correction(fit) if self.correction else fit

    def time(self, fit: Outcome) -> Timing:
        estimate = self.estimate(fit)
        return Timing(
            estimate=estimate,
            delay_p=self.waits.delay_p_value(estimate),
            wait_interval=self.waits.interval(estimate, self.level),
            s_interval=self.strengths.interval(estimate),
        )
