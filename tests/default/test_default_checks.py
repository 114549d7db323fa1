"""Long checks of the default method on the paper's constant-size priors."""

import os
import shutil
from pathlib import Path

import attrs
import numpy as np
import pytest
import yaml
from sklearn.metrics import roc_auc_score

import shic
from shic.training.cache import Cache
from shic.training.method import MethodChoice
from shic.training.replicates import Request, simulate_features
from shic.training.simulations import Simulations
from shic.training.training import feature_set, train_model
from support.background_selection import background_selection

pytestmark = pytest.mark.slow

EXPERIMENT = Path(__file__).parents[2] / "experiments" / "default-vs-paper.yaml"
SLIM = shutil.which(os.environ.get("SLIM", "slim"))
REPLICATES = 1000
HARD, SOFT, NEUTRAL = 0, 2, 4


@pytest.fixture(scope="module")
def trained(registry, tmp_path_factory):
    """Each method's model, with its raw features of the same test replicates."""
    document = yaml.safe_load(EXPERIMENT.read_text())
    simulations = Simulations(
        priors=shic.parse_options(document["simulation"], shic.Priors),
        simulator=registry.get(shic.Simulator, "builtin"),
        seed=document["seed"],
        purpose="train",
    )
    cache, found = Cache(tmp_path_factory.mktemp("cache"), keeps_genotypes=False), {}
    with shic.Runtime(shic.RunOptions(jobs=1, quiet=True)) as runtime:
        for name in ("default", "shic"):
            method = MethodChoice.from_setting(name).resolve(registry)
            features = feature_set(method, simulations, 0.25)
            model = train_model(method, features, simulations, REPLICATES, cache, runtime)
            counts = dict.fromkeys(method.classes, REPLICATES)
            unseen = Request(simulations.for_purpose("test"), counts, features)
            found[name] = model, simulate_features(unseen, cache, runtime, "")
    return found


def sweep_probability(model, raw):
    return model.probabilities(raw)[:, [HARD, SOFT]].sum(axis=1)


def errors(model, raw, labels):
    """The five-class error, and 1 - AUC for sweep against unselected."""
    wrong = (model.probabilities(raw).argmax(axis=1) != labels).mean()
    return wrong, 1 - roc_auc_score(np.isin(labels, [HARD, SOFT]), sweep_probability(model, raw))


def test_it_makes_far_fewer_errors_than_the_paper(trained):
    ours, theirs = (errors(model, test.raw, test.labels) for model, test in trained.values())
    print(f"\nError and 1 - AUC: default {np.round(ours, 4)}, shic {np.round(theirs, 4)}")
    assert ours[0] <= 0.65 * theirs[0] and ours[1] <= 0.5 * theirs[1]


@pytest.mark.parametrize("name", ["position", "s", "age"])
def test_intervals_cover_the_truth(trained, name):
    model, test = trained["default"]
    sweeps = test.take(np.isin(test.labels, [HARD, SOFT]))
    (low, _, high), true = model.parameters(sweeps.raw)[name].T, sweeps.truths[name]
    covered = ((low <= true) & (true <= high)).mean()
    first, last = np.percentile(true, [5, 95])
    width, prior = np.median(high - low), last - first
    factors = f"; a factor of {np.median(high / low):.1f} against {last / first:.0f}"
    print(f"\n{name}: {covered:.1%} covered, width {width:.4g} against {prior:.4g}", end="")
    print(factors if name == "s" else "")
    assert 0.85 <= covered <= 0.95 and width < prior


@pytest.mark.parametrize("kept", [range(3, 11), range(5, 11), range(4, 7)], ids=str)
def test_it_finds_sweeps_without_flanks_as_well_as_the_paper_does_with_them(trained, kept):
    (model, test), (paper, its_test) = trained.values()
    present = [int(name.rpartition("_win")[2]) in kept for name in model.features.columns]
    found = errors(model, np.where(present, test.raw, np.nan), test.labels)
    print(f"\nWith subwindows {kept[0]} to {kept[-1]}: error and 1 - AUC {np.round(found, 4)}")
    assert found[1] < errors(paper, its_test.raw, its_test.labels)[1]


@pytest.mark.skipif(SLIM is None, reason="SLiM is neither on the PATH nor named by SLIM")
def test_it_tells_sweeps_from_background_selection_better_than_the_paper(trained, tmp_path):
    windows = [background_selection(SLIM, tmp_path, seed) for seed in range(1, 201)]
    # The experiment spreads the same θ and ρ over twice as many bases.
    windows = [attrs.evolve(one, end=2 * one.end, positions=2 * one.positions) for one in windows]
    shortfalls = {}
    for name, (model, test) in trained.items():
        raw = np.array([model.features.of_window(window) for window in windows])
        sweeps = test.raw[np.isin(test.labels, [HARD, SOFT])]
        scores = sweep_probability(model, np.vstack([sweeps, raw]))
        shortfalls[name] = 1 - roc_auc_score(np.arange(len(scores)) < len(sweeps), scores)
        miscalled = [
            np.isin(model.probabilities(rows).argmax(axis=1), [HARD, SOFT]).mean()
            for rows in (raw, test.raw[test.labels == NEUTRAL])
        ]
        print(f"\n{name}: 1 - AUC {shortfalls[name]:.4f}; called sweeps {miscalled[0]:.1%}", end="")
        print(f", and {miscalled[1]:.1%} of neutral windows")
    assert shortfalls["default"] < shortfalls["shic"]
