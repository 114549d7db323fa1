"""Each SNP's sums of r² with the earlier and the later SNPs, which need no matrix.

SNPs with the same calls share a pattern, numbered as first met. Each SNP is set against the
patterns met so far, a block of lanes at a time. At high diversity they are far fewer than the SNPs.
"""

from typing import NamedTuple

import numpy as np

from shic import Bits, kernel, popcount
from shic_stats.kernels import Counts, Floats, step
from shic_stats.kernels.lanes import (
    WIDTH,
    Lanes,
    aligned_zeros,
    floats,
    lane_sum,
    load,
    popcounts,
    repeated,
    store,
)

EARLIER, LATER, EARLIER_PAIRS, LATER_PAIRS = range(4)
"""The rows of `r2_sums`."""
_Dosages = tuple[float, float, float]
"""A SNP's sum of dosages, the sum of their squares, and its missing calls."""
_TOTAL, _SQUARES, _GAPS, _WEIGHT, _COPIES, _R2, _PAIRS = _TALLIES = range(7)
"""A pattern's `_Dosages`, one over its variance, its SNPs so far, and its running sums."""
_ROUNDING = 1e-12


class _Work(NamedTuple):
    met: Bits
    """[block, word of carriers, plane, lane]: the patterns met so far, and zeros."""
    tallies: Floats
    """[block, one of `_TALLIES`, lane]: of the same patterns."""
    occupied: Counts
    """[plane, 1 + word]: how many of the present SNP's words are not 0, then their indices."""


def r2_sums(planes: Bits, levels: int, patterns: Counts, carriers: int) -> Floats:
    """With gaps, r² is over the carriers called at both, and the pairs that have one are counted.

    `planes` is `Calls.by_snp`.
    """
    count, words, padded = planes.shape
    met = aligned_zeros((padded // WIDTH, words, count, WIDTH), np.uint64)
    tallies = aligned_zeros((padded // WIDTH, len(_TALLIES), WIDTH), np.float64)
    occupied = np.zeros((count, 1 + words), np.int64)
    sums = np.zeros((4, len(patterns)))
    # A tuple's length is part of its type, so the loops over levels are unrolled.
    _fill_sums(sums, planes, tuple(range(levels)), patterns, carriers, met, tallies, occupied)
    return sums if count > levels else sums[:2]


@step
def _take_up(planes: Bits, levels: int, snp: int, occupied: Counts) -> _Dosages:
    """It also lists the SNP's words in `occupied`, so that the empty ones cost nothing."""
    total = squares = gaps = 0
    for plane in range(len(planes)):
        members = listed = 0
        for word in range(planes.shape[1]):
            members += popcount(planes[plane, word, snp])
            occupied[plane, 1 + listed] = word
            listed += planes[plane, word, snp] != 0
        occupied[plane, 0] = listed
        if plane < levels:
            total += members
            squares += (2 * plane + 1) * members
        else:
            gaps = members
    return float(total), float(squares), float(gaps)


@step
def _sums_among(
    planes: Bits, levels: int, plane: int, snp: int, work: _Work, block: int
) -> tuple[Lanes, Lanes, Lanes]:
    """The `_Dosages` of a block of patterns, among the carriers in one plane of a SNP."""
    total = squares = gaps = repeated(0)
    for entry in range(work.occupied[plane, 0]):
        word = np.uint64(work.occupied[plane, 1 + entry])
        members = planes[plane, word, snp]
        for level in range(levels):
            shared = popcounts(load(work.met, (block, word, level, 0)) & members)
            total += shared
            squares += shared * (2 * level + 1)
        gaps += popcounts(load(work.met, (block, word, len(planes) - 1, 0)) & members)
    return total, squares, gaps


@step
def _r2_if_complete(
    planes: Bits, levels: int, snp: int, total: float, carriers: int, work: _Work, block: int
) -> Lanes:
    """Times the SNP's own variance, which spares a division."""
    products = repeated(0)
    for level in range(levels):
        products += _sums_among(planes, levels, level, snp, work, block)[0]
    covariance = floats(products) * carriers - load(work.tallies, (block, _TOTAL, 0)) * total
    return covariance * covariance * load(work.tallies, (block, _WEIGHT, 0))


@step
def _r2_with_gaps(
    planes: Bits,
    levels: int,
    snp: int,
    own: _Dosages,
    carriers: int,
    work: _Work,
    block: int,
) -> tuple[Lanes, Lanes]:
    """r² and 1 where it is defined, and zeros elsewhere. Each SNP loses the other's gaps."""
    products = lost = lost_squares = repeated(0)
    for level in range(levels):
        dosages, _, gaps = _sums_among(planes, levels, level, snp, work, block)
        products += dosages
        lost += gaps
        lost_squares += gaps * (2 * level + 1)
    total = repeated(own[_TOTAL]) - floats(lost)
    squares = repeated(own[_SQUARES]) - floats(lost_squares)
    lost, lost_squares, shared_gaps = _sums_among(planes, levels, levels, snp, work, block)
    their_total = load(work.tallies, (block, _TOTAL, 0)) - floats(lost)
    their_squares = load(work.tallies, (block, _SQUARES, 0)) - floats(lost_squares)
    if levels == 1:
        squares, their_squares = total, their_total
    both = floats(shared_gaps) - load(work.tallies, (block, _GAPS, 0)) + (carriers - own[_GAPS])
    covariance = both * floats(products) - total * their_total
    variances = both * squares - total * total
    variances *= both * their_squares - their_total * their_total
    # These are whole numbers, and the covariance is 0 if either variance is.
    return covariance * covariance / max(variances, 1), min(variances, 1)


@step
def _gathered(tallies: Floats, block: int, row: int, values: Lanes) -> Lanes:
    """Add to a tally of the patterns, and give the values of all their copies."""
    store(tallies, (block, row, 0), load(tallies, (block, row, 0)) + values)
    return values * load(tallies, (block, _COPIES, 0))


@step
def _remember(
    planes: Bits, snp: int, own: _Dosages, weight: float, work: _Work, pattern: int
) -> None:
    block, lane = divmod(pattern, WIDTH)
    for tally in (_TOTAL, _SQUARES, _GAPS):
        work.tallies[block, tally, lane] = own[tally]
    work.tallies[block, _WEIGHT, lane] = weight
    for word in range(planes.shape[1]):
        for plane in range(len(planes)):
            work.met[block, word, plane, lane] = planes[plane, word, snp]


@kernel(fastmath={"contract"})
def _fill_sums(
    sums: Floats,
    planes: Bits,
    each_level: tuple[int, ...],
    patterns: Counts,
    carriers: int,
    met: Bits,
    tallies: Floats,
    occupied: Counts,
) -> None:
    levels, work, found = len(each_level), _Work(met, tallies, occupied), 0
    for snp in range(len(patterns)):
        own = _take_up(planes, levels, snp, work.occupied)
        variance = carriers * own[_SQUARES] - own[_TOTAL] * own[_TOTAL]
        weight = 1 / variance if variance else 0.0
        r2_sum = pairs = repeated(0.0)
        for block in range((found + WIDTH - 1) // WIDTH):
            if len(planes) > levels:
                r2, defined = _r2_with_gaps(planes, levels, snp, own, carriers, work, block)
                pairs += _gathered(tallies, block, _PAIRS, defined)
            else:
                r2 = _r2_if_complete(planes, levels, snp, own[_TOTAL], carriers, work, block)
                r2 *= weight
            r2_sum += _gathered(tallies, block, _R2, r2)
        block, lane = divmod(patterns[snp], WIDTH)
        sums[EARLIER, snp], sums[EARLIER_PAIRS, snp] = lane_sum(r2_sum), lane_sum(pairs)
        # Less what the pattern has gathered so far: its whole sum is added at the end.
        sums[LATER, snp] = -tallies[block, _R2, lane]
        sums[LATER_PAIRS, snp] = -tallies[block, _PAIRS, lane]
        tallies[block, _COPIES, lane] += 1
        if patterns[snp] == found:
            _remember(planes, snp, own, weight, work, found)
            found += 1
    for snp in range(len(patterns)):
        block, lane = divmod(patterns[snp], WIDTH)
        sums[LATER, snp] += tallies[block, _R2, lane]
        sums[LATER_PAIRS, snp] += tallies[block, _PAIRS, lane]


@kernel
def zns_and_omega(sums: Floats) -> tuple[float, float]:
    """From the rows of `r2_sums`. Without rows that count the pairs, all pairs count."""
    counted, snps = len(sums) > EARLIER_PAIRS, sums.shape[1]
    total = all_pairs = 0.0
    for snp in range(snps):
        total += sums[EARLIER, snp]
        all_pairs += sums[EARLIER_PAIRS, snp] if counted else snp
    omega = across = pairs_across = 0.0
    for snp in range(snps - 3):
        across += sums[LATER, snp] - sums[EARLIER, snp]
        if counted:
            pairs_across += sums[LATER_PAIRS, snp] - sums[EARLIER_PAIRS, snp]
        else:
            pairs_across += snps - 1 - 2 * snp
        # A true zero survives the running sum as rounding error.
        if snp >= 2 and across > _ROUNDING * total and pairs_across < all_pairs:
            split = (total - across) / (all_pairs - pairs_across) / (across / pairs_across)
            omega = split if split > omega else omega
    return total / all_pairs if all_pairs else 0.0, omega
