"""How alike an allele's carriers are, and the others, at each distance on either side of it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shic import Bits, kernel, popcount

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]

SUMS = (
    *("segregating", "diversity", "carrier_diversity", "carrier_conflicts", "other_diversity"),
    *("divergence", "proxies", "incompatible", "derived_excess", "high_derived"),
    *("reference_diversity", "reference_divergence"),
)
"""Over the SNPs of a band."""
MISMATCHES = "carriers_with_one", "carriers_with_three", "others_with_none", "others_with_few"
"""Shares of chromosomes, by how often they have left the carriers' commonest haplotype."""


class Snps(NamedTuple):
    alleles: Bits
    called: Bits
    only_set: Bits
    """Without phase, both chromosomes of a homozygote. With it, `alleles`."""
    only_unset: Bits
    frequencies: Floats
    is_informative: NDArray[np.bool_]
    """A lone copy of an allele is mostly a new mutation or an error."""
    reference_frequencies: Floats
    """NaN without a reference."""


class Groups(NamedTuple):
    """A row for each allele. Unphased heterozygotes are in neither of the first two."""

    carriers: Bits
    others: Bits
    heterozygotes: Bits


@kernel
def measure_sharing(
    snps: Snps, groups: Groups, bounds: Indices, strides: Indices
) -> tuple[Floats, Floats]:
    """[allele, side, band, sum], and [allele, left or right or both, band, mismatch].

    `bounds` is [allele, side, band, 2]: the SNPs of each band. Only each `strides[band]`th is read.
    """
    rows, words = groups.carriers.shape
    bands = len(strides)
    sums = np.zeros((rows, 2, bands, len(SUMS)), np.float32)
    mismatches = np.zeros((rows, 3, bands, len(MISMATCHES)), np.float32)
    # [side, k, word]: the chromosomes with more than k mismatches so far.
    strayed = np.zeros((2, 3, words), np.uint64)
    for row in range(rows):
        own = groups.carriers[row], groups.others[row], groups.heterozygotes[row]
        strayed[:] = 0
        for band in range(bands):
            stride = strides[band]
            for side in range(2):
                first, end = bounds[row, side, band]
                # Neighbouring alleles read the same SNPs, so that chance does not part them.
                read = range(-(-first // stride) * stride, end, stride)
                _add_band(snps, read, *own, sums[row, side, band], strayed[side])
                sums[row, side, band] *= stride
            _count_strays(strayed, *own, mismatches[row, :, band])
    return sums, mismatches


@kernel(fastmath={"contract", "arcp"})
def _add_band(
    snps: Snps, read: range, carriers: Bits, others: Bits, mixed: Bits, sums: Floats, strayed: Bits
) -> None:
    alleles, called, only_set, only_unset, frequencies, is_informative, in_references = snps
    for snp in read:
        # A heterozygote has one carrier among its two bits, whose allele shows if both agree.
        votes_set = votes_unset = other_set = other_calls = 0
        for word in range(len(carriers)):
            has_set, has_call = alleles[snp, word], called[snp, word]
            votes_set += 2 * popcount(carriers[word] & has_set)
            votes_set += popcount(mixed[word] & only_set[snp, word])
            votes_unset += 2 * popcount(carriers[word] & has_call & ~has_set)
            votes_unset += popcount(mixed[word] & only_unset[snp, word])
            other_set += popcount(others[word] & has_set)
            other_calls += popcount(others[word] & has_call)
        overall, elsewhere = frequencies[snp], in_references[snp]
        own = votes_set / (votes_set + votes_unset) if votes_set + votes_unset else overall
        rest = other_set / other_calls if other_calls else own
        conflicts = (votes_set > 0) & (votes_unset > 0)
        sums[0] += (overall > 0) & (overall < 1)
        sums[1] += 4 * overall * (1 - overall)
        sums[2] += 4 * own * (1 - own)
        sums[3] += conflicts
        sums[4] += 4 * rest * (1 - rest) * (other_calls > 0)
        sums[5] += (own - rest) ** 2
        sums[6] += (own - rest) ** 8
        sums[7] += conflicts & (other_set > 0) & (other_set < other_calls)
        sums[8] += overall * (own - rest)
        sums[9] += own * own * (overall < 1)
        if elsewhere >= 0:
            sums[10] += 4 * elsewhere * (1 - elsewhere)
            sums[11] += (own - elsewhere) ** 2
        for word in range(len(carriers) * is_informative[snp]):
            if votes_set >= votes_unset:
                strays = carriers[word] & called[snp, word] & ~alleles[snp, word]
                strays |= only_unset[snp, word]
            else:
                strays = carriers[word] & alleles[snp, word] | only_set[snp, word]
            strayed[2, word] |= strayed[1, word] & strays
            strayed[1, word] |= strayed[0, word] & strays
            strayed[0, word] |= strays


@kernel
def _count_strays(strayed: Bits, carriers: Bits, others: Bits, mixed: Bits, shares: Floats) -> None:
    inside = outside = 0
    for word in range(len(carriers)):
        holders = carriers[word] | mixed[word]
        inside, outside = inside + popcount(holders), outside + popcount(others[word])
        for kind in range(2):
            left, right = strayed[0, 2 * kind, word], strayed[1, 2 * kind, word]
            shares[0, kind] += popcount(holders & left)
            shares[1, kind] += popcount(holders & right)
            shares[2, kind] += popcount(holders & left & right)
            shares[0, 2 + kind] += popcount(others[word] & ~left)
            shares[1, 2 + kind] += popcount(others[word] & ~right)
            shares[2, 2 + kind] += popcount(others[word] & ~(left | right))
    for side in range(3):
        for kind in range(2):
            shares[side, kind] /= max(inside, 1)
            shares[side, 2 + kind] /= max(outside, 1)
