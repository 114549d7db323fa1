"""Clades, and the mutations on the branches above them.

A clade is a stretch of the region with the same descendants. A block of material points into a run
of clades that follow one another along the region. They never change, so a crossover copies none.
"""

import numpy as np

from shic_simulators.coalescent.places import base_at, place_at
from shic_simulators.coalescent.workspace import BufferFull, Workspace
from shic_simulators.compiled import inlined
from shic_simulators.random_numbers import exponential


@inlined
def new_clade(
    work: Workspace, right: float, size: np.uint32, first: np.uint32, second: np.uint32
) -> np.uint32:
    """The parent of two clades, born now."""
    index = np.uint32(work.state.clades)
    if index == len(work.clades):
        raise BufferFull("clades")
    work.state.clades += 1
    clade = work.clades[index]
    clade.right, clade.birth, clade.size = right, work.state.age, size
    clade.first, clade.second, clade.row = first, second, -1
    return index


@inlined
def clade_at(work: Workspace, clade: np.uint32, place: float) -> np.uint32:
    """The one that holds a place, in the run that begins with `clade`."""
    while work.clades[clade].right <= place:
        clade = np.uint32(clade + 1)
    return clade


@inlined
def mutate(work: Workspace, runs: tuple[np.uint32, np.uint32], left: float, right: float) -> None:
    """Drop mutations between two places, on the branches from the birth of each run until now."""
    state = work.state
    start, end = base_at(work.knots, left), base_at(work.knots, right)
    for clade in runs:
        per_base = state.mutation_rate * (state.age - work.clades[clade].birth)
        expected = per_base * (end - start)
        while state.until_mutation < expected:
            if state.mutations == len(work.mutations):
                raise BufferFull("mutations")
            mutation = work.mutations[state.mutations]
            mutation.position = start + state.until_mutation / per_base
            place = place_at(work.knots, mutation.position)
            if place < right:  # Rounding may put it at the very end.
                clade = clade_at(work, clade, place)
            mutation.clade = clade
            state.mutations += 1
            state.until_mutation += exponential(state)
        state.until_mutation -= expected
