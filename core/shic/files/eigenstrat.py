"""EIGENSTRAT files: plain, packed, and packed by individual."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shic.data.genetic_map import GeneticMap
from shic.data.intervals import Intervals
from shic.files.calls import Calls, first_bits, in_one, on_both
from shic.files.snps import Request, Snps, contigs_of, extent_of, is_transversion, require_contigs
from shic.files.spans import ByContig, Span
from shic.files.streams import damaged, first_bytes, open_bytes
from shic.files.tables.bed import rows_by_contig
from shic.files.tables.text_table import Column, read_table
from shic.utils.errors import ShicError

_SUFFIXES = (".geno", ".tgeno", ".eigenstratgeno", ".packedancestrymapgeno"), (".snp",), (".ind",)
_SNP_COLUMNS = (
    Column("SNP"),
    Column("chromosome"),
    Column("genetic position", float),
    Column("position", int),
    Column("reference", required=False),
    Column("variant", required=False),
)
_HEADER_BYTES = 48
_MISSING = 3
_MOST_MORGANS_PER_BASE = 3e-7
_CALLS_AT_ONCE = 2_000_000

Copies = NDArray[np.uint8]
"""SNPs by individuals: the copies of the .snp file's first allele, or `_MISSING`."""


def is_eigenstrat(path: Path) -> bool:
    """Whether `path` is one of the three files, or their common prefix."""
    return _prefix(path) != path or (not path.is_file() and Path(f"{path}.snp").exists())


class Eigenstrat:
    def __init__(self, path: Path, transversions: bool) -> None:
        self._geno, snp, ind = (_member(_prefix(path), suffixes) for suffixes in _SUFFIXES)
        with open_bytes(ind) as stream:
            self.samples = [line.split()[0].decode("utf-8-sig") for line in stream if line.strip()]
        table = read_table(snp, _SNP_COLUMNS)
        self._positions = positions = table["position"] - 1
        self._distances = table["genetic position"]
        letters = np.strings.add(table.text("reference"), table.text("variant"))
        self._usable = np.strings.str_len(letters) <= 2
        if transversions:
            pairs = np.strings.encode(letters, "ascii", "replace").astype("S2")
            self._usable &= is_transversion(np.strings.upper(pairs).view(np.uint8).reshape(-1, 2))
        groups = rows_by_contig(table.text("chromosome")).items()
        self._rows = ByContig(
            {name: rows[np.argsort(positions[rows], kind="stable")] for name, rows in groups}
        )
        """Each contig's SNPs, in order of position."""

    def extents(self, within: Span) -> list[Span]:
        bases = Intervals.of(within.start, within.end)
        inside = {name: self._rows_in(name, bases) for name in contigs_of(within, self._rows)}
        return [extent_of(name, self._positions[rows]) for name, rows in inside.items()]

    def genetic_map(self, chrom: str) -> GeneticMap | None:
        return self._maps.find(chrom)

    def snps(self, columns: Sequence[int], requests: Sequence[Request]) -> list[list[Snps]]:
        """The set allele is the second of the .snp file."""
        require_contigs(requests, list(self._rows))
        chosen = [self._rows_in(request.chrom, request.bases) for request in requests]
        wanted = np.unique(np.concatenate([np.empty(0, np.int64), *chosen]))
        if not len(wanted):
            return [[] for _ in requests]
        step = max(1, _CALLS_AT_ONCE // len(columns))
        is_packed = first_bytes(self._geno, 5).startswith((b"GENO", b"TGENO"))
        read = self._packed if is_packed else self._plain
        calls = Calls.joined(list(map(_as_calls, read(wanted, np.asarray(columns), step))))
        return [
            [
                Snps(self._positions[block], calls.take(wanted.searchsorted(block)))
                for block in _blocks(rows, step)
            ]
            for rows in chosen
        ]

    def _rows_in(self, chrom: str, bases: Intervals) -> NDArray[np.int64]:
        rows = self._rows.find(chrom)
        if rows is None:
            return np.empty(0, np.int64)
        return rows[bases.contains(self._positions[rows]) & self._usable[rows]]

    @cached_property
    def _maps(self) -> ByContig[GeneticMap | None]:
        return ByContig({name: self._map_of(rows) for name, rows in self._rows.items()})

    def _map_of(self, rows: NDArray[np.int64]) -> GeneticMap | None:
        """The distances may be in Morgans or cM."""
        positions, first = np.unique(self._positions[rows], return_index=True)
        distances = np.maximum.accumulate(self._distances[rows[first]])
        if distances[-1] == distances[0]:
            return None
        found = GeneticMap(positions.astype(np.float64), distances)
        return found.scaled(0.01) if found.mean_rate > _MOST_MORGANS_PER_BASE else found

    def _packed(
        self, rows: NDArray[np.int64], columns: NDArray[np.int64], step: int
    ) -> Iterator[Copies]:
        matrix, transposed = self._mapped()
        for block in _blocks(rows, step):
            across, along = (columns, block) if transposed else (block, columns)
            shifts = (6 - 2 * (along % 4)).astype(np.uint8)
            copies = np.asarray(matrix[np.ix_(across, along // 4)] >> shifts & 3, np.uint8)
            yield copies.T if transposed else copies

    def _mapped(self) -> tuple[NDArray[np.uint8], bool]:
        """A packed file's records, and whether they are individuals and not SNPs."""
        with self._geno.open("rb") as stream:
            header = stream.read(_HEADER_BYTES).partition(b"\0")[0].split()
        individuals, snps = len(self.samples), len(self._positions)
        if not header or header[0] not in (b"GENO", b"TGENO"):
            raise ShicError(f"{self._geno} is packed and also gzipped. Unzip it.")
        if header[1:3] != [b"%d" % individuals, b"%d" % snps]:
            raise self._mismatch()
        transposed = header[0] == b"TGENO"
        records, cells = (individuals, snps) if transposed else (snps, individuals)
        needed = -(-cells // 4)
        offset = _HEADER_BYTES if transposed else max(_HEADER_BYTES, needed)
        width, spare = divmod(self._geno.stat().st_size - offset, records)
        if spare or width not in (needed, max(_HEADER_BYTES, needed)):
            raise damaged(self._geno, "its size does not fit its header")
        matrix = np.memmap(self._geno, np.uint8, "r", offset, (records, width))
        return np.asarray(matrix), transposed

    def _plain(
        self, rows: NDArray[np.int64], columns: NDArray[np.int64], step: int
    ) -> Iterator[Copies]:
        wanted = set(rows.tolist())
        chosen = (line for row, line in enumerate(self._lines()) if row in wanted)
        while block := [np.frombuffer(line, np.uint8)[columns] for line in islice(chosen, step)]:
            digits = np.array(block)
            if digits.tobytes().translate(None, delete=b"0129"):
                raise ShicError(
                    f"{self._geno} has a genotype other than 0, 1, 2 and 9. Correct it."
                )
            yield np.minimum(digits - np.uint8(ord("0")), _MISSING)

    def _lines(self) -> Iterator[bytes]:
        count = 0
        with open_bytes(self._geno) as stream:
            for line in filter(None, map(bytes.strip, stream)):
                if len(line) != len(self.samples):
                    raise self._mismatch()
                count += 1
                yield line
        if count != len(self._positions):
            raise self._mismatch()

    def _mismatch(self) -> ShicError:
        return ShicError(
            f"{self._geno} does not hold the {len(self.samples):,} individuals and "
            f"{len(self._positions):,} SNPs of its .ind and .snp files. It is cut off, or from "
            "another data set: copy all three again."
        )


def _blocks(rows: NDArray[np.int64], step: int) -> Iterator[NDArray[np.int64]]:
    return (rows[first : first + step] for first in range(0, len(rows), step))


def _as_calls(copies: Copies) -> Calls:
    called = copies != _MISSING
    alleles = first_bits(copies == 0) | first_bits(copies < 2) << np.uint64(1)
    unphased, haploid = in_one(alleles), np.zeros_like(alleles)
    return Calls(copies.shape[1], alleles, on_both(first_bits(called)), unphased, haploid)


def _prefix(path: Path) -> Path:
    name = path.name.removesuffix(".gz")
    stem = next((name.removesuffix(s) for kind in _SUFFIXES for s in kind if name.endswith(s)), "")
    return path.with_name(stem) if stem else path


def _member(prefix: Path, suffixes: Sequence[str]) -> Path:
    paths = [Path(f"{prefix}{suffix}{zipped}") for suffix in suffixes for zipped in ("", ".gz")]
    found = next(filter(Path.is_file, paths), None)
    if found is None:
        raise ShicError(f"{paths[0]} does not exist. EIGENSTRAT needs .geno, .snp and .ind files.")
    return found
