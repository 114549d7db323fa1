import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax
from scipy.stats import norm

from shic.training.calibration import Calibration, p_values, q_values
from shic.training.training import null_size


def test_q_values_match_scipy_and_skip_windows_without_a_call():
    p = np.random.default_rng(1).random(200) ** 3
    q = q_values(np.append(np.nan, p))
    assert np.isnan(q[0])
    assert q[1:] == pytest.approx(stats.false_discovery_control(p))


def test_unlisted_tests_count_as_not_significant():
    p = np.array([1e-4, 3e-3])
    assert q_values(p, 100) == pytest.approx(stats.false_discovery_control([*p, *[1] * 98])[:2])


@pytest.mark.parametrize("law", [stats.norm, stats.expon, stats.logistic, stats.gumbel_r])
def test_p_values_hold_their_level_far_beyond_the_simulations(law):
    """The chance that a null score gets p < level, averaged over sets of simulations."""
    rng = np.random.default_rng(2)
    scores = np.linspace(0, 40, 8000)
    for level in (0.05, 1e-3, 1e-6):
        nulls = (np.sort(law.rvs(size=4000, random_state=rng)) for _ in range(200))
        rates = [law.sf(scores[np.argmax(p_values(scores, null) < level)]) for null in nulls]
        assert np.mean(rates) < 1.3 * level
        assert level < 0.05 or np.mean(rates) > 0.9 * level


def test_one_strong_sweep_among_30000_subwindows_can_be_significant():
    null = np.sort(np.random.default_rng(3).normal(-3, 2, 4000))
    assert p_values(np.array([12.0]), null)[0] * 30_000 < 0.1


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(4)
    logits = rng.normal(0, 1.5, (5000, 5))
    truth = softmax(logits, axis=1)
    labels = (truth.cumsum(axis=1) < rng.random((5000, 1))).sum(axis=1)
    votes = softmax(2 * logits, axis=1)
    calibration = Calibration.fit(votes, labels)
    assert calibration.temperature == pytest.approx(2, rel=0.1)
    assert np.abs(calibration.apply(votes) - truth).max() < 0.05


@pytest.mark.parametrize(
    ("trained", "tests", "size"),
    [
        (3000, 60, 4000),
        (3000, 2000, 6000),
        (3000, 30_000, 12_000),
        (1000, 30_000, 4000),
        (10, 0, 100),
    ],
)
def test_a_whole_genome_gets_a_larger_null(trained, tests, size):
    assert null_size(trained, tests) == size


def test_a_larger_null_brings_small_p_values_nearer_the_truth():
    rng, level = np.random.default_rng(1), 2e-4
    score = np.array([norm.isf(level)])

    def typical_error(size):
        found = [p_values(score, np.sort(rng.normal(size=size)))[0] for _ in range(200)]
        return np.abs(np.log(np.array(found) / level)).mean()

    assert typical_error(12_000) < 0.7 * typical_error(4000)
