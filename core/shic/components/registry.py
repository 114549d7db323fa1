"""Finds components by name, in installed plugins, local files and direct registrations."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import attrs
import pluggy

from shic.base.errors import ShicError, unknown_name
from shic.components import hooks, providers
from shic.components.choice import Choice
from shic.components.kinds import Component, Provider, Simulator

if TYPE_CHECKING:
    from shic.data.scenario import Scenario

Kind = TypeVar("Kind", bound=Component)

_registered: dict[tuple[type, str], Component] = {}


def register(*components: Component) -> None:
    """Offer components to every later run in this process, with no packaging.

    Registering a name again replaces it, as rerunning a notebook's cell should.
    """
    for component in components:
        _registered[type(component), component.name] = component


def unregister(*components: Component) -> None:
    for component in components:
        _registered.pop((type(component), component.name), None)


class Registry:
    """A broken plugin or a clash of names stops only the work that needs it."""

    def __init__(self, plugin_files: Iterable[str | Path] = ()) -> None:
        self.broken: dict[str, str] = {}
        """What went wrong, by plugin name."""
        self._components: dict[tuple[str, str], list[Component]] = defaultdict(list)
        for entry_point in sorted(entry_points(group="shic"), key=lambda point: point.name):
            self._load(entry_point.load, providers.installed_provider(entry_point))
        for path in dict.fromkeys(Path(file).resolve() for file in plugin_files):
            if not path.is_file():
                raise ShicError(f"The plugin file {path} does not exist. Check its path.")
            self._load(partial(providers.import_file, path), providers.file_provider(path))
        for component in _registered.values():
            self._add(component, providers.direct_provider(component))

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
                f" The plugin '{plugin}' failed to load ({reason}); mend it if it provides this."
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

    def require_support(self, simulator: Simulator, scenario: Scenario) -> None:
        """Refuse a scenario that `simulator` cannot honour, naming any simulator that can."""
        objection = simulator.call(simulator.objection, scenario)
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

    def _load(self, load_plugin: Callable[[], object], provider: Provider) -> None:
        try:
            components = _components_of(load_plugin())
        except (Exception, SystemExit) as error:
            self.broken[provider.name] = f"{type(error).__name__}: {error}"
            return
        for component in components:
            self._add(component, provider)

    def _add(self, component: Component, provider: Provider) -> None:
        provided = attrs.evolve(component, provider=provider)
        self._components[component.kind, component.name].append(provided)


def _supports(simulator: Simulator, scenario: Scenario) -> bool:
    try:
        return simulator.call(simulator.objection, scenario) is None
    except Exception:
        return False


def _components_of(plugin: object) -> list[Component]:
    # A manager for each plugin keeps one plugin's failure from the others.
    manager = pluggy.PluginManager("shic")
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    manager.check_pending()
    components: list[Component] = []
    for hook, kind in hooks.HOOKS.items():
        for provided in getattr(manager.hook, hook)():
            for component in [provided] if isinstance(provided, Component) else provided:
                if not isinstance(component, kind):
                    raise TypeError(f"{hook} must give {kind.__name__} objects, not {component!r}")
                components.append(component)
    if not components:
        raise TypeError("it provides nothing; mark a hook such as shic_statistics with @hookimpl")
    return components
