"""Tasks: which classes a method must tell apart, and the score by which it does so."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

import attrs
import numpy as np

from shic.plugins.kinds import RegionClass
from shic.training.calibration import Floats
from shic.utils.errors import ShicError, unknown_name
from shic.utils.options import option, parse_options, plain_settings
from shic.utils.yaml_file import read_yaml

Classes = Sequence[RegionClass]
Sides = tuple[list[int], list[int]]
"""Indices of the positive classes, and of the negative ones."""
Score = Literal["odds", "probability"]

_LEAST_PROBABILITY = 1e-100


@attrs.frozen(kw_only=True)
class TaskFields:
    name: str = option(help="The task's name in the results.")
    positive: tuple[str, ...] = option((), help="The classes or groups to be found.")
    negative: tuple[str, ...] = option((), help="The classes or groups to tell them from.")
    classes: tuple[str, ...] = option((), help="For accuracy: classes or groups. By default all.")

    def __attrs_post_init__(self) -> None:
        if bool(self.positive) != bool(self.negative) or (self.positive and self.classes):
            raise ShicError(
                f"The task '{self.name}' needs both 'positive' and 'negative' for an AUC, or "
                "only 'classes' for an accuracy."
            )


@attrs.frozen(kw_only=True)
class Task(TaskFields):
    """In YAML: a ready-made task's name, or the keys of `TaskFields`."""

    @classmethod
    def from_setting(cls, value: Any, folder: Path = Path()) -> Task:
        if isinstance(value, Mapping) and set(value) != {"name"}:
            return cls(**attrs.asdict(parse_options(value, TaskFields), recurse=False))
        name = str(value["name"] if isinstance(value, Mapping) else value)
        if name not in ready_made_tasks():
            raise ShicError(
                f"{unknown_name('task', name, ready_made_tasks())} Or define one, as "
                "{name: NAME, positive: [CLASS], negative: [CLASS]}."
            )
        return ready_made_tasks()[name]

    def as_setting(self) -> Any:
        return plain_settings(attrs.asdict(self, filter=lambda field, value: bool(value)))

    @property
    def is_binary(self) -> bool:
        return bool(self.positive)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.positive, *self.negative, *self.classes)

    def sides(self, classes: Classes) -> Sides:
        return _members(self.positive, classes), _members(self.negative, classes)

    def members(self, classes: Classes) -> list[int]:
        """The classes over which accuracy is averaged."""
        return _members(self.classes, classes) if self.classes else list(range(len(classes)))

    def applies_to(self, classes: Classes) -> bool:
        return all(_members([name], classes) for name in self.names)

    def check(self, classes: Classes) -> None:
        for name in self.names:
            if not _members([name], classes):
                known = [*(one.name for one in classes), *(one.group for one in classes)]
                problem = unknown_name("class or group", name, dict.fromkeys(known))
                raise ShicError(f"The task '{self.name}' must use tested classes. {problem}")
        positive, negative = self.sides(classes)
        for index in set(positive) & set(negative):
            raise ShicError(
                f"The task '{self.name}' has '{classes[index].name}' on both sides. Remove one."
            )

    def sides_for_method(self, known: Classes, tested: Classes) -> Sides | None:
        """The method's own classes that speak for each side, or None if it has none.

        A method that lacks the positive classes answers with those that play the same part, so
        that one trained without a new class can be set against one trained with it.
        """
        sought, others = ([tested[i] for i in side] for side in self.sides(tested))
        positive, negative = (
            [i for i, one in enumerate(known) if one.name in {each.name for each in side}]
            for side in (sought, others)
        )
        parts = {_part(one) for one in sought}
        positive = positive or [
            i for i, one in enumerate(known) if _part(one) in parts and i not in negative
        ]
        negative = negative or [i for i in range(len(known)) if i not in positive]
        return (positive, negative) if positive and negative else None


@cache
def ready_made_tasks() -> dict[str, Task]:
    described = read_yaml(Path(__file__).with_suffix(".yaml"))
    return {
        name: Task(name=name, **{key: tuple(names) for key, names in fields.items()})
        for name, fields in described.items()
    }


def default_tasks(classes: Classes) -> list[Task]:
    """The ready-made tasks that apply, and each other selected class against neutrality."""
    tasks = [task for task in ready_made_tasks().values() if task.applies_to(classes)]
    covered = {name for task in tasks for name in task.names}
    further = [
        Task(name=f"{one.name}_vs_{null.name}", positive=(one.name,), negative=(null.name,))
        for one in classes
        if one.is_selected and one.name not in covered
        for null in classes
        if null.is_neutral
    ]
    return sorted([*tasks, *further], key=lambda task: not task.is_binary)


def log_odds(probabilities: Floats, sides: Sides) -> Floats:
    """Of one side against the other. Classes outside the task do not count."""
    positive, negative = (probabilities[:, side].sum(axis=1) + _LEAST_PROBABILITY for side in sides)
    return np.log(positive / negative)


def score_of(score: Score, probabilities: Floats, sides: Sides) -> Floats:
    if score == "odds":
        return log_odds(probabilities, sides)
    return probabilities[:, sides[0]].sum(axis=1)


def _members(names: Sequence[str], classes: Classes) -> list[int]:
    groups = set(names) - {one.name for one in classes}
    return [i for i, one in enumerate(classes) if one.name in names or one.group in groups]


def _part(region_class: RegionClass) -> tuple[bool, bool]:
    return region_class.is_selected, region_class.is_neutral
