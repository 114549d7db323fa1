"""The `timing-validation` command: error, power and coverage on the paper's design."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np

from shic import Inference, InferenceContext, ReportSection, ShicError, seeded_generator
from shic_introgression.formulas import named_formulas
from shic_introgression.model.coancestry import Model
from shic_introgression.model.grid import Grid
from shic_introgression.model.history import History
from shic_introgression.options import AnalysisOptions, TimingOptions, ValidationOptions
from shic_introgression.output.estimates import as_table
from shic_introgression.simulation import paper
from shic_introgression.simulation.calibration import selection_p_value
from shic_introgression.simulation.hypotheses import Hypotheses, logit
from shic_introgression.simulation.replicates import (
    Outcome,
    Procedure,
    run_replicates,
    simulated_coancestry,
)
from shic_introgression.simulation.timer import Timer
from shic_introgression.simulation.trajectories import Episode
from shic_introgression.sites.search import Search

_ANALYSIS = AnalysisOptions()
_DEFAULTS: dict[str, Any] = {field.name: field.default for field in attrs.fields(TimingOptions)}
_HYPOTHESES = ("neutral", "immediate", "delayed")
_PUBLISHED_BINS = 20
"""In place of the paper's 1,000, which would take 50 times as long."""

Row = dict[str, Any]
Sets = dict[str, list[Outcome]]


def infer(context: InferenceContext, options: ValidationOptions) -> Inference:
    history, names = paper.paper_history(), tuple(dict.fromkeys(options.formulas))
    if not names:
        raise ShicError("There are no formulas to run. Give default, published or both.")
    procedures = [_procedure(name, history, options, context) for name in names]
    simulated = _simulate(procedures, options, context)
    rows = [row for one in zip(names, procedures, simulated, strict=True) for row in _judged(*one)]
    by_set = _summaries(rows, "set")
    tables = {"validation.tsv": as_table(by_set), "replicates.tsv": as_table(rows)}
    parts: list[Any] = [
        "Shares of replicates, and generations. The fresh sets are new draws from the three "
        "hypotheses that calibrated the tests and the intervals. 'paper' is Tables S4 and S5.",
        tables["validation.tsv"],
    ]
    published_design = [row for row in rows if row["set"].startswith("paper")]
    if published_design:
        tables["scenarios.tsv"] = as_table(_summaries(published_design, "spared", "t_b"))
        parts += ["By the populations spared from selection, and t_b:", tables["scenarios.tsv"]]
    delayed = next(one for one in by_set if one["set"] == "fresh delayed")
    return Inference(
        headline=f"With the {names[0]} formulas, the error in t_b is {delayed['rmse']:,.0f} "
        f"generations, and the interval covers the truth {delayed['coverage']:.0%} of the time.",
        tables=tables,
        sections=[ReportSection("Validation of the timing model", parts)],
        counts={label: len(outcomes) for label, outcomes in simulated[0].items()},
    )


def _simulate(
    procedures: Sequence[Procedure], options: ValidationOptions, context: InferenceContext
) -> list[Sets]:
    """For each procedure, the outcomes of each set of replicates."""
    history = procedures[0].model.history
    hypotheses = Hypotheses(
        history=history,
        grid=attrs.evolve(Grid.derived(history), waits=Grid.published().waits),
        populations=history.admixed,
        log_odds=(logit(0.15), logit(0.85)),
        min_frequency=_DEFAULTS["min_frequency"],
    )
    plans = {
        f"{use} {kind}": ([getattr(hypotheses, kind)], options.replicates)
        for use in ("calibration", "fresh")
        for kind in _HYPOTHESES
    }
    published = [partial(_always, one) for one in paper.paper_episodes(history, options.scale)]
    plans["paper"] = published, len(published)
    found = {
        label: run_replicates(procedures, draws, count, context, (label,), label)
        for label, (draws, count) in plans.items()
    }
    return [{label: found[label][rank] for label in found} for rank in range(len(procedures))]


def _always(episode: Episode, rng: np.random.Generator) -> Episode:
    return episode


def _grid(name: str, history: History) -> Grid:
    if name == "published":
        return Grid.published().with_bins(_PUBLISHED_BINS, Grid.published().flank)
    return Grid.derived(history)


def _procedure(
    name: str, history: History, options: ValidationOptions, context: InferenceContext
) -> Procedure:
    formulas, samples = named_formulas(name), paper.paper_samples(history, options.ancient)
    flank = round(max(_grid(n, history).flank for n in options.formulas) / paper.RECOMBINATION_RATE)
    search = Search(
        start=flank, end=flank + max(1, options.search), most_candidates=_DEFAULTS["candidates"]
    )
    length = search.end + flank
    design = paper.paper_design(context.registry, history, samples, formulas.site_filter, length)
    if options.ancient == "pseudo-haploid":
        rng = seeded_generator(context.runtime.seed, "panel")
        panel = paper.capture_panel(samples, length, rng)
        design = attrs.evolve(design, panel=panel, mutation_rate=paper.MUTATION_RATE / 3)
    model = Model(history, simulated_coancestry(design, context, ()), formulas)
    return Procedure(design=design, model=model, grid=_grid(name, history), search=search)


def _judged(name: str, procedure: Procedure, outcomes: Sets) -> Iterator[Row]:
    """A row for each replicate that took no part in the calibration."""
    immediate, delayed = outcomes["calibration immediate"], outcomes["calibration delayed"]
    timer = Timer.calibrated(procedure, immediate, delayed, delayed[0], _ANALYSIS)
    admixed = procedure.model.history.admixed
    for label, found in outcomes.items():
        for one in [] if label.startswith("calibration") else found:
            assert one.truth is not None
            timing = timer.time(one)
            (low, high), (s_low, s_high) = timing.wait_interval, timing.s_interval
            kind = "delayed" if one.true_wait else "immediate"
            yield {
                "formulas": name,
                "set": f"paper {kind}" if label == "paper" else label,
                "spared": ",".join(p for p in admixed if p not in one.truth.populations) or "none",
                "s": one.truth.s,
                "t_s": one.truth.duration,
                "t_b": one.true_wait if one.truth.s else np.nan,
                "x_s": one.final_frequency,
                "s_hat": timing.estimate.s,
                "t_b_hat": timing.estimate.wait,
                "t_b_low": low,
                "t_b_high": high,
                "p_selection": selection_p_value(one, outcomes["calibration neutral"]),
                "p_waiting": timing.delay_p,
                "has_cells_not_positive_definite": one.has_bad_cells,
                "s_low": s_low,
                "s_high": s_high,
                "s_best_fit": one.s,
                "t_b_best_fit": one.wait,
            }


def _summaries(rows: Sequence[Row], *names: str) -> list[Row]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault((row["formulas"], *map(row.get, names)), []).append(row)
    return [
        dict(zip(("formulas", *names), values, strict=True)) | _summary(group)
        for values, group in groups.items()
    ]


def _summary(rows: Sequence[Row]) -> Row:
    column = {name: np.array(values) for name, values in as_table(rows).items()}
    truth, low, high = column["t_b"], column["t_b_low"], column["t_b_high"]
    errors, alpha = column["t_b_hat"] - truth, _ANALYSIS.alpha
    timing = {
        "immediate_rejected": np.mean(column["p_waiting"] <= alpha),
        "estimated_zero": np.mean(column["t_b_hat"] == 0),
        "bias": errors.mean(),
        "rmse": np.sqrt(np.mean(errors**2)),
        "coverage": np.mean((low <= truth) & (truth <= high)),
        "width": np.mean(high - low),
    }
    s, s_low, s_high = column["s"], column["s_low"], column["s_high"]
    fit_errors = column["t_b_best_fit"] - truth
    further = {
        "best_fit_bias": fit_errors.mean(),
        "best_fit_rmse": np.sqrt(np.mean(fit_errors**2)),
        "s_coverage": np.mean((s_low <= s) & (s <= s_high)),
        "s_high_over_low": np.median(s_high / s_low),
    }
    return {
        "replicates": len(rows),
        "neutrality_rejected": np.mean(column["p_selection"] <= alpha),
        **(dict.fromkeys(timing, np.nan) if np.isnan(truth).all() else timing),
        "not_positive_definite": np.mean(column["has_cells_not_positive_definite"]),
        **(dict.fromkeys(further, np.nan) if np.isnan(truth).all() else further),
    }
