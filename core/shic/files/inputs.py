"""The option that names genotypes, in a module that is quick to import."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, ClassVar

import attrs

from shic.utils.errors import ShicError
from shic.utils.options import parse_options, plain_settings


@attrs.frozen(eq=False)
class GenotypeInput:
    """The files, or the objects in memory, that make one genome."""

    takes_several: ClassVar[bool] = True

    items: tuple[Any, ...]

    @classmethod
    def from_setting(cls, value: Any, folder: Path = Path()) -> GenotypeInput:
        if isinstance(value, cls):
            return value
        given = value if isinstance(value, list | tuple) else [value]
        if not given or value is None:
            raise ShicError("No genotypes were named. Give a file, such as a VCF.")
        scalars = str | int | float | os.PathLike
        return cls(
            tuple(
                parse_options(one, Path, folder) if isinstance(one, scalars) else one
                for one in given
            )
        )

    def as_setting(self) -> str | list[str]:
        settings = [
            plain_settings(one) if isinstance(one, Path) else name_of(one) for one in self.items
        ]
        return settings if len(settings) > 1 else settings[0]

    @property
    def paths(self) -> list[Path]:
        return [one for one in self.items if isinstance(one, Path)]

    @property
    def path(self) -> Path | None:
        """None unless the input is one path."""
        return self.paths[0] if len(self.paths) == len(self.items) == 1 else None

    @property
    def name(self) -> str:
        """Without folders, for a title."""
        first = self.items[0]
        return (first.name if isinstance(first, Path) else name_of(first)) + self._others

    def __str__(self) -> str:
        return name_of(self.items[0]) + self._others

    @property
    def _others(self) -> str:
        return f" and {len(self.items) - 1:,} more" if self.items[1:] else ""


def name_of(item: object) -> str:
    return str(item) if isinstance(item, Path) else f"the {type(item).__name__} in memory"
