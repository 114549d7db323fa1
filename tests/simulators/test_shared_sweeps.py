"""Sweeps that are local to one deme, or shared with another."""

import demes
import numpy as np
import pytest

import shic

LENGTH, SIZE, CHROMOSOMES = 2000, 1000, 20


def two_demes(split):
    builder = demes.Builder(metadata={"sweeps_ignore_pulses": True})
    builder.add_deme("A", epochs=[{"start_size": SIZE}])
    builder.add_deme("B", ancestors=["A"], start_time=split, epochs=[{"start_size": SIZE}])
    return builder.resolve()


def outcomes(registry, *shared_with):
    """Means of the allele's frequency in B, and of π in A, π in B and d_xy, with no crossovers."""
    sweep = shic.Sweep(position=LENGTH / 2, s=0.2, demes=("A",), shared_with=shared_with)
    scenario = shic.Scenario(
        length=LENGTH,
        demography=two_demes(2000),
        samples=(shic.SampleSet("A", CHROMOSOMES), shic.SampleSet("B", CHROMOSOMES)),
        mutation_rate=2.5e-6,
        recombination=shic.GeneticMap.uniform(0, LENGTH),
        selection=sweep,
    )
    simulator, rows = registry.get(shic.Simulator, "builtin"), []
    for seed in range(150):
        found = simulator.call(simulator.simulate, scenario, seed)
        p, q = found.matrix().reshape(len(found), 2, CHROMOSOMES).mean(axis=2).T
        at_site = q[found.positions == LENGTH // 2]
        within = (2 * (x * (1 - x)).sum() * CHROMOSOMES / (CHROMOSOMES - 1) for x in (p, q))
        rows.append([at_site[0] if len(at_site) else 1, *within, (p + q - 2 * p * q).sum()])
    return np.mean(rows, axis=0) / [1, *[4 * SIZE * 2.5e-6 * LENGTH] * 3]


def test_a_local_sweep_leaves_the_other_deme_as_theory_has_it(registry):
    frequency, own, other, between = outcomes(registry)
    assert frequency == 0
    assert own < 0.05
    assert other == pytest.approx(1, rel=0.15)
    assert between == pytest.approx(2, rel=0.1)  # The split is 2N generations old.


def test_a_shared_sweep_gives_both_demes_one_haplotype(registry):
    frequency, *differences = outcomes(registry, shic.SharedSweep(deme="B"))
    assert frequency > 0.99
    assert max(differences) < 0.07


def test_an_allele_that_arose_twice_sweeps_two_haplotypes(registry):
    _, own, other, between = outcomes(registry, shic.SharedSweep(deme="B", own_origin=True))
    assert max(own, other) < 0.05
    assert between == pytest.approx(2, rel=0.1)


def test_a_delayed_sweep_is_unfinished(registry):
    frequency, *_ = outcomes(registry, shic.SharedSweep(deme="B", delay=30))
    assert 0.2 < frequency < 0.8
