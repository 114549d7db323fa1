"""The kernels' random numbers."""

import numba
import numpy as np
import pytest
from scipy import stats

from shic import wright_fisher_step
from shic_simulators import random_numbers


@numba.njit
def draws(stream, count):
    values = np.empty((4, count))
    for index in range(count):
        first, second = random_numbers.two_uint32(stream)
        values[0, index] = random_numbers.scaled_below(first, 3)
        values[1, index] = random_numbers.scaled_below(second, 5)
        values[2, index] = random_numbers.uniform(stream)
        values[3, index] = random_numbers.exponential(stream)
    return values


@pytest.fixture(scope="module")
def drawn():
    return draws(np.zeros(1, [("counter", "u8")])[0], 1_000_000)


def test_two_whole_numbers_are_uniform_and_independent(drawn):
    counts = np.bincount((5 * drawn[0] + drawn[1]).astype(int))
    assert len(counts) == 15
    assert stats.chisquare(counts).pvalue > 1e-3


def test_uniform_and_exponential_numbers_follow_their_distributions(drawn):
    assert stats.kstest(drawn[2], "uniform").pvalue > 1e-3
    assert stats.kstest(drawn[3], "expon").pvalue > 1e-3
    assert (drawn[3] > 8).sum() == pytest.approx(1e6 * np.exp(-8), rel=0.2)


def test_a_wright_fisher_step_has_the_mean_and_variance_of_theory():
    rng = np.random.default_rng(1)
    steps = np.array([wright_fisher_step(0.2, 1.5, 100, rng) for _ in range(3000)])
    mean = 0.3 / 1.1
    assert abs(steps.mean() - mean) < 0.003
    assert abs(steps.var() / (mean * (1 - mean) / 100) - 1) < 0.1
