"""Clades, and the mutations on the branches above them.

A clade is a stretch of the region with the same descendants. A block of material points into a run
of clades that follow one another along the region. They never change, so a crossover copies none.
"""

import numpy as np
from numpy.typing import NDArray

from shic_simulators.coalescent.workspace import BufferFull, Workspace
from shic_simulators.compiled import inlined
from shic_simulators.random_numbers import exponential

_PLACES, _BASES = 0, 1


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
    start, end = _convert(work.knots, _PLACES, left), _convert(work.knots, _PLACES, right)
    for clade in runs:
        per_base = state.mutation_rate * (state.age - work.clades[clade].birth)
        expected = per_base * (end - start)
        while state.until_mutation < expected:
            if state.mutations == len(work.mutations):
                raise BufferFull("mutations")
            mutation = work.mutations[state.mutations]
            mutation.position = start + state.until_mutation / per_base
            place = _convert(work.knots, _BASES, mutation.position)
            if place < right:  # Rounding may put it at the very end.
                clade = clade_at(work, clade, place)
            mutation.clade = clade
            state.mutations += 1
            state.until_mutation += exponential(state)
        state.until_mutation -= expected


@inlined
def _convert(knots: NDArray[np.float64], given: int, value: float) -> float:
    """A place in bases, or the reverse."""
    low, count = 0, knots.shape[1] - 1
    while count > 1:
        half = count // 2
        low += half * (knots[given, low + half] <= value)
        count -= half
    share = (value - knots[given, low]) / (knots[given, low + 1] - knots[given, low])
    return knots[1 - given, low] + share * (knots[1 - given, low + 1] - knots[1 - given, low])
