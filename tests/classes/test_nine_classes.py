"""Metrics, tracks, candidates and the report follow the nine classes of partialS/HIC."""

import csv

import attrs
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import shic
from shic.files import write_vcf

pytestmark = pytest.mark.slow

SELECTED = ["hard", "soft", "hardPartial", "softPartial"]
NINE = [*SELECTED, "linkedHard", "linkedSoft", "linkedHardPartial", "linkedSoftPartial", "neutral"]
EXPERIMENT = f"""
simulation:
  window: 550000
  chromosomes: 60
  selection_coefficient: {{uniform: [0.01, 0.03]}}
  fixation_time: {{uniform: [0, 500]}}
methods:
  - {{name: nine, classifier: {{name: shic, max_features: 30}}, classes: [{", ".join(NINE)}]}}
training_sets: {{train: {{replicates: 400}}}}
test_sets: {{test: {{replicates: 100}}}}
resamples: 100
"""
SITE = 775_000
FINAL_FREQUENCIES = {"hard": 1.0, "hardPartial": 0.7}
CONTIGS_OF_EACH = 10


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nine")
    (folder / "nine.yaml").write_text(EXPERIMENT)
    shic.run(folder / "nine.yaml", folder, jobs=1, quiet=True)
    return folder


@pytest.fixture(scope="module")
def scan(study, registry):
    simulator = registry.get(shic.Simulator, "builtin")
    neutral = shic.Priors(window=1_650_000, chromosomes=60).draw_neutral(np.random.default_rng(1))
    scenarios = {
        f"{name}_{number}": neutral.with_selection(
            shic.Sweep(position=SITE, s=0.02, final_frequency=frequency)
        )
        for name, frequency in FINAL_FREQUENCIES.items()
        for number in range(CONTIGS_OF_EACH)
    }
    diploids = shic.Samples.numbered((2,) * 30)
    contigs = {
        name: attrs.evolve(simulator.call(simulator.simulate, scenario, seed), samples=diploids)
        for seed, (name, scenario) in enumerate(scenarios.items(), start=1)
    }
    write_vcf(vcf := study / "planted.vcf", contigs)
    shic.scan(vcf, study / "scan", model=study / "model.shic", jobs=1, quiet=True)
    return study / "scan"


def test_metrics_count_partial_sweeps_as_sweeps(study):
    scores = rows(study / "scores.tsv")
    truth = np.array([row["class"] for row in scores])
    votes = {name: np.array([float(row[f"p_{name}"]) for row in scores]) for name in NINE}
    found = {
        (row["task"], row["metric"]): float(row["value"]) for row in rows(study / "metrics.tsv")
    }
    accuracy = np.mean(np.array(NINE)[np.argmax(list(votes.values()), axis=0)] == truth)
    auc = roc_auc_score(np.isin(truth, SELECTED), sum(votes[name] for name in SELECTED))
    print(f"nine classes: accuracy {accuracy:.3f}, sweep against unselected AUC {auc:.3f}")
    assert found["all_classes", "accuracy"] == pytest.approx(accuracy, abs=0.003)
    assert found["sweep_vs_unselected", "auc"] == pytest.approx(auc, abs=0.001)
    assert accuracy > 0.45 and found["hardPartial_vs_neutral", "auc"] > 0.9


def test_a_scan_has_a_column_a_track_and_a_place_in_the_report_for_each(study, scan):
    called = [row for row in rows(scan / "windows.tsv") if row["class"] != "NA"]
    for row in called:
        votes = {name: float(row[f"p_{name}"]) for name in NINE}
        assert sum(votes.values()) == pytest.approx(1) and row["class"] == max(votes, key=votes.get)
    for name in NINE:
        track = [line.split() for line in (scan / f"{name}.bedGraph").read_text().splitlines()[1:]]
        expected = [float(row[f"p_{name}"]) for row in called]
        assert [float(fields[3]) for fields in track] == pytest.approx(expected, rel=1e-4)
        assert all(name in (folder / "report.html").read_text() for folder in (study, scan))


@pytest.mark.parametrize("name", FINAL_FREQUENCIES)
def test_the_candidates_tell_a_partial_sweep_from_a_complete_one(scan, name):
    best = {row["chrom"]: row for row in reversed(rows(scan / "candidates.tsv"))}
    found = [
        row["class"]
        for chrom, row in best.items()
        if chrom.startswith(f"{name}_")
        and int(row["start"]) - 50_000 <= SITE < int(row["end"]) + 50_000
    ]
    print(f"{name}: {found.count(name)} of {CONTIGS_OF_EACH} placed and named rightly")
    assert found.count(name) >= 0.7 * CONTIGS_OF_EACH
