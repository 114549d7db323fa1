"""Hashes of plugins' code, so that an edit never reuses stale work and no edit reuses all of it."""

from __future__ import annotations

import copyreg
import hashlib
import importlib.util
import os
import pickle
import re
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from importlib.machinery import ModuleSpec
from operator import methodcaller
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

_PLAIN = (type(None), bool, int, float, str, bytes, tuple, list)
# These name a place or a process. `attrs` salts `__hash__` anew in each one.
_INCIDENTAL = {
    "__builtins__", "__cached__", "__dict__", "__file__", "__firstlineno__", "__hash__",
    "__loader__", "__module__", "__name__", "__path__", "__slotnames__", "__source__", "__spec__",
    "__warningregistry__", "__weakref__", "_abc_impl",
}  # fmt: skip


@cache
def package_hash(name: str) -> str:
    """Of a package's Python files, as they were when this process first asked."""
    return hashlib.sha256(b"\0".join(_sources(name))).hexdigest()


def value_hash(value: Any) -> str:
    """Of live objects: their code, and the helpers and data that it refers to.

    It is joblib's hash of a pickle, which would otherwise name functions without their code.
    """
    from joblib.hashing import NumpyHasher

    class Hasher(NumpyHasher):
        def reducer_override(self, value: Any) -> Any:
            if type(value) in _PLAIN or value is list:
                return NotImplemented
            # A list is filled after it is made, so an object may refer to itself.
            return list, (), None, iter([type(value).__name__, *_contents(value)])

    return Hasher("sha256").hash(value)


def _spec(name: str) -> ModuleSpec | None:
    try:
        return None if name == "__main__" else importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None


def _sources(name: str) -> list[bytes]:
    spec = _spec(name)
    if spec is None:
        return []
    folders = map(Path, spec.submodule_search_locations or ())
    files = sorted(path for folder in folders for path in folder.rglob("*.py"))
    return [path.read_bytes() for path in files or [Path(spec.origin or "")] if path.is_file()]


@cache
def _library_folders() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages()]
    return tuple(folder + os.sep for folder in [*folders, str(Path(__file__).parents[1])])


def _is_library(module: str | None) -> bool:
    """Whether a module is installed, and so is known by its name and version."""
    package = (module or "").partition(".")[0]
    if package in sys.stdlib_module_names:
        return True
    spec = _spec(package)
    places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
    return any(str(place).startswith(_library_folders()) for place in places)


def _names(code: CodeType) -> list[str]:
    """Of the globals, modules and attributes that it and its inner functions use."""
    inner = (one for one in code.co_consts if isinstance(one, CodeType))
    return [*code.co_names, *(name for one in inner for name in _names(one))]


def _own_entries(owner: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(owner).items() if name not in _INCIDENTAL}


def _contents(value: Any) -> Iterator[Any]:
    if isinstance(value, ModuleType):
        yield from _module_contents(value.__name__)
    elif isinstance(value, FunctionType | type) and _is_named_in_library(value):
        yield value.__qualname__, *_module_contents(value.__module__)
    elif isinstance(value, FunctionType):
        yield from _function_contents(value)
    elif isinstance(value, type):
        yield value.__name__, value.__bases__, _own_entries(value)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_consts, value.co_names, value.co_varnames
    elif isinstance(value, set | frozenset):
        yield from sorted(value, key=repr)
    elif isinstance(value, Mapping):
        yield tuple(value.items()), getattr(value, "default_factory", None)
    elif isinstance(value, Path):
        yield str(value)  # Its pickle may also show how it was joined.
    elif isinstance(value, property):
        yield value.fget
    elif _is_wrapper(value):
        yield value.__wrapped__, getattr(value, "targetoptions", None)
    else:
        yield from _state(value)


def _is_wrapper(value: Any) -> bool:
    """Static and class methods, `functools.cache`, and Numba's kernels and intrinsics."""
    kind = type(value)
    may_wrap = hasattr(kind, "__get__") or kind.__module__.startswith("numba.")
    return may_wrap and hasattr(value, "__wrapped__")


def _is_named_in_library(value: Any) -> bool:
    is_closure = isinstance(value, FunctionType) and "<locals>" in value.__qualname__
    return not is_closure and _is_library(value.__module__)


def _module_contents(name: str) -> Iterator[Any]:
    package = name.partition(".")[0]
    if _is_library(name):
        yield name, str(getattr(sys.modules.get(package), "__dict__", {}).get("__version__"))
        return
    # Workers import the files, while this process may hold older code from them.
    yield _sources(package)
    if name in sys.modules:
        yield _own_entries(sys.modules[name])


def _function_contents(function: FunctionType) -> Iterator[Any]:
    from cloudpickle.cloudpickle import _extract_code_globals

    cells = [_cell_value(cell) for cell in function.__closure__ or ()]
    yield function.__code__, function.__defaults__, function.__kwdefaults__, cells
    used = [name for name in _extract_code_globals(function.__code__) if name not in _INCIDENTAL]
    yield [function.__globals__.get(name) for name in sorted(used)]
    for name in _names(function.__code__):
        # A module of the user's may be imported inside the function.
        if not _is_library(name) and (spec := _spec(name.partition(".")[0])) and spec.origin:
            yield _sources(spec.name)
    if not _is_library(function.__module__):
        yield _sources(function.__module__ or "")


def _cell_value(cell: Any) -> Any:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _state(value: Any) -> Iterator[Any]:
    """What a pickle would hold or, for the likes of a lock, what `repr` shows."""
    reduce = copyreg.dispatch_table.get(type(value), methodcaller("__reduce_ex__", 4))
    try:
        reduced = reduce(value)
    except (TypeError, pickle.PicklingError):
        yield re.sub(r"0x\w+", "", repr(value)), getattr(value, "__dict__", None)
        return
    if isinstance(reduced, str):
        yield reduced
    else:
        yield tuple(_settled(type(value), part) for part in reduced)


def _settled(owner: type, part: Any) -> Any:
    """A part of a pickle, without the cached properties that happen to have been asked for."""
    if type(part) is dict:
        return {
            name: entry
            for name, entry in part.items()
            if not isinstance(getattr(owner, str(name), None), cached_property)
        }
    return tuple(part) if isinstance(part, Iterator) else part
