"""An experiment: methods, training sets and test sets, crossed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import attrs

from shic.experiments.sets import ReplicateSet
from shic.experiments.tasks import Score, Task
from shic.plugins.kinds import Component
from shic.training.method import Method
from shic.utils.options import plain_settings


@attrs.frozen(kw_only=True, eq=False)
class Entrant:
    """A method with one training set."""

    name: str
    method: Method
    """With the statistics that the training set supports."""
    training: ReplicateSet
    tests: tuple[ReplicateSet, ...]
    """Those that it can read."""


@attrs.frozen(kw_only=True, eq=False)
class Design:
    methods: tuple[Method, ...]
    training_sets: tuple[ReplicateSet, ...]
    test_sets: tuple[ReplicateSet, ...]
    entrants: tuple[Entrant, ...]
    tasks: tuple[Task, ...]
    score: Score
    saved: tuple[Entrant, ...]
    """Those whose models are kept for scans."""

    def tasks_of(self, test: ReplicateSet) -> list[Task]:
        return [task for task in self.tasks if task.applies_to(test.classes)]

    def components(self) -> Iterator[Component]:
        for entrant in self.entrants:
            method = entrant.method
            yield from (method.classifier, *method.statistics, *method.classes)
        for one in (*self.training_sets, *self.test_sets):
            yield from (one.simulations.simulator, *one.classes)

    def as_setting(self) -> dict[str, Any]:
        # Test sets held out of files are made again from their training sets.
        own_tests = [one for one in self.test_sets if not getattr(one, "held_out", 0)]
        return {
            "methods": [method.as_setting() for method in self.methods],
            "training_sets": {one.name: one.as_setting() for one in self.training_sets},
            "test_sets": {one.name: one.as_setting() for one in own_tests},
            "tasks": plain_settings(self.tasks),
            "score": self.score,
            "models": [entrant.name for entrant in self.saved],
        }


def can_meet(method: Method, training: ReplicateSet, test: ReplicateSet) -> bool:
    """Whether the test set gives the same features as the training set."""
    lacks_ancestral = not test.imperfections.polarised and any(
        one.needs_ancestral for one in method.statistics
    )
    changes_phase = all(training.reference_phases) != all(test.reference_phases)
    return (
        training.priors.subwindows == test.priors.subwindows
        and training.imperfections.phased == test.imperfections.phased
        and not lacks_ancestral
        and not (method.reads_references and changes_phase)
        and max((one.references for one in method.statistics), default=0)
        <= len(test.priors.references)
    )


def file_stem(name: str) -> str:
    """A user's name for something, made safe as part of a file's name."""
    return re.sub(r"[^\w+-]", "_", name)[:60]
