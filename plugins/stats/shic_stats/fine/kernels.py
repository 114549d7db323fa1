"""Distances between the distinct sequences of a slice, which are few even in a large sample.

`planes` is [plane, word of SNPs, carrier], as in `Calls.by_carrier`. The distance between two
carriers is the sum over SNPs of the difference between their dosages.
"""

import numpy as np
from numpy.typing import NDArray

from shic import Bits, kernel, popcount
from shic_stats.kernels.packing import ALL_BITS

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]

_BEFORE_BANDS = 8


@kernel(inline="always")
def _sequences(planes: Bits, carriers: int, first: int, last: int) -> Bits:
    """[carrier, word]: every plane of the SNPs from `first` to `last`."""
    first_word, words = first // 64, (last + 63) // 64 - first // 64
    sequences = np.zeros((carriers, len(planes) * words), np.uint64)
    for word in range(first_word, first_word + words):
        inside = ALL_BITS
        if first > 64 * word:
            inside &= ALL_BITS << np.uint64(first - 64 * word)
        if last < 64 * (word + 1):
            inside &= ALL_BITS >> np.uint64(64 * (word + 1) - last)
        for plane in range(len(planes)):
            column = plane * words + word - first_word
            for carrier in range(carriers):
                sequences[carrier, column] = planes[plane, word, carrier] & inside
    return sequences


@kernel(inline="always")
def _gather_kinds(sequences: Bits, copies: Counts) -> int:
    """Move one of each distinct sequence to the front, count its copies, and count the kinds."""
    kinds, words = 0, sequences.shape[1]
    for carrier in range(len(sequences)):
        kind = word = 0
        while kind < kinds and word < words:
            if sequences[kind, word] == sequences[carrier, word]:
                word += 1
            else:
                kind, word = kind + 1, 0
        if kind == kinds:
            kinds += 1
            for word in range(words):
                sequences[kind, word] = sequences[carrier, word]
        copies[kind] += 1
    return kinds


@kernel(inline="always")
def _compare_kinds(
    sequences: Bits, copies: Counts, kinds: int, pairs: Counts, nearest: Counts, summed: Counts
) -> None:
    """Count pairs by distance. Find each kind's least distance, and its sum to all carriers."""
    for kind in range(kinds):
        pairs[0] += copies[kind] * (copies[kind] - 1) // 2
        nearest[kind] = len(pairs) if kinds > 1 else 0
        for other in range(kind):
            distance = 0
            for word in range(sequences.shape[1]):
                distance += popcount(sequences[kind, word] ^ sequences[other, word])
            pairs[distance] += copies[kind] * copies[other]
            summed[kind] += distance * copies[other]
            summed[other] += distance * copies[kind]
            nearest[kind] = distance if distance < nearest[kind] else nearest[kind]
            nearest[other] = distance if distance < nearest[other] else nearest[other]


@kernel(inline="always")
def _summarise_kinds(
    values: Floats, copies: Counts, kinds: int, nearest: Counts, summed: Counts
) -> None:
    carriers = len(copies)
    commonest = second = loneliest = all_nearest = total = 0
    least = summed[0]
    for kind in range(kinds):
        size = copies[kind]
        if size > second:
            commonest, second = (size, commonest) if size > commonest else (commonest, size)
        loneliest = nearest[kind] if nearest[kind] > loneliest else loneliest
        least = summed[kind] if summed[kind] < least else least
        all_nearest += nearest[kind]
        total += size * summed[kind]
    squares = 0.0
    for kind in range(kinds):
        deviation = summed[kind] - total / carriers
        squares += copies[kind] * deviation * deviation
    values[0], values[2], values[3] = kinds, commonest / carriers, second / carriers
    values[4], values[5] = loneliest, all_nearest / kinds
    values[6], values[7] = least / carriers, np.sqrt(squares / carriers) / carriers


@kernel(inline="always")
def _summarise_pairs(values: Floats, pairs: Counts, carriers: int, edges: Floats) -> None:
    """The share of identical pairs, and the mean distance between each two quantiles."""
    all_pairs, below = carriers * (carriers - 1) / 2 if carriers > 1 else 1.0, 0.0
    values[1] = pairs[0] / all_pairs
    for distance in range(len(pairs)):
        if pairs[distance]:
            above = below + pairs[distance] / all_pairs
            for band in range(len(edges) - 1):
                low, high = edges[band], edges[band + 1]
                overlap = (above if above < high else high) - (below if below > low else low)
                if overlap > 0:
                    values[_BEFORE_BANDS + band] += distance * overlap / (high - low)
            below = above


@kernel
def slice_structure(planes: Bits, carriers: int, first_snps: Counts, edges: Floats) -> Floats:
    """A row for each of `GROUP_VALUES` and `DISTANCE_VALUES`, and a column for each slice."""
    values = np.zeros((_BEFORE_BANDS + len(edges) - 1, len(first_snps) - 1))
    for index in range(len(first_snps) - 1):
        first, last = first_snps[index], first_snps[index + 1]
        sequences = _sequences(planes, carriers, first, last)
        copies, nearest = np.zeros(carriers, np.int64), np.zeros(carriers, np.int64)
        summed = np.zeros(carriers, np.int64)
        pairs = np.zeros(len(planes) * (last - first) + 1, np.int64)
        kinds = _gather_kinds(sequences, copies)
        _compare_kinds(sequences, copies, kinds, pairs, nearest, summed)
        _summarise_kinds(values[:, index], copies, kinds, nearest, summed)
        _summarise_pairs(values[:, index], pairs, carriers, edges)
    return values
