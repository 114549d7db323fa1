"""How well a classifier does on simulations."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from shic.plugins.kinds import RegionClass
from shic.report.panels import PANELS_IN_A_ROW, draw_shares, new_panels, title_panel
from shic.training.ranking import Ranking
from shic.utils.page import Chart, figure_text, new_figure

_MOST_FEATURES = 25


def confusion_chart(
    classes: Sequence[RegionClass], labels: NDArray[np.int64], probabilities: NDArray[np.float64]
) -> Chart:
    names = [one.name for one in classes]
    called = probabilities.argmax(axis=1)
    counts = np.zeros((len(names), len(names)))
    np.add.at(counts, (labels, called), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure = new_figure(2.2 + 0.6 * len(names), 1.6 + 0.5 * len(names))
    axes = figure.subplots()
    draw_shares(axes, shares, names, names)
    axes.set(xlabel="Called", ylabel="True")
    caption = (
        f"Confusion matrix on {len(labels):,} fresh replicates: the percentage of each true class "
        f"called as each. "
        f"Accuracy is {(called == labels).mean():.1%}."
    )
    return Chart(figure, caption)


def roc_chart(panels: Mapping[str, Mapping[str, Ranking]]) -> Chart:
    columns = 2 if len(panels) == 4 else min(len(panels), PANELS_IN_A_ROW)
    figure, grid = new_panels(len(panels), columns, min(4.2, 10 / columns), 3.5)
    for axes, (title, rankings) in zip(grid, panels.items(), strict=True):
        axes.plot([0, 1], [0, 1], color="0.8", linewidth=1)
        for name, ranking in rankings.items():
            curve = ranking.curve()
            label = f"{figure_text(name)} ({curve.area().item():.3f})"
            axes.plot(curve.false, curve.true, label=label)
        axes.set(xlabel="False positive rate", ylabel="True positive rate")
        title_panel(axes, title)
        axes.legend(loc="lower right", fontsize="small", frameon=False)
    return Chart(figure, "ROC curves on fresh replicates, each with the area under it.")


def importance_chart(importances: Mapping[str, float]) -> Chart:
    ranked = sorted(importances, key=importances.__getitem__)[-_MOST_FEATURES:]
    figure = new_figure(6, 0.8 + 0.19 * len(ranked))
    axes = figure.subplots()
    axes.barh([figure_text(name) for name in ranked], [importances[name] for name in ranked])
    axes.tick_params(axis="y", labelsize="small")
    axes.margins(y=0.01)
    axes.set_xlabel("Importance")
    return Chart(figure, f"The {len(ranked)} most important of {len(importances)} features.")
