"""Trajectories by forward Wright–Fisher simulation, for what cannot be traced back.

That is migration, recurrent mutation, and drift after a sweep. One stride stands for several
generations of a population that is smaller by the same factor.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shic import ShicError, kernel, wright_fisher_step
from shic_simulators.history import Floats, History

_SELECTION_PER_STRIDE = 0.03
_DRIFT_PER_STRIDE = 0.004
_MIGRATION_PER_STRIDE = 0.1
_PILOTS = 8
_PILOT_STARTS = np.array([0.9, 1.1])
_STANDARD_SCORES = np.array([-3.0, 4.0])
"""The range of durations tried, measured by the pilots' spread."""
_END_TOLERANCE = 0.02
"""How far a sweep may end from its given time, as a share of its duration."""
_LONGEST_SWEEP = 50
"""In typical durations."""
_MOST_STRIDES = 30_000_000

# Unlike those of `compiled`, these keep Numba's runtime, which a Generator needs.
_helper = kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True)


class Spread(NamedTuple):
    """How an allele spreads, for each step of the history."""

    history: History
    line: NDArray[np.int64]
    """The deme in which it starts, and in which its frequency is judged."""
    s: Floats
    """By step and deme."""
    goals: Floats
    """The frequency that ends selection."""
    start_frequency: float
    mutation_rate: float


def sweep_forward(spread: Spread, end_time: float, rng: np.random.Generator) -> Floats:
    """Rows of an age and each deme's frequency, from the start to the end of selection.

    Starts are tried at random until a sweep ends on time.
    """
    history = spread.history
    step = history.step_at(end_time)
    s, copies = spread.s.max(), history.copies[step, spread.line[step]]
    typical = 2 * copies if s == 0 else min(2 * np.log(2 + copies * s) / s, 2 * copies)
    anytime = end_time - _LONGEST_SWEEP * typical, np.inf
    if step == len(history.ends) - 1:
        # Nothing changes any further back, so any sweep will do, moved to end on time.
        rows = _timed_sweep(_oldest_step(spread), end_time + np.array([0.0, 1.0]), anytime, rng)
        rows[:, 0] += end_time - rows[-1, 0]
        return rows
    logs = np.log(_pilot_durations(spread, end_time, typical, anytime, rng))
    starts = end_time + np.exp(logs.mean() + _STANDARD_SCORES * (logs.std() + _END_TOLERANCE))
    tolerance = max(_END_TOLERANCE * np.exp(logs.mean()), _strides(spread)[step] / 2)
    latest = max(end_time - tolerance, 0.0)
    return _timed_sweep(spread, starts, (latest, latest + 2 * tolerance), rng)


def drift_forward(spread: Spread, row: Floats, rng: np.random.Generator) -> Floats:
    """Rows like `row`, from it to the present, without selection. The last may be long."""
    neutral = spread._replace(s=np.zeros_like(spread.s), goals=np.full_like(spread.goals, np.inf))
    rows = _evolve(neutral, _strides(neutral), row[0], row[1:].copy(), 0.0, rng)
    return rows.reshape(-1, len(row))


def _pilot_durations(
    spread: Spread,
    end_time: float,
    typical: float,
    finishes: tuple[float, float],
    rng: np.random.Generator,
) -> list[float]:
    """Each pilot starts where those before it suggest. The first only corrects the guess."""
    durations = [typical]
    for _ in range(1 + _PILOTS):
        starts = end_time + np.median(durations) * _PILOT_STARTS
        ages = _timed_sweep(spread, starts, finishes, rng)[:, 0]
        durations.append(ages[0] - ages[-1] + 1)
    return durations[2:]


def _oldest_step(spread: Spread) -> Spread:
    history = History(*(array[-1:] for array in spread.history))  # type: ignore[arg-type]
    return spread._replace(
        history=history, line=spread.line[-1:], s=spread.s[-1:], goals=spread.goals[-1:]
    )


def _strides(spread: Spread) -> Floats:
    """The generations in a stride, for each step of the history."""
    history = spread.history
    copies = history.copies_along(spread.line)
    with np.errstate(divide="ignore"):
        for_selection = _SELECTION_PER_STRIDE / spread.s.max(axis=1)
        for_migration = _MIGRATION_PER_STRIDE / history.migration.sum(axis=2).max(axis=1)
    longest = np.minimum(np.minimum(for_selection, for_migration), _DRIFT_PER_STRIDE * copies)
    return np.maximum(longest, 1.0)


def _timed_sweep(
    spread: Spread,
    starts: Floats,
    finishes: tuple[float, float],
    rng: np.random.Generator,
) -> Floats:
    """A sweep that starts between two ages and finishes between two others."""
    history, strides = spread.history, _strides(spread)
    steps = np.arange(history.step_at(starts[0]), history.step_at(starts[1]) + 1)
    edges = np.array([starts[0], *history.ends[steps[:-1]], starts[1]])
    copies = history.copies_along(spread.line)[steps]
    one_copy = strides[steps] / copies
    # New mutations arise in proportion to the size.
    chances = np.diff(edges) / (1 if spread.start_frequency else one_copy)
    frequencies = np.minimum(np.maximum(spread.start_frequency or one_copy, 1 / copies), 1.0)
    rows = _try_starts(
        spread, strides, steps[0], edges, chances.cumsum(), frequencies, finishes, rng
    )
    if not len(rows):
        raise ShicError(
            "No simulated sweep reached its final frequency on time, so the demography hardly "
            "allows it. Raise s, lower the final frequency, or favour the allele in more demes."
        )
    return rows.reshape(-1, 1 + history.copies.shape[1])


@kernel
def _try_starts(
    spread: Spread,
    strides: Floats,
    first_step: int,
    edges: Floats,
    cumulative_chances: Floats,
    start_frequencies: Floats,
    finishes: tuple[float, float],
    rng: np.random.Generator,
) -> Floats:
    """Flat rows, or none if too many starts fail. Between each two `edges` lies one step."""
    demes, spent = spread.s.shape[1], 0
    while spent < _MOST_STRIDES:
        dart, choice = rng.random() * cumulative_chances[-1], 0
        while cumulative_chances[choice] < dart:
            choice += 1
        start = edges[choice] + rng.random() * (edges[choice + 1] - edges[choice])
        frequencies = np.zeros(demes)
        frequencies[spread.line[first_step + choice]] = start_frequencies[choice]
        rows = _evolve(spread, strides, start, frequencies, finishes[0], rng)
        finish = rows[-1 - demes]
        if finish <= finishes[1] and _arrived(spread, _step_after(spread, finish), frequencies):
            return rows
        spent += len(rows) // (1 + demes)
    return np.empty(0)


@kernel
def _evolve(
    spread: Spread,
    strides: Floats,
    age: float,
    frequencies: Floats,
    last_age: float,
    rng: np.random.Generator,
) -> Floats:
    """Change `frequencies` up to `last_age`, the goal, loss or fixation. Gives the rows, flat."""
    history, step = spread.history, _step_after(spread, age)
    rows, scratch = [age], np.empty(len(frequencies))
    while True:
        lowest, highest = 1.0, 0.0
        for deme in range(len(frequencies)):
            rows.append(frequencies[deme])
            if history.copies[step, deme] > 0:
                lowest, highest = min(lowest, frequencies[deme]), max(highest, frequencies[deme])
        if age <= last_age or highest == 0 or lowest == 1 or _arrived(spread, step, frequencies):
            return np.array(rows)
        boundary = history.ends[step - 1] if step > 0 else -np.inf
        next_age = max(age - strides[step], boundary, last_age)
        _reproduce(spread, step, age - next_age, frequencies, scratch, rng)
        age = next_age
        rows.append(age)
        if age == boundary:
            step -= 1
            _blend(history.ancestry[step], 1.0, frequencies, scratch)


@_helper
def _step_after(spread: Spread, age: float) -> int:
    """The step of the history that follows `age` in forward time."""
    step = 0
    while spread.history.ends[step] < age:
        step += 1
    return step


@_helper
def _arrived(spread: Spread, step: int, frequencies: Floats) -> bool:
    return frequencies[spread.line[step]] >= spread.goals[step]


@_helper
def _blend(shares: Floats, scale: float, frequencies: Floats, scratch: Floats) -> None:
    """Replace `scale` times the given shares of each deme with the sources' alleles."""
    for deme in range(len(frequencies)):
        scratch[deme] = frequencies[deme]
        for source in range(len(frequencies)):
            scratch[deme] += (
                scale * shares[deme, source] * (frequencies[source] - frequencies[deme])
            )
    for deme in range(len(frequencies)):
        frequencies[deme] = min(max(scratch[deme], 0.0), 1.0)


@_helper
def _reproduce(
    spread: Spread,
    step: int,
    generations: float,
    frequencies: Floats,
    scratch: Floats,
    rng: np.random.Generator,
) -> None:
    history = spread.history
    if history.migrates[step]:
        _blend(history.migration[step], generations, frequencies, scratch)
    for deme in range(len(frequencies)):
        if history.copies[step, deme] == 0:
            frequencies[deme] = 0.0
            continue
        p = frequencies[deme]
        p += (1 - p) * min(spread.mutation_rate * generations, 1.0)
        if 0 < p < 1:
            copies = int(min(history.copies[step, deme] / generations, 1e15)) + 1
            p = wright_fisher_step(p, np.exp(spread.s[step, deme] * generations), copies, rng)
        frequencies[deme] = p
