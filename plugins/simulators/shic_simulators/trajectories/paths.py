"""The selected allele's frequency through time, for either form of selection."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shic import Scenario, SharedSweep, ShicError, Sweep, Trajectory, unknown_name
from shic_simulators.history import Floats, ancestral_line, deme_numbers, history_of
from shic_simulators.trajectories.backward import Rise, trace_back
from shic_simulators.trajectories.favoured import favoured_in
from shic_simulators.trajectories.forward import Spread, drift_forward, sweep_forward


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
        path = _sweep_path(scenario, selection, rng)
        for shared in selection.shared_with:
            path = _repeated(path, scenario, favoured_in(scenario, selection).line, shared)
        return path
    return _checked_path(selection.sampler(rng, scenario), numbers)


def _sweep_path(scenario: Scenario, sweep: Sweep, rng: np.random.Generator) -> Path:
    """Built from rows of an age and the frequencies that follow it, oldest first."""
    spread = _spread(scenario, sweep)
    graph = scenario.demography
    stays_in_line = len(graph.demes) == 1 or graph.metadata.get("sweeps_ignore_pulses")
    if stays_in_line and not sweep.recurrent_mutation_rate:
        rows = _traced_back(spread, sweep.end_time, sweep.s, sweep.final_frequency, rng)
    else:
        rows = sweep_forward(spread, float(sweep.end_time), rng)
        if spread.start_frequency:
            standing = _traced_back(spread, rows[0, 0], 0, spread.start_frequency, rng)
            rows = np.vstack([standing[:-1], rows])
    if rows[-1, 0] > 0 and rows[-1, 1:].min() < 1:
        rows = np.vstack([rows[:-1], drift_forward(spread, rows[-1], rng)])
    if rows[-1, 0] > 0:
        rows[-1, 1:] = rows[-1, 1:].max()  # Fixed or lost, in demes that are founded later too.
    # A row of age 0 lasts no time, and the one before it is a stride out of date.
    if rows[-1, 0] == 0 and len(rows) > 1:
        rows[-1, 0] = rows[-2, 0] * 1e-9
    return Path(rows[::-1, 0], rows[::-1, 1:])


def _repeated(path: Path, scenario: Scenario, line: NDArray[np.int64], shared: SharedSweep) -> Path:
    """With the frequencies along `line` in another deme too, for as long as that is apart."""
    history = history_of(scenario.demography)
    ends = np.union1d(np.append(path.ends, history.ends), path.ends - shared.delay)
    ends = ends[(ends > 0) & (ends <= path.ends[-1])]
    ages = ends - np.diff(ends, prepend=0) / 2
    known = np.vstack([path.frequencies, np.zeros(path.frequencies.shape[1])])
    frequencies, earlier = known[path.ends.searchsorted(ages)], ages + shared.delay
    copied = known[path.ends.searchsorted(earlier), line[history.ends.searchsorted(earlier)]]
    steps = history.ends.searchsorted(ages)
    demes = ancestral_line(scenario.demography, shared.deme)[steps]
    if shared.own_origin:
        copied[-1] = 0
    else:  # One copy waits until the allele's origin, where all carriers meet.
        copied = np.where(earlier > path.ends[-1], 1 / history.copies[steps, demes], copied)
    apart = np.flatnonzero(demes != line[steps])
    frequencies[apart, demes[apart]] = copied[apart]
    return Path(ends, frequencies)


def _spread(scenario: Scenario, sweep: Sweep) -> Spread:
    history, favoured = history_of(scenario.demography), favoured_in(scenario, sweep)
    standing = float(sweep.start_frequency or 0)
    most_copies = standing * favoured.copies[history.step_at(sweep.end_time) :].max()
    return Spread(
        history=history,
        line=favoured.line,
        s=np.where(favoured.where, float(sweep.s), 0.0),
        goals=favoured.goals(sweep),
        start_frequency=standing if most_copies > 1 else 0.0,
        mutation_rate=float(sweep.recurrent_mutation_rate),
    )


def _traced_back(
    spread: Spread, age: float, s: float, frequency: float, rng: np.random.Generator
) -> Floats:
    """The rows from the allele's origin until it had `frequency` at `age`, along its line."""
    history, copies = spread.history, spread.history.copies_along(spread.line)
    rise = Rise(
        history.ends, copies, float(age), float(s), spread.start_frequency, float(frequency)
    )
    ends, frequencies = trace_back(rise, rng)
    ages = np.append(age, ends)
    rows = np.zeros((len(ages), 1 + history.copies.shape[1]))
    demes = spread.line[history.ends.searchsorted(ages)]
    rows[:, 0], rows[np.arange(len(ages)), 1 + demes] = ages, np.append(frequency, frequencies)
    return rows[::-1]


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
