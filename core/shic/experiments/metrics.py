"""Metrics with 95% intervals, and paired differences between methods."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

import attrs
import numpy as np

from shic.experiments.bootstrap import (
    Judge,
    Labels,
    accuracy_judge,
    ranking_judge,
    resampled_weights,
)
from shic.experiments.tasks import Classes, Task, default_tasks, log_odds
from shic.training.calibration import Floats
from shic.training.ranking import Ranking
from shic.utils.outputs import Table

RESAMPLES = 1000
_BOUNDS = (0.025, 0.975)


@attrs.frozen(eq=False)
class Answers:
    """What one trained method made of each test replicate. NaN where it made no call."""

    classes: Classes
    probabilities: Floats
    scores: Mapping[str, Floats]
    """By binary task."""

    def calls(self, tested: Classes) -> Labels:
        """Indices into `tested`, or -1 for no call and for a class that is not among them."""
        places = {one.name: index for index, one in enumerate(tested)}
        own = np.array([places.get(one.name, -1) for one in self.classes])
        return np.where(self.is_called, own[self.probabilities.argmax(axis=1)], -1)

    @property
    def is_called(self) -> np.ndarray:
        return ~np.isnan(self.probabilities.sum(axis=1))


@attrs.frozen(eq=False)
class Estimate:
    method: str
    test_set: str
    task: str
    metric: str
    value: float
    """The mean over training seeds."""
    resampled: Floats
    """Every method of a test set has the same resamples, in the same order."""


def estimate_metrics(
    test_set: str,
    classes: Classes,
    labels: Labels,
    answers: Mapping[str, Sequence[Answers]],
    tasks: Sequence[Task],
    seed: int,
    resamples: int = RESAMPLES,
) -> list[Estimate]:
    """`answers` holds each method's, for each of its training seeds.

    The resamples take the seeds in turn, so an interval spans what one more training might give.
    """
    judges = {
        (method, task.name): [_judge(task, classes, labels, one) for one in trainings]
        for method, trainings in answers.items()
        for task in tasks
        if not task.is_binary or task.name in trainings[0].scores
    }
    found: dict[tuple[str, str, str], list[Floats]] = defaultdict(list)
    done = 0
    for weights in resampled_weights(labels, resamples, seed):
        columns = np.arange(weights.shape[1])
        for key, by_seed in judges.items():
            measured = [judge(weights) for judge in by_seed]
            for metric in measured[0]:
                values = np.array([one[metric] for one in measured])
                in_turn = values[(done + columns) % len(values), columns]
                found[*key, metric].append(in_turn if done else values.mean(axis=0))
        done += len(columns)
    return [
        Estimate(method, test_set, task, metric, float(observed[0]), np.concatenate(blocks))
        for (method, task, metric), (observed, *blocks) in found.items()
    ]


def _judge(task: Task, classes: Classes, labels: Labels, answers: Answers) -> Judge:
    if task.is_binary:
        return ranking_judge(Ranking(labels, answers.scores[task.name], *task.sides(classes)))
    return accuracy_judge(labels, answers.calls(classes), task.members(classes))


def metrics_table(estimates: Iterable[Estimate]) -> Table:
    rows = [
        (one.method, one.test_set, one.task, one.metric, one.value, *_interval(one.resampled))
        for one in estimates
    ]
    return table_of("method test_set task metric value low high", rows)


def paired_table(estimates: Iterable[Estimate]) -> Table:
    """Each method against each earlier one: the difference, and the ratio of 1 - value."""
    alike: dict[tuple[str, str, str], list[Estimate]] = defaultdict(list)
    for one in estimates:
        alike[one.test_set, one.task, one.metric].append(one)
    rows = [
        (
            *(one.method, base.method, *key),
            *(one.value - base.value, *_interval(one.resampled - base.resampled)),
            float(_error_ratio(one.value, base.value)),
            *_interval(_error_ratio(one.resampled, base.resampled)),
        )
        for key, group in alike.items()
        for base, one in combinations(group, 2)
    ]
    columns = "method baseline test_set task metric difference low high"
    return table_of(f"{columns} error_ratio ratio_low ratio_high", rows)


def held_out_metrics(
    method_name: str, classes: Classes, labels: Labels, probabilities: Floats, seed: int
) -> Table:
    """`metrics.tsv` for one model, on replicates of its own classes."""
    tasks = default_tasks(classes)
    scores = {
        one.name: log_odds(probabilities, one.sides(classes)) for one in tasks if one.positive
    }
    answers = {method_name: [Answers(classes, probabilities, scores)]}
    return metrics_table(estimate_metrics("test", classes, labels, answers, tasks, seed))


def table_of(header: str, rows: Sequence[Sequence[object]]) -> Table:
    return {name: [row[index] for row in rows] for index, name in enumerate(header.split())}


def _interval(resampled: Floats) -> list[float]:
    return np.quantile(resampled, _BOUNDS, method="nearest").tolist()


def _error_ratio(value: Floats | float, baseline: Floats | float) -> Floats:
    """Two methods that make no error are equal."""
    errors, baseline_errors = (np.round(np.subtract(1, one), 12) for one in (value, baseline))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(errors == baseline_errors, 1.0, errors / baseline_errors)
