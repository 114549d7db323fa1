"""The results of an experiment, test set by test set."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import attrs
import numpy as np

from shic.experiments.bootstrap import Labels
from shic.experiments.design import Design, Entrant
from shic.experiments.metrics import Answers, Estimate, estimate_metrics
from shic.experiments.sets import ReplicateSet, Resources
from shic.experiments.tasks import Task
from shic.experiments.trials import Trial
from shic.training.calibration import Floats
from shic.training.replicates import Replicates

Trials = Mapping[Entrant, Sequence[Trial]]

_MOST_PROFILES = 16
_QUARTILES = (25, 50, 75)


@attrs.frozen(kw_only=True, eq=False)
class Outcome:
    """What every method made of one test set."""

    test: ReplicateSet
    tasks: Sequence[Task]
    labels: Labels
    truths: Mapping[str, Floats]
    answers: Mapping[str, Sequence[Answers]]
    """By method, for each training seed."""
    estimates: Sequence[Estimate]
    profiles: Mapping[str, Floats]
    """By statistic: classes by quartiles by subwindows."""

    def distances(self) -> Labels:
        """Subwindows from the classified one to the selected site, or -1 if that is unknown."""
        priors = self.test.priors
        positions = self.truths.get("position", np.full(len(self.labels), np.nan))
        offsets = np.abs(np.floor(positions / priors.subwindow_length) - priors.subwindows // 2)
        return np.nan_to_num(offsets, nan=-1).astype(np.int64)

    def call_shares(self, method: str) -> dict[tuple[int, int], Floats]:
        """By true class and distance, the share called as each of the method's own classes."""
        trainings = self.answers[method]
        own = np.arange(len(trainings[0].classes))
        called = np.mean([one.calls(one.classes)[:, None] == own for one in trainings], axis=0)
        distances = self.distances()
        groups = sorted(set(zip(self.labels.tolist(), distances.tolist(), strict=True)))
        return {
            (label, distance): called[(self.labels == label) & (distances == distance)].mean(axis=0)
            for label, distance in groups
        }


def outcomes_of(
    design: Design, trials: Trials, resamples: int, resources: Resources
) -> Iterator[Outcome]:
    runtime = resources.runtime
    for test in design.test_sets:
        met = {entrant.name: trials[entrant] for entrant in trials if test in entrant.tests}
        answers = {name: [one.answers(test) for one in by_seed] for name, by_seed in met.items()}
        rows, profiles = _rows_and_profiles(test, [one[0] for one in met.values()], resources)
        tasks = design.tasks_of(test)
        for name, (first, *_) in answers.items():
            if not first.is_called.all():
                runtime.warn(
                    "uncalled_replicates",
                    f"'{name}' made no call on {1 - first.is_called.mean():.1%} of '{test.name}', "
                    "for lack of accessible sites. They count as wrong, and score lowest.",
                )
            for task in tasks:
                if task.is_binary and task.name not in first.scores:
                    runtime.tell(f"'{name}' has no class with which to answer '{task.name}'.")
        yield Outcome(
            test=test,
            tasks=tasks,
            labels=rows.labels,
            truths=rows.truths,
            answers=answers,
            estimates=estimate_metrics(
                test.name, test.classes, rows.labels, answers, tasks, runtime.seed, resamples
            ),
            profiles=profiles,
        )


def _rows_and_profiles(
    test: ReplicateSet, trials: Sequence[Trial], resources: Resources
) -> tuple[Replicates, dict[str, Floats]]:
    """Profiles are of the method with most plain statistics across the window."""
    features = max(
        (test.own_layout(trial.features) for trial in trials),
        key=lambda one: (one.subwindows, len(one.plain_statistics)),
    )
    rows = test.test_rows(features, resources)
    usable = ~np.isnan(rows.raw).any(axis=1)
    by_class = [rows.raw[usable & (rows.labels == label)] for label in range(len(test.classes))]
    if features.subwindows == 1 or not all(map(len, by_class)):
        return rows, {}
    return rows, {
        name: np.array(
            [np.percentile(raw[:, features.blocks[name]], _QUARTILES, 0) for raw in by_class]
        )
        for name in features.plain_statistics[:_MOST_PROFILES]
    }
