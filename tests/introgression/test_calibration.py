"""P-values and intervals, on made-up profiles whose error is known."""

import numpy as np
import pytest

from shic_introgression.simulation.calibration import WaitCalibration, selection_p_value
from shic_introgression.simulation.replicates import Outcome
from shic_introgression.simulation.trajectories import Episode

WAITS = np.arange(0.0, 2001, 100)


def outcome(rng, wait, frequency=None):
    """The profile peaks at the truth plus noise, and is sharper at a high frequency."""
    frequency = frequency or rng.uniform(0.2, 0.9)
    deficits = frequency**2 * (WAITS - rng.normal(wait, 200)) ** 2
    return Outcome(
        final_frequency=frequency,
        selection_ratio=rng.random(),
        wait_deficits=deficits - deficits.min(),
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
