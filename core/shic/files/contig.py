"""One contig of a genome that has been read. Its SNPs stay on disk until they are asked for."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

from shic.data.genetic_map import GeneticMap
from shic.data.genotypes import Genotypes, Samples, pack_bits
from shic.data.intervals import Intervals
from shic.files.calls import unless_complete
from shic.files.spans import Span
from shic.files.spool import Spool, StoredArray
from shic.utils.errors import unknown_name

_CALLS_AT_ONCE = 20_000_000


@attrs.frozen(kw_only=True, eq=False)
class Contig:
    """Small enough to send to a local worker, and usable until its genome is closed."""

    name: str
    length: int | None
    start: int
    """With `end`, the span from the first record to the last."""
    end: int
    samples: Samples
    polarised: bool
    records: int
    _positions: StoredArray
    _alleles: StoredArray
    _called: StoredArray | None
    _accessible: StoredArray
    _recorded: StoredArray
    _map: StoredArray | None
    populations: tuple[Contig, ...] = ()
    """With references: this sample and then each of them, at every SNP that varies among all."""

    @property
    def snps(self) -> int:
        return self._positions.shape[0]

    @property
    def genetic_map(self) -> GeneticMap | None:
        return None if self._map is None else GeneticMap(*self._map.mapped())

    def genotypes(self, start: int, end: int) -> Genotypes:
        """The segregating SNPs from `start` to `end`."""
        positions = self._positions.mapped()
        rows = slice(*np.searchsorted(positions, (start, end)))
        called = None
        if self._called is not None:
            called = unless_complete(self._called.mapped()[rows].copy(), self.samples.chromosomes)
        return Genotypes(
            start=start,
            end=end,
            positions=positions[rows].copy(),
            alleles=self._alleles.mapped()[rows].copy(),
            called=called,
            samples=self.samples,
            polarised=self.polarised,
            accessible=self.accessible(start, end),
            genetic_map=self.genetic_map,
            populations=_comparable([one.genotypes(start, end) for one in self.populations]),
        )

    def of_individuals(
        self, names: Sequence[str], spool: Spool, called_spool: Spool, keeps_fixed: bool = False
    ) -> Contig:
        """These samples, in this order, with no references. By default only their own SNPs."""
        alone = attrs.evolve(self, populations=())
        places = {one.name: place for place, one in enumerate(self.samples.individuals)}
        for name in names:
            if name not in places:
                raise unknown_name("sample", name, places)
        chosen = [places[name] for name in names]
        step = max(1, _CALLS_AT_ONCE // self.samples.chromosomes)
        edges = [0, *self._positions.mapped()[step::step].tolist(), Span.OPEN_END]
        offsets, positions = (spool.size, called_spool.size), []
        for start, end in pairwise(edges):
            part = alone.genotypes(start, end).of_individuals(chosen)
            part = part if keeps_fixed else part.segregating()
            positions.append(part.positions)
            spool.write(part.alleles.tobytes())
            if self._called is not None:
                called_spool.write(pack_bits(part.matrix() >= 0).tobytes())
        rows = np.uint64, (sum(map(len, positions)), part.alleles.shape[1])
        return attrs.evolve(
            alone,
            samples=part.samples,
            alleles=StoredArray(spool.path, offsets[0], *rows),
            called=self._called and StoredArray(called_spool.path, offsets[1], *rows),
            positions=spool.store_array(np.concatenate(positions)),
        )

    def compared(
        self, populations: Sequence[Sequence[str]], spool: Spool, called_spool: Spool
    ) -> Contig:
        """The first of these lists of samples, with the others as its references."""
        sources = self.populations or (self,) * len(populations)
        own = sources[0].of_individuals(populations[0], spool, called_spool)
        if len(populations) == 1:
            return own
        parts = (
            source.of_individuals(names, spool, called_spool, keeps_fixed=True)
            for source, names in zip(sources, populations, strict=True)
        )
        return attrs.evolve(own, populations=tuple(parts))

    def with_phase_in(self, keeps: Sequence[bool]) -> Contig:
        """`keeps` is for this sample and then each reference. The others lose their phase."""
        own = self.samples if keeps[0] else _unphased(self.samples)
        parts = (
            one.with_phase_in([keep]) for one, keep in zip(self.populations, keeps, strict=False)
        )
        return attrs.evolve(self, samples=own, populations=tuple(parts))

    def accessible(self, start: int, end: int) -> Intervals:
        return Intervals(*self._accessible.mapped()).clip(start, end)

    def accessible_counts(self, edges: ArrayLike) -> NDArray[np.int64]:
        """The accessible bases between each pair of neighbouring edges."""
        points = np.asarray(edges, np.int64)
        start, end = int(points.min(initial=Span.OPEN_END)), int(points.max(initial=0))
        return self.accessible(start, end).counts(points)

    def empty_stretches(self, min_length: int) -> Intervals:
        """The runs of at least `min_length` bases without a record. The last has no end."""
        starts, ends = self._recorded.mapped()
        first, last = np.append(0, ends), np.append(starts, Span.OPEN_END)
        long = last - first >= min_length
        return Intervals.of(first[long], last[long])


def _comparable(populations: list[Genotypes]) -> tuple[Genotypes, ...]:
    """As in simulations, at the SNPs that vary among them and have a call in each.

    Others remain where more samples were read than these.
    """
    if not populations:
        return ()
    copies = np.sum([one.allele_counts() for one in populations], axis=0)
    calls = np.array([one.called_counts() for one in populations])
    kept = (copies > 0) & (copies < calls.sum(axis=0)) & calls.all(axis=0)
    return tuple(populations if kept.all() else (one.take(kept) for one in populations))


def _unphased(samples: Samples) -> Samples:
    """A haploid has no phase to lose."""
    return Samples(
        tuple(
            attrs.evolve(one, phased=False) if one.ploidy > 1 else one
            for one in samples.individuals
        )
    )
