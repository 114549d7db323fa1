"""Experiments that sample several demes."""

import numpy as np
import pytest

import shic
from shic.files.ms import ms_text
from shic.training.model_file import load_model
from support.several_populations import LENGTH, simulated
from support.toy_experiments import metrics, without_figures

SMALL = [
    "simulation.window=220000",
    "simulation.chromosomes=20",
    "simulation.references=[{deme: B, chromosomes: 20}, {deme: C, chromosomes: 10}]",
    "simulation.selection_coefficient=0.02",
    "simulation.fixation_time=0",
    "simulation.replicates=25",
    "resamples=100",
]
ALONE = ["simulation.references=null", "test_sets=null"]


def run(folder, *changes):
    shic.run("several-populations", folder, set=[*SMALL, *changes], jobs=1, quiet=True)
    return {
        (method, test): value
        for (method, test, task, metric), value in metrics(folder).items()
        if (task, metric) == ("hard_vs_neutral", "auc")
    }


@pytest.mark.slow
def test_baselines_tell_whose_sweep_it_is(tmp_path):
    auc = run(tmp_path)
    for method in ("fst", "pbs", "xp-ehh", "xp-nsl", "h12"):
        assert auc[method, "local"] > 0.9
    for method in ("xp-ehh", "xp-nsl"):
        assert auc[method, "in-reference"] < 0.3 and auc[method, "decoys"] > 0.9
        assert auc[method, "shared"] < auc[method, "local"]
    assert auc["fst", "in-reference"] > 0.75 > auc["h12", "in-reference"]
    assert (tmp_path / "report.html").exists()
    shic.run(tmp_path / "resolved.yaml", tmp_path / "again", cache=tmp_path / "cache", jobs=1)
    assert metrics(tmp_path / "again") == metrics(tmp_path)


def test_a_method_is_not_tested_on_references_that_it_cannot_read(tmp_path, monkeypatch):
    without_figures(monkeypatch)
    sets = (
        "test_sets={same: {}, one: {references: [{deme: B, chromosomes: 20}]}, unphased: "
        "{references: [{deme: B, chromosomes: 20, phased: false}, {deme: C, chromosomes: 10}]}}"
    )
    auc = run(tmp_path, sets, "methods=[pbs, h12]", "simulation.replicates=10")
    assert [test for method, test in auc if method == "pbs"] == ["same"]
    assert [test for method, test in auc if method == "h12"] == ["same", "one", "unphased"]


@pytest.mark.parametrize("method", ["fst", "{name: mine, classifier: shic, statistics: [dxy]}"])
def test_a_method_left_with_nothing_says_why(tmp_path, method):
    with pytest.raises(shic.ShicError, match="needs 1 reference population, and has none"):
        run(tmp_path, *ALONE, f"methods=[{method}]")


def test_a_method_keeps_the_statistics_that_it_can_use(tmp_path, monkeypatch):
    without_figures(monkeypatch)
    method = "{name: mine, classifier: h12, add: [PBS]}"
    auc = run(tmp_path, *ALONE, f"methods=[h12, {method}]", "simulation.replicates=10")
    assert auc["mine", "test"] == auc["h12", "test"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("simulation.references=[{deme: Z, chromosomes: 4}]", "Z"),
        ("simulation.selected_demes=[Z]", "Z"),
    ],
)
def test_an_unknown_deme_is_named(tmp_path, change, words):
    with pytest.raises(shic.ShicError, match=words):
        run(tmp_path, change)


def test_ms_files_end_with_the_references(tmp_path, monkeypatch):
    without_figures(monkeypatch)
    rng = np.random.default_rng(1)
    for name, first in (("hard", 1), ("neutral", 21)):
        texts = (ms_text(simulated(seed=seed), rng) for seed in range(first, first + 10))
        (tmp_path / f"{name}.ms").write_text("ms 52 10\n1\n" + "".join(texts))
    (tmp_path / "files.yaml").write_text(
        f"simulation: {{window: {LENGTH}, references: [{{deme: population, chromosomes: 28}}]}}\n"
        "methods: [{name: fst, classes: [hard, neutral]}]\n"
        "training_sets: {mine: {files: {hard: hard.ms, neutral: neutral.ms}}}\n"
    )
    shic.run(tmp_path / "files.yaml", tmp_path / "out", jobs=1, quiet=True)
    assumed = load_model(tmp_path / "out/model.shic", shic.Registry()).assumptions
    assert [assumed.chromosomes, *(one.chromosomes for one in assumed.references)] == [24, 28]
    too_many = "simulation.references=[{deme: population, chromosomes: 52}]"
    with pytest.raises(shic.ShicError, match="leaves no focal sample"):
        shic.run(tmp_path / "files.yaml", tmp_path / "other", set=[too_many], jobs=1, quiet=True)
