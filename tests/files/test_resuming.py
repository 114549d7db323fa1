"""What has been read of a large file is kept, and is used again only if nothing has changed."""

import subprocess
import sys
import tempfile
import time

import numpy as np
import psutil
import pytest

from shic.files import ReadOptions, gather, read_genome
from shic.files.vcf import index as vcf_index
from support.vcf_files import assert_same, call_texts, random_calls, record, save, tool

SNPS = 3000


def write(folder, seed):
    calls = random_calls(np.random.default_rng(seed), SNPS, 20, 0.1)
    records = [record(100 * n + 1, call_texts(row)) for n, row in enumerate(calls)]
    plain = save(folder / "plain.vcf", records, ["##contig=<ID=1>"])
    tool("bcftools", "view", "-Oz", "-o", folder / "a.vcf.gz", plain)
    tool("bcftools", "index", "--force", folder / "a.vcf.gz")
    return folder / "a.vcf.gz"


class Decoded:
    """Counts the records decoded, and acts as Ctrl-C once there are `stop_at`."""

    count, stop_at = 0, np.inf


@pytest.fixture
def decoded(monkeypatch):
    monkeypatch.setattr(gather, "_LARGE_BYTES", 1000)
    monkeypatch.setattr(vcf_index, "_BYTES_PER_TASK", 4000)
    decoded, batch = Decoded(), gather.Gatherer._batch

    def counted(self, records, snps):
        if decoded.count >= decoded.stop_at:
            raise KeyboardInterrupt
        decoded.count += len(records)
        return batch(self, records, snps)

    monkeypatch.setattr(gather.Gatherer, "_batch", counted)
    return decoded


def read(path, runtime, keep_in=None, **options):
    with read_genome(path, ReadOptions(**options), runtime, keep_in) as genome:
        return genome.contigs[0].genotypes(0, 10**7)


def test_a_stopped_reading_goes_on(tmp_path, runtime, decoded):
    path = write(tmp_path, 1)
    decoded.stop_at = SNPS // 2
    with pytest.raises(KeyboardInterrupt):
        read(path, runtime, tmp_path / "kept")
    assert SNPS // 2 <= decoded.count < SNPS
    decoded.stop_at = np.inf
    resumed = read(path, runtime, tmp_path / "kept")
    assert decoded.count == SNPS
    assert_same(resumed, read(path, runtime))
    assert all(folder.stat().st_mode & 0o077 == 0 for folder in (tmp_path / "kept").iterdir())


def test_another_process_finds_what_was_kept(tmp_path, runtime, decoded):
    path = write(tmp_path, 1)
    path.with_suffix(".gz.csi").unlink()
    script = (
        "import sys, pathlib, shic; from shic.files import ReadOptions, read_genome, gather\n"
        "gather._LARGE_BYTES = 0; path, kept = map(pathlib.Path, sys.argv[1:])\n"
        "with read_genome(path, ReadOptions(), shic.Runtime(), kept): pass"
    )
    subprocess.run([sys.executable, "-c", script, path, tmp_path / "kept"], check=True)
    resumed = read(path, runtime, tmp_path / "kept")
    assert decoded.count == 0
    assert_same(resumed, read(path, runtime))


@pytest.mark.parametrize("change", ["file", "samples", "region", "max_missing", "exclude"])
def test_no_change_meets_a_stale_reading(tmp_path, runtime, decoded, change):
    path = write(tmp_path, 1)
    (tmp_path / "samples").write_text("s1\ns2\ns7\n")
    (tmp_path / "exclude").write_text("1\t500\t90000\n")
    before = read(path, runtime, tmp_path / "kept")
    values = {"region": "1:1-5000", "max_missing": 0.1}
    options = {} if change == "file" else {change: values.get(change, tmp_path / change)}
    if change == "file":
        write(tmp_path, 2)
    after = read(path, runtime, tmp_path / "kept", **options)
    assert_same(after, read(path, runtime, **options))
    assert not np.array_equal(before.alleles, after.alleles)


def test_a_small_file_leaves_nothing(tmp_path, runtime):
    read(write(tmp_path, 1), runtime, tmp_path / "kept")
    assert not (tmp_path / "kept").exists()


@pytest.mark.parametrize("name", ["records", "finished"])
@pytest.mark.parametrize("fault", ["cut", "changed", "lost"])
def test_a_damaged_reading_is_done_again(tmp_path, runtime, decoded, name, fault):
    path = write(tmp_path, 1)
    before = read(path, runtime, tmp_path / "kept")
    kept = next((tmp_path / "kept").glob(f"*/{name}-*"))
    content = kept.read_bytes()
    kept.write_bytes(content[:40] + (b"?!" + content[42:] if fault == "changed" else b""))
    if fault == "lost":
        kept.unlink()
    assert_same(read(path, runtime, tmp_path / "kept"), before)
    assert SNPS < decoded.count < 2 * SNPS


@pytest.mark.parametrize("watcher_too", [False, True])
def test_no_genotypes_outlast_a_killed_run(tmp_path, runtime, monkeypatch, watcher_too):
    path, scratch = write(tmp_path, 1), tmp_path / "tmp"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", None)
    script = (
        "import sys, shic; from shic.files import ReadOptions, read_genome\n"
        "with read_genome(sys.argv[1], ReadOptions(), shic.Runtime(shic.RunOptions(jobs=1))):\n"
        "    print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, path], **pipes) as process:
        process.stdout.readline()
        read(path, runtime)  # It must leave a living run's files alone.
        assert any(scratch.glob("*/contigs-*"))
        (watcher,) = psutil.Process(process.pid).children()
        if watcher_too:
            watcher.kill()
        process.kill()
    if watcher_too:
        assert any(scratch.glob("*/contigs-*"))
        read(path, runtime)
    deadline = time.monotonic() + 20
    while any(scratch.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(scratch.iterdir())
