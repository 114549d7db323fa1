"""The figures of an experiment."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import attrs
import numpy as np

from shic.experiments.design import file_stem
from shic.experiments.outcomes import Outcome, Trials
from shic.plugins.kinds import RegionClass
from shic.report.classifier_charts import confusion_chart, importance_chart, roc_chart
from shic.report.images import Drawing
from shic.report.panels import PANELS_IN_A_ROW, draw_shares, new_panels, title_panel
from shic.training.calibration import Floats
from shic.training.ranking import Ranking
from shic.utils.page import Chart, figure_text


def outcome_charts(outcome: Outcome) -> Iterator[Drawing]:
    name = outcome.test.name
    if panels := _roc_panels(outcome):
        yield partial(_named, partial(roc_chart, panels), "roc", name)
    yield partial(_named, _distance_drawing(outcome), "calls", name)
    for method, drawing in _confusion_drawings(outcome):
        yield partial(_named, drawing, "confusion", name, method, subject=method)
    if outcome.profiles:
        drawing = partial(_profile_chart, outcome.profiles, outcome.test.classes)
        yield partial(_named, drawing, "profiles", name)


def importance_charts(trials: Trials) -> Iterator[Drawing]:
    for entrant, (trial, *_) in trials.items():
        if importances := trial.importances():
            drawing = partial(importance_chart, importances)
            yield partial(_named, drawing, "importances", entrant.name, subject=entrant.name)


def _named(drawing: Drawing, *parts: str, subject: str = "") -> Chart:
    """The chart, saved to a file named by `parts`, with `subject` leading its caption."""
    chart = drawing()
    caption = f"{subject}. {chart.caption}" if subject else chart.caption
    return attrs.evolve(chart, caption=caption, file_stem=".".join(map(file_stem, parts)))


def _roc_panels(outcome: Outcome) -> dict[str, dict[str, Ranking]]:
    panels: dict[str, dict[str, Ranking]] = defaultdict(dict)
    for task in outcome.tasks:
        sides = task.sides(outcome.test.classes)
        for method, (answers, *_) in outcome.answers.items():
            if task.name in answers.scores:
                scores = answers.scores[task.name]
                panels[task.name][method] = Ranking(outcome.labels, scores, *sides)
    return panels


def _confusion_drawings(outcome: Outcome) -> Iterator[tuple[str, Drawing]]:
    """For the methods that have exactly the tested classes. The heat maps show the others."""
    tested = outcome.test.classes
    for method, (answers, *_) in outcome.answers.items():
        own = [one.name for one in answers.classes]
        if set(own) == {one.name for one in tested} and answers.is_called.any():
            rows, columns = answers.is_called, [own.index(one.name) for one in tested]
            probabilities = answers.probabilities[rows][:, columns]
            yield method, partial(confusion_chart, tested, outcome.labels[rows], probabilities)


def _distance_drawing(outcome: Outcome) -> Drawing:
    calls, shares = {}, {}
    for method, (answers, *_) in outcome.answers.items():
        by_group = outcome.call_shares(method)
        calls[method] = [one.name for one in answers.classes]
        shares[method] = np.array(list(by_group.values()))
    groups = [
        outcome.test.classes[label].name + (f", {distance} away" if distance > 0 else "")
        for label, distance in by_group
    ]
    return partial(_distance_chart, shares, groups, calls)


def _distance_chart(
    shares: Mapping[str, Floats], groups: Sequence[str], calls: Mapping[str, Sequence[str]]
) -> Chart:
    """For each method, the share of each group that got each of its calls."""
    panel_size = 0.5 + 0.45 * max(map(len, calls.values())), 1.3 + 0.2 * len(groups)
    figure, panels = new_panels(len(shares), PANELS_IN_A_ROW, *panel_size, margin=1.6)
    for number, (axes, method) in enumerate(zip(panels, shares, strict=True)):
        draw_shares(axes, shares[method], [] if number % PANELS_IN_A_ROW else groups, calls[method])
        title_panel(axes, method)
    caption = (
        "Calls against distance from the selected site: the percentage of each row's replicates "
        "called as each class. Distances are in subwindows, with both sides pooled."
    )
    return Chart(figure, caption)


def _profile_chart(profiles: Mapping[str, Floats], classes: Sequence[RegionClass]) -> Chart:
    figure, panels = new_panels(len(profiles), PANELS_IN_A_ROW, 3.1, 2.0, margin=0.3)
    for axes, (statistic, by_class) in zip(panels, profiles.items(), strict=True):
        flank = by_class.shape[-1] // 2
        offsets = np.arange(-flank, flank + 1)
        for one, (low, median, high) in zip(classes, by_class, strict=True):
            if one.is_selected or one.is_neutral:
                axes.plot(offsets, median, color=one.colour, label=figure_text(one.name))
                axes.fill_between(offsets, low, high, color=one.colour, alpha=0.12, linewidth=0)
        title_panel(axes, statistic)
        axes.tick_params(labelsize="small")
        axes.locator_params(nbins=4)
        axes.set_xticks([-flank, 0, flank])
        axes.margins(x=0)
    handles, labels = panels[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=5, frameon=False)
    figure.supxlabel("Subwindows from the centre", fontsize="medium")
    return Chart(figure, "Each statistic around the selected site: the median and the middle half.")
