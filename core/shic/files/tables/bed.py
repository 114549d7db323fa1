"""BED files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shic.data.intervals import Intervals
from shic.files.spans import ByContig, Span, contig_key
from shic.files.tables.text_table import Column, TextTable, read_table

CHROM_HEADINGS = ("chrom", "chr", "contig", "scaffold", "seqid", "seqnames", "chromosome name")

_COLUMNS = (
    Column("chromosome", aliases=CHROM_HEADINGS),
    Column("start", int, ("chromStart", "begin", "from")),
    Column("end", int, ("chromEnd", "stop", "to")),
    Column("name", aliases=("gene", "gene name", "genes", "symbol", "id"), required=False),
)


def read_bed(path: Path) -> list[Span]:
    """The rows in file order, with their names."""
    table, starts, ends = _read_columns(path)
    names = table.get("name", "")
    return list(map(Span, table["chromosome"], starts.tolist(), ends.tolist(), names))


def read_bed_intervals(path: Path) -> ByContig[Intervals]:
    """The bases that each contig's rows cover."""
    table, starts, ends = _read_columns(path)
    groups = rows_by_contig(table.text("chromosome"))
    return ByContig({name: Intervals.of(starts[rows], ends[rows]) for name, rows in groups.items()})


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
    backwards = (starts < 0) | (ends < starts)
    if backwards.any():
        row = int(backwards.argmax())
        raise table.error(row, f"{starts[row]} to {ends[row]} is no interval. Use 0 ≤ start ≤ end.")
    return table, starts, ends
