"""An experiment's tables of scores, calls and costs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from shic.experiments.metrics import table_of
from shic.experiments.outcomes import Outcome, Trials
from shic.utils.outputs import Table


def score_rows(outcomes: Sequence[Outcome], seed: int) -> Iterator[Sequence[Any]]:
    """A header, then each method's answer on each replicate, with its true parameters."""
    everyone = [one[0] for outcome in outcomes for one in outcome.answers.values()]
    truths = list(dict.fromkeys(name for outcome in outcomes for name in outcome.truths))
    classes = list(dict.fromkeys(one.name for answers in everyone for one in answers.classes))
    tasks = list(dict.fromkeys(name for answers in everyone for name in answers.scores))
    yield [
        *("method", "training_seed", "test_set", "class", "replicate", *truths, "call"),
        *(f"p_{name}" for name in classes),
        *(f"score_{name}" for name in tasks),
    ]
    for outcome in outcomes:
        labels, test = outcome.labels, outcome.test
        unknown = np.full(len(labels), np.nan)
        replicates = [
            [test.classes[label].name for label in labels],
            (np.arange(len(labels)) - np.searchsorted(labels, labels)).tolist(),
            *(outcome.truths.get(name, unknown).tolist() for name in truths),
        ]
        for method, trainings in outcome.answers.items():
            for offset, answers in enumerate(trainings):
                own = [one.name for one in answers.classes]
                shares = dict(zip(own, answers.probabilities.T, strict=True))
                columns = [
                    np.array([*own, "NA"])[answers.calls(answers.classes)].tolist(),
                    *(shares.get(name, unknown).tolist() for name in classes),
                    *(answers.scores.get(name, unknown).tolist() for name in tasks),
                ]
                for row in zip(*replicates, *columns, strict=True):
                    yield (method, seed + offset, test.name, *row)


def calls_table(outcomes: Sequence[Outcome]) -> Table:
    """The numbers behind the heat maps."""
    rows = [
        (
            method,
            outcome.test.name,
            outcome.test.classes[label].name,
            None if distance < 0 else distance,
            call.name,
            share,
        )
        for outcome in outcomes
        for method, (first, *_) in outcome.answers.items()
        for (label, distance), shares in outcome.call_shares(method).items()
        for call, share in zip(first.classes, shares, strict=True)
    ]
    return table_of("method test_set class distance call share", rows)


def costs_table(trials: Trials) -> Table:
    """Of each method's first training."""
    costs = [by_seed[0].costs() for by_seed in trials.values()]
    return {"method": [one.name for one in trials]} | {
        name: [one[name] for one in costs] for name in costs[0]
    }
