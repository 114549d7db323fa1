"""The one pass over the genotypes, which spools each contig's SNPs as the source has them."""

from __future__ import annotations

import hashlib
import os
import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.intervals import Intervals
from shic.files.calls import Calls, Tally
from shic.files.dataset import Selection
from shic.files.evidence import Evidence, evidence_of
from shic.files.records import Records
from shic.files.site_filters import SiteFilter
from shic.files.source import Bases, UnusableIndex
from shic.files.spans import Span, contig_key
from shic.files.spool import Spool, Stored
from shic.plugins.code_hash import package_hash
from shic.utils.errors import ShicError
from shic.utils.outputs import staged_file
from shic.utils.runtime import Runtime

_LARGE_BYTES = 50_000_000
_DIGEST_BYTES = 32
_LISTED = SiteFilter.MANY_ALLELES, SiteFilter.REPEATED, *range(SiteFilter.NOT_A_SNP + 1)


@attrs.frozen(eq=False)
class Batch:
    """The SNPs of a run of records, and where its other records lie."""

    positions: NDArray[np.int64]
    bases: NDArray[np.uint8]
    ancestral: NDArray[np.uint8]
    calls: Calls
    recorded: Intervals
    invariant: Intervals
    indels: Intervals
    unusable: Intervals
    """Bases whose records are dropped, and so might hide a SNP."""
    lost_snps: NDArray[np.int64]
    """Those of them that vary."""


@attrs.frozen(eq=False)
class Piece:
    """One task's part of a contig."""

    chrom: str
    batches: list[Stored]
    tally: Stored
    counts: NDArray[np.int64]
    """The number of records by `SiteFilter`."""
    evidence: Evidence
    start: int
    last: int
    """The position of the last record."""
    end: int
    listed: list[tuple[int, int, Stored]]
    """Runs of labelled variants, each after the positions of its first and last record."""


@attrs.frozen(eq=False)
class Gathered:
    """One contig's pieces, in order."""

    pieces: list[Piece]

    @property
    def extent(self) -> Span:
        """From the first record to the last."""
        first = self.pieces[0]
        return Span(first.chrom, first.start, max(piece.end for piece in self.pieces))

    def batches(self) -> Iterator[Batch]:
        return (stored.load() for piece in self.pieces for stored in piece.batches)

    def blocks(self) -> Iterator[Calls]:
        return (batch.calls for batch in self.batches())

    def listed(self, start: int, end: int) -> Records:
        runs = [run for piece in self.pieces for run in piece.listed]
        near = [stored for first, last, stored in runs if first < end and last >= start]
        records = Records.joined([stored.load() for stored in near or [runs[0][2]]])
        return records.take(slice(*np.searchsorted(records.positions, (start, end))))

    def tally(self) -> Tally:
        first, *others = (piece.tally.load() for piece in self.pieces)
        return sum(others, first)


Task = tuple[Selection, Bases | None]


@attrs.frozen(kw_only=True)
class Gatherer:
    bases: Bases | None
    max_missing: float
    scratch: Path
    keep_in: Path | None
    """What is read of large files stays here, and is not read again by a later run."""
    show_progress: bool = False

    def gather(self, selections: Sequence[Selection], runtime: Runtime) -> dict[str, Gathered]:
        """The contigs in the order of their files, and within a file in that of its header."""
        results = self._read(dict(enumerate(selections)), runtime)
        faults = {n: found for n, found in results.items() if isinstance(found, UnusableIndex)}
        members = {n: attrs.evolve(selections[n].member, use_index=False) for n in faults}
        again = {n: attrs.evolve(selections[n], member=members[n]) for n in faults}
        results |= self._read(again, runtime)
        for number, reason in faults.items():
            runtime.tell(reason.note(selections[number].member.name))
        contigs: dict[str, list[tuple[str, Piece]]] = {}
        for number, selection in enumerate(selections):
            pieces, member = results[number], selection.member
            assert isinstance(pieces, list)
            rank = {name: place for place, name in enumerate(member.contigs)}
            for piece in sorted(pieces, key=lambda piece: rank.get(piece.chrom, len(rank))):
                key = contig_key(piece.chrom) if selections[1:] else piece.chrom
                contigs.setdefault(key, []).append((member.name, piece))
        return {one.extent.chrom: one for one in map(_in_order, contigs.values())}

    def _read(
        self, selections: dict[int, Selection], runtime: Runtime
    ) -> dict[int, list[Piece] | UnusableIndex]:
        results: dict[int, list[Piece] | UnusableIndex] = {}
        tasks: list[tuple[int, Task]] = []
        for number, selection in selections.items():
            try:
                parts = selection.member.parts(self.bases)
                tasks += [(number, (selection, part)) for part in parts]
                results[number] = []
            except UnusableIndex as reason:
                results[number] = reason
        done: Iterable[list[Piece] | UnusableIndex]
        if len(tasks) > 1:
            done = runtime.map(self._attempt, tasks, "Reading genotypes", local=True)
        else:
            done = map(attrs.evolve(self, show_progress=not runtime.options.quiet)._attempt, tasks)
        for found, (number, _) in zip(done, tasks, strict=True):
            if isinstance(earlier := results[number], list):
                results[number] = earlier + found if isinstance(found, list) else found
        return results

    def _attempt(self, numbered: tuple[int, Task]) -> list[Piece] | UnusableIndex:
        try:
            return self._spool(*numbered)
        except UnusableIndex as reason:
            return reason

    def _spool(self, number: int, task: Task) -> list[Piece]:
        selection, bases = task
        files = selection.member.source.files
        name = f"{number}-{self._key(task)}"
        if self.keep_in is None or sum(path.stat().st_size for path in files) <= _LARGE_BYTES:
            return self._pieces(selection, bases, self.scratch / f"records-{name}")
        folder = self.keep_in.resolve() / "reading"
        folder.mkdir(0o700, parents=True, exist_ok=True)
        records, finished = folder / f"records-{name}", folder / f"finished-{name}"
        # A pickle can run code, so another user's is never opened.
        if finished.is_file() and records.is_file() and finished.stat().st_uid == os.getuid():
            kept = finished.read_bytes()
            if kept[:_DIGEST_BYTES] == _digest(records, kept[_DIGEST_BYTES:]):
                return pickle.loads(kept[_DIGEST_BYTES:])
        pieces = self._pieces(selection, bases, records)
        content = pickle.dumps(pieces)
        with staged_file(finished) as path:
            path.write_bytes(_digest(records, content) + content)
        return pieces

    def _key(self, task: Task) -> str:
        """It changes with all that decides what is read."""
        selection, bases = task
        member = selection.member
        facts = (
            package_hash("shic"),
            (member.reader, member.code_hash, member.contig, member.use_index),
            [_identity(path) for path in member.source.files],
            (selection.columns.tolist(), selection.decoder, self.max_missing, self.keep_in),
            [(name, one.starts.tolist(), one.ends.tolist()) for name, one in (bases or {}).items()],
        )
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]

    def _pieces(self, selection: Selection, bases: Bases | None, path: Path) -> list[Piece]:
        by_contig = groupby(selection.records(bases, self.show_progress), attrgetter("chrom"))
        with Spool(path) as spool:
            return [
                self._piece(chrom, group, len(selection.columns), spool)
                for chrom, group in by_contig
            ]

    def _piece(self, chrom: str, blocks: Iterable[Records], samples: int, spool: Spool) -> Piece:
        batches, listed, tally = [], [], Tally.empty(samples)
        counts, evidence = np.zeros(len(SiteFilter), np.int64), Evidence()
        start, last, end = Span.OPEN_END, 0, 1
        for records in blocks:
            snps = records.take(np.flatnonzero(records.filters == SiteFilter.PASS))
            tally += snps.calls.tally(snps.phase_sets)
            batches.append(spool.store(self._batch(records, snps)))
            counts += np.bincount(records.filters, minlength=len(SiteFilter))
            evidence.update(evidence_of(records))
            start, last = min(start, max(int(records.positions[0]), 0)), int(records.positions[-1])
            end = max(end, int(records.facts["end"].max()))
            if records.labels is not None:
                listed.append((int(records.positions[0]), last, spool.store(_listed(records))))
        return Piece(chrom, batches, spool.store(tally), counts, evidence, start, last, end, listed)

    def _batch(self, records: Records, snps: Records) -> Batch:
        filters, positions = records.filters, records.positions.copy()
        ends = records.facts["end"].copy()
        # SNPs meet this rule later, once the samples' ploidy and phase are known.
        too_sparse = records.calls.missing_shares() > self.max_missing
        filters[(filters == SiteFilter.INVARIANT) & too_sparse] = SiteFilter.MISSING
        unusable = filters > SiteFilter.NOT_A_SNP
        varies = records.facts["varies"] | (filters == SiteFilter.MANY_ALLELES)

        def bases_of(rows: NDArray[np.bool_]) -> Intervals:
            return Intervals.of(positions[rows], ends[rows])

        return Batch(
            positions=snps.positions.copy(),
            bases=snps.facts["bases"].copy(),
            ancestral=snps.facts["ancestral"].copy(),
            calls=snps.calls.compact(),
            recorded=bases_of(positions >= 0),
            invariant=bases_of(filters == SiteFilter.INVARIANT),
            indels=bases_of(filters == SiteFilter.NOT_A_SNP),
            unusable=bases_of(unusable),
            lost_snps=positions[unusable & varies],
        )


def _listed(records: Records) -> Records:
    facts = records.facts
    names_an_allele = ~(facts["reference_only"] | facts["only_unknown_alleles"])
    rows = np.flatnonzero(names_an_allele & np.isin(records.filters, _LISTED))
    return attrs.evolve(records, phase_sets=None).take(rows)


def _in_order(named: list[tuple[str, Piece]]) -> Gathered:
    """A contig may be divided among files, if they do not overlap."""
    named.sort(key=lambda pair: pair[1].start)
    for (name, earlier), (other, later) in pairwise(named):
        if later.start <= earlier.last:
            raise ShicError(
                f"{name} and {other} overlap on {later.chrom}. Give each file once, and each with "
                "its own part of the genome. Files of different samples must be merged first."
            )
    return Gathered([piece for _, piece in named])


def _digest(records: Path, content: bytes) -> bytes:
    with records.open("rb") as stream:
        digest = hashlib.file_digest(stream, "sha256")
    digest.update(content)
    return digest.digest()


def _identity(path: Path) -> tuple[object, ...]:
    """What changes if a file does, short of reading it."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns
