"""One scan with no settings, run as the notebook tutorial runs it."""

import re
from pathlib import Path

import attrs
import numpy as np
import pandas as pd
import pytest

import shic

TUTORIAL = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
CELLS = re.findall(r"(?ms)^```python\n(.*?)^```$", TUTORIAL)


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("notebook"), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("MPLBACKEND", "agg")
        for cell in CELLS:
            exec(cell, names)
    assert not list(folder.iterdir())
    return names


@pytest.fixture(scope="module")
def saved(notebook, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    notebook["results"].save(folder)
    return folder


def rescan(saved, data, **options):
    return shic.scan(data, model=saved / "model.shic", jobs=1, quiet=True, **options)


def test_the_sweep_is_the_one_candidate_and_the_rest_is_neutral(notebook):
    results = notebook["results"]
    (best,) = results.candidates.itertuples()
    windows = results.windows.dropna(subset="p_value")
    assert best.position_low - 20_000 < notebook["SITE"] < best.position_high + 20_000
    assert (windows["class"] == "hard").any()
    far = windows[(windows.start - notebook["SITE"]).abs() > 1_000_000]
    assert (far["class"] == "neutral").mean() > 0.97
    assert 0.01 < (far.p_value < 0.05).mean() < 0.1
    assert results.summary["calibration"]["subwindows"] > 100


def test_the_result_shows_itself_and_draws_on_the_callers_axes(notebook):
    assert "1 candidate" in notebook["results"]._repr_html_()
    assert notebook["top"].collections and notebook["bottom"].images
    assert notebook["table"].pi.idxmin() * 20_000 == pytest.approx(notebook["SITE"], abs=60_000)


def test_saved_tables_are_the_data_frames(notebook, saved):
    written, held = pd.read_csv(saved / "windows.tsv", sep="\t"), notebook["results"].windows
    assert np.allclose(written.p_value, held.p_value, equal_nan=True)
    assert (saved / "report.html").is_file()


def test_a_region_uses_the_stored_calibration_and_says_so(notebook, saved):
    whole = notebook["results"].windows.set_index("start")
    chrom = whole.chrom.iloc[0]
    results = rescan(saved, notebook["trees"], region=f"{chrom}:1-1000000")
    inner = results.windows.set_index("start").loc[200_000:700_000]
    assert np.allclose(inner.p_value, whole.p_value[inner.index])
    assert np.allclose(inner.p_neutral, whole.p_neutral[inner.index])
    assert any("stored calibration" in note for note in results.summary["notes"])


def as_genotypes(trees, columns=slice(None)):
    matrix = trees.genotype_matrix()[:, columns]
    samples = shic.Samples.numbered((2,) * (matrix.shape[1] // 2))
    return shic.Genotypes.from_matrix(
        trees.sites_position, matrix, int(trees.sequence_length), samples
    )


def test_a_hole_is_no_sweep_and_a_candidate_beside_one_is_flagged(notebook, saved):
    genotypes, site = as_genotypes(notebook["trees"]), notebook["SITE"]
    holes = shic.Intervals.of([602_000, site + 42_000], [616_000, site + 58_000])
    results = rescan(saved, genotypes.take(~holes.contains(genotypes.positions)))
    (best,) = results.candidates.itertuples()
    assert best.start - 40_000 < site < best.end + 40_000
    assert results.windows.set_index("start").accessible[600_000] < 8000
    cut = rescan(saved, genotypes.between(0, site + 30_000), fdr=0.5)
    assert "beside a contig's end" in cut.candidates["flags"][0]
    assert "beside" not in notebook["results"].candidates["flags"][0]


def test_cold_spots_gaps_and_missing_calls_are_flagged(notebook, saved):
    trees, site = notebook["trees"], notebook["SITE"]
    matrix, near = trees.genotype_matrix(), np.abs(trees.sites_position - site) < 100_000
    matrix[near, :6] = -1
    end = int(trees.sequence_length)
    places = np.array([0, site - 100_000, site + 100_000, end], float)
    spoiled = attrs.evolve(
        shic.Genotypes.from_matrix(trees.sites_position, matrix, end, as_genotypes(trees).samples),
        genetic_map=shic.GeneticMap(places, np.cumsum([0, 0.1, 0.0001, 0.1])),
        accessible=shic.Intervals.of(0, end).without(shic.Intervals.of(site + 2000, site + 38_000)),
    )
    flags = rescan(saved, spoiled, fdr=0.5).candidates["flags"][0]
    assert {"beside a gap", "in a cold spot", "many missing calls"} <= set(flags.split("; "))


def test_a_model_takes_a_subsample_of_a_larger_sample(notebook, saved):
    larger = notebook["simulate"](individuals=25, length=1_000_000, seed=3)
    results = rescan(saved, larger)
    assert any("reads 15 of the 25 samples" in note for note in results.summary["notes"])
    assert results.summary["counts"]["called"] == 50
