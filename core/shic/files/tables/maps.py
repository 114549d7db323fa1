"""Genetic maps, in HapMap's and PLINK's formats."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from shic.data.genetic_map import GeneticMap
from shic.files.spans import ByContig
from shic.files.tables.bed import CHROM_HEADINGS, rows_by_contig
from shic.files.tables.text_table import Column, read_table
from shic.scenarios.catalogue import catalogue_maps, is_catalogue_name
from shic.utils.errors import ShicError

# In PLINK's order, since its files have no header.
_COLUMNS = (
    Column("chromosome", aliases=CHROM_HEADINGS, required=False),
    Column("id", required=False),
    Column(
        "cM", float, ("Map(cM)", "Genetic_Map(cM)", "map", "gpos", "genetic position", "pos_cM")
    ),
    Column("position", int, ("Position(bp)", "pos", "bp", "pposition", "physical position")),
)
_ROUNDING_CM = 1e-4


def read_genetic_map(path: Path) -> ByContig[GeneticMap]:
    """Each contig's map. A file with no chromosome column gives one map, named "".

    A name such as HomSap/HapMapII_GRCh37, if there is no such folder, is one of stdpopsim's.
    """
    path = Path(path)
    entry = f"{path.parent.name}/{path.name}"
    if not path.parent.exists() and is_catalogue_name(entry):
        return ByContig(catalogue_maps(entry))
    table = read_table(path, _COLUMNS)
    positions, centimorgans = table["position"], table["cM"]
    chroms = table.text("chromosome")
    maps: ByContig[GeneticMap] = ByContig()
    for chrom, unsorted in rows_by_contig(chroms).items():
        rows = unsorted[np.lexsort((centimorgans[unsorted], positions[unsorted]))]
        rows = rows[np.append(True, np.diff(positions[rows]) > 0)]
        rising = np.maximum.accumulate(centimorgans[rows])
        falls = rising - centimorgans[rows] > _ROUNDING_CM
        if falls.any():
            row = int(rows[falls.argmax()])
            raise table.error(
                row,
                f"the map falls to {centimorgans[row]:g} cM at position {positions[row]}. "
                "Give cumulative cM, and remove markers that are out of order.",
            )
        if rising[-1] > rising[0]:
            maps[chrom] = GeneticMap(positions[rows] - 1.0, rising / 100)
    if not maps:
        raise ShicError(f"{path} has no genetic distances: its cM never change. Give a real map.")
    return maps
