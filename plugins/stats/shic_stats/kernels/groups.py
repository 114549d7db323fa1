"""Groups of identical haplotypes, diplotypes or SNPs, which are the columns of bit planes."""

import numpy as np

from shic import Bits, kernel
from shic_stats.kernels import Counts, step


@step
def scrambled(word: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@step
def column_hashes(planes: Bits, columns: int) -> Bits:
    hashes = np.zeros(columns, np.uint64)
    for plane in range(planes.shape[0]):
        for word in range(planes.shape[1]):
            for column in range(columns):
                hashes[column] = scrambled(
                    scrambled(hashes[column] + np.uint64(1)) ^ planes[plane, word, column]
                )
    return hashes


@kernel
def distinct_columns(planes: Bits, columns: int) -> tuple[Counts, Counts]:
    """Each column's group, numbered as first met, and the groups' sizes, followed by zeros.

    Columns are taken as equal if their 64-bit hashes are.
    """
    slots = 4
    while slots < 4 * columns:
        slots *= 2
    hashes = column_hashes(planes, columns)
    owners, numbers = np.zeros(slots, np.uint64), np.zeros(slots, np.int64)
    groups, sizes = np.zeros(columns, np.int64), np.zeros(columns, np.int64)
    found = 0
    for column in range(columns):
        slot = np.int64(hashes[column] & np.uint64(slots - 1))
        while numbers[slot] and owners[slot] != hashes[column]:
            slot = (slot + 1) & (slots - 1)
        if not numbers[slot]:
            found += 1
            owners[slot], numbers[slot] = hashes[column], found
        groups[column] = numbers[slot] - 1
        sizes[groups[column]] += 1
    return groups, sizes


@step
def two_largest(sizes: Counts) -> tuple[int, int]:
    largest = second = 0
    for size in sizes:
        if size > second:
            largest, second = (size, largest) if size > largest else (largest, size)
    return largest, second


@kernel
def group_summary(sizes: Counts) -> tuple[float, float, float, float]:
    """The number of groups, H1, H12 and H2/H1."""
    groups = members = squares = 0
    for size in sizes:
        groups += size > 0
        members += size
        squares += size * size
    if members == 0:
        return 1.0, 1.0, 1.0, 0.0
    pairs, (largest, second) = members * members, two_largest(sizes)
    h12 = (squares + 2 * largest * second) / pairs
    return float(groups), squares / pairs, h12, (squares - largest * largest) / squares
