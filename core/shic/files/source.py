"""What a reader opens: named samples, and their genotypes in blocks of records."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genetic_map import GeneticMap
from shic.data.genotypes import Sample
from shic.data.intervals import Intervals
from shic.files.spans import ByContig
from shic.files.tables.bed import rows_by_contig
from shic.utils.errors import ShicError
from shic.utils.progress import with_progress

MISSING, ABSENT = -1, -2

Rows = NDArray[np.int64]
Bases = ByContig[Intervals]

_CALLS_PER_BLOCK = 500_000
_RECORDS_PER_BLOCK = 16, 2048


def records_per_block(samples: int) -> int:
    return int(np.clip(_CALLS_PER_BLOCK // samples, *_RECORDS_PER_BLOCK))


class UnusableIndex(ShicError):
    """The index does not describe the file, which must then be read from start to end."""

    def __init__(self, message: str = "it does not match the file") -> None:
        super().__init__(message)

    def note(self, file: str) -> str:
        return f"The index of {Path(file).name} was not used, since {self}."


@attrs.frozen(kw_only=True, eq=False)
class Variants:
    """Successive records of one contig, as the file has them. The core applies the site filters."""

    chrom: str
    """Empty if the format names no contig."""
    positions: NDArray[np.int64]
    """0-based and sorted: one less than a VCF's POS."""
    alleles: Sequence[tuple[str, ...]]
    """Each record's, with the reference first. Without letters, use ("0", "1")."""
    genotypes: NDArray[np.integer]
    """Records by samples by chromosomes: allele numbers, -1 if missing, -2 past the ploidy."""
    phased: bool | NDArray[np.bool_] = False
    """For all calls, or records by samples."""
    filters: Sequence[str | None] | None = None
    """As in a VCF's FILTER."""
    ancestral: Sequence[str | None] | None = None
    ids: Iterable[str | None] | None = None
    """Such as rs4988235. They are read at most once, and only by a scan."""
    ends: Sequence[int] | None = None
    """Past the last base of each record that is a block of reference calls."""
    fields: Callable[[str, Rows], NDArray[Any] | None] | None = None
    """Takes one of `Source.fields` and row numbers, and gives None if those rows lack it.

    Numbers are rows by samples by values, with NaN or a negative integer for none. Text is rows
    by samples.
    """


@attrs.frozen(kw_only=True, eq=False)
class Request:
    samples: Rows
    """The increasing places, in `Source.samples`, of those that are wanted."""
    bases: Bases | None = None
    """Where records are wanted, or None for everywhere. A source may give others too."""
    use_index: bool = True
    show_progress: bool = False

    def rows_in(self, chrom: str, positions: NDArray[np.int64]) -> Rows:
        if self.bases is None:
            return np.arange(len(positions))
        bases = self.bases.find(chrom) or Intervals.of([], [])
        # A telomere's record, at -1, goes with the start of its contig.
        return np.flatnonzero(bases.contains(np.maximum(positions, 0)))


class Source:
    """Set `samples` and write `blocks`. All else is optional."""

    samples: Sequence[Sample]
    """Give a ploidy of 0 unless the format states it. The calls then decide."""
    labels: Mapping[str, Sequence[str]] = {}
    """Further columns by which `--population` may choose, with a cell for each sample."""
    contigs: Sequence[str] = ()
    """Those that are known before any record is read, in the order for the results."""
    lengths: Mapping[str, int] = {}
    fields: frozenset[str] = frozenset()
    """The VCF FORMAT keys that `Variants.fields` can give, such as DP."""
    info_fields: frozenset[str] = frozenset()
    """The VCF INFO keys that the file declares."""
    files: Sequence[Path] = ()
    """All that is read. If they are named and large, a stopped run does not read them again."""
    notes: Sequence[str] = ()
    """Any choice that was made for the user."""

    def blocks(self, request: Request) -> Iterable[Variants]:
        """One contig after another, each in order of position."""
        raise NotImplementedError

    def parts(self, bases: Bases | None) -> Sequence[Bases | None]:
        """`bases` in order, divided for workers to read at the same time."""
        return [bases]

    def positions(self, request: Request) -> Iterator[tuple[str, NDArray[np.int64]]]:
        """Those of the records asked for. A contig whose records lie elsewhere gives none."""
        for block in self.blocks(request):
            positions = np.asarray(block.positions, np.int64)
            yield block.chrom, positions[request.rows_in(block.chrom, positions)]

    def accessible(self, chrom: str) -> Intervals | None:
        """The bases at which a SNP could have been seen, if the format says."""
        return None

    def genetic_map(self, chrom: str) -> GeneticMap | None:
        return None


class TableSource(Source):
    """For a format that lists its variants apart from their genotypes. Write `read`."""

    def __init__(self, chroms: NDArray[Any], positions: NDArray[np.int64]) -> None:
        """They may be in any order. A position below -1 leaves its row out."""
        self.site_positions = positions
        self.rows = ByContig[Rows]()
        """Each contig's, in order of position."""
        for name, rows in rows_by_contig(chroms).items():
            if len(placed := rows[positions[rows] >= -1]):
                self.rows[name] = placed[np.argsort(positions[placed], kind="stable")]
        self.contigs = list(self.rows)

    def read(self, chrom: str, rows: Rows, samples: Rows) -> Variants:
        raise NotImplementedError

    def rows_at_once(self, samples: int) -> int:
        return records_per_block(samples)

    def blocks(self, request: Request) -> Iterator[Variants]:
        step = self.rows_at_once(len(request.samples))
        pieces = [
            (chrom, rows[first : first + step])
            for chrom, rows in self._wanted(request)
            for first in range(0, len(rows), step)
        ]
        blocks = (self.read(chrom, rows, request.samples) for chrom, rows in pieces)
        return with_progress(blocks, "Reading", len(pieces)) if request.show_progress else blocks

    def positions(self, request: Request) -> Iterator[tuple[str, NDArray[np.int64]]]:
        return ((chrom, self.site_positions[rows]) for chrom, rows in self._wanted(request))

    def _wanted(self, request: Request) -> Iterator[tuple[str, Rows]]:
        for chrom, rows in self.rows.items():
            yield chrom, rows[request.rows_in(chrom, self.site_positions[rows])]
