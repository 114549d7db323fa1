"""The kernels that cut and merge material, against a plain list of descendants for each site."""

import numba
import numpy as np
import pytest

from shic import pack_bits
from shic_simulators.coalescent import clades, material, workspace
from shic_simulators.coalescent.descendants import snps_of

SITES = 64


@numba.njit
def sampled(work):
    none = np.uint32(0)
    return material.new_block(work, 0.0, 1.0, clades.new_clade(work, 1.0, 1, none, none))


@numba.njit
def cut(work, lineage, place):
    return material.cut(work, material.Material(np.uint32(lineage[0]), *lineage[1:]), place)


@numba.njit
def merge(work, one, other):
    first = material.Material(np.uint32(one[0]), *one[1:])
    return (material.merge(work, first, material.Material(np.uint32(other[0]), *other[1:])),)


def descendants(work, clade):
    entry = work.clades[clade]
    if entry["size"] == 1:
        return {clade}
    return descendants(work, entry["first"]) | descendants(work, entry["second"])


def nodes_in_order(work, index):
    if index == workspace.NO_NODE:
        return []
    node = work.nodes[index]
    return [*nodes_in_order(work, node["before"]), node, *nodes_in_order(work, node["after"])]


def plain_form(work, lineage):
    nodes, sites = nodes_in_order(work, lineage.root), [set() for _ in range(SITES)]
    if nodes:
        lefts, rights = ([node[end] for node in nodes] for end in ("left", "right"))
        assert [*lefts, lineage.right] == [lineage.left, *rights], "blocks and gaps fill the span"
    for block in nodes[::2]:
        clade = block["clade"]
        for site in range(int(block["left"] * SITES), int(block["right"] * SITES)):
            while work.clades[clade]["right"] <= site / SITES:
                clade += 1
            sites[site] = descendants(work, clade)
    return sites


def random_ancestry(rng, chromosomes):
    """Cut and merge until no material is left, and compare each result with the plain form."""
    work = workspace.run_with_room(lambda work: None, 1, np.array([[0, 1.0], [0, SITES]]))
    work.state["chromosomes"] = chromosomes
    lineages = [(sampled(work), [{i}] * SITES) for i in range(chromosomes)]
    while lineages:
        lineage, sites = lineages.pop(rng.integers(len(lineages)))
        first, end = lineage.left * SITES, lineage.right * SITES
        if end - first > 1 and rng.random() < 12 / (12 + len(lineages)):
            site = rng.integers(first + 1, end)
            results = cut(work, lineage, site / SITES)
            plain = [sites[:site] + [set()] * (SITES - site), [set()] * site + sites[site:]]
        else:
            other, other_sites = lineages.pop(rng.integers(len(lineages)))
            results, unions = merge(work, lineage, other), map(set.union, sites, other_sites)
            plain = [[union if len(union) < chromosomes else set() for union in unions]]
        assert [plain_form(work, result) for result in results] == plain
        lineages += [pair for pair in zip(results, plain, strict=True) if any(pair[1])]
    return work


@pytest.mark.parametrize("seed", range(10))
def test_random_cuts_and_merges_match_the_plain_form_and_free_every_node(seed):
    work = random_ancestry(np.random.default_rng(seed), chromosomes=5)
    freed, index = 0, work.state["free_node"]
    while index != workspace.NO_NODE:
        freed, index = freed + 1, work.nodes[index]["after"]
    assert freed == work.state["nodes"]


def test_a_mutation_is_carried_by_the_descendants_of_its_clade():
    rng, chromosomes, count = np.random.default_rng(1), 70, 200
    work = random_ancestry(rng, chromosomes)
    mutated, positions = rng.integers(work.state["clades"], size=count), rng.permutation(count)
    work.mutations["clade"][:count], work.mutations["position"][:count] = mutated, positions
    work.state["mutations"] = count
    carriers = [list(descendants(work, clade)) for clade in mutated[positions.argsort()]]
    expected = pack_bits([np.isin(range(chromosomes), these) for these in carriers])
    assert np.array_equal(snps_of(work)[1], expected)
