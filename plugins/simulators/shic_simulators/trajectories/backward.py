"""The trajectory of one mutation in one population, traced back from a known frequency.

Each path follows the diffusion conditioned on loss, which is exact while the size is constant.
Where it changes, a path is chosen among many by its likelihood under the forward process.
"""

from typing import NamedTuple

import numpy as np

from shic_simulators.compiled import entry_point, inlined
from shic_simulators.history import Floats
from shic_simulators.random_numbers import COUNTER_STEP, bits_at, new_counter

_DRIFT_PER_STEP = 0.15
_SELECTION_PER_STEP = 0.04
_SHORTEST_DRIFT_STEP = 0.05
_TANH_IS_ONE = 8
_EFFECTIVE_PATHS = 24
_MOST_PATHS = 2000


class Rise(NamedTuple):
    """An allele that was at `final_frequency` at `age`, favoured above `start_frequency`."""

    step_ends: Floats
    copies: Floats
    age: float
    s: float
    start_frequency: float
    final_frequency: float


def trace_back(rise: Rise, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The older end of each step, from `rise.age` back to the origin, and its frequency."""
    constant = len(rise.step_ends) == 1 or rise.step_ends[-2] <= rise.age
    nowhere = np.empty((2, 0))
    total = squares = 0.0
    for _ in range(1 if constant else _MOST_PATHS):
        counter = new_counter(rng)
        steps, weight = _walk(rise, counter, nowhere)
        total, squares = total + weight, squares + weight**2
        if rng.random() * total <= weight:
            chosen, path = counter, np.empty((2, steps))
        if total**2 >= _EFFECTIVE_PATHS * squares:
            break
    _walk(rise, chosen, path)
    return path[0], path[1]


@entry_point
def _walk(rise: Rise, counter: np.uint64, path: Floats) -> tuple[int, float]:
    """Gives a path's number of steps and its weight. Writes it to `path` if there is room."""
    era = steps = 0
    while rise.step_ends[era] <= rise.age:
        era += 1
    age, s, weight = rise.age, rise.s, 1.0
    frequency = min(rise.final_frequency, 1 - 0.5 / rise.copies[era])
    while frequency * rise.copies[era] > 1:
        copies = rise.copies[era]
        end = min(age + _step_length(frequency, s, copies), rise.step_ends[era])
        counter += COUNTER_STEP
        upward = np.int64(bits_at(counter)) >= 0
        earlier = _step_back(frequency, s * copies, (end - age) / copies, upward)
        if s > 0 and earlier <= rise.start_frequency:
            earlier = rise.start_frequency
            weight *= _advantage(s * copies, earlier)
            s = 0.0
        if steps < path.shape[1]:
            path[0, steps], path[1, steps] = end, (frequency + earlier) / 2
        age, frequency, steps = end, earlier, steps + 1
        if age == rise.step_ends[era]:
            era += 1
            weight *= _advantage(s * copies, frequency)
            weight /= _advantage(s * rise.copies[era], frequency)
    # New mutations arise in proportion to the size.
    return steps, weight * _advantage(s * rise.copies[era], frequency) * rise.copies[era]


@inlined
def _step_length(frequency: float, s: float, copies: float) -> float:
    rarer_copies = min(frequency, 1 - frequency) * copies
    for_drift = max(_DRIFT_PER_STEP**2 * rarer_copies, _SHORTEST_DRIFT_STEP)
    return min(for_drift, _SELECTION_PER_STEP / s) if s > 0 else for_drift


@inlined
def _step_back(p: float, alpha: float, duration: float, upward: bool) -> float:
    """The frequency `duration` × 2N generations earlier, reflected at 1.

    Its mean falls by p αq coth(αq) in unit time, and `curvature` takes that at the step's middle.
    """
    q = 1 - p
    pull = alpha * q
    if pull < _TANH_IS_ONE:
        pull = pull / np.tanh(pull) if pull > 1e-4 else 1.0
    curvature = 1 - 0.5 * alpha * duration * (q - p)
    noise = np.sqrt(p * q * duration) * (2 * upward - 1)
    earlier = p - p * pull * duration * curvature + noise
    return max(1 - abs(1 - earlier), 0.0)


@inlined
def _advantage(alpha: float, frequency: float) -> float:
    """The forward process's likelihood over the backward one's, as a potential at a frequency."""
    strength = 2 * alpha * (1 - frequency)
    return strength / -np.expm1(-strength) if strength > 0 else 1.0
