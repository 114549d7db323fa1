"""Output files, which appear whole or not at all."""

import csv
import json
import math
import os
import platform
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from shic.utils.options import plain_settings

Table = Mapping[str, Any]
"""Column name to that column's values."""

FORMULA = re.compile(r"'*\s*[=+@-](?![\d.]*$)")
"""The start of text that a spreadsheet would run. In a table it gets an apostrophe before it."""

_ROWS_AT_ONCE = 1000
_MOST_LINKS = 40
_TRACKS = (".bed", ".bedgraph")


@contextmanager
def staged_folder(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files move into `folder` only if the block succeeds."""
    folder.mkdir(parents=True, exist_ok=True)
    prefix = f".unfinished-{platform.node()}-"
    for earlier in folder.glob(f"{prefix}[0-9]*-*"):
        if _has_ended(earlier.name.removeprefix(prefix).partition("-")[0]):
            shutil.rmtree(earlier, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"{prefix}{os.getpid()}-", dir=folder) as scratch:
        yield Path(scratch)
        for name in files_in(Path(scratch)):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Path(scratch, name).replace(folder / name)


def files_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def is_same_file(path: Path, others: Iterable[Path]) -> bool:
    """Whether it exists as one of them, under any name or link."""
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def _has_ended(process: str) -> bool:
    """A run that was killed outright could not remove its scratch folder."""
    try:
        os.kill(int(process), 0)
    except (OSError, ValueError) as error:
        return isinstance(error, ProcessLookupError)
    return False


@contextmanager
def staged_file(path: Path) -> Iterator[Path]:
    """A scratch path that becomes `path` only if the block succeeds."""
    if _descriptor(path) or (path.exists() and not path.is_file() and not path.is_dir()):
        yield path  # A pipe or device must be written to, never replaced.
        return
    target = path.resolve()
    with staged_folder(target.parent) as scratch:
        yield scratch / target.name


def open_output(path: Path, mode: str, **settings: Any) -> IO[Any]:
    """Opening /dev/stdout anew would empty the file that the shell has sent it to."""
    descriptor = _descriptor(path)
    return open(descriptor or path, mode, closefd=not descriptor, **settings)


def _descriptor(path: Path) -> int | None:
    """The number of the open stream that a path such as /dev/stdout or /dev/fd/3 stands for."""
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and is_same_file(path.parent, [Path("/dev/fd")]):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def cell_text(value: Any, digits: int = 6, escapes: bool = False) -> str:
    if isinstance(value, float):
        return "NA" if math.isnan(value) else "%.*g" % (digits, value)  # noqa: UP031  It is faster.
    if escapes and isinstance(value, str) and FORMULA.match(value):
        return f"'{value}"
    if hasattr(value, "item"):
        return cell_text(value.item(), digits)
    return "NA" if value is None else str(value)


def write_rows(path: Path, rows: Iterable[Iterable[Any]], digits: int = 6) -> None:
    escapes = path.suffix.lower() not in _TRACKS
    with open_output(path, "w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerows([cell_text(value, digits, escapes) for value in row] for row in rows)


def write_table(path: Path, table: Table, digits: int = 6) -> None:
    """Tab-separated with one header line. Floats keep `digits` significant digits."""
    write_rows(path, table_rows(table), digits)


def table_rows(table: Table) -> Iterator[Iterable[Any]]:
    yield table.keys()
    yield from zip(*map(_plain_values, table.values()), strict=True)


def _plain_values(column: Any) -> Iterable[Any]:
    """Python's own numbers are formatted several times as fast as NumPy's."""
    if not hasattr(column, "tolist"):
        return column
    starts = range(0, len(column), _ROWS_AT_ONCE)
    return chain.from_iterable(column[first : first + _ROWS_AT_ONCE].tolist() for first in starts)


def write_json(path: Path, document: Any) -> None:
    # JSON has no NaN or infinity, so they pass through text and come back as null.
    finite = json.loads(json.dumps(plain_settings(document)), parse_constant=lambda name: None)
    path.write_text(json.dumps(finite, indent=2) + "\n", encoding="utf-8")
