"""A region's findings as estimates, tables and a sentence."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from shic import Table
from shic.files import Span
from shic_introgression.analysis.finding import Finding
from shic_introgression.errors import Unusable
from shic_introgression.model.surface import Surface
from shic_introgression.model.sweeps import sweep_duration
from shic_introgression.options import AnalysisOptions
from shic_introgression.simulation.replicates import Outcome

_REGION_COLUMNS = (
    *("region", "chrom", "start", "end", "status", "partition_site", "sites", "x_s"),
    *("log_clr_selection_vs_null", "p_selection", "q_selection"),
    *("log_clr_waiting_vs_immediate", "p_waiting", "s_hat", "t_b_hat", "t_b_low", "t_b_high"),
    *("t_b_years", "t_b_low_years", "t_b_high_years", "onset_generations_ago", "onset_years_ago"),
    *("grid_edge", "reason", "s_low", "s_high", "interval_edge", "s_best_fit", "t_b_best_fit"),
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
    if finding.timing is None:
        return "selection_not_supported"
    return "delayed" if finding.timing.delay_p <= options.alpha else "immediate_not_rejected"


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
        "interval_level": options.level if result.timing else None,
    }


def _reported(finding: Finding, surface: Surface) -> tuple[float, float]:
    """s and t_b. Corrected ones are rounded, as the ends of the interval for t_b are."""
    estimate = finding.estimate(surface)
    if not finding.is_corrected:
        return estimate.s, estimate.wait
    return estimate.s, float(round(estimate.wait))


def repartitioned_waits(finding: Finding) -> list[float]:
    return [_reported(finding, surface)[1] for surface in finding.repartitioned]


def _times(finding: Finding, clock: Clock) -> dict[str, Any]:
    best, timing, history = finding.best, finding.timing, finding.model.history
    s, wait = _reported(finding, best)
    low, high = map(round, timing.wait_interval) if timing else (None, None)
    s_low, s_high = timing.s_interval if timing else (None, None)
    onset = history.pulse.age - wait

    def profile(grid: np.ndarray, values: np.ndarray) -> dict[str, float]:
        return {f"{point:g}": float(value) for point, value in zip(grid, values, strict=True)}

    return {
        "s_hat": s,
        "s_low": s_low,
        "s_high": s_high,
        "t_b_hat": wait,
        "t_b_low": low,
        "t_b_high": high,
        "t_b_years": clock.years(wait),
        "t_b_low_years": clock.years(low),
        "t_b_high_years": clock.years(high),
        "t_s_hat": float(sweep_duration(history, s, best.data.partitions.final_frequency)),
        "corrected": finding.is_corrected,
        "s_best_fit": best.s,
        "t_b_best_fit": best.wait,
        "onset_generations_ago": onset,
        "onset_years_ago": clock.years(onset),
        "log_clr_waiting_vs_immediate": float(best.wait_deficits[0]),
        "p_waiting": timing.delay_p if timing else None,
        "grid_edge": ",".join(finding.edges) or None,
        "interval_edge": ",".join(finding.interval_edges) or None,
        "t_b_repartitioned": repartitioned_waits(finding),
        "profile_t_b": profile(best.grid.waits, best.wait_profile),
        "profile_s": profile(best.grid.s, best.s_profile),
    }


def regions_table(estimates: Sequence[Mapping[str, Any]]) -> Table:
    return {key: [one.get(key) for one in estimates] for key in _REGION_COLUMNS}


def corrected_replicates(finding: Finding) -> dict[str, Sequence[Outcome]]:
    """By hypothesis. Empty if there was no correction."""
    if finding.timer is None or not finding.is_corrected:
        return {}
    return {"immediate": finding.timer.waits.immediate, "delayed": finding.timer.waits.delayed}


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
        corrected = corrected_replicates(finding)
        tables["replicates.tsv"] = as_table(
            {
                "hypothesis": kind,
                "true_s": one.true_s,
                "true_t_b": math.nan if kind == "neutral" else one.true_wait,
                "x_s": one.final_frequency,
                "s_hat": one.s,
                "t_b_hat": one.wait,
                "log_clr_selection_vs_null": one.selection_ratio,
                "log_clr_waiting_vs_immediate": one.delay_ratio,
                "has_cells_not_positive_definite": one.has_bad_cells,
                "s_corrected": corrected[kind][rank].s if kind in corrected else None,
                "t_b_corrected": corrected[kind][rank].wait if kind in corrected else None,
            }
            for kind, outcomes in finding.replicates.items()
            for rank, one in enumerate(outcomes)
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
    (s, wait), timing = _reported(finding, best), finding.timing
    fit = (
        f"s = {s:.2g}, beginning t_b = {clock.text(wait)} after the pulse, "
        f"{clock.text(finding.model.history.pulse.age - wait)} ago"
    )
    if timing is None:
        return f"Untested, as replicates is 0: the best fit for {site} is {fit}."
    delay = "is" if timing.delay_p <= options.alpha else "is not"
    (low, high), (s_low, s_high) = timing.wait_interval, timing.s_interval
    note = defaultdict(str, dict.fromkeys(finding.interval_edges, " (the grid's edge)"))
    return (
        f"Selection favoured {site} (q = {finding.selection_q:.2g}). Immediate selection {delay} "
        f"rejected (p = {timing.delay_p:.2g}). The estimate is {fit}; the {options.level:.0%} "
        f"interval for t_b is {low:,.0f} to {high:,.0f} generations{note['t_b_high']}, and for s "
        f"{s_low:.2g}{note['s_low']} to {s_high:.2g}{note['s_high']}."
    )
