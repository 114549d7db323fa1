import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import shic
from shic.files import write_vcf
from shic.training.model_file import load_model
from support.plugin_runs import python
from support.toy_experiments import BASE, metrics, rows, run, without_figures, write_experiment

CROSSED = BASE + (
    "training_sets: {few: {replicates: 10}, '<b>$x$/..': {}}\n"
    "test_sets: {plain: {}, large: {chromosomes: 12, window: 10000}}\n"
)
SECOND_METHOD = "methods=[bayes, {name: more, classifier: bayes, statistics: [snps, copies]}]"


@pytest.fixture
def simulated(tmp_path, monkeypatch):
    """How many replicates the toy simulator has made."""
    without_figures(monkeypatch)
    log = tmp_path / "log"
    log.touch()
    monkeypatch.setenv("TOY_LOG", str(log))
    return lambda: log.stat().st_size


def text_of(folder, name="metrics.tsv"):
    return (folder / name).read_text()


def test_every_combination_runs_and_the_scores_give_the_metrics(tmp_path, simulated):
    run(tmp_path, "methods=[bayes, narrow]", text=CROSSED)
    found, scores = metrics(tmp_path / "out"), rows(tmp_path / "out/scores.tsv")
    assert {key[:2] for key in found} == {
        (f"{method}/{training}", test)
        for method in ("bayes", "narrow")
        for training in ("few", "<b>$x$/..")
        for test in ("plain", "large")
    }
    assert found["narrow/few", "plain", "hard_vs_neutral", "auc"] > 0.95
    for method in ("bayes/few", "narrow/few"):
        own = [row for row in scores if (row["method"], row["test_set"]) == (method, "plain")]
        auc = roc_auc_score(
            [row["class"] in ("hard", "soft") for row in own],
            [float(row["score_sweep_vs_unselected"]) for row in own],
        )
        right = np.mean([row["class"] == row["call"] for row in own])
        assert found[method, "plain", "sweep_vs_unselected", "auc"] == pytest.approx(auc, 1e-4)
        assert found[method, "plain", "all_classes", "accuracy"] == pytest.approx(right, 1e-4)


def test_the_score_can_be_the_probability_of_the_positive_classes(tmp_path, simulated):
    for score in ("odds", "probability"):
        run(tmp_path, f"score={score}")
        row = rows(tmp_path / "out/scores.tsv")[0]
        hard, soft = float(row["p_hard"]), float(row["p_soft"])
        expected = np.log(hard / soft) if score == "odds" else hard
        assert float(row["score_hard_vs_soft"]) == pytest.approx(expected, 1e-5)


def test_calls_are_tabled_by_distance(tmp_path, simulated):
    run(tmp_path)
    calls = rows(tmp_path / "out/calls.tsv")
    distances = {(row["class"], row["distance"]) for row in calls if "ard" in row["class"]}
    assert distances == {("hard", "0"), ("linkedHard", "1"), ("linkedHard", "2")}
    neutral = [row for row in calls if row["class"] == "neutral"]
    assert {row["distance"] for row in neutral} == {"NA"}
    assert sum(float(row["share"]) for row in neutral) == pytest.approx(1, 1e-5)


def test_report_has_its_figures_and_names_stay_text(tmp_path):
    run(tmp_path, "test_sets={'<b>$x^$/..': {}}")
    figures = {path.name for path in (tmp_path / "out/figures").iterdir()}
    assert {name.split(".")[0] for name in figures} == {"roc", "calls", "confusion", "profiles"}
    assert {name.split(".")[-1] for name in figures} == {"svg", "pdf"}
    assert "<b>$x" not in text_of(tmp_path / "out", "report.html")


def test_with_workers_the_main_process_neither_compiles_nor_draws(tmp_path):
    """Either would hold up all the workers while it loaded."""
    write_experiment(tmp_path, BASE.replace("  simulator: toy\n", "").replace("[bayes]", "[shic]"))
    script = "import shic, sys; shic.run('study.yaml', 'out', jobs=2); print(*sys.modules)"
    loaded = python("-c", script, cwd=tmp_path).stdout.split()
    assert "sklearn" in loaded and not {"numba", "matplotlib"} & set(loaded)


def test_an_added_method_simulates_nothing_and_changes_no_other(tmp_path, simulated):
    run(tmp_path)
    count, before = simulated(), metrics(tmp_path / "out")
    run(tmp_path, SECOND_METHOD)
    after = metrics(tmp_path / "out")
    assert simulated() == count >= 300
    assert before.items() < after.items()
    assert len(rows(tmp_path / "out/paired.tsv")) == len(before)


def test_an_edited_plugin_is_not_served_stale_values_and_is_named(tmp_path, simulated):
    run(tmp_path)
    before = text_of(tmp_path / "out")
    plugin = tmp_path / "toy.py"
    plugin.write_text(plugin.read_text().replace("len(region.positions)", "region.positions.sum()"))
    again = shic.run(tmp_path / "out/resolved.yaml", tmp_path / "out", jobs=1, quiet=True)
    assert text_of(tmp_path / "out") != before
    (warning,) = again.summary["warnings"]
    assert warning["code"] == "not_reproduced"
    assert "the code of 'toy.py'" in warning["message"]


def test_the_resolved_experiment_reproduces_the_run_on_other_cores(tmp_path, simulated):
    run(tmp_path, "training_seeds=2", "simulation.population_size=12345", seed=8)
    again = shic.run(tmp_path / "out/resolved.yaml", tmp_path / "again", jobs=2, quiet=True)
    for name in ("metrics.tsv", "scores.tsv"):
        assert text_of(tmp_path / "again", name) == text_of(tmp_path / "out", name)
    assert again.summary["seed"] == 8
    assert "identical to the earlier run's. Nothing recorded" in again.summary["notes"][-1]


def test_a_killed_run_goes_on_from_where_it_stopped(tmp_path, simulated):
    command = [sys.executable, "-m", "shic", "run", write_experiment(tmp_path), "--jobs", "1"]
    killed = subprocess.run(
        [*command, "-o", tmp_path / "out"], env=os.environ | {"TOY_DIES_AT": "200"}
    )
    assert killed.returncode == 9
    assert not (tmp_path / "out/metrics.tsv").exists()
    run(tmp_path)
    in_both = simulated()
    run(tmp_path, output="whole")
    assert in_both - (simulated() - in_both) <= 30  # Only the batch under way is lost.
    assert text_of(tmp_path / "out") == text_of(tmp_path / "whole")


@pytest.mark.parametrize("pattern", ["*/0-30/*", "trials/*/*", "singles/*"])
def test_a_damaged_cache_entry_is_named_and_deleting_it_mends_the_run(tmp_path, simulated, pattern):
    run(tmp_path)
    before = text_of(tmp_path / "out")
    for path in (tmp_path / "out/cache").glob(pattern):
        path.write_bytes(path.read_bytes()[:-4] + bytes([1, 2, 3, 4]))
    mended = 0
    while mended < 100:
        try:
            run(tmp_path, SECOND_METHOD)
            break
        except shic.ShicError as error:
            Path(str(error).partition(" is damaged")[0]).unlink()
            mended += 1
    assert mended > 0
    assert text_of(tmp_path / "out").startswith(before)


@pytest.mark.parametrize("votes", ["np.full((len(X), 5), np.nan)", "np.ones((len(X), 1))"])
def test_a_classifier_that_gives_no_probabilities_is_named(tmp_path, simulated, votes):
    write_experiment(tmp_path)
    plugin, usual = tmp_path / "toy.py", "return GaussianNB(var_smoothing=0.01)"
    broken = f"made = GaussianNB(); made.predict_proba = lambda X: {votes}; return made"
    plugin.write_text(plugin.read_text().replace(usual, broken))
    with pytest.raises(shic.ShicError, match="'bayes' must give 5 probabilities"):
        run(tmp_path)


def test_a_new_class_is_compared_with_a_method_that_lacks_it(tmp_path, simulated):
    methods = "methods=[narrow, {name: new, classifier: bayes, classes: [odd, neutral]}]"
    tasks = "tasks=[{name: own, positive: its own, negative: neutral}, {name: a, classes: odd}]"
    run(tmp_path, methods, tasks)
    found = metrics(tmp_path / "out")
    assert min(found[name, "test", "own", "auc"] for name in ("narrow", "new")) > 0.9
    assert found["narrow", "test", "a", "accuracy"] == 0 < found["new", "test", "a", "accuracy"]


def test_sets_of_another_phase_are_not_crossed(tmp_path, simulated):
    sets = "{known: {}, lost: {imperfections: {phased: false}}}"
    run(tmp_path, f"training_sets={sets}")
    pairs = {key[:2] for key in metrics(tmp_path / "out")}
    assert pairs == {("bayes/known", "known"), ("bayes/lost", "lost")}


def test_models_are_saved_calibrated(tmp_path, simulated):
    run(tmp_path, SECOND_METHOD, "models=[bayes, more]")
    registry = shic.Registry([tmp_path / "toy.py"])
    for path, name in (("model.shic", "bayes"), ("models/more.shic", "more")):
        model = load_model(tmp_path / "out" / path, registry)
        assert (model.method.name, len(model.validation.null_scores)) == (name, 120)


def test_a_scan_trains_on_the_priors_and_its_saved_experiment_runs(
    tmp_path, simulated, monkeypatch
):
    monkeypatch.setattr("shic.report.html.write_report", lambda *given: None)
    rng = np.random.default_rng(1)
    positions = np.unique(rng.integers(60_000, size=1800))
    genome = shic.Genotypes.from_matrix(positions, rng.random((len(positions), 10)) < 0.3, 60_000)
    write_vcf(tmp_path / "a.vcf", {"1": genome})
    first = run(tmp_path, vcf=tmp_path / "a.vcf").summary
    assert (first["model"]["window"], first["model"]["chromosomes"]) == (5000, 10)
    assert not (tmp_path / "out/scores.tsv").exists()
    saved = tmp_path / "out/experiment.yaml"
    saved.write_text(saved.read_text() + "# mine\n")
    windows = text_of(tmp_path / "out", "windows.tsv")
    shic.run(saved, tmp_path / "out", jobs=1, quiet=True)
    assert text_of(tmp_path / "out", "windows.tsv") == windows
    assert saved.read_text().endswith("# mine\n")


def test_an_inference_model_runs_from_its_section(tmp_path):
    model = shic.InferenceModel(
        name="my-count",
        infer=lambda context: shic.Inference(headline=f"Seed {context.runtime.seed}"),
    )
    shic.register(model)
    try:
        assert run(tmp_path, text="seed: 5\nmy-count:\n").headline == "Seed 5"
    finally:
        shic.unregister(model)
    assert not (tmp_path / "out/metrics.tsv").exists()
