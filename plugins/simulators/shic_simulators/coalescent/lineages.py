"""What can happen to a lineage: it is sampled, changes pool, coalesces or recombines."""

import numpy as np

from shic_simulators.coalescent.material import Material, cut, merge, new_block
from shic_simulators.coalescent.workspace import NO_NODE, BufferFull, Workspace
from shic_simulators.compiled import Record, helper, inlined
from shic_simulators.random_numbers import scaled_below, two_uint32, uniform

_LONGEST_REACH = 2.0**32 - 1


@helper
def set_site(work: Workspace, low: float, high: float) -> None:
    """Measure every reach again, for a site that has become polymorphic or ceased to be."""
    state = work.state
    state.site_low, state.site_high = low, high
    state.reach_per_place = _LONGEST_REACH / (max(high, 1.0) - min(low, 0.0))
    state.place_per_reach = 1 / state.reach_per_place
    for pool in range(len(work.pools)):
        for slot in range(work.pools[pool].size):
            lineage = work.lineages[pool, slot]
            _set_material(work, pool, lineage, _material(lineage))


@inlined
def draw_background(work: Workspace, deme: int) -> int:
    """A pool of the deme, by the selected allele's frequency."""
    return 2 * deme + (uniform(work.state) < work.pools[2 * deme + 1].share)


@helper
def add_sample(work: Workspace, chromosome: int, pool: int) -> None:
    work.clades[chromosome].birth = work.state.age
    _add(work, pool, new_block(work, 0.0, 1.0, np.uint32(chromosome)))


@inlined
def move(work: Workspace, pool: int, slot: np.uint32, destination: int) -> None:
    _add(work, destination, _remove(work, pool, slot))


@inlined
def coalesce(work: Workspace, pool: int) -> None:
    """Merge two lineages of the pool, chosen at random."""
    first, second = two_uint32(work.state)
    gone = _remove(work, pool, scaled_below(first, work.pools[pool].size))
    slot = scaled_below(second, work.pools[pool].size)
    kept = work.lineages[pool, slot]
    merged = merge(work, gone, _material(kept))
    if merged.root == NO_NODE:
        _remove(work, pool, slot)
    else:
        _set_material(work, pool, kept, merged)


@inlined
def recombine(work: Workspace, pool: int) -> None:
    """A crossover. What it parts from a polymorphic site draws a new background."""
    state = work.state
    parted, place = _draw_crossover(work, pool)
    lineage = work.lineages[pool, parted]
    if lineage.left < place < lineage.right:
        before, after = cut(work, _material(lineage), place)
        _set_material(work, pool, lineage, before)
        _add(work, pool, after)
        if place > state.site_high:
            parted = np.uint32(work.pools[pool].size - 1)
    if state.site_low == state.site_high:
        move(work, pool, parted, draw_background(work, pool // 2))


@inlined
def _draw_crossover(work: Workspace, pool: int) -> tuple[np.uint32, float]:
    """A slot and a place. Darts are thrown at the pool's lineages until one lands within reach.

    About one in ten does, which is cheaper than keeping a search tree of reaches up to date.
    """
    state, size = work.state, work.pools[pool].size
    while True:
        drawn, offset = two_uint32(state)
        slot = scaled_below(drawn, size)
        lineage = work.lineages[pool, slot]
        if offset < lineage.reach:
            return slot, min(lineage.left, state.site_low) + offset * state.place_per_reach


@inlined
def _material(lineage: Record) -> Material:
    return Material(lineage.root, lineage.left, lineage.right)


@inlined
def _set_material(work: Workspace, pool: int, lineage: Record, material: Material) -> None:
    state = work.state
    stretch = max(material.right, state.site_high) - min(material.left, state.site_low)
    reach = np.int64(stretch * state.reach_per_place)
    work.pools[pool].reach += reach - lineage.reach
    lineage.root, lineage.left, lineage.right = material
    lineage.reach = reach


@inlined
def _add(work: Workspace, pool: int, material: Material) -> None:
    slot = work.pools[pool].size
    if slot == work.lineages.shape[1]:
        raise BufferFull("lineages")
    work.pools[pool].size += 1
    work.state.lineages += 1
    lineage = work.lineages[pool, slot]
    lineage.reach = 0
    _set_material(work, pool, lineage, material)


@inlined
def _remove(work: Workspace, pool: int, slot: np.uint32) -> Material:
    """The pool's last lineage fills the slot."""
    lineage = work.lineages[pool, slot]
    material = _material(lineage)
    work.pools[pool].size -= 1
    work.pools[pool].reach -= lineage.reach
    work.state.lineages -= 1
    last = work.lineages[pool, work.pools[pool].size]
    lineage.root, lineage.left, lineage.right = _material(last)
    lineage.reach = last.reach
    return material
