"""Run with pytest, once the package is installed."""

import numpy as np
import pytest
from shic_balancing import CLASSES, CLASSIFIER, STATISTICS
from shic_balancing.statistics import BetaOptions, NcdOptions, beta_at, highest_beta, ncd1

import shic
import shic.testing

POSITIONS = [82, 242, 273, 370, 423, 635, 910, 967, 1186, 1243, 1476, 1623, 1645, 1962, 2132]
POSITIONS += [2199, 2251, 2955]
DERIVED = [9, 3, 2, 9, 5, 1, 9, 9, 5, 3, 9, 9, 10, 2, 17, 10, 11, 14]
CALLED = [20, 20, 20, 18, 20, 20, 20, 20, 20, 20, 20, 18, 18, 20, 18, 18, 20, 20]

# What BetaScan (commit 2f9c961) prints for those SNPs with -m 0.15, and then with -fold too.
BETASCAN = {
    82: (0.033405, 0.252605),
    370: (0.020556, 0.093371),
    423: (-1.373571, -1.058652),
    910: (0.17898, 0.498415),
    967: (0.263689, 0.442028),
    1186: (-1.300949, -1.167985),
    1476: (0.997787, 1.039791),
    1623: (1.327693, 1.099112),
    1645: (0.770445, 0.671328),
    2199: (0.681382, 0.252237),
    2251: (0.446365, 0.294271),
    2955: (0, 0),
}


@pytest.fixture
def window():
    rows = [[1] * k + [0] * (n - k) + [-1] * (20 - n) for k, n in zip(DERIVED, CALLED, strict=True)]
    return shic.Region(shic.Genotypes.from_matrix(POSITIONS, rows, 3000), 3000)


def part(window, start, end):
    return shic.Region(window.genotypes.between(start, end), end - start, window)


@pytest.mark.parametrize("component", [*CLASSES, *STATISTICS, CLASSIFIER], ids=lambda one: one.name)
def test_conforms(component):
    shic.testing.check(component)


@pytest.mark.parametrize("folded", [False, True])
def test_beta_matches_betascan(window, folded):
    for position, expected in BETASCAN.items():
        found = beta_at(window, POSITIONS.index(position), folded, BetaOptions())
        assert found == pytest.approx(expected[folded], abs=1e-6)


def test_a_subwindow_gets_its_best_core_with_neighbours_from_beyond_it(window):
    found = highest_beta(part(window, 1000, 1500), False, BetaOptions())
    assert found == pytest.approx(BETASCAN[1476][0], abs=1e-6)


def test_ncd1_is_the_root_mean_square_distance(window):
    # Minor frequencies 1/18, 8/18 and 9/20.
    expected = np.sqrt(((8 / 18) ** 2 + (1 / 18) ** 2 + 0.05**2) / 3)
    assert ncd1(part(window, 2100, 2300), NcdOptions()) == pytest.approx(expected)
    assert ncd1(part(window, 2300, 2900), NcdOptions()) == 0.5


def test_diversity_at_the_balanced_site_matches_theory():
    """Without recombination, a pair of unlike alleles waits for the origin and then 2N more."""
    size, age, rate, length = 10_000, 200_000, 1e-8, 11_000
    registry = shic.Registry()
    balancing = registry.get(
        shic.RegionClass, shic.Choice("balancing", {"age": age, "frequency": 0.5})
    )
    simulator = registry.get(shic.Simulator, "builtin")
    priors = shic.Priors(
        window=length,
        chromosomes=20,
        mutation_rate=shic.Fixed(rate),
        recombination_rate=shic.Fixed(0),
    )
    rng, diversities = np.random.default_rng(1), []
    for seed in range(1, 301):
        scenario = balancing.call(balancing.draw, rng, priors)
        counts = simulator.call(simulator.simulate, scenario, seed).allele_counts()
        diversities.append((counts * (20 - counts)).sum() / 190)
    generations = (size + (age + 2 * size)) / 2
    assert np.mean(diversities) == pytest.approx(2 * rate * length * generations, rel=0.04)
