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
def cut(work, place):
    material.cut(work, work.lineages[0], place, work.lineages[1])


@numba.njit
def merge(work):
    material.merge(work, work.lineages[0], work.lineages[1])


def descendants(work, clade):
    entry = work.clades[clade]
    if entry["size"] == 1:
        return {clade}
    return descendants(work, entry["first"]) | descendants(work, entry["second"])


def plain_form(work, lineage):
    sites, index = [set() for _ in range(SITES)], lineage["head"]
    while index != workspace.NO_BLOCK:
        block = work.blocks[index]
        clade, index = block["clade"], block["next"]
        for site in range(int(block["left"] * SITES), int(block["right"] * SITES)):
            while work.clades[clade]["right"] <= site / SITES:
                clade += 1
            sites[site] = descendants(work, clade)
    return sites


def span(sites):
    held = np.flatnonzero([bool(site) for site in sites])
    return held[0], held[-1] + 1


@pytest.mark.parametrize("seed", range(10))
def test_random_cuts_and_merges_match_the_plain_form(seed):
    rng = np.random.default_rng(seed)
    work = workspace.run_with_room(lambda work: None, 1, np.array([[0, 1.0], [0, SITES]]))
    work.state["chromosomes"] = CHROMOSOMES
    blocks = [sampled(work) for _ in range(CHROMOSOMES)]
    lineages = [((0, 1, block, block, 0, 0), [{i}] * SITES) for i, block in enumerate(blocks)]
    while lineages:
        work.lineages[0], sites = lineages.pop(rng.integers(len(lineages)))
        first, end = span(sites)
        if end - first > 1 and rng.random() < 12 / (12 + len(lineages)):
            site = rng.integers(first + 1, end)
            cut(work, site / SITES)
            results = [sites[:site] + [set()] * (SITES - site), [set()] * site + sites[site:]]
        else:
            work.lineages[1], others = lineages.pop(rng.integers(len(lineages)))
            merge(work)
            unions = map(set.union, sites, others)
            results = [[union if len(union) < CHROMOSOMES else set() for union in unions]]
        for lineage, plain in zip(work.lineages, results, strict=False):
            assert plain_form(work, lineage) == plain
            if any(plain):
                assert (lineage["left"] * SITES, lineage["right"] * SITES) == span(plain)
                lineages.append((lineage.item(), plain))
