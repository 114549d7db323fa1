"""Changes to whole individuals, made on packed rows."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Bits, Samples, pack_bits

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


def with_switch_errors(
    rng: np.random.Generator, alleles: Bits, samples: Samples, rate: float
) -> Bits:
    """With each diploid's two chromosomes changing places at random SNPs."""
    firsts = samples.offsets[:-1][samples.ploidies == 2]
    is_swapped = np.bitwise_xor.accumulate(random_bits(rng, alleles, firsts, rate), axis=0)
    seconds = _moved_down(alleles & _moved_up(is_swapped))
    changing = alleles & is_swapped ^ seconds
    return alleles ^ changing ^ _moved_up(changing)


def random_bits(
    rng: np.random.Generator, like: Bits, chromosomes: NDArray[np.int64], rate: float
) -> Bits:
    """Rows like those of `like`, in which each of `chromosomes` is set at a low rate."""
    bits = np.zeros_like(like)
    if count := rng.poisson(rate * len(like) * len(chromosomes)):
        words, places = np.divmod(rng.choice(chromosomes, count), 64)
        rows = rng.integers(len(like), size=count)
        np.bitwise_or.at(bits, (rows, words), _ONE << places.astype(np.uint64))
    return bits
