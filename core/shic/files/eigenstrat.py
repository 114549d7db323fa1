"""EIGENSTRAT files: plain, packed, and packed by individual."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shic.base.errors import ShicError
from shic.data.genetic_map import GeneticMap
from shic.data.genotypes import pack_bits
from shic.files.bed import rows_by_contig
from shic.files.calls import Calls, in_one
from shic.files.spans import ByContig
from shic.files.streams import damaged, first_bytes, open_bytes
from shic.files.tables import Column, read_table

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


def is_eigenstrat(path: Path) -> bool:
    """Whether `path` is one of the three files, or their common prefix."""
    return _prefix(path) != path or (not path.is_file() and Path(f"{path}.snp").exists())


class Eigenstrat:
    def __init__(self, path: Path) -> None:
        self._geno, snp, ind = (_member(_prefix(path), suffixes) for suffixes in _SUFFIXES)
        with open_bytes(ind) as stream:
            self.samples = [line.split()[0].decode("utf-8-sig") for line in stream if line.strip()]
        table = read_table(snp, _SNP_COLUMNS)
        self.positions = table["position"] - 1
        letters = zip(table.get("reference", "X"), table.get("variant", "X"), strict=True)
        pairs = [(one + other).upper() for one, other in letters]
        self.bases = np.array(pairs, "S2").view(np.uint8).reshape(-1, 2)
        self.is_indel = np.array([len(pair) > 2 for pair in pairs])
        self._distances = table["genetic position"]
        groups = rows_by_contig(table.text("chromosome")).items()
        self.rows = ByContig(
            {name: rows[np.argsort(self.positions[rows], kind="stable")] for name, rows in groups}
        )
        """Each contig's SNPs, in order of position."""

    def genetic_map(self, rows: NDArray[np.int64]) -> GeneticMap | None:
        """The map of a contig's SNPs, which may be in Morgans or cM."""
        positions, first = np.unique(self.positions[rows], return_index=True)
        distances = np.maximum.accumulate(self._distances[rows[first]])
        if distances[-1] == distances[0]:
            return None
        found = GeneticMap(positions.astype(np.float64), distances)
        return found.scaled(0.01) if found.mean_rate > _MOST_MORGANS_PER_BASE else found

    def calls(self, rows: NDArray[np.int64], columns: Sequence[int]) -> Calls:
        """The set allele is the second of the .snp file. The digits count the first."""
        is_packed = first_bytes(self._geno, 5).startswith((b"GENO", b"TGENO"))
        read = self._packed if is_packed else self._plain
        copies = read(rows, np.asarray(columns))
        both = np.repeat(copies, 2, axis=1)
        both[:, ::2] += both[:, ::2] == 1
        alleles, called = pack_bits(both < 2), pack_bits(both != _MISSING)
        return Calls(len(columns), alleles, called, in_one(alleles), np.zeros_like(alleles))

    def _packed(self, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> NDArray[np.uint8]:
        with self._geno.open("rb") as stream:
            header = stream.read(_HEADER_BYTES).partition(b"\0")[0].split()
        individuals, snps = len(self.samples), len(self.positions)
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
        across, along = (columns, rows) if transposed else (rows, columns)
        copies = matrix[np.ix_(across, along // 4)] >> (6 - 2 * (along % 4)).astype(np.uint8) & 3
        return np.asarray(copies.T if transposed else copies)

    def _plain(self, rows: NDArray[np.int64], columns: NDArray[np.int64]) -> NDArray[np.uint8]:
        wanted, places = np.unique(rows, return_inverse=True)
        place_of = {row: place for place, row in enumerate(wanted.tolist())}
        digits = np.empty((len(wanted), len(columns)), np.uint8)
        count = 0
        with open_bytes(self._geno) as stream:
            for count, line in enumerate(filter(None, map(bytes.strip, stream)), 1):
                if len(line) != len(self.samples):
                    raise self._mismatch()
                if count - 1 in place_of:
                    digits[place_of[count - 1]] = np.frombuffer(line, np.uint8)[columns]
        if count != len(self.positions):
            raise self._mismatch()
        if not np.isin(digits, list(b"0129")).all():
            raise ShicError(f"{self._geno} has a genotype other than 0, 1, 2 and 9. Correct it.")
        return np.minimum(digits - np.uint8(ord("0")), _MISSING)[places]

    def _mismatch(self) -> ShicError:
        return ShicError(
            f"{self._geno} does not hold the {len(self.samples):,} individuals and "
            f"{len(self.positions):,} SNPs of its .ind and .snp files. It is cut off, or from "
            "another data set: copy all three again."
        )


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
