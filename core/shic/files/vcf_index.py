"""Reading parts of a VCF through its tabix or CSI index, which is checked and never trusted."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.files.spans import ByContig, Span
from shic.files.streams import open_bytes
from shic.files.vcf import Run, Variant, VcfFile
from shic.files.vcf_ends import BGZF_END
from shic.utils.errors import ShicError

_BYTES_PER_TASK = 2_000_000
_MOST_TASKS = 256
_COPYING_SECONDS = 60


class UnusableIndex(ShicError):
    """The index does not describe the file, which must then be read from start to end."""

    def __init__(self, message: str = "it does not match the file") -> None:
        super().__init__(message)


@attrs.frozen(eq=False)
class IndexedContig:
    name: str
    records: int
    first_byte: int
    last_byte: int
    bin_starts: NDArray[np.int64]
    """Sorted. A record starts at or after each of them."""


@attrs.frozen
class Query:
    span: Span
    last_bin: int


@attrs.frozen(eq=False)
class Index:
    path: Path
    contigs: ByContig[IndexedContig]
    """In file order."""

    @classmethod
    def beside(cls, vcf: VcfFile) -> Index | None:
        paths = (vcf.path.with_name(vcf.path.name + suffix) for suffix in (".csi", ".tbi"))
        path = next(filter(Path.is_file, paths), None)
        if path is None:
            return None
        status = vcf.path.stat()
        if path.stat().st_mtime + _COPYING_SECONDS < status.st_mtime:
            raise UnusableIndex("it is older than the file")
        try:
            with open_bytes(path) as stream:
                contigs = list(_parse(stream.read(), vcf.contigs))
        except (ShicError, struct.error, IndexError, KeyError, ValueError) as error:
            raise UnusableIndex("it cannot be read") from error
        end = max((contig.last_byte >> 16 for contig in contigs), default=0)
        if end not in (status.st_size, status.st_size - len(BGZF_END)):
            raise UnusableIndex
        contigs.sort(key=lambda contig: contig.first_byte)
        return cls(path, ByContig({contig.name: contig for contig in contigs}))

    def query(self, span: Span) -> Query | None:
        contig = self.contigs.find(span.chrom)
        if contig is None:
            return None
        return Query(attrs.evolve(span, chrom=contig.name), int(contig.bin_starts[-1]))

    def tasks(self, region: Span | None) -> list[list[Query]]:
        """Divide the work evenly: long contigs are cut, and short ones are put together."""
        spans = [Span(name) for name in self.contigs] if region is None else [region]
        queries = [query for query in map(self.query, spans) if query is not None]
        sizes = [self._bytes(query.span) for query in queries]
        share = max(_BYTES_PER_TASK, sum(sizes) / _MOST_TASKS)
        tasks: list[list[Query]] = []
        room = 0.0
        for query, size in zip(queries, sizes, strict=True):
            spans = self._divide(query.span, max(1, round(size / share)))
            for span in spans:
                if room <= 0 or len(spans) > 1:
                    tasks.append([])
                    room = share
                tasks[-1].append(Query(span, query.last_bin))
                room -= size / len(spans)
        return tasks

    def _bins_within(self, span: Span) -> NDArray[np.int64]:
        starts = self.contigs[span.chrom].bin_starts
        return starts[(starts > span.start) & (starts < span.end)]

    def _bytes(self, span: Span) -> float:
        contig = self.contigs[span.chrom]
        share = min(1, (len(self._bins_within(span)) + 1) / len(contig.bin_starts))
        return share * (contig.last_byte - contig.first_byte) / (1 << 16)

    def _divide(self, span: Span, parts: int) -> list[Span]:
        cuts = [
            int(bins[0]) for bins in np.array_split(self._bins_within(span), parts)[1:] if bins.size
        ]
        return [Span(span.chrom, *bounds) for bounds in pairwise([span.start, *cuts, span.end])]


def queried_runs(vcf: VcfFile, index: Path, queries: Sequence[Query]) -> Iterator[tuple[int, Run]]:
    """The records that start within each query's span, with that query's number."""
    with vcf.open() as reader:
        try:
            reader.set_index(str(index.absolute()))
            for number, query in enumerate(queries):
                for run in vcf.runs(_queried(reader, query)):
                    if run.chrom != query.span.chrom:
                        raise UnusableIndex
                    yield number, run
        except (ShicError, OSError) as error:
            raise UnusableIndex from error


def _queried(reader: Any, query: Query) -> Iterator[Variant]:
    """htslib ends a query silently at a fault, so ask for more than is needed and see it come."""
    start, end, reached = query.span.start or -1, query.span.end, query.span.start
    name = f"{{{query.span.chrom}}}"
    for variant in reader(f"{name}:{start + 1}-" if start > 0 else name):
        position = variant.start
        if position >= end:
            return
        if position >= start:
            reached = position
            yield variant
    if max(reached, 0) < query.last_bin:
        raise UnusableIndex


def _parse(content: bytes, header_contigs: list[str]) -> Iterator[IndexedContig]:
    at = 0

    def take(layout: str) -> tuple[Any, ...]:
        nonlocal at
        at += struct.calcsize(layout)
        return struct.unpack_from(layout, content, at - struct.calcsize(layout))

    is_csi = {b"CSI\1": True, b"TBI\1": False}[take("4s")[0]]
    if is_csi:
        shift, depth, extra_size = take("<3i")
        extra, count = take(f"<{extra_size}si")
        names = extra[28:].decode().split("\0") if extra else header_contigs
    else:
        shift, depth, (count, names_size) = 14, 5, take("<i24xi")
        names = take(f"{names_size}s")[0].decode().split("\0")
    level_firsts = (8 ** np.arange(depth + 2) - 1) // 7
    for number in range(count):
        bins: dict[int, int] = {}
        for _ in range(take("<i")[0]):
            bin_number, chunks = take("<I8xi" if is_csi else "<Ii")
            bins[bin_number] = at
            at += 16 * chunks
        if not is_csi:
            take(f"<{8 * take('<i')[0]}x")
        if bins:
            summary = bins.pop(int(level_firsts[-1]) + 1)
            first_byte, last_byte, records = struct.unpack_from("<3Q", content, summary)
            levels = np.searchsorted(level_firsts, list(bins), "right") - 1
            starts = (list(bins) - level_firsts[levels]) << (shift + 3 * (depth - levels))
            yield IndexedContig(names[number], records, first_byte, last_byte, np.unique(starts))
