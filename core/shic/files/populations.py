"""Regions of a genome in memory, for samples of several kinds."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import attrs
import numpy as np

from shic.data.genetic_map import GeneticMap
from shic.data.genotypes import Genotypes, Sample, Samples
from shic.data.intervals import Intervals
from shic.files.calls import Calls, Layout, Tally, unless_complete
from shic.files.dataset import Dataset, Selection
from shic.files.decoding import CallRules
from shic.files.evidence import Evidence, check_calls, evidence_of
from shic.files.ploidy import Ploidies
from shic.files.records import Records
from shic.files.site_filters import SiteFilter
from shic.files.source import Bases, UnusableIndex
from shic.files.spans import ByContig, Span, contig_key
from shic.files.tables.panels import read_individuals
from shic.plugins.kinds import Reader
from shic.plugins.registry import Registry
from shic.utils.errors import ShicError
from shic.utils.runtime import RunOptions, Runtime

_TRANSVERSIONS = [b"AC", b"AT", b"CG", b"GT"]


def read_populations(
    path: object,
    individuals: Sequence[Sample],
    regions: Sequence[Span],
    transversions: bool = False,
) -> list[Genotypes]:
    """Each region's two-allele SNPs, varying or not, with ALT as the set allele.

    Where an individual's ploidy is 0, its calls decide. It is phased only if its calls are.
    """
    return PopulationFile(path, individuals, transversions).read(regions)


@attrs.define(eq=False)
class _Contig:
    """The SNPs that were read of one contig."""

    total: Tally
    snps: list[Records] = attrs.field(factory=list)

    def tally(self) -> Tally:
        return self.total

    def blocks(self) -> Iterator[Calls]:
        return (block.calls for block in self.snps)


class PopulationFile:
    """For asking where genotypes have data, and what their map is, before reading them."""

    def __init__(
        self,
        path: object,
        individuals: Sequence[Sample] | Path,
        transversions: bool = False,
        runtime: Runtime | None = None,
    ) -> None:
        """`path` is a path or an object that any reader accepts, or a list of them.

        `individuals` may be the path of a table, as for `read_individuals`.
        """
        self._runtime = runtime or Runtime(RunOptions(quiet=True))
        self._dataset, self._transversions = Dataset(path, self._runtime), transversions
        if isinstance(individuals, Path):
            individuals = read_individuals(individuals, set(self._dataset.names))
        self.individuals = tuple(individuals)
        names = [one.name for one in individuals]
        self._selections = self._dataset.select(names, CallRules(keep_invariant=True))
        known = {one.name: one for one in self._dataset.samples}
        self._stated = [
            one
            if one.ploidy or not known[one.name].ploidy
            else attrs.evolve(
                one, ploidy=known[one.name].ploidy, phased=one.phased and known[one.name].phased
            )
            for one in individuals
        ]

    def extents(self, within: Span) -> list[Span]:
        """From the first record in `within` to the last, on its contig or else on each."""
        return self._dataset.extents(within)

    @property
    def has_genetic_map(self) -> bool:
        contigs = (name for member in self._dataset.members for name in member.contigs)
        return any(self._dataset.genetic_map(name) for name in contigs)

    def genetic_map(self, chrom: str) -> GeneticMap | None:
        found = self._dataset.genetic_map(chrom)
        self._dataset.tell_notes()
        return found

    def read(
        self, regions: Sequence[Span], others: Sequence[tuple[str, Intervals]] = ()
    ) -> list[Genotypes]:
        """As `read_populations`, and then the `others`: bases of contigs, with no probabilities.

        Probabilities take 50 times the memory of calls, and most of the time to read.
        """
        probable = [(one.chrom, Intervals.of(one.start, one.end)) for one in regions]
        wanted = [*probable, *others]
        contigs = self._contigs(_united(wanted), _united(probable))
        if wanted and not contigs:
            self._dataset.require_contigs([chrom for chrom, _ in wanted])
        ploidies = Ploidies(self._stated, contigs, self._runtime)
        count, found = len(self._stated), []
        names, layouts = ByContig({name: name for name in contigs}), dict[bytes, Layout]()
        for number, (chrom, bases) in enumerate(wanted):
            name = names.find(chrom) or chrom
            contig = contigs.get(name) or _Contig(Tally.empty(count))
            haploid = ploidies.haploid_on(name, contig.total)
            if haploid.tobytes() not in layouts:
                samples = Samples(tuple(ploidies.samples(haploid, ploidies.has_phase())))
                layouts[haploid.tobytes()] = Layout(samples, np.arange(count), count)
            is_region = number < len(regions)
            blocks = [
                (block if is_region else attrs.evolve(block, probabilities=None)).take(rows)
                for block in contig.snps
                if len(rows := np.flatnonzero(bases.contains(block.positions)))
            ]
            span = regions[number] if is_region else Span(chrom)
            genotypes = _genotypes(span, blocks, layouts[haploid.tobytes()])
            with suppress(ShicError):  # A doubtful map matters only to those who ask for it.
                genotypes = attrs.evolve(genotypes, genetic_map=self._dataset.genetic_map(chrom))
            found.append(genotypes)
        return found

    def _contigs(self, bases: Bases, probable: Bases) -> dict[str, _Contig]:
        contigs: dict[str, _Contig] = {}
        evidence = Evidence()
        for selection in self._selections:
            try:
                found = list(self._snps(selection, bases, probable))
            except UnusableIndex as reason:
                member = attrs.evolve(selection.member, use_index=False)
                found = list(self._snps(attrs.evolve(selection, member=member), bases, probable))
                self._runtime.tell(reason.note(member.name))
            for snps, tally, signs in found:
                contig = contigs.setdefault(snps.chrom, _Contig(Tally.empty(len(tally.diploid))))
                contig.total += tally
                contig.snps += [snps] if len(snps) else []
                evidence.update(signs)
        names = [one.name for one in self._stated]
        check_calls(str(self._dataset), evidence, names, self._runtime)
        for chrom, contig in contigs.items():
            contig.snps.sort(key=lambda block: block.positions[0])
            if any(b.positions[0] <= a.positions[-1] for a, b in pairwise(contig.snps)):
                raise ShicError(f"{self._dataset} overlap on {chrom}. Give each file once.")
        return contigs

    def _snps(
        self, selection: Selection, bases: Bases, probable: Bases
    ) -> Iterator[tuple[Records, Tally, Evidence]]:
        for part in selection.member.parts(bases):
            for records in selection.records(part, probable=probable):
                wanted = records.filters == SiteFilter.PASS
                if self._transversions:
                    pairs = np.sort(records.facts["bases"], axis=1).view("S2")[:, 0]
                    wanted &= np.isin(pairs, _TRANSVERSIONS)
                snps = records.take(np.flatnonzero(wanted))
                tally = snps.calls.tally(snps.phase_sets)
                yield attrs.evolve(snps, phase_sets=None), tally, evidence_of(records)


def _united(wanted: Iterable[tuple[str, Intervals]]) -> Bases:
    names: dict[str, str] = {}
    groups = defaultdict(list)
    for chrom, bases in wanted:
        groups[names.setdefault(contig_key(chrom), chrom)].append(bases)
    return ByContig({chrom: Intervals.union_of(group) for chrom, group in groups.items()})


def _genotypes(span: Span, blocks: list[Records], layout: Layout) -> Genotypes:
    chromosomes = layout.samples.chromosomes
    nothing = np.empty((0, -(-chromosomes // 64)), np.uint64)
    arranged = [(nothing, nothing), *(layout.arrange(block.calls) for block in blocks)]
    alleles, called = map(np.concatenate, zip(*arranged, strict=True))
    positions = np.concatenate([np.empty(0, np.int64), *(block.positions for block in blocks)])
    has_probabilities = any(block.probabilities is not None for block in blocks)
    is_open = span.end == Span.OPEN_END
    return Genotypes(
        start=span.start,
        end=int(positions.max(initial=span.start)) + 1 if is_open else span.end,
        positions=positions,
        alleles=alleles,
        called=unless_complete(called, chromosomes),
        samples=layout.samples,
        polarised=False,
        probabilities=Records.joined(blocks).probabilities if has_probabilities else None,
    )


def is_eigenstrat(path: Path) -> bool:
    """Whether `path` is one of EIGENSTRAT's three files, or their common prefix."""
    readers = Registry().all(Reader)
    return any(one.name == "eigenstrat" and one.accepts(Path(path)) for one in readers)
