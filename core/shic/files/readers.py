"""The core's own readers. They load through the hook, as a plugin's do."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shic.files.streams import first_bytes
from shic.plugins.hooks import hookimpl
from shic.plugins.kinds import Reader

if TYPE_CHECKING:
    from shic.files.source import Source


def _is_vcf(data: object) -> bool:
    if not (isinstance(data, Path) and data.is_file()) or ".pvar" in data.suffixes:
        return False
    return first_bytes(data, 32).startswith((b"##fileformat=VCF", b"BCF"))


def _open_vcf(path: Path) -> Source:
    from shic.files.vcf.source import VcfSource

    return VcfSource(path)


def _is_genotypes(data: object) -> bool:
    module = sys.modules.get("shic.data.genotypes")
    contigs = list(data.values()) if isinstance(data, dict) else [data]
    return bool(module and contigs and all(isinstance(one, module.Genotypes) for one in contigs))


def _open_genotypes(data: Any) -> Source:
    from shic.files.arrays import ArraySource

    return ArraySource(data if isinstance(data, Mapping) else {"": data})


@hookimpl
def shic_readers() -> Iterator[Reader]:
    yield Reader(name="vcf", description="VCF and BCF", accepts=_is_vcf, open=_open_vcf)
    yield Reader(
        name="genotypes",
        description="shic.Genotypes, or a dict of them by contig",
        accepts=_is_genotypes,
        open=_open_genotypes,
    )
