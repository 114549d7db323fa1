"""A region's findings as estimates, tables and a sentence."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from shic import Table
from shic.files import Span
from shic_introgression.analysis.finding import Finding
from shic_introgression.errors import Unusable
from shic_introgression.model.surface import Surface
from shic_introgression.options import AnalysisOptions

_REGION_COLUMNS = (
    *("region", "chrom", "start", "end", "status", "partition_site", "sites", "x_s"),
    *("log_clr_selection_vs_null", "p_selection", "q_selection"),
    *("log_clr_waiting_vs_immediate", "p_waiting", "s_hat", "t_b_hat", "t_b_low", "t_b_high"),
    *("t_b_years", "t_b_low_years", "t_b_high_years", "onset_generations_ago", "onset_years_ago"),
    *("grid_edge", "reason"),
)


@attrs.frozen
class Clock:
    generation_time: float

    def years(self, generations: float | None) -> float | None:
        return None if generations is None else generations * self.generation_time

    def text(self, generations: float) -> str:
        return f"{generations:,.0f} generations ({generations * self.generation_time:,.0f} years)"


def as_table(rows: Iterable[Mapping[str, Any]]) -> Table:
    listed = list(rows)
    return {key: [row[key] for row in listed] for key in listed[0]}


def status_of(finding: Finding, options: AnalysisOptions) -> str:
    if finding.selection_p is None:
        return "untested"
    if finding.delay_p is None:
        return "selection_not_supported"
    return "delayed" if finding.delay_p <= options.alpha else "immediate_not_rejected"


def site_of(finding: Finding, surface: Surface) -> int:
    """As the input numbers it."""
    return int(surface.data.position) + finding.locus.first_position


def estimates_of(
    span: Span, result: Finding | Unusable, formulas: str, options: AnalysisOptions, clock: Clock
) -> dict[str, Any]:
    place = {"region": span.name, "chrom": span.chrom or None, "start": span.start, "end": span.end}
    if isinstance(result, Unusable):
        return place | {"status": "not_analysed", "reason": str(result)}
    best, history = result.best, result.model.history
    partitions = best.data.partitions
    return place | {
        "status": status_of(result, options),
        "tested": result.selection_p is not None,
        "formulas": formulas,
        "partition_site": site_of(result, best),
        "candidate_sites": len(result.surfaces),
        "sites": best.sites,
        "g": history.pulse.share,
        "t_I": history.pulse.age,
        "generation_time": clock.generation_time,
        "carriers": np.array(history.admixed)[partitions.carriers].tolist(),
        "frequencies": dict(zip(history.admixed, partitions.frequencies.tolist(), strict=True)),
        "x_s": partitions.final_frequency,
        "loglik_null": best.null_loglik,
        "loglik_max": best.max_loglik,
        "log_clr_selection_vs_null": best.selection_ratio,
        "p_selection": result.selection_p,
        "q_selection": result.selection_q,
        "cells_not_positive_definite": best.bad_cells,
        **{key: value if result.is_timed else None for key, value in _times(result, clock).items()},
        "interval_level": options.level if result.interval else None,
    }


def _times(finding: Finding, clock: Clock) -> dict[str, Any]:
    best = finding.best
    low, high = map(round, finding.interval) if finding.interval else (None, None)
    onset = finding.model.history.pulse.age - best.wait

    def profile(grid: np.ndarray, values: np.ndarray) -> dict[str, float]:
        return {f"{point:g}": float(value) for point, value in zip(grid, values, strict=True)}

    return {
        "s_hat": best.s,
        "t_b_hat": best.wait,
        "t_b_low": low,
        "t_b_high": high,
        "t_b_years": clock.years(best.wait),
        "t_b_low_years": clock.years(low),
        "t_b_high_years": clock.years(high),
        "t_s_hat": float(best.durations[best.best_cell]),
        "onset_generations_ago": onset,
        "onset_years_ago": clock.years(onset),
        "log_clr_waiting_vs_immediate": float(best.wait_deficits[0]),
        "p_waiting": finding.delay_p,
        "grid_edge": ",".join(finding.edges) or None,
        "t_b_repartitioned": [surface.wait for surface in finding.repartitioned],
        "profile_t_b": profile(best.grid.waits, best.wait_profile),
        "profile_s": profile(best.grid.s, best.s_profile),
    }


def regions_table(estimates: Sequence[Mapping[str, Any]]) -> Table:
    return {key: [one.get(key) for one in estimates] for key in _REGION_COLUMNS}


def region_tables(finding: Finding, clock: Clock) -> dict[str, Table]:
    best = finding.best
    s, waits = np.meshgrid(best.grid.s, best.grid.waits)
    columns = (s, waits, best.durations, best.status, best.loglik)
    names = ("s", "t_b", "t_s", "status", "loglik")
    tables: dict[str, Table] = {
        "surface.tsv": {name: column.ravel() for name, column in zip(names, columns, strict=True)},
        "candidates.tsv": candidates_table(finding),
    }
    if finding.replicates:
        tables["replicates.tsv"] = as_table(
            {
                "hypothesis": kind,
                "true_s": one.truth.s if one.truth else None,
                "true_t_b": math.nan if kind == "neutral" else one.true_wait,
                "x_s": one.final_frequency,
                "s_hat": one.s,
                "t_b_hat": one.wait,
                "log_clr_selection_vs_null": one.selection_ratio,
                "log_clr_waiting_vs_immediate": one.delay_ratio,
                "has_cells_not_positive_definite": one.has_bad_cells,
            }
            for kind, outcomes in finding.replicates.items()
            for one in outcomes
        )
    if finding.repartitioned:
        tables["repartitions.tsv"] = as_table(map(_fit_row, finding.repartitioned))
    if finding.other_graphs:
        tables["graphs.tsv"] = graphs_table(finding, clock)
    return tables


def _fit_row(surface: Surface, is_timed: bool = True) -> dict[str, Any]:
    usable = surface.is_usable
    return {
        "x_s": surface.data.partitions.final_frequency,
        "log_clr_selection_vs_null": surface.selection_ratio if usable else None,
        "s_hat": surface.s if usable and is_timed else None,
        "t_b_hat": surface.wait if usable and is_timed else None,
        "cells_not_positive_definite": surface.bad_cells,
    }


def candidates_table(finding: Finding) -> Table:
    return as_table(
        {"site": site_of(finding, surface), **_fit_row(surface, finding.is_timed)}
        for surface in finding.surfaces
    )


def graphs_table(finding: Finding, clock: Clock) -> Table:
    rows = []
    for name, model, surface in [("(main)", finding.model, finding.best), *finding.other_graphs]:
        onset = model.history.pulse.age - surface.wait if surface.is_usable else None
        rows.append(
            {
                "graph": name,
                **_fit_row(surface),
                "loglik_gain": surface.max_loglik - finding.best.max_loglik
                if surface.is_usable
                else None,
                "onset_generations_ago": onset,
                "onset_years_ago": clock.years(onset),
            }
        )
    return as_table(rows)


def verdict(finding: Finding, options: AnalysisOptions, clock: Clock) -> str:
    best = finding.best
    site = f"the allele at {site_of(finding, best):,}"
    if not finding.is_timed:
        evidence = "untested" if finding.selection_q is None else f"q = {finding.selection_q:.2g}"
        return f"Neutral introgression can explain {site} ({evidence}), so no time is given."
    onset = finding.model.history.pulse.age - best.wait
    fit = (
        f"s = {best.s:g}, beginning t_b = {clock.text(best.wait)} after the pulse, "
        f"{clock.text(onset)} ago"
    )
    if finding.interval is None or finding.delay_p is None:
        return f"Untested, as replicates is 0: the best fit for {site} is {fit}."
    delay = "is" if finding.delay_p <= options.alpha else "is not"
    return (
        f"Selection favoured {site} (q = {finding.selection_q:.2g}). Immediate selection {delay} "
        f"rejected (p = {finding.delay_p:.2g}). The best fit is {fit}; the {options.level:.0%} "
        f"interval for t_b is {finding.interval[0]:,.0f} to {finding.interval[1]:,.0f} generations."
    )
