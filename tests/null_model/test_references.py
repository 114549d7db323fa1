"""Reference populations in the simulations and in the fit."""

import attrs
import numpy as np
import pytest

import shic
from shic.null_model.history import History
from shic.null_model.neighbours import Neighbour
from shic.scenarios.imperfections import Imperfections
from shic.training.simulations import Simulations
from support.outside import genomes, populations
from support.species_genomes import fit_file

GRAPH = populations.pair([(0, 1000)], 1500, 1000).graph
REFERENCE = shic.Reference(deme="other", chromosomes=12)


def priors(graph=GRAPH, **changes):
    settings = {
        "window": 11_000,
        "chromosomes": 20,
        "demography": (shic.Demography("pair", graph),),
        "deme": "focal",
        "selected_demes": ("focal",),
        "references": (REFERENCE,),
        "mutation_rate": shic.Fixed(2e-6),
        "recombination_rate": shic.Fixed(1e-7),
        "selection_coefficient": shic.Fixed(0.1),
        "fixation_time": shic.Uniform(0, 200),
    }
    return shic.Priors(**settings | changes)


def replicate(registry, imperfections, **changes):
    simulations = Simulations(
        priors=priors(**changes),
        simulator=registry.get(shic.Simulator, "builtin"),
        imperfections=imperfections,
        seed=1,
        purpose="test",
    )
    neutral = registry.get(shic.RegionClass, "neutral")
    return simulations.simulate(neutral, 0)[0], simulations.genotypes(neutral, 0)


def test_the_focal_sample_has_its_own_snps_and_the_populations_have_all(registry):
    whole, seen = replicate(registry, Imperfections())
    focal, reference = seen.populations
    assert np.array_equal(np.hstack([focal.matrix(), reference.matrix()]), whole.matrix())
    assert np.array_equal(seen.matrix(), focal.segregating().matrix())
    assert len(seen) < len(whole)


def test_wrong_ancestral_alleles_are_wrong_in_every_population(registry):
    whole, seen = replicate(registry, Imperfections(polarised=False))
    changed = np.hstack([one.matrix() for one in seen.populations]) != whole.matrix()
    assert (changed == changed[:, :1]).all()
    assert 0.35 < changed.mean() < 0.65


def test_a_reference_suffers_what_it_states(registry):
    own = attrs.evolve(REFERENCE, phased=False, missing_rate=0.2)
    _, seen = replicate(registry, Imperfections(pseudo_haploid=True), references=(own,))
    focal, reference = seen.populations
    assert focal.called is None and focal.chromosomes == 20
    assert reference.samples.ploidies.tolist() == [2] * 6 and not reference.samples.phased
    assert (reference.matrix() < 0).mean() == pytest.approx(0.2, abs=0.04)


def drawn(registry, name, given):
    one, rng = registry.get(shic.RegionClass, name), np.random.default_rng(1)
    return [one.call(one.draw, rng, given) for _ in range(400)]


def test_sweeps_are_shared_as_often_as_asked_and_whenever_they_predate_the_split(registry):
    def shared(given):
        return np.mean([one.truths()["shared"] for one in drawn(registry, "hard", given)])

    assert shared(priors()) == 0
    assert shared(priors(shared_share=0.3)) == pytest.approx(0.3, abs=0.07)
    assert shared(priors(populations.pair([(0, 1000)], 20, 1000).graph)) == 1


def test_a_neutral_window_may_have_a_sweep_in_the_reference_alone(registry):
    def swept(given):
        return [one.selection.demes for one in drawn(registry, "neutral", given) if one.selection]

    demes = swept(priors(reference_sweep_share=0.25))
    assert set(demes) == {("other",)} and len(demes) == pytest.approx(100, abs=30)
    assert not swept(priors(populations.pair([(0, 1000)], 20, 1000).graph, reference_sweep_share=1))


@pytest.mark.parametrize(("split", "size"), [(0.3, 0.5), (1.0, 2.0)])
def test_the_first_guess_inverts_theory(split, size):
    apart = np.exp(-split / size)
    constant = History(np.zeros(1), np.ones(1))
    found = Neighbour.matching(constant, 1 + split, size * (1 - apart) + apart)
    assert (found.split, found.early_size) == pytest.approx((split, size), rel=0.06)


@pytest.mark.slow
def test_the_fitted_pair_is_as_differentiated_as_the_data(tmp_path, registry):
    pair = populations.pair([(0, 8000)], 6000, 4000, 5e-5, 6, samples={"focal": 10})
    fresh = genomes.fresh_contigs(pair, 24, 500_000)
    reading = genomes.write_files(tmp_path, pair, fresh)
    found, _ = fit_file(tmp_path / "genome.vcf", reading, missing_flanks=True, window=220_000)
    simulations = Simulations(
        priors=attrs.evolve(found.priors, reference_sweep_share=0),
        simulator=registry.get(shic.Simulator, "builtin"),
        imperfections=found.imperfections,
        seed=1,
        purpose="test",
    )
    neutral = registry.get(shic.RegionClass, "neutral")
    windows = (simulations.genotypes(neutral, number).populations for number in range(100))
    simulated = np.vstack([np.hstack([one.matrix() for one in both]) for both in windows])

    def relative_to_the_focal_pi(matrix):
        p, q = matrix[:, :20].mean(axis=1), matrix[:, 20:].mean(axis=1)
        return np.array([(p + q - 2 * p * q).sum(), (q * (1 - q)).sum()]) / (p * (1 - p)).sum()

    real = np.vstack([one.haplotypes for one in fresh])
    assert relative_to_the_focal_pi(simulated) == pytest.approx(
        relative_to_the_focal_pi(real), rel=0.07
    )
