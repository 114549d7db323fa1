"""Fits to genomes whose truth is known."""

import pickle
from functools import cache

import attrs
import numpy as np
import pytest

import shic
from shic.null_model.history import History
from support.outside import genomes, populations
from support.species_genomes import (
    HISTORIES,
    SIZE,
    Species,
    fit_contigs,
    fit_file,
    write_side_files,
)

SMALL = Species(individuals=12, length=110_000, mutation_rate=2e-8, recombination_rate=2e-8)
THETA = RHO = 88


@cache
def simulated(count=80, **changes):
    return attrs.evolve(SMALL, **changes).neutral(count, seed=1)


def contigs(count=80, **spoiling):
    return attrs.evolve(SMALL, **spoiling).observed(simulated()[:count])


def codes(runtime):
    return {warning.code for warning in runtime.warnings}


def with_matrix(genotypes, matrix, samples=None):
    samples = samples or shic.Samples.numbered((2,) * (matrix.shape[1] // 2))
    return shic.Genotypes.from_matrix(genotypes.positions, matrix, genotypes.end, samples)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return fit_contigs(tmp_path_factory.mktemp("plain"), contigs())


@pytest.fixture
def fit(tmp_path):
    return lambda genome, **options: fit_contigs(tmp_path, genome, **options)


def first_look(fit, genome, **options):
    """Given priors spare the pilot runs."""
    return fit(genome, priors=shic.Priors(window=55_000), **options)


def suits_even_recombination(ratio):
    """With no map the fit allows for hot spots, and these need a higher mean for the same LD."""
    return 0.75 < ratio < 2


def test_clean_data_give_their_rates_and_no_doubts(plain):
    found, runtime = plain
    share = found.priors.window / SMALL.length
    assert found.facts["theta"] == pytest.approx(THETA * share, rel=0.08)
    assert suits_even_recombination(found.facts["rho"] / (RHO * share))
    imperfections = found.imperfections
    assert not (
        imperfections.inbreeding
        or imperfections.missing_rate
        or imperfections.min_frequency
        or imperfections.rare_kept
    )
    assert imperfections.mispolarised < 0.01
    assert imperfections.mutation_variation < 0.2
    assert not codes(runtime)
    assert not found.natural_units
    assert found.priors.window <= SMALL.length
    assert len(pickle.dumps(imperfections)) < 1_000_000


def test_the_fit_is_shown_and_can_be_saved(plain):
    found, _ = plain
    (section,) = found.sections()
    assert len(section.parts[-1].figure.axes) == 3
    saved = shic.parse_options({"demography": found.priors.demography[0].as_setting()}, shic.Priors)
    assert saved.demography[0].graph.isclose(found.priors.demography[0].graph)


@pytest.mark.slow
def test_spoiled_data_give_the_same_rates(fit):
    genome = contigs(phased=False, missing=0.15, mispolarised=0.05)
    found, _ = fit(genome, window=SMALL.length, mutation_rate=SMALL.mutation_rate)
    assert found.natural_units
    assert found.reference_size == pytest.approx(SIZE, rel=0.1)
    assert suits_even_recombination(found.facts["rho"] / RHO)
    assert found.imperfections.missing_rate == pytest.approx(0.15, abs=0.01)
    assert found.imperfections.mispolarised == pytest.approx(0.05, abs=0.02)
    assert not found.imperfections.phased


@pytest.mark.slow
def test_growth_is_found_in_a_folded_spectrum(fit):
    genome = attrs.evolve(SMALL, polarised=False).observed(simulated(history="growth"))
    found, _ = fit(genome, mutation_rate=SMALL.mutation_rate)
    truth = History.of_deme(shic.Demography("growth", HISTORIES["growth"]), "sampled")
    fitted = History.of_deme(found.priors.demography[0], "population")
    lineages = np.array([2, 6, 12])
    assert fitted.first_coalescence(lineages) == pytest.approx(
        truth.first_coalescence(lineages), rel=0.15
    )
    assert len(found.priors.demography) > 5


@pytest.mark.slow
def test_varying_mutation_rates_are_noticed(fit):
    genome = SMALL.observed(simulated(mutation_variation=0.5))
    found, _ = fit(genome, window=SMALL.length)
    assert found.imperfections.mutation_variation == pytest.approx(0.5, rel=0.25)


def test_a_map_and_a_mask_become_templates(fit, tmp_path):
    cold_left = shic.GeneticMap(np.array([0.0, 55e3, 110e3]), np.array([0, 0.8e-3, 2.2e-3]))
    genome = SMALL.observed(SMALL.neutral(40, seed=1, maps=[cold_left] * 40))
    mask = shic.Intervals.of([0, 35_000], [30_000, 110_000])
    reading = write_side_files(tmp_path, genome, [mask] * 40, [cold_left] * 40)
    found, _ = fit(genome, reading=reading, window=SMALL.length)
    templates = found.imperfections.templates
    assert found.natural_units
    assert found.reference_size == pytest.approx(SIZE, rel=0.35)
    assert templates.recombination[0, [0, -1]] == pytest.approx([8 / 11, 14 / 11], 0.01)
    edges = np.linspace(0, SMALL.length, templates.accessible.shape[1] + 1)
    assert ((templates.accessible > 0) == (mask.counts(edges.round().astype(int)) > 0)).all()


def test_a_demography_is_kept_and_wrong_rates_are_questioned(fit):
    found, runtime = fit(contigs(30), demography="equilibrium", recombination_rate=1e-9)
    assert [one.name for one in found.priors.demography] == ["equilibrium"]
    assert found.priors.mutation_rate.low < SMALL.mutation_rate * 1.05
    assert found.priors.mutation_rate.high > SMALL.mutation_rate * 0.95
    assert found.facts["rho"] == pytest.approx(4e-5 * found.priors.window)
    assert "recombination_rate_mismatch" in codes(runtime)


def test_a_sweep_can_end_just_after_a_given_pulse(fit, registry):
    graph = populations.pulse([(0, SIZE)], 18_000, 3000, 100, 0.03)
    priors = fit(contigs(10), demography=graph, deme="focal")[0].priors
    sweep = shic.Sweep(position=100, s=0.003, end_time=90)
    scenario = priors.draw_neutral(np.random.default_rng(1)).with_selection(sweep)
    simulator = registry.get(shic.Simulator, "builtin")
    assert len(simulator.call(simulator.simulate, scenario, 1))


def test_hours_of_training_are_announced(fit):
    _, runtime = fit(
        contigs(10), demography="equilibrium", recombination_rate=5e-6, window=SMALL.length
    )
    assert "slow_training" in codes(runtime)


@pytest.mark.parametrize("missing_flanks", [True, False])
def test_scaffold_ends_are_templates_only_for_methods_that_call_them(fit, missing_flanks):
    found, _ = first_look(fit, contigs(20), missing_flanks=missing_flanks)
    accessible = found.imperfections.templates.accessible
    lacks_flank = accessible is not None and (accessible[:, :20].max(axis=1) == 0).any()
    assert lacks_flank == missing_flanks
    assert found.priors.chromosomes == 24


@pytest.mark.parametrize("selfing", [0.5, 0.95])
def test_selfing_is_not_taken_for_a_filter_or_for_relatives(fit, selfing):
    found, runtime = first_look(fit, contigs(selfing=selfing, phased=False))
    assert found.imperfections.inbreeding == pytest.approx(selfing / (2 - selfing), abs=0.06)
    assert not codes(runtime)


def test_a_frequency_filter_is_noticed(fit):
    found, runtime = first_look(fit, contigs(min_count=3))
    assert found.imperfections.min_frequency == 3 / 24
    assert codes(runtime) == {"filtered_spectrum"}


def test_a_partial_loss_of_singletons_is_noticed(fit):
    rng = np.random.default_rng(2)
    genome = {
        name: one.take(~np.isin(one.allele_counts(), (1, 23)) | (rng.random(len(one)) < 0.2))
        for name, one in contigs().items()
    }
    found, _ = first_look(fit, genome)
    assert found.imperfections.rare_kept[0] == pytest.approx(0.2, abs=0.06)


@pytest.mark.slow
def test_gene_flow_and_phase_errors_are_fitted(tmp_path):
    graph = populations.pulse([(0, 8000)], 30_000, 8000, 700, 0.2)
    population = populations.Population(graph=graph, samples={"focal": 12}, switch_errors=0.04)
    fresh = genomes.fresh_contigs(population, 24, 500_000)
    genomes.write_files(tmp_path, population, fresh)
    found, _ = fit_file(tmp_path / "genome.vcf", missing_flanks=True, window=220_000)
    calls = np.concatenate([one.haplotypes for one in fresh])
    switching = population.switch_errors * np.mean(calls[:, ::2] != calls[:, 1::2])
    assert found.imperfections.switch_errors == pytest.approx(switching, rel=0.5)
    assert found.facts["migrant_share"] > 0.1


@pytest.mark.slow
def test_the_seed_does_not_choose_the_window_nor_do_small_scaffolds(fit):
    species = attrs.evolve(SMALL, length=1_500_000)
    large = species.observed(species.neutral(2, seed=1))
    small = {f"small{name}": one.between(0, 40_000) for name, one in contigs().items()}
    windows = {fit(large)[0].priors.window, fit(large | small, seed=2)[0].priors.window}
    assert len(windows) == 1


def test_a_sweep_in_a_short_region_is_not_its_background(fit):
    species = attrs.evolve(SMALL, length=1_500_000)
    swept = species.swept(1, seed=1, alphas=(400, 400), oldest=0)
    found, runtime = fit(species.observed(swept), window=330_000)
    assert found.facts["theta"] == pytest.approx(3 * THETA, rel=0.2)
    assert found.facts["rho"] > 3 * RHO / 2
    assert any("fitted without it" in note for note in runtime.notes)


@pytest.mark.slow
def test_one_seed_gives_one_fit(fit):
    first, second = (fit(contigs(6))[0] for _ in range(2))
    assert first.facts == second.facts
    assert first.imperfections.as_setting() == second.imperfections.as_setting()


def test_too_few_samples_are_refused(fit):
    genome = {name: one.of_individuals([0, 1, 2]) for name, one in contigs(5).items()}
    with pytest.raises(shic.ShicError, match="Too few samples"):
        fit(genome)


@pytest.mark.parametrize("snps", [1, 50, 150])
def test_too_little_sequence_is_refused(fit, snps):
    with pytest.raises(shic.ShicError, match="longer region"):
        fit({"c0": contigs(1)["c0"].take(slice(snps))})


def test_unlinked_snps_are_refused(fit):
    rng = np.random.default_rng(1)
    matrix = rng.random((3000, 24)) < rng.random((3000, 1))
    unlinked = shic.Genotypes.from_matrix(np.arange(3000) * 20_000, matrix, 60_000_000)
    with pytest.raises(shic.ShicError, match="too sparse"):
        fit({"c0": with_matrix(unlinked, matrix)})


@pytest.mark.parametrize("window", [1_100_000, 1100])
def test_a_window_that_cannot_work_is_refused_with_one_that_can(fit, window):
    with pytest.raises(shic.ShicError, match=r"Try --window \d+") as refusal:
        fit(contigs(10), window=window)
    suggested = int(str(refusal.value).split()[-1].rstrip("."))
    assert fit(contigs(10), priors=shic.Priors(window=suggested))[0].priors.window == suggested


def test_an_impossible_mutation_rate_is_refused(fit):
    with pytest.raises(shic.ShicError, match="per base per generation"):
        fit(contigs(10), mutation_rate=1e-4)


def test_a_genome_without_recombination_is_questioned(fit):
    species = attrs.evolve(SMALL, recombination_rate=0, length=500_000)
    _, runtime = fit(species.observed(species.neutral(1, seed=1)))
    assert "little_recombination" in codes(runtime)


@pytest.mark.slow
def test_a_sudden_bottleneck_is_not_smoothed_away(fit):
    species = attrs.evolve(SMALL, history="bottleneck")
    genome = species.observed(species.neutral(300, seed=1))
    found, _ = fit(genome, mutation_rate=SMALL.mutation_rate, window=SMALL.length)
    sizes = [epoch.start_size for epoch in found.priors.demography[0].graph.demes[0].epochs]
    assert min(sizes) < 1000
    steps = np.divide(sizes[1:], sizes[:-1])
    assert steps.min() < 1 / 5 and steps.max() > 5
