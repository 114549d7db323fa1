"""Groups of haplotypes or diplotypes that may be identical, when some calls are missing."""

import numpy as np

from shic import Bits, kernel
from shic_stats.kernels import Counts, step
from shic_stats.kernels.groups import column_hashes, scrambled
from shic_stats.kernels.lanes import WIDTH, load, repeated, store

_SCREENED_WORDS = 3


@kernel
def _add_weights_of_set_bits(sums: Bits, planes: Bits, plane: int, weights: Bits) -> None:
    """To each column's sum, add the weight of each row whose bit is set."""
    for first in range(0, planes.shape[2], WIDTH):
        total = load(sums, (first,))
        for word in range(planes.shape[1]):
            bits = load(planes, (plane, word, first))
            for bit in range(64):
                total += (repeated(0) - ((bits >> bit) & 1)) & weights[np.uint64(64 * word + bit)]
        store(sums, (first,), total)


@kernel
def fingerprints(by_snp: Bits, by_carrier: Bits, snps: int, carriers: int) -> Bits:
    """A hash of each carrier's calls that depends on neither sample order nor allele labels.

    A carrier is first known by its gaps. A genotype at a SNP is then known by the sum of its
    carriers' hashes, and a carrier by the sum of its genotypes'.
    """
    missing, padded_snps = len(by_snp) - 1, by_snp.shape[2]
    marks = column_hashes(by_carrier[missing:], by_carrier.shape[2])
    everyone = common = np.uint64(0)
    for carrier in range(carriers):
        everyone += marks[carrier]
    sums = np.zeros((len(by_snp), padded_snps), np.uint64)
    for plane in range(len(by_snp)):
        _add_weights_of_set_bits(sums[plane], by_snp, plane, marks)
    # Each plane's sum becomes what being in that plane adds to a carrier's hash.
    for snp in range(snps):
        usual = lower = scrambled(everyone - sums[0, snp] - sums[missing, snp] + np.uint64(snp))
        common += usual
        for level in range(missing):
            higher = sums[level + 1, snp] if level + 1 < missing else np.uint64(0)
            genotype = scrambled(sums[level, snp] - higher + np.uint64(snp))
            sums[level, snp], lower = genotype - lower, genotype
        sums[missing, snp] = scrambled(sums[missing, snp] + np.uint64(snp)) - usual
    prints = np.zeros(len(marks), np.uint64)
    for carrier in range(carriers):
        prints[carrier] = common
    for plane in range(len(by_snp)):
        _add_weights_of_set_bits(prints, by_carrier, plane, sums[plane])
    return prints


@step
def _agrees(planes: Bits, carrier: int, known: Bits, group: int, first_word: int) -> bool:
    missing = len(planes) - 1
    for word in range(first_word, planes.shape[1]):
        both = ~planes[missing, word, carrier] & known[missing, word, group]
        for plane in range(missing):
            if (planes[plane, word, carrier] ^ known[plane, word, group]) & both:
                return False
    return True


@kernel
def compatible_groups(planes: Bits, order: Counts) -> Counts:
    """Group sizes, followed by zeros. `planes` is `Calls.by_carrier`.

    In `order`, each carrier joins the largest group that it does not contradict, and fills the
    gaps in that group's sequence.
    """
    count, words, _ = planes.shape
    missing = count - 1
    # As `planes`, for groups, but the last plane marks the calls that are not missing.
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
