"""All that the view of a locus shows. It is small, and outlasts the genome."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes
from shic.features.tiling import TiledContig, Tiling
from shic.files import Genes, Span
from shic.scanning.candidates import Candidate
from shic.scanning.favoured import Favoured
from shic.scanning.haplotypes import Haplotypes, best_in_each_column, sorted_haplotypes
from shic.training.calibration import Floats
from shic.utils.outputs import Table

_DIVERSITY_BINS, _FINE_BINS = 80, 240
_SNPS_PER_BIN = 10
_LEAST_ACCESSIBLE = 0.2
_MARGIN = 2
"""In subwindows, beyond a candidate and its variants."""
_CM_PER_MB = 1e8


class Steps(NamedTuple):
    edges: NDArray[np.int64]
    values: Floats
    """Between each pair of edges. NaN where unknown."""


class Points(NamedTuple):
    positions: NDArray[np.int64]
    values: Floats


@attrs.frozen(kw_only=True, eq=False)
class LocusView:
    span: Span
    candidate: Span | None
    """Its name is the candidate's rank. Without one, `favoured` supposes a sweep."""
    populations: Sequence[str]
    """The names of the sample and of each reference. The first may be empty."""
    p_values: Steps
    diversity: Sequence[Steps]
    """Of each population."""
    fst: Steps | None
    snp_fst: Points | None
    favoured: Favoured | None
    variants: NDArray[np.int64]
    """The rows of `favoured` that lie in the span, best first."""
    genes: Sequence[Span] | None
    recombination: Steps | None
    """In cM/Mb."""
    masked: Steps
    haplotypes: Sequence[Haplotypes]


@attrs.frozen(eq=False)
class Viewer:
    """What all views of one scan share."""

    windows: Table
    genes: Genes | None
    populations: Sequence[str]

    def of_candidate(self, candidate: Candidate, rank: int) -> LocusView:
        """At least the window around its peak, as far as the contig goes."""
        tiling, features = candidate.calls.tiling, candidate.calls.model.features
        first = tiling.starts[candidate.peak] - features.flank_length
        held = [candidate.start, candidate.end]
        if candidate.favoured:
            held += [candidate.favoured.places.min(), candidate.favoured.places.max()]
        margin = _MARGIN * features.subwindow_length
        start = min(first, min(held) - margin)
        end = max(first + features.window, max(held) + margin)
        span = within_tiles(Span(candidate.chrom, start, end), tiling, candidate.tiled)
        return self.of_span(candidate.tiled, span, candidate.favoured, extent_of(candidate, rank))

    def of_span(
        self, tiled: TiledContig, span: Span, favoured: Favoured | None, candidate: Span | None
    ) -> LocusView:
        snps = tiled.genotypes(span.start, span.end)
        variants = variants_in(favoured, span)
        if favoured and len(variants):
            best = favoured.listed.genotypes.take_from_all(variants[:1])
            allele = int(favoured.allele[variants[0]])
            haplotypes = sorted_haplotypes(snps, int(best.positions[0]), best, allele)
        else:
            centred = candidate or span
            haplotypes = sorted_haplotypes(snps, (centred.start + centred.end) // 2)
        fine = _edges(span, _FINE_BINS)
        coarse = _edges(span, int(np.clip(len(snps) // _SNPS_PER_BIN, 8, _DIVERSITY_BINS)))
        recombination = None
        if snps.genetic_map is not None:
            rates = np.diff(snps.genetic_map.at(fine)) / np.diff(fine)
            recombination = Steps(fine, rates * _CM_PER_MB)
        return LocusView(
            span=span,
            candidate=candidate,
            populations=self.populations,
            p_values=self._subwindows("p_value", span),
            diversity=[_diversity(one, coarse) for one in snps.populations or (snps,)],
            fst=self._subwindows("fst", span) if "fst" in self.windows else None,
            snp_fst=_highest_fst(*snps.populations) if snps.populations else None,
            favoured=favoured,
            variants=variants,
            genes=None if self.genes is None else _genes_in(self.genes, span),
            recombination=recombination,
            masked=Steps(fine, 1 - snps.accessible_counts(fine) / np.diff(fine)),
            haplotypes=haplotypes,
        )

    def _subwindows(self, column: str, span: Span) -> Steps:
        starts, ends = self.windows["start"], self.windows["end"]
        rows = np.flatnonzero((starts < span.end) & (ends > span.start))
        rows = rows[self.windows["chrom"][rows] == span.chrom]
        edges = np.append(starts[rows], ends[rows[-1]]).clip(span.start, span.end)
        return Steps(edges, self.windows[column][rows])


def within_tiles(span: Span, tiling: Tiling, tiled: TiledContig) -> Span:
    """The part that has subwindows. It ends before it starts if there is none."""
    last = tiling.contig_index.searchsorted(tiling.contigs.index(tiled), "right") - 1
    start, end = max(span.start, tiled.starts[0]), min(span.end, tiling.ends[last])
    return Span(tiled.contig.name, int(start), int(end))


def extent_of(candidate: Candidate, rank: int) -> Span:
    return Span(candidate.chrom, candidate.start, candidate.end, str(rank))


def variants_in(favoured: Favoured | None, span: Span) -> NDArray[np.int64]:
    positions = favoured.listed.genotypes.positions if favoured else np.empty(0)
    return np.flatnonzero((positions >= span.start) & (positions < span.end))


def _edges(span: Span, bins: int) -> NDArray[np.int64]:
    return np.unique(np.linspace(span.start, span.end, bins + 1).round().astype(np.int64))


def _unlike_pairs(snps: Genotypes) -> Floats:
    """At each SNP, the share of pairs of chromosomes that differ."""
    frequencies, calls = snps.frequencies(), snps.called_counts()
    return 2 * frequencies * (1 - frequencies) * calls / np.maximum(calls - 1, 1)


def _diversity(snps: Genotypes, edges: NDArray[np.int64]) -> Steps:
    """Per accessible base."""
    totals = np.append(0, np.cumsum(_unlike_pairs(snps)))[snps.positions.searchsorted(edges)]
    bases = snps.accessible_counts(edges)
    known = np.where(bases >= _LEAST_ACCESSIBLE * np.diff(edges), bases, np.nan)
    return Steps(edges, np.diff(totals) / known)


def _highest_fst(sample: Genotypes, *references: Genotypes) -> Points:
    """Hudson's, against the references together, of the SNP that stands out in each column."""
    own, theirs = sample.frequencies(), np.mean([one.frequencies() for one in references], axis=0)
    between = own * (1 - theirs) + theirs * (1 - own)
    within = (_unlike_pairs(sample) + np.mean([*map(_unlike_pairs, references)], axis=0)) / 2
    values = 1 - within / between
    _, rows = best_in_each_column(sample, values)
    return Points(sample.positions[rows], values[rows])


def _genes_in(genes: Genes, span: Span) -> list[Span]:
    if (found := genes.contigs.find(span.chrom)) is None:
        return []
    starts, ends, names = found
    rows = np.flatnonzero((starts < span.end) & (ends > span.start)).tolist()
    return [Span(span.chrom, int(starts[row]), int(ends[row]), names[row]) for row in rows]
