"""Runs the files and commands of docs/plugins.md, as a reader would."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import shic
import shic.testing
from shic.files import write_vcf
from support.plugin_runs import environment, install, metric

GUIDE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", GUIDE)
FILES = {text.split()[1]: text for language, text in BLOCKS if language != "sh"}
COMMANDS = [line for language, text in BLOCKS if language == "sh" for line in text.splitlines()]
CALLS = np.random.default_rng(1).random((200, 12)) < 0.3


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    diploids = shic.Samples.numbered((2,) * 6)
    genotypes = shic.Genotypes.from_matrix(np.arange(200) * 50, CALLS, 10_000, diploids)
    write_vcf(tmp_path / "my.vcf", {"chr1": genotypes})
    monkeypatch.chdir(tmp_path)
    return tmp_path


def column(path, name):
    header, *rows = (line.split("\t") for line in path.read_text().splitlines())
    return [float(row[header.index(name)]) for row in rows]


def test_a_statistic_takes_under_15_lines_and_a_class_under_40():
    assert len(FILES["singletons.py"].splitlines()) < 15
    assert len(FILES["old_sweeps.py"].splitlines()) < 40


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("singletons.py", "singletons"),
        ("crowding.py", "crowding"),
        ("geno_table.py", "geno-table"),
        ("old_sweeps.py", "oldHard"),
        ("wright_fisher.py", "wright-fisher"),
        ("logistic.py", "logistic"),
        ("images.py", "images"),
        ("heterozygosity.py", "heterozygosity"),
    ],
)
def test_each_hook_has_an_example_that_conforms(folder, file, name):
    if "msprime" in FILES[file]:
        pytest.importorskip("msprime")
    assert shic.testing.check_plugin(file, {"heterozygosity": {"vcf": "my.vcf"}}) == [name]


def test_the_reader_agrees_with_a_vcf(folder):
    rows = np.array(list("AT"))[CALLS.astype(int)].reshape(200, 6, 2)
    lines = [f"chr1 {50 * n + 1} {' '.join(map('|'.join, row))}" for n, row in enumerate(rows)]
    (folder / "my.calls").write_text("\n".join(["#CHROM POS s0 s1 s2 s3 s4 s5", *lines]))
    options = {"window": 11_000, "raw": True, "folded": True, "jobs": 1}
    ours = shic.stats("my.calls", plugin="geno_table.py", **options)
    assert ours.equals(shic.stats("my.vcf", **options)) and ours["ZnS"].all()


def test_fst_takes_20_lines_and_equals_scikit_allels(folder):
    allel = pytest.importorskip("allel")
    assert len(FILES["fst.py"].splitlines()[1:]) <= 20
    (folder / "panel.txt").write_text("".join(f"s{i} {'AAAABB'[i]}\n" for i in range(6)))
    options = {"samples": "panel.txt", "population": "A,B", "plugin": "fst.py", "jobs": 1}
    table = shic.stats("my.vcf", window=11_000, raw=True, statistics="Fst", **options)
    for value, calls in zip(table["Fst"], np.split(CALLS.astype("i1"), 10), strict=True):
        counts = (allel.HaplotypeArray(one).count_alleles(1) for one in np.hsplit(calls, [8]))
        above, below = allel.hudson_fst(*counts)
        assert value == pytest.approx(above.sum() / below.sum())


@pytest.mark.slow
def test_every_command_works_in_order(folder):
    pytest.importorskip("msprime")
    path, printed = [], {}
    for line in COMMANDS:
        if line.startswith("pip install"):
            path = install(folder / line.split()[-1], folder / "site")
            continue
        command = re.sub(
            "^python ",
            f"{shlex.quote(sys.executable)} ",
            line.replace("shic ", "python -m shic ", line.startswith("shic ")),
        )
        done = subprocess.run(
            command, shell=True, env=environment(path), capture_output=True, text=True
        )
        assert done.returncode == 0 and "Warning" not in done.stderr, (line, done.stderr)
        printed[line] = done.stdout
    assert re.search(r"singletons +shic_singletons 0\.1\.0", printed["shic plugins"])
    local, installed = (
        column(folder / name, "singletons") for name in ("values.tsv", "installed.tsv")
    )
    assert local == installed and any(local)
    assert metric(folder / "old", "oldHard_vs_neutral") > 0.7
    assert metric(folder / "logistic", "hard_vs_neutral") > 0.7
    assert metric(folder / "images", "hard_vs_neutral") > 0.7
    heterozygous = (CALLS[:, ::2] != CALLS[:, 1::2]).sum(axis=0)
    assert column(folder / "counts/heterozygosity.tsv", "heterozygous") == heterozygous.tolist()
