"""EIGENSTRAT files: plain, packed, and packed by individual."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shic import Sample, ShicError
from shic.files import Column, Request, Variants, open_bytes, read_table
from shic_readers.file_sets import EIGENSTRAT
from shic_readers.snp_lists import Rows, SnpList, calls_of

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
# The file counts the first allele.
_OF_SECOND_ALLELE = np.array([2, 1, 0, _MISSING], np.uint8)


class GenoSource(SnpList):
    def __init__(self, path: Path) -> None:
        self.files = self._geno, snp, self._ind = EIGENSTRAT.members(path)
        with open_bytes(self._ind) as stream:
            rows = [line.split() for line in stream.read().decode("utf-8-sig").splitlines()]
        self.samples = [Sample(row[0], 0, population=" ".join(row[2:])) for row in rows if row]
        table = read_table(snp, _SNP_COLUMNS)
        chroms, distances = table.text("chromosome"), table["genetic position"]
        super().__init__(snp, chroms, table["position"], distances)
        self._letters = table.text("reference"), table.text("variant")
        self._ids = table.text("SNP")
        with open_bytes(self._geno) as stream:
            self._is_packed = stream.read(5).startswith((b"GENO", b"TGENO"))
        if self._is_packed:
            self._check_hashes(table["SNP"])

    def blocks(self, request: Request) -> Iterator[Variants]:
        self._lines, self._next_row = self._checked_lines(), 0
        try:
            yield from super().blocks(request)
            for _ in () if self._is_packed else self._lines:
                pass  # A file of the wrong length shows it at its end.
        finally:
            del self._lines

    def read(self, chrom: str, rows: Rows, samples: Rows) -> Variants:
        copies = self._packed(rows, samples) if self._is_packed else self._plain(rows, samples)
        pairs = zip(*(letters[rows].tolist() for letters in self._letters), strict=True)
        return Variants(
            chrom=chrom,
            positions=self.site_positions[rows],
            alleles=[pair if pair[1] not in ("", "X") else ("0", "1") for pair in pairs],
            genotypes=calls_of(_OF_SECOND_ALLELE.take(copies)),
            ids=self._ids[rows].tolist(),
        )

    def _header(self) -> list[bytes]:
        with self._geno.open("rb") as stream:
            header = stream.read(_HEADER_BYTES).partition(b"\0")[0].split()
        if not header or header[0] not in (b"GENO", b"TGENO"):
            raise ShicError(f"{self._geno} is packed and also gzipped. Unzip it.")
        if header[1:3] != [b"%d" % len(self.samples), b"%d" % len(self.site_positions)]:
            raise self._mismatch()
        return header

    def _check_hashes(self, snps: list[str]) -> None:
        lists = (self._ind, [one.name for one in self.samples]), (self.list_path, snps)
        for (path, names), written in zip(lists, self._header()[3:], strict=False):
            # Some programs write 0 for a hash that they do not compute.
            if written.strip(b"0") and written.lower().lstrip(b"0") != b"%x" % _hash(names):
                raise ShicError(
                    f"{self._geno} was not made with {path}: the hash of the names differs, so "
                    "genotypes could go to the wrong rows. Use the original file or, if rows were "
                    "only renamed, pack them again by convertf with 'hashcheck: NO'."
                )

    def _packed(self, rows: Rows, samples: Rows) -> NDArray[np.uint8]:
        individuals, snps = len(self.samples), len(self.site_positions)
        transposed = self._header()[0] == b"TGENO"
        records, cells = (individuals, snps) if transposed else (snps, individuals)
        needed = -(-cells // 4)
        offset = _HEADER_BYTES if transposed else max(_HEADER_BYTES, needed)
        width, spare = divmod(self._geno.stat().st_size - offset, records)
        if spare or width not in (needed, max(_HEADER_BYTES, needed)):
            raise self._mismatch()
        matrix = np.asarray(np.memmap(self._geno, np.uint8, "r", offset, (records, width)))
        across, along = (samples, rows) if transposed else (rows, samples)
        shifts = (6 - 2 * (along % 4)).astype(np.uint8)
        copies = np.asarray(matrix[np.ix_(across, along // 4)] >> shifts & 3, np.uint8)
        return copies.T if transposed else copies

    def _plain(self, rows: Rows, samples: Rows) -> NDArray[np.uint8]:
        if rows.min() < self._next_row:
            self._lines, self._next_row = self._checked_lines(), 0
        digits = np.empty((len(rows), len(samples)), np.uint8)
        for place in np.argsort(rows).tolist():
            line = next(islice(self._lines, rows[place] - self._next_row, None))
            digits[place], self._next_row = np.frombuffer(line, np.uint8)[samples], rows[place] + 1
        if digits.tobytes().translate(None, delete=b"0129"):
            raise ShicError(f"{self._geno} has a genotype other than 0, 1, 2 and 9. Correct it.")
        return np.minimum(digits - np.uint8(ord("0")), _MISSING)

    def _checked_lines(self) -> Iterator[bytes]:
        count = 0
        with open_bytes(self._geno) as stream:
            for line in filter(None, (one.strip(b"\xef\xbb\xbf \t\r\n") for one in stream)):
                if len(line) != len(self.samples):
                    raise self._mismatch()
                count += 1
                yield line
        if count != len(self.site_positions):
            raise self._mismatch()

    def _mismatch(self) -> ShicError:
        return ShicError(
            f"{self._geno} does not hold the {len(self.samples):,} individuals and "
            f"{len(self.site_positions):,} SNPs of its .ind and .snp files. It is cut off, or "
            "from another data set: copy all three again."
        )


def _hash(names: Iterable[str]) -> int:
    """EIGENSOFT's hash of a list of names, in 32 bits that overflow."""
    total, names = 0, iter(names)
    while some := [name.encode() for name in islice(names, 100_000)]:
        hashes = np.zeros(len(some), np.uint32)
        for letters in np.array(some).view(np.int8).reshape(len(some), -1).T:
            hashes = np.where(letters, hashes * 23 + letters.astype(np.uint32), hashes)
        for one in hashes.tolist():
            total = total * 17 & 0xFFFF_FFFF ^ one
    return total
