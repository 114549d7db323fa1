"""Every region of a run: all are fitted, then tested together, and then timed."""

from __future__ import annotations

import math
from collections.abc import Callable
from operator import attrgetter

import numpy as np

from shic import InferenceContext, Runtime, ShicError, q_values
from shic.files import Span
from shic_introgression.analysis.diagnostics import diagnostics_of
from shic_introgression.analysis.finding import Finding
from shic_introgression.analysis.region import RegionAnalysis
from shic_introgression.errors import Empty, Unusable
from shic_introgression.options import AnalysisOptions
from shic_introgression.reading.inputs import Inputs

_MOST_EXTRA = 4
"""With many regions, the test of selection takes up to this many times the replicates."""

Results = list[tuple[Span, Finding | Unusable]]


def analyse(inputs: Inputs, options: AnalysisOptions, context: InferenceContext) -> Results:
    regions = _Regions(inputs, options, context)
    regions.each(attrgetter("finding"))
    _report_unusable(regions.results(), context.runtime)  # Before any long simulation.
    if options.replicates:
        _test_selection(regions, options, context.runtime)
    regions.each(RegionAnalysis.time_if_selected)
    results = regions.results()
    _report_unusable(results, context.runtime)
    for region in regions.usable:
        for code, message in diagnostics_of(region):
            context.runtime.warn(code, f"{region.locus.span.name}: {message}")
    return results


class _Regions:
    """One that fails at any stage is set aside, so that it never costs the others their results."""

    def __init__(self, inputs: Inputs, options: AnalysisOptions, context: InferenceContext) -> None:
        self._spans = [span for span, _ in inputs.regions]
        self._states = [
            locus
            if isinstance(locus, Unusable)
            else RegionAnalysis(number, locus, inputs, options, context)
            for number, (_, locus) in enumerate(inputs.regions)
        ]

    @property
    def usable(self) -> list[RegionAnalysis]:
        return [state for state in self._states if isinstance(state, RegionAnalysis)]

    def each(self, stage: Callable[[RegionAnalysis], object]) -> None:
        for region in self.usable:
            try:
                stage(region)
            except Unusable as problem:
                self._states[region.number] = problem

    def results(self) -> Results:
        return [
            (span, state if isinstance(state, Unusable) else state.finding)
            for span, state in zip(self._spans, self._states, strict=True)
        ]


def _report_unusable(results: Results, runtime: Runtime) -> None:
    failed = [(span, result) for span, result in results if isinstance(result, Unusable)]
    if len(results) == 1 and failed:
        raise failed[0][1]
    if failed:
        failed.sort(key=lambda one: isinstance(one[1], Empty))
        example = f"{failed[0][0].name}: {failed[0][1]}"
        if len(failed) == len(results):
            raise ShicError(f"None of the {len(results):,} regions can be analysed. {example}")
        runtime.warn(
            "regions_skipped",
            f"{len(failed):,} of {len(results):,} regions cannot be analysed; regions.tsv says "
            f"why. {example}",
        )


def _test_selection(regions: _Regions, options: AnalysisOptions, runtime: Runtime) -> None:
    count = _neutral_replicates(len(regions.usable), options, runtime)
    regions.each(lambda region: region.test_selection(count))
    findings = [region.finding for region in regions.usable]
    p_values = np.array([finding.selection_p for finding in findings], float)
    for finding, q_value in zip(findings, q_values(p_values), strict=True):
        finding.selection_q = float(q_value)


def _neutral_replicates(regions: int, options: AnalysisOptions, runtime: Runtime) -> int:
    # A lone selected region among many needs this many replicates to reach its q-value.
    needed, count = math.ceil(regions / options.alpha) - 1, options.replicates
    if regions > 1:
        count = min(max(count, needed), _MOST_EXTRA * count)
    if count < needed:
        runtime.warn(
            "few_replicates",
            f"With {count:,} neutral replicates, one selected region among {regions:,} cannot "
            f"reach a q-value of {options.alpha:g}. Give at least {needed:,} replicates.",
        )
    return count
