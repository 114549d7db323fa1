"""Trajectories against theory, and the imitation of real samples and sites."""

import attrs
import numpy as np
import pytest

import shic
from shic_introgression.model.history import read_history
from shic_introgression.simulation import paper, trajectories
from shic_introgression.simulation.design import Design
from shic_introgression.simulation.panel import Panel, spectrum_of
from shic_introgression.simulation.trajectories import ConditionedSampler, Episode, Timeline
from support.timing_cases import SMALL_AGES, small_builder, small_history

BOTH = ("left", "right")


def draw(history, episode, count):
    sampler, rng = ConditionedSampler(Timeline(history), episode), np.random.default_rng(1)
    return [sampler(rng).frequencies for _ in range(count)]


@pytest.mark.parametrize("most_steps", [4000, 40])
def test_neutral_drift_has_the_mean_and_covariance_of_theory(most_steps, monkeypatch):
    monkeypatch.setattr(trajectories, "_MOST_STEPS", most_steps)
    history = read_history(small_builder(share=0.4).resolve(), SMALL_AGES, {})
    found = draw(history, Episode(populations=BOTH), 1500)
    today = np.array([[one[name][0] for name in BOTH] for one in found])
    drift = 0.4 * 0.6 * (1 - np.exp(-np.array([[400, 150], [150, 400]]) / 4000))
    np.testing.assert_allclose(today.mean(axis=0), 0.4, atol=0.012)
    np.testing.assert_allclose(np.cov(today.T), drift, atol=0.0025)


def test_a_large_population_waits_rises_logistically_and_rests():
    builder = small_builder()
    builder.data["defaults"]["epoch"]["start_size"] = 10**9
    history = read_history(builder.resolve(), SMALL_AGES, {})
    (found,) = draw(history, Episode(s=0.02, wait=100, duration=150, populations=("left",)), 1)

    def after(generations, p=0.05):
        for _ in range(generations):
            p = p * (1 + 0.02 * (1 + p)) / (1 + 2 * 0.02 * p)
        return p

    assert found["host"][300] == pytest.approx(0.05, abs=1e-3)
    assert found["left"][[150, 0]] == pytest.approx(after(150), abs=3e-3)
    assert found["right"][0] == pytest.approx(after(50), abs=3e-3)
    assert (found["donor"] == 1).all()
    assert not found["away"].any()


def test_trajectories_meet_the_papers_conditions_and_follow_later_pulses():
    history = paper.paper_history()
    selected = tuple(name for name in history.admixed if name != "EurUP")
    episode = Episode(s=0.01, wait=1200, duration=327, populations=selected, min_frequency=0.2)
    for found in draw(history, episode, 10):
        at_end = [found[name][2070 - 1200 - 327] for name in selected]
        assert min(at_end) > 0
        assert max(at_end) > 0.2
        assert max(found["Europe"][0], found["East_Asia"][0]) > 0.2
        assert found["Europe"][226] == pytest.approx(found["WHG"][227], abs=0.02)


def test_an_allele_that_never_survives_is_reported(monkeypatch):
    monkeypatch.setattr(trajectories, "_MOST_TRIES", 20)
    with pytest.raises(shic.ShicError, match="never survived"):
        draw(small_history(), Episode(populations=BOTH, min_frequency=0.99), 1)


@pytest.fixture(scope="module")
def design(registry):
    kinds = [("donor", 2), *[("away", 2)] * 15, *[("left", 2)] * 15, *[("right", 1)] * 20]
    individuals = (
        shic.Sample("", ploidy, ploidy == 2, name, SMALL_AGES[name]) for name, ploidy in kinds
    )
    return Design(
        simulator=registry.get(shic.Simulator, "builtin"),
        timeline=Timeline(small_history()),
        samples=shic.Samples(tuple(individuals)),
        genetic_map=shic.GeneticMap.uniform(1e-8, 10**6),
        site_filter="common",
        mutation_rate=3e-8,
    )


def test_a_pseudo_haploid_reads_each_of_its_two_chromosomes_half_the_time(design):
    rng = np.random.default_rng(2)
    complete, is_selected = design.complete(rng, Episode(s=0.1, duration=40, populations=BOTH), 500)
    assert complete.genotypes.positions[is_selected].tolist() == [500]
    assert complete.frequencies[is_selected, -2:].tolist() == [[1, 0]]
    both, seen = complete.genotypes.matrix(), design.degraded(complete, rng).genotypes.matrix()
    np.testing.assert_array_equal(seen[:, :62], both[:, :62])
    first, second, read = both[:, 62:82], both[:, 82:], seen[:, 62:]
    assert ((read == first) | (read == second)).all()
    assert (read == first)[first != second].mean() == pytest.approx(0.5, abs=0.04)


def test_replicates_have_the_panels_sites_gaps_and_missing_calls(design):
    rng = np.random.default_rng(3)
    positions = np.append(np.arange(0, 300_000, 2000), np.arange(700_000, 10**6, 2000))
    called = np.ones((300, 82), bool)
    called[150:, 62:70] = False
    spectrum = np.array([0, 0, 0, 60, 240])
    panel = Panel(spectrum=spectrum, positions=positions, called=shic.pack_bits(called))
    fitted = attrs.evolve(design, panel=panel).with_enough_mutations(rng)
    cohort, _ = fitted.observed(*fitted.complete(rng), rng)
    np.testing.assert_allclose(spectrum_of(cohort.minor_frequencies), spectrum, atol=25)
    found = cohort.genotypes
    assert not ((found.positions > 320_000) & (found.positions < 680_000)).any()
    np.testing.assert_array_equal(found.called_counts(), np.where(found.positions < 5e5, 82, 74))
