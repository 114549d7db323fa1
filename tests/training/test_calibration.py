import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax
from scipy.stats import norm

from shic.training.calibration import Calibration, q_values
from shic.training.genome_calibration import GenomeCalibration
from shic.training.null_tail import NullTail
from shic.training.training import null_size


def test_q_values_match_scipy_and_skip_windows_without_a_call():
    p = np.random.default_rng(1).random(200) ** 3
    q = q_values(np.append(np.nan, p))
    assert np.isnan(q[0])
    assert q[1:] == pytest.approx(stats.false_discovery_control(p))


def test_unlisted_tests_count_as_not_significant():
    p = np.array([1e-4, 3e-3])
    assert q_values(p, 100) == pytest.approx(stats.false_discovery_control([*p, *[1] * 98])[:2])


def normal_scores(rng, nulls, separation):
    """True log odds, where neutral and selected replicates are normal and this far apart."""
    null, selected = rng.normal(size=nulls), rng.normal(separation, 1, 320)
    return [separation * (one - separation / 2) for one in (np.sort(null), selected)]


@pytest.mark.parametrize("separation", [2.5, 4])
@pytest.mark.parametrize("level", [0.05, 1e-3, 1e-5])
def test_p_values_hold_their_level_far_beyond_the_simulations(separation, level):
    """The chance that a null score gets p < level, averaged over sets of simulations."""
    rng, deviates = np.random.default_rng(2), np.linspace(0, 8, 2000)
    scores = separation * (deviates - separation / 2)
    tails = (NullTail.of(*normal_scores(rng, 1200, separation)) for _ in range(100))
    rates = [norm.sf(deviates[np.argmax(tail.p_values(scores) < level)]) for tail in tails]
    assert 0.3 * level < np.mean(rates) < 1.3 * level


@pytest.mark.parametrize("law", [stats.expon, stats.logistic, stats.gumbel_r])
def test_scores_that_are_no_log_odds_do_not_give_too_small_p_values(law):
    rng, scores = np.random.default_rng(2), np.linspace(0, 60, 8000)
    for level in (0.05, 1e-3, 1e-6):
        draws = (
            (np.sort(law.rvs(size=1200, random_state=rng)), rng.uniform(0, 20, 320))
            for _ in range(100)
        )
        rates = [
            law.sf(scores[np.argmax(NullTail.of(*one).p_values(scores) < level)]) for one in draws
        ]
        assert np.mean(rates) < 1.3 * level


def test_one_strong_sweep_among_30000_subwindows_can_be_significant():
    tail = NullTail.of(*normal_scores(np.random.default_rng(3), 1200, 3))
    assert tail.p_values(np.array([12.0]))[0] * 30_000 < 0.1


def genome_deviates(rng, sweeps):
    """3,000 subwindows on ten contigs, standard normal and correlated but for the sweeps."""
    deviates = np.convolve(rng.normal(size=3002), np.ones(3), "valid") / np.sqrt(3)
    centres = np.linspace(50, 2950, sweeps).astype(int)
    for centre in centres:
        deviates += rng.uniform(4, 7) * np.exp(-np.abs(np.arange(3000) - centre) / 4)
    return deviates, centres


@pytest.mark.parametrize(("shift", "stretch"), [(0, 1), (0.6, 1.2), (-0.4, 0.85)])
@pytest.mark.parametrize("sweeps", [0, 20])
def test_a_genome_corrects_a_wrong_null_and_keeps_its_sweeps(shift, stretch, sweeps):
    deviates, centres = genome_deviates(np.random.default_rng(5), sweeps)
    wrong, contigs = norm.sf(shift + stretch * deviates), np.arange(3000) // 300
    wrong[::50] = np.nan
    found = GenomeCalibration.fit(wrong, contigs, 11).apply(wrong)
    is_far = (np.abs(np.arange(3000)[:, None] - centres) > 15).all(axis=1)
    assert 0.035 < np.mean(found[is_far] < 0.05) < 0.065
    assert np.sum(found[centres] < 1e-3) >= 0.8 * sweeps
    assert (np.isnan(found) == np.isnan(wrong)).all()


def test_a_short_region_does_not_calibrate_itself():
    p = np.random.default_rng(1).random(149) ** 3
    assert (GenomeCalibration.fit(p, np.zeros(149, int), 11).apply(p) == p).all()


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
        (3000, 60, 1200),
        (3000, 1500, 1500),
        (3000, 30_000, 2000),
        (300, 30_000, 1200),
        (10, 0, 100),
    ],
)
def test_a_whole_genome_gets_a_larger_null(trained, tests, size):
    assert null_size(trained, tests) == size


def test_a_larger_null_brings_small_p_values_nearer_the_truth():
    rng, level = np.random.default_rng(1), 2e-3
    score = np.array([3 * (norm.isf(level) - 1.5)])

    def typical_error(size):
        found = [NullTail.of(*normal_scores(rng, size, 3)).p_values(score) for _ in range(100)]
        return np.abs(np.log(np.array(found) / level)).mean()

    assert typical_error(2000) < 0.7 * typical_error(300)
