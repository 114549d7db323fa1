"""BED files, and Picard's interval lists."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.intervals import Intervals
from shic.files.spans import ByContig, Span, contig_key, some_of
from shic.files.streams import first_bytes
from shic.files.tables.text_table import Column, TextTable, heading_key, read_table
from shic.utils.errors import ShicError

CHROM_HEADINGS = ("chrom", "chr", "contig", "scaffold", "seqid", "seqnames", "chromosome name")

_COLUMNS = (
    Column("chromosome", aliases=CHROM_HEADINGS),
    Column("start", int, ("chromStart", "begin", "from")),
    Column("end", int, ("chromEnd", "stop", "to")),
    Column("name", aliases=("gene", "gene name", "genes", "symbol", "id"), required=False),
)
_STATE = Column(
    "state", aliases=("status", "callable", "depth", "coverage", "value"), required=False
)
# Those of GATK's CallableLoci and of mosdepth, and the usual words for a verdict.
_PASSING = {"callable", "pass", "accessible"}
_FAILING = {
    *("nocoverage", "lowcoverage", "highcoverage", "excessivecoverage", "poormappingquality"),
    *("refn", "fail", "uncallable", "notcallable", "noncallable", "inaccessible"),
}


def read_bed(path: Path) -> list[Span]:
    """The rows in file order, with their names."""
    table, starts, ends = _read_columns(path)
    names = table.get("name", "")
    return list(map(Span, table["chromosome"], starts.tolist(), ends.tolist(), names))


def read_bed_intervals(path: Path, excluding: bool = False) -> ByContig[Intervals]:
    """The bases that each contig's rows cover.

    Where rows carry states such as CALLABLE, those that pass count or, if `excluding`, the others.
    """
    table, starts, ends = _read_columns(path)
    if len(table) and (starts == ends).all():
        raise ShicError(f"Every row of {path} is empty. In BED, base 7 is written as 6 and 7.")
    ends = np.where(_rows_meant(table, starts, ends, excluding), ends, starts)
    groups = rows_by_contig(table.text("chromosome"))
    return ByContig({name: Intervals.of(starts[rows], ends[rows]) for name, rows in groups.items()})


def _rows_meant(
    table: TextTable, starts: NDArray[np.int64], ends: NDArray[np.int64], excluding: bool
) -> NDArray[np.bool_] | bool:
    if table.width <= 3:
        return True
    named = [*_STATE.places_in(table.header), *_COLUMNS[-1].places_in(table.header)]
    labels = table.cells(named[0] if named else 3)
    keys = {label: heading_key(label) for label in set(labels)}
    states = set(keys.values())
    if states & (_PASSING | _FAILING) and states <= _PASSING | _FAILING:
        meant = {label for label, key in keys.items() if (key in _PASSING) != excluding}
        if not meant and not excluding:
            raise ShicError(
                f"No row of {table.path} is CALLABLE: it has {some_of(sorted(keys))}. "
                "To leave those bases out, give it as --exclude."
            )
        return np.array([label in meant for label in labels]) if meant else True
    touching = np.flatnonzero(ends[:-1] == starts[1:])
    changes = sum(labels[row] != labels[row + 1] for row in touching.tolist())
    has_zero = any(re.fullmatch(r"0(\.0*)?(:.*)?", label) for label in keys)
    repeats = 2 * len(keys) <= len(labels) and 2 * changes > len(labels)
    if states & _PASSING or (changes and has_zero) or repeats:
        raise ShicError(
            f"The rows of {table.path} carry states or depths ({some_of(sorted(keys))}), and it "
            "is not known which count. Keep only the rows that do, and their first three columns."
        )
    return True


def rows_by_contig(chroms: NDArray[Any]) -> dict[str, NDArray[np.int64]]:
    """Each contig's row numbers, under the first of its spellings."""
    changes = np.flatnonzero(chroms[1:] != chroms[:-1]) + 1
    first_spelling: dict[str, str] = {}
    groups: dict[str, list[NDArray[np.int64]]] = {}
    for rows in filter(len, np.split(np.arange(len(chroms)), changes)):
        name = chroms[rows[0]]
        groups.setdefault(first_spelling.setdefault(contig_key(name), name), []).append(rows)
    return {name: np.concatenate(parts) for name, parts in groups.items()}


def _read_columns(path: Path) -> tuple[TextTable, NDArray[np.int64], NDArray[np.int64]]:
    table = read_table(path, _COLUMNS)
    starts, ends = table["start"], table["end"]
    if first_bytes(path).lstrip().startswith((b"@HD", b"@SQ")):
        # Picard's interval lists count from 1, and have a strand before the name.
        starts = starts - 1
        table = attrs.evolve(table, texts=np.delete(table.texts, slice(3, 4), axis=1))
    backwards = (starts < 0) | (ends < starts)
    if backwards.any():
        row = int(backwards.argmax())
        raise table.error(row, f"{starts[row]} to {ends[row]} is no interval. Use 0 ≤ start ≤ end.")
    return table, starts, ends
