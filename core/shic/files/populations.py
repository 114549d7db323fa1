"""Regions of a VCF or EIGENSTRAT data set in memory, for samples of several kinds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.base.errors import ShicError, unknown_name
from shic.data.genetic_map import GeneticMap
from shic.data.genotypes import Genotypes, Sample, Samples, count_bits
from shic.files.calls import Calls, Layout, Tally, unless_complete
from shic.files.eigenstrat import Eigenstrat, is_eigenstrat
from shic.files.mode import FEW_UNPHASED_CALLS
from shic.files.probabilities import genotype_probabilities
from shic.files.records import Decoder, Fate
from shic.files.spans import Span, contig_key, some_of
from shic.files.streams import expecting_text
from shic.files.vcf import Run, VcfFile
from shic.files.vcf_index import Index, UnusableIndex, queried_runs

_TRANSVERSIONS = [b"AC", b"AT", b"CG", b"GT"]
# The heterozygous calls that a sample must lack to be pseudo-haploid among diploids. A living
# one is more likely to carry two copies of a swept haplotype.
_LACKING_IF_ANCIENT, _LACKING_IF_LIVING = 20, 300


@attrs.frozen(eq=False)
class _Snps:
    """Some of one region's SNPs, with the individuals in file order."""

    positions: NDArray[np.int64]
    calls: Calls
    probabilities: NDArray[np.float32] | None = None
    genetic_map: GeneticMap | None = None


_Regions = list[tuple[Span, list[_Snps]]]


def read_populations(
    path: Path,
    individuals: Sequence[Sample],
    regions: Sequence[Span],
    transversions: bool = False,
    min_depth: int | None = None,
    min_quality: float = 0.0,
) -> list[Genotypes]:
    """Each region's two-allele SNPs, varying or not, with ALT as the set allele.

    Where an individual's ploidy is 0, its calls decide. It is phased only if its calls are.
    """
    reader = _Reader(Path(path), individuals, transversions, min_depth, min_quality)
    return [genotypes for _, genotypes in reader.read(regions)]


def read_all_populations(
    path: Path,
    individuals: Sequence[Sample],
    transversions: bool = False,
    min_depth: int | None = None,
    min_quality: float = 0.0,
) -> dict[str, Genotypes]:
    """As `read_populations`, for every contig of the file."""
    return dict(_Reader(Path(path), individuals, transversions, min_depth, min_quality).read(None))


@attrs.frozen
class _Reader:
    path: Path
    individuals: Sequence[Sample]
    transversions: bool
    min_depth: int | None
    min_quality: float

    def read(self, regions: Sequence[Span] | None) -> list[tuple[str, Genotypes]]:
        read = self._read_eigenstrat if is_eigenstrat(self.path) else self._read_vcf
        with expecting_text(self.path):
            names, found = read(regions)
        place_of = {name: place for place, name in enumerate(names)}
        places = np.array([place_of[sample.name] for sample in self.individuals])
        parts = [part for _, group in found for part in group]
        layout = Layout(_settle(self.individuals, places, parts, len(names)), places, len(names))
        return [(span.chrom, _genotypes(span, group, layout)) for span, group in found]

    def _chosen(self, present: Sequence[str]) -> list[str]:
        known = set(present)
        absent = [sample.name for sample in self.individuals if sample.name not in known]
        if absent:
            others = f" Also absent: {some_of(absent[1:])}." if absent[1:] else ""
            raise ShicError(f"{self.path}: {unknown_name('sample', absent[0], present)}{others}")
        return list(dict.fromkeys(sample.name for sample in self.individuals))

    def _wanted(self, bases: NDArray[np.uint8]) -> NDArray[np.bool_]:
        if not self.transversions:
            return np.ones(len(bases), bool)
        return np.isin(np.sort(bases, axis=1).view("S2")[:, 0], _TRANSVERSIONS)

    def _read_eigenstrat(self, regions: Sequence[Span] | None) -> tuple[list[str], _Regions]:
        data = Eigenstrat(self.path)
        names = self._chosen(data.samples)
        spans = [Span(name) for name in data.rows] if regions is None else regions
        usable = self._wanted(data.bases) & ~data.is_indel
        chosen, maps = [], []
        for span in spans:
            rows = data.rows.find(span.chrom)
            if rows is None:
                raise unknown_name("contig", span.chrom, data.rows)
            maps.append(data.genetic_map(rows))
            rows = rows[slice(*np.searchsorted(data.positions[rows], (span.start, span.end)))]
            chosen.append(rows[usable[rows]])
        every_row = np.unique(np.concatenate([np.empty(0, np.int64), *chosen]))
        column_of = {name: column for column, name in enumerate(data.samples)}
        calls = data.calls(every_row, [column_of[name] for name in names])
        return names, [
            (
                span,
                [
                    _Snps(
                        data.positions[rows], calls.take(every_row.searchsorted(rows)), None, curve
                    )
                ],
            )
            for span, rows, curve in zip(spans, chosen, maps, strict=True)
        ]

    def _read_vcf(self, regions: Sequence[Span] | None) -> tuple[list[str], _Regions]:
        vcf = VcfFile.inspect(self.path)
        vcf = vcf.choose(self._chosen(vcf.samples))
        try:
            index = None if regions is None else Index.beside(vcf)
            if regions is not None and index is not None:
                return vcf.samples, self._collect(vcf, regions, _indexed(vcf, index, regions))
        except UnusableIndex:
            pass
        spans = list(regions or ())
        return vcf.samples, self._collect(vcf, spans, _streamed(vcf, spans, regions is None))

    def _collect(
        self, vcf: VcfFile, spans: Sequence[Span], runs: Iterable[tuple[int, Run]]
    ) -> _Regions:
        decoder = Decoder.of(vcf, self.min_depth, self.min_quality)
        parts: dict[int, list[_Snps]] = {}
        for number, run in runs:
            records = decoder.decode(run, keep_invariant=True)
            rows = np.flatnonzero((records.fates == Fate.SNP) & self._wanted(records.bases))
            probabilities = genotype_probabilities(vcf, [run.variants[row] for row in rows])
            snps = _Snps(run.positions[rows], records.calls.take(rows), probabilities)
            parts.setdefault(number, []).append(snps)
        return [(span, parts.get(number, [])) for number, span in enumerate(spans)]


def _indexed(vcf: VcfFile, index: Index, regions: Sequence[Span]) -> Iterator[tuple[int, Run]]:
    _require_contigs(regions, [*index.contigs, *vcf.contigs])
    queries = {n: query for n, query in enumerate(map(index.query, regions)) if query is not None}
    numbers = list(queries)
    for place, run in queried_runs(vcf, index.path, list(queries.values())):
        yield numbers[place], run


def _streamed(vcf: VcfFile, spans: list[Span], everything: bool) -> Iterator[tuple[int, Run]]:
    """Each span's records, with its number. With `everything`, each contig is added to `spans`."""
    numbers: dict[str, list[int]] = {}
    for number, span in enumerate(spans):
        numbers.setdefault(contig_key(span.chrom), []).append(number)
    seen = dict.fromkeys(vcf.contigs)
    for run in vcf.every_run():
        seen[run.chrom] = None
        if everything and contig_key(run.chrom) not in numbers:
            numbers[contig_key(run.chrom)] = [len(spans)]
            spans.append(Span(run.chrom))
        for number in numbers.get(contig_key(run.chrom), ()):
            inside = run.between(spans[number].start, spans[number].end)
            if inside.variants:
                yield number, inside
    _require_contigs(spans, list(seen))


def _require_contigs(regions: Sequence[Span], names: list[str]) -> None:
    """Some regions may be on contigs that the file lacks, and come back empty. Not all."""
    keys = set(map(contig_key, names))
    if regions and not any(contig_key(span.chrom) in keys for span in regions):
        raise unknown_name("contig", regions[0].chrom, dict.fromkeys(names))


def _settle(
    individuals: Sequence[Sample], places: NDArray[np.int64], parts: list[_Snps], count: int
) -> Samples:
    tally = sum((part.calls.tally() for part in parts), Tally.empty(count))
    # A diploid would be heterozygous about as often as two of all the chromosomes differ.
    differences = sites = 0.0
    for part in parts:
        shares = count_bits(part.calls.alleles) / np.maximum(count_bits(part.calls.called), 1)
        differences, sites = (
            differences + float((2 * shares * (1 - shares)).sum()),
            sites + len(shares),
        )
    expected = tally.diploid * differences / max(sites, 1)
    diploid_groups = {
        s.population for s, i in zip(individuals, places, strict=True) if tally.heterozygous[i]
    }

    def settled(sample: Sample, place: int) -> Sample:
        haploid = tally.haploid[place] > tally.diploid[place]
        enough = _LACKING_IF_ANCIENT if sample.age else _LACKING_IF_LIVING
        pseudo_haploid = not tally.heterozygous[place] and (
            expected[place] >= enough or sample.population not in diploid_groups
        )
        ploidy = sample.ploidy or (1 if haploid or pseudo_haploid else 2)
        in_order = tally.unphased[place] <= FEW_UNPHASED_CALLS * tally.heterozygous[place]
        phased = sample.phased and (in_order if ploidy == 2 else haploid)
        return attrs.evolve(sample, ploidy=ploidy, phased=bool(phased))

    return Samples(tuple(map(settled, individuals, places)))


def _genotypes(span: Span, parts: list[_Snps], layout: Layout) -> Genotypes:
    nothing = np.empty((0, -(-2 * layout.individuals // 64)), np.uint64)
    calls = Calls.joined(
        [Calls(layout.individuals, *[nothing] * 4), *(part.calls for part in parts)]
    )
    positions = np.concatenate([np.empty(0, np.int64), *(part.positions for part in parts)])
    given = [part.probabilities for part in parts if part.probabilities is not None]
    probabilities = np.concatenate(given)[:, layout.places] if given else None
    alleles, called = layout.arrange(calls)
    return Genotypes(
        start=span.start,
        end=span.end if span.end < Span.OPEN_END else int(positions.max(initial=span.start)) + 1,
        positions=positions,
        alleles=alleles,
        called=unless_complete(called.copy(), layout.samples.chromosomes),
        samples=layout.samples,
        polarised=False,
        genetic_map=parts[0].genetic_map if parts else None,
        probabilities=None
        if probabilities is None or np.isnan(probabilities).all()
        else probabilities,
    )
