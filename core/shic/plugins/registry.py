"""Finds components by name, in installed plugins, local files and direct registrations."""

from __future__ import annotations

import copy
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from shic.plugins import hooks, providers
from shic.plugins.choice import Choice
from shic.plugins.kinds import Component, Simulator
from shic.utils.errors import ShicError, unknown_name

if TYPE_CHECKING:
    from shic.scenarios.scenario import Scenario

Kind = TypeVar("Kind", bound=Component)

_OWN_READERS = EntryPoint("shic", "shic.files.readers", "shic")


def register(*components: Component) -> None:
    """Offer components to every later run in this process, with no packaging.

    Registering a name again replaces it, as rerunning a notebook's cell should.
    """
    for component in components:
        hooks.check_component(component)
    providers.registered.update({(one.kind, one.name): one for one in components})


def unregister(*components: Component) -> None:
    for component in components:
        providers.registered.pop((component.kind, component.name), None)


class Registry:
    """A broken plugin or a clash of names stops only the work that needs it."""

    def __init__(self, plugin_files: Iterable[str | Path] = ()) -> None:
        self.broken: dict[str, str] = {}
        """What went wrong, by plugin name."""
        self._components: dict[tuple[str, str], list[Component]] = defaultdict(list)
        installed = sorted(entry_points(group="shic"), key=lambda point: point.name)
        for entry_point in (_OWN_READERS, *installed):
            self._load(entry_point.name, partial(providers.installed_components, entry_point))
        paths = list(dict.fromkeys(Path(file).expanduser().resolve() for file in plugin_files))
        names = Counter(path.name for path in paths)
        for path in paths:
            name = path.name if names[path.name] == 1 else str(path)
            self._load(name, partial(providers.file_components, providers.read_file(path), name))
        self._add(providers.registered_components())

    def all(self, kind: type[Kind]) -> list[Kind]:
        """Every component of a kind, clashing ones too, with no options chosen."""
        everything = (one for found in self._components.values() for one in found)
        return [component for component in everything if isinstance(component, kind)]

    def get(self, kind: type[Kind], choice: str | Choice) -> Kind:
        """The named component, with its options checked."""
        choice = Choice(choice) if isinstance(choice, str) else choice
        component = self.find(kind, choice.name)
        return component.configured(choice.options)

    def find(self, kind: type[Kind], name: str) -> Kind:
        """The named component, with no options chosen."""
        found = self._components.get((kind.kind, name))
        if not found:
            error = unknown_name(kind.kind, name, [one.name for one in self.all(kind)])
            failures = "".join(
                f" The plugin '{plugin}' may provide it, but failed to load: {reason}. Mend that."
                for plugin, reason in self.broken.items()
            )
            raise ShicError(f"{error}{failures}")
        if len(found) > 1:
            names = " and ".join(f"'{one.provider.name}'" for one in found if one.provider)
            raise ShicError(
                f"The {kind.kind} '{name}' is provided by both {names}. Rename or remove one."
            )
        assert isinstance(found[0], kind)
        return found[0]

    def including(self, component: Component) -> Registry:
        """A copy in which `component` alone answers to its name."""
        extended = copy.copy(self)
        extended._components = self._components | {(component.kind, component.name): [component]}
        return extended

    def require_support(self, simulator: Simulator, scenario: Scenario) -> None:
        """Refuse a scenario that `simulator` cannot honour, naming any simulator that can."""
        objection = simulator.objection_to(scenario)
        if objection is None:
            return
        able = [
            f"'{other.name}'"
            for other in self.all(Simulator)
            if other.name != simulator.name and _supports(other, scenario)
        ]
        remedy = f"Use the simulator {' or '.join(able)}." if able else "No installed one can."
        raise ShicError(
            f"The simulator '{simulator.name}' cannot do this: {objection.rstrip('.')}. {remedy}"
        )

    def _load(self, plugin: str, load: Callable[[], list[Component]]) -> None:
        try:
            self._add(load())
        except (Exception, SystemExit) as error:
            self.broken[plugin] = _reason(error)

    def _add(self, components: Iterable[Component]) -> None:
        for component in components:
            self._components[component.kind, component.name].append(component)


def _supports(simulator: Simulator, scenario: Scenario) -> bool:
    try:
        return simulator.objection_to(scenario) is None
    except Exception:
        return False


def _reason(error: BaseException) -> str:
    """The error, and the last line of the plugin's own that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.name == "<module>" or frame.name in hooks.HOOKS]
    place = f" ({own[-1].filename}, line {own[-1].lineno})" if own else ""
    return " ".join(f"{type(error).__name__}: {error}{place}".split())
