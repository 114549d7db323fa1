"""The options that every command shares."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import attrs

from shic.plugins.registry import Registry
from shic.utils.options import option, option_fields, parse_options
from shic.utils.runtime import RunOptions, Runtime

Own = TypeVar("Own")


@attrs.frozen(kw_only=True)
class CommonOptions(RunOptions):
    plugin: tuple[Path, ...] = option((), help="A local Python file to load as a plugin.")


def split_options(keywords: Mapping[str, Any], kind: type[Own]) -> tuple[Own, CommonOptions]:
    """Check a public function's keywords: its own, and the common ones."""
    return parse_options(own_keywords(keywords), kind), common_options(keywords)


def own_keywords(keywords: Mapping[str, Any]) -> dict[str, Any]:
    common = option_fields(CommonOptions)
    return {key: value for key, value in keywords.items() if key not in common}


def warn_of_broken_plugins(registry: Registry, runtime: Runtime) -> None:
    for name, reason in registry.broken.items():
        runtime.warn("broken_plugin", f"The plugin '{name}' failed to load ({reason}).")


def common_options(keywords: Mapping[str, Any]) -> CommonOptions:
    shared = keywords.keys() & option_fields(CommonOptions).keys()
    return parse_options({key: keywords[key] for key in sorted(shared)}, CommonOptions)
