"""The distribution of the number of differences between two carriers.

`planes` is [plane, word of SNPs, carrier], as in `Calls.by_carrier`.
"""

import numpy as np

from shic import Bits, kernel
from shic_stats.kernels import Counts, step
from shic_stats.kernels.lanes import WIDTH, load, popcounts, repeated, store


@step
def distances_to_earlier(planes: Bits, levels: int, carrier: int, distances: Counts) -> None:
    """The SNPs, called in both, at which each earlier carrier has another dosage than this one."""
    for first in range(0, carrier, WIDTH):
        distance = repeated(0)
        for word in range(planes.shape[1]):
            unequal = repeated(0)
            for level in range(levels):
                unequal |= load(planes, (level, word, first)) ^ planes[level, word, carrier]
            if len(planes) > levels:
                called = load(planes, (levels, word, first)) ^ -1
                unequal &= called & ~planes[levels, word, carrier]
            distance += popcounts(unequal)
        store(distances, (first,), distance)


@kernel
def distance_counts(planes: Bits, levels: int, snps: int, carriers: int) -> Counts:
    """How many pairs differ at 0, 1, … SNPs."""
    pairs, distances = np.zeros(snps + 1, np.int64), np.zeros(planes.shape[2], np.int64)
    for carrier in range(carriers):
        distances_to_earlier(planes, levels, carrier, distances)
        for other in range(carrier):
            pairs[np.uint64(distances[other])] += 1
    return pairs


@kernel
def distance_moments(pairs: Counts) -> tuple[float, float, float]:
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
