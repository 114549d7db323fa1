"""A scan's statistics, beside those of neutral simulations."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from shic.report.genome_charts import CANDIDATE_COLOUR, MEGABASE, NEUTRAL_SHADE, REAL_COLOUR
from shic.report.images import Drawing
from shic.report.panels import new_panels, title_panel
from shic.scanning.candidates import Candidate
from shic.scanning.diagnostics import neutral_percentiles
from shic.scanning.windows import Calls
from shic.training.calibration import Floats
from shic.utils.page import Chart, figure_text, new_figure

_PANELS_IN_A_ROW = 5


def candidate_drawing(candidate: Candidate, rank: int) -> Drawing:
    calls, model = candidate.calls, candidate.calls.model
    assert model.validation is not None
    around = calls.tiling.neighbours(np.array([candidate.peak]))[0]
    rows = around[around >= 0]
    return partial(
        _candidate_chart,
        title=f"Candidate {rank}, {candidate.place} ({candidate.class_name})",
        span=(candidate.start / MEGABASE, candidate.end / MEGABASE),
        places=(calls.tiling.starts[rows] + calls.tiling.ends[rows]) / 2 / MEGABASE,
        names=model.features.plain_statistics,
        values=calls.statistics[rows],
        bands=model.validation.neutral_quantiles[[5, 95]],
    )


def agreement_drawing(calls: Calls) -> Drawing:
    names = calls.model.features.plain_statistics
    return partial(_agreement_chart, names, neutral_percentiles(calls))


def _candidate_chart(
    title: str,
    span: tuple[float, float],
    places: Floats,
    names: Sequence[str],
    values: Floats,
    bands: Floats,
) -> Chart:
    columns = min(len(names), _PANELS_IN_A_ROW)
    figure, panels = new_panels(len(names), columns, 10 / columns, 1.6)
    for axes, name, along, band in zip(panels, names, values.T, bands.T, strict=True):
        axes.axhspan(*band, color=NEUTRAL_SHADE)
        axes.axvspan(*span, color=CANDIDATE_COLOUR, alpha=0.15, linewidth=0)
        axes.plot(places, along, ".-", color=REAL_COLOUR)
        title_panel(axes, name, fontsize="small")
        axes.tick_params(labelsize="x-small")
        axes.ticklabel_format(useOffset=False)
        axes.locator_params(nbins=3)
    caption = "statistics by position in Mb. The grey band holds 90% of neutral simulations."
    return Chart(figure, f"{title}: {caption}")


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
