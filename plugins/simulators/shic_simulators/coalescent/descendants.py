"""From mutations on clades to packed SNPs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from shic import Bits, check_limit
from shic_simulators.coalescent.workspace import MAX_BUFFER_BYTES, Workspace
from shic_simulators.compiled import entry_point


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
    _mark_descendants(work.clades, mutations, rows, np.empty(chromosomes, np.uint32), alleles)
    return mutations["position"][order].astype(np.int64), alleles


@entry_point
def _mark_descendants(
    clades: NDArray[Any],
    mutations: NDArray[Any],
    rows: NDArray[np.int64],
    stack: NDArray[np.uint32],
    alleles: Bits,
) -> None:
    """Younger mutations come first, so a walk down a clade soon meets finished rows to copy."""
    for index in range(len(mutations)):
        row = rows[index]
        stack[0], depth = mutations[index].clade, 1
        while depth > 0:
            depth -= 1
            number = stack[depth]
            clade = clades[number]
            if clade.size == 1:
                alleles[row, number // 64] |= np.uint64(1) << np.uint64(number % 64)
            elif clade.row >= 0:
                source, target = alleles[clade.row], alleles[row]
                for word in range(len(target)):
                    target[word] |= source[word]
            else:
                stack[depth], stack[depth + 1] = clade.first, clade.second
                depth += 2
        clades[mutations[index].clade].row = row
