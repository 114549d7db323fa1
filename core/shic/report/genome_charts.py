"""A scan's calls along the genome."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shic.plugins.kinds import RegionClass
from shic.report.panels import title_panel
from shic.training.calibration import Floats, selected_share
from shic.utils.outputs import Table
from shic.utils.page import Chart, Link, figure_text, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MEGABASE = 1e6
NEUTRAL_SHADE, CANDIDATE_COLOUR, REAL_COLOUR = "#d5dae0", "#d62728", "#1d5fa8"
MOST_RANKS_SHOWN = 10
_MOST_CONTIG_PANELS = 30
_MOST_CONTIG_LABELS = 30
_MOST_VECTOR_POINTS = 3000
_IMAGE_WIDTH, _IMAGE_HEIGHT = 800, 100
_LONGEST_LABEL = 24
_LEAST_P = 1e-300
_CONTIG_SHADES = "#4d5966", "#9aa5b1"


class Mark(NamedTuple):
    """A candidate, without the whole scan that it refers to."""

    chrom: str
    middle: float
    p_value: float
    address: str = ""
    """Of its view."""


class GenomeAxis:
    """Contigs end to end, in megabases, as in a Manhattan plot. Aligned tracks share one."""

    def __init__(self, windows: Table) -> None:
        self.spans = _contig_rows(windows)
        self._offsets = _contig_offsets(windows, self.spans)
        sizes = [rows.stop - rows.start for rows in self.spans.values()]
        middles = (windows["start"] + windows["end"]) / 2
        self.places = (middles + np.repeat(list(self._offsets.values()), sizes)) / MEGABASE
        self._turns = np.repeat(np.arange(len(sizes)) % 2, sizes)

    def place(self, chrom: str, position: float) -> float:
        return (position + self._offsets[chrom]) / MEGABASE

    def scatter(self, axes: Axes, heights: Floats, size: float, **style: Any) -> None:
        """A point for each subwindow, with neighbouring contigs in different shades."""
        style |= {"linewidths": 0, "rasterized": len(self.places) > _MOST_VECTOR_POINTS}
        for turn, shade in enumerate(_CONTIG_SHADES):
            rows = self._turns == turn
            axes.scatter(self.places[rows], heights[rows], size, shade, **style)
        _name_contigs(axes, self.spans, self.places)
        axes.spines[["top", "right"]].set_visible(False)


class Differentiation(NamedTuple):
    """How a population differs from its references."""

    tracks: Mapping[str, Floats]
    """Columns of the windows, by name."""
    subwindows: int
    """Of a window, over which each is averaged."""

    @property
    def caption(self) -> str:
        return (
            "Under the p-values is each subwindow's differentiation from the references. The "
            f"blue line is its mean over {self.subwindows} subwindows, and the dashed one its "
            "median."
        )


def genome_chart(
    windows: Table,
    candidates: Sequence[Mark],
    fdr: float,
    differentiation: Differentiation | None = None,
) -> Chart:
    count, axis = len(differentiation.tracks) if differentiation else 0, GenomeAxis(windows)
    figure = new_figure(10, 3.2 + 1.8 * count)
    top, *below = figure.subplots(
        1 + count, sharex=True, squeeze=False, height_ratios=[3] + [2] * count
    )[:, 0]
    draw_genome(top, windows, candidates, axis)
    caption = (
        "Each subwindow's p-value. Red points are the candidates at a false discovery rate of "
        f"{fdr:g}, numbered by rank."
    )
    caption += " Click one to see its locus." * bool(candidates)
    if differentiation:
        for axes, name in zip(below, differentiation.tracks, strict=True):
            draw_differentiation(axes, axis, differentiation, name)
        caption += f" {differentiation.caption}"
    for axes in figure.axes:
        axes.label_outer()
    return Chart(figure, caption, "genome", peak_links(top, axis, candidates))


def peak_links(axes: Axes, axis: GenomeAxis, candidates: Sequence[Mark]) -> list[Link]:
    points = zip(candidates, _peak_points(axis, candidates).tolist(), strict=True)
    return [
        Link(axes, tuple(point), one.address, f"Candidate {rank}, p = {one.p_value:.2g}")
        for rank, (one, point) in enumerate(points, start=1)
    ]


def _peak_points(axis: GenomeAxis, candidates: Sequence[Mark]) -> Floats:
    places = [axis.place(one.chrom, one.middle) for one in candidates]
    return np.column_stack([places, height_of(np.array([one.p_value for one in candidates]))])


def draw_genome(
    axes: Axes,
    windows: Table,
    candidates: Sequence[Mark],
    axis: GenomeAxis | None = None,
    numbered: int = MOST_RANKS_SHOWN,
) -> None:
    axis = axis or GenomeAxis(windows)
    axis.scatter(axes, height_of(windows["p_value"]), 9)
    peaks = _peak_points(axis, candidates)
    axes.scatter(peaks[:, 0], peaks[:, 1], 28, CANDIDATE_COLOUR, linewidths=0)
    for rank, peak in enumerate(peaks[:numbered].tolist(), start=1):
        axes.annotate(str(rank), peak, (4, 2), textcoords="offset points", color=CANDIDATE_COLOUR)
    axes.set_ylabel("−log₁₀ p")
    axes.set_ylim(bottom=0)


def draw_differentiation(
    axes: Axes, axis: GenomeAxis, differentiation: Differentiation, name: str
) -> None:
    """Single subwindows are noisy, so a stretch shows in their mean over a window."""
    values = differentiation.tracks[name]
    axis.scatter(axes, values, 6, alpha=0.5)
    means = [running_mean(values[rows], differentiation.subwindows) for rows in axis.spans.values()]
    # A NaN breaks the line between contigs.
    breaks = [rows.stop for rows in axis.spans.values()]
    line = (np.insert(one, breaks, np.nan) for one in (axis.places, np.concatenate(means)))
    axes.plot(*line, color=REAL_COLOUR, linewidth=1.3)
    if not np.isnan(values).all():
        axes.axhline(float(np.nanmedian(values)), color="black", linestyle="--", linewidth=0.7)
    axes.set_ylabel("$F_\\mathrm{ST}$" if name == "fst" else figure_text(name))


def running_mean(values: Floats, width: int) -> Floats:
    """Of the known values among the odd number `width` around each. NaN stays NaN."""
    known = ~np.isnan(values)
    totals, counts = (
        np.convolve(one, np.ones(width))[width // 2 :][: len(values)]
        for one in (np.where(known, values, 0), known)
    )
    return np.where(known, totals / np.maximum(counts, 1), np.nan)


def probability_chart(
    windows: Table, classes: Sequence[RegionClass], candidates: Sequence[Mark]
) -> Chart:
    from matplotlib.patches import Patch

    spans = _contig_rows(windows)
    by_length = sorted(spans, key=lambda chrom: spans[chrom].start - spans[chrom].stop)
    wanted = list(dict.fromkeys([*(one.chrom for one in candidates), *by_length]))
    shown = sorted(wanted[:_MOST_CONTIG_PANELS], key=lambda chrom: spans[chrom].start)
    figure = new_figure(10, 0.8 + 1.25 * len(shown))
    for axes, chrom in zip(figure.subplots(len(shown), squeeze=False)[:, 0], shown, strict=True):
        draw_classes(
            axes, {name: windows[name][spans[chrom]] for name in windows}, classes, candidates
        )
    figure.supxlabel("Position (Mb)", fontsize="medium")
    figure.supylabel("Probability", fontsize="medium")
    patches = [Patch(color=_fill(one), label=figure_text(one.name)) for one in _stacked(classes)]
    figure.legend(handles=patches, loc="outside upper center", ncols=5, frameon=False)
    caption = "Class probabilities, stacked. White has no call, and triangles mark candidates."
    if spans[by_length[0]].stop - spans[by_length[0]].start > _IMAGE_WIDTH:
        caption += " Where subwindows share a column, the most probably selected is shown."
    if len(shown) < len(spans):
        caption += f" These {len(shown)} of {len(spans):,} contigs have candidates or are longest."
    return Chart(figure, caption)


def draw_classes(
    axes: Axes, windows: Table, classes: Sequence[RegionClass], candidates: Sequence[Mark]
) -> None:
    """Takes the windows of one contig."""
    stacked, chrom = _stacked(classes), windows["chrom"][0]
    starts, ends = (windows[edge] / MEGABASE for edge in ("start", "end"))
    # The last subwindow may be cut short, so its column runs past the axis.
    extent = starts[0], starts[-1] + ends[0] - starts[0], 0, 1
    image = _stacked_image(np.nan_to_num([windows[f"p_{one.name}"] for one in stacked]), stacked)
    axes.imshow(image, extent=extent, origin="lower", aspect="auto", interpolation="none")
    marks = [one.middle / MEGABASE for one in candidates if one.chrom == chrom]
    axes.plot(marks, [1.08] * len(marks), "v", color="black", clip_on=False, in_layout=False)
    axes.set(xlim=(starts[0], ends[-1]), ylim=(0, 1), yticks=(0, 1))
    axes.locator_params(axis="x", nbins=6)
    title_panel(axes, shortened(chrom), loc="left")


def _stacked(classes: Sequence[RegionClass]) -> list[RegionClass]:
    return sorted(classes, key=lambda one: (not one.is_selected, one.is_neutral))


def _contig_rows(windows: Table) -> dict[str, slice]:
    chroms = windows["chrom"]
    firsts = np.flatnonzero(np.append(True, chroms[1:] != chroms[:-1]))
    lasts = np.append(firsts[1:], len(chroms))
    return {chroms[first]: slice(first, last) for first, last in zip(firsts, lasts, strict=True)}


def _contig_offsets(windows: Table, spans: dict[str, slice]) -> dict[str, int]:
    """What to add to a position to lay the contigs end to end. A lone one keeps its own."""
    offsets, reached = {}, 0
    for chrom, rows in spans.items():
        offsets[chrom] = reached - windows["start"][rows.start] if len(spans) > 1 else 0
        reached = windows["end"][rows.stop - 1] + offsets[chrom]
    return offsets


def _name_contigs(axes: Axes, spans: dict[str, slice], places: Floats) -> None:
    if len(spans) == 1:
        axes.set_xlabel(f"Position on {figure_text(shortened(next(iter(spans))))} (Mb)")
        return
    least = len(places) / (3 * _MOST_CONTIG_LABELS)
    wide = {chrom: rows for chrom, rows in spans.items() if rows.stop - rows.start >= least}
    labels = [figure_text(shortened(chrom)) for chrom in wide]
    rotation = 0 if sum(map(len, labels)) < 70 else 90
    axes.set_xticks([places[rows].mean() for rows in wide.values()], labels, rotation=rotation)
    axes.set_xlabel("Contig")


def _stacked_image(probabilities: Floats, classes: Sequence[RegionClass]) -> NDArray[np.uint8]:
    """From [class, subwindow]. Of subwindows that share a column, the most selected is shown."""
    from matplotlib.colors import to_rgba_array

    selected = selected_share(probabilities.T, classes)
    edges = np.linspace(0, len(selected), min(len(selected), _IMAGE_WIDTH) + 1).round().astype(int)
    shown = [first + selected[first:end].argmax() for first, end in pairwise(edges)]
    tops = probabilities[:, shown].cumsum(axis=0)
    levels = (np.arange(_IMAGE_HEIGHT) + 0.5) / _IMAGE_HEIGHT
    colours = 255 * to_rgba_array([*map(_fill, classes), "white"])
    return colours.round().astype(np.uint8)[(tops < levels[:, None, None]).sum(axis=1)]


def height_of(p_values: Floats) -> Floats:
    return -np.log10(np.maximum(p_values, _LEAST_P))


def _fill(region_class: RegionClass) -> str:
    return NEUTRAL_SHADE if region_class.is_neutral else region_class.colour


def shortened(name: str, longest: int = _LONGEST_LABEL) -> str:
    """Also without the control characters, which no SVG file may hold."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= longest else f"{name[: longest - 1]}…"
