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

ORDER, DIVERGENCE = range(2)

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
def count_starts(starts: Counts, divergence: Counts, first: int, last: int, stack: Counts) -> int:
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
def unsorted(chromosomes: int) -> Counts:
    """Ranks before and after a SNP, for `sort_carriers`, which writes one place past the last."""
    ranks = np.zeros((2, 2, chromosomes + 1), np.int64)
    for chromosome in range(chromosomes):
        ranks[0, ORDER, chromosome] = chromosome
    return ranks


@step
def sort_carriers(
    row: NDArray[np.int8], call: int, snp: int, before: Counts, after: Counts, first: int
) -> int:
    """Give those with this call the ranks from `first` in `after`, and return the next rank.

    This is a step of the positional Burrows-Wheeler transform, for complete calls. Ranks hold the
    `ORDER` of the reversed sequences, and each one's `DIVERGENCE`: the start of its run with the
    one before it.
    """
    last, latest = np.uint64(first), snp + 1
    for rank in range(np.uint64(len(row))):
        chromosome, latest = before[ORDER, rank], max(before[DIVERGENCE, rank], latest)
        # The next carrier overwrites any other, which saves a branch that is hard to guess.
        after[ORDER, last], after[DIVERGENCE, last] = chromosome, latest
        carries = row[np.uint64(chromosome)] == call
        last += np.uint64(carries)
        latest *= not carries
    return np.int64(last)  # type: ignore[return-value]


@step
def pair_carriers(
    starts: Counts,
    row: NDArray[np.int8],
    call: int,
    snp: int,
    pair_starts: NDArray[np.uint32],
    carriers: NDArray[np.uint64],
) -> tuple[int, int]:
    """Count the runs of those with this call. Gives their number, and the sum of the starts.

    It is for missing calls, which agree with any, so that chromosomes have no order.
    """
    found = all_starts = 0
    for chromosome in range(len(row)):
        if row[chromosome] != call:
            continue
        pairs = np.uint64(chromosome * (chromosome - 1) // 2)
        for index in range(found):
            start = pair_starts[pairs + carriers[index]]
            starts[start] += 1
            all_starts += start
        for other in range(np.uint64(chromosome)):
            differs = (row[other] >= 0) & (row[other] != call)
            # Storing either way lets the loop use vector instructions.
            pair_starts[pairs + other] = snp + 1 if differs else pair_starts[pairs + other]
        carriers[found] = chromosome
        found += 1
    return found, all_starts


@kernel
def fill_by_sorting(results: Floats, calls: NDArray[np.int8], spacings: Floats) -> None:
    snps, chromosomes = calls.shape
    ranks = unsorted(chromosomes)
    before, after = ranks[0], ranks[1]
    starts, stack = np.zeros(snps, np.int64), np.zeros(chromosomes + 1, np.int64)
    for snp in range(snps):
        first, row = 0, calls[snp]
        for allele in range(2):
            last = sort_carriers(row, allele, snp, before, after, first)
            all_starts = count_starts(starts, after[DIVERGENCE], first, last, stack)
            area, length = _summary(starts, all_starts, snp, last - first, spacings)
            results[snp, allele, AREA], results[snp, allele, LENGTH] = area, length
            for rank in range(first + 1, last):
                starts[after[DIVERGENCE, rank]] = 0
            first = last
        before, after = after, before


@kernel
def fill_by_pairs(results: Floats, calls: NDArray[np.int8], spacings: Floats) -> None:
    snps, chromosomes = calls.shape
    pair_starts = np.zeros(chromosomes * (chromosomes - 1) // 2, np.uint32)
    starts, carriers = np.zeros(snps, np.int64), np.zeros(chromosomes, np.uint64)
    for snp in range(snps):
        row = calls[snp]
        for allele in range(2):
            found, all_starts = pair_carriers(starts, row, allele, snp, pair_starts, carriers)
            area, length = _summary(starts, all_starts, snp, found, spacings)
            results[snp, allele, AREA], results[snp, allele, LENGTH] = area, length
            for passed in range(snp + 1):
                starts[passed] = 0
