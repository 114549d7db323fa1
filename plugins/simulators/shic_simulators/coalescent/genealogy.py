"""The passage of time: random events within each step, and forced moves between steps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shic_simulators.coalescent.clades import new_clade
from shic_simulators.coalescent.lineages import (
    add_sample,
    coalesce,
    draw_background,
    move,
    recombine,
    set_site,
)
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
    routes: Floats,
    carriers: NDArray[np.bool_],
) -> None:
    """Fill `work` with clades and mutations, and mark the samples that carry the allele.

    `routes` is scratch space, for the weight of a move from each pool to each other.
    """
    state = work.state
    state.until_mutation = exponential(state)
    set_site(work, np.inf, -np.inf)
    for _ in range(state.chromosomes):
        new_clade(work, 1.0, np.uint32(1), np.uint32(0), np.uint32(0))
    step = allele_step = sampled = np.int64(0)
    while sampled < state.chromosomes or state.lineages > 0:
        while allele.ends[allele_step] <= state.age:
            allele_step += 1
        _set_frequencies(work, allele.frequencies[allele_step], allele.place)
        if history.ends[step] <= state.age:
            if history.mixes[step]:
                _mix(work, history.ancestry[step], routes)
            step += 1
        _set_rates(work, history, step, allele.mutation_rate, routes)
        _rescue_stranded(work, routes, allele.single_origin, allele_step == len(allele.ends) - 1)
        while sampling.ages[sampled] <= state.age:
            pool = draw_background(work, sampling.demes[sampled])
            add_sample(work, sampling.chromosomes[sampled], pool)
            carriers[sampling.chromosomes[sampled]] = pool % 2
            sampled += 1
        end = min(history.ends[step], allele.ends[allele_step], sampling.ages[sampled])
        _run_until(work, end, routes)


@helper
def _run_until(work: Workspace, end: float, routes: Floats) -> None:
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
                _send(work, pool, np.uint32(uniform(state) * work.pools[pool].size), routes)
            else:
                continue
            break
    state.age = end


@inlined
def _event_rates(pool: Record, per_reach: float) -> tuple[float, float, float]:
    pairs = pool.size * (pool.size - 1) // 2
    return pool.reach * per_reach, pairs * pool.pair_rate, pool.size * pool.leaving_rate


@helper
def _send(work: Workspace, origin: int, slot: np.uint32, routes: Floats) -> None:
    """Move a lineage along one of its pool's routes, chosen by weight."""
    chosen, total = origin, 0.0
    for pool in range(len(work.pools)):
        weight = routes[origin, pool]
        total += weight
        if weight > 0 and uniform(work.state) * total <= weight:
            chosen = pool
    move(work, origin, slot, chosen)


@helper
def _set_frequencies(work: Workspace, frequencies: Floats, place: float) -> None:
    state = work.state
    polymorphic = False
    for deme in range(len(frequencies)):
        work.pools[2 * deme].share = 1 - frequencies[deme]
        work.pools[2 * deme + 1].share = frequencies[deme]
        polymorphic |= 0 < frequencies[deme] < 1
    low, high = (place, place) if polymorphic else (np.inf, -np.inf)
    if low != state.site_low or high != state.site_high:
        set_site(work, low, high)


@helper
def _set_routes(work: Workspace, shares: Floats, routes: Floats, pool: int) -> float:
    """Weigh each source by what it gives of the pool's background. Gives the total weight."""
    deme, background = pool // 2, pool % 2
    total = 0.0
    for source in range(len(shares)):
        weight = shares[deme, source] * work.pools[2 * source + background].share
        routes[pool, 2 * source + background], routes[pool, 2 * source + 1 - background] = weight, 0
        total += weight
    return total


@helper
def _mix(work: Workspace, ancestry: Floats, routes: Floats) -> None:
    """Send every lineage to its source at a split or pulse."""
    for pool in range(len(work.pools)):
        if _set_routes(work, ancestry, routes, pool) == 0:
            # No source has this background, so the lineage will be stranded wherever it goes.
            for source in range(len(ancestry)):
                routes[pool, 2 * source + pool % 2] = ancestry[pool // 2, source]
        work.pools[pool].size_before_mixing = work.pools[pool].size
    for pool in range(len(work.pools)):
        # From the last, so that only newcomers and those already sent change their slots.
        for slot in range(work.pools[pool].size_before_mixing - 1, -1, -1):
            _send(work, pool, np.uint32(slot), routes)


@helper
def _set_rates(
    work: Workspace, history: History, step: int, mutation_rate: float, routes: Floats
) -> None:
    for index in range(len(work.pools)):
        pool, deme = work.pools[index], index // 2
        copies = history.copies[step, deme] * pool.share
        pool.pair_rate = 1 / copies if copies > 0 else 0.0
        pool.leaving_rate = 0.0
        if not history.migrates[step] and mutation_rate == 0:
            continue
        arriving = _set_routes(work, history.migration[step], routes, index)
        if index % 2 and pool.share > 0:
            routes[index, index - 1] = mutation_rate * (1 - pool.share)
            arriving += routes[index, index - 1]
        pool.leaving_rate = arriving / pool.share if pool.share > 0 else arriving


@helper
def _rescue_stranded(work: Workspace, routes: Floats, single_origin: bool, at_origin: bool) -> None:
    """Lineages on a background that their deme lacks are migrants, or else have just mutated."""
    if single_origin and at_origin:
        _gather_carriers(work)
    for index in range(len(work.pools)):
        pool = work.pools[index]
        while pool.share == 0 and pool.size > 0:
            if pool.leaving_rate > 0:
                _send(work, index, np.uint32(0), routes)
            elif single_origin and index % 2 and pool.size > 1:
                coalesce(work, index)
            else:
                move(work, index, np.uint32(0), index ^ 1)


@inlined
def _gather_carriers(work: Workspace) -> None:
    home = 1
    for pool in range(3, len(work.pools), 2):
        if work.pools[home].size == 0:
            home = pool
        while pool != home and work.pools[pool].size > 0:
            move(work, pool, np.uint32(0), home)
