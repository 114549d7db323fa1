"""The passage of time: random events within each step, and forced moves between steps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shic_simulators.coalescent.clades import new_clade
from shic_simulators.coalescent.lineages import (
    add_sample,
    coalesce,
    draw_background,
    recombine,
    set_site,
)
from shic_simulators.coalescent.pools import mix, rescue_stranded, send, set_frequencies, set_rates
from shic_simulators.coalescent.workspace import Workspace
from shic_simulators.compiled import Record, entry_point, helper, inlined
from shic_simulators.history import Floats, History
from shic_simulators.random_numbers import exponential, uniform


class Allele(NamedTuple):
    """The selected allele. Its steps are like a `History`'s, and it is absent in the last."""

    place: float
    ends: Floats
    frequencies: Floats
    """By step and deme."""
    single_origin: bool
    mutation_rate: float


class Sampling(NamedTuple):
    """Chromosomes from the youngest to the oldest."""

    chromosomes: NDArray[np.int64]
    demes: NDArray[np.int64]
    ages: Floats
    """With infinity after the last."""


@entry_point
def trace_ancestry(
    work: Workspace,
    history: History,
    allele: Allele,
    sampling: Sampling,
    carriers: NDArray[np.bool_],
) -> None:
    """Fill `work` with clades and mutations, and mark the samples that carry the allele."""
    state = work.state
    state.until_mutation = exponential(state)
    set_site(work, np.inf, -np.inf)
    for _ in range(state.chromosomes):  # Clade h is chromosome h alone.
        new_clade(work, 1.0, np.uint32(1), np.uint32(0), np.uint32(0))
    # A plain 0 would make Numba compile each helper a second time, for that constant.
    step = allele_step = sampled = np.int64(0)
    while sampled < state.chromosomes or state.lineages > 0:
        while allele.ends[allele_step] <= state.age:
            allele_step += 1
        set_frequencies(work, allele.frequencies[allele_step], allele.place)
        if history.ends[step] <= state.age:
            if history.mixes[step]:
                mix(work, history.ancestry[step])
            step += 1
        set_rates(work, history, step, allele.mutation_rate)
        rescue_stranded(work, allele.single_origin, allele_step == len(allele.ends) - 1)
        while sampling.ages[sampled] <= state.age:
            pool = draw_background(work, sampling.demes[sampled])
            add_sample(work, sampling.chromosomes[sampled], pool)
            carriers[sampling.chromosomes[sampled]] = pool % 2
            sampled += 1
        end = min(history.ends[step], allele.ends[allele_step], sampling.ages[sampled])
        _run_until(work, end)


@helper
def _run_until(work: Workspace, end: float) -> None:
    state = work.state
    per_reach = state.crossover_rate * state.place_per_reach
    while state.lineages > 0:
        total = 0.0
        for pool in range(len(work.pools)):
            crossovers, coalescences, departures = _event_rates(work.pools[pool], per_reach)
            total += crossovers + (coalescences + departures)
        state.age += exponential(state) / total
        if not state.age < end:
            break
        dart = uniform(state) * total
        for pool in range(len(work.pools)):
            crossovers, coalescences, departures = _event_rates(work.pools[pool], per_reach)
            if (dart := dart - crossovers) < 0:
                recombine(work, pool)
            elif (dart := dart - coalescences) < 0:
                coalesce(work, pool)
            elif (dart := dart - departures) < 0:
                send(work, pool, np.uint32(uniform(state) * work.pools[pool].size))
            else:
                continue
            break
    state.age = end


@inlined
def _event_rates(pool: Record, per_reach: float) -> tuple[float, float, float]:
    pairs = pool.size * (pool.size - 1) // 2
    return pool.reach * per_reach, pairs * pool.pair_rate, pool.size * pool.leaving_rate
