"""The rules for a reader."""

from __future__ import annotations

import tempfile
from pathlib import Path

from shic.plugins.kinds import Reader
from shic.plugins.registry import Registry
from shic.testing.rules import case, require


def check_reader(reader: Reader, registry: Registry) -> None:
    """Every reader is asked about every input, so it must pass over those of others."""
    with tempfile.TemporaryDirectory() as folder:
        (other := Path(folder) / "other.format").write_bytes(b"\xff\0 no genotypes")
        for data in (other, Path(folder), Path(folder) / "absent", object(), {}, None):
            with case(f"given {data!r}"):
                require(not reader.accepts(data), "it accepts what is not of its format.")
