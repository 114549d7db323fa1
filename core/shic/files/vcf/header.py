"""Opening a VCF or BCF, and what its header declares."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import attrs

from shic.files.vcf.ends import check_end, check_start
from shic.utils.errors import ShicError

_RECORDS_SAMPLED = 16
_NUMERIC_KEYS = {"AD", "DP", "GL", "GP", "GQ", "LEN", "PL", "RGQ"}
_TEXT_KEYS = {"FT", "PS", "PSL"}


@attrs.frozen(eq=False)
class VcfFile:
    path: Path
    version: tuple[int, ...]
    samples: list[str]
    lengths: dict[str, int]
    contigs: list[str]
    """To those of the header, htslib adds any that an index names."""
    fields: frozenset[str]
    """The FORMAT keys, without any that should hold numbers and is declared as text."""
    info_fields: frozenset[str]
    undeclared: list[str]
    """The FORMAT keys that records use and the header forgets."""

    @classmethod
    def inspect(cls, path: Path) -> VcfFile:
        check_start(path)
        with closing(_open(path)) as reader:
            header, samples = reader.raw_header, list(reader.samples)
            lines = [line.info(extra=True) for line in reader.header_iter()]
            used = _first_format_keys(reader)
        if not samples:
            raise ShicError(f"{path} has no samples. Give a VCF with genotypes.")
        check_end(path, len(samples))

        def declared(kind: str) -> dict[str, dict[Any, Any]]:
            return {one["ID"]: one for one in lines if one["HeaderType"] == kind and "ID" in one}

        formats, contigs = declared("FORMAT"), declared("CONTIG")
        undeclared = sorted(used.difference(formats) & (_NUMERIC_KEYS | _TEXT_KEYS))
        numeric = {key for key, line in formats.items() if line.get("Type") in ("Integer", "Float")}
        lengths = {name: line.get(b"length", b"") for name, line in contigs.items()}
        return cls(
            path=path,
            version=tuple(map(int, re.findall(r"\d+", header.partition("\n")[0]))),
            samples=samples,
            lengths={name: int(length) for name, length in lengths.items() if length.isdigit()},
            contigs=list(contigs),
            fields=frozenset({*formats.keys() - _NUMERIC_KEYS, *numeric, *undeclared}),
            info_fields=frozenset(declared("INFO")),
            undeclared=undeclared,
        )

    def open(self, places: Sequence[int], descriptor: int | None = None) -> closing[Any]:
        """htslib parses only the samples at these places."""
        subset = [self.samples[i] for i in places] if len(places) < len(self.samples) else None
        if subset and (subset[0].startswith("^") or any("," in name for name in subset)):
            raise ShicError(
                f"Samples of {self.path} cannot be chosen if a name has a comma or starts with ^. "
                "Rename them with 'bcftools reheader'."
            )
        reader = _open(self.path, subset, descriptor)
        for key in self.undeclared:
            kind = "String" if key in _TEXT_KEYS else "Float"
            reader.add_to_header(f'##FORMAT=<ID={key},Number=.,Type={kind},Description="">')
        return closing(reader)


def _open(path: Path, samples: list[str] | None = None, descriptor: int | None = None) -> Any:
    import cyvcf2

    cyvcf2.cyvcf2.set_htslib_log_level(0)
    try:
        # An absolute path is never taken for a URL.
        source = str(path.absolute()) if descriptor is None else descriptor
        return cyvcf2.VCF(source, samples=samples)
    except Exception as error:
        raise ShicError(
            f"Cannot read the header of {path}. It may be cut off. It must end with a #CHROM "
            "line, divided by tabs, that names each sample once."
        ) from error


def _first_format_keys(reader: Any) -> set[str]:
    keys: set[str] = set()
    with suppress(Exception):  # A faulty record is reported, with its place, when it is read.
        for variant in islice(reader, _RECORDS_SAMPLED):
            keys.update(variant.FORMAT)
    return keys
