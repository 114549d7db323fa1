"""Finished batches on disk, so that no simulation or feature is computed twice."""

from __future__ import annotations

import io
import json
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import numpy as np
import zstandard

from shic.data.genotypes import Genotypes, Samples
from shic.utils.errors import ShicError
from shic.utils.outputs import staged_folder
from shic.utils.runtime import Runtime

_CHECKSUM_BYTES = 4


@attrs.frozen
class Cache:
    """Entries are named by a hash of all that determines them, so none goes stale."""

    folder: Path
    keeps_genotypes: bool = True

    def has(self, batch: str, entry: str) -> bool:
        return (self.folder / batch / entry).is_file()

    def entries(self, batch: str) -> set[str]:
        folder = self.folder / batch
        return {path.name for path in folder.iterdir()} if folder.is_dir() else set()

    def read(self, batch: str, entry: str) -> bytes:
        path = self.folder / batch / entry
        stored = path.read_bytes()
        content = stored[_CHECKSUM_BYTES:]
        if stored[:_CHECKSUM_BYTES] != _checksum(content):
            raise ShicError(
                f"{path} is damaged, as after a power cut or a broken copy. Delete it, or all of "
                f"{self.folder}, and run the same command again."
            )
        return content

    def computed(
        self,
        batch: str,
        items: Sequence[tuple[str, Any]],
        compute: Callable[[Any], bytes],
        runtime: Runtime,
        label: str,
        local: bool = False,
    ) -> list[bytes]:
        """Each named item's result. Those lacking come from the workers, and are kept at once."""
        lacking = {entry: item for entry, item in items if not self.has(batch, entry)}
        task = partial(_named_result, compute)
        for entry, content in runtime.map(task, lacking.items(), label, local=local, ordered=False):
            self.write(batch, entry, content)
        return [self.read(batch, entry) for entry, _ in items]

    def write(self, batch: str, entry: str, content: bytes) -> None:
        self.write_all(batch, {entry: content})

    def write_all(self, batch: str, contents: Mapping[str, bytes]) -> None:
        with staged_folder(self.folder / batch) as scratch:
            for entry, content in contents.items():
                (scratch / entry).write_bytes(_checksum(content) + content)


def _named_result(compute: Callable[[Any], bytes], named: tuple[str, Any]) -> tuple[str, bytes]:
    return named[0], compute(named[1])


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES)


@contextmanager
def cache_until_finished(output: Path) -> Iterator[Cache]:
    """Hidden in the output folder, and removed once the block succeeds."""
    folder = output / ".shic-batches"
    yield Cache(folder, keeps_genotypes=False)
    shutil.rmtree(folder, ignore_errors=True)


def pack_genotypes(replicates: Sequence[Genotypes]) -> bytes:
    """Simulated replicates as compressed bytes. Gaps between SNPs compress better than places."""
    stream = io.BytesIO()
    distinct = dict.fromkeys(genotypes.samples for genotypes in replicates)
    order = {samples: index for index, samples in enumerate(distinct)}
    layout = [(genotypes.end, order[genotypes.samples]) for genotypes in replicates]
    stream.write(json.dumps([[samples.rows() for samples in distinct], layout]).encode() + b"\n")
    for genotypes in replicates:
        np.save(stream, np.diff(genotypes.positions, prepend=0).astype(np.uint32))
        np.save(stream, genotypes.alleles)
    return zstandard.compress(stream.getvalue(), level=1)


def unpack_genotypes(content: bytes) -> list[Genotypes]:
    stream = io.BytesIO(zstandard.decompress(content))
    described, layout = json.loads(stream.readline())
    samples = [Samples.from_rows(rows) for rows in described]
    return [
        Genotypes(
            end=end,
            samples=samples[index],
            positions=np.cumsum(np.load(stream), dtype=np.int64),
            alleles=np.load(stream),
        )
        for end, index in layout
    ]
