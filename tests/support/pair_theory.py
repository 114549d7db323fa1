"""Expected diversity near a sweep, sharing no code or method with the simulator.

Trajectories are plain forward Wright–Fisher runs, kept only if they end on time. Along each, the
joint deme and background of a pair of lineages is followed back exactly. There is no genealogy.
"""

import numba
import numpy as np

from support.simulating import SUBWINDOWS

_OLDEST = 150_000
_STANDING_STRIDE = 10


def expected_diversity(scenario, durations, paths, tolerance=8):
    """π by subwindow for a central sweep in deme 0, of one deme or of equal islands.

    `durations` bounds the generations that selection may last.
    """
    sweep, graph, rng = scenario.selection, scenario.demography, np.random.default_rng(1)
    copies = np.array([2.0 * graph.demes[0].size_at(age + 0.5) for age in range(_OLDEST)])
    s = np.array([sweep.s * (deme.name in (sweep.demes or deme.name)) for deme in graph.demes])
    migration = graph.migrations[0].rate if graph.migrations else 0.0
    goal = min(sweep.final_frequency, 1 - 2 * migration / sweep.s * (s.min() == 0))
    mutation, standing = sweep.recurrent_mutation_rate, sweep.start_frequency or 0.0
    starts = int(sweep.end_time + durations[0]), int(sweep.end_time + durations[1])
    ends = max(sweep.end_time - tolerance, 0), sweep.end_time + tolerance
    points, weights = np.polynomial.legendre.leggauss(4)
    edges = np.array([0, 0.05, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5]) * scenario.length / SUBWINDOWS
    bases = edges[:-1, None] + np.diff(edges)[:, None] * (points + 1) / 2
    distances, waits = bases.ravel() * scenario.recombination.mean_rate, _neutral_waits(copies)
    times = np.zeros(len(distances))
    for _ in range(paths):
        path = _sweep(copies, s, migration, mutation, standing, goal, starts, ends, rng)
        if standing:
            path = np.vstack([path, _standing(copies, len(path), standing, rng)])
        # Within and between islands, after the allele's origin.
        apart = 1 / (2 * migration) * (1 - np.eye(2)) if migration else np.zeros((1, 1))
        rest = len(s) * waits[len(path)] + apart
        times += _pair_times(path, copies, migration, mutation, distances, rest) / paths
    parts = scenario.mutation_rate * np.diff(edges) * (times.reshape(bases.shape) @ weights)
    return np.array([*parts[:1:-1], 2 * parts[:2].sum(), *parts[2:]])


def _neutral_waits(copies):
    waits = np.full(len(copies) + 1, copies[-1])
    for age in reversed(range(len(copies))):
        waits[age] = 1 + (1 - 1 / copies[age]) * waits[age + 1]
    return waits


@numba.njit
def _sweep(copies, s, migration, mutation, standing, goal, starts, ends, rng):
    """Frequencies by age and deme."""
    path, largest = np.zeros((starts[1] + 1, len(s))), copies[starts[0] : starts[1]].max()
    growth = np.exp(s)
    while True:
        start = rng.integers(starts[0], starts[1])
        if not standing and rng.random() * largest > copies[start]:
            continue
        path[start] = 0
        path[start, 0] = standing if standing else 1 / copies[start]
        selected = True
        for age in range(start - 1, -1, -1):
            total = 0.0
            for deme in range(len(s)):
                p = path[age + 1, deme]
                p += migration * (path[age + 1, len(s) - 1 - deme] - p)
                p += mutation * (1 - p)
                if selected:
                    p = p * growth[deme] / (p * growth[deme] + (1 - p))
                path[age, deme] = rng.binomial(int(copies[age]), p) / int(copies[age])
                total += path[age, deme]
            if selected and path[age, 0] >= goal and age <= ends[1]:
                selected = False
            if selected and (total == 0 or path[age, 0] >= goal or age <= ends[0]):
                break
        if not selected:
            return path[: start + 1]


@numba.njit
def _standing(copies, onset, frequency, rng):
    """A neutral mutation that happens to be near `frequency` at `onset`."""
    path = np.zeros((len(copies) - onset) // _STANDING_STRIDE - 1)
    sizes = (copies[onset::_STANDING_STRIDE] / _STANDING_STRIDE).astype(np.int64)
    largest = sizes.max()
    while True:
        start = rng.integers(1, len(path))
        if rng.random() * largest > sizes[start]:
            continue
        path[start], path[0] = 1 / sizes[start], 0
        for step in range(start - 1, -1, -1):
            path[step] = rng.binomial(sizes[step], path[step + 1]) / sizes[step]
            if not 0 < path[step] < 1:
                break
        if abs(np.log(path[0] / frequency)) < 0.2:
            return np.repeat(path[: start + 1], _STANDING_STRIDE).reshape(-1, 1)


@numba.njit(error_model="numpy")
def _pair_times(path, copies, migration, mutation, distances, rest):
    """The mean time to coalescence at each distance. State 2d + 1 carries the allele in deme d."""
    states = 2 * path.shape[1]
    shares = np.empty((len(path) + 1, states))
    shares[:-1, 1::2], shares[-1, 1::2] = path, 0
    shares[:, ::2] = 1 - shares[:, 1::2]
    times = np.zeros(len(distances))
    pair, half = np.zeros((states, states, len(times))), np.zeros((states, states, len(times)))
    move = np.zeros((states, states, len(times)))
    for i, j in np.ndindex(2, 2):
        pair[i, j] = shares[0, i] * shares[0, j]
    for age in range(len(path)):
        _parents(shares[age + 1], migration, mutation, distances, move)
        for i, j, x in np.ndindex(pair.shape):
            times[x] += pair[i, j, x]
        for i in range(states):
            if shares[age, i] > 0:
                pair[i, i] *= max(1 - 1 / (copies[age] * shares[age, i]), 0)
        if age == len(path) - 1:
            pair[1, 1] = 0
        _move_one(pair, move, half)
        _move_one(half, move, pair)
    for i, j, x in np.ndindex(pair.shape):
        times[x] += pair[i, j, x] * rest[i // 2, j // 2]
    return times


@numba.njit
def _move_one(pair, move, result):
    result[:] = 0
    for i, j, k in np.ndindex(len(pair), len(pair), len(pair)):
        for x in range(pair.shape[2]):
            result[j, k, x] += pair[i, j, x] * move[i, k, x]


@numba.njit(error_model="numpy")
def _parents(shares, migration, mutation, distances, move):
    """The chance of each state one generation earlier, where the shares are as given."""
    states = len(shares)
    for state in range(states):
        elsewhere = (state + 2) % states
        stay, migrate = (1 - migration) * shares[state], migration * shares[elsewhere]
        mutate = mutation * shares[state - 1] if state % 2 else 0.0
        move[state] = 0
        if stay + migrate + mutate == 0:
            move[state, state ^ 1] = 1
            continue
        for parent, weight in ((state, stay), (elsewhere, migrate), (state ^ 1, mutate)):
            chance = weight / (stay + migrate + mutate)
            for x in range(len(distances)):
                switch = distances[x] * shares[parent ^ 1]
                move[state, parent, x] += chance * (1 - switch)
                move[state, parent ^ 1, x] += chance * switch
