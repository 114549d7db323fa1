"""What a report is made of. All text is plain: the page escapes it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import attrs

from shic.utils.outputs import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@attrs.frozen
class Chart:
    figure: Figure
    caption: str
    file_stem: str | None = None
    """If set, the figure is also saved as `<file_stem>.svg` and `.pdf`."""


@attrs.frozen
class ReportSection:
    title: str
    parts: Sequence[str | Chart | Callable[[], Chart] | Table]
    """Paragraphs, figures and tables, in order. A function that gives a chart runs on a worker."""


def new_figure(width: float = 9, height: float = 3.5) -> Figure:
    """A Matplotlib figure, sized in inches, that needs no screen."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def figure_text(text: str) -> str:
    """A name from a user's file, made safe from Matplotlib's mathematical markup."""
    return text.replace("$", r"\$")
