"""`shic stats` against diploSHIC's values, from the file to the table."""

import numpy as np
import pytest
from click.testing import CliRunner

import shic
from shic.cli.main import main
from shic.files import read_fvec
from support.scanning import rows_of

NINE = ["pi", "thetaW", "thetaH", "HapCount", "H1", "H12", "H2/H1", "ZnS", "Omega"]


@pytest.fixture
def reference(shared):
    return shared / "sweeps/reference-stats"


def assert_matches(ours, theirs, names):
    assert len(ours) == len(theirs)
    for name in names:
        expected = [float(row[name]) for row in theirs]
        np.testing.assert_allclose([float(row[name]) for row in ours], expected, 1e-9, 1e-15)


def run_stats(tmp_path, *arguments, name="out.tsv"):
    words = ["stats", "-o", tmp_path / name, "--jobs", 1, *arguments]
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code == 0, result.output
    return rows_of(tmp_path / name)


@pytest.mark.parametrize("name", ["hard_n100", "hard_n170", "sparse_n100", "hard_n170.masked"])
def test_ms_output(reference, tmp_path, name):
    arguments = [reference / f"ms/{name.removesuffix('.masked')}.ms.gz", "--length", 110_000]
    if name.endswith("masked"):
        arguments += ["--mask", reference / "ms/window_mask.fa.gz"]
    raw = run_stats(tmp_path, *arguments, "--raw")
    assert_matches(
        raw, rows_of(reference / f"ms/{name}.haploid.stats.tsv"), ["rep", "subwin", *NINE]
    )
    columns = [f"{statistic}_win{k}" for statistic in NINE for k in range(11)]
    assert_matches(
        run_stats(tmp_path, *arguments), rows_of(reference / f"ms/{name}.haploid.fvec"), columns
    )


def test_ms_output_without_phase_drops_an_odd_last_chromosome(reference, tmp_path):
    source = reference / "ms/neutral_n51.ms.gz"
    ours = run_stats(tmp_path, source, "--length", 110_000, "--raw", "--phase", "unphased")
    theirs = rows_of(reference / "ms/neutral_n51.diploid.stats.tsv")
    assert_matches(ours, theirs, ["pi", "thetaW", "nDiplos", "diplo_H12"])


@pytest.mark.parametrize("name", ["refanc", "refmixed"])
def test_vcf(reference, tmp_path, name):
    folder = reference / "vcf"
    arguments = [folder / f"{name}.vcf.gz", "--window", 110_000]
    arguments += ["--mask", folder / "mask.fa.gz", "--ancestral", folder / "anc.fa.gz"]
    theirs = rows_of(folder / "refanc.haploid.stats.tsv")
    ours = {int(row["start"]) + 1: row for row in run_stats(tmp_path, *arguments, "--raw")}
    assert_matches([ours[int(row["start"])] for row in theirs], theirs, ["end", *NINE])
    assert ours[220_001]["pi"] == "NA"
    written = run_stats(tmp_path, *arguments, name="out.fvec")
    columns = ["classifiedWinStart", "classifiedWinEnd", *read_fvec(tmp_path / "out.fvec")[0]]
    assert_matches(written, rows_of(folder / "refanc.haploid.fvec"), columns)


def test_without_ancestral_alleles_theta_h_is_dropped_aloud(reference, capsys):
    table = shic.stats(reference / "vcf/refanc.vcf.gz", window=110_000, raw=True, jobs=1)
    assert "thetaH" not in table
    assert "dropping thetaH" in capsys.readouterr().err
