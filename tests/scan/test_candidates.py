from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import norm

from shic.scanning.candidates import pooled_interval, rank_peaks


def calls_of(selected, p_values, contig_index=None, neutral=0.1):
    selected = np.array(selected, float)
    index = np.zeros(len(selected), int) if contig_index is None else np.array(contig_index)
    return SimpleNamespace(
        selected=selected,
        neutral=np.full(len(selected), neutral),
        called=~np.isnan(selected),
        p_values=np.array(p_values, float),
        tiling=SimpleNamespace(contig_index=index, contigs=range(index.max() + 1)),
        model=SimpleNamespace(features=SimpleNamespace(subwindows=5)),
    )


def test_a_sweep_with_its_shoulders_is_one_discovery_among_all_tests():
    selected, p = np.full(100, 0.01), np.full(100, 0.9)
    selected[48:55], p[48:55] = [0.2, 0.5, 0.9, 0.3, 0.1, 0.1, 0.4], 1e-4
    best, second = rank_peaks([calls_of(selected, p)])[:2]
    assert (best.peak, best.rows) == (50, range(49, 51))
    assert best.q_value == pytest.approx(1e-4 * 100)
    assert second.p_value == 0.9


def test_near_peaks_merge_but_not_across_contigs():
    selected = [0.9, 0, 0, 0, 0.8, 0.8, np.nan, 0.7]
    peaks = rank_peaks([calls_of(selected, [0.01] * 8, [0] * 5 + [1] * 3)])
    assert [list(peak.rows) for peak in peaks] == [[0], [4], [5, 6, 7]]


def test_peaks_in_one_wide_footprint_are_one_candidate():
    selected = [0.9, 0, 0, 0, 0.8]
    (only,) = rank_peaks([calls_of(selected, [0.01] * 5, neutral=0.001)])
    assert only.rows == range(5)


@pytest.mark.parametrize("interval", [[1, 2, 7], [0, 0, 50], [3, 3, 3], [0, 9, 9]])
@pytest.mark.parametrize("copies", [1, 3])
def test_subwindows_that_agree_keep_their_interval(interval, copies):
    pooled = pooled_interval(np.array([interval] * copies, float), np.arange(1.0, copies + 1))
    assert pooled == pytest.approx(interval)


def test_a_pooled_interval_is_near_that_of_the_mixture():
    rng, levels = np.random.default_rng(1), np.array([0.05, 0.5, 0.95])
    for _ in range(50):
        means, weights = rng.uniform(0, 6, 4), rng.uniform(0.5, 1, 4)
        pooled = pooled_interval(means[:, None] + norm.ppf(levels), weights)
        held = norm.cdf(pooled[:, None] - means) @ weights / weights.sum()
        assert held == pytest.approx(levels, abs=0.05)
