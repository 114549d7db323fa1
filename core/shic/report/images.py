"""Charts as SVG and PDF."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import attrs

from shic.utils.page import Chart, Link, Slide

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Drawing = Callable[[], Chart]
"""Makes a chart on a worker, so that the main process need not load Matplotlib."""

# With a fixed salt and no date, one seed gives the same bytes. Text stays editable.
_STYLE = {"svg.hashsalt": "shic", "svg.fonttype": "none", "pdf.fonttype": 42}
# A notebook may crop what it saves, and then links would miss their points.
_STYLE["savefig.bbox"] = "standard"
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_DOTS_PER_INCH = 200


class PlacedLink(NamedTuple):
    address: str
    title: str
    left: float
    top: float
    """These two are percentages of the figure."""


@attrs.frozen
class Drawn:
    caption: str
    file_stem: str | None
    images: dict[str, bytes]
    """By file suffix. Only a chart that is saved as a file gets a PDF."""
    links: Sequence[PlacedLink] = ()


def draw(given: Chart | Drawing | Slide) -> Drawn:
    if isinstance(given, Slide):
        assert given.figure is not None
        with _styled():
            images = {"svg": given.svg.encode(), "pdf": _saved(given.figure(), "pdf")}
        return Drawn(given.caption, given.anchor, images)
    chart = given() if callable(given) else given
    suffixes = ("svg", "pdf") if chart.file_stem else ("svg",)
    with _styled():
        _lay_out_once(chart.figure)
        images = {suffix: _saved(chart.figure, suffix) for suffix in suffixes}
    return Drawn(chart.caption, chart.file_stem, images, [*map(_placed, chart.links)])


@contextmanager
def _styled() -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        yield


def _placed(link: Link) -> PlacedLink:
    to_figure = link.axes.transData - link.axes.figure.transFigure
    x, y = to_figure.transform(link.point).tolist()
    return PlacedLink(link.address, link.title, 100 * x, 100 * (1 - y))


def _lay_out_once(figure: Figure) -> None:
    """Matplotlib would measure every tick again for each format, and to place empty labels."""
    for axes in figure.axes:
        for axis in (axes.xaxis, axes.yaxis):
            if not axis.get_label_text():
                axis.set_label_coords(0, 0)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)


def _saved(figure: Figure, suffix: str) -> bytes:
    stream = io.BytesIO()
    figure.savefig(stream, format=suffix, dpi=_DOTS_PER_INCH, metadata=_NO_DATE[suffix])
    return stream.getvalue()
