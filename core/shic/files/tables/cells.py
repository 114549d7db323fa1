"""Which lines of a text table hold data, and what divides their cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Container, Iterator
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.utils.errors import ShicError
from shic.utils.outputs import FORMULA

Line = tuple[int, str]
"""A line's number and its text."""

TEXT = np.dtypes.StringDType()
ONE_COLUMN = "\x1f"
"""A separator that no line has."""

_LINES_AT_ONCE = 500
_SPARE_CELLS = 1_000_000
_LONG_LINE = 100_000
NOT_DATA = re.compile(
    r"""\s*"?(
        \#(?![A-Z]+(/0)?[!?]|N/A\b)  # A comment. A spreadsheet's #REF! is a faulty cell.
        | track\s+\w+= | track\W*$ | browser\s  # For a genome browser.
        | @(HD|SQ|PG|RG|CO)\t  # Picard's header.
        | sep=.$ | (?i:(grand\ |sub)?totals?)[:"\s,;|][\W\d]*$  # From a spreadsheet.
    )""",
    re.VERBOSE,
)
_FIRST_CELL = re.compile(r'\s*"?([^\t,;|"]*)')


@attrs.frozen
class Dialect:
    separator: str
    width: int
    """The cells that a row needs."""

    @classmethod
    def of(cls, lines: list[str], width: int, names: Container[str]) -> Dialect:
        """The one that finds most `names` and, of those, the first that fills most rows."""

        def merit(dialect: Dialect) -> tuple[int, bool]:
            rows = [dialect.split(line) for line in lines]
            least = 1 if dialect.separator == ONE_COLUMN else max(width, 2)
            filled = 2 * sum(len(row) >= least for row in rows) >= len(rows) + (width == 1)
            return sum(any(cell in names for cell in row) for row in rows), filled

        found = [mark for mark in "\t;,| " if any(mark in line for line in lines)]
        last = ONE_COLUMN if width == 1 else " "
        return max((cls(mark, width) for mark in (*found, last)), key=merit)

    def split(self, line: str) -> list[str]:
        """For the few lines in which a header is looked for."""
        cells = [cell.strip() for cell in self._rows([line[:_LONG_LINE]])[0]]
        while cells and not cells[-1]:
            cells.pop()
        return list(map(_unescaped, cells))

    def read(self, path: Path, body: Iterator[Line]) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """Rows by columns, with short rows filled out, and each row's line number."""
        blocks, numbers = [], [np.empty(0, np.int64)]
        while chunk := list(islice(body, _LINES_AT_ONCE)):
            blocks.append(self._block(path, chunk))
            numbers.append(np.array([number for number, _ in chunk]))
        starts = np.cumsum(list(map(len, numbers)))
        width = max((block.shape[1] for block in blocks), default=0)
        _check_padding(path, starts[-1] * width, sum(block.size for block in blocks))
        texts = np.empty((starts[-1], width), TEXT)
        for start, block in zip(starts, blocks, strict=False):
            texts[start : start + len(block), : block.shape[1]] = block
        return texts, np.concatenate(numbers)

    def _rows(self, lines: list[str]) -> list[list[str]]:
        if self.separator == " ":
            lines = [" ".join(line.split()) for line in lines]
        elif self.separator == ONE_COLUMN:
            lines = [line.strip(",;\t") for line in lines]
        rows = list(csv.reader(lines, delimiter=self.separator, skipinitialspace=True))
        if self.separator == "\t" and min(map(len, rows)) < self.width:
            # Rows typed by hand mix tabs and spaces.
            return [row if len(row) >= self.width else " ".join(row).split() for row in rows]
        return rows

    def _block(self, path: Path, chunk: list[Line]) -> NDArray[Any]:
        lines = [line for _, line in chunk]
        if "\0" in (text := "".join(lines)):
            raise not_text(path)
        try:
            # An open quote swallows the next line, so even the last needs one after it.
            rows = self._rows([*lines, self.separator * self.width + "a"])[:-1]
        except csv.Error:
            rows = []
        if len(rows) != len(lines):
            opens = (n for n, line in chunk if len(self._rows([line[:_LONG_LINE], "a"])) == 1)
            raise ShicError(
                f"{path}, line {next(opens, chunk[0][0])}: a quote is not closed, or a cell is too "
                "long. Close it, and remove any line break inside a cell."
            )
        _check_padding(path, len(rows) * max(map(len, rows)), len(text))
        columns = list(zip_longest(*rows, fillvalue=""))
        while columns and not any(map(str.strip, columns[-1])):
            columns.pop()
        if "'" in text:
            columns = [tuple(map(_unescaped, column)) for column in columns]
        return np.strings.strip(np.array(columns, TEXT).reshape(-1, len(rows)).T)


def _check_padding(path: Path, padded_cells: int, size: int) -> None:
    if padded_cells > 10 * size + _SPARE_CELLS:
        raise ShicError(f"{path} has one row far longer than the rest. Is it the right file?")


def is_data(line: str, names: Container[str]) -> bool:
    """A sample may be called Total, or #7."""
    if not NOT_DATA.match(line):
        return True
    first = _FIRST_CELL.findall(line)[0].strip()
    return first in names or first.partition(" ")[0] in names


def not_text(path: Path) -> ShicError:
    return ShicError(f"{path} is not UTF-8 text. Save it as CSV or tab-separated UTF-8.")


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
