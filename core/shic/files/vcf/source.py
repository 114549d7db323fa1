"""A VCF's or BCF's records in blocks, without ever stopping short."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Sample
from shic.files.source import ABSENT, Bases, Request, Rows, Source, Variants, records_per_block
from shic.files.streams import damaged, open_bytes
from shic.files.vcf.header import VcfFile
from shic.files.vcf.index import Variant, index_beside, open_indexed
from shic.utils.errors import ShicError
from shic.utils.progress import with_progress

_PROGRESS_STEPS = 1000
_WORTH_AN_INDEX_BYTES = 50_000_000
_HIGHEST_CODE = 127
_LEADING_PHASE_MARK = re.compile(rb"\t[|/][\d.]")

Run = tuple[str, list[Variant], NDArray[np.int64]]
"""A contig, successive records of it, and their positions."""


class VcfSource(Source):
    def __init__(self, path: Path) -> None:
        self._vcf = vcf = VcfFile.inspect(path)
        self._index = index_beside(path)
        self.samples = [Sample(name, 0) for name in vcf.samples]
        self.contigs, self.lengths = vcf.contigs, vcf.lengths
        self.fields, self.info_fields = vcf.fields, vcf.info_fields
        self.files = [path, self._index] if self._index else [path]
        if self._index is None and path.stat().st_size > _WORTH_AN_INDEX_BYTES:
            self.notes = [f"With an index, {path.name} could be read on several cores."]

    def parts(self, bases: Bases | None) -> Sequence[Bases | None]:
        if self._index is None:
            return [bases]
        with open_indexed(self._vcf, self._index, self._one_sample()) as indexed:
            return indexed.parts(bases)

    def blocks(self, request: Request) -> Iterator[Variants]:
        count = len(request.samples)
        return (_as_variants(*run, count) for run in self._runs(request) if run[1])

    def positions(self, request: Request) -> Iterator[tuple[str, NDArray[np.int64]]]:
        if self._index and request.use_index:
            with open_indexed(self._vcf, self._index, request.samples.tolist()) as indexed:
                names = indexed.contigs_with_records()
            yield from ((name, np.empty(0, np.int64)) for name in names)
        yield from ((chrom, positions) for chrom, _, positions in self._runs(request))

    def _one_sample(self) -> list[int]:
        plain = (i for i, name in enumerate(self._vcf.samples) if not re.search(r"^\^|,", name))
        return list(islice(plain, 1)) or list(range(len(self.samples)))

    def _runs(self, request: Request) -> Iterator[Run]:
        places = request.samples.tolist()
        if self._index and request.use_index and request.bases is not None:
            with open_indexed(self._vcf, self._index, places) as indexed:
                yield from self._grouped(indexed.variants(request.bases), len(places))
            return
        for chrom, variants, positions in self._every_run(places, request.show_progress):
            rows = request.rows_in(chrom, positions)
            if len(rows) < len(variants):
                variants = [variants[row] for row in rows.tolist()]
            yield chrom, variants, positions[rows]

    def _every_run(self, places: list[int], show_progress: bool) -> Iterator[Run]:
        path = self._vcf.path
        size, shown = path.stat().st_size, 0
        steps: Any = (step for step in range(_PROGRESS_STEPS))
        if show_progress:
            steps = with_progress(steps, f"Reading {path.name}", _PROGRESS_STEPS)
        # htslib reads a copy of the descriptor, which shares its offset.
        with (
            closing(steps),
            path.open("rb", buffering=0) as file,
            self._vcf.open(places, os.dup(file.fileno())) as reader,
        ):
            for run in self._grouped(iter(reader), len(places)):
                yield run
                while shown < _PROGRESS_STEPS * file.tell() // size:
                    shown = next(steps, shown) + 1

    def _grouped(self, variants: Iterator[Variant], samples: int) -> Iterator[Run]:
        size = records_per_block(samples)
        fresh: list[Variant] = []
        while fresh := self._read(variants, size, fresh[-1:]):
            for chrom, group in groupby(fresh, attrgetter("CHROM")):
                if chrom[:1] not in "#":  # htslib passes on empty lines and comments as records.
                    run = list(group)
                    yield chrom, run, np.array([variant.start for variant in run], np.int64)

    def _read(self, variants: Iterator[Variant], count: int, last: list[Variant]) -> list[Variant]:
        fresh: list[Variant] = []
        try:
            fresh.extend(islice(variants, count))
        except ShicError:
            raise
        except Exception as error:  # cyvcf2 raises nothing more specific.
            self._refuse_leading_phase_marks()
            last = fresh[-1:] or last
            place = (
                f"the record after {last[0].CHROM}:{last[0].POS}" if last else "its first record"
            )
            raise damaged(self._vcf.path, f"{place} cannot be read") from error
        return fresh

    def _refuse_leading_phase_marks(self) -> None:
        path = self._vcf.path
        if self._vcf.version < (4, 4):
            return
        with open_bytes(path) as stream:
            if stream.read(2) == b"##" and any(map(_LEADING_PHASE_MARK.search, stream)):
                raise ShicError(
                    f"{path} has calls such as |0|1, whose leading phase mark came with VCF "
                    "version 4.4 and is not supported in text files. Convert it to BCF with a "
                    "bcftools that reads 4.4, or remove the marks: "
                    "gzip -dcf IN | perl -pe 's,\\t[|/],\\t,g' > OUT.vcf"
                )


class _AncestralAlleles(Sequence[Any]):
    """INFO is slow to search, so only the records that are asked for are."""

    def __init__(self, variants: list[Variant]) -> None:
        self._variants = variants

    def __len__(self) -> int:
        return len(self._variants)

    def __getitem__(self, row: Any) -> Any:
        return self._variants[row].INFO.get("AA")


def _as_variants(
    chrom: str, variants: list[Variant], positions: NDArray[np.int64], samples: int
) -> Variants:
    codes = _genotype_codes(variants, samples)
    pairs = np.ascontiguousarray(codes[:, :, :2]).view("<u2")[:, :, 0]
    return Variants(
        chrom=chrom,
        positions=positions,
        # cyvcf2 crashes at the REF of a line that ends before it. Without an ALT, none is needed.
        alleles=[(one.REF, *others) if (others := one.ALT) else ("N",) for one in variants],
        genotypes=(codes >> 1) - 1,
        phased=(pairs & 0x100) > 0,
        filters=[variant.FILTER for variant in variants],
        ancestral=_AncestralAlleles(variants),
        ids=map(attrgetter("ID"), variants),
        ends=[variant.end for variant in variants],
        fields=partial(_field, variants),
    )


def _genotype_codes(variants: list[Variant], samples: int) -> NDArray[np.int8]:
    """GT as BCF stores it, which cyvcf2 hands over four times as fast as its `genotype`.

    A code is twice (the allele's number plus one), plus one if phased. Padding is negative.
    """
    calls = [variant.format("GT", int) for variant in variants]
    if all(call is not None and call.size == 2 * samples for call in calls):
        codes = np.concatenate(calls).reshape(len(calls), samples, 2)
    else:
        codes = _of_mixed_ploidy(calls, samples)
    if codes.view(np.uint32).max() > _HIGHEST_CODE:
        np.clip(codes, ABSENT, _HIGHEST_CODE, out=codes)
    return codes.astype(np.int8)


def _of_mixed_ploidy(calls: list[Any], samples: int) -> NDArray[np.int32]:
    codes = np.empty((len(calls), samples, 2), np.int32)
    thirds = {}
    for row, call in enumerate(calls):
        if call is None:
            codes[row] = ABSENT
        elif call.shape[1] == 2:
            codes[row] = call
        elif call.shape[1] == 1:
            codes[row, :, 0], codes[row, :, 1] = call[:, 0], ABSENT
        else:
            codes[row], thirds[row] = call[:, :2], call[:, 2]
    if thirds:
        codes = np.pad(codes, ((0, 0), (0, 0), (0, 1)), constant_values=ABSENT)
        codes[list(thirds), :, 2] = list(thirds.values())
    return codes


def _field(variants: list[Variant], key: str, rows: Rows) -> NDArray[Any] | None:
    found = [variants[row].format(key) for row in rows.tolist()]
    given = [values for values in found if values is not None]
    if not given:
        return None
    first = given[0]
    if first.dtype.kind not in "if":
        blank = np.full(len(first), ".")
        return np.array([blank if values is None else values for values in found])
    if len(given) == len(found) and len({values.size for values in given}) == 1:
        return np.concatenate(given).reshape(len(given), *first.shape)
    shape = len(found), len(first), max(values.shape[1] for values in given)
    table = np.full(shape, -1 if first.dtype.kind == "i" else np.nan, first.dtype)
    for row, values in enumerate(found):
        if values is not None:
            table[row, :, : values.shape[1]] = values
    return table
