"""Distances between the distinct sequences of a slice, which are few even in a large sample.

`planes` is [plane, word of SNPs, carrier], as in `Calls.by_carrier`. The distance between two
carriers is the sum over SNPs of the difference between their dosages.
"""

import numpy as np

from shic import Bits, kernel, popcount
from shic_stats.kernels import Counts, Floats, step
from shic_stats.kernels.distances import distances_to_earlier
from shic_stats.kernels.groups import distinct_columns, two_largest
from shic_stats.kernels.packing import lowest_bits

# The rows of the values, as named in `GROUP_VALUES` and `DISTANCE_VALUES`.
_KINDS, _IDENTICAL, _COMMONEST, _SECOND = range(4)
_LONELIEST, _NEAREST, _MOST_CENTRAL, _CENTRALITY_SPREAD, _FIRST_BAND = range(4, 9)


@step
def _sequences(planes: Bits, first: int, last: int) -> Bits:
    """The SNPs from `first` to `last`, with all levels in one plane, so that each one counts."""
    first_word, words = first // 64, (last + 63) // 64 - first // 64
    sequences = np.zeros((1, len(planes) * words, planes.shape[2]), np.uint64)
    for word in range(first_word, first_word + words):
        inside = lowest_bits(last - 64 * word) & ~lowest_bits(first - 64 * word)
        for level in range(len(planes)):
            row = level * words + word - first_word
            for carrier in range(planes.shape[2]):
                sequences[0, row, carrier] = planes[level, word, carrier] & inside
    return sequences


@step
def _move_kinds_to_front(sequences: Bits, kind_of: Counts) -> int:
    """Leave one of each distinct sequence, and count them."""
    kinds = 0
    for carrier in range(len(kind_of)):
        if kind_of[carrier] == kinds:
            for word in range(sequences.shape[1]):
                sequences[0, word, kinds] = sequences[0, word, carrier]
            kinds += 1
    return kinds


@step
def _compare_kinds(
    sequences: Bits, copies: Counts, pairs: Counts, nearest: Counts, summed: Counts
) -> None:
    """Count pairs by distance. Find each kind's least distance, and its sum to all carriers."""
    distances = np.zeros(sequences.shape[2], np.int64)
    for kind in range(len(summed)):
        distances_to_earlier(sequences, len(sequences), kind, distances)
        size, total, least = copies[kind], 0, len(pairs) if len(summed) > 1 else 0
        pairs[0] += size * (size - 1) // 2
        for other in range(kind):
            pairs[np.uint64(distances[other])] += size * copies[other]
        for other in range(kind):
            distance = distances[other]
            total += distance * copies[other]
            least = distance if distance < least else least
            summed[other] += distance * size
            nearest[other] = distance if distance < nearest[other] else nearest[other]
        summed[kind], nearest[kind] = total, least


@step
def _summarise_kinds(values: Floats, copies: Counts, nearest: Counts, summed: Counts) -> None:
    carriers, kinds = len(copies), len(summed)
    loneliest = all_nearest = total = 0
    least = summed[0]
    for kind in range(kinds):
        loneliest = nearest[kind] if nearest[kind] > loneliest else loneliest
        least = summed[kind] if summed[kind] < least else least
        all_nearest += nearest[kind]
        total += copies[kind] * summed[kind]
    squares = 0.0
    for kind in range(kinds):
        deviation = summed[kind] - total / carriers
        squares += copies[kind] * deviation * deviation
    commonest, second = two_largest(copies)
    values[_KINDS] = kinds
    values[_COMMONEST], values[_SECOND] = commonest / carriers, second / carriers
    values[_LONELIEST], values[_NEAREST] = loneliest, all_nearest / kinds
    values[_MOST_CENTRAL] = least / carriers
    values[_CENTRALITY_SPREAD] = np.sqrt(squares / carriers) / carriers


@step
def _add_band_means(bands: Floats, pairs: Counts, all_pairs: float, edges: Floats) -> None:
    """The mean distance between each two quantiles."""
    below = 0.0
    for distance in range(len(pairs)):
        if pairs[distance]:
            above = below + pairs[distance] / all_pairs
            for band in range(len(edges) - 1):
                low, high = edges[band], edges[band + 1]
                overlap = (above if above < high else high) - (below if below > low else low)
                if overlap > 0:
                    bands[band] += distance * overlap / (high - low)
            below = above


@kernel
def fill_structure(
    values: Floats, planes: Bits, carriers: int, first_snps: Counts, edges: Floats
) -> None:
    """`values` has a row of zeros for each slice."""
    all_pairs = carriers * (carriers - 1) / 2 if carriers > 1 else 1.0
    for index in range(len(values)):
        first, last = first_snps[index], first_snps[index + 1]
        sequences = _sequences(planes, first, last)
        kind_of, copies = distinct_columns(sequences, carriers)
        kinds = _move_kinds_to_front(sequences, kind_of)
        nearest, summed = np.zeros(kinds, np.int64), np.zeros(kinds, np.int64)
        pairs = np.zeros(len(planes) * (last - first) + 1, np.int64)
        _compare_kinds(sequences, copies, pairs, nearest, summed)
        _summarise_kinds(values[index], copies, nearest, summed)
        values[index, _IDENTICAL] = pairs[0] / all_pairs
        _add_band_means(values[index, _FIRST_BAND:], pairs, all_pairs, edges)


@kernel
def opposite_counts(planes: Bits, levels: int, carriers: int, first_snps: Counts) -> Counts:
    """[edge, pair]: the SNPs before each edge at which two carriers have no allele in common."""
    counts = np.zeros((len(first_snps), carriers * (carriers - 1) // 2), np.int64)
    only_minor, only_major = np.zeros(carriers, np.uint64), np.zeros(carriers, np.uint64)
    for edge in range(1, len(first_snps)):
        first, last = first_snps[edge - 1], first_snps[edge]
        counts[edge] = counts[edge - 1]
        for word in range(first // 64, (last + 63) // 64):
            inside = lowest_bits(last - 64 * word) & ~lowest_bits(first - 64 * word)
            for one in range(carriers):
                known = inside & ~planes[levels, word, one] if len(planes) > levels else inside
                only_minor[one] = minor = known & planes[levels - 1, word, one]
                only_major[one] = major = known & ~planes[0, word, one]
                row = counts[edge, one * (one - 1) // 2 :]
                for other in range(one):
                    row[other] += popcount(minor & only_major[other] | major & only_minor[other])
    return counts


@kernel
def closest_bands(counts: Counts, reach: int, edges: Floats) -> Floats:
    """[subwindow, band]: its mean distance within `reach`, as a share of that of all pairs."""
    subwindows, all_pairs = len(counts) - 1, max(counts.shape[1], 1)
    bands = np.zeros((subwindows, len(edges) - 1))
    for centre in range(subwindows):
        distances = counts[min(centre + reach + 1, subwindows)] - counts[max(centre - reach, 0)]
        _add_band_means(bands[centre], np.bincount(distances), all_pairs, edges)
        # Half a SNP keeps a stretch with very few from seeming shared.
        bands[centre] = (bands[centre] + 0.5) / (distances.sum() / all_pairs + 0.5)
    return bands
