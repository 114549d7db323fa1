"""Regions of a VCF or EIGENSTRAT data set in memory, for samples of several kinds."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shic.data.genetic_map import GeneticMap
from shic.data.genotypes import Genotypes, Sample
from shic.data.intervals import Intervals
from shic.files.calls import Layout, unless_complete
from shic.files.eigenstrat import Eigenstrat, is_eigenstrat
from shic.files.ploidy import settled_samples
from shic.files.snps import Request, Snps, SnpSource
from shic.files.spans import Span, some_of
from shic.files.streams import expecting_text
from shic.files.vcf_snps import VcfSnps
from shic.utils.errors import ShicError, unknown_name


def read_populations(
    path: Path, individuals: Sequence[Sample], regions: Sequence[Span], transversions: bool = False
) -> list[Genotypes]:
    """Each region's two-allele SNPs, varying or not, with ALT as the set allele.

    Where an individual's ploidy is 0, its calls decide. It is phased only if its calls are.
    """
    return PopulationFile(path, individuals, transversions).read(regions)


class PopulationFile:
    """For asking where a file has data, and what its map is, before reading from it."""

    def __init__(
        self, path: Path, individuals: Sequence[Sample], transversions: bool = False
    ) -> None:
        self._path, self._individuals = Path(path), individuals
        kind = Eigenstrat if is_eigenstrat(self._path) else VcfSnps
        with expecting_text(self._path):
            self._source: SnpSource = kind(self._path, transversions)
        self._columns, self._places = np.unique(self._find_individuals(), return_inverse=True)

    def extents(self, within: Span) -> list[Span]:
        """From the first record in `within` to the last, on its contig or else on each."""
        with expecting_text(self._path):
            return self._source.extents(within)

    def genetic_map(self, chrom: str) -> GeneticMap | None:
        return self._source.genetic_map(chrom)

    def read(
        self, regions: Sequence[Span], others: Sequence[tuple[str, Intervals]] = ()
    ) -> list[Genotypes]:
        """As `read_populations`, and then the `others`: bases of contigs, with no probabilities.

        Probabilities take 50 times the memory of calls, and most of the time to read.
        """
        requests = [Request(one.chrom, Intervals.of(one.start, one.end), True) for one in regions]
        requests += [Request(chrom, bases, False) for chrom, bases in others]
        with expecting_text(self._path):
            found = self._source.snps(self._columns.tolist(), requests)
        calls = [block.calls for blocks in found for block in blocks]
        samples = settled_samples(self._individuals, self._places, calls)
        layout = Layout(samples, self._places, len(self._columns))
        spans = [*regions, *(Span(chrom) for chrom, _ in others)]
        return [self._genotypes(*both, layout) for both in zip(spans, found, strict=True)]

    def _find_individuals(self) -> list[int]:
        present = self._source.samples
        column_of = {name: column for column, name in enumerate(present)}
        if absent := [one.name for one in self._individuals if one.name not in column_of]:
            others = f" Also absent: {some_of(absent[1:])}." if absent[1:] else ""
            raise ShicError(f"{self._path}: {unknown_name('sample', absent[0], present)}{others}")
        return [column_of[one.name] for one in self._individuals]

    def _genotypes(self, span: Span, blocks: list[Snps], layout: Layout) -> Genotypes:
        chromosomes = layout.samples.chromosomes
        nothing = np.empty((0, -(-chromosomes // 64)), np.uint64)
        arranged = [(nothing, nothing), *(layout.arrange(block.calls) for block in blocks)]
        alleles, called = map(np.concatenate, zip(*arranged, strict=True))
        positions = np.concatenate([np.empty(0, np.int64), *(block.positions for block in blocks)])
        given = [
            one.probabilities[:, layout.places] for one in blocks if one.probabilities is not None
        ]
        is_open = span.end == Span.OPEN_END
        return Genotypes(
            start=span.start,
            end=int(positions.max(initial=span.start)) + 1 if is_open else span.end,
            positions=positions,
            alleles=alleles,
            called=unless_complete(called, chromosomes),
            samples=layout.samples,
            polarised=False,
            genetic_map=self.genetic_map(span.chrom),
            probabilities=None
            if all(np.isnan(one).all() for one in given)
            else np.concatenate(given),
        )
