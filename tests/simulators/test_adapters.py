"""discoal and msprime as simulators."""

import attrs
import numpy as np
import pytest

import shic
from shic import GeneticMap, ShicError, Sweep
from shic_simulators.discoal_adapter import arguments_for
from support import simulating as sim

HARD = Sweep(position=sim.LENGTH / 2, s=0.02, end_time=400)
BOTTLENECK = sim.one_deme((900, 10_000), (500, 2000), (0, 5000))
UNEVEN = GeneticMap(np.array([0, 1e4, 11e4]), np.array([0, 0.001, 0.002]))
BOTH = ["msprime", pytest.param("discoal", marks=sim.needs_discoal)]


def test_discoal_gets_its_own_units():
    sweep = attrs.evolve(HARD, start_frequency=0.1, recurrent_mutation_rate=1e-5)
    command = " ".join(arguments_for(sim.scenario(BOTTLENECK, selection=sweep), 1))
    for words in ("-N 5000", "-en 0.025 0 0.4 -en 0.045 0 2.0", "-a 200.0 -x 0.5 -f 0.1 -uA 0.2"):
        assert words in command
    assert command.endswith("-ws 0.02")


@pytest.mark.parametrize("name", BOTH)
@pytest.mark.parametrize("scenario", [sim.scenario(BOTTLENECK), sim.scenario(selection=HARD)])
def test_diversity_agrees_with_the_builtin(name, scenario):
    theirs = [sim.diversity(one).sum() for one in sim.replicates(scenario, 60, name)]
    ours = [sim.diversity(one).sum() for one in sim.replicates(scenario, 300)]
    assert sim.standard_scores(theirs, ours) < 3.5


@pytest.mark.parametrize("name", BOTH)
def test_seeds_repeat_and_no_mutation_gives_no_snps(name):
    first, second = sim.replicates(sim.scenario(), 2, name)
    (again,) = sim.replicates(sim.scenario(), 1, name)
    assert np.array_equal(first.alleles, again.alleles)
    assert not np.array_equal(first.positions, second.positions)
    (empty,) = sim.replicates(sim.scenario(theta=0), 1, name)
    assert empty.matrix().shape == (0, 20)


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("msprime", {"selection": attrs.evolve(HARD, start_frequency=0.1)}, "soft"),
        ("msprime", {"selection": attrs.evolve(HARD, final_frequency=0.5)}, "partial"),
        ("msprime", {"selection": HARD, "demography": BOTTLENECK}, "change of size"),
        ("msprime", {"selection": HARD, "demography": sim.ADMIXED}, "one deme"),
        ("discoal", {"demography": sim.ADMIXED}, "one population"),
        ("discoal", {"recombination": UNEVEN}, "maps"),
        ("discoal", {"selection": attrs.evolve(HARD, position=-5)}, "inside"),
    ],
)
def test_a_refusal_names_a_simulator_that_can(registry, name, changes, words):
    with pytest.raises(ShicError, match=f"{words}.*'builtin'"):
        registry.require_support(sim.simulator(name), sim.scenario(**changes))


def test_a_missing_discoal_is_reported(tmp_path):
    objection = sim.objection(sim.scenario(), "discoal", executable=tmp_path / "absent")
    assert "no discoal program at" in objection


@sim.needs_discoal
def test_an_abort_of_discoal_is_reported():
    with pytest.raises(ShicError, match=r"discoal stopped.*40,000 SNPs"):
        list(sim.replicates(sim.scenario(theta=60_000, rho=0), 1, "discoal"))


def test_a_setting_reaches_the_simulator_that_knows_it_and_the_others_refuse(registry):
    neutral = shic.Priors(window=1100).draw_neutral(np.random.default_rng(1))
    scenario = neutral.with_settings(dominance=0.2)
    builtin = registry.get(shic.Simulator, "builtin")
    knowing = attrs.evolve(builtin, name="knowing", known_settings=("dominance",))
    registry = registry.including(knowing)
    registry.require_support(knowing, scenario)
    assert scenario.truths()["dominance"] == 0.2
    for name in ("builtin", "msprime", "discoal"):
        with pytest.raises(
            shic.ShicError, match=r"setting 'dominance'.*Use the simulator 'knowing'"
        ):
            registry.require_support(registry.get(shic.Simulator, name), scenario)
