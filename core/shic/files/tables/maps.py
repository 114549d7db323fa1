"""Genetic maps: markers with cumulative distances, or intervals with rates."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shic.data.genetic_map import GeneticMap
from shic.files.spans import ByContig
from shic.files.tables.bed import CHROM_HEADINGS, rows_by_contig
from shic.files.tables.text_table import Column, TextTable, peek_table, read_table
from shic.scenarios.catalogue import catalogue_maps, is_catalogue_name
from shic.utils.errors import ShicError

Floats = NDArray[np.float64]
Rows = NDArray[np.int64]

_CHROM = Column("chromosome", aliases=CHROM_HEADINGS, required=False)
_START = Column("start", int, ("begin", "chromStart", "left", "from"))
_END = Column("end", int, ("chromEnd", "stop", "right", "to"))
_POSITION = Column("position", int, ("Position(bp)", "pos", "bp", "pposition", "physical position"))
_CM = Column("cM", float, ("Map(cM)", "Genetic_Map(cM)", "pos_cM", "centimorgans", "gposition"))
_MORGANS = Column("Morgans", float, ("Morgan", "Map(M)", "Genetic_Map(M)", "pos_M"))
_DISTANCE = Column("distance", float, ("map", "gpos", "genetic position"))
_CM_PER_MB = Column("cM/Mb", float, ("cMperMb", "Rate(cM/Mb)", "COMBINED_rate(cM/Mb)", "rrate"))
_RATE = Column("rate", float, ("recombination rate", "r"))
_IN_MORGANS = {_CM: 0.01, _MORGANS: 1.0, _DISTANCE: 0.01, _CM_PER_MB: 1e-8, _RATE: 1.0}
_HEADED = (
    (_START, _END, _CM_PER_MB),
    *((_POSITION, distance) for distance in (_CM, _MORGANS, _DISTANCE)),
    (_POSITION, _CM_PER_MB),
    (_START, _END, _RATE),
)
_PLINK = (_CHROM, Column("id", required=False), _DISTANCE, _POSITION)

_ROUNDING_MORGANS = 1e-6
_LEAST_USUAL_RATE = 1e-9
"""0.1 cM/Mb. Morgans that are read as cM fall below it, in all but the hottest genomes."""
_MOST_USUAL_RATE = 1e-5
_POSSIBLE_RATES = 1e-13, 5e-3


def read_genetic_map(path: Path) -> ByContig[GeneticMap]:
    """Each contig's map. A file with no chromosome column gives one map, named "".

    A name such as HomSap/HapMapII_GRCh37, if there is no such folder, is one of stdpopsim's.
    """
    path = Path(path)
    entry = f"{path.parent.name}/{path.name}"
    if not path.parent.exists() and is_catalogue_name(entry):
        return ByContig(catalogue_maps(entry))
    columns = _columns_of(path)
    table = read_table(path, columns)
    (measure,) = (column for column in columns if column in _IN_MORGANS)
    values = table[measure.name] * _IN_MORGANS[measure]
    if _END in columns:
        starts, ends = table["start"], table["end"]
    else:
        starts = ends = table["position"] - 1
    maps: ByContig[GeneticMap] = ByContig()
    for chrom, unsorted in rows_by_contig(table.text("chromosome")).items():
        rows = unsorted[np.lexsort((values[unsorted], starts[unsorted]))]
        if _END not in columns:
            # For PLINK, a negative position excludes the marker.
            rows = rows[(np.diff(starts[rows], prepend=-2) > 0) & (starts[rows] >= -1)]
        if measure in (_CM_PER_MB, _RATE):
            last = ends[rows] if _END in columns else starts[rows[1:]]
            found = _of_intervals(table, rows[: len(last)], starts, last, values)
        else:
            found = _of_markers(table, rows, starts, values)
        if found is not None and found.total > 0:
            maps[chrom] = found
    if not maps:
        raise ShicError(f"{path} has no genetic distances: its cM never change. Give a real map.")
    _check_unit(path, measure, list(maps.values()))
    return maps


def _columns_of(path: Path) -> Sequence[Column]:
    headed, rows = peek_table(path, [(_CHROM, *columns) for columns in _HEADED], width=3)
    if headed:
        return headed
    if _are_intervals(rows, 0) and len(rows[-1]) == 3:
        return _START, _END, _RATE
    if _are_intervals(rows, 1):
        return _CHROM, _START, _END, _RATE
    if max(map(len, rows)) >= len(_PLINK):
        return _PLINK
    raise ShicError(
        f"{path} is not in PLINK's format (chromosome, name, cM, position), and no header says "
        "what it holds. Head its columns 'position' and 'cM', or 'start', 'end' and 'cM/Mb'."
    )


def _are_intervals(rows: list[list[str]], place: int) -> bool:
    """Whether two columns hold starts and ends, of which most touch."""
    pairs = [row[place : place + 2] for row in rows if len(row) > place + 2]
    pairs = [list(map(_plain_number, pair)) for pair in pairs if pair[0][:1].isdecimal()]
    touching = sum(one[1] == after[0] != one[0] for one, after in pairwise(pairs))
    return 2 * touching >= len(pairs) > 0


def _plain_number(cell: str) -> str:
    """R writes 100000 as 1e+05."""
    try:
        return str(float(cell))
    except ValueError:
        return cell


def _of_markers(
    table: TextTable, rows: Rows, positions: Rows, morgans: Floats
) -> GeneticMap | None:
    rising = np.maximum.accumulate(morgans[rows])
    if (falls := rising - morgans[rows] > _ROUNDING_MORGANS).any():
        row = int(rows[falls.argmax()])
        raise table.error(
            row,
            f"the map falls at position {positions[row] + 1}. Give cumulative distances, and "
            "remove markers that are out of order.",
        )
    return GeneticMap(positions[rows].astype(np.float64), rising) if len(rows) else None


def _of_intervals(
    table: TextTable, rows: Rows, all_starts: Rows, ends: Rows, all_rates: Floats
) -> GeneticMap | None:
    starts, rates = all_starts[rows], all_rates[rows]
    faulty = (rates < 0) | (ends <= starts) | np.append(False, starts[1:] < ends[:-1])[: len(rows)]
    if faulty.any():
        raise table.error(
            rows[faulty.argmax()],
            "the interval is empty, overlaps another or has a negative rate. Correct it.",
        )
    return GeneticMap.of_rates(starts, ends, rates) if len(rows) else None


def _check_unit(path: Path, measure: Column, maps: list[GeneticMap]) -> None:
    rate = sum(one.total for one in maps) / sum(np.ptp(one.positions) for one in maps)
    reading = f"{path} would give {rate * 1e8:.3g} cM/Mb"
    if measure is _RATE and rate > _MOST_USUAL_RATE:
        raise ShicError(
            f"{reading} if its rates were per base. If they are in cM/Mb, say so in a header, "
            "such as: chrom start end cM/Mb"
        )
    if not _POSSIBLE_RATES[0] < rate < _POSSIBLE_RATES[1]:
        raise ShicError(f"{reading}, which no genome has. Check its columns and their units.")
    # A piece of a chromosome's map tells the mean rate of all that lies before it.
    from_start = [one.morgans[-1] / one.positions[-1] for one in maps if one.morgans[0] > one.total]
    if measure is _DISTANCE and (np.mean(from_start) if from_start else rate) < _LEAST_USUAL_RATE:
        raise ShicError(
            f"{reading} if its unit is cM, and {rate * 1e10:.3g} if it is Morgans. Say which in a "
            "header, such as 'chrom name Morgans position' or 'chrom name cM position'."
        )
