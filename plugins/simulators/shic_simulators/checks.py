"""Faults in a scenario that no simulator could get past."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from shic import SampleSet, Scenario, Sweep
from shic_simulators.history import cached_by_graph, deme_numbers, history_of, step_ends

if TYPE_CHECKING:
    import demes

_MOST_RATES = 30_000_000


def fault_in(scenario: Scenario) -> str | None:
    selection, genetic_map = scenario.selection, scenario.recombination
    if scenario.length < 1 or not 0 <= scenario.mutation_rate < math.inf:
        return "the length must be at least 1, and the mutation rate at least 0"
    if genetic_map.positions[0] != 0 or genetic_map.positions[-1] != scenario.length:
        return "the genetic map must run from 0 to the region's length"
    rises = (np.diff(genetic_map.positions) > 0) & (np.diff(genetic_map.morgans) >= 0)
    if not rises.all() or not math.isfinite(genetic_map.total):
        return "the genetic map's positions must increase, and its distances never fall"
    if selection is not None and not math.isfinite(selection.position):
        return "the selected position must be a finite number"
    fault = _fault_in_sampling(scenario.demography, tuple(scenario.samples))
    if fault is None and isinstance(selection, Sweep):
        return _fault_in_sweep(scenario.demography, selection)
    return fault


def has_uniform_map(scenario: Scenario) -> bool:
    genetic_map = scenario.recombination
    rates = np.diff(genetic_map.morgans) / np.diff(genetic_map.positions)
    return bool(np.allclose(rates, genetic_map.mean_rate, rtol=1e-6, atol=0))


def _fault_in_sweep(graph: demes.Graph, sweep: Sweep) -> str | None:
    numbers = sweep.s, sweep.end_time, sweep.recurrent_mutation_rate
    if not all(0 <= number < math.inf for number in numbers):
        return "a sweep's s, end time and recurrent mutation rate must be 0 or more"
    if not 0 < sweep.final_frequency <= 1:
        return "a sweep's final frequency must be above 0 and at most 1"
    if not 0 <= (sweep.start_frequency or 0) <= sweep.final_frequency:
        return "a sweep's start frequency must be from 0 to its final frequency"
    if not all(0 <= one.delay < math.inf for one in sweep.shared_with):
        return "a shared sweep's delay must be 0 or more"
    return _unknown_deme(graph, (*sweep.demes, *(one.deme for one in sweep.shared_with)))


def _unknown_deme(graph: demes.Graph, names: tuple[str, ...]) -> str | None:
    known = deme_numbers(graph)
    unknown = [name for name in names if name not in known]
    return f"there is no deme '{unknown[0]}', only {', '.join(known)}" if unknown else None


@cached_by_graph
def _fault_in_sampling(graph: demes.Graph, samples: tuple[SampleSet, ...]) -> str | None:
    counts = [one.chromosomes for one in samples]
    if sum(counts) < 2 or min(counts) < 0:
        return "the sample needs at least two chromosomes"
    if fault := _unknown_deme(graph, tuple(one.deme for one in samples)):
        return fault
    for one in samples:
        if not graph[one.deme].end_time <= one.age < graph[one.deme].start_time:
            return f"the deme '{one.deme}' did not exist {one.age:g} generations ago, to be sampled"
    if any(epoch.selfing_rate or epoch.cloning_rate for d in graph.demes for epoch in d.epochs):
        return (
            "selfing and cloning are not simulated; remove them from the demography, and scale "
            "its sizes and the recombination rate to their effective values"
        )
    if len(step_ends(graph)) * len(graph.demes) ** 2 > _MOST_RATES:
        return "the demography has too many demes and changes; merge some"
    if not _can_meet(graph, samples):
        return "the sample's ancestors never meet; give the oldest demes one ancestor, or migration"
    return None


def _can_meet(graph: demes.Graph, samples: tuple[SampleSet, ...]) -> bool:
    """Whether every deme that lineages may end up in leads to one that they all can reach."""
    history, numbers = history_of(graph), deme_numbers(graph)
    occupied = np.zeros(len(numbers), bool)
    for step, ancestry in enumerate(history.ancestry):
        occupied[[numbers[one.deme] for one in samples if history.step_at(one.age) == step]] = True
        reachable = np.eye(len(numbers), dtype=bool) | (history.migration[step] > 0)
        for _ in range(len(numbers).bit_length()):
            reachable = reachable @ reachable
        occupied = occupied @ reachable @ (ancestry > 0)
    return bool(reachable[occupied].all(axis=0).any())
