"""The buffers of one replicate.

Lineages are grouped in pools: pool 2d holds those of deme d without the selected allele, and pool
2d + 1 those with it. A lineage's reach is the stretch in which a crossover matters: its span, drawn
out to the selected site while that is polymorphic. Reaches are whole numbers, so that their sums
never drift.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shic import check_limit

MAX_BUFFER_BYTES = 4_000_000_000
NO_NODE = np.uint32(0)

# Memory costs nothing until it is touched, and a full buffer costs a new start.
_FIRST_CAPACITY = 2**20
_GROWTH = 4


def _record(**fields: str) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


_BUFFERS = {
    "lineages": _record(left="f8", right="f8", root="u4", reach="u4"),
    "nodes": _record(left="f8", right="f8", before="u4", after="u4", clade="u4"),
    "clades": _record(right="f8", birth="f8", size="u4", first="u4", second="u4", row="i4"),
    "mutations": _record(position="f8", clade="u4"),
}
_POOL = _record(
    size="u4",
    size_before_mixing="u4",
    reach="i8",
    share="f8",  # Of its deme.
    pair_rate="f8",
    leaving_rate="f8",
)
_STATE = _record(
    counter="u8",
    age="f8",
    chromosomes="i8",
    mutation_rate="f8",
    crossover_rate="f8",
    # How much of each buffer is in use.
    lineages="i8",
    nodes="i8",
    clades="i8",
    mutations="i8",
    free_node="u4",
    # The expected number of mutations on the branches that pass before the next one.
    until_mutation="f8",
    # Both are the selected site's place while it is polymorphic. Otherwise they are ∞ and −∞.
    site_low="f8",
    site_high="f8",
    reach_per_place="f8",
    place_per_reach="f8",
    # The progress of a merge.
    last_gap="u4",
    merged_up_to="f8",
    overlap_up_to="f8",
)


class BufferFull(Exception):
    """Its argument names the buffer."""


class Workspace(NamedTuple):
    state: Any
    lineages: NDArray[Any]
    """By pool and slot."""
    nodes: NDArray[Any]
    clades: NDArray[Any]
    mutations: NDArray[Any]
    pools: NDArray[Any]
    routes: NDArray[np.float64]
    """The weight of a move from each pool to each other."""
    knots: NDArray[np.float64]
    """The genetic map, from `knots_of`."""


class _Buffers(threading.local):
    """Kept between replicates, because fresh memory is slow to touch."""

    def __init__(self) -> None:
        self.arrays = {name: np.empty(_FIRST_CAPACITY, kind) for name, kind in _BUFFERS.items()}

    def workspace(self, pools: int, knots: NDArray[np.float64]) -> Workspace:
        arrays: dict[str, NDArray[Any]] = dict(self.arrays)
        slots = len(arrays["lineages"]) // pools
        arrays["lineages"] = arrays["lineages"][: pools * slots].reshape(pools, slots)
        arrays |= {"pools": np.zeros(pools, _POOL), "routes": np.zeros((pools, pools))}
        return Workspace(np.zeros(1, _STATE)[0], **arrays, knots=knots)

    def grow(self, name: str) -> None:
        full = self.arrays[name]
        check_limit(
            f"Bytes for one replicate's {name}",
            full.nbytes * _GROWTH,
            MAX_BUFFER_BYTES,
            "Lower the length, the population sizes, or the mutation or recombination rate.",
        )
        self.arrays[name] = np.empty(len(full) * _GROWTH, full.dtype)


_buffers = _Buffers()


def run_with_room(
    run: Callable[[Workspace], None], pools: int, knots: NDArray[np.float64]
) -> Workspace:
    """Call `run` on an empty workspace, and again on a larger one whenever a buffer fills."""
    while True:
        work = _buffers.workspace(pools, knots)
        try:
            run(work)
        except BufferFull as full:
            _buffers.grow(full.args[0])
        else:
            return work
