"""The one reader of text tables, which takes them as people and spreadsheets save them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, SupportsIndex

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.files.streams import open_text
from shic.files.tables.cells import NOT_DATA, ONE_COLUMN, TEXT, Dialect, Line, is_data, not_text
from shic.utils.errors import ShicError

_OPENING_LINES = 2000
_LINES_SAMPLED = 50
_MOST_TITLE_ROWS = 30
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

    def places_in(self, header: Sequence[str]) -> list[int]:
        """Those headed by its very name or, failing that, by the first spelling that any is."""
        headings = [heading_key(cell) for cell in header]
        keys = (heading_key(name) for name in (self.name, *self.aliases))
        key = next((key for key in keys if key in headings), None)
        places = [place for place, heading in enumerate(headings) if heading == key]
        return [place for place in places if header[place] == self.name] or places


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
        for other in column.places_in(self.header)[1:]:
            if (self._column(other) != cells).any():
                raise ShicError(
                    f"{self.path} has two different columns headed '{self.header[other]}'. "
                    "Rename or remove one."
                )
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
    return re.sub(r"[\W_]", "", spelling_key(heading))


def spelling_key(text: str) -> str:
    """What a word's spellings share, in any case and however its accents are encoded."""
    return unicodedata.normalize("NFKC", text).casefold()


def read_table(path: Path, columns: Sequence[Column] = (), names: Container[str] = ()) -> TextTable:
    """Find `columns` by their headings or, in a file without any, by their order.

    With no `columns`, the first full row is the header. A row with one of `names` is never taken
    for a title, a comment or a total.
    """
    width = max((i + 1 for i, column in enumerate(columns) if column.required), default=1)
    with open_text(path) as stream:
        numbered = _numbered(stream)
        opening = list(islice(numbered, _OPENING_LINES))
        data, last_comment, dialect = _first_look(path, opening, width, names)
        header, header_line = _named_header(data, last_comment, dialect, columns, names)
        if not header:
            first = _first_full_row(path, data, dialect, columns, names)
            header = [] if columns else dialect.split(first[1])
            header_line = first[0] if header else first[0] - 1
        body = (
            line
            for line in chain(opening, numbered)
            if line[0] > header_line and (not NOT_DATA.match(line[1]) or is_data(line[1], names))
        )
        texts, lines = dialect.read(path, body)
    if header:
        places = {one.name: (one, found[0]) for one in columns if (found := one.places_in(header))}
    else:
        places = {one.name: (one, i) for i, one in enumerate(columns[: max(texts.shape[1], width)])}
    return TextTable(path, header, texts, lines, places)


def peek_table(
    path: Path, layouts: Iterable[Sequence[Column]], width: int
) -> tuple[Sequence[Column], list[list[str]]]:
    """The first of `layouts` that a header names, if any, and some rows of `width` or more."""
    with open_text(path) as stream:
        opening = list(islice(_numbered(stream), _OPENING_LINES))
    data, comments, dialect = _first_look(path, opening, width, ())
    headed = (one for one in layouts if _named_header(data, comments, dialect, one, ())[0])
    return next(headed, ()), [dialect.split(line) for _, line in data[-_LINES_SAMPLED:]]


def _numbered(lines: Iterable[str]) -> Iterator[Line]:
    return ((n, line.strip("\n")) for n, line in enumerate(lines, 1) if not _EMPTY.match(line))


def _first_look(
    path: Path, opening: list[Line], width: int, names: Container[str]
) -> tuple[list[Line], list[Line], Dialect]:
    """The lines that may be data, the comment just before them, and how they are divided."""
    if any("\0" in line for _, line in opening):
        raise not_text(path)
    data = [(number, line) for number, line in opening if is_data(line, names)]
    if not data:
        raise ShicError(f"{path} has no rows. Check that it is the right file.")
    dialect = Dialect.of([line for _, line in data[-_LINES_SAMPLED:]], width, names)
    return data, [line for line in opening if line[0] < data[0][0]][-1:], dialect


def _named_header(
    data: list[Line],
    comments: list[Line],
    dialect: Dialect,
    columns: Sequence[Column],
    names: Container[str],
) -> tuple[list[str], int]:
    """The row that names the required columns, and its line. It comes before any of `names`."""
    for candidates in (data[:_MOST_TITLE_ROWS], comments):
        for number, line in candidates:
            cells = dialect.split(line)
            has_name = any(cell in names for cell in cells)
            for header in [cells] if dialect.separator == ONE_COLUMN else [cells, line.split()]:
                found = [column for column in columns if column.places_in(header)]
                is_whole = all(column in found for column in columns if column.required)
                # A sample may be called ID, but then its population is not called Population.
                if is_whole and len(found) > has_name:
                    return header, number
            if has_name:
                break
    return [], 0


def _first_full_row(
    path: Path, data: list[Line], dialect: Dialect, columns: Sequence[Column], names: Container[str]
) -> Line:
    """Skip titles, and a header with unfamiliar names, but never a row that has numbers."""
    numeric = [i for i, column in enumerate(columns) if column.kind is not str and column.required]
    width = dialect.width
    if not columns:
        widths = [len(dialect.split(line)) for _, line in data[-_LINES_SAMPLED:]]
        width = min(max(set(widths), key=lambda n: (widths.count(n), n)), 3)
    for line in data[:_MOST_TITLE_ROWS]:
        row = dialect.split(line[1])
        if any(i < len(row) and re.match(r"-?\.?\d", row[i]) for i in numeric):
            if len(row) >= width or line == data[-1] or " " not in row[0]:
                return line
        elif (len(row) >= width and not numeric) or any(cell in names for cell in row):
            return line
    expected = ", ".join(column.name for column in columns if column.required)
    raise ShicError(
        f"{path}, line {data[0][0]}: expected the columns {expected}, but found "
        f"'{data[0][1][:80]}'. Put them in that order, or name them in a header."
    )
