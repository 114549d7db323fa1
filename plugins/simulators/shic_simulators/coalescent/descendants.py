"""From mutations on clades to packed SNPs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shic import Bits, check_limit
from shic_simulators.coalescent.workspace import MAX_BUFFER_BYTES, Workspace
from shic_simulators.compiled import entry_point, inlined


def snps_of(work: Workspace) -> tuple[NDArray[np.int64], Bits]:
    """The positions and alleles of the mutations, from left to right."""
    mutations = work.mutations[: work.state["mutations"]]
    chromosomes = work.state["chromosomes"]
    check_limit(
        "Bytes for one replicate's SNPs",
        len(mutations) * chromosomes / 8,
        MAX_BUFFER_BYTES,
        "Lower the length, the mutation rate or the sample size.",
    )
    order = mutations["position"].argsort()
    rows = np.empty_like(order)
    rows[order] = np.arange(len(order))
    alleles = np.zeros((len(order), -(-chromosomes // 64)), np.uint64)
    queue = np.empty(chromosomes, np.uint32)
    _mark_descendants(work.clades, mutations, rows, queue, alleles)
    return mutations["position"][order].astype(np.int64), alleles


@entry_point
def _mark_descendants(
    clades: NDArray[Any],
    mutations: NDArray[Any],
    rows: NDArray[np.int64],
    queue: NDArray[np.uint32],
    alleles: Bits,
) -> None:
    """Younger mutations come first, so a walk down a clade soon meets finished rows to copy.

    The walk is breadth first and does not branch on leaves, so that its loads overlap.
    """
    chromosomes = len(queue)
    for index in range(len(mutations)):
        top, row = mutations[index].clade, alleles[rows[index]]
        done, queued = 0, _mark_or_queue(top, chromosomes, row, queue, np.int64(0))
        while done < queued:
            clade = clades[queue[done]]
            done += 1
            if clade.row >= 0:
                finished = alleles[clade.row]
                for word in range(len(row)):
                    row[word] |= finished[word]
            else:
                queued = _mark_or_queue(clade.first, chromosomes, row, queue, queued)
                queued = _mark_or_queue(clade.second, chromosomes, row, queue, queued)
        if clades[top].size > len(row) // 4:  # A small clade is quicker to walk than to copy.
            clades[top].row = rows[index]


@inlined
def _mark_or_queue(
    clade: np.uint32, chromosomes: int, row: Bits, queue: NDArray[np.uint32], queued: int
) -> int:
    """The first clades are the sampled chromosomes. Gives the queue's new length."""
    is_leaf = clade < chromosomes
    row[is_leaf * clade // 64] |= np.uint64(is_leaf) << np.uint64(clade % 64)
    queue[queued] = clade
    return queued + (not is_leaf)
