"""Progress and the time left: a bar on a terminal, occasional lines in a log."""

import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import TypeVar

Result = TypeVar("Result")

_SECONDS_BETWEEN_LINES = 15


def with_progress(results: Iterator[Result], label: str, total: int) -> Iterator[Result]:
    show = _with_bar if sys.stderr.isatty() else _with_lines
    return show(results, label, total)


def _with_bar(results: Iterator[Result], label: str, total: int) -> Iterator[Result]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        yield from progress.track(results, total=total, description=escape(label))


def _with_lines(results: Iterator[Result], label: str, total: int) -> Iterator[Result]:
    """The pace is timed from the first result, which also waits for compiling and for workers."""
    first = last_line = 0.0
    for done, result in enumerate(results, start=1):
        now = time.monotonic()
        if done == 1:
            first = last_line = now
        elif now - last_line >= _SECONDS_BETWEEN_LINES and done < total:
            last_line = now
            left = timedelta(seconds=round((now - first) * (total - done) / (done - 1)))
            print(f"{label}: {done / total:.0%}, {left} left", file=sys.stderr)
        yield result
