"""Code and data as bytes for a worker, which may share no disk with us."""

from __future__ import annotations

import functools
import hashlib
import io
import pickle
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

import attrs

from shic.utils.errors import ShicError


@attrs.frozen
class SourceFile:
    """A Python file as it was when read. It runs once in each process that needs it."""

    path: Path
    text: bytes

    def module(self) -> ModuleType:
        digest = hashlib.sha256(bytes(self.path) + b"\0" + self.text).hexdigest()
        name = f"shic_local_{digest[:16]}"
        if name not in sys.modules:
            module = sys.modules[name] = ModuleType(name)
            vars(module).update(__file__=str(self.path), __source__=self)
            try:
                exec(compile(self.text, self._label(), "exec", dont_inherit=True), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        return sys.modules[name]

    def find(self, qualified_name: str) -> Any:
        """The object of that name, or None."""
        found = self.module()
        for name in qualified_name.split("."):
            found = getattr(found, name, None)  # type: ignore[assignment]
        return found

    def _label(self) -> str:
        # Numba keeps compiled code under the file's name, so only the file's own text may use it.
        is_on_disk = self.path.is_file() and self.path.read_bytes() == self.text
        return str(self.path) if is_on_disk else f"<{self.path}>"


def pack(value: Any) -> bytes:
    """Like `pickle.dumps`, but it also holds the code of scripts, notebooks and source files."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            return _reduce_own_code(value) or super().reducer_override(value)

    stream = io.BytesIO()
    try:
        Pickler(stream).dump(value)
    except (TypeError, pickle.PicklingError) as error:
        raise ShicError(
            f"The work cannot be sent to worker processes ({error}). Keep open files, locks and "
            "connections out of what a plugin's functions use, or run with one job."
        ) from error
    return stream.getvalue()


def unpack(packed: bytes) -> Any:
    try:
        return pickle.loads(packed)
    except (ImportError, AttributeError, OSError) as error:
        raise ShicError(
            f"A worker cannot load its work ({type(error).__name__}: {error}). Give the workers "
            "the same versions of shic, its plugins and all that those import or read."
        ) from error


def _reduce_own_code(value: Any) -> tuple[Any, ...] | None:
    name = getattr(value, "__qualname__", None)
    if not isinstance(name, str):
        return None
    home = getattr(value, "__module__", "")
    source = getattr(sys.modules.get(home), "__dict__", {}).get("__source__")
    if isinstance(source, SourceFile) and source.find(name) is value:
        return SourceFile.find, (source, name)
    if home == "__main__" and hasattr(value, "cache_parameters"):
        # `functools.cache` is pickled by name, and a worker has another `__main__`.
        return _cached, (value.__wrapped__, value.cache_parameters())
    return None


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)
