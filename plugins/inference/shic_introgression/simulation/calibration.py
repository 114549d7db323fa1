"""P-values and intervals from replicates. Linked sites rule out the usual χ² theory."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from shic_introgression.arrays import Floats, Indices
from shic_introgression.model.grid import Grid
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
            cutoffs.append(_upper_bound(deficits[_nearest(distances, self.neighbours // 2)], level))
        return np.array(cutoffs)

    def interval(self, observed: Outcome, level: float) -> tuple[float, float]:
        """From the first t_b within its cutoff to the last. It always holds the estimate."""
        excess = _without_dips(observed.wait_deficits) - self.cutoffs(observed, level)
        if excess.min() > 0:  # A sharp estimate, between the points of a coarse grid.
            below = np.searchsorted(self.waits, observed.wait) - 1
            return float(self.waits[below]), float(self.waits[below + 1])
        low, high = _accepted_span(self.waits, excess)
        return min(low, observed.wait), max(high, observed.wait)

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


@attrs.frozen(kw_only=True, eq=False, slots=False)
class StrengthCalibration:
    """Intervals for s. Each s has its own cutoff, so that weak and strong selection are covered.

    The data say little of s, and an interval that spans every s within its cutoff covers too
    often. So all cutoffs move together, until the replicates like the data are covered at `level`.
    """

    grid: Grid
    replicates: Sequence[Outcome]
    neighbours: int
    level: float

    def interval(self, observed: Outcome) -> tuple[float, float]:
        frequencies, waits, excesses = self._table
        distances = np.hypot(
            frequencies - observed.final_frequency, (waits - observed.wait) / self.grid.waits[-1]
        )
        shift = _upper_bound(excesses[_nearest(distances, self.neighbours)], self.level)
        excess = self._excess(observed) - shift
        if excess.min() > 0:
            return observed.s, observed.s
        ranks = np.arange(len(excess), dtype=float)
        low, high = map(self._s_at, _accepted_span(ranks, excess))
        return min(low, observed.s), max(high, observed.s)

    def _s_at(self, rank: float) -> float:
        """On a log scale between grid points, and exactly the grid's value at one."""
        below, above = self.grid.s[[math.floor(rank), math.ceil(rank)]]
        return float(below * (above / below) ** (rank % 1))

    def _excess(self, outcome: Outcome) -> Floats:
        return _without_dips(outcome.s_deficits - self._cutoffs)

    def _excess_at_truth(self, one: Outcome) -> float:
        return float(np.interp(math.log(one.true_s), np.log(self.grid.s), self._excess(one)))

    @cached_property
    def _cutoffs(self) -> Floats:
        truths = np.array([one.true_s for one in self.replicates])
        deficits = np.array([one.s_deficits for one in self.replicates])
        count = math.ceil(len(truths) / len(self.grid.s))
        nearest = (_nearest(np.abs(np.log(truths / s)), count) for s in self.grid.s)
        return np.array(
            [_upper_bound(deficits[rows, rank], self.level) for rank, rows in enumerate(nearest)]
        )

    @cached_property
    def _table(self) -> Floats:
        return np.transpose(
            [(one.final_frequency, one.wait, self._excess_at_truth(one)) for one in self.replicates]
        )


def _nearest(distances: Floats, count: int) -> Indices:
    return np.argpartition(distances, min(count, len(distances)) - 1)[:count]


def _accepted_span(points: Floats, excess: Floats) -> tuple[float, float]:
    """From the first point with no excess to the last, interpolated between points."""
    first, last = np.flatnonzero(excess <= 0)[[0, -1]]

    def crossing(inside: int, outside: int) -> float:
        if not 0 <= outside < len(excess):
            return float(points[inside])
        return float(np.interp(0, excess[[inside, outside]], points[[inside, outside]]))

    return crossing(first, first - 1), crossing(last, last + 1)


def _without_dips(deficits: Floats) -> Floats:
    """A value between two good ones counts as good, since the interval will span it."""
    from_left, from_right = np.minimum.accumulate(deficits), np.minimum.accumulate(deficits[::-1])
    return np.maximum(from_left, from_right[::-1])


def _upper_bound(values: Floats, level: float) -> float:
    """A further value like these is at most this with chance `level`."""
    rank = min(len(values), math.ceil(level * (len(values) + 1)))
    return float(np.sort(values)[rank - 1])
