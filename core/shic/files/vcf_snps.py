"""Chosen stretches of a VCF, through its index if it has a sound one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from shic.data.intervals import Intervals
from shic.files.fates import Fate
from shic.files.probabilities import genotype_probabilities
from shic.files.records import Decoder
from shic.files.snps import Request, Snps, contigs_of, extent_of, is_transversion, require_contigs
from shic.files.spans import Span, contig_key
from shic.files.vcf import Run, VcfFile
from shic.files.vcf_index import Index, UnusableIndex, queried_runs

_CALLS_AT_ONCE = 200_000

Runs = Iterable[tuple[int, Run]]
"""Records, with the number of the request that they answer."""


class VcfSnps:
    def __init__(self, path: Path, transversions: bool) -> None:
        self._vcf = VcfFile.inspect(path)
        self._transversions = transversions
        self.samples = self._vcf.samples

    def extents(self, within: Span) -> list[Span]:
        vcf = self._vcf.choose(self.samples[:1])  # htslib then parses no other sample.
        bases = Intervals.of(within.start, within.end)
        with suppress(UnusableIndex):
            if index := Index.beside(vcf):
                names = contigs_of(within, index.contigs)
                runs = _indexed(vcf, index, [Request(name, bases, False) for name in names])
                return _extents(names, (run for _, run in runs))
        found = _extents([], (run.between(within.start, within.end) for run in vcf.every_run()))
        return [extent for extent in found if contigs_of(within, [extent.chrom])]

    def genetic_map(self, chrom: str) -> None:
        return None

    def snps(self, columns: Sequence[int], requests: Sequence[Request]) -> list[list[Snps]]:
        vcf = self._vcf.choose([self.samples[column] for column in columns])
        with suppress(UnusableIndex):
            if index := Index.beside(vcf):
                return self._decode(vcf, requests, _indexed(vcf, index, requests))
        return self._decode(vcf, requests, _streamed(vcf, requests))

    def _decode(self, vcf: VcfFile, requests: Sequence[Request], runs: Runs) -> list[list[Snps]]:
        decoder = Decoder.of(vcf, min_depth=None, min_quality=0)
        blocks: list[list[Snps]] = [[] for _ in requests]
        for number, run in _joined(runs, _CALLS_AT_ONCE // len(vcf.samples)):
            records = decoder.decode(run, keep_invariant=True)
            wanted = records.fates == Fate.SNP
            if self._transversions:
                wanted &= is_transversion(records.bases)
            rows, probabilities = np.flatnonzero(wanted), None
            if requests[number].with_probabilities:
                probabilities = genotype_probabilities(vcf, [run.variants[row] for row in rows])
            blocks[number].append(
                Snps(run.positions[rows], records.calls.take(rows), probabilities)
            )
        return blocks


def _extents(contigs: Iterable[str], runs: Iterable[Run]) -> list[Span]:
    ends: dict[str, list[int]] = {name: [] for name in contigs}
    for run in runs:
        ends.setdefault(run.chrom, []).extend([*run.positions[:1], *run.positions[-1:]])
    return [extent_of(name, np.array(found)) for name, found in ends.items()]


def _indexed(vcf: VcfFile, index: Index, requests: Sequence[Request]) -> Runs:
    require_contigs(requests, [*index.contigs, *vcf.contigs])
    numbered = [
        (number, query)
        for number, request in enumerate(requests)
        for bounds in zip(request.bases.starts.tolist(), request.bases.ends.tolist(), strict=True)
        if (query := index.query(Span(request.chrom, *bounds)))
    ]
    for place, run in queried_runs(vcf, index.path, [query for _, query in numbered]):
        yield numbered[place][0], run


def _streamed(vcf: VcfFile, requests: Sequence[Request]) -> Runs:
    numbers = defaultdict(list)
    for number, request in enumerate(requests):
        numbers[contig_key(request.chrom)].append(number)
    seen = dict.fromkeys(vcf.contigs)
    for run in vcf.every_run():
        seen[run.chrom] = None
        for number in numbers[contig_key(run.chrom)]:
            rows = np.flatnonzero(requests[number].bases.contains(run.positions))
            if len(rows):
                yield number, Run(run.chrom, [run.variants[r] for r in rows], run.positions[rows])
    require_contigs(requests, list(seen))


def _joined(runs: Runs, records: int) -> Runs:
    """A request's short runs put together, since decoding has a high cost for each run."""
    for number, group in groupby(runs, itemgetter(0)):
        held, count = [], 0
        for _, run in group:
            held.append(run)
            count += len(run.variants)
            if count >= records:
                yield number, _as_one(held)
                held, count = [], 0
        if held:
            yield number, _as_one(held)


def _as_one(runs: Sequence[Run]) -> Run:
    variants = [variant for run in runs for variant in run.variants]
    return Run(runs[0].chrom, variants, np.concatenate([run.positions for run in runs]))
