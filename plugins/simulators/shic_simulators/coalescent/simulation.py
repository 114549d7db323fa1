"""From a scenario to genotypes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from shic import Bits, Genotypes, SampleSet, Scenario, Sweep, pack_bits
from shic_simulators.coalescent.descendants import snps_of
from shic_simulators.coalescent.genealogy import Allele, Sampling, trace_ancestry
from shic_simulators.coalescent.places import knots_of, place_of_site
from shic_simulators.coalescent.workspace import Workspace, run_with_room
from shic_simulators.history import cached_by_graph, deme_numbers, history_of
from shic_simulators.random_numbers import new_counter
from shic_simulators.samples import samples_of
from shic_simulators.trajectories.paths import draw_path

if TYPE_CHECKING:
    import demes


def simulate(scenario: Scenario, seed: int) -> Genotypes:
    rng = np.random.default_rng(seed)
    history = history_of(scenario.demography)
    sampling = _sampling(scenario.demography, tuple(scenario.samples))
    allele = _allele(scenario, rng)
    counter, pools = new_counter(rng), 2 * history.copies.shape[1]
    carriers = np.zeros(scenario.chromosomes, np.bool_)

    def run(work: Workspace) -> None:
        work.state["counter"] = counter
        work.state["chromosomes"] = scenario.chromosomes
        work.state["mutation_rate"] = scenario.mutation_rate
        work.state["crossover_rate"] = scenario.recombination.total
        trace_ancestry(work, history, allele, sampling, carriers)

    positions, alleles = snps_of(run_with_room(run, pools, knots_of(scenario.recombination)))
    np.minimum(positions, scenario.length - 1, out=positions)
    selection, segregates = scenario.selection, 0 < np.count_nonzero(carriers) < len(carriers)
    if selection and segregates and 0 <= selection.position < scenario.length:
        positions, alleles = _with_snp(positions, alleles, math.floor(selection.position), carriers)
    samples = samples_of(tuple(scenario.samples))
    return Genotypes(end=scenario.length, positions=positions, alleles=alleles, samples=samples)


@cached_by_graph
def _sampling(graph: demes.Graph, sample_sets: tuple[SampleSet, ...]) -> Sampling:
    counts = [one.chromosomes for one in sample_sets]
    ages = np.repeat([float(one.age) for one in sample_sets], counts)
    numbers = np.repeat([deme_numbers(graph)[one.deme] for one in sample_sets], counts)
    order = ages.argsort(kind="stable")
    return Sampling(order, numbers[order], np.append(ages[order], np.inf))


def _allele(scenario: Scenario, rng: np.random.Generator) -> Allele:
    path, selection = draw_path(scenario, rng), scenario.selection
    absent = np.zeros(path.frequencies.shape[1])
    mutation_rate = selection.recurrent_mutation_rate if isinstance(selection, Sweep) else 0
    return Allele(
        place=place_of_site(scenario.recombination, selection.position) if selection else 0.0,
        ends=np.append(path.ends, np.inf),
        frequencies=np.ascontiguousarray(np.vstack([path.frequencies, absent])),
        single_origin=path.single_origin,
        mutation_rate=float(mutation_rate),
    )


def _with_snp(
    positions: NDArray[np.int64], alleles: Bits, base: int, carriers: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], Bits]:
    """With the selected allele in place of any other SNP at its base."""
    first, last = positions.searchsorted((base, base + 1))
    return (
        np.concatenate([positions[:first], [base], positions[last:]]),
        np.concatenate([alleles[:first], pack_bits([carriers]), alleles[last:]]),
    )
