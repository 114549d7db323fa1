"""The runs of SNPs over which two chromosomes with the same allele agree, for iHS and nSL.

`calls` is SNPs by chromosomes: 0, 1, or -1 if missing. A run ends at the present SNP, and starts
just after the pair's last difference. `starts[s]` counts the pairs whose run starts at SNP s.
Results are [SNP, allele, one of `AREA` and `LENGTH`], and NaN where an allele has no pair.
"""

import numpy as np
from numpy.typing import NDArray

from shic import kernel
from shic_stats.kernels import Counts, Floats, step

AREA, LENGTH = range(2)
"""The integral of haplotype homozygosity over `spacings`, and the mean number of SNPs in a run."""

_PAIRS_TO_EACH_UNBROKEN = 20
"""The area ends where homozygosity has fallen to 5%."""


@step
def _summary(
    starts: Counts, all_starts: int, snp: int, carriers: int, spacings: Floats
) -> tuple[float, float]:
    """`AREA` and `LENGTH`. `all_starts` is the sum over pairs of the start of their run."""
    pairs = unbroken = carriers * (carriers - 1) // 2
    area, too_few = 0.0, pairs // _PAIRS_TO_EACH_UNBROKEN
    for start in range(snp, 0, -1):
        if unbroken <= too_few:
            break
        breaking = starts[np.uint64(start)]
        area += spacings[np.uint64(start - 1)] * (2 * unbroken - breaking)
        unbroken -= breaking
    return area / (2 * pairs), snp + 1 - all_starts / pairs


@step
def _count_starts(starts: Counts, divergence: Counts, first: int, last: int, stack: Counts) -> int:
    """Of the chromosomes ranked from `first` up to `last`, and give the sum of the starts.

    A pair's run starts at the latest divergence between them. The stack has those still unbeaten.
    """
    all_starts, depth, stack[0] = 0, 0, first
    for rank in range(first + 1, last + 1):
        while depth and (rank == last or divergence[stack[depth]] <= divergence[rank]):
            latest = stack[depth]
            depth -= 1
            pairs = (latest - stack[depth]) * (rank - latest)
            starts[divergence[latest]] += pairs
            all_starts += divergence[latest] * pairs
        depth += 1
        stack[depth] = rank
    return all_starts


@kernel
def fill_by_sorting(results: Floats, calls: NDArray[np.int8], spacings: Floats) -> None:
    """For complete calls, in linear time, by the positional Burrows-Wheeler transform.

    Chromosomes are kept in order of their reversed sequences. `divergence` is the start of each
    one's run with the one before it.
    """
    snps, chromosomes = calls.shape
    order, divergence = np.zeros(chromosomes, np.int64), np.zeros(chromosomes, np.int64)
    new_order, new_divergence = np.zeros(chromosomes, np.int64), np.zeros(chromosomes, np.int64)
    starts, stack = np.zeros(snps, np.int64), np.zeros(chromosomes + 1, np.int64)
    for chromosome in range(chromosomes):
        order[chromosome] = chromosome
    for snp in range(snps):
        first = 0
        for allele in range(2):
            last, latest = first, snp + 1
            for rank in range(chromosomes):
                latest = divergence[rank] if divergence[rank] > latest else latest
                if calls[snp, order[rank]] == allele:
                    new_order[last], new_divergence[last] = order[rank], latest
                    last, latest = last + 1, 0
            all_starts = _count_starts(starts, new_divergence, first, last, stack)
            area, length = _summary(starts, all_starts, snp, last - first, spacings)
            results[snp, allele, AREA], results[snp, allele, LENGTH] = area, length
            for rank in range(first + 1, last):
                starts[new_divergence[rank]] = 0
            first = last
        order, new_order, divergence, new_divergence = new_order, order, new_divergence, divergence


@kernel
def fill_by_pairs(results: Floats, calls: NDArray[np.int8], spacings: Floats) -> None:
    """For missing calls, which agree with both alleles, so that chromosomes have no order."""
    snps, chromosomes = calls.shape
    pair_starts = np.zeros(chromosomes * (chromosomes - 1) // 2, np.uint32)
    starts, carriers = np.zeros(snps, np.int64), np.zeros(chromosomes, np.uint64)
    for snp in range(snps):
        for allele in range(2):
            found = all_starts = 0
            for chromosome in range(chromosomes):
                if calls[snp, chromosome] != allele:
                    continue
                row = np.uint64(chromosome * (chromosome - 1) // 2)
                for index in range(found):
                    start = pair_starts[row + carriers[index]]
                    starts[start] += 1
                    all_starts += start
                for other in range(np.uint64(chromosome)):
                    if calls[snp, other] == 1 - allele:
                        pair_starts[row + other] = snp + 1
                carriers[found] = chromosome
                found += 1
            area, length = _summary(starts, all_starts, snp, found, spacings)
            results[snp, allele, AREA], results[snp, allele, LENGTH] = area, length
            for passed in range(snp + 1):
                starts[passed] = 0
