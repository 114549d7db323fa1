"""What PLINK and EIGENSTRAT share: a list of SNPs with distances, and calls as counts."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shic import GeneticMap, ShicError
from shic.files import ByContig, TableSource

Rows = NDArray[np.int64]

# The mean rate of a chromosome, in the file's unit per base. Morgans give 0.1 to 10 cM/Mb within
# the first range, and cM give 0.3 cM/Mb or more from the second on.
_RATES_IF_MORGANS, _LEAST_RATE_IF_CM = (1e-9, 1e-7), 3e-7
_CALLS = np.array([[0, 0], [0, 1], [1, 1], [-1, -1]], np.int8).view(np.int16)[:, 0]


def calls_of(copies: NDArray[Any]) -> NDArray[np.int8]:
    """From SNPs by samples: copies of the second allele, or 3 if missing."""
    return _CALLS.take(copies).view(np.int8).reshape(*copies.shape, 2)


class SnpList(TableSource):
    def __init__(
        self, path: Path, chroms: NDArray[Any], positions: Rows, distances: NDArray[np.float64]
    ) -> None:
        """`positions` are 1-based. A negative one, or the chromosome 0, leaves a SNP out."""
        super().__init__(chroms, np.where(chroms == "0", -2, positions - 1))
        self.list_path, self._distances = path, distances
        if left_out := len(positions) - sum(map(len, self.rows.values())):
            self.notes = [
                f"{left_out:,} SNPs of {path.name} are left out, since their chromosome is 0 or "
                "their position is negative."
            ]

    def genetic_map(self, chrom: str) -> GeneticMap | None:
        return self._maps.find(chrom)

    @cached_property
    def _maps(self) -> ByContig[GeneticMap]:
        maps = {name: one for name, rows in self.rows.items() if (one := self._as_written(rows))}
        if not maps:
            return ByContig()
        unit, factor = self._unit(list(maps.values()))
        self.notes = [*self.notes, f"The distances of {self.list_path.name} are read as {unit}."]
        return ByContig({name: one.scaled(factor) for name, one in maps.items()})

    def _as_written(self, rows: Rows) -> GeneticMap | None:
        positions, first = np.unique(self.site_positions[rows], return_index=True)
        distances = np.maximum.accumulate(self._distances[rows[first]])
        rises = distances[-1] > distances[0]
        return GeneticMap(positions.astype(np.float64), distances) if rises else None

    def _unit(self, maps: list[GeneticMap]) -> tuple[str, float]:
        """A short region may be hot or cold, but its distance from the chromosome's start tells."""
        lengths = [
            (one.morgans[-1], one.positions[-1])
            if one.morgans[0] > one.total
            else (one.total, np.ptp(one.positions))
            for one in maps
        ]
        distance, bases = np.sum(lengths, axis=0)
        rate = distance / max(bases, 1)
        if _RATES_IF_MORGANS[0] <= rate <= _RATES_IF_MORGANS[1]:
            return "Morgans", 1.0
        if rate >= _LEAST_RATE_IF_CM:
            return "cM", 0.01
        raise ShicError(
            f"The distances of {self.list_path} give {rate * 1e8:.3g} cM/Mb if they are Morgans, "
            f"and {rate * 1e6:.3g} if they are cM. Give a map or a recombination rate instead."
        )
