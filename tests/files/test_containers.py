"""The same data give the same result in any container, and damage never gives a short one."""

import gzip
import os
import shutil

import numpy as np
import pytest

import shic
from shic.files import genome
from shic.files.vcf import index as vcf_index
from support.vcf_files import (
    assert_same,
    call_texts,
    random_calls,
    read,
    record,
    refusal,
    save,
    tool,
)

CONTIGS = "chr2", "chr1", "HLA-A*01:01"
HEADER = [f"##contig=<ID={name},length=900000>" for name in sorted(CONTIGS)]


def random_records(seed, snps=3000, individuals=20):
    rng = np.random.default_rng(seed)
    positions = np.sort(rng.integers(1, 900_000, snps))
    return [
        record(position, call_texts(row), chrom=chrom, info=f"AA={rng.choice(list('AAATTN'))}")
        for chrom, count in zip(CONTIGS, (snps, snps // 3, 5), strict=True)
        for position, row in zip(
            positions, random_calls(rng, count, individuals, 0.1), strict=False
        )
    ]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return save(tmp_path_factory.mktemp("vcf") / "plain.vcf", random_records(1), HEADER)


@pytest.fixture(autouse=True)
def small_tasks(monkeypatch):
    monkeypatch.setattr(vcf_index, "_BYTES_PER_TASK", 4000)
    monkeypatch.setattr(genome, "_BATCHES_PER_TASK", 2)


def convert(plain, folder, kind):
    path = folder / ("a.bcf" if "bcf" in kind else "a.vcf.gz")
    if kind in ("plain", "gzip"):
        path.write_bytes(
            gzip.compress(plain.read_bytes(), 1) if kind == "gzip" else plain.read_bytes()
        )
        return path
    tool("bcftools", "view", "-Ob" if "bcf" in kind else "-Oz", "-o", path, plain)
    if kind.endswith(("tbi", "csi")):
        tool("bcftools", "index", f"--{kind[-3:]}", path)
    return path


def assert_same_genome(one, other):
    assert one[0].counts == other[0].counts
    assert [(c.name, c.start, c.end) for c in one[0].contigs] == [
        (c.name, c.start, c.end) for c in other[0].contigs
    ]
    for pair in zip(one[1:], other[1:], strict=True):
        assert_same(*pair)


@pytest.mark.parametrize("region", [None, "1", "2:200,001-650000", "chr2:800000-"])
@pytest.mark.parametrize("kind", ["gzip", "bgzf", "tbi", "csi", "bcf", "bcf csi"])
def test_containers_agree(plain, tmp_path, runtime, capfd, kind, region):
    path = convert(plain, tmp_path, kind)
    assert_same_genome(read(path, runtime, region=region), read(plain, runtime, region=region))
    assert not any("index" in note for note in runtime.notes)
    assert "[W::" not in capfd.readouterr().err


@pytest.mark.parametrize("kind", ["plain", "tbi", "bcf", "bcf csi"])
def test_chosen_samples_keep_their_own_calls(plain, tmp_path, runtime, kind):
    (tmp_path / "list").write_text("s17\ns3\ns8\n")
    options = {"max_missing": 1, "folded": True}
    some = read(convert(plain, tmp_path, kind), runtime, samples=tmp_path / "list", **options)[1]
    everyone = read(plain, runtime, **options)[1].of_individuals([3, 8, 17]).segregating()
    shared_rows = np.isin(some.positions, everyone.positions)
    np.testing.assert_array_equal(some.matrix()[shared_rows], everyone.matrix())


def test_two_workers_agree_with_one(plain, tmp_path, runtime):
    parallel = shic.Runtime(shic.RunOptions(jobs=2, quiet=True))
    assert_same_genome(read(convert(plain, tmp_path, "tbi"), parallel), read(plain, runtime))


@pytest.mark.parametrize("kind", ["plain", "tbi"])
def test_a_region_is_one_based_and_inclusive(tmp_path, runtime, kind):
    source = save(tmp_path / "s.vcf", [record(n, "0|1", chrom="chr1") for n in range(1, 9)], HEADER)
    path = convert(source, tmp_path, kind)
    _, genotypes = read(path, runtime, region="1:3-5")
    assert genotypes.positions.tolist() == [2, 3, 4] and genotypes.accessible.total == 3
    assert "Unknown contig '7'" in refusal(path, runtime, region="7")
    assert "no records in the region" in refusal(path, runtime, region="1:20-30")


@pytest.mark.parametrize("kind", ["plain", "gzip", "bgzf", "tbi", "bcf"])
@pytest.mark.parametrize("lost", [2, 3, 28, 50, 5000])
@pytest.mark.parametrize("subset", [False, True])
def test_a_cut_off_file_is_refused(plain, tmp_path, runtime, kind, lost, subset):
    path = convert(plain, tmp_path, kind)
    os.truncate(path, path.stat().st_size - lost)
    (tmp_path / "list").write_text("s0\ns1\n")
    assert "cut off" in refusal(path, runtime, samples=tmp_path / "list" if subset else None)


def test_a_whole_last_line_needs_no_newline(plain, tmp_path, runtime):
    (tmp_path / "a.vcf").write_bytes(plain.read_bytes().replace(b"\n", b"\r\n").rstrip())
    assert_same_genome(read(tmp_path / "a.vcf", runtime), read(plain, runtime))


@pytest.mark.parametrize("region", [None, "2"])
@pytest.mark.parametrize("kind", ["gzip", "bgzf", "tbi", "bcf csi"])
def test_damage_in_the_middle_is_refused(plain, tmp_path, runtime, kind, region):
    path = convert(plain, tmp_path, kind)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 0xFF
    path.write_bytes(content)
    assert str(path) in refusal(path, runtime, region=region)


@pytest.mark.parametrize("region", [None, "1"])
@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize("calls", ["0|1 0|x", "0|1"])
def test_a_malformed_record_is_refused(tmp_path, runtime, calls, indexed, region):
    path = save(tmp_path / "a.vcf", [record(1, "0|1 0|0"), record(2, calls), record(3, "0|1 0|0")])
    if indexed:
        tool("bgzip", path)
        tool("tabix", path := path.with_suffix(".vcf.gz"))
    assert "the record after 1:1" in refusal(path, runtime, region=region)


@pytest.mark.parametrize("region", [None, "2:100000-800000"])
@pytest.mark.parametrize("fault", ["older", "of another file", "garbage"])
def test_a_bad_index_is_not_used(plain, tmp_path, runtime, fault, region):
    path = convert(plain, tmp_path, "tbi")
    index = path.with_suffix(".gz.tbi")
    if fault == "older":
        os.utime(index, (0, 0))
    elif fault == "garbage":
        index.write_text("nonsense")
    else:
        (other := tmp_path / "other").mkdir()
        convert(save(other / "b.vcf", random_records(2, 300), HEADER), other, "tbi")
        shutil.copy(other / index.name, index)
    assert_same_genome(read(path, runtime, region=region), read(plain, runtime, region=region))
    assert any("was not used" in note for note in runtime.notes)


def test_unsorted_records_are_refused(tmp_path, runtime):
    for places in [("1", 5), ("1", 4)], [("1", 5), ("2", 5), ("1", 6)]:
        path = save(tmp_path / "a.vcf", [record(n, "0|1", chrom=chrom) for chrom, n in places])
        assert "bcftools sort" in refusal(path, runtime)


def test_what_is_no_vcf_is_refused(tmp_path, runtime):
    (tmp_path / "empty").touch()
    (tmp_path / "header").write_text("##fileformat=VCFv4.2\n##contig=<ID")
    assert "is empty" in refusal(tmp_path / "empty", runtime)
    assert "header" in refusal(tmp_path / "header", runtime)
    assert "does not exist" in refusal(tmp_path / "absent", runtime)
    assert "folder" in refusal(tmp_path, runtime)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("separator", "|/")
def test_swapping_ref_and_alt_or_reordering_samples_changes_nothing(
    tmp_path, runtime, seed, separator
):
    rng = np.random.default_rng(seed)
    calls = random_calls(rng, 200, 35, missing=0.15 * seed)
    order, swapped = rng.permutation(35), rng.random(200) < 0.5
    before, after = [], []
    for n, (row, swap) in enumerate(zip(calls, swapped, strict=True), 1):
        info = f"AA={rng.choice(list('AAATTTGN'))}"
        before.append(record(7 * n, call_texts(row, separator), info=info))
        changed = np.where(swap & (row >= 0), 1 - row, row)[order]
        after.append(
            record(7 * n, call_texts(changed, separator), *"TA"[:: 1 if swap else -1], info=info)
        )
    one = read(save(tmp_path / "a.vcf", before), runtime)
    other = read(save(tmp_path / "b.vcf", after, names=[f"s{i}" for i in order]), runtime)
    assert_same_genome(one, (other[0], other[1].of_individuals(np.argsort(order))))
