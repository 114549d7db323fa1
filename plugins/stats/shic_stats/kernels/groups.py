"""Groups of identical haplotypes, diplotypes or SNPs, which are the columns of bit planes."""

import numpy as np
from numpy.typing import NDArray

from shic import Bits, kernel, lowest_set_bit

_SCREENED_WORDS = 3


@kernel
def _scrambled(word: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def _hashes(planes: Bits, first_plane: int, columns: int) -> Bits:
    hashes = np.zeros(columns, np.uint64)
    for plane in range(first_plane, planes.shape[0]):
        for word in range(planes.shape[1]):
            for column in range(columns):
                hashes[column] = _scrambled(
                    _scrambled(hashes[column] + np.uint64(1)) ^ planes[plane, word, column]
                )
    return hashes


@kernel
def distinct_columns(planes: Bits, columns: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each column's group, numbered as first met, and the groups' sizes, followed by zeros.

    Columns are taken as equal if their 64-bit hashes are.
    """
    slots = 4
    while slots < 4 * columns:
        slots *= 2
    hashes = _hashes(planes, np.int64(0), columns)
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


@kernel
def group_summary(sizes: NDArray[np.int64]) -> tuple[float, float, float, float]:
    """The number of groups, H1, H12 and H2/H1."""
    groups = members = squares = largest = second = 0
    for size in sizes:
        groups += size > 0
        members += size
        squares += size * size
        if size > second:
            largest, second = (size, largest) if size > largest else (largest, size)
    if members == 0:
        return 1.0, 1.0, 1.0, 0.0
    pairs = members * members
    h12 = (squares + 2 * largest * second) / pairs
    return float(groups), squares / pairs, h12, (squares - largest * largest) / squares


@kernel(inline="always")
def _in_state(by_snp: Bits, state: int, word: int, snp: int) -> np.uint64:
    """The carriers with a dosage of `state`, from 1 up. The last state is a missing call."""
    members = by_snp[state - 1, word, snp]
    return members & ~by_snp[state, word, snp] if state < by_snp.shape[0] - 1 else members


@kernel
def fingerprints(by_snp: Bits, by_carrier: Bits, snps: int, carriers: int) -> Bits:
    """A hash of each carrier's calls that depends on neither sample order nor allele labels.

    A carrier is first known by its gaps. A genotype at a SNP is then known by who carries it,
    and a carrier by its genotypes. Only the differences from a SNP's dosage 0 are visited.
    """
    levels, words = by_snp.shape[0] - 1, by_snp.shape[1]
    marks = _hashes(by_carrier, levels, carriers)
    everyone = common = np.uint64(0)
    for mark in marks:
        everyone += mark
    prints, names = np.zeros(carriers, np.uint64), np.zeros(levels + 2, np.uint64)
    for snp in range(snps):
        names[0] = everyone
        for state in range(1, levels + 2):
            name = np.uint64(0)
            for word in range(words):
                members = _in_state(by_snp, state, word, snp)
                while members:
                    name += marks[64 * word + lowest_set_bit(members)]
                    members &= members - np.uint64(1)
            names[state] = name
            names[0] -= name
        usual = _scrambled(names[0] + np.uint64(snp))
        common += usual
        for state in range(1, levels + 2):
            change = _scrambled(names[state] + np.uint64(snp)) - usual
            for word in range(words):
                members = _in_state(by_snp, state, word, snp)
                while members:
                    prints[64 * word + lowest_set_bit(members)] += change
                    members &= members - np.uint64(1)
    for carrier in range(carriers):
        prints[carrier] += common
    return prints


@kernel(inline="always")
def _agrees(planes: Bits, carrier: int, known: Bits, group: int, first_word: int) -> bool:
    missing = len(planes) - 1
    for word in range(first_word, planes.shape[1]):
        both = ~planes[missing, word, carrier] & known[missing, word, group]
        for plane in range(missing):
            if (planes[plane, word, carrier] ^ known[plane, word, group]) & both:
                return False
    return True


@kernel
def compatible_groups(planes: Bits, order: NDArray[np.int64]) -> NDArray[np.int64]:
    """Group sizes when calls are missing.

    In `order`, each carrier joins the largest group that it does not contradict, and fills the
    gaps in that group's sequence.
    """
    count, words, _ = planes.shape
    missing = count - 1
    known = np.zeros((count, words, len(order)), np.uint64)
    sizes, conflicts = np.zeros(len(order), np.int64), np.zeros(len(order), np.uint64)
    groups, screened = 0, words if words < _SCREENED_WORDS else _SCREENED_WORDS
    for carrier in order:
        for group in range(groups):
            conflicts[group] = 0
        # The first words rule out most groups, all at once. The rest are checked one by one.
        for word in range(screened):
            called = ~planes[missing, word, carrier]
            for plane in range(missing):
                own = planes[plane, word, carrier]
                for group in range(groups):
                    both = called & known[missing, word, group]
                    conflicts[group] |= (own ^ known[plane, word, group]) & both
        chosen = groups
        for group in range(groups):
            if conflicts[group] == 0 and sizes[group] > sizes[chosen]:
                chosen = group if _agrees(planes, carrier, known, group, screened) else chosen
        groups += chosen == groups
        sizes[chosen] += 1
        for word in range(words):
            known[missing, word, chosen] |= ~planes[missing, word, carrier]
            for plane in range(missing):
                known[plane, word, chosen] |= planes[plane, word, carrier]
    return sizes
