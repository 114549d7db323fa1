"""Rearrangements of packed calls.

Kernels keep the word as the slower axis, as in [word of chromosomes, SNP], so that a loop over
SNPs reads neighbouring memory and is vectorised. The faster axis is padded to whole words.
"""

import numpy as np

from shic import Bits, kernel
from shic_stats.kernels import Counts, step


@step
def lowest_bits(count: int) -> np.uint64:
    """A word with that many set: none below 0, and all above 64."""
    if count >= 64:
        return ~np.uint64(0)
    return (np.uint64(1) << np.uint64(count if count > 0 else 0)) - np.uint64(1)


@kernel
def minor_and_missing(
    alleles: Bits,
    called: Bits,
    derived_counts: Counts,
    called_counts: Counts,
    chromosomes: int,
) -> Bits:
    """[plane, word of chromosomes, SNP]: the rarer allele, then the missing calls if any.

    `called` is empty if all are. With the rarer allele set, most words of a large sample are 0.
    """
    snps, words = alleles.shape
    has_missing = len(called) > 0
    planes = np.zeros((1 + has_missing, words, (snps + 63) // 64 * 64), np.uint64)
    for word in range(words):
        sampled = lowest_bits(chromosomes - 64 * word)
        for snp in range(snps):
            known = called[snp, word] if has_missing else sampled
            flip = known if 2 * derived_counts[snp] > called_counts[snp] else np.uint64(0)
            planes[0, word, snp] = alleles[snp, word] ^ flip
            if has_missing:
                planes[1, word, snp] = sampled ^ known
    return planes


@step
def _swap_quadrants(block: Bits, width: int, low_halves: int) -> None:
    shift, mask = np.uint64(width), np.uint64(low_halves)
    for first in range(0, 64, 2 * width):
        for row in range(first, first + width):
            upper, lower = np.uint64(row), np.uint64(row + width)
            moved = ((block[upper] >> shift) ^ block[lower]) & mask
            block[upper] ^= moved << shift
            block[lower] ^= moved


@kernel
def transposed(planes: Bits) -> Bits:
    """[plane, word of rows, column] to [plane, word of columns, row], 64 by 64 bits at a time."""
    count, row_words, columns = planes.shape
    turned = np.zeros((count, columns // 64, row_words * 64), np.uint64)
    block = np.zeros(64, np.uint64)
    for plane in range(count):
        for row_word in range(row_words):
            for column_word in range(columns // 64):
                for bit in range(64):
                    block[bit] = planes[plane, row_word, np.uint64(64 * column_word + bit)]
                width, low_halves = 32, 0xFFFFFFFF
                for _ in range(6):
                    _swap_quadrants(block, width, low_halves)
                    width //= 2
                    low_halves ^= low_halves << width
                for bit in range(64):
                    turned[plane, column_word, np.uint64(64 * row_word + bit)] = block[bit]
    return turned


@kernel
def dosage_planes(by_chromosome: Bits, offsets: Counts, levels: int) -> Bits:
    """[plane, word of SNPs, individual]. Plane k is set where the dosage exceeds k.

    Dosages run from 0 to `levels` whatever the ploidy, so a haploid reads as a homozygote.
    An individual is missing at a SNP if any of its alleles is.
    """
    count, words, _ = by_chromosome.shape
    individuals = len(offsets) - 1
    planes = np.zeros((levels + count - 1, words, (individuals + 63) // 64 * 64), np.uint64)
    for word in range(words):
        for individual in range(individuals):
            first, last = offsets[individual], offsets[individual + 1]
            missing = np.uint64(0)
            if count > 1:
                for chromosome in range(first, last):
                    missing |= by_chromosome[1, word, chromosome]
                planes[levels, word, individual] = missing
            chromosome = first
            for _ in range(levels):
                carried = by_chromosome[0, word, chromosome] & ~missing
                for level in range(levels - 1, 0, -1):
                    planes[level, word, individual] |= planes[level - 1, word, individual] & carried
                planes[0, word, individual] |= carried
                chromosome = chromosome + 1 if chromosome + 1 < last else first
    return planes
