"""Whole distributions of statistics, against discoal and msprime."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

import shic
from shic import GeneticMap, Sweep, Trajectory, TrajectorySelection
from shic.files import read_ms
from support import simulating as sim

pytestmark = pytest.mark.slow

HOTSPOT = GeneticMap(np.array([0, 3e4, 5e4, 5.2e4, 11e4]), np.array([0, 0, 1, 4, 6]) * 1e-3)
HARD = Sweep(position=sim.LENGTH / 2, s=0.01, end_time=200)


def assert_agree(name, ours, theirs):
    """In the mean and the variance of every column."""
    means = sim.standard_scores(ours, theirs)
    spreads = sim.standard_scores((ours - ours.mean(0)) ** 2, (theirs - theirs.mean(0)) ** 2)
    gap = np.abs(ours.mean(0) / theirs.mean(0) - 1).max()
    print(
        f"\n{name}: largest z of {means.size} means {means.max():.1f}, and of their variances "
        f"{spreads.max():.1f}; largest gap in a mean {100 * gap:.1f}%"
    )
    assert max(means.max(), spreads.max()) < 4


def statistics(scenario, count, name="builtin"):
    """ω, which has no finite variance, is compared by its logarithm."""
    values = sim.nine_statistics(sim.replicates(scenario, count, name))
    values[:, -1] = np.log1p(values[:, -1])
    return values


@pytest.mark.parametrize("name", ["equilibrium-neutral", "european-neutral"])
def test_a_forest_cannot_tell_neutral_replicates_from_discoals(shared, tmp_path, name):
    theirs = np.loadtxt(shared / f"sweeps/reference-sims/{name}.tsv.gz", skiprows=1)
    (tmp_path / "ours.ms").write_text(sim.ms_output(sim.reference_flags(shared)[name]))
    ours = sim.nine_statistics(read_ms(tmp_path / "ours.ms", sim.LENGTH)).reshape(theirs.shape)
    labels = np.repeat([0, 1], len(ours))
    forest = RandomForestClassifier(200, random_state=1)
    chances = cross_val_predict(forest, np.vstack([ours, theirs]), labels, method="predict_proba")
    auc = roc_auc_score(labels, chances[:, 1])
    print(f"\n{name}: AUC {auc:.3f}")
    assert auc < 0.56


@pytest.mark.parametrize("name", ["msprime", pytest.param("discoal", marks=sim.needs_discoal)])
@pytest.mark.parametrize("selection", [None, HARD], ids=["neutral", "hard"])
def test_the_nine_statistics_agree(name, selection):
    scenario = sim.scenario(theta=300, rho=100, chromosomes=50, selection=selection)
    label = f"{name}, {'hard' if selection else 'neutral'}"
    assert_agree(label, statistics(scenario, 1000), statistics(scenario, 500, name))


def test_a_map_agrees_with_msprime():
    scenario = sim.scenario(theta=300, chromosomes=50, recombination=HOTSPOT)
    assert_agree("map", statistics(scenario, 1000), statistics(scenario, 500, "msprime"))


def neutral_trajectory(rng, scenario):
    """Drift through `ADMIXED` from one half, which must leave linked sites as they would be."""
    graph, ages = scenario.demography, np.arange(0, 4001, 20)
    path, now = {name: np.zeros(len(ages) - 1) for name in "RABC"}, {"R": 0.5}
    for step, age in reversed(list(enumerate(ages[1:]))):
        if age == 3000:
            now = dict.fromkeys("AB", now["R"])
        if age == 800:
            now["C"] = 0.3 * now["A"] + 0.7 * now["B"]
        if age == 400:
            now["A"] += 0.2 * (now["B"] - now["A"])
            now["C"] += 0.5 * (now["A"] - now["C"])
        if age <= 3000:
            now["B"] += 20 * 2e-4 * (now["A"] - now["B"])
        for name in now:
            copies = round(graph[name].size_at(age - 10) / 10)
            path[name][step] = now[name] = rng.binomial(copies, now[name]) / copies
    return Trajectory(ages=ages, frequencies=path, single_origin=False)


def test_splits_pulses_migration_and_ancient_samples_agree_with_msprime():
    def divergences(scenario, count, name="builtin"):
        linked = (one.take(one.positions > 0) for one in sim.replicates(scenario, count, name))
        return np.array([sim.divergences(one, scenario.samples) for one in linked])

    neutral = sim.scenario(sim.ADMIXED, theta=1000, rho=30, samples=sim.ADMIXED_SAMPLES)
    theirs = divergences(neutral, 1500, "msprime")
    assert_agree("admixed", divergences(neutral, 3000), theirs)
    drifting = neutral.with_selection(TrajectorySelection(position=0, sampler=neutral_trajectory))
    assert_agree("admixed, with a neutral trajectory", divergences(drifting, 2000), theirs)


@sim.needs_discoal
def test_one_experiment_runs_on_all_three_simulators(tmp_path):
    (tmp_path / "three.yaml").write_text(f"""
simulation: {{window: 550kb, chromosomes: 20, selection_coefficient: 0.02, replicates: 100}}
methods: [{{name: two, classifier: shic, classes: [hard, neutral]}}]
models: []
test_sets:
  builtin: {{simulator: builtin}}
  msprime: {{simulator: msprime}}
  discoal: {{simulator: {{name: discoal, executable: {sim.DISCOAL}}}}}
""")
    shic.run(tmp_path / "three.yaml", tmp_path / "out", jobs=1, quiet=True)
    rows = [row.split("\t") for row in (tmp_path / "out/metrics.tsv").read_text().splitlines()]
    aucs = {row[1]: float(row[4]) for row in rows if row[2] == "hard_vs_neutral"}
    print(f"\nAUC by simulator: {aucs}")
    assert aucs.keys() == {"builtin", "msprime", "discoal"}
    assert min(aucs.values()) > 0.95
