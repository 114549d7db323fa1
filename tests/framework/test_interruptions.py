"""Whatever stops a run, it keeps its finished batches and the same command goes on from them."""

import errno
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

from shic.cli.main import main
from support.clusters import hear_ctrl_c, is_running, wait_until
from support.plugin_runs import Toy, python

BATCH = 100
SELECTED_CLASSES = 3


@pytest.fixture
def toy(tmp_path, monkeypatch):
    return Toy(tmp_path, monkeypatch, replicates=BATCH)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """The same experiment, never stopped."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        toy = Toy(tmp_path_factory.mktemp("unbroken"), monkeypatch, replicates=BATCH)
        toy.run()
    return toy


def stored_batches(toy):
    """A finished batch has its facts, its genotypes and the one statistic."""
    folders = (toy.folder / "out/cache").glob(f"*/0-{BATCH}")
    return sum(len(list(folder.glob("[!.]*"))) == 3 for folder in folders)


def batches_simulated(toy):
    """Of selected classes, in the training and the test set. A run also draws a few singly."""
    return toy.work()["s"] // BATCH


def results(toy):
    return [path.name for path in (toy.folder / "out").glob("[!.]*") if path.name != "cache"]


@contextmanager
def stalled_run(toy):
    """A run whose neutral batches hang. The first holds one worker, while the other goes on."""
    toy.gate.touch()
    command = [sys.executable, *toy.command("--jobs", "2")]
    settings = {"cwd": toy.folder, "start_new_session": True, "preexec_fn": hear_ctrl_c}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **settings) as process:
        try:
            wait_until(lambda: stored_batches(toy) == SELECTED_CLASSES and toy.processes("n"))
            yield process
        finally:
            toy.gate.unlink()
            process.kill()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "message"),
    [
        (lambda run, worker: os.kill(worker, signal.SIGKILL), "A worker process died"),
        (lambda run, worker: os.killpg(run, signal.SIGINT), "Stopped"),
        (lambda run, worker: os.kill(run, signal.SIGTERM), "Stopped"),
        (lambda run, worker: os.kill(run, signal.SIGKILL), ""),
    ],
    ids=["killed worker", "Ctrl-C", "SIGTERM", "SIGKILL"],
)
def test_a_stopped_run_loses_nothing_and_leaves_nothing(toy, unbroken, stop, message):
    with stalled_run(toy) as process:
        family = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
        stalled = min(toy.processes("n"))
        assert stalled in family
        stop(process.pid, stalled)
        errors = process.communicate(timeout=60)[1]
        wait_until(lambda: not any(map(is_running, family)), seconds=20)
    assert process.returncode != 0 and message in errors and "Traceback" not in errors
    assert results(toy) == []
    toy.work()
    resumed = toy.run()
    assert batches_simulated(toy) == SELECTED_CLASSES
    assert resumed == unbroken.scores()
    assert list((toy.folder / "out").rglob(".*")) == []


def test_a_disk_that_fills_during_a_batch_keeps_the_earlier_ones(toy, unbroken, monkeypatch):
    write_bytes, written = Path.write_bytes, []

    def write_until_full(path, content):
        written.append(path)
        if len(written) < 9:
            return write_bytes(path, content)
        write_bytes(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))

    monkeypatch.chdir(toy.folder)
    with monkeypatch.context() as full:
        full.setattr(Path, "write_bytes", write_until_full)
        result = CliRunner().invoke(main, toy.command("--jobs", "1")[2:])
    assert result.exit_code == 1 and "No space left on device. Free some space" in result.output
    assert results(toy) == [] and stored_batches(toy) == 2
    toy.work()
    resumed = toy.run()
    assert batches_simulated(toy) == 2 + SELECTED_CLASSES  # The rest of the test set, and training
    assert resumed == unbroken.scores()


@pytest.mark.slow
def test_a_report_too_large_for_the_disk_leaves_no_result_and_loses_no_batch(toy, unbroken):
    resource = pytest.importorskip("resource")
    expected = unbroken.scores()
    size = (unbroken.folder / "out/report.html").stat().st_size // 2
    assert all(path.stat().st_size < size for path in (unbroken.folder / "out/cache").rglob("*"))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    done = python(*toy.command("--jobs", "2"), cwd=toy.folder, check=False, preexec_fn=limit)
    assert done.returncode == 1 and "Free some space" in done.stderr
    assert "Traceback" not in done.stderr and results(toy) == []
    toy.work()
    assert toy.run() == expected
    assert batches_simulated(toy) == 0
