"""The selected allele's frequency through time, for either form of selection."""

from typing import NamedTuple

import numpy as np

from shic import Scenario, ShicError, Sweep, Trajectory, unknown_name
from shic_simulators.history import Floats, deme_numbers, history_of
from shic_simulators.trajectories.backward import Rise, trace_back


class Path(NamedTuple):
    ends: Floats
    """The older end of each step. The first step begins today."""
    frequencies: Floats
    """By step and deme."""
    single_origin: bool = True


def draw_path(scenario: Scenario, rng: np.random.Generator) -> Path:
    selection, numbers = scenario.selection, deme_numbers(scenario.demography)
    if selection is None:
        return Path(np.empty(0), np.empty((0, len(numbers))))
    if isinstance(selection, Sweep):
        return _sweep_path(scenario, selection, rng)
    return _checked_path(selection.sampler(rng, scenario), numbers)


def _sweep_path(scenario: Scenario, sweep: Sweep, rng: np.random.Generator) -> Path:
    history = history_of(scenario.demography)
    rise = Rise(
        history.ends,
        history.copies[:, 0].copy(),
        *map(float, (sweep.end_time, sweep.s, sweep.start_frequency or 0, sweep.final_frequency)),
    )
    ends, frequencies = trace_back(rise, rng)
    return Path(np.append(rise.age, ends), np.append(rise.final_frequency, frequencies)[:, None])


def _checked_path(trajectory: Trajectory, numbers: dict[str, int]) -> Path:
    ages = np.asarray(trajectory.ages, np.float64)
    if ages.ndim != 1 or len(ages) < 2 or ages[0] != 0 or not (ages[1:] >= ages[:-1]).all():
        raise ShicError("A trajectory's ages must start at 0 and increase. Mend its sampler.")
    frequencies = np.zeros((len(ages) - 1, len(numbers)))
    for deme, given in trajectory.frequencies.items():
        values = np.asarray(given, np.float64)
        if deme not in numbers:
            raise unknown_name("deme in a trajectory", deme, numbers)
        if values.shape != (len(ages) - 1,) or not ((values >= 0) & (values <= 1)).all():
            raise ShicError(
                f"A trajectory with {len(ages)} ages needs {len(ages) - 1} frequencies from 0 to 1 "
                f"for the deme '{deme}'. Mend its sampler."
            )
        frequencies[:, numbers[deme]] = values
    return Path(ages[1:], frequencies, bool(trajectory.single_origin))
