"""The kernels that cut and merge material, against a plain list of descendants for each site."""

import numba
import numpy as np
import pytest

from shic_simulators.coalescent import material, workspace

SITES, CHROMOSOMES = 64, 5


@numba.njit
def sampled(work):
    return material.new_block(work, 0.0, 1.0, material.new_clade(work, 1.0, 1, 0, 0))


@numba.njit
def cut(work, head, place):
    return material.cut(work, head, place)


@numba.njit
def merge(work):
    return material.merge(work, work.lineages[0], work.lineages[1])


def blocks_of(work, head):
    while head != workspace.NO_BLOCK:
        yield head
        head = work.blocks[head]["next"]


def descendants(work, clade):
    entry = work.clades[clade]
    if entry["size"] == 1:
        return {clade}
    return descendants(work, entry["first"]) | descendants(work, entry["second"])


def plain_form(work, head):
    sites = [set() for _ in range(SITES)]
    for block in work.blocks[list(blocks_of(work, head))]:
        clade = block["clade"]
        for site in range(int(block["left"] * SITES), int(block["right"] * SITES)):
            while work.clades[clade]["right"] <= site / SITES:
                clade += 1
            sites[site] = descendants(work, clade)
    return sites


@pytest.mark.parametrize("seed", range(10))
def test_random_cuts_and_merges_match_the_plain_form(seed):
    rng = np.random.default_rng(seed)
    work = workspace.run_with_room(lambda work: None, 1, np.array([[0, 1.0], [0, SITES]]))
    work.state["chromosomes"] = CHROMOSOMES
    lineages = {sampled(work): [{i}] * SITES for i in range(CHROMOSOMES)}
    while lineages:
        head, other = map(int, rng.choice(list(lineages), 2, replace=False))
        sites = lineages.pop(head)
        held = np.flatnonzero([bool(site) for site in sites])
        if len(held) > 1 and rng.random() < 12 / (12 + len(lineages)):
            site = int(rng.integers(held[0] + 1, held[-1] + 1))
            changed = {
                head: sites[:site] + [set()] * (SITES - site),
                cut(work, head, site / SITES)[1]: [set()] * site + sites[site:],
            }
        else:
            for index, first in enumerate((head, other)):
                last = list(blocks_of(work, first))[-1]
                span = work.blocks[first]["left"], work.blocks[last]["right"]
                work.lineages[["left", "right", "head", "tail"]][index] = (*span, first, last)
            unions = map(set.union, sites, lineages.pop(other))
            changed = {merge(work)[0]: [one if len(one) < CHROMOSOMES else set() for one in unions]}
        assert all(plain_form(work, first) == plain for first, plain in changed.items())
        lineages |= {first: plain for first, plain in changed.items() if any(plain)}
