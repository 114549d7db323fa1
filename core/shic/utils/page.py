"""What a report is made of. All text is plain: the page escapes it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import attrs

from shic.utils.outputs import Table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Link(NamedTuple):
    """A point of a chart that can be clicked."""

    axes: Axes
    point: tuple[float, float]
    address: str
    title: str


@attrs.frozen
class Chart:
    figure: Figure
    caption: str
    file_stem: str | None = None
    """If set, the figure is also saved as `<file_stem>.svg` and `.pdf`."""
    links: Sequence[Link] = attrs.field(default=(), eq=False)
    """Where two overlap, the earlier is on top."""


class Cell(NamedTuple):
    text: str
    note: str = ""
    """In small print under the text."""
    key: float | str | None = None
    """What it sorts by, if not the text."""
    link: str = ""
    more: Sequence[str] = ()
    """Further items, which a click unfolds."""


@attrs.frozen(eq=False)
class Listing:
    """A table that sorts and filters, and is never cut. A click on a row follows its first link."""

    rows: Sequence[Mapping[str, Cell]]


@attrs.frozen(eq=False)
class Slide:
    anchor: str
    caption: str
    svg: str
    """Markup, in which all text must already be escaped."""
    figure: Callable[[], Figure] | None
    """If set, the slide is also saved as `<anchor>.svg`, and this figure as `<anchor>.pdf`."""


@attrs.frozen(eq=False)
class Gallery:
    """It shows one slide at a time: the first, or the one that a link led to."""

    slides: Sequence[Slide]
    legend: str


@attrs.frozen(eq=False)
class Answer:
    """A verdict, beside its evidence."""

    level: str
    heading: str
    reasons: Sequence[str]
    chart: Callable[[], Chart]


Part = str | Chart | Callable[[], Chart] | Table | Listing | Gallery | Answer


@attrs.frozen
class ReportSection:
    title: str
    parts: Sequence[Part]
    """Paragraphs, figures and tables, in order. A function that gives a chart runs on a worker."""


def new_figure(width: float = 9, height: float = 3.5) -> Figure:
    """A Matplotlib figure, sized in inches, that needs no screen."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def figure_text(text: str) -> str:
    """A name from a user's file, made safe from Matplotlib's mathematical markup."""
    return text.replace("$", r"\$")
