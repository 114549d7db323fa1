"""Lines of descent and transfers of ancestry in a Demes graph."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import attrs
import numpy as np

from shic import ShicError

if TYPE_CHECKING:
    import demes

Descent = Mapping[str, tuple[float, float]]
"""The demes that a main line of descent passes, each with its (youngest, oldest) ages there."""
_SIZE_SAMPLES = 64
_AN_INSTANT = 1e-3


@attrs.frozen
class Flow:
    """A share of `dest` is replaced from `source`: by a pulse, or by a second ancestor."""

    source: str
    dest: str
    age: float
    share: float


def flows(graph: demes.Graph) -> list[Flow]:
    """Every transfer of ancestry, oldest first, as shares that apply one after another."""
    found: list[Flow] = []
    for deme in graph.demes:
        ancestors = zip(deme.ancestors, deme.proportions, strict=True)
        others = [(name, share) for name, share in ancestors if name != main_ancestor(deme)]
        found += _in_sequence(others, deme.name, deme.start_time)
    for pulse in graph.pulses:
        sources = list(zip(pulse.sources, pulse.proportions, strict=True))
        found += _in_sequence(sources, pulse.dest, pulse.time)
    return sorted(found, key=lambda flow: -flow.age)


def pulses_before_branches(graph: demes.Graph) -> demes.Graph:
    """A deme that branches off as its ancestor takes a pulse shares in it, as in msprime."""
    import demes

    pulses = {(pulse.dest, pulse.time) for pulse in graph.pulses}
    tied = {
        deme.name: deme.start_time
        for deme in graph.demes
        if len(deme.ancestors) == 1
        and (deme.ancestors[0], deme.start_time) in pulses
        and (deme.name, deme.start_time) not in pulses
    }
    if not tied:
        return graph
    document = graph.asdict()
    for part in (*document["demes"], *document["migrations"]):
        names = (part.get(key) for key in ("name", "source", "dest"))
        if any(tied.get(name) == part["start_time"] for name in names):
            part["start_time"] -= _AN_INSTANT
    return demes.Graph.fromdict(document)


def _in_sequence(sources: list[tuple[str, float]], dest: str, age: float) -> Iterator[Flow]:
    for rank, (source, share) in enumerate(sources):
        room = 1 - sum(later for _, later in sources[rank + 1 :])
        if share > 0:
            yield Flow(source, dest, age, min(1.0, share / room))


def main_ancestor(deme: demes.Deme) -> str | None:
    return deme.ancestors[int(np.argmax(deme.proportions))] if deme.ancestors else None


def lineage(graph: demes.Graph, name: str, age: float = 0) -> Descent:
    path = {}
    current: str | None = name
    while current is not None:
        deme = graph[current]
        path[current] = (age, deme.start_time)
        current, age = main_ancestor(deme), deme.start_time
    return path


def receives(path: Descent, flow: Flow) -> bool:
    return flow.dest in path and path[flow.dest][0] < flow.age <= path[flow.dest][1]


def split_age(one: Descent, other: Descent) -> float:
    shared = (max(one[name][0], other[name][0]) for name in one if name in other)
    return next(shared, math.inf)


def coalescence_age(graph: demes.Graph, one: Descent, other: Descent) -> float:
    """The mean for two lineages, with each epoch at its mean size."""
    mean = split = split_age(one, other)
    if math.isinf(split):
        raise ShicError(
            f"{next(iter(one))} and {next(iter(other))} have no common ancestor in the graph. "
            "Add the deme that both descend from."
        )
    apart = 1.0
    for name, (youngest, _) in one.items():
        for epoch in reversed(graph[name].epochs):
            generations = max(0, epoch.start_time - max(epoch.end_time, youngest, split))
            chromosomes = epoch.start_size + epoch.end_size
            coalescing = -apart * math.expm1(-generations / chromosomes)
            mean, apart = mean + coalescing * chromosomes, apart - coalescing
    return mean


def role_of(graph: demes.Graph, path: Descent, pulse: Flow) -> str:
    if receives(path, pulse):
        return "admixed"
    to_source, to_dest = (
        split_age(path, lineage(graph, name, pulse.age)) for name in (pulse.source, pulse.dest)
    )
    return "source" if to_source < to_dest else "outgroup"


def harmonic_size(graph: demes.Graph, path: Descent, pulse_age: float) -> float:
    youngest = next(iter(path.values()))[0]
    steps = (np.arange(_SIZE_SAMPLES) + 0.5) / _SIZE_SAMPLES
    sizes = [
        next(graph[name].size_at(age) for name, (_, oldest) in path.items() if age < oldest)
        for age in youngest + steps * (pulse_age - youngest)
    ]
    return float(1 / np.mean(1 / np.array(sizes)))
