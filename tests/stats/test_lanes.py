"""Lanes against NumPy."""

import numpy as np

from shic import kernel
from shic_stats.kernels.lanes import WIDTH, aligned_zeros, floats, lane_sum, load, popcounts, store


@kernel
def through_lanes(words, numbers, results):
    one, other = load(words, (0, 1)), load(words, (1, 1))
    counts = popcounts((one & other) | (one ^ words[1, 0]) >> 3) * 3 - 1 + popcounts(other)
    ratios = (floats(counts) - 0.5) * 2 / load(numbers, (0,)) + 1
    store(results, (0,), min(max(ratios, 150), 300))
    return lane_sum(counts), lane_sum(ratios)


def test_lanes_compute_as_arrays_do():
    rng = np.random.default_rng(1)
    words, numbers = (
        rng.integers(2**64, size=(2, WIDTH + 1), dtype=np.uint64),
        rng.random(WIDTH) + 0.5,
    )
    one, other = words[:, 1:]
    counts = np.bitwise_count((one & other) | (one ^ words[1, 0]) >> 3).astype(int) * 3 - 1
    counts += np.bitwise_count(other)
    ratios, results = (counts - 0.5) * 2 / numbers + 1, np.zeros(WIDTH)
    np.testing.assert_allclose(through_lanes(words, numbers, results), [counts.sum(), ratios.sum()])
    np.testing.assert_allclose(results, np.clip(ratios, 150, 300))


def test_zeros_start_on_a_cache_line():
    arrays = [aligned_zeros((size, 3), np.float64) for size in range(1, 20)]
    assert all(one.ctypes.data % 64 == 0 and not one.any() for one in arrays)
