"""Random numbers inside kernels, by SplitMix64. A stream is a record with a `counter`."""

import numpy as np

from shic import lowest_set_bit
from shic_simulators.compiled import Record, inlined

COUNTER_STEP = np.uint64(0x9E3779B97F4A7C15)
_QUANTILES_OF_A_HALF_LIFE = -np.log(np.linspace(1, 0.5, 2**8 + 1))


def new_counter(rng: np.random.Generator) -> np.uint64:
    return np.uint64(rng.bit_generator.random_raw())


@inlined
def bits_at(counter: np.uint64) -> np.uint64:
    """The random word for a counter that advances by `COUNTER_STEP`."""
    mixed = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@inlined
def uniform(stream: Record) -> float:
    stream.counter += COUNTER_STEP
    return np.int64(bits_at(stream.counter) >> np.uint64(11)) * 2.0**-53


@inlined
def two_uint32(stream: Record) -> tuple[np.uint32, np.uint32]:
    stream.counter += COUNTER_STEP
    bits = bits_at(stream.counter)
    return np.uint32(bits >> np.uint64(32)), np.uint32(bits)


@inlined
def scaled_below(drawn: np.uint32, count: int) -> np.uint32:
    """One of `two_uint32`, as a whole number below `count`."""
    return np.uint32((np.uint64(drawn) * np.uint64(count)) >> np.uint64(32))


@inlined
def exponential(stream: Record) -> float:
    """Whole half-lives, and part of one from a table. Within 2e-6 of a logarithm, and faster."""
    share, coin_tosses = two_uint32(stream)
    row, between = share >> np.uint32(24), (np.int64(share) % 2**24) * 2.0**-24
    low, high = _QUANTILES_OF_A_HALF_LIFE[row], _QUANTILES_OF_A_HALF_LIFE[row + np.uint32(1)]
    return lowest_set_bit(np.uint64(coin_tosses)) * np.log(2.0) + low + between * (high - low)
