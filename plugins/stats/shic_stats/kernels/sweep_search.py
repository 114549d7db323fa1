"""The search for the position and decay rate at which a sweep is likeliest.

Rates double from step to step, and a table's columns are octaves of rate times distance. So one
SNP's log ratios under all the rates lie side by side, and are added as one vector.
"""

import numpy as np
from numpy.typing import NDArray

from shic import kernel

RATES = 32
"""The rates tried are 2**LOWEST_RATE per length of the region, and its doublings."""
LOWEST_RATE = -14
NEAREST = -24
"""The exponent of the least distance told apart, as a share of the region's length."""
STEPS_IN_OCTAVE = 16
OCTAVES = 64
ROW = STEPS_IN_OCTAVE * OCTAVES

_NEAREST_DISTANCE = np.float32(2.0**NEAREST)
_MANTISSA_BITS, _EXPONENT_BIAS = 23, 127
_BITS_BELOW_A_STEP = _MANTISSA_BITS - int(np.log2(STEPS_IN_OCTAVE))
_REFINED_POSITIONS = 6
_REFINED_STEPS = 8


def tabulated_products() -> NDArray[np.float64]:
    """Rate times distance at each entry of a row: [step within the octave, octave]."""
    mantissas = 1 + (np.arange(STEPS_IN_OCTAVE) + 0.5) / STEPS_IN_OCTAVE
    return np.outer(mantissas, 2.0 ** (np.arange(OCTAVES) + NEAREST + LOWEST_RATE)).ravel()


@kernel(fastmath=True)
def _best_over_rates(
    table: NDArray[np.float32],
    rows: NDArray[np.int32],
    points: NDArray[np.float32],
    position: float,
    stretch: float,
    starts: NDArray[np.uint32],
    sums: NDArray[np.float32],
) -> float:
    """`starts` is padded with zeros to a multiple of four, and the table's first row is zero."""
    for snp in range(len(points)):
        distance = abs(points[snp] - np.float32(position)) * np.float32(stretch)
        # A float's exponent and leading bits are its logarithm, as finely as the table needs.
        bits = np.float32(distance + _NEAREST_DISTANCE).view(np.int32)
        step = (bits >> _BITS_BELOW_A_STEP) & (STEPS_IN_OCTAVE - 1)
        octave = (bits >> _MANTISSA_BITS) - _EXPONENT_BIAS - NEAREST
        starts[snp] = rows[snp] + step * OCTAVES + octave
    for rate in range(RATES):
        sums[rate] = 0
    for block in range(len(starts) // 4):
        a, b = starts[4 * block], starts[4 * block + 1]
        c, d = starts[4 * block + 2], starts[4 * block + 3]
        for rate in range(np.uint64(RATES)):
            sums[rate] += table[a + rate] + table[b + rate] + table[c + rate] + table[d + rate]
    best = 0.0
    for value in sums:
        best = value if value > best else best
    return best


@kernel
def best_log_ratio(
    table: NDArray[np.float32], rows: NDArray[np.int32], points: NDArray[np.float32], positions: int
) -> float:
    """Over evenly spaced positions from 0 to 1. `rows` has each SNP's offset in `table`."""
    starts, sums = np.zeros((len(points) + 3) // 4 * 4, np.uint32), np.zeros(RATES, np.float32)
    spacing, coarse = 1 / (positions - 1), np.zeros(positions)
    for place in range(positions):
        coarse[place] = _best_over_rates(table, rows, points, place * spacing, 1.0, starts, sums)
    best = 0.0
    for _ in range(_REFINED_POSITIONS):
        top = 0
        for place in range(positions):
            top = place if coarse[place] > coarse[top] else top
        coarse[top] = -1
        for step in range(_REFINED_STEPS):
            stretch = 2 ** (step / _REFINED_STEPS)
            found = _best_over_rates(table, rows, points, top * spacing, stretch, starts, sums)
            best = found if found > best else best
    return best
