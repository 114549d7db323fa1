"""Scratch files that hold what has been read, so that memory need not."""

from __future__ import annotations

import math
import pickle
from pathlib import Path
from typing import Any, Self

import attrs
import numpy as np
import zstandard
from numpy.typing import ArrayLike, NDArray

from shic.utils.errors import ShicError


@attrs.frozen
class Stored:
    """An object in a spool that this user wrote."""

    path: Path
    offset: int
    size: int

    def load(self) -> Any:
        with self.path.open("rb", buffering=0) as stream:
            stream.seek(self.offset)
            return pickle.loads(zstandard.decompress(stream.read(self.size)))


@attrs.frozen
class StoredArray:
    path: Path
    offset: int
    dtype: type
    shape: tuple[int, ...]

    def mapped(self) -> NDArray[Any]:
        """A view of the file, of which only the parts used are read."""
        if not math.prod(self.shape):
            return np.empty(self.shape, self.dtype)
        # Given a `Path`, NumPy would resolve it, which takes longer than the mapping.
        return np.asarray(np.memmap(str(self.path), self.dtype, "r", self.offset, self.shape))


class Spool:
    """A file to append to. What is stored can be read at once, by any local process."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)

    def __enter__(self) -> Self:
        self._stream = self.path.open("wb", buffering=0)
        return self

    def __exit__(self, *exception: object) -> None:
        self._stream.close()

    def write(self, content: bytes) -> None:
        rest = memoryview(content)
        try:
            while rest:
                rest = rest[self._stream.write(rest) :]
        except OSError as error:
            raise ShicError(
                f"Cannot write scratch files in {self.path.parent.parent}: {error.strerror}. "
                "Free some space, or give TMPDIR and the output a disk that has more."
            ) from error
        self.size += len(content)

    def store(self, value: object) -> Stored:
        content = self._compressor.compress(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
        self.write(content)
        return Stored(self.path, self.size - len(content), len(content))

    def truncate(self, size: int) -> None:
        """Give back the space of what was written last."""
        self.size = self._stream.seek(self._stream.truncate(size))

    def store_array(self, values: ArrayLike) -> StoredArray:
        array = np.asarray(values)
        stored = StoredArray(self.path, self.size, array.dtype.type, array.shape)
        self.write(array.tobytes())
        return stored
