"""Dask workers started through SLURM, and replaced as their jobs end.

dask-jobqueue submits and cancels the jobs, but never asks the queue. It would miss a job that ends
before its worker starts, and any job that has several workers.
"""

from __future__ import annotations

import getpass
import os
import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from shic.utils.errors import ShicError

_MEMORY_PER_CORE_GB = 4
_SECONDS_BETWEEN_QUEUE_CHECKS = 2, 60
_SCHEDULER = {
    "dashboard": False,
    "dashboard_address": "127.0.0.1:0",
    # Jobs reach their time limit together, so a sound task may pass through many dying workers.
    "allowed_failures": 25,
}
_SETTINGS = "Check the jobqueue.slurm settings in ~/.config/dask/jobqueue.yaml."


class Slurm:
    """Dask's `jobqueue.slurm` settings describe the jobs. These defaults fill what they omit."""

    def __init__(self, workers: int, exits: ExitStack) -> None:
        _import_jobqueue()
        import dask.config
        from dask_jobqueue import SLURMCluster

        given = dask.config.get("jobqueue.slurm")
        shared = dask.config.get("jobqueue.slurm.shared-temp-directory")
        self._wanted, self._present, self._arrivals = workers, 0, _arrivals()
        self._checked_at, self._patience = time.monotonic(), _SECONDS_BETWEEN_QUEUE_CHECKS[0]
        try:
            home = Path(os.path.expandvars(shared or "~")).expanduser().absolute()
            keys = exits.enter_context(TemporaryDirectory(prefix=".shic-keys-", dir=home))
            cores = given["cores"] or 1
            self.cluster = SLURMCluster(
                cores=cores,
                processes=given["processes"] or cores,
                memory=given["memory"] or f"{cores * _MEMORY_PER_CORE_GB}GB",
                job_cls=_closing_job(),
                # Without keys, anyone on the cluster's network could run code as this user.
                security=True,
                shared_temp_directory=keys,
                scheduler_options=_SCHEDULER | dask.config.get("jobqueue.slurm.scheduler-options"),
            )
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise _cannot_start(error) from error
        exits.callback(self.cluster.close)
        self.cluster.scheduler.add_plugin(self._arrivals)
        self._replace_jobs(set())

    def tend(self, present: int) -> None:
        """Replace the jobs that have ended, as at their time limit. `present` counts workers."""
        shortest, longest = _SECONDS_BETWEEN_QUEUE_CHECKS
        if present < self._present:
            self._patience = shortest
        self._present = present
        if present >= self._wanted or time.monotonic() - self._checked_at < self._patience:
            return
        self._checked_at, self._patience = time.monotonic(), min(2 * self._patience, longest)
        jobs = {name: job.job_id for name, job in dict(self.cluster.workers).items()}
        ended = _absent_from_queue(set(jobs.values()))
        if len(ended) == len(jobs):
            if jobs and not self._arrivals.count:
                raise ShicError(
                    "The SLURM jobs ended before any worker started. Their logs, such as "
                    f"slurm-{min(ended)}.out, say why. {_SETTINGS}"
                )
            self._arrivals.count = 0
        self._replace_jobs({name for name, job in jobs.items() if job in ended})

    def _replace_jobs(self, names: set[str]) -> None:
        async def replace() -> None:
            for name in names:
                self.cluster.worker_spec.pop(name, None)
            # Dask must drop the old jobs first, since it may give a new one the same name.
            await self.cluster
            self.cluster.scale(self._wanted)
            await self.cluster

        try:
            self.cluster.sync(replace)
        except (OSError, RuntimeError, ValueError) as error:
            raise _cannot_start(error) from error


def _arrivals() -> Any:
    """Counts workers as they join, since one may come and go between two looks."""
    from distributed import SchedulerPlugin

    class Arrivals(SchedulerPlugin):
        count = 0

        def add_worker(self, scheduler: object, worker: str) -> None:
            self.count += 1

    return Arrivals()


def _absent_from_queue(jobs: set[str]) -> set[str]:
    command = ["squeue", "--all", "--noheader", "--format=%i", f"--user={getpass.getuser()}"]
    queue = subprocess.run(command, capture_output=True, text=True)
    # A busy controller may not answer, which says nothing of the jobs.
    return set() if queue.returncode else jobs - set(queue.stdout.split())


def _import_jobqueue() -> None:
    """Its import makes Ctrl-C exit with the status of success, which we undo."""
    handler = signal.getsignal(signal.SIGINT)
    import dask_jobqueue  # noqa: F401

    if signal.getsignal(signal.SIGINT) is not handler:
        signal.signal(signal.SIGINT, handler)


def _closing_job() -> type:
    from dask_jobqueue.slurm import SLURMJob
    from distributed import Status

    class Job(SLURMJob):
        async def close(self) -> None:
            await super().close()
            # dask-jobqueue omits this, and the cluster then fails to close after an error.
            self.status = Status.closed

    return Job


def _cannot_start(error: Exception) -> ShicError:
    if isinstance(error, FileNotFoundError) and error.filename == "sbatch":
        return ShicError("There is no `sbatch` here. Run on a node of the SLURM cluster.")
    reason = " ".join(str(error).rpartition("stderr:")[2].split()).rstrip(".")
    return ShicError(f"Cannot start workers through SLURM: {reason}. {_SETTINGS}")
