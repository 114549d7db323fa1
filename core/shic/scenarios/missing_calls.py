"""Draw which calls are missing."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Bits, Samples
from shic.utils.jit import kernel

LEVELS = 2**16 - 1


def draw_called(
    rng: np.random.Generator, samples: Samples, rates: NDArray[np.float64], kinds: NDArray[np.int64]
) -> Bits:
    """Individual i lacks a call at SNP j with probability `rates[kinds[j], i]`."""
    firsts, masks = _individuals_by_word(samples)
    thresholds = np.zeros((len(rates), len(samples) + masks.shape[1]), np.uint16)
    thresholds[:, : len(samples)] = np.clip(np.rint(rates * LEVELS), 0, LEVELS)
    noise, starts = shuffled_levels(thresholds.shape[1]), rng.integers(LEVELS, size=len(kinds))
    called = np.empty((len(kinds), len(masks)), np.uint64)
    _set_called(called, noise, starts, thresholds, kinds, firsts, masks)
    return called


@lru_cache(maxsize=8)
def shuffled_levels(run: int) -> NDArray[np.uint16]:
    """Each level once, and then again far enough that `run` of them can start anywhere.

    A SNP reads one run from a random start, which is ten times as quick as a draw for each call.
    """
    return np.resize(np.random.default_rng(0).permutation(LEVELS), LEVELS + run).astype(np.uint16)


@lru_cache(maxsize=8)
def _individuals_by_word(samples: Samples) -> tuple[NDArray[np.int64], Bits]:
    """Each word's first individual, and the bits in that word of it and of those that follow."""
    words, bits = np.divmod(np.arange(samples.chromosomes), 64)
    owners = np.repeat(np.arange(len(samples)), samples.ploidies)
    firsts = owners[::64].copy()
    members = owners - firsts[words]
    masks = np.zeros((len(firsts), members.max() + 1), np.uint64)
    np.bitwise_or.at(masks, (words, members), np.uint64(1) << bits.astype(np.uint64))
    return firsts, masks


@kernel
def _set_called(
    called: Bits,
    noise: NDArray[np.uint16],
    starts: NDArray[np.int64],
    thresholds: NDArray[np.uint16],
    kinds: NDArray[np.int64],
    firsts: NDArray[np.int64],
    masks: Bits,
) -> None:
    for snp in range(len(called)):
        for word in range(len(masks)):
            draws = noise[starts[snp] + firsts[word] :]
            limits, members = thresholds[kinds[snp], firsts[word] :], masks[word]
            bits = np.uint64(0)
            for member in range(len(members)):
                bits |= members[member] * np.uint64(draws[member] >= limits[member])
            called[snp, word] = bits
