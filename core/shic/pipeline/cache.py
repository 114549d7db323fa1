"""Finished batches on disk, so that no simulation or feature is computed twice."""

from __future__ import annotations

import io
import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import attrs
import numpy as np
import zstandard

from shic.base.outputs import staged_folder
from shic.data.genotypes import Genotypes, Sample, Samples


@attrs.frozen
class Cache:
    """Entries are named by a hash of all that determines them, so none goes stale."""

    folder: Path | None = None
    """None keeps nothing."""
    keeps_genotypes: bool = True

    def has(self, batch: str, entry: str) -> bool:
        return self.folder is not None and (self.folder / batch / entry).is_file()

    def entries(self, batch: str) -> set[str]:
        assert self.folder is not None
        folder = self.folder / batch
        return {path.name for path in folder.iterdir()} if folder.is_dir() else set()

    def read(self, batch: str, entry: str) -> bytes:
        assert self.folder is not None
        return (self.folder / batch / entry).read_bytes()

    def write(self, batch: str, entry: str, content: bytes) -> None:
        self.write_all(batch, {entry: content})

    def write_all(self, batch: str, contents: Mapping[str, bytes]) -> None:
        if self.folder is not None:
            with staged_folder(self.folder / batch) as scratch:
                for entry, content in contents.items():
                    (scratch / entry).write_bytes(content)


@contextmanager
def cache_until_finished(output: Path) -> Iterator[Cache]:
    """Hidden in the output folder, and removed once the block succeeds."""
    folder = output / ".shic-batches"
    yield Cache(folder, keeps_genotypes=False)
    shutil.rmtree(folder, ignore_errors=True)


def pack_genotypes(replicates: Sequence[Genotypes]) -> bytes:
    """Simulated replicates as compressed bytes. Gaps between SNPs compress better than places."""
    stream = io.BytesIO()
    described = {
        samples: [attrs.astuple(sample) for sample in samples.individuals]
        for samples in dict.fromkeys(genotypes.samples for genotypes in replicates)
    }
    order = {samples: index for index, samples in enumerate(described)}
    layout = [(genotypes.end, order[genotypes.samples]) for genotypes in replicates]
    stream.write(json.dumps([list(described.values()), layout]).encode() + b"\n")
    for genotypes in replicates:
        np.save(stream, np.diff(genotypes.positions, prepend=0).astype(np.uint32))
        np.save(stream, genotypes.alleles)
    return zstandard.compress(stream.getvalue(), level=1)


def unpack_genotypes(content: bytes) -> list[Genotypes]:
    stream = io.BytesIO(zstandard.decompress(content))
    described, layout = json.loads(stream.readline())
    samples = [Samples(tuple(Sample(*fields) for fields in group)) for group in described]
    return [
        Genotypes(
            end=end,
            samples=samples[index],
            positions=np.cumsum(np.load(stream), dtype=np.int64),
            alleles=np.load(stream),
        )
        for end, index in layout
    ]
