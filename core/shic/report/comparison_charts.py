"""Several populations' tracks, aligned along the genome."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from shic.report.genome_charts import (
    CANDIDATE_COLOUR,
    MOST_RANKS_SHOWN,
    Differentiation,
    GenomeAxis,
    Mark,
    draw_differentiation,
    draw_genome,
    peak_links,
)
from shic.report.panels import title_panel
from shic.utils.outputs import Table
from shic.utils.page import Chart, Link, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PANEL_INCHES = 1.6


class Track(NamedTuple):
    """One population's scan."""

    title: str
    windows: Table
    candidates: Sequence[Mark]
    differentiation: Differentiation | None

    @property
    def columns(self) -> list[str]:
        """Those drawn under its p-values."""
        return list(self.differentiation.tracks) if self.differentiation else []


def panel_count(tracks: Sequence[Track]) -> int:
    return sum(1 + len(one.columns) for one in tracks)


def comparison_chart(tracks: Sequence[Track], loci: Table, fdr: float) -> Chart:
    count = panel_count(tracks)
    figure = new_figure(10, 0.6 + PANEL_INCHES * count)
    links = draw_tracks(
        list(figure.subplots(count, sharex=True, squeeze=False)[:, 0]), tracks, loci
    )
    caption = (
        "Each population's p-values, on one scale. Red points are its candidates at a false "
        f"discovery rate of {fdr:g}, and red bands are the loci, numbered by rank."
    )
    if differentiation := next((one.differentiation for one in tracks if one.columns), None):
        caption += f" {differentiation.caption}"
    return Chart(figure, caption, "comparison", links)


def draw_tracks(panels: Sequence[Axes], tracks: Sequence[Track], loci: Table) -> list[Link]:
    """Takes `panel_count` axes, from the top down, and gives the links of their peaks."""
    links = []
    axis, unused, scores = GenomeAxis(tracks[0].windows), iter(panels), []
    for track in tracks:
        scores.append(next(unused))
        draw_genome(scores[-1], track.windows, track.candidates, axis, numbered=0)
        links += peak_links(scores[-1], axis, track.candidates)
        title_panel(scores[-1], track.title, loc="left")
        for name in track.columns:
            assert track.differentiation is not None
            draw_differentiation(next(unused), axis, track.differentiation, name)
    highest = max(axes.get_ylim()[1] for axes in scores)
    for axes in scores:
        axes.set_ylim(0, 1.1 * highest)
    for axes in panels[:-1]:
        axes.set_xlabel("")
    _mark_loci(panels, axis, loci)
    return links


def _mark_loci(panels: Sequence[Axes], axis: GenomeAxis, loci: Table) -> None:
    spans = [
        (axis.place(chrom, start), axis.place(chrom, end) - axis.place(chrom, start))
        for chrom, start, end in zip(loci["chrom"], loci["start"], loci["end"], strict=True)
    ]
    for axes in panels:
        # The edge keeps a locus visible when it is narrower than a pixel.
        style: dict[str, Any] = {
            "color": CANDIDATE_COLOUR,
            "alpha": 0.15,
            "linewidth": 0.5,
            "zorder": 0,
        }
        axes.broken_barh(spans, (0, 1), transform=axes.get_xaxis_transform(), **style)
    for rank, (start, width) in enumerate(spans[:MOST_RANKS_SHOWN], start=1):
        panels[0].annotate(
            str(rank),
            (start + width, 1),
            (2, -10),
            xycoords=("data", "axes fraction"),
            textcoords="offset points",
            color=CANDIDATE_COLOUR,
        )
