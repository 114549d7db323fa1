"""Each SNP's sums of r² with the earlier and the later SNPs, which need no matrix.

`planes` is [plane, word of carriers, SNP], as in `Calls.by_snp`. Inner loops run on to a whole
number of vectors, and the SNPs that they overrun have no weight yet.
"""

import numpy as np
from numpy.typing import NDArray

from shic import Bits, kernel, popcount

Floats = NDArray[np.float64]

_VECTOR = 32
_ROUNDING = 1e-12


@kernel(inline="always")
def _add_overlaps(
    totals: NDArray[np.int32], planes: Bits, plane: int, snp: int, other_plane: int, reach: int
) -> None:
    """Add the number of carriers that a plane of `snp` shares with a plane of each other SNP."""
    for word in range(planes.shape[1]):
        carriers = planes[plane, word, snp]
        if carriers:
            for other in range(reach):
                totals[other] += popcount(carriers & planes[other_plane, word, other])


@kernel
def _dosage_sums(planes: Bits, levels: int) -> Floats:
    """Each SNP's sum of dosages, sum of their squares, and missing calls."""
    sums = np.zeros((3, planes.shape[2]))
    for plane in range(planes.shape[0]):
        for word in range(planes.shape[1]):
            for snp in range(planes.shape[2]):
                carriers = popcount(planes[plane, word, snp])
                if plane < levels:
                    sums[0, snp] += carriers
                    sums[1, snp] += (2 * plane + 1) * carriers
                else:
                    sums[2, snp] += carriers
    return sums


@kernel
def _one_of_each(planes: Bits, patterns: NDArray[np.int64]) -> Bits:
    distinct = np.zeros(planes.shape, np.uint64)
    for plane in range(planes.shape[0]):
        for word in range(planes.shape[1]):
            for snp in range(len(patterns)):
                distinct[plane, word, patterns[snp]] = planes[plane, word, snp]
    return distinct


@kernel(fastmath={"reassoc", "contract"})
def r2_sums(planes: Bits, patterns: NDArray[np.int64], carriers: int) -> Floats:
    """For complete calls. Rows: r² with earlier SNPs, and with later ones.

    SNPs with the same carriers share a pattern, numbered as first met. Each SNP is set against the
    patterns met so far, which at high diversity are far fewer than the SNPs.
    """
    distinct = _one_of_each(planes, patterns)
    levels, _, padded = planes.shape
    totals = _dosage_sums(distinct, levels)
    sums, products = np.zeros((2, padded)), np.zeros(padded, np.int32)
    weights, copies, gathered = np.zeros(padded), np.zeros(padded), np.zeros(padded)
    reach = 0
    for snp, pattern in enumerate(patterns):
        total = totals[0, pattern]
        variance = carriers * totals[1, pattern] - total * total
        weight = 1 / variance if variance else 0.0
        reach += _VECTOR * (pattern >= reach)
        for level in range(levels):
            for other_level in range(levels):
                _add_overlaps(products, distinct, level, pattern, other_level, reach)
        with_earlier = 0.0
        for other in range(reach):
            covariance = float(carriers) * products[other] - total * totals[0, other]
            r2 = covariance * covariance * weights[other] * weight
            with_earlier += r2 * copies[other]
            gathered[other] += r2
            products[other] = 0
        sums[0, snp], sums[1, snp] = with_earlier, gathered[pattern]
        weights[pattern] = weight
        copies[pattern] += 1
    for snp, pattern in enumerate(patterns):
        sums[1, snp] = gathered[pattern] - sums[1, snp]
    return sums


@kernel(inline="always")
def _add_hidden(hidden: NDArray[np.int32], planes: Bits, level: int, snp: int, reach: int) -> None:
    """Add the dosages, and their squares, that each SNP of a pair loses to the other's gaps."""
    missing, growth_of_square = planes.shape[0] - 1, 2 * level + 1
    for word in range(planes.shape[1]):
        carriers, gaps = planes[level, word, snp], planes[missing, word, snp]
        if carriers:
            for other in range(reach):
                lost = popcount(carriers & planes[missing, word, other])
                hidden[0, other] += lost
                hidden[1, other] += lost * growth_of_square
        if gaps:
            for other in range(reach):
                lost = popcount(gaps & planes[level, word, other])
                hidden[2, other] += lost
                hidden[3, other] += lost * growth_of_square


@kernel(fastmath={"reassoc", "contract"})
def r2_sums_with_gaps(planes: Bits, snps: int, carriers: int) -> Floats:
    """Over the carriers called at both SNPs. Two more rows count the pairs that have an r²."""
    levels, padded = planes.shape[0] - 1, planes.shape[2]
    totals = _dosage_sums(planes, levels)
    sums = np.zeros((4, padded))
    products, shared_gaps = np.zeros(padded, np.int32), np.zeros(padded, np.int32)
    hidden = np.zeros((4, padded), np.int32)
    pairs = np.zeros(padded)
    for snp in range(snps):
        reach = (snp + _VECTOR - 1) // _VECTOR * _VECTOR
        _add_overlaps(shared_gaps, planes, levels, snp, levels, reach)
        for level in range(levels):
            _add_hidden(hidden, planes, level, snp, reach)
            for other_level in range(levels):
                _add_overlaps(products, planes, level, snp, other_level, reach)
        total, squares, called = totals[0, snp], totals[1, snp], carriers - totals[2, snp]
        for other in range(reach):
            both = called - totals[2, other] + shared_gaps[other]
            own, theirs = total - hidden[0, other], totals[0, other] - hidden[2, other]
            own_variance = both * (squares - hidden[1, other]) - own * own
            their_variance = both * (totals[1, other] - hidden[3, other]) - theirs * theirs
            covariance = both * products[other] - own * theirs
            variances = own_variance * their_variance
            pairs[other] = covariance * covariance / variances if variances > 0 else -1.0
        with_earlier = earlier_pairs = 0.0
        for other in range(reach):
            defined = 1.0 if (pairs[other] >= 0) & (other < snp) else 0.0
            with_earlier += defined * pairs[other]
            earlier_pairs += defined
            sums[1, other] += defined * pairs[other]
            sums[3, other] += defined
        sums[0, snp], sums[2, snp] = with_earlier, earlier_pairs
        for other in range(reach):
            products[other] = shared_gaps[other] = 0
        for row in range(4):
            for other in range(reach):
                hidden[row, other] = 0
    return sums


@kernel
def zns_and_omega(sums: Floats, snps: int) -> tuple[float, float]:
    """From the rows of `r2_sums`. Without rows that count the pairs, all pairs count."""
    counted = len(sums) > 2
    total = all_pairs = 0.0
    for snp in range(snps):
        total += sums[0, snp]
        all_pairs += sums[2, snp] if counted else snp
    omega = across = pairs_across = 0.0
    for snp in range(snps - 3):
        across += sums[1, snp] - sums[0, snp]
        pairs_across += sums[3, snp] - sums[2, snp] if counted else snps - 1 - 2 * snp
        # A true zero survives the running sum as rounding error.
        if snp >= 2 and across > _ROUNDING * total and pairs_across < all_pairs:
            split = (total - across) / (all_pairs - pairs_across) / (across / pairs_across)
            omega = split if split > omega else omega
    return total / all_pairs if all_pairs else 0.0, omega
