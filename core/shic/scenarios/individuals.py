"""Changes to whole individuals, made on packed rows."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Bits, Samples, pack_bits
from shic.utils.jit import kernel

_ONE, _TOP = np.uint64(1), np.uint64(63)


def _moved_up(bits: Bits) -> Bits:
    """Each chromosome's bit, in the place of the next. The last of a row must be 0."""
    flat = bits.ravel()
    moved = flat << _ONE
    moved[1:] |= flat[:-1] >> _TOP
    return moved.reshape(bits.shape)


def _moved_down(bits: Bits) -> Bits:
    """The inverse of `_moved_up`. The first of a row must be 0."""
    flat = bits.ravel()
    moved = flat >> _ONE
    moved[:-1] |= flat[1:] << _TOP
    return moved.reshape(bits.shape)


def _repeated(row: NDArray[np.bool_], snps: int) -> Bits:
    # NumPy is slow to broadcast along a short last axis.
    return np.repeat(pack_bits([row]), snps, axis=0)


@lru_cache(maxsize=32)
def _ranks(samples: Samples) -> NDArray[np.int64]:
    """Each chromosome's place within its individual."""
    return np.arange(samples.chromosomes) - np.repeat(samples.offsets[:-1], samples.ploidies)


def made_homozygous(alleles: Bits, samples: Samples, chosen: NDArray[np.bool_]) -> Bits:
    """With each chosen individual's first chromosome copied over its others."""
    ranks = _ranks(samples) * np.repeat(chosen, samples.ploidies)
    for rank in range(1, ranks.max() + 1):
        targets = _repeated(ranks == rank, len(alleles))
        alleles = alleles & ~targets | _moved_up(alleles & _moved_down(targets))
    return alleles


def without_phase(alleles: Bits, samples: Samples) -> Bits:
    """With each individual's set alleles last, as in 0/1, by an odd-even transposition sort."""
    ranks = _ranks(samples)
    for step in range(samples.ploidies.max()):
        later = (ranks > 0) & (ranks % 2 != step % 2)
        if later.any():
            vacant = ~alleles & _repeated(later, len(alleles))
            leaving = alleles & _moved_down(vacant)
            alleles = alleles ^ leaving | _moved_up(leaving)
    return alleles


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
            tails = ~coins[site, word] & (_ONE << np.uint64(bit))
            drawn[site, word] ^= (drawn[site, word] ^ wanted) & tails
