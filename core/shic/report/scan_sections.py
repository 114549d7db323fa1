"""The sections of a scan's report."""

from collections.abc import Mapping, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from shic.plugins.kinds import RegionClass
from shic.report.classifier_charts import confusion_chart, importance_chart, roc_chart
from shic.report.genome_charts import (
    Differentiation,
    Mark,
    genome_chart,
    probability_chart,
)
from shic.report.images import Drawing
from shic.report.quantile_chart import quantile_chart
from shic.report.statistic_charts import agreement_drawing
from shic.scanning.candidates import Candidate
from shic.scanning.tables import differentiation_columns
from shic.scanning.verdict import Verdict
from shic.scanning.windows import REASONS, Calls
from shic.training.calibration import evidence
from shic.training.model import Model, Validation
from shic.training.ranking import Ranking
from shic.utils.outputs import Table
from shic.utils.page import Answer, ReportSection

SCOPES = (
    "The scope is 'local' if the sweep is likely to be in none of the references, 'shared' if it "
    "is likely to be in one too, and otherwise 'unclear'."
)


def genome_section(
    windows: Table, model: Model, candidates: Sequence[Candidate], fdr: float
) -> ReportSection:
    differentiation = differentiation_of(windows, model)
    drawing = partial(genome_chart, windows, marks_of(candidates), fdr, differentiation)
    return ReportSection("The whole genome", [drawing])


def differentiation_of(windows: Table, model: Model) -> Differentiation | None:
    tracks = {column: windows[column] for column in differentiation_columns(model)}
    return Differentiation(tracks, model.features.subwindows) if tracks else None


def contigs_section(
    windows: Table, classes: Sequence[RegionClass], candidates: Sequence[Candidate]
) -> ReportSection:
    drawing = partial(probability_chart, windows, classes, class_marks_of(candidates))
    return ReportSection("Along each contig", [drawing])


def marks_of(candidates: Sequence[Candidate], page: str = "") -> list[Mark]:
    """Each on the subwindow that gives it its p-value. `page` is the report with their views."""
    rows = (one.rows[np.nanargmin(one.calls.p_values[one.rows])] for one in candidates)
    return [
        _mark(one, row, f"{page}#{candidate_anchor(rank)}")
        for rank, (one, row) in enumerate(zip(candidates, rows, strict=True), start=1)
    ]


def class_marks_of(candidates: Sequence[Candidate]) -> list[Mark]:
    """Each on the subwindow that gives it its class."""
    return [_mark(one, one.peak) for one in candidates]


def _mark(candidate: Candidate, row: int, address: str = "") -> Mark:
    tiling = candidate.calls.tiling
    middle = (tiling.starts[row] + tiling.ends[row]) / 2
    return Mark(candidate.chrom, middle, candidate.p_value, address)


def candidate_anchor(rank: int) -> str:
    return f"candidate-{rank}"


def verdict_answer(verdict: Verdict) -> Answer:
    chart = partial(quantile_chart, verdict.p_values, verdict.background)
    limit = "No genome can check the far tail: the smallest p-values are extrapolated."
    return Answer(verdict.level, verdict.answer, [*verdict.reasons, limit], chart)


def coverage_section(counts: Mapping[str, Any], mode: str) -> ReportSection:
    outcomes = {f"called {name}": count for name, count in counts["classes"].items()}
    outcomes |= {f"no call: {REASONS[why]}": count for why, count in counts["not_called"].items()}
    records = {"used": counts["used"]}
    records |= {f"not used: {why}": count for why, count in counts["dropped"].items()}
    text = (
        f"The data were read as {mode}. Of the {counts['bases']:,} bases that they span, "
        f"{counts['share_masked']:.1%} are masked or lack records. {counts['share_called']:.1%} of "
        f"subwindows have a call, covering {counts['share_of_accessible_called']:.1%} of the "
        "accessible bases."
    )
    return ReportSection(
        "What was used", [text, _tally("Subwindows", outcomes), _tally("Records", records)]
    )


def _tally(title: str, counts: Mapping[str, int]) -> Table:
    numbers = [*counts.values(), sum(counts.values())]
    return {title: [*counts, "all"], "Number": [f"{number:,}" for number in numbers]}


def trust_section(calls: Calls) -> ReportSection:
    model = calls.model
    validation, classes = model.validation, model.method.classes
    assert validation is not None
    labels, probabilities = validation.labels, validation.probabilities
    selected = np.array([one.is_selected for one in classes])[labels]
    power = (model.p_values(probabilities[selected]) < 0.05).mean()
    parts: list[str | Drawing] = [
        f"In simulations, {power:.0%} of selected subwindows have a p-value under 0.05.",
        partial(confusion_chart, classes, labels, probabilities),
        _roc_drawing(classes, validation),
    ]
    if importances := model.importances():
        parts.append(partial(importance_chart, importances))
    if model.has_neutral_reference:
        parts.insert(0, agreement_drawing(calls))
    return ReportSection("How far to trust the calls", parts)


def _roc_drawing(classes: Sequence[RegionClass], validation: Validation) -> Drawing:
    labels, probabilities = validation.labels, validation.probabilities
    neutral = [label for label, one in enumerate(classes) if one.is_neutral]
    scores = evidence(probabilities, classes)
    against_neutral, against_rest = {}, {}
    for label, one in enumerate(classes):
        others = [other for other in range(len(classes)) if other != label]
        against_rest[one.name] = Ranking(labels, probabilities[:, label], [label], others)
        if one.is_selected:
            against_neutral[one.name] = Ranking(labels, scores, [label], neutral)
    panels = {"Against neutral": against_neutral, "Against all others": against_rest}
    return partial(roc_chart, panels)


def methods_paragraph(
    model: Model,
    mode: str,
    counts: Mapping[str, Any],
    fdr: float,
    population: str,
    references: Sequence[str],
) -> str:
    method, features, validation = model.method, model.features, model.validation
    assert validation is not None
    components = (method.classifier, *method.classes, *method.statistics)
    cited = dict.fromkeys(one.citation for one in components if one.citation)
    on_genome = ""
    if (calibration := model.genome_calibration) and calibration.subwindows:
        on_genome = (
            f" They were then calibrated on {calibration.subwindows:,} real subwindows that lay "
            "away from any peak."
        )
    return (
        f"We scanned {model.assumptions.chromosomes} chromosomes"
        f"{population and f' of {population}'} ({mode}; {counts['used']:,} SNPs) "
        f"for selection with shic {version('shic')}, using its method '{method.name}'. Windows of "
        f"{features.window:,} bp were divided into {features.subwindows} subwindows. Those with "
        f"at least {features.min_accessible:.0%} of sites accessible were summarised by "
        f"{', '.join(one.name for one in method.statistics)}. A classifier assigned each central "
        f"subwindow to one of the classes {', '.join(one.name for one in method.classes)}. It was "
        f"trained on simulations ({model.assumptions.provenance}; "
        f"seed {model.seed}), and its probabilities were calibrated by temperature scaling on "
        f"{len(validation.labels):,} further replicates. P-values compare the log odds of "
        f"selection against neutrality with those of {len(validation.null_scores):,} neutral "
        f"replicates, whose upper tail was filled in by weighting selected ones.{on_genome} "
        "Candidates are peaks in the "
        f"probability of selection, chosen at a false discovery rate of {fdr:g} by the procedure "
        f"of Benjamini and Hochberg over {counts['called']:,} subwindows."
        f"{_of_references(model, references)}\n\n"
        f"References: {'; '.join(cited)}; Benjamini & Hochberg (1995) J R Stat Soc B 57:289."
    )


def _of_references(model: Model, names: Sequence[str]) -> str:
    if not names:
        return ""
    samples = " and ".join(
        f"{name} ({one.chromosomes} chromosomes)"
        for name, one in zip(names, model.assumptions.references, strict=True)
    )
    reading = ", ".join(one.name for one in model.method.statistics if one.references)
    return (
        f" As reference we used {samples}, simulated together with the scanned population and "
        f"compared with it by {reading}, at all SNPs that vary among them. Each candidate was "
        f"given a scope from the classifier's probability that its sweep is shared. {SCOPES}"
    )
