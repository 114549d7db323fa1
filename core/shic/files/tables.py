"""The one reader of text tables, which takes them as people and spreadsheets save them."""

from __future__ import annotations

import csv
import re
from bisect import bisect
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.base.errors import ShicError
from shic.files.streams import open_text

_LINES_SAMPLED = 50
_MOST_TITLE_ROWS = 30
_NOT_DATA = re.compile(r"\"?(#|track\s+\w+=|track\W*$|browser\s|sep=.$)")
_EMPTY = re.compile(r"[\s,;\"\x1a]*$")
_ABSENT = {"", ".", "na", "nan", "n/a", "#n/a"}


@attrs.frozen
class Column:
    name: str
    kind: type = str
    """`str`, `int` or `float`."""
    aliases: tuple[str, ...] = ()
    required: bool = True

    def place_in(self, header: Sequence[str]) -> int | None:
        headings = [heading_key(cell) for cell in header]
        keys = (heading_key(name) for name in (self.name, *self.aliases))
        return next((headings.index(key) for key in keys if key in headings), None)


@attrs.frozen
class TextTable:
    path: Path
    header: list[str]
    """Empty if the file has none."""
    rows: list[list[str]]
    lines: list[int]
    places: dict[str, tuple[Column, int]]

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return name in self.places

    def __getitem__(self, name: str) -> Any:
        """A list of text, or an array of numbers."""
        column, place = self.places[name]
        cells = self.cells(place)
        if column.required and "" in cells:
            raise self.error(cells.index(""), f"there is no {name}. Add it, or remove the row.")
        if column.kind is str:
            return cells
        numbers = self.numbers(place, whole=column.kind is int)
        faulty = ~np.isfinite(numbers) if column.required else np.isinf(numbers)
        if column.kind is int:
            faulty |= ~(np.abs(numbers) < 2**53) | (numbers != np.round(numbers))
        wanted = "whole number" if column.kind is int else "number"
        if faulty.any():
            row = int(faulty.argmax())
            raise self.error(row, f"the {name} '{cells[row]}' is not a {wanted}. Correct it.")
        return numbers.astype(column.kind)

    def get(self, name: str, default: Any) -> Any:
        """The column or, if the file lacks it, `default` for every row."""
        return self[name] if name in self.places else [default] * len(self)

    def cells(self, place: int) -> list[str]:
        return [row[place] if place < len(row) else "" for row in self.rows]

    def numbers(self, place: int, whole: bool = False) -> NDArray[np.float64]:
        """The column at `place`, with NaN for an empty cell or NA."""
        cells = self.cells(place)
        try:
            if not (whole and "." in "".join(cells)):
                return np.array(cells, np.float64)
        except ValueError:
            pass
        marks = self._digit_marks(cells, whole)
        numbers = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            try:
                if cell.lower() not in _ABSENT:
                    numbers[row] = float(cell.translate(marks))
            except ValueError:
                raise self.error(row, f"'{cell}' is not a number. Correct it.") from None
        return numbers

    def error(self, row: int, problem: str) -> ShicError:
        return ShicError(f"{self.path}, line {self.lines[row]}: {problem}")

    def _digit_marks(self, cells: list[str], whole: bool) -> dict[int, str]:
        """How to rewrite a column's commas and points, as its unambiguous cells show."""
        decimal_comma = str.maketrans({",": ".", ".": "", " ": "", "\xa0": "", "\u202f": ""})
        decimal_point = str.maketrans({",": "", " ": "", "\xa0": "", "\u202f": ""})
        doubtful = None
        for row, cell in enumerate(cells):
            marks = re.findall(r"[.,]", cell)
            if re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell):
                doubtful = row if doubtful is None else doubtful
            elif marks:
                last_groups_digits = marks.count(marks[-1]) > 1
                return decimal_comma if (marks[-1] == ",") != last_groups_digits else decimal_point
        if doubtful is not None and ("," in cells[doubtful]) != whole:
            raise self.error(
                doubtful,
                f"'{cells[doubtful]}' may have a decimal or a thousands mark. Write numbers "
                "with a decimal point, and without thousands marks.",
            )
        return decimal_point


def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def read_table(path: Path, columns: Sequence[Column] = ()) -> TextTable:
    """Find `columns` by their headings or, in a file without any, by their order.

    With no `columns`, the first full row is the header.
    """
    with open_text(path) as stream:
        numbered = [
            (n, line.strip("\n")) for n, line in enumerate(stream, 1) if not _EMPTY.match(line)
        ]
    if numbered and "\0" in numbered[0][1]:
        raise ShicError(f"{path} is not UTF-8 text. Save it as CSV or tab-separated UTF-8.")
    data = [(number, line) for number, line in numbered if not _NOT_DATA.match(line)]
    if not data:
        raise ShicError(f"{path} has no rows. Check that it is the right file.")
    width = max((i + 1 for i, column in enumerate(columns) if column.required), default=1)
    separator = _separator([line for _, line in data[-_LINES_SAMPLED:]], width)
    rows = [_split(line, separator) for _, line in data]
    lines = [number for number, _ in data]
    if separator == "\t":  # Rows typed by hand mix tabs and spaces.
        rows = [row if len(row) >= width else " ".join(row).split() for row in rows]

    comments = [line for line in numbered if line[0] < lines[0]][-1:]
    for number, line in [*data[:_MOST_TITLE_ROWS], *comments]:
        for header in (_split(line, separator), line.split()):
            if places := _places_by_heading(header, columns, alone=separator is None):
                below = bisect(lines, number)
                return TextTable(path, header, rows[below:], lines[below:], places)

    first = _first_full_row(rows, columns, width)
    if first is None:
        expected = ", ".join(column.name for column in columns if column.required)
        raise ShicError(
            f"{path}, line {lines[0]}: expected the columns {expected}, but found "
            f"'{data[0][1][:80]}'. Put them in that order, or name them in a header."
        )
    if not columns:
        return TextTable(path, rows[first], rows[first + 1 :], lines[first + 1 :], {})
    widest = max(map(len, rows[first:]))
    places = {column.name: (column, place) for place, column in enumerate(columns[:widest])}
    return TextTable(path, [], rows[first:], lines[first:], places)


def _separator(lines: list[str], width: int) -> str | None:
    """The first that divides most lines into enough cells. None if there is one column."""
    for separator in ("\t", ";", ",", "|", " "):
        divided = sum(len(_split(line, separator)) >= max(width, 2) for line in lines)
        if 2 * divided >= len(lines) and any(separator in line for line in lines):
            return separator
    return None if width == 1 else " "


def _split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        cells = [cell.strip(' "') for cell in line.strip(",;").split("\t")]
    elif separator == " ":
        cells = [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)]
    elif '"' in line:
        quoted = csv.reader([line], delimiter=separator, skipinitialspace=True)
        cells = [cell.strip() for cell in next(quoted)]
    else:
        cells = [cell.strip() for cell in line.split(separator)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _places_by_heading(
    header: list[str], columns: Sequence[Column], alone: bool
) -> dict[str, tuple[Column, int]]:
    found = {column: column.place_in(header) for column in columns}
    if any(column.required and place is None for column, place in found.items()):
        return {}
    if alone and len(header) > 1:
        return {}
    return {column.name: (column, place) for column, place in found.items() if place is not None}


def _first_full_row(rows: list[list[str]], columns: Sequence[Column], width: int) -> int | None:
    """Skip titles, and a header with unfamiliar names, but never a row that has numbers."""
    numeric = [i for i, column in enumerate(columns) if column.kind is not str and column.required]
    if not columns:
        widths = [len(row) for row in rows[-_LINES_SAMPLED:]]
        width = min(max(set(widths), key=lambda n: (widths.count(n), n)), 3)
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if any(i < len(row) and re.match(r"-?\.?\d", row[i]) for i in numeric):
            if len(row) >= width or index == len(rows) - 1 or " " not in row[0]:
                return index
        elif len(row) >= width and not numeric:
            return index
    return None
