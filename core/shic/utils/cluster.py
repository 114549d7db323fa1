"""A pool of Dask workers: those of a running scheduler, or ones started through SLURM."""

from __future__ import annotations

import logging
import math
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack
from typing import Any

from shic.utils.errors import ShicError
from shic.utils.slurm import Slurm
from shic.utils.workers import POLL_SECONDS, RESUME

_SECONDS_BETWEEN_REMINDERS = 300


class ClusterPool:
    """Tasks carry their own input, so the scheduler can rerun those of a lost worker."""

    def __init__(self, scheduler: str, jobs: int | None, say: Callable[[str], None]) -> None:
        self._scheduler, self._say = scheduler, say
        self._threads: list[int] = []
        self._counted_at = self._reminded_at = -math.inf
        with ExitStack() as exits:
            try:
                import distributed

                _quieten_dask(exits)
                self._slurm = Slurm(jobs or 1, exits) if scheduler.lower() == "slurm" else None
            except ImportError as error:
                raise ShicError("A scheduler needs Dask. Run: pip install 'shic[dask]'") from error
            try:
                target = self._slurm.cluster if self._slurm else scheduler
                self._client = distributed.Client(target, set_as_default=False)
            except (OSError, ValueError) as error:
                raise ShicError(
                    f"Cannot reach the scheduler '{scheduler}' ({error}). Give the address that "
                    "`dask scheduler` prints, like tcp://HOST:8786, or the word 'slurm'."
                ) from error
            exits.callback(self._client.close)
            self._executor = self._client.get_executor(pure=False)
            self.close = exits.pop_all().close

    def size(self) -> int:
        if time.monotonic() - self._counted_at > POLL_SECONDS:
            before, self._threads = self._threads, list(self._client.nthreads().values())
            self._counted_at = time.monotonic()
            if self._slurm:
                self._slurm.tend(len(self._threads))
            if not self._threads:
                self._wait_for_workers(lost_some=bool(before))
            elif max(self._threads) > 1 >= max(before, default=0):
                self._say(
                    "A worker runs one task at a time, so its other threads are idle. Start "
                    "workers with --nthreads 1 and --nworkers set to the number of cores."
                )
        return len(self._threads)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._executor.submit(function, *arguments)

    def explain(self, error: Exception) -> ShicError | None:
        import distributed

        if isinstance(error, distributed.KilledWorker):
            return ShicError(
                "One task has killed several workers, perhaps for lack of memory; if so, give "
                f"each more. {RESUME}"
            )
        lost = isinstance(error, CancelledError | distributed.comm.CommClosedError)
        if lost or self._client.status != "running":
            return ShicError(f"The scheduler '{self._scheduler}' went away. Restart it. {RESUME}")
        if isinstance(error, ImportError) or "deserializ" in str(error):
            return ShicError(
                f"The cluster cannot load its work ({error.__cause__ or error}). Start the "
                "scheduler and the workers from an environment that has this version of shic."
            )
        return None

    def _wait_for_workers(self, lost_some: bool) -> None:
        if lost_some or time.monotonic() - self._reminded_at > _SECONDS_BETWEEN_REMINDERS:
            self._reminded_at = time.monotonic()
            self._say(
                "Waiting for SLURM to start workers."
                if self._slurm
                else "Waiting for workers. Start some with: "
                f"dask worker {self._scheduler} --nthreads 1 --nworkers CORES"
            )


def _quieten_dask(exits: ExitStack) -> None:
    """It logs tracebacks for failures that we report in one line."""
    warnings.filterwarnings("ignore", "Sending large graph", UserWarning)
    for name in ("distributed", "distributed.client", "tornado.application", "asyncio"):
        logger = logging.getLogger(name)
        exits.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
