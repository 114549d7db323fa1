"""The fine statistics against plain versions of their definitions."""

from collections import Counter
from itertools import pairwise

import attrs
import numpy as np
import pytest

import shic
from shic_stats import fine

LENGTH = 8000
EDGES = np.arange(9) * 1000
BANDS = (0, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 1)
SHAPES = [
    pytest.param(4, 30, 0.0, id="eight chromosomes"),
    pytest.param(50, 700, 0.0, id="slices of several words"),
    pytest.param(35, 300, 0.1, id="missing calls"),
    pytest.param(4, 200, 0.25, id="tied alleles with missing calls"),
    pytest.param(10, 5, 0.0, id="empty slices"),
]


def subwindow(diploids, snps, missing, seed=0):
    rng = np.random.default_rng(seed)
    founders = rng.random((snps, 12)) < rng.random((snps, 1)) ** 2
    matrix = founders[:, rng.integers(12, size=2 * diploids)]
    matrix = (matrix ^ (rng.random(matrix.shape) < 0.004)).astype(np.int8)
    matrix[(rng.random((snps, diploids)) < missing).repeat(2, axis=1)] = -1
    positions = np.sort(rng.integers(LENGTH, size=snps))
    samples = shic.Samples.numbered((2,) * diploids)
    genotypes = shic.Genotypes.from_matrix(positions, matrix, LENGTH, samples).segregating()
    return genotypes.masked(shic.Intervals.of([0, 2400, 5000], [2100, 4000, LENGTH]))


def measured(registry, name, genotypes):
    statistic = registry.get(shic.Statistic, name)
    features = shic.FeatureSet(statistics=(statistic,), window=LENGTH, subwindows=1)
    return features.of_subwindow(genotypes).reshape(-1, 8)


def by_slice(genotypes, plain):
    matrix, sites = genotypes.matrix(), genotypes.accessible_counts(EDGES)
    inside = [(a <= genotypes.positions) & (genotypes.positions < b) for a, b in pairwise(EDGES)]
    return np.transpose([plain(matrix[i], max(n, 1)) for i, n in zip(inside, sites, strict=True)])


def plain_spectrum(matrix, sites, only_high=False):
    counts = np.zeros(7)
    for snp in matrix:
        derived, ancestral = (snp == 1).sum(), (snp == 0).sum()
        minor = min(derived, ancestral) / (derived + ancestral)
        if derived > ancestral or not only_high:
            counts[sum(minor > edge for edge in (0.015, 0.025, 0.045, 0.085, 0.165, 0.305))] += 1
    return counts / sites


def plain_structure(matrix, sites, ploidy, has_gaps):
    excess = (matrix == 1).sum(axis=1) - (matrix == 0).sum(axis=1)
    filled = np.where(matrix < 0, excess[:, None] > 0, matrix)[(excess != 0) | (not has_gaps)]
    rows = filled.reshape(len(filled), matrix.shape[1] // ploidy, ploidy).sum(axis=2).T
    distances = np.abs(rows[:, None] - rows).sum(axis=2)
    pairs = np.sort(distances[np.triu_indices(len(rows), 1)])
    sizes = [*sorted(Counter(map(tuple, rows)).values(), reverse=True), 0]
    kinds = {tuple(row): index for index, row in enumerate(rows)}.values()
    nearest = [min(distances[index][distances[index] > 0], default=0) for index in kinds]
    centrality = distances.mean(axis=1)
    hundredths = np.repeat(pairs, 100).reshape(100, -1)
    bands = [hundredths[round(100 * a) : round(100 * b)].mean() for a, b in pairwise(BANDS)]
    lengths = [max(nearest), np.mean(nearest), centrality.min(), centrality.std(), *bands]
    groups = [len(kinds), (pairs == 0).mean(), sizes[0] / len(rows), sizes[1] / len(rows)]
    return [*groups, *np.divide(lengths, sites)]


@pytest.mark.parametrize(("diploids", "snps", "missing"), SHAPES)
def test_spectra_match_plain_counts(registry, diploids, snps, missing):
    genotypes = subwindow(diploids, snps, missing)
    high = by_slice(genotypes, lambda matrix, sites: plain_spectrum(matrix, sites, True))
    assert measured(registry, "fineHighSFS", genotypes) == pytest.approx(high)
    folded = by_slice(genotypes, plain_spectrum)
    assert measured(registry, "fineFoldedSFS", genotypes) == pytest.approx(folded)


@pytest.mark.parametrize(("name", "ploidy"), [("fineHaplotypes", 1), ("fineDiplotypes", 2)])
@pytest.mark.parametrize(("diploids", "snps", "missing"), SHAPES)
def test_structure_matches_all_pairs(registry, name, ploidy, diploids, snps, missing):
    genotypes = subwindow(diploids, snps, missing)
    plain = by_slice(genotypes, lambda *given: plain_structure(*given, ploidy, missing > 0))
    assert measured(registry, name, genotypes) == pytest.approx(plain)


@pytest.mark.parametrize("name", ["fineFoldedSFS", "fineHaplotypes", "fineDiplotypes"])
@pytest.mark.parametrize(("diploids", "snps", "missing"), SHAPES)
def test_labels_and_order_do_not_matter(registry, name, diploids, snps, missing):
    genotypes, rng = subwindow(diploids, snps, missing), np.random.default_rng(1)
    matrix = genotypes.matrix()
    flipped = (matrix >= 0) & ((matrix == 1) ^ (rng.random((len(matrix), 1)) < 0.5))
    other = attrs.evolve(genotypes, alleles=shic.pack_bits(flipped))
    other = other.of_individuals(rng.permutation(diploids))
    assert measured(registry, name, other) == pytest.approx(measured(registry, name, genotypes))


def test_accessible_shares_follow_the_mask(registry):
    shares = measured(registry, "fineAccessible", subwindow(4, 30, 0))
    assert shares.tolist() == [[1, 1, 0.7, 1, 0, 1, 1, 1]]


@pytest.mark.parametrize("statistic", fine.STATISTICS, ids=lambda one: one.name)
def test_values_are_finite_in_a_subwindow_shorter_than_its_slices(statistic):
    genotypes = shic.Genotypes.from_matrix([0, 2], [[0, 1, 1], [1, 0, 0]], 3)
    genotypes = attrs.evolve(genotypes, genetic_map=shic.GeneticMap.uniform(1e-8, 3))
    genotypes = with_references(genotypes, [0, 1, 2], [0, 1])
    values = statistic.compute(shic.Region(genotypes, 3))
    assert values.size == len(statistic.values) and np.isfinite(values).all() and values.any()


def plain_closest(matrix, ploidy):
    calls = matrix.reshape(len(matrix), matrix.shape[1] // ploidy, ploidy)[:, :64]
    ones, zeros = ((calls == allele).all(axis=2).astype(int) for allele in (1, 0))
    opposite = ones.T @ zeros + zeros.T @ ones
    pairs = np.sort(opposite[np.triu_indices(len(opposite), 1)])
    hundredths = np.repeat(pairs, 100).reshape(100, -1)
    bands = [hundredths[low:high].mean() for low, high in pairwise((0, 1, 3, 10, 25))]
    return (np.array(bands) + 0.5) / (pairs.mean() + 0.5)


@pytest.mark.parametrize(("name", "ploidy"), [("longHaplotypes", 1), ("longDiplotypes", 2)])
@pytest.mark.parametrize(("diploids", "snps", "missing"), SHAPES)
def test_closest_pairs(registry, name, ploidy, diploids, snps, missing):
    genotypes = subwindow(diploids, snps, missing).between(0, 7000)
    statistic = registry.get(shic.Statistic, name)
    features = shic.FeatureSet(statistics=(statistic,), window=7000, subwindows=7)
    found, owners = features.of_subwindows(genotypes), genotypes.positions // 1000
    assert np.isnan(found[4]).all()
    for centre in (0, 1, 2, 3, 5, 6):
        near = (genotypes.matrix()[np.abs(owners - centre) <= reach] for reach in (1, 2))
        expected = np.concatenate([plain_closest(one, ploidy) for one in near])
        assert found[centre] == pytest.approx(expected)


def with_references(genotypes, *runs):
    focal, *others = (genotypes.of_individuals(run) for run in runs)
    return attrs.evolve(focal.segregating(), populations=(focal, *others))


def plain_contrast(matrix, sites, focal):
    own, other = (np.ma.masked_less(part, 0) for part in np.split(matrix, [focal], axis=1))
    known = (own.count(axis=1) > 0) & (other.count(axis=1) > 0)
    p, q, n = own[known].mean(axis=1).data, other[known].mean(axis=1).data, other[known].count(1)
    gaps, varies = np.abs(p - q), (q > 0) & (q < 1)
    side = (1 + np.sign((np.abs(p - 0.5) - np.abs(q - 0.5)).round(9))) / 2
    first = 2 * q * (1 - q) * n / np.maximum(n - 1, 1), varies, p + q - 2 * p * q
    last = [weight * gaps**power for weight in (side, 1 - side) for power in (2, 4)]
    sums = [one.sum() / sites for one in (*first, (p > 0) & (p < 1) & ~varies, *last)]
    rises = np.maximum(p - q, 0)
    return [
        *sums[:4],
        gaps.max(initial=0),
        *sums[4:],
        (rises**3).sum() / sites,
        rises.max(initial=0),
    ]


@pytest.mark.parametrize(("diploids", "snps", "missing"), SHAPES)
def test_contrasts(registry, diploids, snps, missing):
    whole, half = subwindow(diploids, snps, missing), diploids // 2
    genotypes = with_references(whole, range(half), range(half, diploids))
    found = [
        measured(registry, f"fine{name}", genotypes) for name in ("Contrast", "DerivedContrast")
    ]
    expected = by_slice(whole, lambda matrix, sites: plain_contrast(matrix, sites, 2 * half))
    assert np.vstack(found) == pytest.approx(expected)
