"""Gene flow from a population that was not sampled, and the graph of a history that has it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np
from demes import Graph
from numpy.typing import NDArray

from shic.null_model.history import History, rounded
from shic.null_model.neighbours import Neighbour
from shic.scenarios.demography import Demography

POPULATION, GHOST = "population", "ghost"
PULSE_TIMES = np.array([0.003, 0.04, 0.25])
"""In mean times to a pair's ancestor. Together the pulses also stand for steady migration."""
_IGNORES_PULSES = {"sweeps_ignore_pulses": True}


@attrs.frozen(eq=False)
class GeneFlow:
    """In the units of a `History`."""

    shares: NDArray[np.float64]
    """Of the sampled population, that each pulse replaces."""
    split: float
    size: float

    def pair_time(self, history: History) -> float:
        """The mean time to the common ancestor of two sampled chromosomes."""
        pulses = dict(zip(PULSE_TIMES.tolist(), self.shares.tolist(), strict=True))
        times = np.union1d(history.times, [*pulses, self.split])
        sizes = history.sizes[np.searchsorted(history.times, times, "right") - 1]
        # The chances that the pair is still two lineages, with both, one or neither at home.
        home, apart, away, total = 1.0, 0.0, 0.0, 0.0
        for time, span, size in zip(times, np.diff(times, append=np.inf), sizes, strict=True):
            if time == self.split:
                home, apart, away = home + apart + away, 0.0, 0.0
            elif share := pulses.get(time):
                away += share * (apart + share * home)
                apart = (1 - share) * (apart + 2 * share * home)
                home *= (1 - share) ** 2
            kept_home, kept_away = np.exp(-span / size), np.exp(-span / self.size)
            total += home * size * (1 - kept_home) + away * self.size * (1 - kept_away)
            total += apart * span if apart else 0.0
            home, away = home * kept_home, away * kept_away
        return float(total)


def reference_demes(count: int) -> list[str]:
    return [f"reference{number + 1}" for number in range(count)]


def open_to_sweeps(demography: Demography) -> Demography:
    """A pulse dilutes a sweep, so that otherwise none could end just after one."""
    graph = demography.graph
    if not graph.pulses:
        return demography
    marked = graph.asdict() | {"metadata": _IGNORES_PULSES | graph.metadata}
    return attrs.evolve(demography, graph=Graph.fromdict(marked))


def demography_of(
    history: History,
    flow: GeneFlow | None,
    size: float,
    metadata: dict[str, Any],
    neighbours: Sequence[Neighbour] = (),
) -> Demography:
    """With the diversity of a constant population of `size` diploids."""
    generations = 2 * size / (flow.pair_time(history) if flow else history.pair_time)
    epochs = [
        {"end_time": rounded(time * generations), "start_size": rounded(one * generations / 2)}
        for time, one in zip(history.times[::-1], history.sizes[::-1], strict=True)
    ]
    demes: list[dict[str, Any]] = [{"name": POPULATION, "epochs": epochs}]
    pulses: list[dict[str, Any]] = []
    if flow:
        times = [rounded(time * generations) for time in PULSE_TIMES]
        epoch = {"end_time": times[0], "start_size": rounded(flow.size * generations / 2)}
        split = rounded(flow.split * generations)
        demes.append(
            {"name": GHOST, "ancestors": [POPULATION], "start_time": split, "epochs": [epoch]}
        )
        pulses = [
            {"sources": [GHOST], "dest": POPULATION, "time": time, "proportions": [rounded(share)]}
            for time, share in zip(times[::-1], flow.shares[::-1], strict=True)
        ]
    for name, neighbour in zip(reference_demes(len(neighbours)), neighbours, strict=True):
        demes.append(neighbour.deme(name, POPULATION, generations))
        pulses += neighbour.pulses(name, POPULATION, generations)
    if len(demes) > 1:
        metadata = metadata | _IGNORES_PULSES
    graph = {"time_units": "generations", "metadata": metadata, "demes": demes, "pulses": pulses}
    return Demography("fitted", Graph.fromdict(graph))
