"""PLINK 1 through bed-reader, and PLINK 2 through pgenlib."""

from __future__ import annotations

import csv
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.dtypes import StringDType

from shic import Sample, ShicError
from shic.files import Request, Variants
from shic_readers.file_sets import PLINK_1, PLINK_2
from shic_readers.snp_lists import Rows, SnpList, calls_of

_BIM = {6: ["CHROM", "ID", "CM", "POS", "ALT", "REF"], 5: ["CHROM", "ID", "POS", "ALT", "REF"]}
_FAM = {6: ["FID", "IID", "PAT", "MAT", "SEX", "PHENO"], 5: ["FID", "IID", "PAT", "MAT", "SEX"]}
_VARIANT_COLUMNS = {"CHROM", "POS", "ID", "REF", "ALT", "CM", "FILTER", "INFO"}
_NEEDED_COLUMNS = {"IID", "CHROM", "POS", "REF", "ALT"}
_POPULATION_HEADINGS = ("population", "pop")
_BED_MAGIC = b"\x6c\x1b"


def _read_table(path: Path, unheaded: dict[int, list[str]], wanted: set[str] | None = None) -> Any:
    """The columns as text, under PLINK's headings. Lines of ## are kept as `attrs["header"]`."""
    settings: dict[str, Any] = {"encoding": "utf-8-sig", "header": None, "dtype": str}
    settings |= {"quoting": csv.QUOTE_NONE, "na_filter": False}
    header = []
    with pd.read_csv(path, sep="\0", chunksize=100, skip_blank_lines=False, **settings) as chunks:
        for line in (line for chunk in chunks for line in chunk[0]):
            if line.strip() and not line.startswith("##"):
                break
            header.append(line)
    headed = line.startswith("#")
    names = line[1:].split() if headed else unheaded.get(len(line.split()))
    if not names or not _NEEDED_COLUMNS.intersection(unheaded[6]).issubset(names):
        raise ShicError(
            f"{path} is not as PLINK writes it. Give the columns {' '.join(unheaded[6])}, divided "
            "by tabs or spaces, or name them in a first line that starts with #."
        )
    with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
        table = pd.read_csv(
            path,
            sep="\t" if headed and "\t" in line else r"\s+",
            skiprows=len(header) + headed,
            names=names,
            usecols=wanted and [name for name in names if name in wanted],
            index_col=False,
            **settings,
        )
    table.attrs["header"] = "\n".join(header)
    return table


class _Plink(SnpList):
    def __init__(self, files: list[Path]) -> None:
        self.files = self._genotypes, variants, samples = files
        self._read_samples(_read_table(samples, _FAM))
        table = _read_table(variants, _BIM, _VARIANT_COLUMNS)
        if (short := (table["REF"] == "") | (table["ALT"] == "")).any():
            raise ShicError(f"{variants}: row {short.argmax() + 1:,} lacks a column. Correct it.")
        distances = table["CM"].to_numpy(float) if "CM" in table else np.zeros(len(table))
        positions = table["POS"].to_numpy(float).astype(np.int64)
        super().__init__(variants, table["CHROM"].to_numpy(object), positions, distances)
        declared = pd.Series(table.attrs["header"].splitlines(), dtype=str)
        lengths = declared.str.extract(r"^##contig=<ID=([^,>]+).*?,length=(\d+)").dropna()
        self.lengths = {name: int(length) for name, length in lengths.to_numpy()}
        kept = {key: table[key] for key in ("REF", "ALT", "FILTER") if key in table}
        if "INFO" in table:
            kept["AA"] = table["INFO"].str.extract(r"(?:^|;)AA=([^;]*)")[0].fillna("")
        self._ids = table.get("ID", pd.Series(".", table.index)).to_numpy(StringDType())
        self._columns = {key: pd.Categorical(cells) for key, cells in kept.items()}

    def _read_samples(self, table: Any) -> None:
        names = table["IID"]
        for key in ("FID", "SID"):
            if not names.is_unique and key in table:
                names = table[key] + "_" + names if key == "FID" else names + "_" + table[key]
        unlabelled = {"IID", "SID", "PAT", "MAT", "SEX", "PHENO"}
        self.labels = {key: table[key].tolist() for key in table if key not in unlabelled}
        headed = [key for key in table if key.lower() in _POPULATION_HEADINGS]
        if "FID" in table and table["FID"].duplicated().mean() >= 0.5:
            headed.append("FID")  # Families so large are populations.
        groups = table[headed[0]].replace(["0", "NA", "NONE"], "") if headed else [""] * len(table)
        self.samples = [
            Sample(name, 0, population=group) for name, group in zip(names, groups, strict=True)
        ]

    def _variants(self, chrom: str, rows: Rows, genotypes: Any, phased: Any = False) -> Variants:
        cells = {key: np.asarray(column[rows]).tolist() for key, column in self._columns.items()}
        return Variants(
            chrom=chrom,
            positions=self.site_positions[rows],
            alleles=[
                (reference,) if others == "." else (reference, *others.split(","))
                for reference, others in zip(cells["REF"], cells["ALT"], strict=True)
            ],
            genotypes=genotypes,
            phased=phased,
            filters=cells.get("FILTER"),
            ancestral=cells.get("AA"),
            ids=self._ids[rows].tolist(),
        )

    def _mismatch(self) -> ShicError:
        return ShicError(
            f"{self._genotypes} does not hold the {len(self.samples):,} samples and "
            f"{len(self.site_positions):,} variants of the two files beside it. It is cut off, or "
            "from another data set: copy all three again."
        )


class BedSource(_Plink):
    def __init__(self, path: Path) -> None:
        if path.suffix == ".bed" and not _starts_as_bed(path):
            raise ShicError(
                f"{path} is not a PLINK file of genotypes. Give a BED file of intervals with "
                "--mask or --exclude."
            )
        super().__init__(PLINK_1.members(path))
        samples, variants = len(self.samples), len(self.site_positions)
        sizes = (3 + n * -(-m // 4) for n, m in ((variants, samples), (samples, variants)))
        if self._genotypes.stat().st_size not in sizes:
            raise self._mismatch()

    def read(self, chrom: str, rows: Rows, samples: Rows) -> Variants:
        from bed_reader import open_bed

        counts = len(self.samples), len(self.site_positions)
        with open_bed(self._genotypes.absolute(), *counts, num_threads=1) as bed:
            copies = bed.read(np.s_[samples, rows], dtype="int8", order="F").T
        return self._variants(chrom, rows, calls_of(np.minimum(copies.view(np.uint8), 3)))


def _starts_as_bed(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(_BED_MAGIC)) == _BED_MAGIC


class PgenSource(_Plink):
    def __init__(self, path: Path) -> None:
        super().__init__(PLINK_2.members(path))
        others = self._columns["ALT"]
        counts = np.asarray(others.categories.str.count(","))[others.codes] + 2
        self._offsets = np.append(0, np.cumsum(counts)).astype(np.uintp)

    def blocks(self, request: Request) -> Iterator[Variants]:
        from pgenlib import PgenReader

        try:
            self._reader = PgenReader(
                os.fsencode(self._genotypes),
                raw_sample_ct=len(self.samples),
                variant_ct=len(self.site_positions),
                sample_subset=request.samples.astype(np.uint32),
                allele_idx_offsets=self._offsets,
            )
        except RuntimeError as error:
            raise self._mismatch() from error
        try:
            yield from super().blocks(request)
        finally:
            self.__dict__.pop("_reader").close()

    def read(self, chrom: str, rows: Rows, samples: Rows) -> Variants:
        numbers = np.empty((len(rows), 2 * len(samples)), np.int32)
        phased = np.empty((len(rows), len(samples)), np.uint8)
        self._reader.read_alleles_and_phasepresent_list(rows.astype(np.uint32), numbers, phased)
        genotypes = np.maximum(numbers, -1).reshape(len(rows), -1, 2)
        return self._variants(chrom, rows, genotypes, phased > 0)
