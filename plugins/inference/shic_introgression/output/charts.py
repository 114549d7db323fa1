"""The figures of the report."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from shic import Chart, figure_text, new_figure
from shic_introgression.analysis.finding import Finding
from shic_introgression.arrays import Floats
from shic_introgression.model.coancestry import null_coancestry
from shic_introgression.model.likelihood import partition_coancestry
from shic_introgression.model.partitions import PartitionedSites
from shic_introgression.model.selection_coancestry import selection_coancestry
from shic_introgression.model.surface import NOT_POSITIVE_DEFINITE
from shic_introgression.model.sweeps import Sweeps
from shic_introgression.sites.differences import Differences

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_OBSERVED, _FITTED, _MUTED = "#d55e00", "#0072b2", "#999999"
_WAIT_LABEL = "t_b (generations after the pulse)"
_OBSERVED_BINS = 9
_PANELS_A_ROW = 3


def likelihood(finding: Finding) -> Chart:
    best, grid = finding.best, finding.best.grid
    figure = new_figure(11, 3.4)
    surface, by_wait, by_s = figure.subplots(1, 3, width_ratios=(1.5, 1, 1))
    relative = np.where(best.status == "ok", best.loglik - best.max_loglik, np.nan)
    ranks = np.arange(len(grid.s))
    floor = min(-1.0, float(np.nanquantile(relative, 0.25)))
    mesh = surface.pcolormesh(grid.waits, ranks, relative.T, shading="nearest", vmin=floor, vmax=0)
    figure.colorbar(mesh, ax=surface, extend="min")
    bad_waits, bad_s = np.nonzero(best.status == NOT_POSITIVE_DEFINITE)
    surface.plot(grid.waits[bad_waits], bad_s, "x", color="black")
    surface.plot(best.wait, best.best_cell[1], "*", color=_OBSERVED, markersize=12)
    shown = ranks[:: -(-len(ranks) // 10)]
    labels = [f"{value:g}" for value in grid.s[shown]]
    surface.set_yticks(shown, labels)
    surface.set(xlabel=_WAIT_LABEL, ylabel="s", title="Log-likelihood, less its maximum")
    by_wait.plot(grid.waits, best.wait_profile - best.max_loglik, ".-", color=_FITTED)
    if timing := finding.timing:
        s_ranks = np.interp(np.log([timing.estimate.s, *timing.s_interval]), np.log(grid.s), ranks)
        for axes, (estimate, *interval) in (
            (by_wait, (timing.estimate.wait, *timing.wait_interval)),
            (by_s, s_ranks),
        ):
            axes.axvline(estimate, color=_OBSERVED)
            axes.axvspan(*interval, color=_FITTED, alpha=0.12)
    by_wait.set(xlabel=_WAIT_LABEL, title="Profile of t_b")
    by_s.plot(ranks, best.s_profile - best.max_loglik, ".-", color=_FITTED)
    by_s.set_xticks(shown, labels, rotation=90)
    by_s.set(xlabel="s", title="Profile of s")
    return Chart(
        figure,
        "The likelihood surface and its profiles. The star is the best fit. Blank cells have no "
        "time to finish the sweep, and crosses mark a covariance that is not positive definite. "
        "With simulations, the orange lines are the estimates and the bands their intervals.",
    )


def _fitted_sweep(finding: Finding) -> Sweeps:
    best = finding.best
    final_frequency = best.data.partitions.final_frequency
    return Sweeps(finding.model.history, np.array([best.s]), np.array([best.wait]), final_frequency)


def trajectory(finding: Finding) -> Chart:
    history, data = finding.model.history, finding.best.data
    figure = new_figure(9, 3.4)
    axes = figure.subplots()
    times = np.linspace(0, history.span, 400)
    pulse_age = history.pulse.age
    axes.plot(pulse_age - times, _fitted_sweep(finding).frequency_at(times), color="black")
    if timing := finding.timing:
        axes.axvline(pulse_age - timing.estimate.wait, color=_OBSERVED)
        onsets = (pulse_age - wait for wait in timing.wait_interval)
        axes.axvspan(*onsets, color=_FITTED, alpha=0.12)
    owners = [part.population for part in data.partitions.members]
    chromosomes = np.bincount(owners, data.sizes.max(axis=0))
    for place, name in enumerate(history.admixed):
        frequency = data.partitions.frequencies[place]
        if chromosomes[place]:
            error = np.sqrt(frequency * (1 - frequency) / chromosomes[place])
            axes.errorbar(history.ages[name], frequency, error, fmt="o", label=figure_text(name))
    axes.set(
        xlabel="Generations ago", ylabel="Frequency of the source's allele", ylim=(-0.03, 1.03)
    )
    axes.invert_xaxis()
    figure.legend(loc="outside right upper", frameon=False)
    return Chart(
        figure,
        "The fitted trajectory, and each sample's frequency with its standard error. Any orange "
        "line is the estimate of the onset, and the band its interval.",
    )


def _observed_coancestry(data: PartitionedSites, edges: Floats) -> tuple[Floats, Floats]:
    """Mean distances of bins, and partitions by partitions by bins, estimated as the neutral is."""
    order = np.argsort([part.population for part in data.partitions.members], kind="stable")
    bins = np.searchsorted(edges, data.distances) - 1
    distances, matrices = [], []
    for rank in np.unique(bins[bins < len(edges) - 1]):
        inside = bins == rank
        sums = Differences.of(data.counts[inside][:, order], data.sizes[inside][:, order])
        matrix = 1 - sums.between / np.where(sums.at_root > 0, sums.at_root, np.nan)
        matrices.append(matrix[np.ix_(np.argsort(order), np.argsort(order))])
        distances.append(data.distances[inside].mean())
    return np.array(distances), np.stack(matrices, axis=-1)


def coancestry_by_distance(finding: Finding) -> Chart:
    model, data, grid = finding.model, finding.best.data, finding.best.grid
    partitions, history = data.partitions, model.history
    distances, observed = _observed_coancestry(
        data, grid.with_bins(_OBSERVED_BINS, grid.flank).edges
    )
    r = np.geomspace(grid.flank / 1000, grid.flank, 60)
    models = {"--": null_coancestry(model, partitions.listing, r)}
    if finding.is_timed:
        models["-"] = selection_coancestry(model, partitions, _fitted_sweep(finding), r)
    expected = {
        style: partition_coancestry(one, partitions)[..., 0] for style, one in models.items()
    }
    owners = np.array([part.population for part in partitions.members])
    source = int(np.flatnonzero(owners == len(history.admixed))[0])
    carriers = np.flatnonzero(partitions.carriers)
    columns = min(_PANELS_A_ROW, len(carriers))
    rows = -(-len(carriers) // columns)
    figure = new_figure(10, 0.6 + 2.4 * rows)
    for rank, population in enumerate(carriers):
        axes = figure.add_subplot(rows, columns, rank + 1, xscale="log", ylim=(-0.2, 1.05))
        own = np.flatnonzero(owners == population)
        part = own[partitions.lacking_shares[own].argmin()]
        for other, colour, label in (
            (source, _OBSERVED, "with the source"),
            (part, _FITTED, "within"),
        ):
            points = (100 * np.maximum(distances, r[0]), observed[part, other])
            axes.plot(*points, "o", color=colour, markersize=4, label=None if rank else label)
            for style, matrix in expected.items():
                axes.plot(100 * r, matrix[part, other], style, color=colour, linewidth=1)
        axes.set_title(figure_text(partitions.names(history.populations)[part]), fontsize=10)
    figure.supxlabel("Distance from the site (cM)", fontsize=10)
    figure.supylabel("Coancestry", fontsize=10)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return Chart(
        figure,
        "Coancestry of the chromosomes that carry the source's allele: observed (points), and "
        "expected under neutrality (dashed) and the fitted sweep (solid). Neighbouring points "
        "share genealogies, so they stray together.",
    )


def calibration(finding: Finding) -> Chart:
    best, replicates = finding.best, finding.replicates
    figure = new_figure(10, 3)
    panels: list[Axes] = list(figure.subplots(1, len(replicates), squeeze=False)[0])
    ratios = [one.selection_ratio for one in replicates["neutral"]]
    panels[0].hist(ratios, 30, color=_MUTED)
    panels[0].axvline(best.selection_ratio, color=_OBSERVED)
    panels[0].set(xlabel="Log ratio for selection", ylabel="Replicates", title="If neutral")
    if finding.timer and finding.timing:
        simulated, estimate = finding.timer.waits, finding.timing.estimate
        points = [(one.final_frequency, one.delay_ratio) for one in simulated.immediate]
        panels[1].plot(*np.transpose(points), ".", color=_MUTED, markersize=3)
        observed = (estimate.final_frequency, estimate.delay_ratio)
        panels[1].plot(*observed, "*", color=_OBSERVED, markersize=12)
        statistic = "Estimated t_b" if finding.is_corrected else "Log ratio for a delay"
        panels[1].set(xlabel="Final frequency", ylabel=statistic, title="If immediate")
        points = [(one.true_wait, one.wait) for one in simulated.delayed]
        panels[2].plot(*np.transpose(points), ".", color=_MUTED, markersize=3)
        panels[2].axhline(estimate.wait, color=_OBSERVED)
        panels[2].set(xlabel="True t_b", ylabel="Estimated t_b", title="If delayed")
    return Chart(figure, "The data (orange) among the simulated replicates (grey).")
