"""One set of genotypes, in many of the spellings that VCF allows, gives one answer."""

import numpy as np
import pytest

import shic
from shic.files import Span, read_populations
from shic.files.vcf import index
from support.vcf_files import random_calls, read, record, save, tool

SNPS, INDIVIDUALS = 150, 9


def spelt(rng, position, row, separator):
    """Records for one SNP with the ancestral allele A and the derived allele G."""
    left, right = ("".join(rng.choice(list("ACGT"), rng.choice([0, 0, 1, 30]))) for _ in "lr")
    ancestral, derived = left + "A" + right, left + "G" + right
    unused = [left + "C" + right, ancestral + "TT", "<NON_REF>", "<DEL>"]
    alleles = [ancestral, derived, *rng.choice(unused, rng.integers(3), replace=False)]
    alleles = rng.permutation(alleles).tolist()
    alleles.sort(key=lambda allele: allele.startswith("<"))
    star = len(alleles)
    missing = rng.choice(["dot", "star", "split star", "FT", "DP"])
    numbers = [alleles.index(ancestral), alleles.index(derived)]
    cells, stars = [], []
    for call in row:
        gone = call[0] < 0
        if separator == "/" and rng.random() < 0.5:
            call = call[::-1]
        blank = {"dot": ".", "star": star}.get(missing, rng.choice(numbers))
        text = separator.join(str(blank if gone else numbers[allele]) for allele in call)
        if gone and missing == "dot" and rng.random() < 0.5:
            text = "."
        depth = 0 if gone and missing == "DP" else rng.choice(["7", "."])
        passed = "lowGQ" if gone and missing == "FT" else rng.choice(["PASS", "."])
        cells.append(f"{text}:{depth}:{passed}".removesuffix(":.").removesuffix(":."))
        stars.append(separator.join("01"[int(gone)] * 2))
    case = str.lower if rng.random() < 0.2 else str
    written = [allele if allele.startswith("<") else case(allele) for allele in alleles]
    others = ",".join(written[1:] + ["*"] * (missing == "star"))
    info, filters = f"AA={case(ancestral)}", rng.choice(["PASS", ".", "PASS;GENOTYPED"])
    start = position - len(left)
    yield start, record(start, cells, written[0], others, "1", info, "GT:DP:FT", filters)
    if missing == "split star":
        yield position, record(position, stars, alt="*")
    if rng.random() < 0.2:
        yield position, record(position, [f"0{separator}0"] * len(row), alt="T")


@pytest.mark.parametrize("seed", range(12))
def test_every_spelling_gives_the_genotypes(tmp_path, runtime, monkeypatch, seed):
    monkeypatch.setattr("shic.files.source._CALLS_PER_BLOCK", 1)
    monkeypatch.setattr(index, "_BYTES_PER_TASK", 200)
    monkeypatch.setattr(index, "_BIN", 64)
    rng, separator = np.random.default_rng(seed), "|/"[seed % 2]
    calls = random_calls(rng, SNPS, INDIVIDUALS, missing=0.1)
    positions = 40 + np.cumsum(rng.integers(1, 12, SNPS))
    lines = [
        line
        for position, row in zip(positions.tolist(), calls, strict=True)
        for line in spelt(rng, position, row, separator)
    ]
    header = ["##contig=<ID=1>", '##FILTER=<ID=GENOTYPED,Description="">']
    header += ["##source=beagle on eagle.bam"] * (seed % 3)
    lines.sort(key=lambda line: line[0])
    path = save(tmp_path / "a.vcf", [text for _, text in lines], header)
    if kind := ("", "z", "b")[seed // 2 % 3]:
        packed = tmp_path / {"z": "a.vcf.gz", "b": "a.bcf"}[kind]
        tool("bcftools", "view", f"-O{kind}", "-o", packed, path)
        tool("bcftools", "index", path := packed)
    elif seed % 4 < 2:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))

    dosages = np.maximum(calls.sum(axis=2), -1)
    varies = (calls == 0).any(axis=(1, 2)) & (calls == 1).any(axis=(1, 2))
    genome, found = read(path, runtime, max_missing=1)
    assert genome.polarised and found.samples.phased == (separator == "|")
    assert not any("index" in note for note in runtime.notes)
    np.testing.assert_array_equal(found.positions, positions[varies] - 1)
    np.testing.assert_array_equal(found.dosages(), dosages[varies])
    if separator == "|":
        np.testing.assert_array_equal(found.matrix(), calls[varies].reshape(varies.sum(), -1))

    everyone = [shic.Sample(f"s{i}", 0) for i in range(INDIVIDUALS)]
    timing = read_populations(path, everyone, [Span("1")])[0].segregating()
    np.testing.assert_array_equal(timing.positions, found.positions)
    np.testing.assert_array_equal(
        timing.minor_frequencies().round(9), found.minor_frequencies().round(9)
    )
