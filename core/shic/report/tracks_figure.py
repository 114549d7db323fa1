"""A sheet of tracks as a Matplotlib figure, with axes for each track."""

from __future__ import annotations

from typing import TYPE_CHECKING

from shic.report import tracks
from shic.report.tracks import (
    FONT_SIZE,
    LEFT,
    WIDTH,
    Dots,
    Label,
    Mark,
    Raster,
    Shape,
    Sheet,
    Track,
)
from shic.utils.page import figure_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_POINTS_PER_INCH = 72


def sheet_figure(sheet: Sheet, figure: Figure | None = None) -> Figure:
    """An empty `figure` is given the sheet's size."""
    from matplotlib.figure import Figure

    figure, height, above = Figure() if figure is None else figure, sheet.height, None
    figure.set_layout_engine("none")
    figure.set_size_inches(WIDTH / _POINTS_PER_INCH, height / _POINTS_PER_INCH)
    title_place = LEFT / WIDTH, 1 - tracks.TITLE_BASELINE / height
    figure.text(*title_place, figure_text(sheet.title), size=tracks.TITLE_SIZE)
    for track, foot in sheet.placed():
        place = LEFT / WIDTH, 1 - foot / height, tracks.PLOT_WIDTH / WIDTH, track.height / height
        axes = above = figure.add_axes(place, sharex=above, label=track.heading)
        axes.set(xlim=sheet.limits, ylim=(0, track.top))
        axes.xaxis.set_visible(track is sheet.tracks[-1])
        _draw_track(axes, track)
    axes.set_xticks(list(sheet.ticks), list(sheet.ticks.values()))
    axes.set_xlabel(figure_text(sheet.axis_label), size=FONT_SIZE)
    return figure


def _draw_track(axes: Axes, track: Track) -> None:
    from matplotlib.patches import Patch

    for depth, mark in enumerate(track.marks):
        _draw_mark(axes, mark, depth / len(track.marks))
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_linewidth(tracks.AXIS_WIDTH)
    axes.tick_params(labelsize=FONT_SIZE, length=tracks.TICK_LENGTH, width=tracks.AXIS_WIDTH, pad=2)
    axes.set_yticks(list(track.ticks), [*map(figure_text, track.ticks.values())])
    axes.yaxis.set_label_coords(0, 0)
    heading, rise = figure_text(track.heading), tracks.HEADING_RISE
    # Not in bold, since each further font adds a third to the time that a PDF takes.
    axes.set_title(heading, loc="left", y=1, pad=rise, size=FONT_SIZE)
    if track.key:
        axes.legend(
            [Patch(color=colour) for colour in track.key.values()],
            [*map(figure_text, track.key)],
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=len(track.key),
            fontsize=FONT_SIZE - 1,
            frameon=False,
            handlelength=0.7,
            handletextpad=0.4,
            columnspacing=1,
            borderpad=0.3,
            borderaxespad=0,
        )


def _draw_mark(axes: Axes, mark: Mark, zorder: float) -> None:
    from matplotlib.collections import PolyCollection
    from matplotlib.colors import to_rgba_array

    match mark:
        case Shape(filled=True):
            polygons = tracks.runs(mark)
            axes.add_collection(
                PolyCollection(polygons, color=mark.colour, linewidth=mark.width, zorder=zorder)
            )
        case Shape():
            axes.plot(mark.x, mark.y, color=mark.colour, linewidth=mark.width, zorder=zorder)
        case Dots():
            size = mark.diameter**2
            axes.scatter(mark.x, mark.y, size, mark.colour, lw=0, zorder=zorder, clip_on=False)
        case Label():
            text, style = figure_text(mark.text), "italic" if mark.italic else "normal"
            axes.text(
                mark.x, mark.y, text, color=mark.colour, ha=mark.align, style=style, size=FONT_SIZE
            )
        case Raster():
            image = to_rgba_array(list(mark.colours))[mark.cells]
            extent = *axes.get_xlim(), *axes.get_ylim()
            axes.imshow(image, extent=extent, aspect="auto", interpolation="none", zorder=zorder)
