"""The figures of a study, for one test set."""

from collections import defaultdict
from collections.abc import Iterator

import attrs
import numpy as np

from shic.base.page import Chart, figure_text
from shic.pipeline.ranking import Ranking
from shic.report.classifier_charts import confusion_chart, roc_chart
from shic.report.panels import PANELS_IN_A_ROW, draw_shares, new_panels, title_panel
from shic.study.design import file_stem
from shic.study.outcomes import Outcome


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
        outcome.test.classes[label].name + (f", {distance} away" if distance > 0 else "")
        for label, distance in next(iter(shares.values()))
    ]
    widest = max(len(trainings[0].classes) for trainings in outcome.answers.values())
    panel_size = 0.5 + 0.45 * widest, 1.3 + 0.2 * len(groups)
    figure, panels = new_panels(len(shares), PANELS_IN_A_ROW, *panel_size, margin=1.6)
    for number, (axes, method) in enumerate(zip(panels, shares, strict=True)):
        calls = [one.name for one in outcome.answers[method][0].classes]
        matrix = np.array(list(shares[method].values()))
        draw_shares(axes, matrix, [] if number % PANELS_IN_A_ROW else groups, calls)
        title_panel(axes, method)
    caption = (
        "Calls against distance from the selected site: the percentage of each row's replicates "
        "called as each class. Distances are in subwindows, with both sides pooled."
    )
    return Chart(figure, caption)


def _profile_chart(outcome: Outcome) -> Chart:
    figure, panels = new_panels(len(outcome.profiles), PANELS_IN_A_ROW, 3.1, 2.0, margin=0.3)
    subwindows = outcome.test.priors.subwindows
    offsets = np.arange(subwindows) - subwindows // 2
    for axes, (statistic, by_class) in zip(panels, outcome.profiles.items(), strict=True):
        for one, (low, median, high) in zip(outcome.test.classes, by_class, strict=True):
            if one.is_selected or one.is_neutral:
                axes.plot(offsets, median, color=one.colour, label=figure_text(one.name))
                axes.fill_between(offsets, low, high, color=one.colour, alpha=0.12, linewidth=0)
        title_panel(axes, statistic)
        axes.tick_params(labelsize="small")
        axes.locator_params(nbins=4)
        axes.set_xticks([offsets[0], 0, offsets[-1]])
        axes.margins(x=0)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=5, frameon=False)
    figure.supxlabel("Subwindows from the centre", fontsize="medium")
    return Chart(figure, "Each statistic around the selected site: the median and the middle half.")
