"""Reading parts of a VCF through its tabix or CSI index, which is checked and never trusted.

htslib ends a query silently at a fault. So the index only finds the place to start, and records
are then read in sequence, where a fault is an error.
"""

from __future__ import annotations

import warnings
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from shic.data.intervals import Intervals
from shic.files.source import Bases, UnusableIndex
from shic.files.spans import ByContig, Span
from shic.files.vcf.header import VcfFile

Variant = Any
"""A record of cyvcf2."""

_BYTES_PER_TASK = 2_000_000
_MOST_TASKS = 256
_COPYING_SECONDS = 60
_BIN = 1 << 14
_MOST_BINS = 1 << 17
_EVERY_BASE = Intervals.of(0, Span.OPEN_END)


def index_beside(path: Path) -> Path | None:
    paths = (path.with_name(path.name + suffix) for suffix in (".csi", ".tbi"))
    return next(filter(Path.is_file, paths), None)


@contextmanager
def open_indexed(vcf: VcfFile, index: Path, samples: Sequence[int]) -> Iterator[IndexedVcf]:
    if index.stat().st_mtime + _COPYING_SECONDS < vcf.path.stat().st_mtime:
        raise UnusableIndex("it is older than the file")
    with vcf.open(samples) as reader:
        try:
            reader.set_index(str(index.absolute()))
        except OSError as error:
            raise UnusableIndex("it cannot be read") from error
        try:
            yield IndexedVcf(vcf, reader)
        except MemoryError:
            raise
        except Exception as error:  # If the file is at fault, reading it whole will say where.
            raise UnusableIndex from error


class IndexedVcf:
    def __init__(self, vcf: VcfFile, reader: Any) -> None:
        self._vcf, self._reader = vcf, reader
        self._names = ByContig({name: name for name in vcf.contigs})

    def parts(self, bases: Bases | None) -> list[Bases]:
        """Divide the work evenly: long contigs are cut, and short ones are put together."""
        first = self._confirmed(self._next())
        if bases is None:
            wanted = dict.fromkeys(self._names, _EVERY_BASE)
        else:
            wanted = self._named(bases)
            if len(wanted) < len(bases) or any(self._seek(name, 0) is None for name in wanted):
                self._confirm_every_contig(first)
        count = min(self._vcf.path.stat().st_size // _BYTES_PER_TASK, _MOST_TASKS)
        if count < 2:
            return [ByContig(wanted)]
        extents = self._extents(count)
        share = max(1, sum(end - start for start, end in extents.values()) / count)
        parts: list[Bases] = []
        room = 0.0
        for name, intervals in wanted.items():
            start, end = extents[name]
            start, end = max(start, intervals.starts[0]), min(end, intervals.ends[-1])
            pieces = max(1, round((end - start) / share))
            cuts = np.unique(np.linspace(start, end, pieces + 1).astype(np.int64)[1:-1])
            for bounds in pairwise([0, *cuts.tolist(), Span.OPEN_END]):
                if room <= 0 or pieces > 1:
                    parts.append(ByContig())
                    room = share
                parts[-1][name] = intervals.clip(*bounds)
                room -= max(end - start, 0) / pieces
        return parts

    def variants(self, bases: Bases) -> Iterator[Variant]:
        """The records that start at these bases."""
        ahead = None  # The first record that has not been used.
        for chrom, intervals in self._named(bases).items():
            if ahead is not None and chrom != ahead.CHROM:
                ahead = None
            for start, end in zip(intervals.starts.tolist(), intervals.ends.tolist(), strict=True):
                start = start or -1
                if ahead is None or ahead.start < start:
                    ahead = self._first_from(chrom, start)
                while ahead is not None and chrom == ahead.CHROM and ahead.start < end:
                    yield ahead
                    ahead = self._next()
                if ahead is None or chrom != ahead.CHROM:
                    ahead = self._confirmed(ahead)
                    break

    def contigs_with_records(self) -> list[str]:
        return [name for name in self._names if self._seek(name, 0) is not None]

    def _named(self, bases: Bases) -> dict[str, Intervals]:
        """Under the file's own spellings."""
        if "" in bases:
            return dict.fromkeys(self._names, bases[""])
        found = ((self._names.find(name), intervals) for name, intervals in bases.items())
        return {name: intervals for name, intervals in found if name and intervals.starts.size}

    def _next(self) -> Variant | None:
        for variant in self._reader:
            if variant.CHROM[:1] not in "#":  # htslib passes on empty lines and comments.
                return variant
        return None

    def _seek(self, chrom: str, start: int) -> Variant | None:
        """The first record that reaches `start`. None if there is none, and at any fault."""
        with warnings.catch_warnings(action="ignore"):
            found = next(self._reader(f"{{{chrom}}}:{max(start, 0) + 1}-"), None)
        if found is not None and chrom != found.CHROM:
            raise UnusableIndex
        return found

    def _first_from(self, chrom: str, start: int) -> Variant | None:
        """The first record from `start` on, even if that is on the next contig."""
        found, back = self._seek(chrom, start), 0
        while found is None and back < start:
            back = max(2 * back, _BIN)
            found = self._seek(chrom, start - back)
        while found is not None and chrom == found.CHROM and found.start < start:
            found = self._next()
        if back and found is not None and chrom == found.CHROM:
            raise UnusableIndex
        return found

    def _confirmed(self, first: Variant | None) -> Variant | None:
        """The first record of a contig, as met in sequence. The index must lead to it too."""
        if first is None:
            return None
        found = self._seek(first.CHROM, 0) if first.CHROM in self._names else None
        if found is None or found.start != first.start:
            raise UnusableIndex
        return found

    def _confirm_every_contig(self, first: Variant | None) -> None:
        """Then a contig that the index lacks is not in the file."""
        seen = set()
        while first is not None:
            if (chrom := first.CHROM) in seen:
                raise UnusableIndex
            seen.add(chrom)
            first = self._confirmed(self._first_from(chrom, self._end_of(chrom)))

    def _end_of(self, chrom: str) -> int:
        """Past the contig's records, to the nearest bin."""
        bins = range(_MOST_BINS)
        return _BIN * bisect_left(bins, True, key=lambda n: self._seek(chrom, n * _BIN) is None)

    def _extents(self, count: int) -> dict[str, tuple[int, int]]:
        """Roughly where each contig has records. Only the longest are looked at."""
        lengths = self._vcf.lengths
        extents = {name: (0, lengths.get(name, _BIN)) for name in self._names}
        longest = sorted(extents, key=lambda name: -extents[name][1])[:_MOST_TASKS]
        firsts = {name: self._seek(name, 0) for name in longest}
        few = sum(first is not None for first in firsts.values()) < count
        for name, first in firsts.items():
            if first is None:
                extents[name] = 0, 0
            elif few:
                extents[name] = first.start, self._end_of(name)
        return extents
