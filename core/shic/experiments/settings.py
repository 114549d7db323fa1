"""The keys of an experiment file."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs

from shic.experiments.metrics import RESAMPLES
from shic.experiments.tasks import Score, Task
from shic.plugins.choice import Choice
from shic.plugins.defaults import DEFAULTS
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.priors import Priors
from shic.training.method import MethodChoice
from shic.utils import limits
from shic.utils.errors import ShicError
from shic.utils.options import (
    OptionError,
    error_at,
    included,
    option,
    parse_options,
    standard_key,
)
from shic.utils.yaml_file import Section, overlay

_MOST_TRAINING_SEEDS = 1000
_MOST_RESAMPLES = 100_000


@attrs.frozen(eq=False)
class FileList:
    """In YAML: a folder with a file for each class, or `{CLASS: [FILE, ...], ...}`."""

    folder: Path | None = None
    by_class: Mapping[str, tuple[Path, ...]] = attrs.field(factory=dict)

    @classmethod
    def from_setting(cls, value: Any, folder: Path = Path()) -> FileList:
        if isinstance(value, Mapping):
            return cls(by_class=parse_options(value, dict[str, tuple[Path, ...]], folder))
        if not isinstance(value, str) or not parse_options(value, Path, folder).is_dir():
            raise ShicError(f"{value!r} is not a folder. Name one, or give {{CLASS: FILE, ...}}.")
        return cls(folder=parse_options(value, Path, folder))


@attrs.frozen(kw_only=True, eq=False)
class SetFields:
    """The keys of `simulation`, and of each training or test set."""

    priors: Priors = included(Priors)
    population_size: float | None = option(
        None, help="The present size, to which the demography is rescaled.", at_least=1
    )
    simulator: Choice = option(Choice(DEFAULTS["simulator"]), help="A simulator.")
    imperfections: Imperfections = option(Imperfections(), help="What the genotypes suffer.")
    replicates: int | None = option(
        None, help="For each class.", at_least=2, at_most=limits.MAX_REPLICATES
    )
    classes: tuple[Choice, ...] = option((), help="A test set's classes.")
    files: FileList | None = option(None, help="ms output or .fvec files, read and not simulated.")
    held_out: float = option(
        0.2, help="The share of the files' replicates not trained on.", at_least=0, at_most=0.9
    )


@attrs.frozen(kw_only=True, eq=False)
class ExperimentFields:
    description: str | None = option(None, help="What the experiment is for.")
    seed: int = option(1, help="Random seed.", at_least=0)
    plugins: tuple[Path, ...] = option((), help="Local Python files.")
    simulation: Any = option(None, help="Settings that every set shares.")
    methods: tuple[MethodChoice, ...] = option((), help="The methods to compare.")
    training_sets: Any = option(None, help="Settings by name.")
    test_sets: Any = option(None, help="Settings by name.")
    tasks: tuple[Task, ...] = option((), help="By default, all that suit the classes.")
    score: Score = option("odds", help="How probabilities rank replicates in a binary task.")
    training_seeds: int = option(
        1, help="How often each method is trained afresh.", at_least=1, at_most=_MOST_TRAINING_SEEDS
    )
    resamples: int = option(
        RESAMPLES, help="Bootstrap resamples.", at_least=100, at_most=_MOST_RESAMPLES
    )
    min_accessible: float = option(
        0.25, help="The share of a subwindow that must be accessible.", above=0, at_most=1
    )
    models: tuple[str, ...] | None = option(None, help="Those to save. By default the first.")
    accept_implausible: bool = option(False, help="Simulate even what looks like a slip of units.")
    scan: Any = option(None, help="The options of `shic scan`.")
    provenance: Any = option(None, help="What an earlier run used and gave. `shic run` writes it.")


@contextmanager
def blamed_on(section: Mapping[str, Any], key: str) -> Iterator[None]:
    """Give errors that name no key yet this one, and its line."""
    try:
        yield
    except OptionError:
        raise
    except ShicError as error:
        raise error_at(section, key, error) from error


def as_section(value: Any) -> Section:
    if value is not None and not isinstance(value, Mapping):
        raise ShicError(f"expected 'key: value' settings, not {value!r:.60}.")
    return overlay(value or {})


def standardised(value: Any) -> Section:
    """A section with its keys in their standard spelling."""
    given, section = as_section(value), Section()
    for key, item in given.items():
        if standard_key(key) in section:
            raise error_at(given, key, "it is already set, in another spelling. Keep one.")
        section[standard_key(key)] = item
        if key in given.origins:
            section.origins[standard_key(key)] = given.origins[key]
    return section


def set_section(shared: Any, own: Any) -> Section:
    """A set's keys over the shared ones. Imperfections are overridden one by one."""
    layers = [standardised(shared), standardised(own)]
    section = overlay(*layers)
    if "imperfections" in section:
        with blamed_on(section, "imperfections"):
            parts = (standardised(layer.get("imperfections")) for layer in layers)
            section["imperfections"] = overlay(*parts)
    return section
