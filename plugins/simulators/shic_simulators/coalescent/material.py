"""Cutting and merging a lineage's ancestral material.

Material is a search tree. Its leaves are blocks, and its inner nodes are the gaps between them.
Most events join far-apart lineages and soon part them again, so a join puts its gap at the root,
where the crossover finds it at once.
"""

from typing import NamedTuple

import numpy as np

from shic_simulators.coalescent.clades import clade_at, mutate, new_clade
from shic_simulators.coalescent.workspace import NO_NODE, BufferFull, Workspace
from shic_simulators.compiled import Record, inlined

# Trees under construction hang from spare nodes, so that a root is no special case.
_CUT, _MERGED = np.uint32(0), np.uint32(1)
_SPARE_NODES = 2


class Material(NamedTuple):
    """With none left, the root is `NO_NODE` and both ends are infinite."""

    root: np.uint32
    left: float
    right: float


@inlined
def new_block(work: Workspace, left: float, right: float, clade: np.uint32) -> Material:
    block = _new_node(work, left, right, NO_NODE, NO_NODE)
    work.nodes[block].clade = clade
    return Material(block, left, right)


@inlined
def cut(work: Workspace, material: Material, place: float) -> tuple[Material, Material]:
    """The material on each side of a place inside its span."""
    nodes, index = work.nodes, material.root
    node, last_before, last_after = nodes[index], _CUT, _CUT
    while (node.right < place) != (place < node.left):
        # The link on the wrong side is overwritten later, which is cheaper than a branch.
        nodes[last_before].after = nodes[last_after].before = index
        passed, before, after = node.right < place, node.before, node.after
        last_before, last_after = (index, last_after) if passed else (last_before, index)
        index = after if passed else before
        node = nodes[index]
    if node.after == NO_NODE:
        before, after = index, new_block(work, place, node.right, node.clade).root
        node.right = end = start = place
    else:
        before, after, end, start = node.before, node.after, node.left, node.right
        _free(work, index)
    nodes[last_before].after, nodes[last_after].before = before, after
    return (
        Material(nodes[_CUT].after, material.left, end),
        Material(nodes[_CUT].before, start, material.right),
    )


@inlined
def merge(work: Workspace, one: Material, other: Material) -> Material:
    """The material of two lineages' ancestor. Where they overlap, mutations are dropped."""
    end, start = min(one.right, other.right), max(one.left, other.left)
    if start < end:
        return _interleave(work, one, other)
    before, after = (one.root, other.root) if one.left < other.left else (other.root, one.root)
    gap = _new_node(work, end, start, before, after)
    return Material(gap, min(one.left, other.left), max(one.right, other.right))


@inlined
def _interleave(work: Workspace, early: Material, late: Material) -> Material:
    state, nodes = work.state, work.nodes
    state.last_gap, state.overlap_up_to = _MERGED, -1.0
    while True:
        if late.left < early.left:
            early, late = late, early
        if early.right <= late.left:
            break
        if early.left < late.left:
            passed, early = cut(work, early, late.left)
            _append(work, passed)
        else:
            early, late = _merge_first_blocks(work, early, late)
    for rest in (early, late):
        if rest.root != NO_NODE:
            _append(work, rest)
    if state.last_gap == _MERGED:
        return Material(NO_NODE, np.inf, np.inf)
    # The first piece got a gap before it, like any other.
    leading = nodes[_MERGED].after
    merged = Material(nodes[leading].after, nodes[leading].right, state.merged_up_to)
    _free(work, leading)
    return merged


@inlined
def _append(work: Workspace, piece: Material) -> None:
    """Each piece hangs below the one before, so that a later merge meets them in order."""
    state = work.state
    last = work.nodes[state.last_gap]
    gap = _new_node(work, state.merged_up_to, piece.left, last.after, piece.root)
    last.after = state.last_gap = gap
    state.merged_up_to = piece.right


@inlined
def _merge_first_blocks(
    work: Workspace, one: Material, other: Material
) -> tuple[Material, Material]:
    """As far as they overlap, from their common left end. Gives what remains of each."""
    gap, block = _first_gap_and_block(work, one)
    other_gap, other_block = _first_gap_and_block(work, other)
    end = min(work.nodes[block].right, work.nodes[other_block].right)
    _append_ancestor(work, work.nodes[block], work.nodes[other_block], end)
    return _trimmed(work, one, gap, block, end), _trimmed(work, other, other_gap, other_block, end)


@inlined
def _first_gap_and_block(work: Workspace, material: Material) -> tuple[np.uint32, np.uint32]:
    gap, block = NO_NODE, material.root
    while work.nodes[block].after != NO_NODE:
        gap, block = block, work.nodes[block].before
    return gap, block


@inlined
def _trimmed(
    work: Workspace, material: Material, gap: np.uint32, block: np.uint32, place: float
) -> Material:
    """What lies to the right of a place in the first block."""
    nodes = work.nodes
    if place < nodes[block].right:
        nodes[block].left = place
        return Material(material.root, place, material.right)
    _free(work, block)
    if gap == NO_NODE:
        return Material(NO_NODE, np.inf, np.inf)
    left, rest = nodes[gap].right, nodes[gap].after
    nodes[gap] = nodes[rest]
    _free(work, rest)
    return Material(material.root, left, material.right)


@inlined
def _append_ancestor(work: Workspace, one: Record, other: Record, right: float) -> None:
    """Of two blocks, from their common left end to `right`."""
    state, left = work.state, one.left
    one.clade, other.clade = clade_at(work, one.clade, left), clade_at(work, other.clade, left)
    mutate(work, (one.clade, other.clade), left, right)
    while left < right:
        first, second = work.clades[one.clade], work.clades[other.clade]
        end, size = min(first.right, second.right, right), np.uint32(first.size + second.size)
        # Where every sample has found its ancestor, the material is dropped.
        if size < state.chromosomes:
            clade = new_clade(work, end, size, one.clade, other.clade)
            if left != state.overlap_up_to:
                _append(work, new_block(work, left, end, clade))
            last_block = work.nodes[work.nodes[state.last_gap].after]
            last_block.right = state.merged_up_to = state.overlap_up_to = end
        one.clade += first.right == end
        other.clade += second.right == end
        left = end


@inlined
def _new_node(
    work: Workspace, left: float, right: float, before: np.uint32, after: np.uint32
) -> np.uint32:
    state = work.state
    index = state.free_node
    if index != NO_NODE:
        state.free_node = work.nodes[index].after
    else:
        index = np.uint32(_SPARE_NODES + state.nodes)
        if index >= len(work.nodes):
            raise BufferFull("nodes")
        state.nodes += 1
    node = work.nodes[index]
    node.left, node.right, node.before, node.after = left, right, before, after
    return index


@inlined
def _free(work: Workspace, index: np.uint32) -> None:
    work.nodes[index].after = work.state.free_node
    work.state.free_node = index
