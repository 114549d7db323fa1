"""The fit's parts, against theory."""

import msprime
import numpy as np
import pytest

import shic
from shic.null_model.cutting import cut_templates
from shic.null_model.gene_flow import GeneFlow, demography_of
from shic.null_model.history import BranchLengths, History
from shic.null_model.selection import age_prior, strength_prior
from shic.null_model.spectrum import Bins, Response
from shic.scenarios.imperfections import Imperfections
from support.species_genomes import HISTORIES

CONSTANT = History(np.zeros(1), np.ones(1))


def history_of(name):
    return History.of_deme(shic.Demography(name, HISTORIES[name]), "sampled")


@pytest.mark.parametrize("chromosomes", [8, 101, 5000])
def test_a_constant_size_gives_the_neutral_spectrum(chromosomes):
    counts = np.arange(1.0, chromosomes)
    assert BranchLengths.at(counts, chromosomes).under(CONSTANT) == pytest.approx(2 / counts)


@pytest.mark.parametrize("name", ["growth", "bottleneck"])
def test_expected_spectra_match_msprime(name):
    demography = msprime.Demography.from_demes(HISTORIES[name])
    trees = msprime.sim_ancestry(
        {"sampled": 4}, demography=demography, num_replicates=5000, random_seed=1
    )
    spectra = np.array(
        [one.allele_frequency_spectrum(mode="branch", polarised=True) for one in trees]
    )
    expected = BranchLengths.at(np.arange(1.0, 8), 8).under(history_of(name))
    errors = spectra.std(axis=0)[1:-1] / np.sqrt(len(spectra))
    assert (np.abs(spectra.mean(axis=0)[1:-1] - expected) < 4 * errors).all()


def test_a_history_survives_being_written_as_a_demography():
    history = History(np.array([0, 0.1, 0.3]), np.array([5, 0.2, 1]))
    written = History.of_deme(demography_of(history, None, 7000, {}), "population")
    assert written.pair_time == pytest.approx(14_000, rel=1e-3)
    assert written.sizes[0] / written.sizes[-1] == pytest.approx(5, rel=1e-3)


@pytest.mark.parametrize("chromosomes", [8, 9, 31, 400])
@pytest.mark.parametrize("polarised", [True, False])
def test_perfect_data_show_the_true_spectrum(chromosomes, polarised):
    bins = Bins.suiting(chromosomes, polarised, 0)
    response = Response.measured(bins, Imperfections(), np.random.default_rng(1))
    counts = np.arange(1, chromosomes)
    exact = bins.count(counts, np.full(len(counts), chromosomes), 0 * counts, 1, 1 / counts)[0]
    assert (1 / response.true_counts) @ response.matrix == pytest.approx(exact, rel=0.03)


def test_missing_calls_hide_singletons_as_theory_says():
    # With m chromosomes called at a site, the expected number of singletons is the same.
    bins, rng = Bins.suiting(40, True, 0), np.random.default_rng(1)
    blank = shic.Genotypes.from_matrix(
        np.arange(2000), np.arange(40) < np.ones((2000, 1)) * 20, 2000
    )
    lacking = Imperfections(missing_rate=0.3).draw(rng).genotypes(blank)
    imperfections = Imperfections(
        ploidies=(2,) * 20, templates=cut_templates([lacking], 1, None, None)
    )
    response = Response.measured(bins, imperfections, rng)
    observed = (1 / response.true_counts) @ response.matrix
    assert observed[:3] == pytest.approx([1, 1 / 2, 1 / 3], rel=0.03)
    assert observed.sum() == pytest.approx(np.sum(1 / np.arange(1, 28)), rel=0.02)


def test_templates_keep_the_pattern_of_missing_calls():
    rng = np.random.default_rng(4)
    rates = np.tile(np.linspace(0.02, 0.3, 30), (11_000, 1))
    rates[5000:6000, 0] = 1
    rates[:, 1:] *= rng.choice([0.3, 1.7], (11_000, 1))
    whole = np.tile([0, 1], (11_000, 15))
    real = shic.Genotypes.from_matrix(
        np.arange(11_000), np.where(rng.random(rates.shape) < rates, -1, whole), 11_000
    )
    imperfections = Imperfections(templates=cut_templates([real], 11, None, None))
    copy = imperfections.draw(rng).genotypes(
        shic.Genotypes.from_matrix(real.positions, whole, 11_000)
    )
    ours, theirs = copy.matrix() < 0, real.matrix() < 0
    assert ours.mean(axis=0) == pytest.approx(theirs.mean(axis=0), abs=0.02)
    assert ours[5000:6000, 0].mean() > 0.9
    assert ours.sum(axis=1).std() == pytest.approx(theirs.sum(axis=1).std(), rel=0.1)


def test_a_large_samples_missing_calls_come_from_the_whole_genome():
    # So many individuals leave room for the missing calls of only a few windows.
    whole = np.tile([0, 1], (11, 1500))
    lacking = np.where(np.arange(3000) < 1500, -1, whole)
    windows = [
        shic.Genotypes.from_matrix(np.arange(11), matrix, 11)
        for matrix in [whole] * 20 + [lacking] * 20
    ]
    missing = cut_templates(windows, 11, None, None).missing
    assert len(missing) < 20
    assert missing.mean(dtype=float) == pytest.approx(0.25, abs=0.04)


def test_the_pair_time_with_gene_flow_matches_msprime():
    history = History(np.array([0, 0.1, 0.3]), np.array([2, 0.2, 1]))
    flow = GeneFlow(np.array([0.05, 0.2, 0.3]), split=1.5, size=0.4)
    demography = msprime.Demography.from_demes(demography_of(history, flow, 7000, {}).graph)
    trees = msprime.sim_ancestry(
        {"population": 1}, demography=demography, num_replicates=4000, random_seed=1
    )
    times = np.array([one.max_root_time for one in trees])
    assert abs(times.mean() - 14_000) < 4 * times.std() / np.sqrt(len(times))


def test_priors_for_a_human_window_are_near_the_papers():
    strength = strength_prior(40, 0, 10_000, False)
    assert 0.003 < strength.low < 0.006
    assert 0.08 < strength.high < 0.15
    assert age_prior(history_of("constant")).high == 2000
    assert age_prior(history_of("bottleneck")).high < 300


@pytest.mark.parametrize("rho", [0, 1e-3, 1e6])
def test_the_strength_prior_is_valid_at_any_recombination_rate(rho):
    strength = strength_prior(rho, 0.5, 100, True)
    assert 0 < strength.low < strength.high <= 1
