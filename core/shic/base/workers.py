"""Where work runs: in this process, on local cores, or on a Dask cluster."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from shic.base.errors import ShicError

if TYPE_CHECKING:
    from shic.base.runtime import RunOptions

Workers = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""Like `map`: lazy, and in order."""

_TASKS_AHEAD_PER_WORKER = 4
_RESUME = "Finished batches are kept: run the same command to go on."


def local_workers(jobs: int) -> Workers:
    return map if jobs == 1 else partial(_map_on_cores, jobs)


def start_workers(options: RunOptions, exits: ExitStack) -> Workers:
    try:
        import dask_jobqueue
        import distributed
    except ImportError as error:
        raise ShicError("A scheduler needs Dask. Install shic with its 'dask' extra.") from error
    try:
        cluster = options.scheduler
        if str(cluster).lower() == "slurm":
            cluster = exits.enter_context(dask_jobqueue.SLURMCluster())
            cluster.scale(options.jobs or 1)
        client = exits.enter_context(distributed.Client(cluster))
    except (OSError, ValueError) as error:
        raise ShicError(
            f"Cannot use the scheduler '{options.scheduler}': {error}. Check its address or, "
            "for SLURM, the jobqueue section of your Dask configuration."
        ) from error
    return partial(_map_on_cluster, client)


def _map_on_cores(jobs: int, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
    import joblib

    parallel = joblib.Parallel(jobs, return_as="generator", batch_size=1, max_nbytes=None)
    # A job that fails or is interrupted abandons its other tasks on purpose.
    warnings.filterwarnings("ignore", message=r"\d+ tasks", module="joblib")
    try:
        yield from parallel(joblib.delayed(function)(item) for item in items)
    except BrokenExecutor as error:
        raise ShicError(
            f"A worker process died, perhaps for lack of memory; try fewer jobs. {_RESUME}"
        ) from error


def _map_on_cluster(
    client: Any, function: Callable[[Any], Any], items: Iterable[Any]
) -> Iterator[Any]:
    import distributed

    # Tasks carry their own input, so the scheduler can rerun those of a lost worker.
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(client.submit(partial(function, item), pure=False))
            threads = sum(client.nthreads().values())
            while len(pending) > _TASKS_AHEAD_PER_WORKER * max(threads, 1):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except (distributed.KilledWorker, distributed.CancelledError) as error:
        raise ShicError(f"The cluster could not finish a task ({error}). {_RESUME}") from error
