"""Small experiments on the toy plugin."""

import csv
import shutil
from pathlib import Path

import shic

TOY = Path(__file__).with_name("toy_plugin.py")

BASE = """\
seed: 3
plugins: [toy.py]
resamples: 100
models: []
simulation:
  simulator: toy
  window: 5000
  subwindows: 5
  chromosomes: 8
  mutation_rate: 3e-7
  recombination_rate: 1e-6
  replicates: 30
methods: [bayes]
"""


def write_experiment(folder, text=BASE):
    if not (folder / "toy.py").exists():
        shutil.copy(TOY, folder / "toy.py")
    (folder / "study.yaml").write_text(text, encoding="utf-8")
    return folder / "study.yaml"


def run(folder, *overrides, text=BASE, output="out", **options):
    path = write_experiment(folder, text)
    return shic.run(path, folder / output, **{"set": overrides, "jobs": 1, "quiet": True} | options)


def rows(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def metrics(folder):
    return {
        (row["method"], row["test_set"], row["task"], row["metric"]): float(row["value"])
        for row in rows(folder / "metrics.tsv")
    }


def without_figures(monkeypatch):
    """Drawing takes far longer than a toy study."""
    monkeypatch.setattr("shic.commands.experiment.experiment_sections", lambda *given: [])
