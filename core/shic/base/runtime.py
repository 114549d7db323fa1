"""What every long job needs: a seed, workers, progress and a list of warnings."""

from __future__ import annotations

import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self, TypeVar

import attrs

from shic.base.options import option

if TYPE_CHECKING:
    import numpy as np

    from shic.base.workers import Workers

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
    """Use as a context manager, which stops any cluster that it started."""

    def __init__(self, options: RunOptions | None = None) -> None:
        self.options = options or RunOptions()
        self.seed = self.options.seed
        self.warnings: list[Notice] = []
        self.notes: list[str] = []
        self._exits = ExitStack()
        self._workers: Workers | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._exits.close()

    @property
    def jobs(self) -> int:
        """The local cores that may be used."""
        import joblib

        return self.options.jobs or joblib.cpu_count()

    def tell(self, message: str) -> None:
        """Say what was found or chosen. It is kept for the report."""
        self.notes.append(message)
        if not self.options.quiet:
            print(message, file=sys.stderr)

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
    ) -> Iterator[Result]:
        """Apply `function` on the workers, yielding in order and showing the time left.

        `items` is read lazily; give `total` if it has no length. Work that reads this machine's
        files sets `local`, and stays off a cluster.
        """
        from shic.base.progress import with_progress
        from shic.base.workers import local_workers, start_workers

        count = len(items) if total is None else total  # type: ignore[arg-type]
        if local or self.options.scheduler is None:
            workers = local_workers(1 if count <= 1 else self.jobs)
        else:
            workers = self._workers = self._workers or start_workers(self.options, self._exits)
        results = workers(function, items)
        return results if self.options.quiet else with_progress(results, label, count)
