"""What every long job needs: a seed, workers, progress and a list of warnings."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Self, TypeVar

import attrs

from shic.utils.options import option

if TYPE_CHECKING:
    import numpy as np

    from shic.utils.workers import Pool

Item = TypeVar("Item")
Result = TypeVar("Result")


@attrs.frozen(kw_only=True)
class RunOptions:
    seed: int = option(1, help="Random seed. It gives the same results for any jobs.", at_least=0)
    jobs: int | None = option(None, help="Worker processes. [default: all cores]", at_least=1)
    scheduler: str | None = option(
        None, help="Work on Dask: a scheduler's address, or 'slurm' to start workers by SLURM."
    )
    quiet: bool = option(False, help="Show no progress or notes. Warnings are still shown.")


@attrs.frozen
class Notice:
    code: str
    message: str


def seeded_generator(seed: int, *purpose: str | int) -> np.random.Generator:
    """A stream that depends on the seed and the purpose alone, never on the order of work."""
    import numpy as np

    key = [zlib.crc32(part.encode()) if isinstance(part, str) else part for part in purpose]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


class Runtime:
    """Use as a context manager, which stops the workers that it started."""

    def __init__(self, options: RunOptions | None = None) -> None:
        self.options = options or RunOptions()
        self.seed = self.options.seed
        self.warnings: list[Notice] = []
        self.notes: list[str] = []
        self._pools: dict[str | None, Pool] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        while self._pools:
            self._pools.popitem()[1].close()

    @property
    def jobs(self) -> int:
        """The local cores that may be used."""
        import joblib

        # With a scheduler, `jobs` counts the cluster's workers, which may be hundreds.
        if self.options.jobs and self.options.scheduler:
            return min(self.options.jobs, joblib.cpu_count())
        return self.options.jobs or joblib.cpu_count()

    def tell(self, message: str) -> None:
        """Say what was found or chosen. It is kept for the report."""
        self.notes.append(message)
        self._say(message)

    def warn(self, code: str, message: str) -> None:
        """Give a reason for doubt. It is kept for the report and `summary.json`."""
        if Notice(code, message) not in self.warnings:
            self.warnings.append(Notice(code, message))
            print(f"Warning: {message}", file=sys.stderr)

    def map(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        label: str,
        total: int | None = None,
        local: bool = False,
        ordered: bool = True,
    ) -> Iterator[Result]:
        """Apply `function` on the workers, showing the time left.

        `items` is read lazily; give `total` if it has no length. Work that reads this machine's
        files sets `local`, and stays off a cluster. Unless `ordered`, results come as they finish.
        """
        from shic.utils.progress import with_progress
        from shic.utils.workers import map_here, map_on

        count = len(items) if total is None else total  # type: ignore[arg-type]
        scheduler = None if local else self.options.scheduler
        if count == 0 or (scheduler is None and min(count, self.jobs) == 1):
            results = map_here(function, items)
        else:
            results = map_on(self._pool(scheduler), function, items, ordered)
        return results if self.options.quiet else with_progress(results, label, count)

    def _pool(self, scheduler: str | None) -> Pool:
        from shic.utils.cluster import ClusterPool
        from shic.utils.workers import LocalPool

        if scheduler not in self._pools:
            self._pools[scheduler] = (
                LocalPool(self.jobs)
                if scheduler is None
                else ClusterPool(scheduler, self.options.jobs, self._say)
            )
        return self._pools[scheduler]

    def _say(self, message: str) -> None:
        if not self.options.quiet:
            print(message, file=sys.stderr)
