"""Changes to an experiment file, given as KEY=VALUE."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs
import yaml

from shic.utils.errors import ShicError
from shic.utils.options import standard_key
from shic.utils.yaml_file import Section, overlay

_EVERY_KEY = "*"
_SOURCE = Path("--set")
"""Stands for the file in messages. Its folder, from which paths start, is the current one."""


@attrs.frozen(eq=False)
class Override:
    keys: tuple[str, ...]
    value: Any
    """None removes the key."""

    @classmethod
    def from_setting(cls, value: Any, folder: Path = Path()) -> Override:
        path, equals, text = str(value).partition("=")
        keys = tuple(key.strip() for key in path.split("."))
        if not equals or not all(keys):
            raise ShicError(f"{value!r} is not KEY=VALUE. Write it like simulation.chromosomes=50.")
        try:
            # As in a file, scalars stay text until an option's type says what they are.
            parsed = yaml.load(text, Loader=yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            raise ShicError(
                f"the value of '{path}' is not valid YAML. Check its brackets and quotes."
            ) from error
        return cls(keys, None if parsed == "null" else parsed)


def overridden(document: Section, overrides: Iterable[Override]) -> Section:
    for number, override in enumerate(overrides, start=1):
        document = _changed(document, override.keys, override.value, number)
    return document


def _changed(given: Any, keys: tuple[str, ...], value: Any, number: int) -> Section:
    """A copy, since YAML's aliases may share a section."""
    first, rest = keys[0], keys[1:]
    if given is not None and not isinstance(given, Mapping):
        raise ShicError(f"--set cannot reach '{first}' inside {given!r}. Set that value whole.")
    section = overlay(given or {})
    if first == _EVERY_KEY and not section:
        raise ShicError("In --set, * stands for the keys of a section that has none. Name a key.")
    matches = [key for key in section if standard_key(first) in (standard_key(key), _EVERY_KEY)]
    for key in matches or [first]:
        if rest:
            section[key] = _changed(section.get(key), rest, value, number)
        elif value is None:
            section.pop(key, None)
        else:
            section[key] = value
            section.origins[key] = (_SOURCE, number)
    return section
