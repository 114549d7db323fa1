"""Deciding which of a contig's SNPs are used, and which of its bases are accessible."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Bits, count_bits
from shic.data.intervals import Intervals
from shic.files.calls import Layout, unless_complete
from shic.files.contig import Contig
from shic.files.gather import Batch, Gathered
from shic.files.side_files import Annotation
from shic.files.site_filters import SiteFilter
from shic.files.spool import Spool, StoredArray

DROPPED_IN_A_ROW = 5
"""So many dropped SNPs with no good one between them take their whole stretch with them."""

_KINDS_OF_BASE = "recorded", "invariant", "indels", "unusable"

Built = tuple[Contig, NDArray[np.int64]]
"""A contig, and the number of its records by `SiteFilter`."""


@attrs.frozen(eq=False)
class Draft:
    """A contig as it was read, with all that decides its use."""

    gathered: Gathered
    layout: Layout
    annotation: Annotation


@attrs.frozen(kw_only=True)
class ContigBuilder:
    polarised: bool
    all_sites: bool
    bridged_gap: int
    """In an all-sites file, a run of up to so many bases without a record stays accessible."""
    max_missing: float
    folder: Path

    def build_all(self, task: tuple[int, Sequence[Draft]]) -> list[Built]:
        """The task's number names its scratch files."""
        number, drafts = task
        with (
            Spool(self.folder / f"contigs-{number}") as spool,
            Spool(self.folder / f"called-{number}") as called_spool,
        ):
            return [self._build(draft, spool, called_spool) for draft in drafts]

    def _build(self, draft: Draft, spool: Spool, called_spool: Spool) -> Built:
        samples, annotation = draft.layout.samples, draft.annotation
        alleles_offset, called_offset, is_complete = spool.size, called_spool.size, True
        position_parts, filter_parts, lost_parts = [], [], []
        parts: dict[str, list[Intervals]] = defaultdict(list)
        for batch in draft.gathered.batches():
            batch_filters, alleles, called = self._judge(batch, draft.layout, annotation)
            spool.write(alleles.tobytes())
            called_spool.write(called.tobytes())
            is_complete &= unless_complete(called, samples.chromosomes) is None
            position_parts.append(batch.positions)
            filter_parts.append(batch_filters)
            lost_parts.append(batch.lost_snps)
            for kind in _KINDS_OF_BASE:
                parts[kind].append(getattr(batch, kind))
        if is_complete:
            called_spool.truncate(called_offset)
        positions, filters = np.concatenate(position_parts), np.concatenate(filter_parts)
        lost = np.concatenate(lost_parts)
        bases = {kind: Intervals.union_of(parts.pop(kind)) for kind in _KINDS_OF_BASE}
        accessible = self._accessible(annotation.with_ancestral(), positions, filters, lost, bases)

        counts = np.sum([piece.counts for piece in draft.gathered.pieces], axis=0)
        counts[SiteFilter.PASS] = 0
        counts += np.bincount(filters, minlength=len(SiteFilter))
        rows = np.uint64, (int(counts[SiteFilter.PASS]), alleles.shape[1])
        span, curve = draft.gathered.extent, annotation.genetic_map
        contig = Contig(
            name=span.chrom,
            length=annotation.length,
            start=span.start,
            end=span.end,
            samples=samples,
            polarised=self.polarised,
            records=int(counts.sum()),
            alleles=StoredArray(spool.path, alleles_offset, *rows),
            called=None if is_complete else StoredArray(called_spool.path, called_offset, *rows),
            positions=spool.store_array(positions[filters == SiteFilter.PASS]),
            accessible=spool.store_array((accessible.starts, accessible.ends)),
            recorded=spool.store_array((bases["recorded"].starts, bases["recorded"].ends)),
            map=None if curve is None else spool.store_array((curve.positions, curve.morgans)),
        )
        return contig, counts

    def _judge(
        self, batch: Batch, layout: Layout, annotation: Annotation
    ) -> tuple[NDArray[np.uint8], Bits, Bits]:
        """Each SNP's filter, where a later line overrules an earlier, and the kept SNPs' bits."""
        alleles, called = layout.arrange(batch.calls)
        set_counts, called_counts = count_bits(alleles), count_bits(called)
        filters = np.full(len(batch.positions), SiteFilter.PASS, np.uint8)
        if self.polarised:
            from_fasta = annotation.ancestors is not None
            ancestral = annotation.ancestral(batch.positions) if from_fasta else batch.ancestral
            unset_is_ancestral, set_is_ancestral = np.equal(batch.bases.T, ancestral)
            filters[~(unset_is_ancestral | set_is_ancestral)] = SiteFilter.OTHER_ANCESTRAL
            filters[ancestral == 0] = SiteFilter.NO_ANCESTRAL
            alleles[set_is_ancestral] ^= called[set_is_ancestral]
        filters[(set_counts == 0) | (set_counts == called_counts)] = SiteFilter.INVARIANT
        filters[layout.missing_shares(called) > self.max_missing] = SiteFilter.MISSING
        filters[~annotation.accessible.contains(batch.positions)] = SiteFilter.MASKED
        used = filters == SiteFilter.PASS
        return filters, alleles[used], called[used]

    def _accessible(
        self,
        allowed: Intervals,
        positions: NDArray[np.int64],
        filters: NDArray[np.uint8],
        lost: NDArray[np.int64],
        bases: Mapping[str, Intervals],
    ) -> Intervals:
        """`positions` and `filters` are of the SNPs judged, and `lost` were dropped earlier."""
        used = positions[filters == SiteFilter.PASS]
        invariant = bases["invariant"].union(
            _single_bases(positions[filters == SiteFilter.INVARIANT])
        )
        dropped = positions[filters > SiteFilter.INVARIANT]
        # A split site is lost with any of its varying records, and an indel only if it is alone.
        removed = [
            _single_bases(np.append(dropped, lost)),
            bases["unusable"].union(bases["indels"]).without(invariant),
        ]
        if self.all_sites:
            allowed = allowed.intersect(bases["recorded"].bridged(self.bridged_gap))
            unpolarised = positions[filters >= SiteFilter.NO_ANCESTRAL]
            removed.append(_dense_runs(unpolarised, used, allowed))
        else:
            removed.append(_dense_runs(np.append(dropped, lost), used, allowed))
            all_dropped = np.append(dropped, bases["unusable"].starts)
            removed.append(_dense_runs(all_dropped, np.append(used, invariant.starts), allowed))
        return allowed.without(Intervals.union_of(removed)).union(_single_bases(used))


def _single_bases(positions: NDArray[np.int64]) -> Intervals:
    return Intervals.of(positions, positions + 1)


def _dense_runs(
    dropped: NDArray[np.int64], kept: NDArray[np.int64], allowed: Intervals
) -> Intervals:
    """The stretches of dropped records, which would otherwise look like a loss of diversity."""
    if len(dropped) < DROPPED_IN_A_ROW:
        return Intervals.of([], [])
    dropped = np.unique(dropped[allowed.contains(dropped)])
    kept_before = np.searchsorted(np.sort(kept), dropped)
    _, first, size = np.unique(kept_before, return_index=True, return_counts=True)
    long = size >= DROPPED_IN_A_ROW
    return Intervals.of(dropped[first[long]], dropped[(first + size - 1)[long]] + 1)
