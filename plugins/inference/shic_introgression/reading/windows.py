"""The regions to search, and the genotypes and map of each one with its flanks."""

from __future__ import annotations

from pathlib import Path

import attrs
import numpy as np

from shic import GeneticMap, Genotypes, Sample, Samples, ShicError, parse_options
from shic.files import (
    ByContig,
    Span,
    is_eigenstrat,
    read_all_populations,
    read_bed,
    read_genetic_map,
    read_populations,
)
from shic_introgression.model.grid import Grid
from shic_introgression.options import DATA, TimingOptions


def parse_site(text: str) -> tuple[str, int]:
    chrom, _, position = text.strip().rpartition(":")
    return chrom, parse_options(position, int)


@attrs.frozen
class Maps:
    rate: float | None
    by_contig: ByContig[GeneticMap] | None

    @classmethod
    def of(cls, options: TimingOptions) -> Maps:
        if options.map:
            return cls(None, read_genetic_map(options.map))
        if options.recombination_rate or (
            not options.input.is_dir() and is_eigenstrat(options.input)
        ):
            return cls(options.recombination_rate, None)
        raise ShicError(
            "Times are read from genetic distances. Give a map or a recombination_rate."
        )

    def on(self, chrom: str, own: GeneticMap | None = None) -> GeneticMap | None:
        """`own` is the map that came with the genotypes."""
        if self.rate:
            return GeneticMap.uniform(self.rate, 2**40)
        if self.by_contig is not None:
            lone = not chrom and len(self.by_contig) == 1
            own = next(iter(self.by_contig.values())) if lone else self.by_contig.find(chrom)
        return own if own is not None and own.total > 0 else None


def _spans(options: TimingOptions) -> list[Span]:
    """Where to seek the site. With no contig named, the input's own contigs are taken."""
    if options.site is not None:
        chrom, position = parse_site(options.site)
        return [Span(chrom, position - 1, position)]
    if options.region is not None:
        return [Span.parse(options.region)]
    if options.regions is not None:
        shipped = options.regions.name.lower() == "table-s2" and not options.regions.exists()
        return read_bed(DATA / "table-s2.bed" if shipped else options.regions)
    return [Span("")]


def read_windows(
    options: TimingOptions, individuals: tuple[Sample, ...], grid: Grid, neutral_spans: list[Span]
) -> tuple[list[Span], list[Genotypes], list[Genotypes]]:
    """The regions, each one's genotypes with their flanks and map, and the neutral genotypes."""

    def read(path: Path, spans: list[Span]) -> list[Genotypes]:
        if not spans:
            return []
        found = read_populations(path, individuals, spans, options.transversions)
        samples = _with_single_reads(found[0].samples, individuals)
        return [attrs.evolve(one, samples=samples) for one in found]

    maps, spans = Maps.of(options), _spans(options)
    if not spans[0].chrom:
        spans = _on_own_contigs(spans[0], options, individuals, neutral_spans)
    own: list[GeneticMap | None] = [None] * len(spans)
    if not options.map and not options.recombination_rate:
        own = [genotypes.genetic_map for genotypes in read(options.input, spans)]
    curves = [maps.on(span.chrom, curve) for span, curve in zip(spans, own, strict=True)]
    flanked = [_flanked(span, curve, grid.flank) for span, curve in zip(spans, curves, strict=True)]
    if options.neutral_input:
        found = read(options.input, flanked) + read(options.neutral_input, neutral_spans)
    else:
        found = read(options.input, flanked + neutral_spans)
    windows = [
        attrs.evolve(one, genetic_map=curve) for one, curve in zip(found, curves, strict=False)
    ]
    spans = [_within(span, window) for span, window in zip(spans, windows, strict=True)]
    return spans, windows, found[len(spans) :]


def _with_single_reads(found: Samples, stated: tuple[Sample, ...]) -> Samples:
    """In a diploid species, one allele for an ancient individual is a read and not a haplotype."""
    if found.ploidies.max() == 1:
        return found
    return Samples(
        tuple(
            attrs.evolve(one, phased=False)
            if one.age and one.ploidy == 1 and not row.ploidy
            else one
            for one, row in zip(found.individuals, stated, strict=True)
        )
    )


def _on_own_contigs(
    span: Span, options: TimingOptions, individuals: tuple[Sample, ...], neutral_spans: list[Span]
) -> list[Span]:
    """`span` on each contig that has data there, apart from neutral ones if any other does."""
    contigs = read_all_populations(options.input, individuals, options.transversions)
    if options.site is not None:
        exact = [name for name, found in contigs.items() if span.start in found.positions]
        names = exact or list(contigs)
        if len(names) != 1:
            raise ShicError(
                f"{len(exact)} of the {len(contigs):,} contigs of {options.input} have a SNP at "
                f"position {span.end:,}. Write the site as CHROM:POS."
            )
    else:
        neutral = {one.chrom for one in neutral_spans}
        names = [name for name in contigs if name not in neutral] or list(contigs)
    if not names:
        raise ShicError(f"{options.input} has no records. Check that it is the right file.")
    return [attrs.evolve(span, chrom=name) for name in names]


def _flanked(span: Span, curve: GeneticMap | None, flank: float) -> Span:
    if curve is None:
        return span

    def position_at(morgans: float) -> float:
        beyond = morgans - np.clip(morgans, curve.morgans[0], curve.morgans[-1])
        return np.interp(morgans, curve.morgans, curve.positions) + beyond / curve.mean_rate

    start, end = map(position_at, curve.at([span.start, span.end]) + np.array([-flank, flank]))
    return Span(span.chrom, max(0, int(start)), min(Span.OPEN_END, int(end) + 1))


def _within(span: Span, window: Genotypes) -> Span:
    """Named, and with an open end closed at the last SNP."""
    if span.end == Span.OPEN_END and len(window):
        first, last = window.positions[[0, -1]].tolist()
        span = attrs.evolve(span, start=max(span.start, first), end=max(last, span.start) + 1)
    place = f"{span.start + 1}" + (f"-{span.end}" if span.end - span.start > 1 else "")
    return attrs.evolve(span, name=span.name or f"{span.chrom}:{place}")
