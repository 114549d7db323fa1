"""P-values and intervals, on made-up profiles whose error is known."""

import attrs
import numpy as np
import pytest

from shic_introgression.model.grid import Grid
from shic_introgression.simulation.calibration import (
    StrengthCalibration,
    WaitCalibration,
    selection_p_value,
)
from shic_introgression.simulation.replicates import Outcome
from shic_introgression.simulation.trajectories import Episode

WAITS = np.arange(0.0, 2001, 100)
GRID = Grid(s=np.geomspace(0.001, 0.1, 9), waits=WAITS, edges=np.zeros(1))


def outcome(rng, wait, frequency=None):
    """The profile peaks at the truth plus noise, and is sharper at a high frequency."""
    frequency = frequency or rng.uniform(0.2, 0.9)
    deficits = frequency**2 * (WAITS - rng.normal(wait, 200)) ** 2
    return Outcome(
        final_frequency=frequency,
        dated_frequencies=[frequency],
        selection_ratio=rng.random(),
        wait_deficits=deficits - deficits.min(),
        s_deficits=[0],
        wait=WAITS[deficits.argmin()],
        s=0.01,
        has_bad_cells=False,
        truth=Episode(wait=wait),
    )


@pytest.fixture(scope="module")
def calibration():
    rng = np.random.default_rng(1)
    immediate = [outcome(rng, 0) for _ in range(3000)]
    delayed = [outcome(rng, wait) for wait in rng.uniform(0, 2000, 3000)]
    return WaitCalibration(waits=WAITS, immediate=immediate, delayed=delayed, neighbours=600)


def test_a_p_value_counts_the_data_and_ties():
    rng = np.random.default_rng(0)
    neutral = sorted((outcome(rng, 0) for _ in range(19)), key=lambda one: one.selection_ratio)
    assert selection_p_value(neutral[-1], neutral[:-1]) == 1 / 19
    assert selection_p_value(neutral[-1], neutral) == 2 / 20


@pytest.mark.parametrize("frequency", [0.3, 0.8])
def test_the_test_of_a_delay_keeps_its_level_at_each_frequency(calibration, frequency):
    rng = np.random.default_rng(2)
    p_values = [calibration.delay_p_value(outcome(rng, 0, frequency)) for _ in range(1000)]
    assert np.mean(np.array(p_values) <= 0.05) == pytest.approx(0.05, abs=0.025)


def test_intervals_have_the_coverage_and_width_of_normal_theory(calibration):
    rng = np.random.default_rng(3)
    fresh = [outcome(rng, 1050) for _ in range(300)]
    low, high = np.transpose([calibration.interval(one, 0.9) for one in fresh])
    assert np.mean((low <= 1050) & (high >= 1050)) == pytest.approx(0.9, abs=0.05)
    assert np.mean(high - low) == pytest.approx(2 * 1.645 * 200, rel=0.1)
    assert all(start <= one.wait <= end for start, one, end in zip(low, fresh, high, strict=True))


def test_an_estimate_too_sharp_for_the_grid_gets_the_points_around_it(calibration):
    deficits = 1e9 * np.abs(WAITS - 1030)
    sharp = attrs.evolve(calibration.delayed[0], wait=1030, wait_deficits=deficits)
    assert calibration.interval(sharp, 0.9) == (1000, 1100)


def strength_intervals(slope, noise, truths):
    """The estimate of log s follows the truth with this slope, about the middle of the grid."""
    rng = np.random.default_rng(4)

    def with_strength(s):
        estimate = 0.01 * (s / 0.01) ** slope * np.exp(rng.normal(0, noise))
        deficits = np.abs(np.log(GRID.s / estimate))
        return attrs.evolve(outcome(rng, 900), s=estimate, s_deficits=deficits, truth=Episode(s=s))

    replicates = [with_strength(s) for s in np.geomspace(0.001, 0.1, 3000)]
    calibration = StrengthCalibration(grid=GRID, replicates=replicates, neighbours=1500, level=0.9)
    return np.transpose([calibration.interval(with_strength(s)) for s in truths])


def test_an_interval_for_a_well_known_s_has_the_width_of_normal_theory():
    low, high = strength_intervals(1, 0.4, [0.012] * 600)
    assert np.mean((low <= 0.012) & (high >= 0.012)) == pytest.approx(0.9, abs=0.04)
    assert np.mean(np.log(high / low)) == pytest.approx(2 * 1.645 * 0.4, rel=0.1)


def test_a_poorly_known_s_is_covered_at_both_ends_of_the_grid_and_not_too_often():
    truths = np.geomspace(0.001, 0.1, 2000)
    low, high = strength_intervals(0.2, 0.4, truths)
    covered = (low <= truths) & (truths <= high)
    assert covered.mean() == pytest.approx(0.9, abs=0.025)
    assert min(covered[:200].mean(), covered[-200:].mean()) > 0.8
