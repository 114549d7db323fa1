"""The one reader of text tables, which takes them as people and spreadsheets save them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, SupportsIndex

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.files.streams import open_text
from shic.files.tables.cells import (
    LINES_AT_ONCE,
    TEXT,
    Line,
    find_separator,
    read_cells,
    split_line,
)
from shic.utils.errors import ShicError

_LINES_SAMPLED = 50
_MOST_TITLE_ROWS = 30
_NOT_DATA = re.compile(
    r"""\"?(
        \#(?![A-Z]+(/0)?[!?]|N/A\b)  # A comment. A spreadsheet's #REF! is a faulty cell.
        | track\s+\w+= | track\W*$ | browser\s  # For a genome browser.
        | sep=.$ | (?i:(grand\ )?totals?):?"?[\s,;|]  # From a spreadsheet.
    )""",
    re.VERBOSE,
)
_EMPTY = re.compile(r"[\s,;\"\x1a]*$")
_ABSENT = {"", ".", "na", "nan", "n/a", "#n/a"}


@attrs.frozen
class Column:
    name: str
    kind: type = str
    """`str`, `int` or `float`."""
    aliases: tuple[str, ...] = ()
    required: bool = True
    usually_whole: bool = False
    """Then 1.550 is ambiguous, and 1,550 is not."""

    def place_in(self, header: Sequence[str]) -> int | None:
        headings = [heading_key(cell) for cell in header]
        keys = (heading_key(name) for name in (self.name, *self.aliases))
        return next((headings.index(key) for key in keys if key in headings), None)


@attrs.frozen
class TextTable:
    path: Path
    header: list[str]
    """Empty if the file has none."""
    texts: NDArray[Any]
    """Rows by columns. Short rows are filled out with empty cells."""
    lines: NDArray[np.int64]
    places: dict[str, tuple[Column, int]]

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def width(self) -> int:
        return int(self.texts.shape[1])

    @property
    def rows(self) -> list[list[str]]:
        return self.texts.tolist()

    def __contains__(self, name: str) -> bool:
        return name in self.places

    def __getitem__(self, name: str) -> Any:
        """A list of text, or an array of numbers."""
        column, place = self.places[name]
        cells = self.text(name)
        if column.kind is str:
            return cells.tolist()
        numbers = self.numbers(place, whole=column.kind is int or column.usually_whole)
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

    def text(self, name: str) -> NDArray[Any]:
        """A column as an array, which takes far less memory than a list. Empty if it is absent."""
        column, place = self.places.get(name, (Column(name, required=False), self.width))
        cells = self._column(place)
        if column.required and (empty := cells == "").any():
            raise self.error(empty.argmax(), f"there is no {name}. Add it, or remove the row.")
        return cells

    def cells(self, place: int) -> list[str]:
        return self._column(place).tolist()

    def numbers(self, place: int, whole: bool = False) -> NDArray[np.float64]:
        """The column at `place`, with NaN for an empty cell or NA."""
        with suppress(ValueError, OverflowError):
            return self._column(place).astype(np.int64 if whole else np.float64).astype(np.float64)
        cells = self.cells(place)
        marks = self._digit_marks(cells, whole)
        numbers = np.full(len(cells), np.nan)
        for row, cell in enumerate(cells):
            try:
                if cell.lower() not in _ABSENT:
                    numbers[row] = float(cell.translate(marks))
            except ValueError:
                raise self.error(row, f"'{cell}' is not a number. Correct it.") from None
        return numbers

    def error(self, row: SupportsIndex, problem: str) -> ShicError:
        return ShicError(f"{self.path}, line {self.lines[row]}: {problem}")

    def _column(self, place: int) -> NDArray[Any]:
        return self.texts[:, place] if place < self.width else np.full(len(self), "", TEXT)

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
    width = max((i + 1 for i, column in enumerate(columns) if column.required), default=1)
    with open_text(path) as stream:
        numbered = (
            (n, line.strip("\n")) for n, line in enumerate(stream, 1) if not _EMPTY.match(line)
        )
        opening = list(islice(numbered, LINES_AT_ONCE))
        if opening and "\0" in opening[0][1]:
            raise ShicError(f"{path} is not UTF-8 text. Save it as CSV or tab-separated UTF-8.")
        data = [line for _, line in opening if not _NOT_DATA.match(line)]
        if not data:
            raise ShicError(f"{path} has no rows. Check that it is the right file.")
        separator = find_separator(data[-_LINES_SAMPLED:], width)
        header, places, first_line = _find_header(path, opening, separator, columns, width)
        body = (
            (number, line)
            for number, line in chain(opening, numbered)
            if number >= first_line and not _NOT_DATA.match(line)
        )
        texts, lines = read_cells(body, separator, width)
    if not header:
        places = {
            column.name: (column, i)
            for i, column in enumerate(columns[: max(texts.shape[1], width)])
        }
    return TextTable(path, header, texts, lines, places)


def _find_header(
    path: Path, opening: list[Line], separator: str | None, columns: Sequence[Column], width: int
) -> tuple[list[str], dict[str, tuple[Column, int]], int]:
    """The header if any, the columns that it names, and the line at which the data may begin."""
    data = [(number, line) for number, line in opening if not _NOT_DATA.match(line)]
    last_comment = [line for line in opening if line[0] < data[0][0]][-1:]
    for number, line in [*data[:_MOST_TITLE_ROWS], *last_comment]:
        for header in (split_line(line, separator), line.split()):
            if places := _places_by_heading(header, columns, alone=separator is None):
                return header, places, number + 1
    rows = [split_line(line, separator, width) for _, line in data]
    first = _first_full_row(rows, columns, width)
    if first is None:
        expected = ", ".join(column.name for column in columns if column.required)
        raise ShicError(
            f"{path}, line {data[0][0]}: expected the columns {expected}, but found "
            f"'{data[0][1][:80]}'. Put them in that order, or name them in a header."
        )
    return ([], {}, data[first][0]) if columns else (rows[first], {}, data[first][0] + 1)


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
