"""The fit, as figures for the report."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from shic.null_model.history import History
from shic.null_model.summaries import DISTANCE_EDGES
from shic.null_model.tuning import Tuned
from shic.scenarios.priors import Priors
from shic.utils.page import Chart, ReportSection, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_REAL = {"marker": "o", "linestyle": "none", "color": "black", "markersize": 4, "label": "data"}
_SIMULATED = {"color": "#0072B2", "label": "simulated"}


def fit_sections(
    tuned: Tuned, priors: Priors, size: float, natural_units: bool, notes: list[str]
) -> list[ReportSection]:
    figure = new_figure(height=3)
    spectrum, history, decay = figure.subplots(1, 3)
    _draw_spectrum(spectrum, tuned)
    _draw_histories(history, priors, None if natural_units else size)
    _draw_decay(decay, tuned)
    caption = (
        "Left: the frequency spectrum, divided by what a constant size gives for perfect data. "
        "Middle: the size histories that are simulated. Right: linkage disequilibrium between "
        "common SNPs. Lines should follow the points."
    )
    return [
        ReportSection("Simulations fitted to the data", [*notes, Chart(figure, caption, "fit")])
    ]


def _draw_spectrum(axes: Axes, tuned: Tuned) -> None:
    bins = tuned.bins
    n = bins.chromosomes
    counts = np.arange(1, n)
    copies = counts if bins.polarised else np.minimum(counts, n - counts)
    flat, constant, frequencies = (
        bins.count(counts, np.full(n - 1, n), np.zeros_like(counts), 1, weights)[0]
        for weights in (1.0, 1 / counts, copies / n)
    )
    for summary, style in ((tuned.real, _REAL), (tuned.match.simulated, _SIMULATED)):
        relative = summary.spectrum / summary.spectrum.sum() * constant.sum() / constant
        axes.plot(frequencies / flat, relative, **style)  # type: ignore[arg-type]
    allele = "Derived" if bins.polarised else "Minor"
    axes.set(xlabel=f"{allele} allele frequency", ylabel="SNPs, relative to a constant size")
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False)


def _draw_histories(axes: Axes, priors: Priors, unit_size: float | None) -> None:
    histories = [History.of_deme(one, one.sampled_deme(priors.deme)) for one in priors.demography]
    newest = min(one.pair_time for one in histories) / 1000
    oldest = 4 * max(one.pair_time for one in histories)
    unit = 2 * unit_size if unit_size else 1
    times = np.geomspace(newest, oldest, 400)
    for index, history in enumerate(histories):
        sizes = history.sizes[np.searchsorted(history.times, times, "right") - 1]
        sizes = sizes / (unit if unit_size else 2)
        axes.plot(times / unit, sizes, color="#0072B2", alpha=0.25 if index else 1)
    axes.set(
        xscale="log",
        yscale="log",
        xlabel="Time ago, in 2N generations" if unit_size else "Generations ago",
        ylabel="Size, relative to N" if unit_size else "Effective size",
    )
    low, high = axes.get_ylim()
    axes.set_ylim(low / 3, high * 3)


def _draw_decay(axes: Axes, tuned: Tuned) -> None:
    distances = np.sqrt(DISTANCE_EDGES[1:] * DISTANCE_EDGES[:-1]) * tuned.subwindow
    for summary, style in ((tuned.real, _REAL), (tuned.match.simulated, _SIMULATED)):
        axes.plot(distances, summary.decay(), **style)  # type: ignore[arg-type]
    axes.set(xscale="log", xlabel="Distance in bases", ylabel="Mean r²")
    axes.set_ylim(bottom=0)
