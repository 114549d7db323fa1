"""The one way in for genotypes: files and objects, opened by their readers, as one genome."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genetic_map import GeneticMap
from shic.data.intervals import Intervals
from shic.files.decoding import LONGEST_PADDING, CallRules, Decoder, imputation_fields
from shic.files.inputs import GenotypeInput, name_of
from shic.files.records import Records, by_site
from shic.files.source import Bases, Request, Rows, Source, UnusableIndex, Variants
from shic.files.spans import ByContig, Span, contig_key, some_of
from shic.files.streams import expecting_text, first_bytes, require_file
from shic.plugins.kinds import Reader
from shic.plugins.registry import Registry
from shic.utils.errors import ShicError, unknown_name
from shic.utils.limits import MAX_CHROMOSOMES, check_limit
from shic.utils.runtime import Runtime

_CHROMOSOME_IN_NAME = re.compile(r"(?<![a-z])chr(\d+[A-Z]?|[XYZW])(?![a-z\d])", re.IGNORECASE)


def has_reader(data: object, runtime: Runtime) -> bool:
    """Whether some reader accepts this path or object."""
    return any(one.call(one.accepts, data) for one in _registry(runtime).all(Reader))


def _registry(runtime: Runtime) -> Registry:
    return Registry(getattr(runtime.options, "plugin", ()))


@attrs.frozen(kw_only=True, eq=False)
class Member:
    """One opened file or object."""

    source: Source
    name: str
    reader: str
    code_hash: str
    contig: str = ""
    """The name given to the contig of a format that names none."""
    use_index: bool = True

    @property
    def contigs(self) -> list[str]:
        return [name or self.contig for name in self.source.contigs]

    def parts(self, bases: Bases | None) -> Sequence[Bases | None]:
        if self.contig or not self.use_index:
            return [bases]
        with self.blamed():
            return self.source.parts(bases)

    def request(self, samples: Rows, bases: Bases | None, show_progress: bool = False) -> Request:
        if self.contig and bases is not None:
            bases = ByContig({"": bases.find(self.contig) or Intervals.of([], [])})
        return Request(
            samples=samples, bases=bases, use_index=self.use_index, show_progress=show_progress
        )

    def extents(self, bases: Bases) -> list[Span]:
        """Each contig's, from its first record in `bases` to its last. Empty if it has none."""
        self.parts(bases)  # It checks the index.
        ends: dict[str, list[int]] = {}
        with self.blamed():
            for chrom, found in self.source.positions(self.request(np.arange(1), bases)):
                ends.setdefault(chrom or self.contig, []).extend([*found[:1], *found[-1:]])
        return [
            Span(chrom, max(int(min(found)), 0), int(max(found)) + 1)
            if found
            else Span(chrom, 0, 0)
            for chrom, found in ends.items()
        ]

    def blamed(self) -> Any:
        return _blamed(self.reader, self.name)


@contextmanager
def _blamed(reader: str, name: str) -> Iterator[None]:
    """A library may raise anything at a damaged file."""
    try:
        with expecting_text(Path(name)):
            yield
    except (ShicError, MemoryError):
        raise
    except Exception as error:
        raise ShicError(
            f"The reader '{reader}' cannot read {name} ({type(error).__name__}: "
            f"{str(error).strip():.300}). It may be cut off or damaged: copy or make it again."
        ) from error


@attrs.frozen(eq=False)
class Selection:
    """The chosen samples of one member. It can be sent to a worker."""

    member: Member
    columns: Rows
    decoder: Decoder

    def records(
        self, bases: Bases | None, show_progress: bool = False, probable: Bases | None = None
    ) -> Iterator[Records]:
        """The records at `bases`, with genotype probabilities at `probable`."""
        wanted = Request(samples=self.columns, bases=bases)
        for records in by_site(self._decoded(bases, show_progress, probable), self.member.name):
            rows = wanted.rows_in(records.chrom, records.positions)
            if len(rows):
                yield records if len(rows) == len(records) else records.take(rows)

    def _decoded(
        self, bases: Bases | None, show_progress: bool, probable: Bases | None
    ) -> Iterator[tuple[NDArray[np.int64], Records]]:
        member = self.member
        request = member.request(self.columns, _with_padding(bases), show_progress)
        with_probabilities = member.request(self.columns, _with_padding(probable))
        with member.blamed():
            for given in member.source.blocks(request):
                if len(given.positions):
                    block = self._checked(given)
                    rows = with_probabilities.rows_in(given.chrom, block.positions)
                    yield block.positions, self.decoder.decode(block, rows if probable else None)

    def _checked(self, block: Variants) -> Variants:
        genotypes, expected = np.asarray(block.genotypes), (len(block.positions), len(self.columns))
        if genotypes.ndim != 3 or genotypes.shape[:2] != expected or genotypes.dtype.kind != "i":
            raise ShicError(
                f"The reader '{self.member.reader}' gave genotypes of shape {genotypes.shape} and "
                f"type {genotypes.dtype}. It must give signed integers, for {expected[0]:,} "
                f"records by the {expected[1]:,} samples asked for by their chromosomes."
            )
        return attrs.evolve(
            block,
            chrom=block.chrom or self.member.contig or "1",
            positions=np.asarray(block.positions, np.int64),
            genotypes=genotypes,
        )


def _with_padding(bases: Bases | None) -> Bases | None:
    """A record with padded alleles starts before its SNP."""
    if bases is None:
        return None
    return ByContig(
        {
            name: Intervals.of(np.maximum(one.starts - LONGEST_PADDING, 0), one.ends)
            for name, one in bases.items()
        }
    )


class Dataset:
    """The first member gives the samples' order, populations and labels."""

    def __init__(self, data: object, runtime: Runtime, contig: str = "") -> None:
        """`contig` names that of a single source that names none."""
        self.input, self._runtime = GenotypeInput.from_setting(data), runtime
        registry = _registry(runtime)
        self.members = [self._open(item, registry, contig) for item in self.input.items]
        self.tell_notes()
        self.samples = self.members[0].source.samples
        self.labels = self.members[0].source.labels
        self.names = [one.name for one in self.samples]
        self.lengths = {
            name or member.contig: length
            for member in self.members
            for name, length in member.source.lengths.items()
        }

    def __str__(self) -> str:
        return str(self.input)

    def require_same_samples(self) -> None:
        for member in self.members[1:]:
            if extra := {one.name for one in member.source.samples}.difference(self.names):
                raise ShicError(
                    f"{member.name} has samples that {self.members[0].name} lacks "
                    f"({some_of(sorted(extra))}). Choose those of all files with --samples."
                )

    def select(self, names: Sequence[str], rules: CallRules) -> list[Selection]:
        check_limit("Chromosomes", 2 * len(names), MAX_CHROMOSOMES, "Choose fewer samples.")
        selections = []
        for member in self.members:
            columns, order = np.unique(_places(member, names), return_inverse=True)
            moved = () if np.array_equal(order, np.arange(len(names))) else order.tolist()
            decoder = Decoder.of(member.source, member.name, rules, moved)
            selections.append(Selection(member, columns, decoder))
            fields = imputation_fields(member.source)
            if fields and rules.min_depth is None and "DP" in member.source.fields:
                self._runtime.tell(
                    f"{member.name} declares {fields[0]}, so it is taken as imputed and calls "
                    "with no reads are kept. To drop them, give --min-depth 1."
                )
        return selections

    def extents(self, within: Span) -> list[Span]:
        """From the first record in `within` to the last, on its contig or else on each."""
        bases, found = ByContig({within.chrom: Intervals.of(within.start, within.end)}), []
        for member in self.members:
            try:
                found += member.extents(bases)
            except UnusableIndex:
                found += attrs.evolve(member, use_index=False).extents(bases)
        return [one for one in found if bases.find(one.chrom)]

    def require_contigs(self, wanted: Sequence[str]) -> None:
        """For when no record was found. Some may be absent, but not all."""
        keys = set(map(contig_key, wanted))
        if keys.isdisjoint(contig_key(name) for one in self.members for name in one.contigs):
            names = [extent.chrom for extent in self.extents(Span("", 0, 1))]
            if keys.isdisjoint(map(contig_key, names)):
                raise unknown_name("contig", wanted[0], names)

    def accessible(self, chrom: str) -> Intervals | None:
        member, name = self._holder(chrom)
        return member.source.accessible(name) if member else None

    def genetic_map(self, chrom: str) -> GeneticMap | None:
        member, name = self._holder(chrom)
        return member.source.genetic_map(name) if member else None

    def tell_notes(self) -> None:
        for note in (note for member in self.members for note in member.source.notes):
            if note not in self._runtime.notes:
                self._runtime.tell(note)

    def _holder(self, chrom: str) -> tuple[Member | None, str]:
        return self._holders.find(chrom) or (None, "")

    @cached_property
    def _holders(self) -> ByContig[tuple[Member, str]]:
        """The member that declares each contig, and its own name for it."""
        return ByContig(
            {
                name or member.contig: (member, name)
                for member in reversed(self.members)
                for name in member.source.contigs
            }
        )

    def _open(self, item: object, registry: Registry, contig: str) -> Member:
        reader, name = _reader_of(item, registry), name_of(item)
        with _blamed(reader.name, name):
            source = reader.open(item)
        counts = Counter(one.name for one in source.samples)
        if not counts:
            raise ShicError(f"{name} has no samples. Give a file with genotypes.")
        if repeated := [sample for sample, count in counts.items() if count > 1]:
            raise ShicError(f"{name} has several samples named {some_of(repeated)}. Rename them.")
        code = reader.provider.code_hash() if reader.provider else ""
        member = Member(source=source, name=name, reader=reader.name, code_hash=code)
        if "" not in source.contigs:
            return member
        alone = len(self.input.items) == 1
        contig = contig if contig and alone else self._contig_name(item, alone)
        remedy = " To match side files, name it with --region." if alone else ""
        self._runtime.tell(f"The contig of {name} has no name, and is called {contig}.{remedy}")
        return attrs.evolve(member, contig=contig)

    def _contig_name(self, item: object, alone: bool) -> str:
        if not isinstance(item, Path):
            return str(next(i for i, one in enumerate(self.input.items, 1) if one is item))
        if found := _CHROMOSOME_IN_NAME.search(item.name):
            return found[0]
        # Numbering several files would match them to the wrong contigs of a mask.
        return "1" if alone else item.name.removesuffix(".tsz").removesuffix(".trees")


def _places(member: Member, names: Sequence[str]) -> list[int]:
    place_of = {one.name: place for place, one in enumerate(member.source.samples)}
    if absent := [name for name in names if name not in place_of]:
        others = f" Also absent: {some_of(absent[1:])}." if absent[1:] else ""
        raise ShicError(f"{member.name}: {unknown_name('sample', absent[0], place_of)}{others}")
    return [place_of[name] for name in names]


def _reader_of(item: object, registry: Registry) -> Reader:
    readers = registry.all(Reader)
    accepting = [one for one in readers if one.call(one.accepts, item)]
    if len(accepting) > 1:
        raise ShicError(
            f"{name_of(item)} is accepted by the readers "
            f"{' and '.join(repr(one.name) for one in accepting)}. Give the full name of the file "
            "of genotypes, or remove one of the plugins."
        )
    if accepting:
        return accepting[0]
    if isinstance(item, Path):
        require_file(item)
        if not first_bytes(item):
            raise ShicError(f"{item} is empty. Give a file with genotypes.")
    failures = "".join(f" The plugin '{name}' failed to load." for name in registry.broken)
    raise ShicError(
        f"No reader accepts {name_of(item)}. A VCF's first line must be ##fileformat=VCF. The "
        f"readers take: {'; '.join(one.description or one.name for one in readers)}.{failures}"
    )
