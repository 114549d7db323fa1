"""A Demes graph as arrays over steps of time, from the present back."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import demes

T = TypeVar("T")
Floats = NDArray[np.float64]

_LOG_SIZE_CHANGE_PER_STEP = 0.02


class History(NamedTuple):
    """Step i lasts from `ends[i - 1]`, or 0, back to `ends[i]`. The last has no end."""

    ends: Floats
    copies: Floats
    """Chromosomes, 2N, by step and deme. 0 where the deme does not exist."""
    migration: Floats
    """By step, deme and source: the share of the deme that arrives in each generation."""
    ancestry: Floats
    """By step, deme and source: the share of the deme that it got at the step's older end."""
    migrates: NDArray[np.bool_]
    mixes: NDArray[np.bool_]
    """Whether a step's `ancestry` moves anything."""

    def step_at(self, age: float) -> int:
        return int(self.ends.searchsorted(age, "right"))

    def copies_along(self, line: NDArray[np.int64]) -> Floats:
        """For each step, those of the deme that `line` names in it."""
        return self.copies[np.arange(len(line)), line]


@attrs.frozen
class _ByIdentity:
    graph: demes.Graph = attrs.field(eq=id)


def cached_by_graph(function: Callable[..., T]) -> Callable[..., T]:
    """Cache a function whose first argument is a graph, which is slow to compare."""
    cached = lru_cache(maxsize=16)(lambda key, *others: function(key.graph, *others))

    @wraps(function)
    def lookup(graph: demes.Graph, *others: Any) -> T:
        return cached(_ByIdentity(graph), *others)

    return lookup


@cached_by_graph
def deme_numbers(graph: demes.Graph) -> dict[str, int]:
    return {deme.name: number for number, deme in enumerate(graph.demes)}


@cached_by_graph
def step_ends(graph: demes.Graph) -> Floats:
    """Every age at which something may change. Gradual changes of size are cut into steps."""
    ages = {math.inf, *(pulse.time for pulse in graph.pulses)}
    for migration in graph.migrations:
        ages |= {migration.start_time, migration.end_time}
    for epoch in (epoch for deme in graph.demes for epoch in deme.epochs):
        ages |= {epoch.start_time, epoch.end_time, *_ages_within(epoch)}
    return np.array(sorted(ages - {0}), np.float64)


@cached_by_graph
def history_of(graph: demes.Graph) -> History:
    ends = step_ends(graph)
    starts = np.append(0.0, ends[:-1])
    middles = np.where(np.isfinite(ends), (starts + ends) / 2, 2 * starts + 1)
    copies = np.array([[2.0 * deme.size_at(age) for deme in graph.demes] for age in middles])
    migration, ancestry = _migration(graph, middles), _ancestry(graph, ends)
    mixes = (ancestry != np.eye(len(graph.demes))).any(axis=(1, 2))
    differs = np.diff(copies, axis=0).any(axis=1) | np.diff(migration, axis=0).any(axis=(1, 2))
    kept = np.append(differs, True) | mixes
    whole = History(ends, copies, migration, ancestry, migration.sum(axis=(1, 2)) > 0, mixes)
    return History(*(array[kept] for array in whole))


@cached_by_graph
def ancestral_line(graph: demes.Graph, deme: str) -> NDArray[np.int64]:
    """For each step, `deme` or the deme that most of it came from."""
    history = history_of(graph)
    line = np.full(len(history.ends), deme_numbers(graph)[deme])
    for step in range(history.step_at(graph[deme].end_time), len(line) - 1):
        line[step + 1] = history.ancestry[step, line[step]].argmax()
    return line


def _ages_within(epoch: demes.Epoch) -> list[float]:
    """Ages between which the epoch's size changes by equal factors."""
    if epoch.start_size == epoch.end_size:
        return []
    steps = math.ceil(abs(math.log(epoch.start_size / epoch.end_size)) / _LOG_SIZE_CHANGE_PER_STEP)
    shares = np.linspace(0, 1, steps + 1)
    if epoch.size_function == "linear":
        sizes = np.geomspace(epoch.end_size, epoch.start_size, steps + 1)
        shares = (sizes - epoch.end_size) / (epoch.start_size - epoch.end_size)
    return list(epoch.end_time + shares[1:-1] * epoch.time_span)


def _migration(graph: demes.Graph, ages: Floats) -> Floats:
    number = deme_numbers(graph)
    rates = np.zeros((len(ages), len(number), len(number)))
    for flow in graph.migrations:
        during = (flow.end_time <= ages) & (ages < flow.start_time)
        rates[during, number[flow.dest], number[flow.source]] = flow.rate
    return rates


def _ancestry(graph: demes.Graph, ends: Floats) -> Floats:
    """Simultaneous events go in msprime's order: mergers, pulses as listed, and branchings."""
    number = deme_numbers(graph)
    shares = np.tile(np.eye(len(number)), (len(ends), 1, 1))
    pulses = [(pulse.time, pulse.dest, pulse.sources, pulse.proportions) for pulse in graph.pulses]
    before: list[Any] = []
    after: list[Any] = []
    for deme in (deme for deme in graph.demes if deme.ancestors):
        founding = deme.start_time, deme.name, deme.ancestors, deme.proportions
        takes_pulse = any(pulse[:2] == founding[:2] for pulse in pulses)
        (before if len(deme.ancestors) > 1 or takes_pulse else after).append(founding)
    for age, deme, sources, proportions in before + pulses + after:
        matrix = shares[ends.searchsorted(age)]
        arriving = np.array(proportions) @ matrix[[number[source] for source in sources]]
        staying = 0.0 if math.isclose(sum(proportions), 1) else 1 - sum(proportions)
        matrix[number[deme]] = staying * matrix[number[deme]] + arriving
    return shares
