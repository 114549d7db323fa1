"""Where plugins come from, and hashes of their code, so that an edit never reuses stale work."""

import hashlib
import importlib.util
import sys
from collections.abc import Iterable
from functools import cache, partial
from importlib.metadata import EntryPoint
from pathlib import Path
from types import ModuleType

from shic.base.errors import ShicError
from shic.components.kinds import Component, Provider


def installed_provider(entry_point: EntryPoint) -> Provider:
    version = entry_point.dist.version if entry_point.dist else ""
    package = entry_point.module.partition(".")[0]
    return Provider(entry_point.name, version, partial(package_hash, package))


def file_provider(path: Path) -> Provider:
    return Provider(path.name, "local file", partial(str, _hash_files([path])))


def direct_provider(component: Component) -> Provider:
    """For a component registered from Python, whose code may be in no file."""
    return Provider("shic.register", "", partial(_hash_functions, component))


def import_file(path: Path) -> ModuleType:
    import cloudpickle

    name = f"shic_local_{_hash_files([path])[:16]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None:
            raise ShicError(f"The plugin {path} is not a Python file. Its name must end in .py.")
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            # Compiled afresh, since bytecode caches miss an edit made within the same second.
            exec(compile(path.read_bytes(), path.resolve(), "exec"), module.__dict__)
        except BaseException:
            del sys.modules[name]
            raise
        # Workers then get its code with each task, and need no shared disk.
        cloudpickle.register_pickle_by_value(module)
    return sys.modules[name]


@cache
def package_hash(name: str) -> str:
    spec = importlib.util.find_spec(name)
    if spec is None or spec.submodule_search_locations is None:
        return _hash_files([Path(spec.origin)] if spec and spec.origin else [])
    folders = map(Path, spec.submodule_search_locations)
    return _hash_files(sorted(path for folder in folders for path in folder.rglob("*.py")))


def _hash_files(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in paths)).hexdigest()


def _hash_functions(component: Component) -> str:
    """Pickles hold a notebook's functions by value but a module's by name, so add its source."""
    import attrs
    import cloudpickle

    fields = attrs.asdict(component, recurse=False).values()
    modules = {getattr(field, "func", field).__module__ for field in fields if callable(field)}
    files = [getattr(sys.modules.get(module), "__file__", None) for module in sorted(modules)]
    sources = _hash_files(Path(file) for file in files if file and Path(file).is_file())
    return hashlib.sha256(cloudpickle.dumps(component) + sources.encode()).hexdigest()
