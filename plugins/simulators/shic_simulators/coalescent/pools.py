"""The pools' rates in each step of time, and the moves of lineages between pools."""

import numpy as np

from shic_simulators.coalescent.lineages import coalesce, move, set_site
from shic_simulators.coalescent.workspace import Workspace
from shic_simulators.compiled import helper, inlined
from shic_simulators.history import Floats, History
from shic_simulators.random_numbers import uniform


@helper
def send(work: Workspace, origin: int, slot: np.uint32) -> None:
    """Move a lineage along one of its pool's routes, chosen by weight."""
    chosen, total = origin, 0.0
    for pool in range(len(work.pools)):
        weight = work.routes[origin, pool]
        total += weight
        if weight > 0 and uniform(work.state) * total <= weight:
            chosen = pool
    move(work, origin, slot, chosen)


@helper
def set_frequencies(work: Workspace, frequencies: Floats, place: float) -> None:
    """Of the selected allele in each deme."""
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
def _set_routes(work: Workspace, shares: Floats, pool: int) -> float:
    """Weigh each source by what it gives of the pool's background. Gives the total weight."""
    deme, background = pool // 2, pool % 2
    total = 0.0
    for source in range(len(shares)):
        same = 2 * source + background
        weight = shares[deme, source] * work.pools[same].share
        work.routes[pool, same], work.routes[pool, same ^ 1] = weight, 0
        total += weight
    return total


@helper
def mix(work: Workspace, ancestry: Floats) -> None:
    """Send every lineage to its source at a split or pulse."""
    for pool in range(len(work.pools)):
        if _set_routes(work, ancestry, pool) == 0:
            # No source has this background, so the lineage will be stranded wherever it goes.
            for source in range(len(ancestry)):
                work.routes[pool, 2 * source + pool % 2] = ancestry[pool // 2, source]
        work.pools[pool].size_before_mixing = work.pools[pool].size
    for pool in range(len(work.pools)):
        # From the last, so that only newcomers and those already sent change their slots.
        for slot in range(work.pools[pool].size_before_mixing - 1, -1, -1):
            send(work, pool, np.uint32(slot))


@helper
def set_rates(work: Workspace, history: History, step: int, mutation_rate: float) -> None:
    for index in range(len(work.pools)):
        pool, deme = work.pools[index], index // 2
        copies = history.copies[step, deme] * pool.share
        pool.pair_rate = 1 / copies if copies > 0 else 0.0
        pool.leaving_rate = 0.0
        if not history.migrates[step] and mutation_rate == 0:
            continue
        arriving = _set_routes(work, history.migration[step], index)
        if index % 2 and pool.share > 0:
            work.routes[index, index - 1] = mutation_rate * (1 - pool.share)
            arriving += work.routes[index, index - 1]
        pool.leaving_rate = arriving / pool.share if pool.share > 0 else arriving


@helper
def rescue_stranded(work: Workspace, single_origin: bool, at_origin: bool) -> None:
    """Lineages on a background that their deme lacks are migrants, or else have just mutated."""
    if single_origin and at_origin:
        _gather_carriers(work)
    for index in range(len(work.pools)):
        pool = work.pools[index]
        while pool.share == 0 and pool.size > 0:
            if pool.leaving_rate > 0:
                send(work, index, np.uint32(0))
            elif single_origin and index % 2 and pool.size > 1:
                coalesce(work, index)
            else:
                move(work, index, np.uint32(0), index ^ 1)


@inlined
def _gather_carriers(work: Workspace) -> None:
    """Into the first deme that has any."""
    home = 1
    for pool in range(3, len(work.pools), 2):
        if work.pools[home].size == 0:
            home = pool
        while pool != home and work.pools[pool].size > 0:
            move(work, pool, np.uint32(0), home)
