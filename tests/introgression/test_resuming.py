"""`shic timing` goes on from where it stopped, with the same results on any workers."""

import errno
import itertools
import os
import signal
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

import shic
from shic.training.cache import Cache
from support.clusters import Cluster, hear_ctrl_c, wait_until
from support.timing_cases import (
    RATE,
)


@pytest.fixture
def disk(monkeypatch):
    """It counts the batches written, and is full once they reach `room`."""

    def write_until_full(*arguments):
        if disk.written == disk.room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        disk.written += 1
        write(*arguments)

    disk, write = SimpleNamespace(written=0, room=None), Cache.write
    monkeypatch.setattr(Cache, "write", write_until_full)
    return disk


def test_a_full_disk_loses_no_batch_and_other_data_reuse_none(run, disk, tmp_path):
    disk.room = 11  # Of ten batches for the neutral coancestry, and two for the test.
    for changes in ({}, {"recombination_rate": 1.01 * RATE}):
        disk.written = 0
        with pytest.raises(OSError, match="No space"):
            run(replicates=12, **changes)
    disk.written, disk.room = 0, None
    assert run(replicates=12)["p_selection"] == 1 / 13
    assert disk.written == 1
    assert list((tmp_path / "out").glob(".*")) == []


def tables_in(folder):
    return {path.name: path.read_text() for path in folder.glob("*.tsv")}


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill"])
def test_a_run_stopped_on_two_cores_goes_on_to_the_results_of_one(study, disk, tmp_path, stop):
    options = study | {"replicates": 60}
    shic.infer("timing", tmp_path / "whole", jobs=1, quiet=True, **options)
    flags = [f"--{key.replace('_', '-')}={options[key]}" for key in options.keys() - {"input"}]
    command = ["-m", "shic", "timing", study["input"], "-o", tmp_path / "out", "--jobs=2", *flags]

    def kept():
        return len(list(tmp_path.glob("out/.shic-batches/*/[!.]*")))

    with subprocess.Popen([sys.executable, *command], preexec_fn=hear_ctrl_c) as process:
        wait_until(lambda: kept() > 12)
        process.send_signal(stop)
    assert process.returncode and not tables_in(tmp_path / "out")
    lacking, disk.written = disk.written - kept(), 0
    shic.infer("timing", tmp_path / "out", jobs=1, quiet=True, **options)
    assert disk.written == lacking
    assert tables_in(tmp_path / "out") == tables_in(tmp_path / "whole")


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_results_of_one_core(study, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    options = study | {"replicates": 40, "quiet": True}
    shic.infer("timing", tmp_path / "here", jobs=1, **options)
    with closing(Cluster(tmp_path / "cluster")) as cluster:
        doomed, _ = cluster.add_worker(), cluster.add_worker()
        write, batches = Cache.write, itertools.count()

        def write_and_kill(*arguments):
            write(*arguments)
            if next(batches) == 10:
                doomed.kill()

        monkeypatch.setattr(Cache, "write", write_and_kill)
        shic.infer("timing", tmp_path / "there", scheduler=cluster.address, **options)
        assert doomed.poll() is not None
    assert tables_in(tmp_path / "there") == tables_in(tmp_path / "here")
