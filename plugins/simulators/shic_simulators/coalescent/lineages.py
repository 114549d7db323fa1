"""What can happen to a lineage: it is sampled, changes pool, coalesces or recombines."""

import numpy as np

from shic_simulators.coalescent.material import cut, merge, new_block
from shic_simulators.coalescent.workspace import NO_BLOCK, BufferFull, Workspace
from shic_simulators.compiled import STREAM_STEP, Record, helper, inlined, uniform, uniform_at


@inlined
def reach(state: Record, lineage: Record) -> float:
    """The stretch in which a crossover matters: the span, drawn out to a polymorphic site."""
    return max(lineage.right, state.site_high) - min(lineage.left, state.site_low)


@inlined
def draw_background(work: Workspace, deme: int) -> int:
    """A pool of the deme, by the selected allele's frequency."""
    return 2 * deme + (uniform(work.state) < work.pools[2 * deme + 1].share)


@helper
def add_sample(work: Workspace, chromosome: int, pool: int) -> None:
    block = new_block(work, 0.0, 1.0, chromosome)
    work.clades[chromosome].birth = work.state.age
    lineage = _add(work, pool)
    lineage.head, lineage.tail, lineage.left, lineage.right = block, block, 0.0, 1.0
    work.state.reach += reach(work.state, lineage)


@inlined
def move(work: Workspace, index: int, pool: int) -> None:
    _leave_pool(work, index)
    _join_pool(work, index, pool)


@inlined
def coalesce(work: Workspace, pool: int) -> None:
    """Merge two lineages of the pool, chosen at random."""
    state, size = work.state, work.pools[pool].size
    first, second = int(uniform(state) * size), int(uniform(state) * (size - 1))
    second += second >= first
    kept, gone = np.int64(work.members[pool, first]), np.int64(work.members[pool, second])
    if gone < kept:
        kept, gone = gone, kept  # Removing the later one leaves the earlier in its place.
    lineage = work.lineages[kept]
    state.reach -= reach(state, lineage)
    merge(work, lineage, work.lineages[gone])
    state.reach += reach(state, lineage)
    _remove(work, gone)
    if lineage.head == NO_BLOCK:
        _remove(work, kept)


@inlined
def recombine(work: Workspace) -> None:
    """A crossover. What it parts from the selected site draws a new background."""
    state = work.state
    index, place = _draw_crossover(work)
    lineage = work.lineages[index]
    drawn = draw_background(work, lineage.pool // 2)
    if not lineage.left < place < lineage.right:
        move(work, index, drawn)
        return
    state.reach -= reach(state, lineage)
    parted = _add(work, np.int64(lineage.pool))
    cut(work, lineage, place, parted)
    state.reach += reach(state, lineage) + reach(state, parted)
    if drawn != lineage.pool:
        move(work, index if place < state.site_high else state.lineages - 1, drawn)


@inlined
def _draw_crossover(work: Workspace) -> tuple[int, float]:
    """Throw darts at all lineages until one lands within reach.

    About one in ten does, which is cheaper than keeping a search tree of spans up to date.
    """
    state = work.state
    site_low, site_high, counter = state.site_low, state.site_high, state.counter
    start, end = min(0.0, site_low), max(1.0, site_high)
    while True:
        counter += STREAM_STEP
        dart = uniform_at(counter) * state.lineages
        index = int(dart)
        place = start + (dart - index) * (end - start)
        lineage = work.lineages[np.uint64(index)]
        low, high = min(lineage.left, site_low), max(lineage.right, site_high)
        if (place - low) * (high - place) > 0:
            state.counter = counter
            return index, place


@inlined
def _add(work: Workspace, pool: int) -> Record:
    """A new lineage, whose material is yet to be set."""
    index = work.state.lineages
    if index == len(work.lineages):
        raise BufferFull("lineages")
    work.state.lineages += 1
    _join_pool(work, index, pool)
    return work.lineages[index]


@inlined
def _remove(work: Workspace, index: int) -> None:
    state = work.state
    state.reach -= reach(state, work.lineages[index])
    _leave_pool(work, index)
    state.lineages -= 1
    if index != state.lineages:
        last = work.lineages[state.lineages]
        work.lineages[index] = last
        work.members[last.pool, last.slot] = index


@inlined
def _join_pool(work: Workspace, index: int, pool: int) -> None:
    lineage = work.lineages[index]
    lineage.pool, lineage.slot = pool, work.pools[pool].size
    work.members[lineage.pool, lineage.slot] = index
    work.pools[pool].size += 1


@inlined
def _leave_pool(work: Workspace, index: int) -> None:
    lineage = work.lineages[index]
    pool = work.pools[lineage.pool]
    pool.size -= 1
    last = work.members[lineage.pool, pool.size]
    work.members[lineage.pool, lineage.slot] = last
    work.lineages[last].slot = lineage.slot
