"""Quick checks of the built-in coalescent against exact properties and simple theory."""

import attrs
import numpy as np
import pytest

from shic import GeneticMap, SampleSet, ShicError, Sweep, Trajectory, TrajectorySelection
from shic_simulators.coalescent import workspace
from shic_simulators.trajectories.paths import draw_path
from support import simulating as sim

CENTRE = sim.LENGTH // 2
HARD = Sweep(position=CENTRE + 0.5, s=0.05)


def following(ages, single_origin=True, **frequencies):
    arrays = {deme: np.array(values, float) for deme, values in frequencies.items()}
    trajectory = Trajectory(ages=np.array(ages), frequencies=arrays, single_origin=single_origin)
    return TrajectorySelection(position=CENTRE, sampler=lambda rng, scenario: trajectory)


def total_diversity(scenario, count):
    return [sim.diversity(genotypes).sum() for genotypes in sim.replicates(scenario, count)]


def fits_one_tree(matrix):
    both = matrix.astype(int) @ matrix.T
    counts = both.diagonal()
    return ((both == 0) | (both == np.minimum.outer(counts, counts))).all()


def assert_same(one, other):
    assert np.array_equal(one.positions, other.positions)
    assert np.array_equal(one.alleles, other.alleles)


@pytest.mark.parametrize("seed", range(30))
def test_any_sweep_gives_sorted_segregating_snps_and_repeats(seed):
    rng = np.random.default_rng(seed)
    demography = rng.choice([sim.CONSTANT, sim.ADMIXED, sim.one_deme((50, 30), (0, 4e5))])
    sweep = Sweep(
        position=rng.uniform(-1, 2) * sim.LENGTH,
        s=10 ** rng.uniform(-2.3, 0),
        end_time=rng.choice([0, 300, 5000]),
        start_frequency=rng.choice([None, 1e-9, 0.1]),
        final_frequency=rng.choice([0.3, 1]),
        recurrent_mutation_rate=rng.choice([0, 0, 1e-5]),
    )
    chromosomes = int(rng.choice([2, 64, 65, 300]))
    scenario = sim.scenario(demography, 100, rng.choice([0, 50]), chromosomes, selection=sweep)
    (genotypes,), (again,) = sim.replicates(scenario, 1), sim.replicates(scenario, 1)
    assert_same(genotypes, again)
    assert (np.diff([0, *genotypes.positions, sim.LENGTH - 1]) >= 0).all()
    assert len(genotypes.segregating()) == len(genotypes)
    assert np.array_equal(genotypes.matrix().sum(axis=1), genotypes.allele_counts())


def test_neutral_frequency_spectrum():
    all_genotypes = sim.replicates(sim.scenario(chromosomes=10), 600)
    spectra = [np.bincount(one.allele_counts(), minlength=10)[1:] for one in all_genotypes]
    assert sim.standard_scores(spectra, 100 / np.arange(1, 10)).max() < 3.5


def test_variance_of_pairwise_differences_follows_recombination():
    rho, distances = 20, np.linspace(0, 20, 2001)
    covariances = (distances + 18) / (distances**2 + 13 * distances + 18)
    expected = 100 + 100**2 * 2 / rho**2 * np.trapezoid((rho - distances) * covariances, distances)
    differences = np.array(total_diversity(sim.scenario(rho=rho, chromosomes=2), 4000))
    assert sim.standard_scores((differences - 100) ** 2, expected) < 3.5


def test_flat_stretches_of_a_map_have_one_tree_and_their_share_of_snps():
    genetic_map = GeneticMap(np.array([0, 5e4, 6e4, 11e4]), np.array([0, 0, 0.005, 0.005]))
    all_genotypes = list(sim.replicates(sim.scenario(recombination=genetic_map), 300))
    for genotypes in all_genotypes[:20]:
        assert fits_one_tree(genotypes.between(0, 50_000).matrix())
        assert fits_one_tree(genotypes.between(60_000, 110_000).matrix())
        assert not fits_one_tree(genotypes.matrix())
    assert sim.standard_scores(map(sim.diversity, all_genotypes), [100 / 11] * 11).max() < 3.5


@pytest.mark.parametrize("shape", ["exponential", "linear"])
def test_gradual_growth(shape):
    epoch = f"{{start_size: 500, end_size: 20000, size_function: {shape}}}"
    graph = sim.graph(
        f"demes: [{{name: A, epochs: [{{start_size: 500, end_time: 9000}}, {epoch}]}}]"
    )
    rates = [0.5 / graph["A"].size_at(age + 0.5) for age in range(30_000)]
    expected = 2 * 100 / 40_000 * np.exp(-np.cumsum(rates)).sum()
    assert sim.standard_scores(total_diversity(sim.scenario(graph), 400), expected) < 3.5


def test_ancient_samples_keep_their_order_and_age():
    samples = (SampleSet("A", 2, age=20_000), SampleSet("A", 3))
    all_genotypes = list(sim.replicates(sim.scenario(samples=samples), 400))
    assert [one.age for one in all_genotypes[0].samples.individuals] == [20_000] * 2 + [0] * 3
    differences = [sim.divergences(genotypes, samples) for genotypes in all_genotypes]
    assert sim.standard_scores(differences, [100, 150, 100]).max() < 3.5


def test_hard_sweep_matches_the_pair_expectation(shared):
    scenario = sim.scenario_of(sim.reference_flags(shared)["equilibrium-hard"])
    expected = np.loadtxt(shared / "sweeps/reference-sims/expected_pi.tsv", str)[2, 1:]
    ours = map(sim.diversity, sim.replicates(scenario, 200))
    assert sim.standard_scores(ours, expected).max() < 3.5


def test_a_sweep_outside_the_region_acts_by_its_distance():
    inside = sim.scenario(rho=300, selection=attrs.evolve(HARD, position=0))
    outside = inside.with_selection(attrs.evolve(HARD, position=-50_000))
    far = np.array([sim.diversity(one)[5:] for one in sim.replicates(inside, 400)])
    near = [sim.diversity(one)[:6] for one in sim.replicates(outside, 400)]
    assert sim.standard_scores(near, far).max() < 3.5


def test_a_change_to_the_same_size_alters_nothing():
    stepped = sim.scenario(sim.one_deme((200, 10_000), (0, 10_000)), selection=HARD)
    assert_same(*sim.replicates(stepped, 1), *sim.replicates(sim.scenario(selection=HARD), 1))


def test_a_partial_sweep_shows_its_allele_alone_at_its_base():
    scenario = sim.scenario(theta=50_000, selection=attrs.evolve(HARD, final_frequency=0.6))
    counts = [
        one.between(CENTRE, CENTRE + 1).allele_counts() for one in sim.replicates(scenario, 30)
    ]
    assert np.shape(counts) == (30, 1)
    assert sim.standard_scores(counts, [12]) < 3.5


def test_a_balanced_allele_parts_its_backgrounds_until_its_origin():
    scenario = sim.scenario(rho=0, chromosomes=40, selection=following([0, 400_000], A=[0.5]))
    between = []
    for genotypes in sim.replicates(scenario, 100):
        matrix, carriers = genotypes.matrix(), genotypes.between(CENTRE, CENTRE + 1).matrix()[0]
        between.append((matrix[:, carriers.argmax()] != matrix[:, carriers.argmin()]).sum())
    assert sim.standard_scores(between, 1 + 2 * 420_000 * 100 / 40_000) < 3.5


@pytest.mark.parametrize(("single_origin", "expected"), [(True, 0.05), (False, 100)])
def test_carriers_coalesce_at_a_single_origin_only(single_origin, expected):
    scenario = sim.scenario(selection=following([0, 10], single_origin, A=[1]))
    assert sim.standard_scores(total_diversity(scenario, 200), expected) < 3.5


def test_at_a_pulse_carriers_go_to_the_source_that_has_the_allele():
    graph = sim.graph("""
defaults: {epoch: {start_size: 100}}
demes:
  - {name: R, epochs: [{end_time: 50000}]}
  - {name: A, ancestors: [R]}
  - {name: N, ancestors: [R]}
pulses: [{sources: [N], dest: A, time: 20, proportions: [0.02]}]
""")
    selection = following([0, 20, 21], False, A=[0.5, 0], N=[1, 1])
    samples = (SampleSet("A", 20), SampleSet("N", 1))
    scenario = sim.scenario(graph, rho=0, samples=samples, selection=selection)
    for genotypes in sim.replicates(scenario, 10):
        matrix, carriers = genotypes.matrix(), genotypes.between(CENTRE, CENTRE + 1).matrix()[0]
        assert np.array_equal((matrix != matrix[:, -1:]).sum(axis=0) < 100, carriers)


def test_an_allele_that_fixed_before_a_deme_was_founded_is_fixed_there_too():
    sweep = attrs.evolve(HARD, end_time=3500)
    scenario = sim.scenario(sim.ADMIXED, 0, samples=sim.ADMIXED_SAMPLES, selection=sweep)
    path = draw_path(scenario, np.random.default_rng(1))
    assert (path.frequencies[0] == 1).all()
    assert path.ends[0] == pytest.approx(3500)


def test_buffers_grow_without_changing_the_result(monkeypatch):
    (roomy,) = sim.replicates(sim.scenario(selection=HARD), 1)
    monkeypatch.setattr(workspace, "_FIRST_CAPACITY", 2)
    monkeypatch.setattr(workspace, "_buffers", workspace._Buffers())
    assert_same(roomy, *sim.replicates(sim.scenario(selection=HARD), 1))


@pytest.mark.parametrize(
    ("selection", "words"),
    [
        (following([5, 10], A=[0.5]), "start at 0"),
        (following([0, 10], A=[0.5, 0.5]), "needs 1 frequencies"),
        (following([0, 10], A=[np.nan]), "from 0 to 1"),
        (following([0, 10], Z=[0.5]), "'Z'"),
    ],
)
def test_a_faulty_trajectory_is_named(selection, words):
    with pytest.raises(ShicError, match=words):
        list(sim.replicates(sim.scenario(selection=selection), 1))


def two_demes(more=""):
    return sim.graph(
        f"defaults: {{epoch: {{start_size: 100}}}}\ndemes: [{{name: A}}, {{name: B}}]\n{more}"
    )


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"rho": 1e7}, "recombination rate"),
        ({"theta": 1e9}, "mutation rate"),
        ({"chromosomes": 1}, "two chromosomes"),
        ({"samples": (SampleSet("Z", 4),)}, "no deme 'Z'"),
        ({"demography": sim.ADMIXED, "samples": (SampleSet("C", 4, 900),)}, "did not exist"),
        ({"demography": two_demes(), "samples": (SampleSet("A", 2), SampleSet("B", 2))}, "never"),
        ({"demography": sim.one_deme((0, "100, selfing_rate: 0.5"))}, "selfing"),
        ({"recombination": GeneticMap.uniform(1e-8, 5)}, "genetic map"),
        ({"selection": attrs.evolve(HARD, s=-0.1)}, "0 or more"),
        ({"selection": attrs.evolve(HARD, start_frequency=0.5, final_frequency=0.4)}, "start"),
        ({"selection": attrs.evolve(HARD, demes=("Z",))}, "no deme 'Z'"),
        ({"demography": sim.ADMIXED, "selection": attrs.evolve(HARD, demes=("R",))}, "after"),
        (
            {
                "demography": two_demes("migrations: [{demes: [A, B], rate: 0.1}]"),
                "selection": attrs.evolve(HARD, demes=("A",)),
            },
            "swamps",
        ),
    ],
)
def test_objections(changes, words):
    assert words in sim.objection(sim.scenario(**changes))
