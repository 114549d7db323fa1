"""The `timing` command: read, analyse, and say what was found."""

from __future__ import annotations

import re
from typing import Any

from shic import Inference, InferenceContext, Table
from shic_introgression.analysis.finding import Finding
from shic_introgression.analysis.regions import Results, analyse
from shic_introgression.model.history import History
from shic_introgression.options import AnalysisOptions, TimingOptions
from shic_introgression.output.estimates import (
    Clock,
    estimates_of,
    region_tables,
    regions_table,
    verdict,
)
from shic_introgression.output.report import method_section, region_section, summary_section
from shic_introgression.reading.inputs import Inputs, read_inputs
from shic_introgression.reading.population_tables import coancestry_table

_HUMAN_GENERATION = 29.0
_MOST_REGIONS_DRAWN = 12


def infer(context: InferenceContext, options: TimingOptions) -> Inference:
    runtime, analysis, formulas = context.runtime, options.analysis, options.formulas
    inputs = read_inputs(options, runtime)
    history = inputs.history
    runtime.tell(_describe(history))
    years = options.generation_time or options.demography.generation_time
    if years is None:
        runtime.tell(
            f"Years assume {_HUMAN_GENERATION:g} a generation; --generation-time sets that."
        )
    clock = Clock(years or _HUMAN_GENERATION)
    results = analyse(inputs, analysis, context)
    findings = [result for _, result in results if isinstance(result, Finding)]
    estimates = [estimates_of(span, result, formulas, analysis, clock) for span, result in results]
    drawn = sorted(findings, key=lambda one: (not one.is_timed, -one.best.selection_ratio))
    timed = sum(one.is_timed for one in findings)
    document: Any = estimates[0] if len(results) == 1 else {"regions": estimates}
    return Inference(
        headline=verdict(findings[0], analysis, clock)
        if len(results) == 1
        else _count_regions(timed, len(findings), analysis),
        tables={"regions.tsv": regions_table(estimates), **_further_tables(inputs, results, clock)},
        documents={"estimates.json": document},
        sections=[
            *([summary_section(estimates)] if len(results) > 1 else []),
            *(region_section(one, analysis, clock) for one in drawn[:_MOST_REGIONS_DRAWN]),
            method_section(inputs, formulas, analysis, _describe(history)),
        ],
        counts={
            "regions": len(results),
            "regions_timed": timed,
            "regions_without_support": len(findings) - timed,
            "regions_not_analysed": len(results) - len(findings),
        },
    )


def _further_tables(inputs: Inputs, results: Results, clock: Clock) -> dict[str, Table]:
    tables: dict[str, Table] = {}
    if inputs.neutral is not None:
        tables["neutral_F.tsv"] = coancestry_table(
            inputs.neutral, inputs.history.populations, inputs.formulas.site_filter
        )
    for number, (span, result) in enumerate(results, 1):
        if isinstance(result, Finding):
            stem = re.sub(r"[^A-Za-z0-9]+", "_", span.name)[:40]
            folder = f"regions/{number}_{stem}/" if len(results) > 1 else ""
            tables |= {folder + name: table for name, table in region_tables(result, clock).items()}
    return tables


def _describe(history: History) -> str:
    return (
        f"The pulse gave {history.pulse.dest} {history.pulse.share:.3g} of its ancestry "
        f"{history.pulse.age:,.0f} generations ago. Source: {history.source}. Outgroup: "
        f"{history.outgroup}. Admixed: {', '.join(history.admixed)}."
    )


def _count_regions(timed: int, analysed: int, options: AnalysisOptions) -> str:
    if not options.replicates:
        return f"Regions fitted: {analysed:,}. The estimates are untested, as replicates is 0."
    return f"Selection is supported in {timed:,} of {analysed:,} regions (q ≤ {options.alpha:g})."
