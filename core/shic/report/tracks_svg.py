"""A sheet of tracks as SVG, in a few milliseconds."""

import base64
import io
from collections.abc import Iterator
from html import escape

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shic.report import tracks
from shic.report.tracks import LEFT, PLOT_WIDTH, Dots, Label, Raster, Shape, Sheet, Track
from shic.training.calibration import Floats

_ANCHORS = {"left": "start", "center": "middle", "right": "end"}
_UNITS_PER_POINT = 10
"""Paths are in whole units, each point relative to the last, which keeps them short."""
_DOT_GRID = 5


def sheet_svg(sheet: Sheet) -> str:
    """It can stand alone or inside a page, and all its text is escaped."""
    parts = [_text(LEFT, tracks.TITLE_BASELINE, sheet.title, f'font-size="{tracks.TITLE_SIZE}"')]
    for track, foot in sheet.placed():
        parts += _Painter(sheet, track, foot).elements()
    parts += _Painter(sheet, track, foot).shared_axis()
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{tracks.WIDTH}pt" height="{sheet.height:g}pt" '
        f'viewBox="0 0 {tracks.WIDTH} {sheet.height:g}" fill="{tracks.INK}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="{tracks.FONT_SIZE}">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>'
    )


class _Painter:
    def __init__(self, sheet: Sheet, track: Track, foot: float) -> None:
        self._sheet, self._track, self._foot = sheet, track, foot

    def elements(self) -> Iterator[str]:
        track, foot = self._track, self._foot
        head = foot - track.height
        for mark in track.marks:
            match mark:
                case Shape():
                    yield self._shape(mark)
                case Dots():
                    yield self._dots(mark)
                case Label():
                    style = f'fill="{mark.colour}" text-anchor="{_ANCHORS[mark.align]}"'
                    style += ' font-style="italic"' * mark.italic
                    x, y = self._points(mark.x, mark.y)[0]
                    yield _text(x, y, mark.text, style)
                case Raster():
                    yield (
                        f'<image x="{LEFT}" y="{head:g}" width="{PLOT_WIDTH}" '
                        f'height="{track.height:g}" preserveAspectRatio="none" '
                        'image-rendering="optimizeSpeed" style="image-rendering:pixelated" '
                        f'xlink:href="data:image/png;base64,{_png(mark)}"/>'
                    )
        heights = self._points(0, list(track.ticks))[:, 1]
        ticks = "".join(f"M{LEFT} {y:.1f}h-{tracks.TICK_LENGTH}" for y in heights)
        yield _axis(f"M{LEFT} {head:g}V{foot:g}h{PLOT_WIDTH}{ticks}")
        for y, text in zip(heights, track.ticks.values(), strict=True):
            yield _text(LEFT - 2 * tracks.TICK_LENGTH, y + 3, text, 'text-anchor="end"')
        baseline = head - tracks.HEADING_RISE
        yield _text(LEFT, baseline, track.heading, 'font-weight="bold"')
        key = "".join(
            f'\u2003<tspan fill="{colour}">■</tspan> {escape(meaning)}'
            for meaning, colour in track.key.items()
        )
        yield f'<text x="{LEFT + PLOT_WIDTH}" y="{baseline:g}" text-anchor="end">{key}</text>'

    def shared_axis(self) -> Iterator[str]:
        sheet, foot, centred = self._sheet, self._foot, 'text-anchor="middle"'
        places = self._points(list(sheet.ticks), 0)[:, 0]
        yield _axis("".join(f"M{x:.1f} {foot:g}v{tracks.TICK_LENGTH}" for x in places))
        for x, text in zip(places, sheet.ticks.values(), strict=True):
            yield _text(x, foot + 13, text, centred)
        yield _text(LEFT + PLOT_WIDTH / 2, foot + 26, sheet.axis_label, centred)

    def _points(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Rows of x and y on the sheet."""
        (start, end), track = self._sheet.limits, self._track
        across = LEFT + (np.atleast_1d(x) - start) / (end - start) * PLOT_WIDTH
        down = self._foot - np.atleast_1d(y) / track.top * track.height
        return np.column_stack(np.broadcast_arrays(across, down))

    def _units(self, x: ArrayLike, y: ArrayLike) -> NDArray[np.int64]:
        return np.rint(self._points(x, y) * _UNITS_PER_POINT).astype(int)

    def _shape(self, shape: Shape) -> str:
        path = []
        for run in tracks.runs(shape):
            points = self._units(*run.T)
            path.append("M{} {}".format(*points[0]))
            moves = np.diff(points, axis=0).tolist()
            path += [
                f"l{x} {y}" if x and y else f"h{x}" if x else f"v{y}" * (y != 0) for x, y in moves
            ]
            path.append("z" * shape.filled)
        fill = shape.colour if shape.filled else "none"
        return _path("".join(path), shape.colour, shape.width, f'fill="{fill}"')

    def _dots(self, dots: Dots) -> str:
        """Each is a very short line, with round ends. Those that coincide are drawn once."""
        points = np.unique(self._units(dots.x, dots.y) // _DOT_GRID, axis=0) * _DOT_GRID
        points += _DOT_GRID // 2
        path = "".join(f"M{x} {y}h.1" for x, y in points.tolist())
        return _path(path, dots.colour, dots.diameter, 'stroke-linecap="round"')


def _path(path: str, colour: str, width: float, style: str) -> str:
    return (
        f'<path transform="scale({1 / _UNITS_PER_POINT})" d="{path}" stroke="{colour}" '
        f'stroke-width="{width * _UNITS_PER_POINT:g}" {style}/>'
    )


def _axis(path: str) -> str:
    return (
        f'<path d="{path}" fill="none" stroke="{tracks.INK}" stroke-width="{tracks.AXIS_WIDTH}"/>'
    )


def _text(x: float, y: float, text: str, style: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>'


def _png(raster: Raster) -> str:
    from PIL import Image

    image, stream = Image.fromarray(raster.cells), io.BytesIO()
    image.putpalette(b"".join(bytes.fromhex(colour[1:]) for colour in raster.colours))
    image.save(stream, "png")
    return base64.b64encode(stream.getvalue()).decode()
