"""The parts of a report that describe an experiment."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from shic.experiments.design import Design
from shic.experiments.metrics import Estimate, metrics_table, paired_table
from shic.experiments.outcomes import Outcome, Trials
from shic.experiments.scales import scaled_values
from shic.experiments.sets import SimulatedSet
from shic.experiments.tables import costs_table
from shic.report.experiment_charts import importance_charts, outcome_charts
from shic.utils.outputs import Table
from shic.utils.page import ReportSection

_MAIN_METRICS = ("auc", "accuracy")
_MOST_IN_HEADLINE = 24


def experiment_sections(
    description: str | None, design: Design, outcomes: Sequence[Outcome], trials: Trials
) -> Iterator[ReportSection]:
    yield ReportSection("The experiment", [*filter(None, [description]), *_design_parts(design)])
    for outcome in outcomes:
        parts = [*_metric_parts(outcome), *outcome_charts(outcome)]
        yield ReportSection(f"Test set '{outcome.test.name}'", parts)
    if importances := list(importance_charts(trials)):
        yield ReportSection("Feature importances", importances)
    note = (
        "Milliseconds are for one test replicate. Features are timed on one replicate of each "
        "class, so they are rough. CPU time of a fit leaves out any worker processes."
    )
    yield ReportSection("Cost", [note, costs_table(trials)])


def experiment_headline(outcomes: Sequence[Outcome]) -> str:
    """Each method's figure on the last binary task, which by default is the hardest."""
    lines = []
    for outcome in outcomes:
        main = [one for one in outcome.estimates if one.metric in _MAIN_METRICS]
        if not main:
            continue
        chosen = max(reversed(main), key=lambda one: one.metric == "auc")
        ranked = sorted(
            (one for one in main if one.task == chosen.task), key=lambda one: -one.value
        )
        figures = ", ".join(f"{one.method} {one.value:.3f}" for one in ranked[:_MOST_IN_HEADLINE])
        metric = "AUC" if chosen.metric == "auc" else chosen.metric
        lines.append(f"On '{outcome.test.name}', {metric} for {chosen.task}: {figures}.")
    return "\n".join(lines) or "No method could answer any task."


def _design_parts(design: Design) -> Iterator[str | Table]:
    yield _table(
        {
            "method": method.name,
            "classifier": method.classifier.name,
            "classes": ", ".join(one.name for one in method.classes),
            "statistics": ", ".join(one.name for one in method.statistics),
        }
        for method in design.methods
    )
    yield "θ = 4NμL, ρ = 4NrL and α = 2Ns are for the whole window, at the present size N."
    yield _table(
        {"set": one.name, "use": use}
        | (
            {"simulator": one.simulations.simulator.name, "per class": one.replicates}
            | scaled_values(one.priors)
            if isinstance(one, SimulatedSet)
            else {"simulator": "read from files"}
        )
        for use, sets in (("training", design.training_sets), ("test", design.test_sets))
        for one in sets
    )


def _metric_parts(outcome: Outcome) -> Iterator[str | Table]:
    main = [one for one in outcome.estimates if one.metric in _MAIN_METRICS]
    seeds = len(next(iter(outcome.answers.values())))
    spanned = f" They span {seeds} trainings; curves and confusion matrices show the first."
    yield (
        f"{len(outcome.labels):,} replicates, the same for every method. AUC for each pair of "
        f"sides, and accuracy over classes, with 95% bootstrap intervals.{spanned * (seeds > 1)}"
    )
    yield _by_task(metrics_table(main), "value", "{:.3f}")
    if powers := _powers(outcome.estimates):
        yield "Power at 1% / 5% false positives:"
        yield powers
    first = next(iter(outcome.answers))
    paired = paired_table(main)
    rows = [index for index, baseline in enumerate(paired["baseline"]) if baseline == first]
    if rows:
        caveat = " Their intervals leave out the luck of training; 'training_seeds' adds it."
        yield f"Paired differences from {first}.{caveat * (seeds == 1)}"
        against_first = {name: [column[i] for i in rows] for name, column in paired.items()}
        yield _by_task(against_first, "difference", "{:+.3f}")


def _by_task(table: Table, column: str, style: str) -> Table:
    rows: dict[str, dict[str, Any]] = {}
    columns = (table[name] for name in ("method", "task", column, "low", "high"))
    for method, task, *numbers in zip(*columns, strict=True):
        value, low, high = map(style.format, numbers)
        rows.setdefault(method, {"method": method})[task] = f"{value} ({low}, {high})"
    return _table(rows.values())


def _powers(estimates: Sequence[Estimate]) -> Table:
    rows: dict[str, dict[str, Any]] = {}
    for one in estimates:
        if one.metric not in _MAIN_METRICS:
            row = rows.setdefault(one.method, {"method": one.method})
            row[one.task] = " / ".join(filter(None, [row.get(one.task), f"{one.value:.0%}"]))
    return _table(rows.values())


def _table(records: Iterable[Mapping[str, Any]]) -> Table:
    rows = list(records)
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) or "" for row in rows] for name in names}
