"""The sections of the report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from shic import Chart, ReportSection, Table
from shic_introgression.analysis.finding import Finding
from shic_introgression.options import AnalysisOptions
from shic_introgression.output import charts
from shic_introgression.output.estimates import (
    Clock,
    candidates_table,
    graphs_table,
    repartitioned_waits,
    verdict,
)
from shic_introgression.reading.inputs import Inputs
from shic_introgression.simulation.correction import FEWEST_REPLICATES

_SUMMARY_COLUMNS = {
    "region": "Region",
    "status": "Finding",
    "x_s": "Frequency",
    "q_selection": "Selection q",
    "p_waiting": "Delay p",
    "s_hat": "s",
    "s_low": "Low s",
    "s_high": "High s",
    "t_b_hat": "t_b",
    "t_b_low": "Low t_b",
    "t_b_high": "High t_b",
    "onset_years_ago": "Onset, years ago",
}


def summary_section(estimates: Sequence[Mapping[str, Any]]) -> ReportSection:
    table = {title: [one.get(key) for one in estimates] for key, title in _SUMMARY_COLUMNS.items()}
    return ReportSection(
        "Regions", ["t_b and its interval are generations after the pulse.", table]
    )


def region_section(finding: Finding, options: AnalysisOptions, clock: Clock) -> ReportSection:
    parts: list[str | Chart | Table] = [verdict(finding, options, clock)]
    if finding.is_timed:
        parts += [charts.likelihood(finding), charts.trajectory(finding)]
    parts.append(charts.coancestry_by_distance(finding))
    if finding.replicates:
        parts.append(charts.calibration(finding))
    if len(finding.surfaces) > 1:
        parts += ["The best fit at each site that was tried:", candidates_table(finding)]
    if finding.repartitioned:
        waits = repartitioned_waits(finding)
        parts.append(
            f"With uncertain genotypes at the site redrawn {len(waits)} times, t_b ranges from "
            f"{min(waits):,.0f} to {max(waits):,.0f}, with median {np.median(waits):,.0f}."
        )
    elif finding.is_timed and options.repartitions:
        parts.append(
            "No genotype probabilities are given at the site, so it was not re-partitioned."
        )
    if finding.other_graphs:
        parts += [
            "The best fit at the same site under other graphs, untested and uncorrected:",
            graphs_table(finding, clock),
        ]
    return ReportSection(finding.locus.span.name, parts)


def method_section(
    inputs: Inputs, formulas: str, options: AnalysisOptions, populations: str
) -> ReportSection:
    grid = inputs.grid
    parts = [
        populations,
        f"The composite likelihood of Yair, Lee and Coop (2021) was evaluated with the "
        f"{formulas} formulas, for {len(grid.s)} values of s from {grid.s[0]:g} to "
        f"{grid.s[-1]:g} and {len(grid.waits)} of t_b from 0 to {grid.waits[-1]:g}. It used sites "
        f"within {100 * grid.flank:.2g} cM that pass the '{inputs.formulas.site_filter}' filter, "
        f"in {len(grid.edges) - 1} distance bins.",
    ]
    if options.replicates:
        parts.append(
            "The tests and intervals were calibrated on simulations of "
            "the graph, with the region's samples, map, site density and missing calls, and with "
            "the same search over sites. They hold as far as the graph does."
        )
    if inputs.formulas.corrected_estimates and options.replicates >= FEWEST_REPLICATES:
        parts.append(
            "The estimates of t_b and s come from a regression, learnt on those simulations, of "
            "the truth on the best fit and on the allele's frequency in each dated sample."
        )
    return ReportSection("Timing method", parts)
