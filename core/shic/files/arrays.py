"""`Genotypes` in memory, as a source."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import attrs
import numpy as np

from shic.data.genetic_map import GeneticMap
from shic.data.genotypes import Genotypes
from shic.data.intervals import Intervals
from shic.files.source import ABSENT, Request, Source, Variants, records_per_block
from shic.utils.errors import ShicError


class ArraySource(Source):
    def __init__(self, contigs: Mapping[str, Genotypes]) -> None:
        self._genotypes = {str(name): one for name, one in contigs.items()}
        kinds = {one.samples for one in contigs.values()}
        if len({tuple(one.name for one in samples.individuals) for samples in kinds}) > 1:
            raise ShicError("The contigs have different samples. Give each the same, in one order.")
        self.samples = next(iter(contigs.values())).samples.individuals
        if len(kinds) > 1:
            self.samples = tuple(attrs.evolve(one, ploidy=0) for one in self.samples)
        self.contigs = list(self._genotypes)
        self.lengths = {name: one.end for name, one in self._genotypes.items()}

    def blocks(self, request: Request) -> Iterator[Variants]:
        step = records_per_block(len(self.samples))
        for chrom, whole in self._genotypes.items():
            rows = request.rows_in(chrom, whole.positions)
            for first in range(0, len(rows), step):
                block = whole.take(rows[first : first + step])
                yield _variants(chrom, block.of_individuals(request.samples.tolist()))

    def accessible(self, chrom: str) -> Intervals | None:
        whole = self._genotypes[chrom]
        if whole.accessible is None and whole.start:
            return Intervals.of(whole.start, whole.end)
        return whole.accessible

    def genetic_map(self, chrom: str) -> GeneticMap | None:
        return self._genotypes[chrom].genetic_map if chrom in self._genotypes else None


def _variants(chrom: str, block: Genotypes) -> Variants:
    samples = block.samples
    ranks = np.arange(samples.ploidies.max())
    present = ranks < samples.ploidies[:, None]
    genotypes = np.full((len(block), *present.shape), ABSENT, np.int8)
    genotypes[:, present] = block.matrix()
    return Variants(
        chrom=chrom,
        positions=block.positions,
        alleles=[("0", "1")] * len(block),
        genotypes=genotypes,
        phased=np.array([one.phased for one in samples.individuals]),
        ancestral=["0"] * len(block) if block.polarised else None,
    )
