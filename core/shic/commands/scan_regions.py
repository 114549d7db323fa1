"""The view of any region of a finished scan, whose genotypes are read again."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import attrs
import numpy as np

from shic.commands.population_runtime import UnheardRuntime
from shic.commands.scan_results import Scanned
from shic.data.genotypes import Samples
from shic.features.hypotheses import FLANK, REACH
from shic.features.tiling import TiledContig
from shic.files import ByContig, Contig, Genome, Span, read_genomes
from shic.scanning.favoured import Favoured
from shic.scanning.locus_view import LocusView, extent_of, variants_in, within_tiles
from shic.scanning.variants import ranked_in
from shic.scanning.windows import Calls
from shic.utils.errors import ShicError, unknown_name
from shic.utils.runtime import RunOptions


def region_view(scanned: Scanned, region: str) -> LocusView:
    """With the variants of the best candidate there, or else as if the region held a sweep."""
    calls, tiled, span = _scanned_part(scanned, region)
    flank = FLANK * calls.model.features.subwindow_length
    with _read_again(scanned, tiled.contig, span.start - flank, span.end + flank) as genome:
        (contig,) = genome.contigs
        live = attrs.evolve(tiled, contig=contig)
        if _layout(contig) == _layout(tiled.contig):
            for rank, one in enumerate(scanned.candidates, start=1):
                if one.tiled is tiled and len(variants_in(one.favoured, span)):
                    return scanned.viewer.of_span(live, span, one.favoured, extent_of(one, rank))
        supposed = _supposed(genome, live, calls, span, scanned.options.unlisted_share)
        return scanned.viewer.of_span(live, span, supposed, None)


def _scanned_part(scanned: Scanned, region: str) -> tuple[Calls, TiledContig, Span]:
    contigs = ByContig(
        {one.contig.name: (calls, one) for calls in scanned.groups for one in calls.tiling.contigs}
    )
    asked = Span(region) if region in contigs else Span.parse(region)
    if (found := contigs.find(asked.chrom)) is None:
        raise unknown_name("scanned contig", asked.chrom, contigs)
    calls, tiled = found
    span = within_tiles(asked, calls.tiling, tiled)
    if span.end <= span.start:
        whole = within_tiles(Span(asked.chrom), calls.tiling, tiled)
        raise ShicError(
            f"The region '{region}' was not scanned. Give a part of "
            f"{whole.chrom}:{whole.start + 1:,}-{whole.end:,}."
        )
    return calls, tiled, span


@contextmanager
def _read_again(scanned: Scanned, contig: Contig, start: int, end: int) -> Iterator[Genome]:
    """What the scan decided from all the data is not decided anew from this part."""
    populations, reading = _samples_of(contig), scanned.options.reading
    is_pseudo_haploid = all(
        one.ploidy == 1 and not one.phased for each in populations for one in each.individuals
    )
    reading = attrs.evolve(
        reading,
        region=f"{contig.name}:{max(start, contig.start) + 1}-{min(end, contig.end)}",
        folded=not contig.polarised,
        records="all-sites" if scanned.all_sites else "variants",
        ploidy="pseudo-haploid" if is_pseudo_haploid else reading.ploidy,
    )
    with (
        UnheardRuntime(RunOptions(jobs=1, quiet=True)) as runtime,
        read_genomes(scanned.options.vcf, reading, runtime, lists_variants=True) as genomes,
    ):
        genome = next(genomes)
        read = {one.name for each in _samples_of(genome.contigs[0]) for one in each.individuals}
        names = ([one.name for one in each.individuals if one.name in read] for each in populations)
        yield genome.of_individuals(*names).with_phase_in([one.phased for one in populations])


def _samples_of(contig: Contig) -> list[Samples]:
    return [one.samples for one in contig.populations or (contig,)]


def _layout(contig: Contig) -> list[list[int]]:
    """A candidate's variants fit these genotypes only if their chromosomes are the same."""
    return [one.ploidies.tolist() for one in _samples_of(contig)]


def _supposed(
    genome: Genome, tiled: TiledContig, calls: Calls, span: Span, unlisted_share: float
) -> Favoured | None:
    """The variants around the region's best subwindow. None if no subwindow has a call."""
    tiling, length = calls.tiling, calls.model.features.subwindow_length
    is_inside = (tiling.starts < span.end) & (tiling.ends > span.start)
    rows = np.flatnonzero(is_inside & (tiling.chroms == span.chrom) & calls.called)
    if not len(rows):
        return None
    middle = tiling.starts[rows[calls.p_values[rows].argmin()]] + length / 2
    start, end = max(middle - REACH * length, span.start), min(middle + REACH * length, span.end)
    return ranked_in(
        genome.listed(tiled.contig, int(start), int(end)), tiled, calls.model, unlisted_share
    )
