"""Kinds of kernel, and the random numbers that they draw."""

from typing import Any

import numpy as np

from shic import kernel

# Without Numba's runtime a kernel cannot allocate, but it passes arrays without counting
# references, which would otherwise cost more than the events themselves.
entry_point = kernel(_nrt=False, no_cfunc_wrapper=True)
helper = kernel(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True)
inlined = kernel(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)

Record = Any
"""One element of a structured array."""

STREAM_STEP = np.uint64(0x9E3779B97F4A7C15)


@inlined
def uniform_at(counter: np.uint64) -> float:
    """SplitMix64's number in [0, 1) for a counter that advances by `STREAM_STEP`."""
    mixed = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(mixed >> np.uint64(11))) * 2.0**-53


@inlined
def uniform(state: Record) -> float:
    state.counter += STREAM_STEP
    return uniform_at(state.counter)


@inlined
def exponential(state: Record) -> float:
    return -np.log(1.0 - uniform(state))


def new_counter(rng: np.random.Generator) -> np.uint64:
    return np.uint64(rng.bit_generator.random_raw())
