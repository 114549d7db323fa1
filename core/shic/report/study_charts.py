"""The figures of a study, for one test set."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np

from shic.base.page import Chart, figure_text, new_figure
from shic.pipeline.ranking import Ranking
from shic.report.classifier_charts import confusion_chart, roc_chart
from shic.study.design_reader import file_stem
from shic.study.outcomes import Outcome

_PANELS_IN_A_ROW = 3


def named(chart: Chart, *parts: str, subject: str = "") -> Chart:
    """`chart`, saved to a file named by `parts`, with `subject` leading its caption."""
    caption = f"{subject}. {chart.caption}" if subject else chart.caption
    return attrs.evolve(chart, caption=caption, file_stem=".".join(map(file_stem, parts)))


def outcome_charts(outcome: Outcome) -> Iterator[Chart]:
    name = outcome.test.name
    if panels := _roc_panels(outcome):
        yield named(roc_chart(panels), "roc", name)
    yield named(_distance_chart(outcome), "calls", name)
    for method, chart in _confusion_charts(outcome):
        yield named(chart, "confusion", name, method, subject=method)
    if outcome.profiles:
        yield named(_profile_chart(outcome), "profiles", name)


def _roc_panels(outcome: Outcome) -> dict[str, dict[str, Ranking]]:
    panels: dict[str, dict[str, Ranking]] = defaultdict(dict)
    for task in outcome.tasks:
        sides = task.sides(outcome.test.classes)
        for method, (answers, *_) in outcome.answers.items():
            if task.name in answers.scores:
                scores = answers.scores[task.name]
                panels[task.name][method] = Ranking(outcome.labels, scores, *sides)
    return panels


def _confusion_charts(outcome: Outcome) -> Iterator[tuple[str, Chart]]:
    """For the methods that have exactly the tested classes. The heat maps show the others."""
    tested = outcome.test.classes
    for method, (answers, *_) in outcome.answers.items():
        own = [one.name for one in answers.classes]
        if set(own) == {one.name for one in tested} and answers.is_called.any():
            rows, columns = answers.is_called, [own.index(one.name) for one in tested]
            probabilities = answers.probabilities[rows][:, columns]
            yield method, confusion_chart(tested, outcome.labels[rows], probabilities)


def _distance_chart(outcome: Outcome) -> Chart:
    shares = {method: outcome.call_shares(method) for method in outcome.answers}
    groups = [
        figure_text(outcome.test.classes[label].name) + (f", {distance} away" * (distance > 0))
        for label, distance in next(iter(shares.values()))
    ]
    widest = max(len(trainings[0].classes) for trainings in outcome.answers.values())
    panel_size = 0.5 + 0.45 * widest, 1.3 + 0.2 * len(groups)
    figure, panels = _grid(len(shares), *panel_size, margin=1.6)
    for axes, (method, by_group) in zip(panels, shares.items(), strict=True):
        calls = [figure_text(one.name) for one in outcome.answers[method][0].classes]
        matrix = np.array(list(by_group.values()))
        axes.pcolormesh(matrix, cmap="Blues", vmin=0, vmax=1)
        for (row, column), share in np.ndenumerate(matrix):
            if share >= 0.005:
                style = {"color": "white" if share > 0.55 else "black", "fontsize": "small"}
                text = f"{100 * share:.0f}"
                axes.text(
                    column + 0.5,
                    row + 0.5,
                    text,
                    ha="center",
                    va="center",
                    in_layout=False,
                    **style,
                )
        axes.set_xticks(np.arange(len(calls)) + 0.5, calls, rotation=35, ha="right")
        first_in_row = axes.get_subplotspec().is_first_col()
        axes.set_yticks(*((np.arange(len(groups)) + 0.5, groups) if first_in_row else ([],)))
        axes.invert_yaxis()
        axes.tick_params(labelsize="small", length=0)
        axes.set_title(figure_text(method), fontsize="medium")
    caption = (
        "Calls against distance from the selected site: the percentage of each row's replicates "
        "called as each class. Distances are in subwindows, with both sides pooled."
    )
    return Chart(figure, caption)


def _profile_chart(outcome: Outcome) -> Chart:
    figure, panels = _grid(len(outcome.profiles), 3.1, 2.0, margin=0.3)
    subwindows = outcome.test.priors.subwindows
    offsets = np.arange(subwindows) - subwindows // 2
    for axes, (statistic, by_class) in zip(panels, outcome.profiles.items(), strict=True):
        for one, (low, median, high) in zip(outcome.test.classes, by_class, strict=True):
            if one.is_selected or one.is_neutral:
                axes.plot(offsets, median, color=one.colour, label=figure_text(one.name))
                axes.fill_between(offsets, low, high, color=one.colour, alpha=0.12, linewidth=0)
        axes.set_title(figure_text(statistic), fontsize="medium")
        axes.tick_params(labelsize="small")
        axes.locator_params(axis="x", integer=True)
        axes.margins(x=0)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=5, frameon=False)
    figure.supxlabel("Subwindows from the centre", fontsize="medium")
    return Chart(figure, "Each statistic around the selected site: the median and the middle half.")


def _grid(count: int, width: float, height: float, margin: float) -> tuple[Any, Sequence[Any]]:
    columns = min(count, _PANELS_IN_A_ROW)
    rows = -(-count // columns)
    figure = new_figure(margin + width * columns, 0.4 + height * rows)
    return figure, [figure.add_subplot(rows, columns, number + 1) for number in range(count)]
