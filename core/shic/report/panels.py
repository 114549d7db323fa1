"""What several charts share: a grid of titled panels, and a heat map of shares."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from shic.training.calibration import Floats
from shic.utils.page import figure_text, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PANELS_IN_A_ROW = 3
_TITLE_INCHES = 0.4
_DARK_SHARE = 0.55


def new_panels(
    count: int, most_columns: int, width: float, height: float, margin: float = 0
) -> tuple[Figure, list[Axes]]:
    """Each panel is `width` by `height` inches, and `margin` is added to the figure's width."""
    columns = min(count, most_columns)
    rows = math.ceil(count / columns)
    figure = new_figure(margin + width * columns, _TITLE_INCHES + height * rows)
    grid = figure.add_gridspec(rows, columns)
    return figure, [figure.add_subplot(grid[number]) for number in range(count)]


def title_panel(axes: Axes, title: str, fontsize: str = "medium", **style: Any) -> None:
    # Without `y`, Matplotlib measures the ticks again to keep the title clear of them.
    axes.set_title(figure_text(title), y=1, fontsize=fontsize, **style)


def draw_shares(axes: Axes, shares: Floats, rows: Sequence[str], columns: Sequence[str]) -> None:
    """A heat map, with each percentage that does not round to 0. `rows` may be empty."""
    cells = (np.arange(size + 1) - 0.5 for size in shares.T.shape)
    axes.pcolormesh(*cells, shares, cmap="Blues", vmin=0, vmax=1)
    axes.invert_yaxis()
    centred: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
    for (row, column), share in np.ndenumerate(shares):
        if percentage := round(100 * share):
            colour = "white" if share > _DARK_SHARE else "black"
            axes.text(column, row, str(percentage), color=colour, fontsize="small", **centred)
    axes.set_xticks(range(len(columns)), [*map(figure_text, columns)], rotation=35, ha="right")
    axes.set_yticks(range(len(rows)), [*map(figure_text, rows)])
    axes.tick_params(labelsize="small", length=0)
