"""Draw which calls are missing."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from shic.base.jit import kernel
from shic.data.genotypes import Bits, Samples

_LEVELS = 2**16


def draw_called(
    rng: np.random.Generator, samples: Samples, rates: NDArray[np.float64], kinds: NDArray[np.int64]
) -> Bits:
    """Individual i lacks a call at SNP j with probability `rates[kinds[j], i]`."""
    calls = len(kinds) * len(samples)
    noise = rng.bit_generator.random_raw(calls // 4 + 1).view(np.uint16)[:calls]
    thresholds = np.clip(np.rint(rates * _LEVELS), 0, _LEVELS).astype(np.uint32)
    called = np.zeros((len(kinds), -(-samples.chromosomes // 64)), np.uint64)
    _set_called(called, noise.reshape(len(kinds), len(samples)), thresholds, kinds, samples.offsets)
    return called


@kernel
def _set_called(
    called: Bits,
    noise: NDArray[np.uint16],
    thresholds: NDArray[np.uint32],
    kinds: NDArray[np.int64],
    offsets: NDArray[np.int64],
) -> None:
    masks = np.empty(noise.shape[1], np.uint64)
    first = 0
    for word in range(called.shape[1]):
        while offsets[first + 1] <= 64 * word:
            first += 1
        members = 0
        while first + members < noise.shape[1] and offsets[first + members] < 64 * (word + 1):
            masks[members] = 0
            for chromosome in range(offsets[first + members], offsets[first + members + 1]):
                if chromosome // 64 == word:
                    masks[members] |= np.uint64(1) << np.uint64(chromosome % 64)
            members += 1
        for snp in range(len(kinds)):
            draws, limits = noise[snp, first:], thresholds[kinds[snp], first:]
            bits = np.uint64(0)
            for member in range(members):
                bits |= masks[member] * np.uint64(draws[member] >= limits[member])
            called[snp, word] = bits
