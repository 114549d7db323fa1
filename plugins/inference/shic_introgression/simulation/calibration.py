"""P-values and intervals from replicates. Linked sites rule out the usual χ² theory."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from shic_introgression.arrays import Floats
from shic_introgression.simulation.replicates import Outcome


def _monte_carlo_p(observed: float, simulated: Floats) -> float:
    return float((1 + np.count_nonzero(simulated >= observed)) / (1 + len(simulated)))


def selection_p_value(observed: Outcome, neutral: Sequence[Outcome]) -> float:
    ratios = np.array([one.selection_ratio for one in neutral])
    return _monte_carlo_p(observed.selection_ratio, ratios)


@attrs.frozen(kw_only=True, eq=False, slots=False)
class WaitCalibration:
    """How far the true t_b falls short of the best, in replicates like the data.

    That deficit grows with the final frequency, so only the replicates nearest in it are used.
    """

    waits: Floats
    immediate: Sequence[Outcome]
    delayed: Sequence[Outcome]
    neighbours: int

    def delay_p_value(self, observed: Outcome) -> float:
        return _monte_carlo_p(observed.delay_ratio, self._ratios_if_immediate(observed))

    def cutoffs(self, observed: Outcome, level: float) -> Floats:
        """For each t_b, the deficit that it stays within with chance `level` if it is the truth."""
        true_waits, frequencies, deficits = self._delayed
        frequency_gaps = (frequencies - observed.final_frequency) / 2
        cutoffs = [_upper_bound(self._ratios_if_immediate(observed), level)]
        for wait in self.waits[1:]:
            distances = np.hypot((true_waits - wait) / self.waits[-1], frequency_gaps)
            nearest = np.argsort(distances, kind="stable")[: self.neighbours // 2]
            cutoffs.append(_upper_bound(deficits[nearest], level))
        return np.array(cutoffs)

    def interval(self, observed: Outcome, level: float) -> tuple[float, float]:
        """From the first t_b within its cutoff to the last, interpolated between grid points."""
        excess = _without_dips(observed.wait_deficits) - self.cutoffs(observed, level)
        first, last = np.flatnonzero(excess <= 0)[[0, -1]]

        def crossing(inside: int, outside: int) -> float:
            if not 0 <= outside < len(excess):
                return float(self.waits[inside])
            return float(np.interp(0, excess[[inside, outside]], self.waits[[inside, outside]]))

        return crossing(first, first - 1), crossing(last, last + 1)

    def _ratios_if_immediate(self, observed: Outcome) -> Floats:
        frequencies, ratios = self._immediate
        nearest = np.argsort(np.abs(frequencies - observed.final_frequency), kind="stable")
        return ratios[nearest[: self.neighbours]]

    @cached_property
    def _immediate(self) -> Floats:
        return np.transpose([(one.final_frequency, one.delay_ratio) for one in self.immediate])

    @cached_property
    def _delayed(self) -> Floats:
        return np.transpose(
            [
                (
                    one.true_wait,
                    one.final_frequency,
                    np.interp(one.true_wait, self.waits, _without_dips(one.wait_deficits)),
                )
                for one in self.delayed
            ]
        )


def _without_dips(deficits: Floats) -> Floats:
    """A t_b between two good ones counts as good, since the interval will span it."""
    from_left, from_right = np.minimum.accumulate(deficits), np.minimum.accumulate(deficits[::-1])
    return np.maximum(from_left, from_right[::-1])


def _upper_bound(values: Floats, level: float) -> float:
    """A further value like these is at most this with chance `level`."""
    rank = min(len(values), math.ceil(level * (len(values) + 1)))
    return float(np.sort(values)[rank - 1])
