"""What must not change a statistic, and what missing calls may do to one."""

from itertools import pairwise

import numpy as np
import pytest

from shic import Genotypes, Samples
from shic_stats import clr, distances, haplotypes, homozygosity, linkage, spectrum
from support import plain_statistics as plain

FAMILIES = spectrum, haplotypes, linkage, distances, homozygosity, clr
STATISTICS = [one for family in FAMILIES for one in family.STATISTICS]
HAPLOTYPE_NAMES = [one.name for one in haplotypes.STATISTICS]


def samples():
    for seed in range(120):
        rng = np.random.default_rng(seed)
        ploidies = rng.choice([(2, 2), (1, 2), (1, 1), (2, 4)][seed % 4], rng.integers(2, 40))
        missing = (0, 0.1, 0.4)[seed % 3]
        snps = rng.choice([3, 8, 30, 150])
        yield rng, plain.random_sample(seed, ploidies.tolist(), snps, missing)


def assert_unchanged(registry, statistics, change):
    unfitted = plain.feature_set(registry, [one.name for one in statistics])
    for number, (rng, sample) in enumerate(samples()):
        features = unfitted.with_backgrounds([unfitted.region_of(sample)])
        before, after = (
            dict(zip(features.columns, features.of_window(one), strict=True))
            for one in (sample, change(rng, sample))
        )
        assert after == pytest.approx(before, rel=1e-9, abs=1e-13), number


def test_sample_order_changes_nothing(registry):
    def reorder(rng, sample):
        return sample.of_individuals(rng.permutation(len(sample.samples)))

    assert_unchanged(registry, STATISTICS, reorder)


def test_allele_labels_matter_only_where_ancestral_alleles_are_needed(registry):
    def swap(rng, sample):
        matrix = sample.matrix()
        swapped = (rng.random((len(matrix), 1)) < 0.5) & (matrix >= 0)
        return plain.with_matrix(sample, np.where(swapped, 1 - matrix, matrix))

    assert_unchanged(registry, [one for one in STATISTICS if not one.needs_ancestral], swap)


def test_phase_matters_only_where_it_is_needed(registry):
    def shuffle(rng, sample):
        matrix = sample.matrix()
        calls = [matrix[:, first:last] for first, last in pairwise(sample.samples.offsets)]
        return plain.with_matrix(sample, np.hstack([rng.permuted(one, axis=1) for one in calls]))

    assert_unchanged(registry, [one for one in STATISTICS if not one.needs_phase], shuffle)


@pytest.mark.parametrize(
    "rows", [[], [[0, 1, 0, 1]], [[0, 1, -1, -1], [-1, -1, 0, 1]], [[0, -1, 1, -1]] * 8]
)
def test_values_are_finite_before_the_pipeline_cleans_them(registry, rows):
    matrix = np.reshape(rows, (-1, 4))
    sample = Genotypes.from_matrix(range(len(rows)), matrix, plain.LENGTH, Samples.numbered((2, 2)))
    features = plain.feature_set(registry, [one.name for one in STATISTICS])
    region = features.region_of(sample)
    backgrounds = features.with_backgrounds([region]).backgrounds
    for one in features.statistics:
        keywords = {"background": backgrounds[one.name]} if one.fit_background else {}
        assert np.isfinite(one.call(one.compute, region, **keywords)).all(), one.name


def test_no_snps_is_one_haplotype(registry):
    features = plain.feature_set(registry, ["HapCount", "H1", "H12", "H2/H1", "ZnS", "tajD"])
    empty = plain.random_sample(0, (2,) * 5, 0)
    assert features.of_window(empty).tolist() == [1, 1, 1, 0, 0, 0]


def test_missing_calls_leave_haplotype_statistics_nearly_as_they_were(registry):
    features, ratios = plain.feature_set(registry, HAPLOTYPE_NAMES), []
    for seed in range(30):
        complete = plain.random_sample(seed, (2,) * 50, 200)
        matrix = complete.matrix()
        matrix[(np.random.default_rng(seed).random((len(matrix), 50)) < 0.1).repeat(2, axis=1)] = -1
        damaged = plain.with_matrix(complete, matrix)
        ratios.append(features.of_window(damaged) / features.of_window(complete))
    assert np.mean(ratios, axis=0) == pytest.approx(1, abs=0.08)


def test_an_individual_with_no_calls_joins_no_haplotype(registry):
    features = plain.feature_set(registry, HAPLOTYPE_NAMES)
    sample = plain.random_sample(1, (2,) * 20, 60)
    matrix = sample.matrix()
    matrix[:, -2:] = -1
    expected = features.of_window(sample.of_individuals(range(19)))
    assert features.of_window(plain.with_matrix(sample, matrix)) == pytest.approx(expected)
