"""A scan's statistics, beside those of neutral simulations."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from shic.report.genome_charts import NEUTRAL_SHADE, REAL_COLOUR
from shic.report.images import Drawing
from shic.scanning.diagnostics import neutral_percentiles
from shic.scanning.windows import Calls
from shic.training.calibration import Floats
from shic.utils.page import Chart, figure_text, new_figure


def agreement_drawing(calls: Calls) -> Drawing:
    names = calls.model.features.plain_statistics
    return partial(_agreement_chart, names, neutral_percentiles(calls))


def _agreement_chart(names: Sequence[str], percentiles: Floats) -> Chart:
    figure = new_figure(min(3 + 0.6 * len(names), 10), 3.2)
    axes = figure.subplots()
    axes.axhspan(25, 75, color=NEUTRAL_SHADE)
    axes.axhline(50, color="white")
    lines = {"color": REAL_COLOUR, "linewidth": 2}
    axes.boxplot(percentiles, whis=(5, 95), showfliers=False, medianprops=lines)
    axes.set_xticks(np.arange(len(names)) + 1, [*map(figure_text, names)], rotation=35, ha="right")
    axes.set(ylim=(0, 100), ylabel="Percentile of neutral simulations")
    caption = (
        "Where the real subwindows fall among neutral simulations. If the two agree, each box "
        "fills the grey band."
    )
    return Chart(figure, caption)
