"""A component as users name it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import attrs

from shic.plugins.kinds import Component
from shic.utils.errors import ShicError
from shic.utils.options import plain_settings
from shic.utils.yaml_file import overlay


@attrs.frozen(eq=False)
class Choice:
    """In YAML: `name`, or `{name: name, option: value, ...}`."""

    joins_by_commas: ClassVar[bool] = True

    name: str
    options: Mapping[str, Any] = attrs.field(factory=dict)

    @classmethod
    def from_setting(cls, value: Any, folder: Path = Path()) -> Choice:
        if isinstance(value, str):
            return cls(value)
        if not isinstance(value, Mapping) or not isinstance(value.get("name"), str):
            raise ShicError("give a name, or {name: NAME, OPTION: VALUE}.")
        options = overlay(value)
        return cls(options.pop("name"), options)

    @classmethod
    def of(cls, component: Component) -> Choice:
        return cls(component.name, plain_settings(component.settings) or {})

    def as_setting(self) -> Any:
        return {"name": self.name, **plain_settings(self.options)} if self.options else self.name
