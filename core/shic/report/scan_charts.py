"""A scan's figures."""

from collections.abc import Sequence

import numpy as np

from shic.base.outputs import Table
from shic.base.page import Chart, figure_text, new_figure
from shic.calls.candidates import Candidate
from shic.calls.doubts import neutral_percentiles
from shic.calls.windows import Calls
from shic.components.kinds import RegionClass

_MOST_CONTIG_PANELS = 30
_MOST_CONTIG_LABELS = 30
_MOST_VECTOR_POINTS = 3000
_LONGEST_LABEL = 24
_MEGABASE = 1e6
_REAL, _NEUTRAL, _CANDIDATE = "#1d5fa8", "#d5dae0", "#d62728"


def genome_chart(windows: Table, candidates: Sequence[Candidate], fdr: float) -> Chart:
    """Contigs end to end, as in a Manhattan plot."""
    spans = _contig_rows(windows)
    middles = (windows["start"] + windows["end"]) / 2
    heights = -np.log10(np.maximum(windows["p_value"], 1e-300))
    places, shades, offsets, reached = np.empty(len(middles)), [], {}, 0
    for number, (chrom, rows) in enumerate(spans.items()):
        offsets[chrom] = reached - windows["start"][rows.start] if len(spans) > 1 else 0
        places[rows] = (middles[rows] + offsets[chrom]) / _MEGABASE
        shades += [("#4d5966", "#9aa5b1")[number % 2]] * (rows.stop - rows.start)
        reached = windows["end"][rows.stop - 1] + offsets[chrom]
    figure = new_figure(10, 3.2)
    axes = figure.subplots()
    axes.scatter(places, heights, 9, shades, linewidths=0, rasterized=_is_dense(places))
    for rank, one in enumerate(candidates, start=1):
        place = ((one.start + one.end) / 2 + offsets[one.chrom]) / _MEGABASE
        top = (place, -np.log10(max(one.p_value, 1e-300)))
        axes.scatter(*top, 28, _CANDIDATE, linewidths=0)
        if rank <= 10:
            axes.annotate(str(rank), top, (4, 2), textcoords="offset points", color=_CANDIDATE)
    if len(spans) == 1:
        axes.set_xlabel(f"Position on {_label(next(iter(spans)))} (Mb)")
    else:
        named = {chrom: places[rows].mean() for chrom, rows in _longest(spans, len(places)).items()}
        labels = [_label(chrom) for chrom in named]
        upright = sum(map(len, labels)) < 70
        axes.set_xticks(list(named.values()), labels, rotation=0 if upright else 90)
        axes.set_xlabel("Contig")
    axes.set_ylabel("−log₁₀ p")
    axes.set_ylim(bottom=0)
    axes.spines[["top", "right"]].set_visible(False)
    caption = (
        "Each subwindow's p-value against neutral simulations. Red points are the candidates at a "
        f"false discovery rate of {fdr:g}, numbered by rank."
    )
    return Chart(figure, caption, "genome")


def probability_chart(
    windows: Table, classes: Sequence[RegionClass], candidates: Sequence[Candidate]
) -> Chart:
    spans = _contig_rows(windows)
    by_length = sorted(spans, key=lambda chrom: spans[chrom].start - spans[chrom].stop)
    wanted = list(dict.fromkeys([*(one.chrom for one in candidates), *by_length]))
    shown = [chrom for chrom in spans if chrom in set(wanted[:_MOST_CONTIG_PANELS])]
    figure = new_figure(10, 0.8 + 1.25 * len(shown))
    stacked = sorted(classes, key=lambda one: (not one.is_selected, one.is_neutral))
    for axes, chrom in zip(figure.subplots(len(shown), squeeze=False)[:, 0], shown, strict=True):
        rows = spans[chrom]
        edges = np.append(windows["start"][rows], windows["end"][rows.stop - 1]) / _MEGABASE
        below = np.zeros(len(edges))
        for one in stacked:
            above = below + np.append(np.nan_to_num(windows[f"p_{one.name}"][rows]), 0)
            style = {"color": _fill(one), "linewidth": 0, "rasterized": _is_dense(windows["end"])}
            axes.fill_between(edges, below, above, step="post", **style)
            below = above
        marks = [(one.start + one.end) / 2 / _MEGABASE for one in candidates if one.chrom == chrom]
        axes.plot(marks, [1.08] * len(marks), "v", color="black", clip_on=False, in_layout=False)
        axes.set(xlim=edges[[0, -1]], ylim=(0, 1), yticks=(0, 1))
        axes.set_title(_label(chrom), loc="left", fontsize="medium")
    figure.supxlabel("Position (Mb)", fontsize="medium")
    figure.supylabel("Probability", fontsize="medium")
    names = [figure_text(one.name) for one in stacked]
    figure.legend(axes.collections, names, loc="outside upper center", ncols=5, frameon=False)
    caption = "Class probabilities, stacked. White has no call, and triangles mark candidates."
    if len(shown) < len(spans):
        caption += f" These {len(shown)} of {len(spans):,} contigs have candidates or are longest."
    return Chart(figure, caption)


def candidate_chart(candidate: Candidate, rank: int) -> Chart:
    calls = candidate.calls
    assert calls.model.validation is not None
    around = calls.tiling.neighbours(np.array([candidate.peak]))[0]
    rows = around[around >= 0]
    places = (calls.tiling.starts + calls.tiling.ends)[rows] / 2 / _MEGABASE
    names = calls.model.features.plain_statistics
    columns = min(len(names), 5)
    lines = -(-len(names) // columns)
    figure = new_figure(10, 0.4 + 1.6 * lines)
    for index, name in enumerate(names):
        axes = figure.add_subplot(lines, columns, index + 1)
        axes.axhspan(*calls.model.validation.neutral_quantiles[[5, 95], index], color=_NEUTRAL)
        span = (candidate.start / _MEGABASE, candidate.end / _MEGABASE)
        axes.axvspan(*span, color=_CANDIDATE, alpha=0.15, linewidth=0)
        axes.plot(places, calls.statistics[rows, index], ".-", color=_REAL)
        axes.set_title(figure_text(name), fontsize="small")
        axes.tick_params(labelsize="x-small")
        axes.ticklabel_format(useOffset=False)
        axes.locator_params(nbins=3)
    caption = (
        f"Candidate {rank}, {candidate.place} ({candidate.class_name}): statistics by position in "
        "Mb. The grey band holds 90% of neutral simulations."
    )
    return Chart(figure, caption)


def agreement_chart(calls: Calls) -> Chart:
    names = [figure_text(name) for name in calls.model.features.plain_statistics]
    figure = new_figure(min(3 + 0.6 * len(names), 10), 3.2)
    axes = figure.subplots()
    axes.axhspan(25, 75, color=_NEUTRAL)
    axes.axhline(50, color="white")
    lines = {"color": _REAL, "linewidth": 2}
    axes.boxplot(neutral_percentiles(calls), whis=(5, 95), showfliers=False, medianprops=lines)
    axes.set_xticks(np.arange(len(names)) + 1, names, rotation=35, ha="right")
    axes.set(ylim=(0, 100), ylabel="Percentile of neutral simulations")
    caption = (
        "Where the real subwindows fall among neutral simulations. If the two agree, each box "
        "fills the grey band."
    )
    return Chart(figure, caption)


def _contig_rows(windows: Table) -> dict[str, slice]:
    chroms = windows["chrom"]
    firsts = np.flatnonzero(np.append(True, chroms[1:] != chroms[:-1]))
    lasts = np.append(firsts[1:], len(chroms))
    return {chroms[first]: slice(first, last) for first, last in zip(firsts, lasts, strict=True)}


def _longest(spans: dict[str, slice], total_rows: int) -> dict[str, slice]:
    """The contigs wide enough for a label."""
    least = total_rows / (3 * _MOST_CONTIG_LABELS)
    return {chrom: rows for chrom, rows in spans.items() if rows.stop - rows.start >= least}


def _fill(region_class: RegionClass) -> str:
    return _NEUTRAL if region_class.is_neutral else region_class.colour


def _label(name: str) -> str:
    return figure_text(name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…")


def _is_dense(points: Sequence[float] | np.ndarray) -> bool:
    return len(points) > _MOST_VECTOR_POINTS
