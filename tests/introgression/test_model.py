"""The matrices against theory, and the likelihood against a plain version."""

import attrs
import numpy as np
import pytest
from scipy.linalg import expm
from scipy.stats import multivariate_normal

from shic_introgression.formulas import named_formulas
from shic_introgression.model.coancestry import Model, Pairs, null_coancestry
from shic_introgression.model.grid import Grid
from shic_introgression.model.likelihood import group_sites, log_likelihoods, partition_coancestry
from shic_introgression.model.partitions import Partition, PartitionedSites, Partitions
from shic_introgression.model.selection_coancestry import selection_coancestry
from shic_introgression.model.surface import NOT_POSITIVE_DEFINITE, likelihood_surface
from shic_introgression.model.sweeps import Sweeps
from shic_introgression.simulation import paper
from support.timing_cases import small_history

NEUTRAL = np.array(
    [[0.3, 0.25, 0.04, 0.2], [0.25, 0.3, 0.04, 0.2], [0.04, 0.04, 0.9, 0], [0.2, 0.2, 0, 0.3]]
)
STATES = [(0, "BB"), (0, "bb"), (1, "Bb"), (1, "B"), (1, "b"), (2, "whole"), (3, "whole")]
PARTITIONS = Partitions(tuple(Partition(*one) for one in STATES), np.array([0.7, 0.5]))


def small_model(name="default", site_filter=None):
    return Model(small_history(), NEUTRAL, named_formulas(name, site_filter))


def sweeps_of(model, waits, partitions=PARTITIONS, s=0.05):
    waits = np.array(waits, float)
    return Sweeps(model.history, np.full(len(waits), s), waits, partitions.final_frequency)


def random_sites(seed, sites=60):
    """Sample sizes vary between sites only by whole partitions going missing."""
    rng = np.random.default_rng(seed)
    sizes = np.tile(rng.integers(2, 30, len(STATES)), (sites, 1))
    sizes[:, :5] *= rng.random((sites, 5)) > 0.25
    counts = rng.binomial(sizes, rng.uniform(0.2, 0.8, (sites, 1)))
    distances = rng.choice([1e-4, 1e-3, 1e-2], sites)
    return PartitionedSites(
        0, PARTITIONS, distances, counts.astype(np.int32), sizes.astype(np.int32)
    )


def plain_log_likelihood(data, matrix_at, distinct):
    total = 0.0
    for distance, counts, sizes in zip(data.distances, data.counts, data.sizes, strict=True):
        seen = sizes > 0
        coancestry = matrix_at(distance)[np.ix_(seen, seen)]
        covariance = coancestry + np.diag((1 - distinct * np.diag(coancestry)) / sizes[seen])
        frequencies = counts[seen] / sizes[seen]
        centring = (np.eye(seen.sum()) - 1 / seen.sum())[:-1]
        scale = frequencies.mean() * (1 - frequencies.mean())
        normal = multivariate_normal(cov=scale * centring @ covariance @ centring.T)
        total += normal.logpdf(centring @ frequencies)
    return total


@pytest.mark.parametrize("distinct", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_the_likelihood_equals_a_plain_sum_over_sites_with_missing_partitions(seed, distinct):
    model, data = small_model(), random_sites(seed)
    sweeps = sweeps_of(model, [0, 200])

    def coancestry(distances):
        return selection_coancestry(model, PARTITIONS, sweeps, distances)

    def plain(cell):
        def matrix_at(r):
            return partition_coancestry(coancestry(np.array([r])), PARTITIONS)[:, :, 0, cell]

        return plain_log_likelihood(data, matrix_at, distinct)

    groups = group_sites(data, np.array([-1, 5e-4, 5e-3, 1]), at_midpoints=False)
    found = log_likelihoods(groups, PARTITIONS, coancestry, 2, distinct)
    np.testing.assert_allclose(found, [plain(0), plain(1)], rtol=1e-10)


def test_sites_of_a_bin_share_the_mean_of_their_sampling_variances():
    sizes = np.array([[2] * 7, [8] * 7], np.int32)
    data = PartitionedSites(0, PARTITIONS, np.zeros(2), sizes // 2, sizes)
    groups = group_sites(data, np.array([-1.0, 1.0]), at_midpoints=False)
    np.testing.assert_allclose(groups.inverse_sizes, [[(1 / 2 + 1 / 8) / 2] * 7])


def test_the_surface_is_blind_to_allele_labels():
    model, data = small_model(), random_sites(3)
    swapped = attrs.evolve(data, counts=data.sizes - data.counts)
    grid = Grid.derived(model.history)
    one, other = (likelihood_surface(model, grid, sites).loglik for sites in (data, swapped))
    np.testing.assert_allclose(one, other, rtol=1e-10)


def test_a_covariance_that_is_not_positive_definite_is_marked():
    impossible = NEUTRAL.copy()
    impossible[0, 1] = impossible[1, 0] = 0.9
    model = attrs.evolve(small_model(), neutral=impossible)
    surface = likelihood_surface(model, Grid.derived(model.history), random_sites(0))
    marked = surface.status == NOT_POSITIVE_DEFINITE
    assert marked.any()
    assert np.isnan(surface.loglik[marked]).all()
    assert not surface.is_usable


@pytest.mark.parametrize("name", ["default", "published"])
def test_matrices_are_symmetric_and_neutral_far_away(name):
    model, distances = small_model(name), np.array([1e-3, 1e4])
    owners = [part.population for part in PARTITIONS.members]
    for matrix in (
        null_coancestry(model, PARTITIONS.listing, distances),
        selection_coancestry(model, PARTITIONS, sweeps_of(model, [0, 100, 300]), distances),
    ):
        np.testing.assert_allclose(matrix, matrix.swapaxes(0, 1), atol=1e-14)
        for far in partition_coancestry(matrix, PARTITIONS)[:, :, 1].T:
            np.testing.assert_allclose(far, NEUTRAL[np.ix_(owners, owners)], atol=1e-6)


def test_the_exact_race_is_the_markov_chain():
    r, generations, frequency, later = 2e-3, 150.0, 0.1, (0.9, 0.4, 0.2)
    rate = 1 / (2 * 2000 * frequency)
    chain = [[-rate - 2 * r, 2 * r, 0, rate], [0, -r, r, 0], [0] * 4, [0] * 4]
    expected = expm(np.array(chain) * generations)[0] @ (*later, 1)
    pairs = Pairs(small_model(), np.array([[r]]))
    found = pairs.race(generations, frequency, (pairs.stay(generations), None), later)
    np.testing.assert_allclose(found, expected)


def test_a_population_sampled_before_the_onset_has_the_nulls_history():
    model, distances = small_model(), np.geomspace(1e-5, 1e-2, 5)
    late = selection_coancestry(model, PARTITIONS, sweeps_of(model, [360], s=0.5), distances)
    null = null_coancestry(model, PARTITIONS.listing, distances)
    unswept = np.ix_([1, 3, 4, 5], [1, 3, 4, 5])
    np.testing.assert_allclose(late[unswept], null[unswept], atol=1e-14)


def test_coalescence_in_the_sweep_is_the_integral_along_the_trajectory():
    model = small_model()
    without = attrs.evolve(model, formulas=attrs.evolve(model.formulas, sweep_coalescence=False))
    sweeps = sweeps_of(model, [0])
    times = np.linspace(0, sweeps.end[0], 20_001)
    exposure = np.trapezoid(1 / (2 * 2000 * sweeps.frequency_at(times)), times)
    apart = [
        1 - selection_coancestry(one, PARTITIONS, sweeps, np.zeros(1))[0, 0, 0, 0]
        for one in (model, without)
    ]
    assert apart[0] / apart[1] == pytest.approx(np.exp(-exposure), rel=1e-6)


def test_a_recipients_allele_comes_from_the_donors_that_carry_it():
    history = paper.paper_history()
    europe, steppe = (history.admixed.index(name) for name in ("Europe", "Steppe"))
    members = (Partition(europe, "BB"), Partition(europe, "bb"), Partition(steppe, "BB"))
    partitions = Partitions(members, np.isin(range(6), (europe, steppe)) * 0.5)
    model = Model(history, np.full((8, 8), 0.2) + 0.1 * np.eye(8), named_formulas("default"))
    matrix = selection_coancestry(model, partitions, sweeps_of(model, [0], partitions), np.zeros(1))
    np.testing.assert_allclose(matrix[europe], matrix[steppe])
