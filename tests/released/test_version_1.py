"""Files that commit 4b5f5d6 wrote. The tables are its scans of the genome with those models."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import shic
from shic.training.model_file import load_model

FOLDER = Path(__file__).parent / "version-1"
QUIETLY = {"jobs": 1, "quiet": True, "plugin": FOLDER / "undefined_plugin.py"}


def scanned(name):
    results = shic.scan(FOLDER / "genome.vcf.gz", model=FOLDER / f"{name}.shic", **QUIETLY)
    return results, pd.read_csv(FOLDER / f"{name}.tsv", sep="\t")


@pytest.mark.filterwarnings("ignore:Mean of empty slice", "ignore:invalid value")
def test_a_forest_gives_its_old_probabilities_and_reads_nan_as_zero():
    results, then = scanned("forest")
    columns = ["p_hard", "p_linkedHard", "p_soft", "p_linkedSoft", "p_neutral"]
    assert then.p_hard.count() > 30
    assert np.allclose(results.windows[columns], then[columns], atol=1e-6, equal_nan=True)


def test_a_network_gives_its_old_odds():
    """Its classes are now weighted by their shares, and its odds are what does not change."""
    results, then = scanned("default")
    shares, now = results.summary["calibration"]["shares"], results.windows
    odds = (now.p_hard / now.p_soft) * shares[2] / shares[0]
    assert np.median(np.abs(odds / (then.p_hard / then.p_soft) - 1)) < 1e-4
    assert now.p_value.corr(then.p_value, method="spearman") > 0.99


def test_a_model_keeps_all_that_it_stored(registry):
    model = load_model(FOLDER / "default.shic", registry)
    assert len(model.validation.null_scores) == 100
    assert model.assumptions.simulations["imperfections"]["background_selection"] > 0
    assert model.genome_calibration is None


def test_an_experiment_file_runs(tmp_path):
    results = shic.run(FOLDER / "experiment.yaml", tmp_path, jobs=1, quiet=True)
    assert results.summary["model"]["window"] == 110_000
    assert results.summary["counts"]["called"] == 50
