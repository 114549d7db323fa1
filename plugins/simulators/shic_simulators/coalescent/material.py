"""Cutting and merging lists of ancestral material, and dropping mutations where they overlap."""

import numpy as np
from numpy.typing import NDArray

from shic_simulators.coalescent.workspace import NO_BLOCK, BufferFull, Workspace
from shic_simulators.compiled import Record, exponential, inlined

_PLACES, _BASES = 0, 1


@inlined
def new_block(work: Workspace, left: float, right: float, clade: int) -> int:
    state = work.state
    index = state.free_block
    if index != NO_BLOCK:
        state.free_block = work.blocks[index].next
    else:
        state.blocks += 1
        index = state.blocks
        if index == len(work.blocks):
            raise BufferFull("blocks")
    block = work.blocks[index]
    block.left, block.right = left, right
    block.clade, block.next, block.skip = clade, NO_BLOCK, index
    return index


@inlined
def new_clade(work: Workspace, right: float, size: int, first: int, second: int) -> int:
    index = work.state.clades
    if index == len(work.clades):
        raise BufferFull("clades")
    work.state.clades += 1
    clade = work.clades[index]
    clade.right, clade.birth, clade.size = right, work.state.age, size
    clade.first, clade.second, clade.row = first, second, -1
    return index


@inlined
def cut(work: Workspace, lineage: Record, place: float, parted: Record) -> None:
    """Give `parted` the lineage's material to the right of a place inside its span."""
    before = after = lineage.head
    while work.blocks[after].right <= place:
        before = _jump(work, after, place)
        after = work.blocks[before].next
    block = work.blocks[after]
    block.skip = after
    if block.left < place:
        before = after
        after = np.uint32(new_block(work, place, block.right, block.clade))
        work.blocks[after].next = block.next
        block.right = place
    work.blocks[before].next = NO_BLOCK
    parted.head, parted.tail = after, after if before == lineage.tail else lineage.tail
    parted.left, parted.right = work.blocks[after].left, lineage.right
    lineage.tail, lineage.right = before, work.blocks[before].right


@inlined
def merge(work: Workspace, kept: Record, other: Record) -> None:
    """Give `kept` the material of both lineages. Its head is `NO_BLOCK` if none is left."""
    blocks = work.blocks
    for lineage in (kept, other):
        first = blocks[lineage.head]
        first.skip = lineage.tail if first.skip == lineage.head else first.skip
    if max(kept.left, other.left) >= min(kept.right, other.right):
        early, late = (kept, other) if kept.left < other.left else (other, kept)
        blocks[early.tail].next = late.head
        kept.head, kept.left, kept.tail, kept.right = early.head, early.left, late.tail, late.right
        return
    kept.head, kept.tail = _interleave(work, kept, other)
    if kept.head != NO_BLOCK:
        kept.left, kept.right = blocks[kept.head].left, blocks[kept.tail].right


@inlined
def _interleave(work: Workspace, one: Record, other: Record) -> tuple[np.uint32, np.uint32]:
    """The head and tail of the ancestor of two lineages whose spans overlap."""
    blocks = work.blocks
    # The spare block at NO_BLOCK stands before the head, so that appending needs no special case.
    tail = np.uint32(NO_BLOCK)
    work.state.joined_up_to = -1.0
    early, late, early_tail, late_tail = one.head, other.head, one.tail, other.tail
    while early != NO_BLOCK and late != NO_BLOCK:
        if blocks[late].left < blocks[early].left:
            early, late, early_tail, late_tail = late, early, late_tail, early_tail
        if blocks[early].right <= blocks[late].left:
            blocks[tail].next = early
            tail = _jump(work, early, blocks[late].left)
            early = blocks[tail].next
        else:
            blocks[early].skip, blocks[late].skip = early, late
            tail = _append_overlap(work, tail, blocks[early], blocks[late])
            early, late = _pass_if_spent(work, early), _pass_if_spent(work, late)
    if early == NO_BLOCK:
        early, early_tail = late, late_tail
    blocks[tail].next = early
    if early != NO_BLOCK:
        tail = early_tail
    return blocks[NO_BLOCK].next, tail


@inlined
def _jump(work: Workspace, index: np.uint32, place: float) -> np.uint32:
    """The block's `skip` if that ends by `place`. If not, the skip is about to break, and goes."""
    block = work.blocks[index]
    if work.blocks[block.skip].right > place:
        block.skip = index
    return block.skip


@inlined
def _append(work: Workspace, tail: np.uint32, block: int) -> np.uint32:
    work.blocks[tail].next = block
    return np.uint32(block)


@inlined
def _pass_if_spent(work: Workspace, index: np.uint32) -> np.uint32:
    block = work.blocks[index]
    if block.left < block.right:
        return index
    following = block.next
    block.next = work.state.free_block
    work.state.free_block = index
    return following


@inlined
def _append_overlap(work: Workspace, tail: np.uint32, early: Record, late: Record) -> np.uint32:
    """Append the ancestor of two blocks as far as they overlap, and take that much off both."""
    left, right = late.left, min(early.right, late.right)
    if early.left < left:
        tail = _append(work, tail, new_block(work, early.left, left, early.clade))
    for block in (early, late):
        block.clade = _clade_at(work, block.clade, left)
        _mutate(work, block, left, right)
        block.left = right
    while True:
        first, second = work.clades[early.clade], work.clades[late.clade]
        end, size = min(first.right, second.right, right), first.size + second.size
        # Where every sample has found its ancestor, the material is dropped.
        if size < work.state.chromosomes:
            clade = new_clade(work, end, size, early.clade, late.clade)
            if left != work.state.joined_up_to:
                tail = _append(work, tail, new_block(work, left, end, clade))
            work.blocks[tail].right = work.state.joined_up_to = end
        if end == right:
            return tail
        early.clade += first.right == end
        late.clade += second.right == end
        left = end


@inlined
def _clade_at(work: Workspace, clade: int, place: float) -> int:
    while work.clades[clade].right <= place:
        clade += 1
    return clade


@inlined
def _mutate(work: Workspace, block: Record, left: float, right: float) -> None:
    """Drop mutations on the branch that began at the block's birth and ends now."""
    state = work.state
    start, end = _convert(work.knots, _PLACES, left), _convert(work.knots, _PLACES, right)
    per_base = state.mutation_rate * (state.age - work.clades[block.clade].birth)
    expected = per_base * (end - start)
    clade = np.int64(block.clade)
    while state.until_mutation < expected:
        if state.mutations == len(work.mutations):
            raise BufferFull("mutations")
        mutation = work.mutations[state.mutations]
        mutation.position = start + state.until_mutation / per_base
        place = _convert(work.knots, _BASES, mutation.position)
        if place < right:
            clade = _clade_at(work, clade, place)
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
