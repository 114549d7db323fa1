"""A scan's p-values against those of a genome without sweeps."""

import numpy as np
from scipy.special import betaincinv

from shic.report.genome_charts import NEUTRAL_SHADE, REAL_COLOUR, height_of
from shic.scanning.verdict import SUBWINDOWS_PER_TEST
from shic.training.calibration import Floats
from shic.utils.page import Chart, new_figure

_MOST_POINTS = 150


def quantile_chart(p_values: Floats, background: Floats) -> Chart:
    figure = new_figure(3.9, 2.5)
    axes = figure.subplots()
    count = len(background) or len(p_values)
    expected, tests = np.geomspace(0.5 / count, 1, 60), max(count / SUBWINDOWS_PER_TEST, 1)
    band = (betaincinv(expected * tests, (1 - expected) * tests + 1, p) for p in (0.025, 0.975))
    # Past the last independent test, the band would have no upper bound.
    known = expected * tests >= 1
    low, high = (height_of(one[known]) for one in band)
    axes.fill_between(height_of(expected[known]), low, high, color=NEUTRAL_SHADE, linewidth=0)
    axes.plot(*[(0, np.log10(2 * len(p_values)))] * 2, color="black", linewidth=0.7)
    series = [("All subwindows", p_values, REAL_COLOUR)]
    if len(background) < len(p_values):
        series = [
            ("All subwindows", p_values, "0.6"),
            ("Away from sweeps", background, REAL_COLOUR),
        ]
    for label, values, colour in series:
        axes.plot(*_quantiles(values), ".", color=colour, markersize=4, label=label)
    axes.set(xlabel="Expected −log₁₀ p", ylabel="Observed −log₁₀ p", xlim=0)
    axes.set_ylim(0, 1.25 * axes.get_ylim()[1])  # The key needs room.
    axes.locator_params(nbins=5)
    axes.legend(loc="upper left", frameon=False, fontsize="small", handletextpad=0, borderpad=0)
    axes.spines[["top", "right"]].set_visible(False)
    caption = "If the p-values are right, the blue points follow the line, about within the band."
    return Chart(figure, caption)


def _quantiles(p_values: Floats) -> tuple[Floats, Floats]:
    """All of the smallest, and ever fewer of the others."""
    count = len(p_values)
    ranks = np.unique(np.geomspace(1, max(count, 1), _MOST_POINTS).round().astype(int))[:count]
    return height_of((ranks - 0.5) / max(count, 1)), height_of(np.sort(p_values)[ranks - 1])
