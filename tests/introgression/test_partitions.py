"""From genotypes to partitions, candidates and neutral coancestry."""

import itertools

import numpy as np
import pytest

from shic import ShicError
from shic_introgression.sites.differences import Differences
from shic_introgression.sites.search import Search
from support.timing_cases import cohort_of

ANCHORS = [("donor", 2, False), ("away", 2, True)]


def partitions_at(cohort, site=0):
    data = cohort.partitioned(1000 * site, cohort.states(site))
    names = data.partitions.names(cohort.history.populations)
    return data, dict(zip(names, data.sizes[site].tolist(), strict=True))


@pytest.mark.parametrize("swapped", [False, True])
def test_haplotypes_genotypes_and_single_reads_are_split_by_the_sources_allele(swapped):
    individuals = [*ANCHORS, *[("left", 2, True)] * 2, *[("right", 2, False)] * 3]
    individuals += [("right", 1, False)] * 3
    calls = np.array([[1, 1, 0, 0, 1, 0, 1, -1, 1, 1, 0, 1, -1, -1, 1, 0, -1]])
    data, sizes = partitions_at(cohort_of(individuals, np.where(calls < 0, -1, calls ^ swapped)))
    assert sizes == {
        **{"left_BB": 2, "left_bb": 1, "right_BB": 2, "right_Bb": 2, "right_B": 1, "right_b": 1},
        **{"donor": 2, "away": 2},
    }
    np.testing.assert_allclose(data.partitions.frequencies, [2 / 3, 4 / 6])
    # A read is from the chromosome seen at the site, or from a random one, of which 1/3 have b.
    np.testing.assert_allclose(data.partitions.lacking_shares[:6], [0, 1, 0, 1 / 2, 1 / 6, 2 / 3])


def test_a_rare_allele_loses_its_partitions_and_keeps_its_frequency():
    individuals = [*ANCHORS, ("left", 2, True), *[("right", 2, False)] * 11]
    data, sizes = partitions_at(cohort_of(individuals, [[1, 1, 0, 0, 1, 1, 1] + [0] * 21]))
    assert sizes == {"left_BB": 2, "right_bb": 20, "donor": 2, "away": 2}
    assert data.partitions.frequencies[1] == 1 / 22
    assert data.partitions.final_frequency == 1


def test_tallies_equal_plain_sums_across_words():
    rng = np.random.default_rng(0)
    individuals = [(name, 2, True) for name in rng.choice(["left", "right", "donor", "away"], 80)]
    calls = rng.integers(-1, 2, (30, 160))
    cohort = cohort_of(individuals, calls)
    members = cohort.populations[:, None] == np.arange(4)
    np.testing.assert_array_equal(cohort.tallies[0], (calls == 1) * 1 @ members)
    np.testing.assert_array_equal(cohort.tallies[1], (calls >= 0) * 1 @ members)


@pytest.mark.parametrize("swapped", [False, True])
def test_redrawn_genotypes_follow_their_probabilities(swapped):
    individuals = [*ANCHORS, ("left", 2, True), ("right", 2, False), ("right", 2, False)]
    chances = np.array([[[0.3, 0.3, 0.4]] * 3 + [[0.1, 0.2, 0.7], [np.nan] * 3]], np.float32)
    calls = np.array([[1, 1, 0, 0, 1, 0, 1, 1, 0, 0]]) ^ swapped
    cohort = cohort_of(individuals, calls, chances[:, :, ::-1] if swapped else chances)
    rng = np.random.default_rng(1)
    draws = np.array([cohort.redrawn_states(0, rng) for _ in range(600)])
    np.testing.assert_allclose(np.bincount(draws[:, 6]) / 600, [0.7, 0.2, 0.1], atol=0.06)
    assert (np.delete(draws == cohort.states(0), [6, 7], axis=1)).all()


def test_candidates_are_fixed_in_the_source_absent_from_the_outgroup_and_carried():
    calls = [
        [1, 1, 0, 0, 1, 0],
        [0, 0, 1, 1, 0, 1],
        [1, 0, 0, 0, 1, 0],
        [1, 1, 0, 1, 1, 0],
        [1, 1, 0, 0, 0, 0],
        [-1, -1, 0, 0, 1, 0],
        [1, 1, 0, 0, 1, 1],
    ]
    cohort = cohort_of([*ANCHORS, ("left", 2, True)], calls)
    assert Search(start=0, end=7000).eligible(cohort)[0].tolist() == [0, 1, 6]


def test_a_common_allele_off_the_sources_haplotype_gives_way_to_one_on_it():
    old, introgressed = [1, 1, 0, 0, 1, 1, 1, 0], [1, 1, 0, 0, 0, 0, 0, 1]
    cohort = cohort_of([*ANCHORS, *[("left", 2, True)] * 2], [old, *[introgressed] * 5])
    (found,) = Search(start=0, end=6000, most_candidates=1).partitioned(cohort, np.ones(6, bool))
    assert found.partitions.final_frequency == 1 / 4


@pytest.mark.parametrize("site_filter", ["minor-allele", "common"])
def test_the_corrected_filters_are_blind_to_allele_labels(site_filter):
    rng = np.random.default_rng(2)
    individuals = [*ANCHORS, *[("left", 2, True)] * 60, *[("right", 2, False)] * 10]
    calls = (rng.random((300, 144)) < rng.beta(0.4, 8, (300, 1))) * 1
    one, other = (cohort_of(individuals, c).passing(site_filter, rng) for c in (calls, 1 - calls))
    np.testing.assert_array_equal(one, other)
    assert 0.1 < one.mean() < 0.9


def test_neutral_coancestry_counts_differences_between_called_chromosomes():
    rng = np.random.default_rng(3)
    names = np.repeat(["left", "right", "donor", "away"], 3)
    calls = rng.integers(0, 2, (40, 12))
    calls[:, :6][rng.random((40, 6)) < 0.5] = -1
    cohort = cohort_of([(name, 1, True) for name in names], calls)

    def differ(row, one, other):
        pairs = itertools.product(range(3 * one, 3 * one + 3), range(3 * other, 3 * other + 3))
        seen = [row[i] != row[j] for i, j in pairs if i != j and min(row[i], row[j]) >= 0]
        return np.mean(seen) if seen else np.nan

    found = Differences.of(*cohort.tallies).coancestry(cohort.history)
    for one, other in np.ndindex(4, 4):
        rates = np.array([(differ(row, one, other), differ(row, 2, 3)) for row in calls])
        between, at_root = rates[~np.isnan(rates[:, 0])].sum(axis=0)
        assert found[one, other] == pytest.approx(1 - between / at_root)


def test_one_chromosome_cannot_give_a_populations_coancestry():
    cohort = cohort_of([*ANCHORS, ("left", 2, True), ("right", 1, False)], [[1, 1, 0, 0, 1, 0, 1]])
    with pytest.raises(ShicError, match="two chromosomes of right"):
        Differences.of(*cohort.tallies).coancestry(cohort.history)


def test_the_graph_stands_in_for_a_source_of_one_chromosome():
    cohort = cohort_of(
        [("donor", 1, False), ("away", 2, True), ("left", 2, True), ("right", 2, True)],
        [[1, 0, 0, 1, 0, 1, 0]],
    )
    found = Differences.of(*cohort.tallies).coancestry(cohort.history)
    assert found[-2, -2] == cohort.history.source_coancestry
