"""The view of a locus: which tracks it has, and what is on each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from shic.report.gene_track import gene_track
from shic.report.genome_charts import CANDIDATE_COLOUR, MEGABASE, REAL_COLOUR, height_of, shortened
from shic.report.tracks import (
    FONT_SIZE,
    INK,
    PLOT_WIDTH,
    Dots,
    Label,
    Mark,
    Raster,
    Shape,
    Sheet,
    Track,
    boxes,
    steps,
)
from shic.scanning.favoured import CREDIBLE
from shic.scanning.haplotypes import MISSING, MIXED, OTHER, SAME, Haplotypes
from shic.scanning.locus_view import LocusView, Steps
from shic.training.calibration import Floats

_GREY, _DARK_GREY, _PALE_RED = "#9aa5b1", "#4d5966", "#fadfdf"
_REFERENCE_COLOURS = "#e08a1e", "#3a9a6b", "#8b63b8"
_CELL_COLOURS = "#dfe7f0", "#7f9dc0", "#16345a", "#f2b84b", "#ffffff"
"""In the order of the kinds of cell."""
_LONGEST_ALLELE, _LONGEST_POPULATION = 5, 14
_LOG_P = "−log₁₀ p"


def locus_sheet(view: LocusView) -> Sheet:
    span, tracks = view.span, list(_tracks(view))
    limits = span.start / MEGABASE, span.end / MEGABASE
    if view.favoured and len(view.variants):
        best = np.full(2, view.favoured.listed.genotypes.positions[view.variants[0]] / MEGABASE)
        tracks = [_with_line_at(best, one) for one in tracks]
    chrom = shortened(span.chrom)
    title = f"{chrom}:{span.start + 1:,}-{span.end:,}"
    if view.candidate:
        title = f"Candidate {view.candidate.name}, in {title}"
    if view.populations[0]:
        title = f"{shortened(view.populations[0])}: {title}"
    return Sheet(title, limits, _axis_ticks(*limits), f"Position on {chrom} (Mb)", tracks)


def _tracks(view: LocusView) -> Iterator[Track]:
    names = [shortened(name, _LONGEST_POPULATION) for name in view.populations]
    yield _score_track(view)
    yield _diversity_track(view.diversity, names)
    if view.snp_fst:
        yield _differentiation_track(view)
    if view.favoured:
        yield _variant_track(view)
    if view.genes is not None:
        yield gene_track(view)
    if view.recombination:
        top, ticks = _scale(view.recombination.values)
        rates = _steps(view.recombination, _DARK_GREY, filled=True)
        yield Track("Recombination (cM/Mb)", 24, top, ticks, [rates], {})
    masked = _steps(view.masked, _GREY, filled=True)
    yield Track("Masked or without records", 12, 1, {1: "100%"}, [masked], {})
    for place, (name, haplotypes) in enumerate(zip(names, view.haplotypes, strict=True)):
        yield _haplotype_track(view, name, haplotypes, is_reference=place > 0)


def _score_track(view: LocusView) -> Track:
    heights = height_of(view.p_values.values)
    top, ticks = _scale(heights, least=2)
    marks, key = [_steps(Steps(view.p_values.edges, heights), INK)], {}
    if candidate := view.candidate:
        marks.insert(0, _band(view, candidate.start, candidate.end, top))
        key = {"candidate": _PALE_RED}
    if (uncalled := np.isnan(heights)).any():
        edges = view.p_values.edges / MEGABASE
        marks.append(
            boxes(edges[:-1][uncalled], edges[1:][uncalled], 0, top / 12, _CELL_COLOURS[MISSING])
        )
        key["no call"] = _CELL_COLOURS[MISSING]
    return Track(f"Score ({_LOG_P})", 36, top, ticks, marks, key)


def _diversity_track(diversity: Sequence[Steps], names: Sequence[str]) -> Track:
    colours = [REAL_COLOUR, *(one for one, _ in zip(cycle(_REFERENCE_COLOURS), names[1:]))]
    top, ticks = _scale(np.concatenate([one.values for one in diversity]))
    marks = [*map(_steps, diversity, colours)][::-1]
    key = dict(zip(names, colours, strict=True)) if names[1:] else {}
    return Track("Diversity (π per base)", 36, top, ticks, marks, key)


def _differentiation_track(view: LocusView) -> Track:
    assert view.snp_fst is not None
    positions, values = view.snp_fst
    marks: list[Mark] = [Dots(positions / MEGABASE, values.clip(0), _GREY, 2)]
    key = {"highest SNPs": _GREY}
    if view.fst:
        marks.append(_steps(Steps(view.fst.edges, view.fst.values.clip(0)), REAL_COLOUR))
        key["subwindows"] = REAL_COLOUR
    return Track("Differentiation (Fst)", 36, 1, {0: "0", 1: "1"}, marks, key)


def _variant_track(view: LocusView) -> Track:
    favoured, rows, span = view.favoured, view.variants, view.span
    assert favoured is not None
    places = favoured.listed.genotypes.positions[rows] / MEGABASE
    # Above the best variant there is room for its name.
    values, credible, height = favoured.probabilities[rows], favoured.credible[rows], 56
    top, ticks = _scale(values)
    top *= height / (height - FONT_SIZE - 4)
    low, _, high = favoured.position
    marks: list[Mark] = [
        _band(view, low, high + 1, top),
        Dots(places[~credible], values[~credible], _GREY, 2.5),
        Dots(places[credible], values[credible], CANDIDATE_COLOUR, 3.5),
    ]
    if len(rows):
        name = favoured.listed.ids[rows[0]]
        name = f"{favoured.listed.pos[rows[0]]:,}" if name == "." else shortened(name)
        gap = 4 * (span.end - span.start) / MEGABASE / PLOT_WIDTH
        is_left = places[0] * MEGABASE < (span.start + span.end) / 2
        x, y = places[0] + (gap if is_left else -gap), values[0] + 4 * top / height
        marks.append(
            Label(x, y, f"{name} {_alleles(view)[0]}", INK, "left" if is_left else "right")
        )
    key = {
        f"{CREDIBLE:.0%} credible set ({favoured.credible.sum():,})": CANDIDATE_COLOUR,
        "others": _GREY,
        "interval of the position": _PALE_RED,
    }
    heading = "Probability of being favoured" + ("" if view.candidate else ", if this is a sweep")
    return Track(heading, height, top, ticks, marks, key)


def _haplotype_track(
    view: LocusView, name: str, haplotypes: Haplotypes, is_reference: bool
) -> Track:
    rows, total, groups = len(haplotypes.cells), haplotypes.counts.sum(), haplotypes.at_variant
    height = 48 if is_reference else 130
    marks: list[Mark] = [Raster(haplotypes.cells, _CELL_COLOURS)]
    ticks: dict[float, str] = {}
    if len(view.variants):
        names = _group_names(*_alleles(view), haplotypes.phased)
        # The largest groups have the first claim to the room for a name.
        for group in sorted(set(groups.tolist()), key=lambda one: -haplotypes.counts[one]):
            middle = rows - np.flatnonzero(groups == group).mean() - 0.5
            if all(abs(middle - other) * height / rows > FONT_SIZE for other in ticks):
                ticks[middle] = f"{names[group]} {haplotypes.counts[group] / total:.0%}"
        ends = np.array([view.span.start, view.span.end, np.nan]) / MEGABASE
        borders = (rows - 1 - np.flatnonzero(np.diff(groups))).astype(np.float64)
        marks.append(Shape(np.tile(ends, len(borders)), borders.repeat(3), CANDIDATE_COLOUR))
    kinds = {"carriers' allele" if len(view.variants) else "major allele": SAME}
    kinds |= {"other": OTHER} if haplotypes.phased else {"heterozygous": MIXED, "other": OTHER}
    if any((one.cells == MISSING).any() for one in view.haplotypes):
        kinds["missing"] = MISSING
    key = {meaning: _CELL_COLOURS[kind] for meaning, kind in kinds.items()}
    is_repeated = is_reference and haplotypes.phased == view.haplotypes[0].phased
    heading = f"{total:,} {'haplotypes' if haplotypes.phased else 'genotypes'}"
    heading += f" of {name}" * bool(name) + f" ({rows} shown)" * bool(rows < total)
    return Track(heading, height, rows, ticks, marks, {} if is_repeated else key)


def _alleles(view: LocusView) -> tuple[str, str]:
    """Of the best variant: the favoured one, and the other."""
    assert view.favoured is not None
    pair, column = (
        one[view.variants[0]] for one in (view.favoured.listed.alleles, view.favoured.allele)
    )
    return shortened(pair[column], _LONGEST_ALLELE), shortened(pair[1 - column], _LONGEST_ALLELE)


def _group_names(favoured: str, other: str, phased: bool) -> dict[int, str]:
    if not phased and len(favoured + other) == 2:
        pairs = (favoured, favoured), (favoured, other), (other, other)
        return dict(zip((SAME, MIXED, OTHER), map("/".join, pairs), strict=True)) | {MISSING: "?"}
    return {SAME: favoured, MIXED: "both", OTHER: other, MISSING: "?"}


def _with_line_at(places: Floats, track: Track) -> Track:
    """Under the names, which it would cross out."""
    line = Shape(places, np.array([0, track.top]), CANDIDATE_COLOUR, width=0.5)
    marks = sorted([*track.marks, line], key=lambda mark: isinstance(mark, Label))
    return track._replace(marks=marks)


def _steps(levels: Steps, colour: str, filled: bool = False) -> Shape:
    return steps(levels.edges / MEGABASE, levels.values, colour, filled)


def _band(view: LocusView, start: int, end: int, top: float) -> Shape:
    left, right = np.clip([start, end], view.span.start, view.span.end) / MEGABASE
    return boxes(left, right, 0, top, _PALE_RED)


def _scale(values: Floats, least: float = 0) -> tuple[float, dict[float, str]]:
    """A round top that no value is above, and the ticks."""
    highest = np.nanmax(values, initial=least) or 1
    rounds = 10 ** np.floor(np.log10(highest)) * np.array([1, 1.5, 2, 3, 4, 5, 6, 8, 10])
    top = float(rounds[rounds >= highest * (1 - 1e-9)][0])
    return top, {0: "0", top: f"{top:g}"}


def _axis_ticks(start: float, end: float) -> dict[float, str]:
    from matplotlib.ticker import MaxNLocator

    places = np.asarray(MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(start, end))
    decimals = max(-int(np.floor(np.log10(places[1] - places[0]) + 1e-6)), 0)
    return {place: f"{place:.{decimals}f}" for place in places.tolist() if start <= place <= end}
