"""Opening a VCF or BCF, and going through its records without ever stopping short."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.files.streams import damaged
from shic.files.vcf_ends import check_end, check_start
from shic.utils.errors import ShicError
from shic.utils.limits import MAX_CHROMOSOMES, check_limit
from shic.utils.progress import with_progress

Variant = Any
"""A record of cyvcf2."""

_CALLS_PER_BLOCK = 500_000
_RECORDS_PER_BLOCK = 16, 4096
_PROGRESS_STEPS = 1000
_LARGE_BYTES = 50_000_000
_NUMERIC_KEYS = {"AD", "DP", "GL", "GP", "GQ", "PL", "RGQ"}
_IMPUTED = re.compile(
    r"^##(FORMAT=<ID=DS,|INFO=<ID=(DR2|IMP|IMPUTED),"
    r"|(source|command\w*)=.*\b(beagle|minimac|impute|glimpse|shapeit|eagle|stitch|quilt))",
    re.MULTILINE | re.IGNORECASE,
)
_SORT = "Sort it with 'bcftools sort'."


@attrs.frozen(eq=False)
class Run:
    """Successive records of one contig. No position is shared with another run."""

    chrom: str
    variants: list[Variant]
    positions: NDArray[np.int64]

    def between(self, start: int, end: int) -> Run:
        # A telomere's record, at -1, goes with the start of its contig.
        rows = slice(*np.searchsorted(self.positions, (start or -1, end)))
        return Run(self.chrom, self.variants[rows], self.positions[rows])


@attrs.frozen(eq=False)
class VcfFile:
    """What the header says, and the samples chosen, in file order."""

    path: Path
    samples: list[str]
    everyone: list[str]
    lengths: dict[str, int]
    contigs: list[str]
    numeric_fields: frozenset[str]
    """The FORMAT keys that hold numbers."""
    undeclared: list[str]
    """Those of them that the header forgets, and that htslib would read as text."""
    imputed: bool

    @classmethod
    def inspect(cls, path: Path) -> VcfFile:
        check_start(path)
        with closing(_open(path)) as reader:
            header, samples = reader.raw_header, list(reader.samples)
            undeclared = [
                key for key in _first_format_keys(reader) if f"FORMAT=<ID={key}," not in header
            ]
        if not samples:
            raise ShicError(f"{path} has no samples. Give a VCF with genotypes.")
        check_end(path, len(samples))
        contigs = re.findall(r"(?m)^##contig=<ID=([^,>]+)(?:.*?,length=(\d+))?", header)
        numeric = re.findall(
            r"(?m)^##FORMAT=<ID=(\w+),(?:.*?,)? *Type=(?:Integer|Float)\s*[,>]", header
        )
        from_caller = re.search(r"GATK|DRAGEN|bcftools_call", header)
        return cls(
            path=path,
            samples=samples,
            everyone=samples,
            lengths={name: int(length) for name, length in contigs if length},
            contigs=[name for name, _ in contigs],
            numeric_fields=frozenset(numeric + undeclared),
            undeclared=undeclared,
            imputed=bool(_IMPUTED.search(header) or ("GP" in numeric and not from_caller)),
        )

    @property
    def is_large(self) -> bool:
        """Whether reading it takes long enough to be worth sharing out and keeping."""
        return self.path.stat().st_size > _LARGE_BYTES

    def choose(self, samples: Sequence[str]) -> VcfFile:
        chosen = set(samples)
        check_limit("Chromosomes", 2 * len(chosen), MAX_CHROMOSOMES, "Choose fewer samples.")
        return attrs.evolve(self, samples=[name for name in self.everyone if name in chosen])

    def open(self, descriptor: int | None = None) -> closing[Any]:
        subset = self.samples if len(self.samples) < len(self.everyone) else None
        if subset and (subset[0].startswith("^") or any("," in name for name in subset)):
            raise ShicError(
                f"Samples of {self.path} cannot be chosen if a name has a comma or starts with ^. "
                "Rename them with 'bcftools reheader'."
            )
        reader = _open(self.path, subset, descriptor)
        for key in self.undeclared:
            reader.add_to_header(f'##FORMAT=<ID={key},Number=.,Type=Float,Description="">')
        return closing(reader)

    def every_run(self, show_progress: bool = False) -> Iterator[Run]:
        """The whole file, from start to end."""
        size, shown = self.path.stat().st_size, 0
        steps: Any = (step for step in range(_PROGRESS_STEPS))
        if show_progress:
            steps = with_progress(steps, f"Reading {self.path.name}", _PROGRESS_STEPS)
        # htslib reads a copy of the descriptor, which shares its offset.
        with (
            closing(steps),
            self.path.open("rb", buffering=0) as file,
            self.open(os.dup(file.fileno())) as reader,
        ):
            for run in self.runs(iter(reader)):
                yield run
                while shown < _PROGRESS_STEPS * file.tell() // size:
                    shown = next(steps, shown) + 1

    def runs(self, variants: Iterator[Variant]) -> Iterator[Run]:
        """Group the records, checking that they are sorted."""
        size = int(np.clip(_CALLS_PER_BLOCK // len(self.samples), *_RECORDS_PER_BLOCK))
        finished: set[str] = set()
        held = Run("", [], np.empty(0, np.int64))
        while fresh := self._read(variants, size, held):
            for chrom, group in groupby(fresh, attrgetter("CHROM")):
                if not chrom or chrom.startswith("#"):
                    continue  # htslib passes on empty lines and comments as records.
                if chrom != held.chrom:
                    if chrom in finished:
                        raise ShicError(f"{self.path} has {chrom} in two separate places. {_SORT}")
                    finished.add(chrom)
                    if held.variants:
                        yield held
                    held = Run(chrom, [], held.positions[:0])
                held = self._extended(held, list(group))
            if len(held.variants) >= size and held.positions[0] < max(held.positions[-1], 0):
                last = int(held.positions[-1])
                cut = int(np.searchsorted(held.positions, last))
                yield Run(held.chrom, held.variants[:cut], held.positions[:cut])
                held = Run(held.chrom, held.variants[cut:], held.positions[cut:])
        if held.variants:
            yield held

    def _extended(self, run: Run, variants: list[Variant]) -> Run:
        positions = np.append(run.positions, [variant.start for variant in variants])
        falls = np.flatnonzero(np.diff(positions) < 0)
        if falls.size:
            earlier, later = positions[falls[0] : falls[0] + 2] + 1
            raise ShicError(
                f"{self.path} is not sorted: on {run.chrom}, {later} comes after {earlier}. {_SORT}"
            )
        return Run(run.chrom, run.variants + variants, positions)

    def _read(self, variants: Iterator[Variant], count: int, before: Run) -> list[Variant]:
        fresh: list[Variant] = []
        try:
            fresh.extend(islice(variants, count))
        except ShicError:
            raise
        except Exception as error:  # cyvcf2 raises nothing more specific.
            last = (fresh or before.variants)[-1:]
            place = (
                f"the record after {last[0].CHROM}:{last[0].POS}" if last else "its first record"
            )
            raise damaged(self.path, f"{place} cannot be read") from error
        return fresh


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


def _first_format_keys(reader: Any) -> list[str]:
    keys: set[str] = set()
    with suppress(Exception):  # A faulty record is reported, with its place, when it is read.
        for variant in islice(reader, _RECORDS_PER_BLOCK[0]):
            keys.update(variant.FORMAT)
    return sorted(keys & _NUMERIC_KEYS)
