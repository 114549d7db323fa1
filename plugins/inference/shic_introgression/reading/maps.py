"""Genetic distances: from a rate, a map, or the genotypes' own file."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from shic import GeneticMap, ShicError
from shic.files import ByContig, PopulationFile, Span, read_genetic_map
from shic_introgression.errors import Unusable
from shic_introgression.options import TimingOptions

_ANY_LENGTH = 2**40


class Maps:
    def __init__(self, options: TimingOptions, file: PopulationFile | None = None) -> None:
        self._find: Callable[[str], GeneticMap | None]
        if options.recombination_rate:
            uniform = GeneticMap.uniform(options.recombination_rate, _ANY_LENGTH)
            self._find = lambda chrom: uniform
        elif options.map:
            self._find = partial(_find_in, read_genetic_map(options.map))
        elif file and file.has_genetic_map:
            self._find = file.genetic_map
        else:
            raise ShicError(
                "Times are read from genetic distances. Give a map (--map) or --recombination-rate."
            )

    def on(self, chrom: str) -> GeneticMap:
        found = self._find(chrom)
        if found is None:
            raise Unusable(
                f"There are no genetic distances for the contig '{chrom}'. Give a map that covers "
                "it, or --recombination-rate."
            )
        return found


def _find_in(maps: ByContig[GeneticMap], chrom: str) -> GeneticMap | None:
    """A folder of counts need not name its contig."""
    return next(iter(maps.values())) if not chrom and len(maps) == 1 else maps.find(chrom)


def with_flanks(span: Span, genetic_map: GeneticMap, flank: float) -> Span:
    """`flank` is in Morgans. Past its ends, the map goes on at its mean rate."""
    morgans = genetic_map.at([span.start, span.end]) + np.array([-flank, flank])
    beyond = morgans - np.clip(morgans, genetic_map.morgans[0], genetic_map.morgans[-1])
    on_map = np.interp(morgans, genetic_map.morgans, genetic_map.positions)
    start, end = on_map + beyond / genetic_map.mean_rate
    return Span(span.chrom, max(0, int(start)), min(Span.OPEN_END, int(end) + 1))
