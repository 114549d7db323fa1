"""The tracts that pairs of chromosomes share from a point. The planes are those of `Calls`."""

import numpy as np

from shic import Bits, kernel
from shic_stats.kernels import Counts, step
from shic_stats.kernels.lanes import WIDTH, Lanes, lane_sum, load, popcounts, repeated
from shic_stats.kernels.packing import lowest_bits

_SNPS_BETWEEN_CHECKS = 16


@step
def _flags(by_carrier: Bits, plane: int, snp: int, first: int) -> Lanes:
    """All bits set for each of a block of chromosomes that is in the plane at the SNP."""
    return repeated(0) - ((load(by_carrier, (plane, snp >> 6, first)) >> (snp & 63)) & 1)


@step
def _walk(
    by_snp: Bits, by_carrier: Bits, word: int, first: int, alike: Lanes, snps: Counts, bases: Counts
) -> int:
    """Over the pairs of each lane's chromosome with those of `word` that are set in `alike`."""
    total = repeated(0)
    for walked in range(len(snps)):
        snp = snps[walked]
        agreeing = _flags(by_carrier, 0, snp, first) ^ ~by_snp[0, word, snp]
        if len(by_snp) > 1:
            agreeing |= _flags(by_carrier, 1, snp, first) | by_snp[1, word, snp]
        alike &= agreeing
        total += popcounts(alike) * bases[walked]
        if (walked + 1) % _SNPS_BETWEEN_CHECKS == 0 and lane_sum(popcounts(alike)) == 0:
            break
    return lane_sum(total)


@kernel
def shared_bases(by_snp: Bits, by_carrier: Bits, carriers: int, snps: Counts, bases: Counts) -> int:
    """Summed over pairs, which gain the `bases` of each of `snps` until they first differ."""
    total, earlier = 0, np.zeros(WIDTH, np.uint64)
    for first in range(0, carriers, WIDTH):
        for word in range(first // 64 + 1):
            for lane in range(WIDTH):
                carrier = first + lane
                earlier[lane] = lowest_bits(carrier - 64 * word if carrier < carriers else 0)
            total += _walk(by_snp, by_carrier, word, first, load(earlier, (0,)), snps, bases)
    return total
