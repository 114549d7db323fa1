"""A real Dask scheduler and workers, and SLURM by mock commands, all on loopback."""

import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from threadpoolctl import threadpool_info

import shic
from support.clusters import Cluster, Slurm, hear_ctrl_c, is_running, wait_until
from support.plugin_runs import Toy, environment

pytest.importorskip("distributed")

NEVER_STARTS = {"job-script-prologue": ["exec sleep 600"]}
EXPERIMENT = """
simulation: {window: 110000, chromosomes: 20, selection_coefficient: 0.005}
methods:
  - name: mixed
    classifier: {name: shic, trees: 10}
    classes: [hard, soft, neutral]
    statistics: [pi, H12, ZnS, load]
training_sets: {train: {replicates: 400}}
test_sets: {test: {replicates: 100}}
models: []
resamples: 100
"""


@pytest.fixture
def cluster(tmp_path):
    with closing(Cluster(tmp_path / "cluster")) as cluster:
        yield cluster


@pytest.fixture
def toy(tmp_path, monkeypatch):
    return Toy(tmp_path, monkeypatch)


@pytest.fixture
def start(toy):
    """Starts the toy's command. Its messages go to the file `errors`."""
    started = []

    def start(*options, **variables):
        with (toy.folder / "errors").open("w") as errors:
            command = [sys.executable, *toy.command(*options)]
            settings = {"cwd": toy.folder, "stderr": errors, "env": environment(**variables)}
            started.append(subprocess.Popen(command, preexec_fn=hear_ctrl_c, **settings))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def errors(toy):
    return (toy.folder / "errors").read_text()


def contents(folder):
    files = [*folder.glob("cache/*/*-*/*"), folder / "scores.tsv", folder / "metrics.tsv"]
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_a_scheduler_that_does_not_answer_is_explained():
    import dask.config

    with socket.socket() as unheard, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unheard.bind(("127.0.0.1", 0))
        options = shic.RunOptions(scheduler=f"tcp://127.0.0.1:{unheard.getsockname()[1]}")
        with shic.Runtime(options) as runtime, pytest.raises(shic.ShicError, match="Cannot reach"):
            list(runtime.map(str, [1], ""))


def test_a_scheduler_without_dask_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    runtime = shic.Runtime(shic.RunOptions(scheduler="not-a-protocol://"))
    with pytest.raises(shic.ShicError, match=r"shic\[dask\]"):
        runtime.map(str, [1], "")


@pytest.mark.slow
def test_one_core_two_cores_and_a_cluster_that_loses_a_worker_agree(toy, cluster, start):
    toy.experiment.write_text(EXPERIMENT)
    toy.edit('    trace("m")\n', '    trace("m")\n    wait_at_gate()\n')
    toy.run("one", jobs=1)
    toy.run("two", jobs=2)
    toy.work()

    run = start("--scheduler", cluster.address)
    wait_until(lambda: "Waiting for workers" in errors(toy))
    # The workers find no plugin file, as on a node that shares no disk with us.
    hidden = toy.plugin.rename(toy.plugin.with_suffix(".hidden"))
    doomed = cluster.add_worker()
    wait_until(lambda: list(toy.folder.glob("out/cache/*/*/genotypes")))
    toy.gate.touch()
    survivor = cluster.add_worker(threads=2, OPENBLAS_NUM_THREADS="2")
    wait_until(lambda: cluster.log.read_text().count("Registered to") == 2)
    assert run.poll() is None
    doomed.kill()
    toy.gate.unlink()
    assert run.wait(300) == 0, errors(toy)
    hidden.rename(toy.plugin)

    assert {doomed.pid, survivor.pid} <= toy.processes("m")
    assert contents(toy.folder / "one") == contents(toy.folder / "two")
    assert contents(toy.folder / "one") == contents(toy.folder / "out")
    print(f"{len(contents(toy.folder / 'out'))} files are identical in all three runs")


@pytest.mark.slow
def test_a_cluster_bounds_its_results_limits_blas_and_reports_its_end(cluster, capsys):
    taken = []

    def threads(number):
        return {library["num_threads"] for library in threadpool_info()}

    cluster.add_worker(threads=2, OPENBLAS_NUM_THREADS="2")
    with shic.Runtime(shic.RunOptions(scheduler=cluster.address)) as runtime:
        results = runtime.map(threads, map(taken.append, range(1000)), "", total=1000)
        assert [next(results) for _ in range(200)] == [{1}] * 200
        assert len(taken) <= 204
        assert "--nthreads 1" in capsys.readouterr().err
        cluster.scheduler.kill()
        with ThreadPoolExecutor() as guard, pytest.raises(shic.ShicError, match="went away"):
            guard.submit(list, results).result(timeout=120)


@pytest.mark.slow
def test_slurm_jobs_are_started_replaced_at_their_time_limit_and_cancelled(toy, start):
    toy.gate.touch()
    with closing(Slurm(toy.folder / "slurm", queue="short")) as slurm:
        run = start("--scheduler", "slurm", "--jobs", "1", **slurm.environment)
        wait_until(lambda: toy.processes("n"))
        (first,) = slurm.jobs()
        os.kill(first, signal.SIGTERM)
        wait_until(lambda: len(slurm.jobs()) == 2)
        toy.gate.unlink()
        assert run.wait(300) == 0, errors(toy)
        assert slurm.jobs("cancelled") == slurm.jobs()
        wait_until(lambda: not any(map(is_running, slurm.jobs())))
    assert "Waiting for SLURM" in errors(toy) and "Traceback" not in errors(toy)
    assert all("#SBATCH -p short" in script for script in slurm.scripts())
    assert toy.scores() == toy.run("here")


@pytest.mark.slow
def test_an_ended_slurm_job_is_replaced_and_the_others_keep_their_place(toy, start):
    with closing(Slurm(toy.folder / "slurm", **NEVER_STARTS)) as slurm:
        start("--scheduler", "slurm", "--jobs", "2", **slurm.environment)
        wait_until(lambda: len(slurm.jobs()) == 2)
        waiting = slurm.jobs()[0]
        for submitted in (3, 4):
            os.kill(slurm.jobs()[-1], signal.SIGTERM)
            wait_until(lambda wanted=submitted: len(slurm.jobs()) == wanted)
        assert is_running(waiting) and waiting not in slurm.jobs("cancelled")


@pytest.mark.slow
def test_slurm_jobs_that_fail_at_once_stop_the_run(toy, start):
    with closing(Slurm(toy.folder / "slurm", **{"job-script-prologue": ["exit 1"]})) as slurm:
        assert start("--scheduler", "slurm", "--jobs", "2", **slurm.environment).wait(120) == 1
        assert "ended before any worker started" in errors(toy) and "Traceback" not in errors(toy)


@pytest.mark.slow
def test_only_the_runs_own_keys_open_its_slurm_scheduler(toy, start):
    from distributed import Client
    from distributed.security import Security

    with closing(Slurm(toy.folder / "slurm", **NEVER_STARTS)) as slurm:
        run = start("--scheduler", "slurm", **slurm.environment)
        wait_until(slurm.jobs)
        (address,) = re.findall(r"dask_worker tls://(127\.0\.0\.1:\d+)", slurm.scripts()[0])
        for protocol, security in (("tcp", None), ("tls", Security.temporary())):
            with pytest.raises(OSError):
                Client(f"{protocol}://{address}", security=security, timeout=2)
        keys = list(slurm.folder.glob(".shic-keys-*"))
        assert keys and all(key.stat().st_mode & 0o077 == 0 for key in keys)
        run.terminate()
        run.wait(60)
        assert not any(key.exists() for key in keys)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "kill"])
def test_a_stopped_run_cancels_its_slurm_jobs(toy, start, stop):
    with closing(Slurm(toy.folder / "slurm", cores=4, **NEVER_STARTS)) as slurm:
        run = start("--scheduler", "slurm", "--jobs", "8", **slurm.environment)
        wait_until(lambda: "Waiting for SLURM" in errors(toy))
        run.send_signal(stop)
        assert run.wait(60) == 130 and "Traceback" not in errors(toy)
        assert len(slurm.jobs()) == 2 and sorted(slurm.jobs("cancelled")) == sorted(slurm.jobs())
    assert all("--nthreads 1" in text and "--nworkers 4" in text for text in slurm.scripts())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("commands", "message"), [(False, "no `sbatch` here"), (True, "invalid partition")]
)
def test_slurm_failures_are_one_message(toy, start, commands, message):
    slurm = Slurm(toy.folder / "slurm", commands)
    (slurm.folder / "refusal").write_text("sbatch: error: invalid partition specified\n")
    assert start("--scheduler", "slurm", **slurm.environment).wait(120) == 1
    assert message in errors(toy).splitlines()[-1] and "Traceback" not in errors(toy)
