import gzip

import numpy as np
import pytest

import shic
from shic import ShicError
from shic.files import write_fvec, write_vcf
from shic.files.ms import ms_text
from shic.training.model_file import load_model
from support.toy_experiments import BASE, metrics, rows, run, without_figures
from support.toy_plugin import simulate

SIZES = {"hard": 50, "neut": 70}
METHOD = "methods=[{name: m, classifier: bayes, classes: [hard, neutral]}]"
FILES = BASE.replace("  replicates: 30\n", "")


@pytest.fixture(autouse=True)
def lab(tmp_path, monkeypatch):
    """The same replicates as ms output and as diploSHIC's training folder."""
    without_figures(monkeypatch)
    rng, priors = np.random.default_rng(1), shic.Priors(window=5000, subwindows=5, chromosomes=6)
    neutral = priors.draw_neutral(rng)
    scenarios = {"hard": neutral.with_selection(shic.Sweep(position=2500, s=1)), "neut": neutral}
    (tmp_path / "ms").mkdir()
    for name, size in SIZES.items():
        replicates = [simulate(scenarios[name], rng.integers(2**31)) for _ in range(size)]
        text = f"ms 6 {size}\n1\n" + "".join(ms_text(one, rng) for one in replicates)
        (tmp_path / f"ms/{name}.msOut.gz").write_bytes(gzip.compress(text.encode()))
        counts = np.array([np.bincount(one.positions // 1000, minlength=5) for one in replicates])
        columns = [f"{value}_win{k}" for value in ("other", "snps") for k in range(5)]
        shares = counts / counts.sum(axis=1, keepdims=True)
        write_fvec(tmp_path / f"fvec/{name}.fvec", columns, np.hstack([shares * 0, shares]))


def run_on(folder, training, *overrides, **options):
    text = FILES + f"training_sets: {{lab: {{files: {training}}}}}\n"
    return run(folder, METHOD, *overrides, text=text, **options)


def test_ms_and_fvec_files_train_alike_and_a_share_is_held_out(tmp_path):
    for kind in ("ms", "fvec"):
        counts = run_on(tmp_path, kind, output=f"{kind}-out").summary["counts"]
        assert counts == {"training_replicates": {"m": 80}, "test_replicates": {"test": 20}}
    assert metrics(tmp_path / "ms-out")["m", "test", "hard_vs_neutral", "auc"] > 0.95
    from_ms, from_fvec = (
        [row["call"] for row in rows(tmp_path / f"{kind}-out/scores.tsv")]
        for kind in ("ms", "fvec")
    )
    assert from_ms == from_fvec


def test_files_and_simulations_cross(tmp_path):
    listed = "{hard: 'ms/h*.gz', neutral: [ms/neut.msOut.gz]}"
    run(tmp_path, METHOD, text=BASE + f"test_sets: {{lab: {{files: {listed}}}}}\n")
    assert metrics(tmp_path / "out")["m", "lab", "hard_vs_neutral", "auc"] > 0.95
    run_on(tmp_path, "fvec", "test_sets.fresh.replicates=20")
    assert metrics(tmp_path / "out")["m", "fresh", "hard_vs_neutral", "auc"] > 0.9


@pytest.mark.parametrize(("kind", "chromosomes"), [("ms", 6), ("fvec", 8)])
def test_a_model_from_files_is_saved_for_scans(tmp_path, kind, chromosomes):
    run_on(tmp_path, kind, "models=null")
    model = load_model(tmp_path / "out/model.shic", shic.Registry([tmp_path / "toy.py"]))
    assert model.assumptions.chromosomes == chromosomes
    assert model.has_neutral_reference == (kind == "ms")
    assert len(model.validation.null_scores) == 14


@pytest.mark.parametrize("kind", ["ms", "fvec"])
def test_a_model_from_files_scans_and_the_run_can_be_repeated(tmp_path, monkeypatch, kind):
    monkeypatch.setattr("shic.report.html.write_report", lambda *given: None)
    long = shic.Priors(window=55_000, chromosomes=6).draw_neutral(np.random.default_rng(1))
    genome = simulate(long.with_selection(shic.Sweep(position=30_500, s=1)), 1)
    write_vcf(tmp_path / "a.vcf", {"1": genome})
    # The toy's sweep starts and stops abruptly, so without a mask it would be a hole.
    (tmp_path / "a.bed").write_text("1\t0\t55000\n")
    given = "simulation.chromosomes=6", f"scan.mask={tmp_path / 'a.bed'}"
    first = run_on(tmp_path, kind, *given, vcf=tmp_path / "a.vcf")
    windows = {row["start"]: row["class"] for row in rows(tmp_path / "out/windows.tsv")}
    assert windows["30000"] == "hard"
    assert "few_null_replicates" in [warning["code"] for warning in first.summary["warnings"]]
    again = shic.run(tmp_path / "out/resolved.yaml", tmp_path / "again", jobs=1, quiet=True)
    assert "identical to the earlier run's. Nothing recorded" in again.summary["notes"][-1]


def test_a_changed_file_is_read_again_and_named(tmp_path):
    run_on(tmp_path, "ms")
    (tmp_path / "ms/hard.msOut.gz").write_bytes((tmp_path / "ms/neut.msOut.gz").read_bytes())
    again = shic.run(tmp_path / "out/resolved.yaml", tmp_path / "out", jobs=1, quiet=True)
    assert metrics(tmp_path / "out")["m", "test", "hard_vs_neutral", "auc"] < 0.8
    assert again.summary["warnings"][0]["message"].endswith(
        "that run: the file of 'training_sets.lab.files.hard.1'."
    )


@pytest.mark.parametrize(
    ("files", "overrides", "message"),
    [
        ("none", [], "not a folder"),
        ("{hard: none.ms}", [], "no file .*none.ms"),
        ("{hard: empty.ms, neutral: ms/neut.msOut.gz}", [], "empty.ms"),
        ("{hard: fvec/hard.fvec}", [], "no file for the class 'neutral'"),
        ("{hard: fvec/hard.fvec, neutral: ms/neut.msOut.gz}", [], "one kind"),
        ("{hard: fvec/hard.fvec, neutral: 'fvec/*'}", [], "List it once"),
        ("fvec", ["methods=bayes"], "0 files named after the class 'linkedHard'"),
        ("fvec", ["methods=narrow"], "Give ms output"),
        ("fvec", ["methods={name: shic, classes: [hard, neutral]}"], "'pi_win0'.*other, snps"),
        ("fvec", ["simulation.subwindows=1"], "more than 1 subwindows"),
        ("fvec", ["simulation.chromosomes=null", "models=m"], "set 'chromosomes'"),
        ("fvec", ["test_sets.same.files=fvec"], "trained on too"),
        ("fvec", ["simulation.held_out=0"], "nothing to test on"),
    ],
)
def test_files_that_cannot_serve_are_refused(tmp_path, monkeypatch, files, overrides, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty.ms").write_text("ms 6 50 -t 5\n1 2 3\n")
    with pytest.raises(ShicError, match=message):
        run_on(tmp_path, files, *overrides)
    assert not (tmp_path / "out").exists()
