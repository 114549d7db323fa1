"""Feature vectors in diploSHIC's layouts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shic.files.tables.text_table import TextTable, read_table
from shic.utils.errors import ShicError
from shic.utils.outputs import Table, staged_file, write_table

FVEC_DIGITS = 17
"""Enough to give back each double exactly."""
_COORDINATES = ("chrom", "classifiedWinStart", "classifiedWinEnd", "bigWinRange")
_FEATURE = re.compile(r".+_win\d+")


def read_fvec(path: Path) -> tuple[list[str], NDArray[np.float64], Table | None]:
    """The features' names, a row of them for each window, and the windows' coordinates if any.

    The coordinates are `chrom`, the central subwindow's `start` and `end`, `window_start` and
    `window_end`, all 0-based and half-open.
    """
    table = read_table(path)
    places = [place for place, name in enumerate(table.header) if _FEATURE.fullmatch(name)]
    if not places:
        raise ShicError(f"{path} has no columns named like pi_win0. Give diploSHIC's .fvec file.")
    widths = (table.texts != "").sum(axis=1)
    if (faulty := widths != len(table.header)).any():
        row = faulty.argmax()
        raise table.error(
            row, f"{widths[row]} values for {len(table.header)} columns. Make it again."
        )
    matrix = np.column_stack([table.numbers(place) for place in places])
    has_coordinates = set(_COORDINATES) <= set(table.header)
    return (
        _renamed([table.header[i] for i in places], "^dist", "diplo_dist"),
        matrix,
        _coordinates(table) if has_coordinates else None,
    )


def write_fvec(
    path: Path, names: Sequence[str], matrix: ArrayLike, coordinates: Table | None = None
) -> None:
    """The layout of `fvecSim` or, with coordinates as `read_fvec` gives them, of `fvecVcf`."""
    with staged_file(Path(path)) as scratch:
        write_table(scratch, fvec_table(names, matrix, coordinates), FVEC_DIGITS)


def fvec_table(names: Sequence[str], matrix: ArrayLike, coordinates: Table | None) -> Table:
    """The columns that `write_fvec` writes."""
    columns: dict[str, Any] = {}
    if coordinates is not None:
        windows = zip(coordinates["window_start"], coordinates["window_end"], strict=True)
        ranges = [f"{start + 1}-{end}" for start, end in windows]
        values = coordinates["chrom"], np.add(coordinates["start"], 1), coordinates["end"], ranges
        columns.update(zip(_COORDINATES, values, strict=True))
    names = _renamed(list(names), "^diplo_dist", "dist")
    columns.update(zip(names, np.reshape(matrix, (-1, len(names))).T, strict=True))
    return columns


def _renamed(names: list[str], pattern: str, replacement: str) -> list[str]:
    """diploSHIC's diploid layout calls distances between genotypes by the haplotypes' names."""
    is_diploid = "nDiplos_win0" in names and "HapCount_win0" not in names
    if not is_diploid or any(name.startswith(replacement) for name in names):
        return names
    return [re.sub(pattern, replacement, name) for name in names]


def _coordinates(table: TextTable) -> Table:
    chroms, firsts, lasts, ranges = (table.cells(table.header.index(name)) for name in _COORDINATES)
    bounds = np.empty((len(table), 4), np.int64)
    for row, text in enumerate(map("-".join, zip(firsts, lasts, ranges, strict=True))):
        if not re.fullmatch(r"\d{1,15}(-\d{1,15}){3}", text):
            raise table.error(row, "expected coordinates like 50001 60000 1-110000. Correct them.")
        bounds[row] = text.split("-")
    columns = (bounds - [1, 0, 1, 0]).T
    names = "start", "end", "window_start", "window_end"
    return {"chrom": chroms, **dict(zip(names, columns, strict=True))}
