"""Genes in a few lanes, so that no name covers another."""

from __future__ import annotations

import numpy as np

from shic.files import Span
from shic.report.genome_charts import MEGABASE, REAL_COLOUR, shortened
from shic.report.tracks import PLOT_WIDTH, Label, Track, boxes, text_width
from shic.scanning.locus_view import LocusView

_MOST_LANES = 3
_LANE, _BAR, _CLEARANCE = 18, 3, 4
"""In points."""
_UNNAMED_COLOUR = "#9aa5b1"


def gene_track(view: LocusView) -> Track:
    """Where there is no room for all, the likeliest are named and the rest share a last lane."""
    span = view.span
    bases_per_point = (span.end - span.start) / PLOT_WIDTH
    lanes: list[list[tuple[float, float]]] = [[] for _ in range(_MOST_LANES)]
    named, unnamed = [], []
    for gene in _likeliest_first(view):
        start, end, name = (
            max(gene.start, span.start),
            min(gene.end, span.end),
            shortened(gene.name),
        )
        reach = text_width(name) / 2 * bases_per_point
        middle = min(max((start + end) / 2, span.start + reach), span.end - reach)
        left, right = min(start, middle - reach), max(end, middle + reach)
        right += _CLEARANCE * bases_per_point
        for lane, taken in enumerate(lanes):
            if all(right < first or last < left for first, last in taken):
                taken.append((left, right))
                named.append((start, end, lane, middle, name))
                break
        else:
            unnamed.append((start, end))
    height = _LANE * max(sum(map(bool, lanes)), 1) + _BAR + 2 * _BAR * bool(unnamed)
    starts, ends, places = np.reshape([one[:3] for one in named], (-1, 3)).T
    feet = height - _LANE * (places + 1)
    labels = (
        Label(middle / MEGABASE, foot + _BAR + 3.5, name, italic=True)
        for (*_, middle, name), foot in zip(named, feet, strict=True)
    )
    lefts, rights = np.reshape(unnamed, (-1, 2)).T / MEGABASE
    # The outline keeps a gene visible when it is narrower than a pixel.
    marks = [
        boxes(starts / MEGABASE, ends / MEGABASE, feet, feet + _BAR, REAL_COLOUR, 0.4),
        boxes(lefts, rights, _BAR, 2 * _BAR, _UNNAMED_COLOUR, 0.4),
    ]
    key = {f"{len(unnamed):,} more": _UNNAMED_COLOUR} if unnamed else {}
    return Track("Genes", height, height, {}, [*marks, *labels], key)


def _likeliest_first(view: LocusView) -> list[Span]:
    """By the probability of the variants inside, and then by the distance from the best."""
    positions, shares = np.array([(view.span.start + view.span.end) // 2]), np.zeros(1)
    if view.favoured and len(view.variants):
        positions = view.favoured.listed.genotypes.positions[view.variants]
        shares = view.favoured.shares[view.variants]

    def priority(gene: Span) -> tuple[float, int]:
        inside = (positions >= gene.start) & (positions < gene.end)
        return -shares[inside].sum(), max(gene.start - positions[0], positions[0] - gene.end)

    return sorted(view.genes or (), key=priority)
