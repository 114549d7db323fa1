"""Opening input files, plain or gzipped, so that any failure becomes one message."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from shic.utils.errors import ShicError

GZIP_MAGIC = b"\x1f\x8b"


def require_file(path: Path) -> None:
    if path.is_file():
        return
    if path.exists():
        raise ShicError(f"{path} is a folder or a pipe. Give the path of a file.")
    if str(path).lower().startswith(("http:", "https:", "ftp:", "s3:", "gs:")):
        raise ShicError(f"{path} is a URL. Download the file, and give its path.")
    raise ShicError(f"{path} does not exist. Check the path.")


def damaged(path: Path, evidence: object) -> ShicError:
    return ShicError(f"{path} is cut off or damaged ({evidence}). Copy or make it again.")


@contextmanager
def expecting_text(path: Path) -> Iterator[None]:
    """cyvcf2 decodes a record's names and alleles only when they are asked for."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise damaged(path, f"{error.object[:40]!r} is not UTF-8 text") from error


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    require_file(path := Path(path))
    try:
        file = path.open("rb")
    except OSError as error:
        raise ShicError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    try:
        with file:
            zipped = file.peek(2).startswith(GZIP_MAGIC)
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file) if zipped else file)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise damaged(path, error) from error


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with open_bytes(path) as stream:
        yield io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")


def first_bytes(path: Path, count: int = 4096) -> bytes:
    """The start of the file's content, without a byte-order mark."""
    with open_bytes(path) as stream:
        return stream.read(count).removeprefix(b"\xef\xbb\xbf")
