"""The tracts that pairs of chromosomes share around a point."""

import numpy as np
from numpy.typing import NDArray

from shic import Bits, kernel, lowest_set_bit, popcount


@kernel(inline="always")
def _highest_set_bit(word: np.uint64) -> int:
    for doubling in range(6):
        word |= word >> np.uint64(1 << doubling)
    return popcount(word) - 1


@kernel(inline="always")
def _differences(planes: Bits, word: int, one: int, other: int) -> np.uint64:
    unequal = planes[0, word, one] ^ planes[0, word, other]
    if len(planes) > 1:
        unequal &= ~(planes[1, word, one] | planes[1, word, other])
    return unequal


@kernel
def mean_shared_tract(
    planes: Bits, carriers: int, positions: NDArray[np.int64], split: int, start: int, end: int
) -> float:
    """Bases from a pair's last difference before SNP `split` to its next one, or to the ends."""
    words, middle = planes.shape[1], split // 64
    before = (np.uint64(1) << np.uint64(split % 64)) - np.uint64(1)
    total = 0
    for one in range(carriers):
        for other in range(one):
            left, right = start, end
            for word in range(middle, words):
                unequal = _differences(planes, word, one, other)
                unequal = unequal & ~before if word == middle else unequal
                if unequal:
                    right = positions[64 * word + lowest_set_bit(unequal)]
                    break
            for word in range(middle if middle < words else words - 1, -1, -1):
                unequal = _differences(planes, word, one, other)
                unequal = unequal & before if word == middle else unequal
                if unequal:
                    left = positions[64 * word + _highest_set_bit(unequal)]
                    break
            total += right - left
    return total / (carriers * (carriers - 1) / 2)
