"""One read of each call, as in pseudo-haploid data."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Bits, Samples, pack_bits
from shic.utils.jit import kernel


def pseudo_haploids(
    rng: np.random.Generator,
    alleles: Bits,
    samples: Samples,
    chosen: NDArray[np.int64] | None = None,
) -> Bits:
    """Each haploid's own allele or its partner's. The partners follow the sample in `alleles`.

    With `chosen`, only the individuals at those places have partners.
    """
    targets = samples.offsets[:-1][samples.ploidies == 1 if chosen is None else chosen]
    own = pack_bits(np.ones((1, samples.chromosomes)))
    drawn = alleles[:, : own.shape[1]] & own
    coins = rng.bit_generator.random_raw(drawn.shape)
    _take_from_partners(drawn, alleles, samples.chromosomes, targets, coins)
    return drawn


@kernel
def _take_from_partners(
    drawn: Bits, alleles: Bits, first_partner: int, targets: NDArray[np.int64], coins: Bits
) -> None:
    for site in range(len(drawn)):
        for rank in range(len(targets)):
            partner, word, bit = first_partner + rank, targets[rank] >> 6, targets[rank] & 63
            wanted = (alleles[site, partner >> 6] >> np.uint64(partner & 63)) << np.uint64(bit)
            tails = ~coins[site, word] & (np.uint64(1) << np.uint64(bit))
            drawn[site, word] ^= (drawn[site, word] ^ wanted) & tails
