"""How well a classifier does on simulations."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from shic.base.page import Chart, figure_text, new_figure
from shic.components.kinds import RegionClass
from shic.pipeline.ranking import Ranking

_MOST_PANELS_IN_A_ROW = 3
_MOST_FEATURES = 25


def confusion_chart(
    classes: Sequence[RegionClass], labels: NDArray[np.int64], probabilities: NDArray[np.float64]
) -> Chart:
    names = [figure_text(one.name) for one in classes]
    called = probabilities.argmax(axis=1)
    counts = np.zeros((len(names), len(names)))
    np.add.at(counts, (labels, called), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    figure = new_figure(2.2 + 0.6 * len(names), 1.6 + 0.5 * len(names))
    axes = figure.subplots()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), share in np.ndenumerate(shares):
        colour = "white" if share > 0.55 else "black"
        axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Called", ylabel="True")
    caption = (
        f"Confusion matrix on {len(labels):,} fresh replicates: each true class's share of calls. "
        f"Accuracy is {(called == labels).mean():.1%}."
    )
    return Chart(figure, caption)


def roc_chart(panels: Mapping[str, Mapping[str, Ranking]]) -> Chart:
    columns = 2 if len(panels) == 4 else min(len(panels), _MOST_PANELS_IN_A_ROW)
    rows = -(-len(panels) // columns)
    figure = new_figure(min(4.2 * columns, 10), 3.7 * rows)
    for number, (title, rankings) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(rows, columns, number)
        axes.plot([0, 1], [0, 1], color="0.8", linewidth=1)
        for name, ranking in rankings.items():
            curve = ranking.curve()
            label = f"{figure_text(name)} ({curve.area().item():.3f})"
            axes.plot(curve.false, curve.true, label=label)
        axes.set(xlabel="False positive rate", ylabel="True positive rate")
        axes.set_title(figure_text(title), fontsize="medium")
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
