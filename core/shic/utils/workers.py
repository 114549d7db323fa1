"""Runs tasks in this process or on a pool of workers, with the same results either way."""

from __future__ import annotations

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from itertools import islice
from queue import Empty
from typing import Any, Protocol, TypeVar
from weakref import WeakSet

from shic.utils.errors import ShicError
from shic.utils.memory import reclaim_seldom
from shic.utils.shipping import pack, unpack

Item = TypeVar("Item")
Result = TypeVar("Result")

RESUME = "Finished batches are kept: run the same command to go on."
POLL_SECONDS = 0.5
_TASKS_PER_WORKER = 3
_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")

# Thread limits and global random states belong to a process, so its tasks take turns.
_turn = threading.Lock()


class Pool(Protocol):
    def size(self) -> int:
        """The workers that there are now."""

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]: ...

    def explain(self, error: Exception) -> ShicError | None:
        """The message for a failure of the pool itself, as against one of a task."""

    def close(self) -> None: ...


def map_here(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    for item in items:
        with _one_thread():
            result = function(item)
        yield result


def map_on(
    pool: Pool, function: Callable[[Item], Result], items: Iterable[Item], ordered: bool
) -> Iterator[Result]:
    """Only a few tasks a worker are out at once, which bounds the results that wait in memory."""
    packed, remaining = pack(function), iter(items)
    pending: list[Future[Result]] = []
    try:
        while True:
            room = max(_TASKS_PER_WORKER * max(pool.size(), 1) - len(pending), 0)
            pending += [pool.submit(_run, packed, pack(item)) for item in islice(remaining, room)]
            if not pending:
                return
            done, _ = wait(pending[:1] if ordered else pending, POLL_SECONDS, FIRST_COMPLETED)
            pending = [future for future in pending if future not in done]
            for future in sorted(done, key=_has_failed):
                yield future.result()
    except Exception as error:
        if explained := pool.explain(error):
            raise explained from error
        raise


class LocalPool:
    """Processes of this run alone, so that none holds code from before an edit."""

    def __init__(self, jobs: int) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        # Loky replaces a worker whose memory has grown, which is harmless.
        warnings.filterwarnings("ignore", "A worker stopped while", UserWarning)
        self._jobs = jobs
        self._futures: WeakSet[Future[Any]] = WeakSet()
        self._executor = ProcessPoolExecutor(
            jobs,
            initializer=_set_up_worker,
            initargs=(os.getpid(),),
            env={f"{library}_NUM_THREADS": "1" for library in _THREAD_VARIABLES},
        )

    def size(self) -> int:
        return self._jobs

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future = self._executor.submit(function, *arguments)
        self._futures.add(future)
        return future

    def explain(self, error: Exception) -> ShicError | None:
        if not isinstance(error, BrokenExecutor):
            return None
        return ShicError(
            f"A worker process died, perhaps for lack of memory; if so, use fewer jobs. {RESUME}"
        )

    def close(self) -> None:
        # After killing its workers, loky would trip over the tasks that had not been handed out.
        with suppress(Empty):
            while True:
                self._executor._work_ids.get_nowait()
        self._executor.shutdown(kill_workers=not all(future.done() for future in self._futures))


def _has_failed(future: Future[Any]) -> bool:
    return future.cancelled() or future.exception() is not None


def _run(function: bytes, item: bytes) -> Any:
    with _turn:
        work, argument = unpack(function), unpack(item)
        with _one_thread():
            return work(argument)


def _one_thread() -> AbstractContextManager[Any]:
    """BLAS rounds sums differently for each number of threads."""
    import scipy.linalg  # noqa: F401  Its BLAS must be loaded before it can be limited.

    return _thread_pools(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _thread_pools(modules_imported: int) -> Any:
    """Finding them takes as long as a short task, and only an import can bring a new one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _set_up_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and never outlive it, even if it is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(POLL_SECONDS)
        os._exit(1)

    reclaim_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
