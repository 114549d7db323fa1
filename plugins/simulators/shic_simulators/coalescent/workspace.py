"""The buffers of one replicate.

A lineage is a linked list of blocks of ancestral material. A block points into a run of clades,
one for each stretch with the same descendants. Clades never change, so a crossover copies none.
Far-apart lineages keep merging and parting again, so a block's `skip` points to the last block of
a lineage that it once headed, and searches jump over those whole.

Places run from 0 to 1 along the genetic map. Lineages are grouped in pools: pool 2d holds those
of deme d without the selected allele, and pool 2d + 1 those with it.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shic import check_limit

MAX_BUFFER_BYTES = 4_000_000_000
NO_BLOCK = 0

_FIRST_CAPACITY = 2**16
_GROWTH = 4


def _record(**fields: str) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


_BUFFERS = {
    "lineages": _record(left="f8", right="f8", head="u4", tail="u4", pool="u4", slot="u4"),
    "blocks": _record(left="f8", right="f8", clade="u4", next="u4", skip="u4"),
    "clades": _record(right="f8", birth="f8", size="u4", first="u4", second="u4", row="i4"),
    "mutations": _record(position="f8", clade="u4"),
}
_POOL = _record(size="i8", share="f8", pair_rate="f8", leaving_rate="f8")
_STATE = _record(
    counter="u8",
    age="f8",
    chromosomes="i8",
    lineages="i8",
    blocks="i8",
    free_block="i8",
    clades="i8",
    mutations="i8",
    mutation_rate="f8",
    until_mutation="f8",
    crossover_rate="f8",
    reach="f8",
    joined_up_to="f8",
    site_low="f8",
    site_high="f8",
)


class BufferFull(Exception):
    """Its argument names the buffer."""


class Workspace(NamedTuple):
    state: Any
    lineages: NDArray[Any]
    blocks: NDArray[Any]
    clades: NDArray[Any]
    mutations: NDArray[Any]
    pools: NDArray[Any]
    members: NDArray[np.uint32]
    """The lineages of each pool."""
    knots: NDArray[np.float64]
    """The genetic map: a row of places, and a row of the same points in bases."""


class _Buffers(threading.local):
    """Kept between replicates, because fresh memory is slow to touch."""

    def __init__(self) -> None:
        self.arrays = {name: np.empty(_FIRST_CAPACITY, kind) for name, kind in _BUFFERS.items()}
        self.members = np.empty((0, 0), np.uint32)

    def workspace(self, demes: int, knots: NDArray[np.float64]) -> Workspace:
        shape = 2 * demes, len(self.arrays["lineages"])
        if self.members.shape != shape:
            self.members = np.empty(shape, np.uint32)
        state, pools = np.zeros(1, _STATE)[0], np.zeros(2 * demes, _POOL)
        return Workspace(state, **self.arrays, pools=pools, members=self.members, knots=knots)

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
    run: Callable[[Workspace], None], demes: int, knots: NDArray[np.float64]
) -> Workspace:
    """Call `run` on an empty workspace, and again on a larger one whenever a buffer fills."""
    while True:
        work = _buffers.workspace(demes, knots)
        try:
            run(work)
        except BufferFull as full:
            _buffers.grow(full.args[0])
        else:
            return work
