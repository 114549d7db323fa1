"""Dividing the lines of a text table into cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

Line = tuple[int, str]
"""A line's number and its text."""

TEXT = np.dtypes.StringDType()
LINES_AT_ONCE = 2000


def read_cells(
    body: Iterator[Line], separator: str | None, width: int
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """Rows by columns, with short rows filled out, and each row's line number."""
    blocks, lines = [], [np.empty(0, np.int64)]
    while chunk := list(islice(body, LINES_AT_ONCE)):
        blocks.append(_block([line for _, line in chunk], separator, width))
        lines.append(np.array([number for number, _ in chunk]))
    starts = np.cumsum(list(map(len, lines)))
    texts = np.empty((starts[-1], max((block.shape[1] for block in blocks), default=0)), TEXT)
    for start, block in zip(starts, blocks, strict=False):
        texts[start : start + len(block), : block.shape[1]] = block
    return texts, np.concatenate(lines)


def _block(lines: list[str], separator: str | None, width: int) -> NDArray[Any]:
    # Programs write millions of regular lines, which can be split all at once.
    if separator and (gaps := lines[0].count(separator)) >= width - 1:
        text = separator.join(lines)
        cells = text.split(separator)
        is_bare = '"' not in text and text.replace(separator, " ").split() == cells
        if is_bare and all(line.count(separator) == gaps for line in lines):
            return np.array(cells, TEXT).reshape(len(lines), -1)
    rows = [split_line(line, separator, width) for line in lines]
    return np.array(list(zip_longest(*rows, fillvalue="")), TEXT, ndmin=2).T


def find_separator(lines: list[str], width: int) -> str | None:
    """The first that divides most lines into enough cells. None if there is one column."""
    for separator in ("\t", ";", ",", "|", " "):
        divided = sum(len(split_line(line, separator)) >= max(width, 2) for line in lines)
        if 2 * divided >= len(lines) and any(separator in line for line in lines):
            return separator
    return None if width == 1 else " "


def split_line(line: str, separator: str | None, width: int = 0) -> list[str]:
    if separator is None:
        cells = [cell.strip(' "') for cell in line.strip(",;").split("\t")]
    elif separator == " ":
        cells = (
            [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)]
            if '"' in line
            else line.split()
        )
    elif '"' in line:
        quoted = csv.reader([line], delimiter=separator, skipinitialspace=True)
        cells = [cell.strip() for cell in next(quoted)]
    else:
        cells = [cell.strip() for cell in line.split(separator)]
    while cells and not cells[-1]:
        cells.pop()
    if len(cells) < width and separator == "\t":  # Rows typed by hand mix tabs and spaces.
        return split_line(line, " ")
    return cells
