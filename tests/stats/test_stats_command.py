"""`shic stats` against diploSHIC's values, from the file to the table."""

import tracemalloc

import numpy as np
import pytest
from click.testing import CliRunner

import shic
from shic.cli.main import main
from shic.files import read_fvec
from shic.files.ms import ms_text
from support.plain_statistics import LENGTH, random_sample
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


def write_ms(path, replicates, first_line):
    rng = np.random.default_rng(1)
    texts = [ms_text(random_sample(seed, (2,) * 5, 20), rng) for seed in range(7)]
    path.write_text(first_line + "".join(texts[number % 7] for number in range(replicates)))
    return [path, "--length", LENGTH, "--subwindows", 5]


@pytest.mark.parametrize(
    ("first_line", "name", "options"),
    [
        ("ms 10 250\n", "out.tsv", ["--raw", "--statistics", "pi,CLR"]),
        ("", "out.fvec", []),
        ("ms 10 3\n", "out.tsv", []),
    ],
    ids=["announced", "no command", "joined files"],
)
def test_workers_change_nothing(tmp_path, first_line, name, options):
    arguments = [*write_ms(tmp_path / "a.ms", 250, first_line), *options]
    rows = run_stats(tmp_path, *arguments, name=name)
    assert rows == run_stats(tmp_path, *arguments, "--jobs", 2, name=name)
    period = len(rows) // 250
    numbers = [int(row.pop("rep", number)) for number, row in enumerate(rows)]
    assert numbers == np.arange(250).repeat(period).tolist()
    assert rows[7 * period :] == rows[: -7 * period]


def test_python_gives_and_writes_the_commands_table(tmp_path):
    rows = run_stats(tmp_path, *write_ms(tmp_path / "a.ms", 150, ""))
    table = shic.stats(tmp_path / "a.ms", tmp_path / "py.tsv", length=LENGTH, subwindows=5, jobs=1)
    assert rows == rows_of(tmp_path / "py.tsv")
    for name, column in table.items():
        assert column.tolist() == pytest.approx([float(row[name]) for row in rows], rel=1e-14)


def test_memory_does_not_grow_with_the_replicates(tmp_path):
    def peak(replicates):
        arguments = write_ms(tmp_path / "a.ms", replicates, "")
        words = ["stats", "-o", tmp_path / "out.tsv", "--jobs", 1, "--statistics", "SFS"]
        tracemalloc.start()
        result = CliRunner().invoke(main, list(map(str, [*words, *arguments])))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert result.exit_code == 0
        return most

    peak(1)
    table_bytes = 1200 * 50 * 8
    assert peak(1600) - peak(400) < table_bytes / 2


def test_a_fault_late_in_the_file_leaves_the_earlier_table(tmp_path):
    arguments = write_ms(tmp_path / "a.ms", 350, "ms 10 351\n")
    (tmp_path / "out.tsv").write_text("earlier")
    words = ["stats", "-o", tmp_path / "out.tsv", "--jobs", 1, *arguments]
    result = CliRunner().invoke(main, list(map(str, words)))
    assert result.exit_code and "promises 351" in result.output
    assert (tmp_path / "out.tsv").read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"a.ms", "out.tsv"}


@pytest.mark.parametrize(
    ("text", "output", "message"),
    [
        ("ms 1 1\n//\nsegsites: 0\n", "out.tsv", "one chromosome"),
        ("ms 2 1\n//\nsegsites: 1\npositions: half\n0\n1\n", "out.tsv", "not a number"),
        ("ms 2 1\n//\nsegsites: 0\n", "", "is a folder"),
        ("ms 2 1\n//\nsegsites: 0\n", "a.ms", "replace the input"),
    ],
)
def test_refusals(tmp_path, text, output, message):
    (tmp_path / "a.ms").write_text(text)
    with pytest.raises(shic.ShicError, match=message):
        shic.stats(tmp_path / "a.ms", tmp_path / output, phase="unphased")
