"""The masks, ancestral sequences and map that go with a VCF, matched to its contigs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genetic_map import GeneticMap
from shic.data.intervals import Intervals
from shic.files.fasta import BASES_AT_ONCE, Fasta, agreed_bases, is_fasta
from shic.files.options import ReadOptions
from shic.files.spans import ByContig, Span, some_of
from shic.files.spool import Spool, StoredArray
from shic.files.tables.bed import read_bed_intervals
from shic.files.tables.maps import read_genetic_map
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime

_MAP_COVERAGE = 0.8
_LEFT_OUT = "They are left out as inaccessible."
_SAME_BUILD = "Give a file for the same assembly."


@attrs.frozen(eq=False)
class Annotation:
    """What the side files say of one contig."""

    accessible: Intervals
    ancestors: list[StoredArray] | None
    """None unless ancestral bases come from FASTA files."""
    genetic_map: GeneticMap | None
    length: int | None

    def ancestral(self, positions: NDArray[np.int64]) -> NDArray[np.uint8]:
        if not self.ancestors:
            return np.zeros(len(positions), np.uint8)
        return agreed_bases(self.ancestors, positions)

    def with_ancestral(self) -> Intervals:
        """The accessible bases whose ancestral state is known."""
        if self.ancestors is None:
            return self.accessible
        if not (self.ancestors and self.accessible.total):
            return Intervals.of([], [])
        last = min(self.accessible.ends[-1], *(sequence.shape[0] for sequence in self.ancestors))
        return Intervals.union_of(
            self._known(self.ancestors, start, min(start + BASES_AT_ONCE, last))
            for start in range(self.accessible.starts[0], last, BASES_AT_ONCE)
        )

    def _known(self, ancestors: list[StoredArray], start: int, end: int) -> Intervals:
        known = Intervals.from_flags(agreed_bases(ancestors, slice(start, end)) > 0, start)
        return known.intersect(self.accessible.clip(start, end))


def read_masks(paths: Iterable[Path]) -> ByContig[Intervals]:
    """The bases that pass all of the BED and FASTA masks, on each contig that all of them have."""
    first, *others = (
        Fasta(p).accessible() if is_fasta(p) else read_bed_intervals(p) for p in paths
    )
    for other in others:
        both = ((name, bases, other.find(name)) for name, bases in first.items())
        first = ByContig({name: bases.intersect(more) for name, bases, more in both if more})
    return first


class SideFiles:
    """Tables are read at once, to find mistakes early. Sequences wait for the VCF's contigs."""

    def __init__(self, options: ReadOptions, runtime: Runtime) -> None:
        self._options, self._runtime = options, runtime
        self._fasta_masks = [path for path in options.mask if is_fasta(path)]
        self._masks = {p: read_bed_intervals(p) for p in options.mask if p not in self._fasta_masks}
        self._excluded = (
            read_bed_intervals(options.exclude, excluding=True) if options.exclude else ByContig()
        )
        self._maps = read_genetic_map(options.map) if options.map else ByContig()
        given = options.outgroup if options.ancestral is None else (options.ancestral,)
        self.ancestral_paths = () if options.folded else given
        for path in self.ancestral_paths:
            if not is_fasta(path):
                raise ShicError(f"{path} is not a FASTA file. Give one, in the VCF's coordinates.")
        self._ancestors: list[ByContig[StoredArray]] = []
        self._lengths: dict[str, int] = {}

    def match(self, spans: Mapping[str, Span], lengths: Mapping[str, int], spool: Spool) -> None:
        """Read what concerns these contigs, and say if a file does not fit them."""
        self._lengths = {
            name: n for name, n in lengths.items() if name in spans and n >= spans[name].end
        }
        for path, mask in self._masks.items():
            self._check_contigs(path, mask, mask, spans, _LEFT_OUT)
        for path in self._fasta_masks:
            fasta = Fasta(path, spans)
            self._masks[path] = fasta.accessible()
            self._check_fasta(fasta, spans, _LEFT_OUT)
            if not any(intervals.total for intervals in self._masks[path].values()):
                raise ShicError(f"No base passes {path}. Write accessible bases as P or as ACGT.")
        for path in self.ancestral_paths:
            fasta = Fasta(path, spans)
            self._ancestors.append(fasta.bases(spool))
            alone = len(self.ancestral_paths) == 1
            self._check_fasta(fasta, spans, _LEFT_OUT if alone else "Only the other one is used.")
        if self._options.exclude and all(self._excluded.find(name) is None for name in spans):
            self._runtime.warn(
                "contigs_absent",
                f"{self._options.exclude.name} excludes nothing: it has {some_of(self._excluded)}, "
                f"and the VCF has {some_of(spans)}.",
            )
        if self._options.map:
            self._check_map(self._options.map, spans)

    def annotation(self, name: str, region: Span) -> Annotation:
        length = self._lengths.get(name)
        accessible = Intervals.of(region.start, min(region.end, length or region.end))
        for mask in self._masks.values():
            accessible = accessible.intersect(mask.find(name) or Intervals.of([], []))
        if excluded := self._excluded.find(name):
            accessible = accessible.without(excluded)
        ancestors = [found for each in self._ancestors if (found := each.find(name))]
        return Annotation(
            accessible, ancestors if self._ancestors else None, self._maps.find(name), length
        )

    def _check_contigs(
        self,
        path: Path,
        found: ByContig[Any],
        names: Iterable[str],
        spans: Mapping[str, Span],
        effect: str,
    ) -> None:
        absent = [name for name in spans if found.find(name) is None]
        if len(absent) == len(spans):
            raise ShicError(
                f"{path} has none of the VCF's contigs ({some_of(spans)}). It has "
                f"{some_of(names)}. Give the file for these contigs, or rename them."
            )
        if absent:
            self._runtime.warn(
                "contigs_absent",
                f"{path.name} lacks {len(absent):,} of the VCF's contigs ({some_of(absent)}). "
                f"{effect}",
            )

    def _check_fasta(self, fasta: Fasta, spans: Mapping[str, Span], effect: str) -> None:
        self._check_contigs(fasta.path, fasta.lengths, fasta.names, spans, effect)
        differing = []
        for name, span in spans.items():
            length = fasta.lengths.find(name)
            if length is not None and length < span.end:
                raise ShicError(
                    f"{name} has {length:,} bases in {fasta.path}, but the VCF has a record at "
                    f"{span.end:,}. The file is cut off, or for another assembly. {_SAME_BUILD}"
                )
            if length is not None and self._lengths.setdefault(name, length) != length:
                differing.append(f"{name}: {length:,} against {self._lengths[name]:,}")
        if differing:
            self._runtime.warn(
                "contig_lengths",
                f"Contigs have other lengths in {fasta.path.name} than elsewhere "
                f"({some_of(differing)}). Check that all files are for one assembly.",
            )

    def _check_map(self, path: Path, spans: Mapping[str, Span]) -> None:
        if "" in self._maps and len(spans) > 1:
            raise ShicError(
                f"{path} names no chromosome, and the VCF has {len(spans):,}. Add a chromosome "
                "column, or choose one with --region."
            )
        self._check_contigs(path, self._maps, self._maps, spans, "They get a uniform rate.")
        short = []
        for name, span in spans.items():
            if genetic_map := self._maps.find(name):
                first, last = np.clip(genetic_map.positions[[0, -1]], span.start, span.end)
                if last - first < _MAP_COVERAGE * (span.end - span.start):
                    short.append(f"{(last - first) / (span.end - span.start):.0%} of {name}")
        if short:
            self._runtime.warn(
                "map_coverage",
                f"{path.name} covers only part of the records ({some_of(short)}). The rest gets "
                "the map's mean rate. Check that the map is for the VCF's assembly.",
            )
