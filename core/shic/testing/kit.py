"""The rules for every component, and the way to each kind's own."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from shic.plugins.choice import Choice
from shic.plugins.hooks import check_component
from shic.plugins.kinds import (
    Classifier,
    Component,
    InferenceModel,
    Ranker,
    Reader,
    RegionClass,
    Simulator,
    Statistic,
)
from shic.plugins.registry import Registry
from shic.testing.classes import check_class
from shic.testing.classifiers import check_classifier
from shic.testing.inference import check_inference_model
from shic.testing.rankers import check_ranker
from shic.testing.readers import check_reader
from shic.testing.rules import case, require
from shic.testing.simulators import check_simulator
from shic.testing.statistics import check_statistic
from shic.utils.errors import ShicError, unknown_name

_KITS: dict[str, Callable[[Any, Registry], None]] = {
    Reader.kind: check_reader,
    Statistic.kind: check_statistic,
    RegionClass.kind: check_class,
    Simulator.kind: check_simulator,
    Classifier.kind: check_classifier,
    Ranker.kind: check_ranker,
    InferenceModel.kind: check_inference_model,
}


def check(
    component: Component,
    options: Mapping[str, Any] | None = None,
    registry: Registry | None = None,
) -> None:
    """Raise `ConformanceError` unless the component keeps the contract of its kind.

    `options` are as in YAML. `registry` supplies the other components that this one names.
    """
    check_component(component)
    with case(f"The {component.kind} '{component.name}'"):
        require(component.description, "it has no `description`, which `shic plugins` shows.")
        with case("its options"):
            configured = component.configured(options)
            _check_options(configured)
        _KITS[component.kind](configured, (registry or Registry()).including(component))


def check_plugin(
    plugin: str | Path, options: Mapping[str, Mapping[str, Any]] | None = None
) -> list[str]:
    """Check all that a `.py` file or an installed plugin provides, and return their names.

    `options` holds the options of any of its components, by name.
    """
    is_file = str(plugin).lower().endswith(".py")
    registry = Registry([plugin] if is_file else [])
    name = Path(plugin).resolve().name if is_file else str(plugin)
    require(name not in registry.broken, f"'{name}' fails to load: {registry.broken.get(name)}.")
    by_plugin: dict[str, list[Component]] = {}
    for component in registry.all(Component):
        assert component.provider is not None
        by_plugin.setdefault(component.provider.name, []).append(component)
    if name not in by_plugin:
        raise unknown_name("plugin", name, by_plugin)
    for component in by_plugin[name]:
        with case(f"The plugin '{name}'"):
            registry.find(type(component), component.name)
        check(component, (options or {}).get(component.name), registry)
    return [component.name for component in by_plugin[name]]


def _check_options(component: Component) -> None:
    """Model files and summaries keep options as JSON."""
    written = Choice.of(component).options
    try:
        read = json.loads(json.dumps(written))
    except TypeError as error:
        raise ShicError(f"they must be plain data ({error}).") from None
    again = Choice.of(component.configured(read)).options
    require(again == written, f"{written} was read back as {again}.")
