"""The one pass over a VCF, which spools each contig's SNPs as the file has them."""

from __future__ import annotations

import os
import pickle
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import groupby
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.intervals import Intervals
from shic.files.calls import Calls, Tally
from shic.files.fates import Fate
from shic.files.records import Decoder, Records, ancestral_letters
from shic.files.spans import Span, contig_key
from shic.files.spool import Spool, Stored
from shic.files.vcf import Run, VcfFile
from shic.files.vcf_index import Index, Query, UnusableIndex, queried_runs
from shic.plugins.code_hash import package_hash, value_hash
from shic.utils.errors import unknown_name
from shic.utils.outputs import staged_file
from shic.utils.runtime import Runtime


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
    fates: NDArray[np.int64]
    """The number of records by `Fate`."""
    evidence: Counter[str]
    """What shows the kind of file: SNPs `with_ancestral`, and bases in the records."""
    start: int
    end: int


def extent(pieces: list[Piece]) -> Span:
    """From a contig's first record to its last."""
    return Span(pieces[0].chrom, pieces[0].start, max(piece.end for piece in pieces))


@attrs.frozen(kw_only=True)
class Gatherer:
    vcf: VcfFile
    decoder: Decoder
    region: Span | None
    max_missing: float
    wants_ancestral: bool
    folder: Path
    """Parts of the file that an earlier run left here are not read again."""

    def kept_in(self, home: Path) -> Gatherer:
        """The same in a folder that is named by all that decides what is read."""
        inputs = attrs.evolve(self, folder=home.resolve()), _identity(self.vcf.path)
        folder = home.resolve() / f"reading-{value_hash((package_hash('shic'), inputs))}"
        folder.mkdir(0o700, parents=True, exist_ok=True)
        return attrs.evolve(self, folder=folder)

    def gather(self, runtime: Runtime) -> dict[str, list[Piece]]:
        """Each contig's pieces, in file order."""
        try:
            index = Index.beside(self.vcf)
            if index is None and self.vcf.is_large:
                runtime.tell(f"With an index, {self.vcf.path.name} could be read on several cores.")
            pieces = self._in_parallel(index, runtime) if index else self._in_one_go(runtime)
        except UnusableIndex as reason:
            pieces = self._in_one_go(runtime)
            runtime.tell(f"The index of {self.vcf.path.name} was not used, since {reason}.")
        return {chrom: list(group) for chrom, group in groupby(pieces, lambda piece: piece.chrom)}

    def _in_one_go(self, runtime: Runtime) -> list[Piece]:
        runs = self.vcf.every_run(show_progress=not runtime.options.quiet)
        return self._spool(runs if self.region is None else self._within(self.region, runs), "all")

    def _within(self, region: Span, runs: Iterable[Run]) -> Iterable[Run]:
        seen = {}
        for run in runs:
            seen[run.chrom] = contig_key(run.chrom)
            if seen[run.chrom] == contig_key(region.chrom):
                yield run.between(region.start, region.end)
        if contig_key(region.chrom) not in seen.values():
            raise unknown_name("contig", region.chrom, seen)

    def _in_parallel(self, index: Index, runtime: Runtime) -> list[Piece]:
        if self.region is not None and index.query(self.region) is None:
            raise unknown_name("contig", self.region.chrom, index.contigs)
        work, tasks = partial(self._query, index.path), index.tasks(self.region)
        results = runtime.map(work, tasks, f"Reading {self.vcf.path.name}", local=True)
        pieces = [piece for result in results for piece in result]
        if self.region is None:
            expected = sum(contig.records for contig in index.contigs.values())
            if sum(piece.fates.sum() for piece in pieces) != expected:
                raise UnusableIndex
        return pieces

    def _query(self, index: Path, queries: list[Query]) -> list[Piece]:
        runs = (run for _, run in queried_runs(self.vcf, index, queries))
        return self._spool(runs, value_hash((_identity(index), queries[0], queries[-1])))

    def _spool(self, runs: Iterable[Run], name: str) -> list[Piece]:
        records, finished = self.folder / f"records-{name}", self.folder / f"finished-{name}"
        # A pickle can run code, so another user's is never opened.
        if finished.is_file() and finished.stat().st_uid == os.getuid():
            return pickle.loads(finished.read_bytes())
        by_contig = groupby((run for run in runs if run.variants), lambda run: run.chrom)
        with Spool(records) as spool:
            pieces = [self._piece(chrom, group, spool) for chrom, group in by_contig]
        with staged_file(finished) as path:
            path.write_bytes(pickle.dumps(pieces))
        return pieces

    def _piece(self, chrom: str, runs: Iterable[Run], spool: Spool) -> Piece:
        batches, tally = [], Tally.empty(self.decoder.individuals)
        fates, evidence = np.zeros(len(Fate), np.int64), Counter[str]()
        start, end = Span.OPEN_END, 0
        for run in runs:
            records = self.decoder.decode(run)
            batch = self._batch(records)
            tally += batch.calls.tally()
            batches.append(spool.store(attrs.evolve(batch, calls=batch.calls.compact())))
            fates += np.bincount(records.fates, minlength=len(Fate))
            evidence.update(
                with_ancestral=int(np.count_nonzero(batch.ancestral)),
                recorded=batch.recorded.total,
                reference_only=int((records.ends - run.positions)[records.reference_only].sum()),
                adjoining=batch.recorded.total - len(batch.recorded.starts),
            )
            start, end = (
                min(start, max(int(run.positions[0]), 0)),
                max(end, int(records.ends.max())),
            )
        return Piece(chrom, batches, spool.store(tally), fates, evidence, start, end)

    def _batch(self, records: Records) -> Batch:
        fates, positions = records.fates, records.run.positions
        # SNPs meet this rule later, once the samples' ploidy and phase are known.
        too_sparse = records.calls.missing_shares() > self.max_missing
        fates[(fates == Fate.INVARIANT) & too_sparse] = Fate.MISSING
        snps = np.flatnonzero(fates == Fate.SNP)
        unusable = fates > Fate.NOT_A_SNP
        ancestral = np.zeros(len(snps), np.uint8)
        if self.wants_ancestral:
            ancestral = ancestral_letters([records.run.variants[row] for row in snps.tolist()])

        def bases_of(rows: NDArray[np.bool_]) -> Intervals:
            return Intervals.of(positions[rows], records.ends[rows])

        return Batch(
            positions=positions[snps],
            bases=records.bases[snps],
            ancestral=ancestral,
            calls=records.calls.take(snps),
            recorded=bases_of(positions >= 0),
            invariant=bases_of(fates == Fate.INVARIANT),
            indels=bases_of(fates == Fate.NOT_A_SNP),
            unusable=bases_of(unusable),
            lost_snps=positions[unusable & (records.varies | (fates == Fate.MANY_ALLELES))],
        )


def _identity(path: Path) -> tuple[object, ...]:
    """What changes if a file does, short of reading it."""
    status = path.stat()
    return str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns
