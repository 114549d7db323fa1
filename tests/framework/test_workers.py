"""`Runtime.map` on this machine's cores."""

import os
import threading
import time

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import shic
from support.clusters import is_running, wait_until


@pytest.fixture(scope="module")
def two_cores():
    with shic.Runtime(shic.RunOptions(jobs=2, quiet=True)) as runtime:
        yield runtime


def test_results_keep_their_order_and_do_not_pile_up(two_cores):
    taken = []

    def items():
        for number in range(100):
            taken.append(number)
            yield number

    results = two_cores.map(lambda number: number**2, items(), "", total=100)
    assert next(results) == 0
    time.sleep(0.3)
    assert len(taken) <= 8
    assert list(results) == [number**2 for number in range(1, 100)]


def test_unordered_results_do_not_wait_for_a_slow_task(two_cores, tmp_path):
    def work(number):
        while number == 0 and not (tmp_path / "go").exists():
            time.sleep(0.01)
        return number

    results = two_cores.map(work, range(30), "", ordered=False)
    try:
        assert {next(results) for _ in range(29)} == set(range(1, 30))
    finally:
        (tmp_path / "go").touch()
    assert list(results) == [0]


def test_blas_has_one_thread_wherever_a_task_runs(two_cores, runtime):
    def threads(_):
        import scipy.linalg  # noqa: F401

        return {library["num_threads"] for library in threadpool_info()}

    with threadpool_limits(2):
        before = threadpool_info()
        for where in (runtime, two_cores):
            assert list(where.map(threads, range(2), "")) == [{1}, {1}]
        assert [library for library in before if library not in threadpool_info()] == []


def test_work_that_cannot_be_sent_is_explained(two_cores):
    lock = threading.Lock()
    with pytest.raises(shic.ShicError, match=r"cannot be sent to worker.*lock"):
        list(two_cores.map(lambda _: lock.locked(), range(2), ""))


def test_a_worker_with_other_code_for_a_plugin_refuses_the_work(two_cores, monkeypatch):
    monkeypatch.setattr("shic.plugins.providers.package_hash", lambda name: "as imported")
    neutral = shic.Registry().get(shic.RegionClass, "neutral")
    with pytest.raises(shic.ShicError, match=r"'shic_classes', or has other code.*restart"):
        list(two_cores.map(repr, [neutral] * 2, ""))


def test_leaving_a_runtime_stops_its_workers_at_once():
    with shic.Runtime(shic.RunOptions(jobs=2, quiet=True)) as runtime:
        pid = next(runtime.map(lambda wait: time.sleep(wait) or os.getpid(), [0, 600, 600], ""))
    wait_until(lambda: not is_running(pid), seconds=10)


def test_nothing_to_do_starts_no_cluster():
    with shic.Runtime(shic.RunOptions(scheduler="not-a-protocol://")) as runtime:
        assert list(runtime.map(str, [], "")) == []
        assert list(runtime.map(str, [1], "", local=True)) == ["1"]


def test_a_log_gets_the_time_left(monkeypatch, capsys):
    clock = iter(range(1000, 2000, 10))
    monkeypatch.setattr(
        "shic.utils.progress.time", type("Clock", (), {"monotonic": clock.__next__})
    )
    with shic.Runtime(shic.RunOptions(jobs=1)) as runtime:
        list(runtime.map(str, range(5), "Work"))
    assert capsys.readouterr().err == "Work: 60%, 0:00:20 left\n"
