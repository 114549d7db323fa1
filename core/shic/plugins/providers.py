"""Where components come from: installed packages, local files and direct registration."""

from __future__ import annotations

from functools import cache, partial
from importlib.metadata import EntryPoint
from pathlib import Path
from typing import Any

import attrs

from shic.plugins.code_hash import package_hash, value_hash
from shic.plugins.hooks import components_of
from shic.plugins.kinds import Component, Provider
from shic.utils.errors import ShicError
from shic.utils.shipping import SourceFile

registered: dict[tuple[str, str], Component] = {}
"""What `register` was given, by kind and name."""


def installed_components(entry_point: EntryPoint) -> list[Component]:
    version = entry_point.dist.version if entry_point.dist else ""
    package = entry_point.module.partition(".")[0]
    # Hashed on import, since an editable package's files may change while its old code runs.
    code = _InstalledCode(package, package_hash(package), version)
    components = components_of(entry_point.load())
    return _provided(components, Provider(entry_point.name, version, code))


def read_file(path: Path) -> SourceFile:
    if not path.is_file():
        raise ShicError(f"The plugin file {path} does not exist. Check its path.")
    if path.suffix.lower() != ".py":
        raise ShicError(f"The plugin {path} is not a Python file. Its name must end in .py.")
    return SourceFile(path, path.read_bytes())


def file_components(source: SourceFile, name: str) -> list[Component]:
    components, code = _run_file(source)
    if not components:
        raise ShicError(
            "it provides nothing. Return components from a hook such as shic_statistics"
        )
    return _provided(components, Provider(name, "local file", partial(str, code)))


def registered_components() -> list[Component]:
    return [attrs.evolve(one, provider=_own_provider(one)) for one in registered.values()]


def _own_provider(component: Component) -> Provider:
    """It is hashed when it is used, since a notebook may have changed its helpers by then."""
    return Provider(f"shic.register({component.name})", "", partial(value_hash, component))


def _provided(components: list[Component], provider: Provider) -> list[Component]:
    return [attrs.evolve(component, provider=provider) for component in components]


@cache
def _run_file(source: SourceFile) -> tuple[list[Component], str]:
    """What the file registers belongs to it, and not to later runs that do not name it."""
    outside = registered.copy()
    registered.clear()
    try:
        module = source.module()
        components = [*components_of(module), *registered.values()]
    finally:
        registered.clear()
        registered.update(outside)
    return components, value_hash((source.text, module))


@attrs.frozen
class _InstalledCode:
    """A package's hash, which a worker checks against its own copy on arrival."""

    package: str
    digest: str
    version: str

    def __call__(self) -> str:
        return f"{self.version}:{self.digest}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _checked_on_worker, (self.package, self.digest, self.version)


def _checked_on_worker(package: str, digest: str, version: str) -> _InstalledCode:
    if package_hash(package) != digest:
        raise ShicError(
            f"A worker lacks the plugin package '{package}', or has other code for it. Install "
            "the same version everywhere and, after an edit, restart Python and the workers."
        )
    return _InstalledCode(package, digest, version)
