"""The distribution of the number of differences between two carriers."""

import numpy as np
from numpy.typing import NDArray

from shic import Bits, kernel, popcount


@kernel
def distance_counts(planes: Bits, levels: int, snps: int, carriers: int) -> NDArray[np.int64]:
    """How many pairs differ at 0, 1, … SNPs called in both. `planes` is `Calls.by_carrier`."""
    count, words, padded = planes.shape
    pairs = np.zeros(snps + 1, np.int64)
    distances, unequal = np.zeros(padded, np.int64), np.zeros(padded, np.uint64)
    for carrier in range(1, carriers):
        reach = (carrier + 15) // 16 * 16
        for word in range(words):
            if count == 1:
                own = planes[0, word, carrier]
                for other in range(reach):
                    distances[other] += popcount(own ^ planes[0, word, other])
                continue
            for level in range(levels):
                own = planes[level, word, carrier]
                for other in range(reach):
                    unequal[other] |= own ^ planes[level, word, other]
            if count > levels:
                gaps = planes[levels, word, carrier]
                for other in range(reach):
                    unequal[other] &= ~(gaps | planes[levels, word, other])
            for other in range(reach):
                distances[other] += popcount(unequal[other])
                unequal[other] = 0
        for other in range(carrier):
            pairs[np.uint64(distances[other])] += 1
        for other in range(reach):
            distances[other] = 0
    return pairs


@kernel
def distance_moments(pairs: NDArray[np.int64]) -> tuple[float, float, float]:
    """Variance with Bessel's correction, skewness and excess kurtosis; 0 if nothing varies."""
    total = summed = 0
    for distance in range(len(pairs)):
        total += pairs[distance]
        summed += distance * pairs[distance]
    second = third = fourth = 0.0
    for distance in range(len(pairs)):
        deviation = distance - summed / total
        weighted_square = pairs[distance] / total * deviation * deviation
        second += weighted_square
        third += weighted_square * deviation
        fourth += weighted_square * deviation * deviation
    if total < 2 or second == 0:
        return 0.0, 0.0, 0.0
    return second * total / (total - 1), third / second**1.5, fourth / (second * second) - 3
