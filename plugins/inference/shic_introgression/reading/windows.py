"""The regions to search, and the genotypes and map of each one with its flanks."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress

import attrs
import numpy as np

from shic import (
    GeneticMap,
    Genotypes,
    Intervals,
    Runtime,
    ShicError,
    parse_options,
)
from shic.files import PopulationFile, Span, contig_key, read_bed, read_bed_intervals
from shic_introgression.errors import Empty, Unusable
from shic_introgression.options import DATA, TimingOptions
from shic_introgression.reading.maps import Maps, with_flanks

_WIDEST_SEARCH = 20
"""In flanks. Every replicate simulates the whole of it."""


@attrs.frozen(eq=False)
class Window:
    searched: Genotypes
    """Where the partition site may lie, with any genotype probabilities."""
    flanked: Genotypes
    """With the flanks and the map."""


def parse_site(text: str) -> tuple[str, int]:
    chrom, _, position = text.strip().rpartition(":")
    with suppress(ShicError):
        if 0 <= (base := parse_options(position, int)) < Span.OPEN_END:
            return chrom, base
    raise ShicError(f"Cannot read the site '{text}'. Write it like 600000 or 1:600000.")


def read_windows(
    options: TimingOptions, file: PopulationFile, flank: float, runtime: Runtime
) -> tuple[list[tuple[Span, Window | Unusable]], list[Genotypes]]:
    """Each region with its genotypes, and the neutral genotypes of each contig."""
    neutral = read_bed_intervals(options.neutral_regions) if options.neutral_regions else {}
    maps = Maps(options, file)
    spans = list(map(_named, _spans(options, file, neutral)))
    windows: dict[Span, Window | Unusable] = {}
    flanked: dict[Span, Span] = {}
    for span in spans:
        try:
            flanked[span] = _flanked(span, maps.on(span.chrom), flank)
        except Unusable as problem:
            windows[span] = problem
    found = _read(file, flanked, neutral, options, runtime) if flanked else []
    for span, searched, wide in zip(flanked, found, found[len(flanked) :], strict=False):
        windows[span] = (
            Window(searched, attrs.evolve(wide, genetic_map=maps.on(span.chrom)))
            if len(wide)
            else Empty(f"The input has no two-allele SNPs near {span.name}. Check the coordinates.")
        )
    return [(span, windows[span]) for span in spans], found[2 * len(flanked) :]


def _spans(options: TimingOptions, file: PopulationFile, neutral: Iterable[str]) -> list[Span]:
    """Where to seek the site."""
    if options.site is not None:
        chrom, position = parse_site(options.site)
        site = Span(chrom, position - 1, position)
        return [site if chrom else _on_its_contig(site, file, options)]
    if options.regions is not None:
        shipped = options.regions.name.lower() == "table-s2" and not options.regions.exists()
        return read_bed(DATA / "table-s2.bed" if shipped else options.regions)
    if options.region is not None:
        span = Span.parse(options.region)
        return [span] if span.end < Span.OPEN_END else _occupied(file, span, options)
    contigs, set_aside = _occupied(file, Span(""), options), set(map(contig_key, neutral))
    return [one for one in contigs if contig_key(one.chrom) not in set_aside] or contigs


def _occupied(file: PopulationFile, within: Span, options: TimingOptions) -> list[Span]:
    if extents := [extent for extent in file.extents(within) if extent.end]:
        return extents
    place = f" in {options.region}" if options.region else ""
    raise ShicError(f"{options.input} has no records{place}. Check that it is the right file.")


def _on_its_contig(site: Span, file: PopulationFile, options: TimingOptions) -> Span:
    contigs = file.extents(site)
    exact = [one for one in contigs if one.end]
    if len(exact or contigs) != 1:
        raise ShicError(
            f"{len(exact)} of the {len(contigs):,} contigs of {options.input} have a record at "
            f"position {site.end:,}. Write the site as CHROM:POS."
        )
    return attrs.evolve(site, chrom=(exact or contigs)[0].chrom)


def _named(span: Span) -> Span:
    place = f"{span.start + 1}" + (f"-{span.end}" if span.end - span.start > 1 else "")
    return attrs.evolve(span, name=span.name or f"{span.chrom}:{place}")


def _flanked(span: Span, genetic_map: GeneticMap, flank: float) -> Span:
    width = float(np.ptp(genetic_map.at([span.start, span.end])))
    if width > _WIDEST_SEARCH * flank:
        raise Unusable(
            f"{span.name} spans {100 * width:.3g} cM, which is too wide to search for one selected "
            f"site. Give a site, or regions of up to {100 * _WIDEST_SEARCH * flank:.2g} cM."
        )
    return with_flanks(span, genetic_map, flank)


def _read(
    file: PopulationFile,
    flanked: Mapping[Span, Span],
    neutral: Mapping[str, Intervals],
    options: TimingOptions,
    runtime: Runtime,
) -> list[Genotypes]:
    """Each region, then each with its flanks, then the neutral contigs, in one pass a file."""
    individuals = file.individuals
    wide = [(span.chrom, Intervals.of(span.start, span.end)) for span in flanked.values()]
    if options.neutral_input:
        neutral_file = PopulationFile(
            options.neutral_input, individuals, options.transversions, runtime
        )
        return file.read([*flanked], wide) + neutral_file.read([], [*neutral.items()])
    return file.read([*flanked], [*wide, *neutral.items()])
