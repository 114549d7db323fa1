"""Tracks on one axis, as plain marks.

Matplotlib takes a third of a second over a locus, and a report has hundreds. So a locus is
described once, here, and is then written straight to SVG or handed to Matplotlib.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shic.training.calibration import Floats

# Lengths are in points.
WIDTH, LEFT, RIGHT = 720, 68, 14
PLOT_WIDTH = WIDTH - LEFT - RIGHT
FONT_SIZE, TITLE_SIZE, TICK_LENGTH, AXIS_WIDTH = 9, 11, 3, 0.6
TITLE_BASELINE, HEADING_RISE = 13, 5
_TITLE_HEIGHT, _HEADING_HEIGHT, _AXIS_HEIGHT = 16, 19, 32
INK = "#1c2126"


class Shape(NamedTuple):
    """Lines through points, or the polygons that they bound. A NaN parts one from the next."""

    x: Floats
    y: Floats
    colour: str
    filled: bool = False
    width: float = 1
    """Of the line or the outline."""


class Dots(NamedTuple):
    x: Floats
    y: Floats
    colour: str
    diameter: float


class Label(NamedTuple):
    x: float
    y: float
    """Of the baseline."""
    text: str
    colour: str = INK
    align: Literal["left", "center", "right"] = "center"
    italic: bool = False


class Raster(NamedTuple):
    """It fills its track, with its first row at the top."""

    cells: NDArray[np.uint8]
    colours: Sequence[str]


Mark = Shape | Dots | Label | Raster


class Track(NamedTuple):
    heading: str
    height: float
    top: float
    """The highest value. The lowest is 0."""
    ticks: Mapping[float, str]
    marks: Sequence[Mark]
    """From the back to the front. None reaches beyond the track."""
    key: Mapping[str, str]
    """Each colour, by its meaning."""


class Sheet(NamedTuple):
    title: str
    limits: tuple[float, float]
    ticks: Mapping[float, str]
    axis_label: str
    tracks: Sequence[Track]

    @property
    def height(self) -> float:
        tracks = sum(_HEADING_HEIGHT + one.height for one in self.tracks)
        return _TITLE_HEIGHT + tracks + _AXIS_HEIGHT

    def placed(self) -> Iterator[tuple[Track, float]]:
        """Each track, with the distance of its foot from the top of the sheet."""
        foot: float = _TITLE_HEIGHT
        for track in self.tracks:
            foot += _HEADING_HEIGHT + track.height
            yield track, foot


def boxes(
    lefts: ArrayLike,
    rights: ArrayLike,
    lows: ArrayLike,
    highs: ArrayLike,
    colour: str,
    outline: float = 0,
) -> Shape:
    left, right, low, high, gap = np.broadcast_arrays(lefts, rights, lows, highs, [np.nan])
    x, y = np.stack([left, left, right, right, gap]), np.stack([low, high, high, low, gap])
    return Shape(x.T.ravel(), y.T.ravel(), colour, True, outline)


def steps(edges: Floats, values: Floats, colour: str, filled: bool = False) -> Shape:
    """Level between each pair of edges."""
    x, y = edges.repeat(2)[1:-1], values.repeat(2)
    if filled:
        return Shape(edges.repeat(2), np.pad(np.nan_to_num(y), 1), colour, True, 0)
    return Shape(x, y, colour)


def text_width(text: str) -> float:
    """In points, and enough for capitals in any usual font."""
    return 0.68 * FONT_SIZE * len(text)


def runs(shape: Shape) -> list[Floats]:
    """Each line or polygon, as rows of x and y."""
    points = np.column_stack([shape.x, shape.y])
    known = ~np.isnan(points).any(axis=1)
    edges = np.flatnonzero(np.diff(known, prepend=False, append=False))
    return [points[first:end] for first, end in edges.reshape(-1, 2)]
