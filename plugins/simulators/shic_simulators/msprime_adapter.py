"""Neutral regions and hard sweeps by msprime."""

from __future__ import annotations

import math
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from shic import Genotypes, Scenario, Sweep, TrajectorySelection, pack_bits
from shic_simulators.checks import fault_in, has_uniform_map
from shic_simulators.cost import excessive_cost
from shic_simulators.history import cached_by_graph, history_of
from shic_simulators.samples import samples_of

if TYPE_CHECKING:
    import demes

# msprime fails if the size changes during a sweep. None lasts this many times its usual length.
_SWEEP_LENGTHS = 3


def objection(scenario: Scenario) -> str | None:
    if find_spec("msprime") is None:
        return "msprime is not installed; install shic with its 'msprime' extra"
    if fault := fault_in(scenario) or excessive_cost(scenario):
        return fault
    epochs = (epoch for deme in scenario.demography.demes for epoch in deme.epochs)
    if any(epoch.size_function == "linear" for epoch in epochs):
        return "it has no linear changes of size"
    if isinstance(scenario.selection, TrajectorySelection):
        return "it cannot follow a given trajectory"
    return _unsupported_sweep(scenario, scenario.selection) if scenario.selection else None


def simulate(scenario: Scenario, seed: int) -> Genotypes:
    import msprime

    genetic_map = scenario.recombination
    rates = np.diff(genetic_map.morgans) / np.diff(genetic_map.positions)
    seeds = np.random.default_rng(seed).integers(1, 2**32, 2)
    trees = msprime.sim_ancestry(
        [msprime.SampleSet(one.chromosomes, one.deme, one.age, 1) for one in scenario.samples],
        demography=_demography(scenario.demography),
        recombination_rate=msprime.RateMap(position=genetic_map.positions, rate=rates),
        model=_models(scenario),
        discrete_genome=False,
        random_seed=seeds[0],
        record_provenance=False,
    )
    trees = msprime.sim_mutations(
        trees,
        scenario.mutation_rate,
        model=msprime.BinaryMutationModel(),
        discrete_genome=False,
        random_seed=seeds[1],
        record_provenance=False,
    )
    return Genotypes(
        end=scenario.length,
        positions=trees.sites_position.astype(np.int64),
        alleles=pack_bits(trees.genotype_matrix()),
        samples=samples_of(tuple(scenario.samples)),
    )


@cached_by_graph
def _demography(graph: demes.Graph) -> Any:
    import msprime

    return msprime.Demography.from_demes(graph)


def _models(scenario: Scenario) -> list[Any]:
    import msprime

    sweep = scenario.selection
    if not isinstance(sweep, Sweep):
        return [msprime.StandardCoalescent()]
    copies = _copies_at_end(scenario, sweep)
    selected = msprime.SweepGenicSelection(
        position=sweep.position,
        start_frequency=1 / copies,
        end_frequency=1 - 1 / copies,
        s=2 * sweep.s,  # msprime's fitnesses are 1, 1+s/2 and 1+s.
        dt=1 / (20 * copies),
    )
    since = [msprime.StandardCoalescent(duration=sweep.end_time)] if sweep.end_time else []
    return [*since, selected, msprime.StandardCoalescent()]


def _copies_at_end(scenario: Scenario, sweep: Sweep) -> float:
    history = history_of(scenario.demography)
    return float(history.copies[history.step_at(sweep.end_time), 0])


def _unsupported_sweep(scenario: Scenario, sweep: Sweep) -> str | None:
    if sweep.start_frequency or sweep.recurrent_mutation_rate:
        return "it has no soft sweeps"
    if sweep.final_frequency < 1 or sweep.s == 0:
        return "it has no partial sweeps or neutral fixations"
    if len(scenario.demography.demes) > 1 or any(one.age for one in scenario.samples):
        return "its sweeps need one deme, sampled today"
    if not 0 <= sweep.position < scenario.length or not has_uniform_map(scenario):
        return "its sweeps need a uniform map, and a selected site inside the region"
    usual_length = 2 * math.log(2 + _copies_at_end(scenario, sweep)) / sweep.s
    start = sweep.end_time + _SWEEP_LENGTHS * usual_length
    epoch = next(one for one in scenario.demography.demes[0].epochs if one.end_time <= start)
    is_later = epoch.end_time == 0 or epoch.end_time < sweep.end_time
    if epoch.start_size != epoch.end_size or not is_later:
        return "it allows no change of size during a sweep"
    return None
