"""FASTA files of accessible bases and of ancestral ones, read a few megabases at a time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shic.data.intervals import Intervals
from shic.files.spans import ByContig, contig_key
from shic.files.spool import Spool, StoredArray
from shic.files.streams import first_bytes, open_bytes
from shic.utils.errors import ShicError

BASES_AT_ONCE = 1 << 22

_LONGEST_HEADER = 1 << 16
_SPACE = b" \t\r\n"
# P passes in the 1000 Genomes masks, and N, L, H, Z, Q and 0 do not. Elsewhere, any base but N.
_PASSES = bytes(chr(code).upper() in tuple("PACGTRYKMSW") for code in range(256))
_KNOWN_BASE = bytes(code & ~32 if code in b"ACGTacgt" else 0 for code in range(256))
_ENSEMBL_ANCESTOR = re.compile(r"ANCESTOR_for_\w+:[^:]*:([^:]+):")


def is_fasta(path: Path) -> bool:
    return first_bytes(path).lstrip().startswith(b">")


class Fasta:
    """The sequences of a file that belong to the `wanted` contigs, or all of them."""

    def __init__(self, path: Path, wanted: Iterable[str] | None = None) -> None:
        self.path = path
        self.names: dict[str, None] = {}
        """Every sequence met, wanted or not."""
        self.lengths: ByContig[int] = ByContig()
        self._wanted = None if wanted is None else set(map(contig_key, wanted))

    def accessible(self) -> ByContig[Intervals]:
        return ByContig(
            {
                name: Intervals.union_of(
                    Intervals.from_flags(np.frombuffer(flags, bool), start)
                    for start, flags in parts
                )
                for name, parts in self._sequences(_PASSES)
            }
        )

    def bases(self, spool: Spool) -> ByContig[StoredArray]:
        """Upper-case A, C, G and T, with 0 for anything else."""
        stored: ByContig[StoredArray] = ByContig()
        for name, parts in self._sequences(_KNOWN_BASE):
            offset = spool.size
            for _, letters in parts:
                spool.write(letters)
            stored[name] = StoredArray(spool.path, offset, np.uint8, (spool.size - offset,))
        return stored

    def _sequences(self, table: bytes) -> Iterator[tuple[str, Iterator[tuple[int, bytes]]]]:
        for name, pieces in groupby(self._pieces(), lambda piece: piece[0]):
            if self._wanted is None or contig_key(name) in self._wanted:
                yield name, self._translated(name, (text for _, text in pieces), table)
            elif len(self.lengths) == len(self._wanted):
                return

    def _translated(
        self, name: str, texts: Iterable[bytes], table: bytes
    ) -> Iterator[tuple[int, bytes]]:
        self.lengths[name] = 0
        for text in texts:
            letters = text.translate(table, _SPACE)
            yield self.lengths[name], letters
            self.lengths[name] += len(letters)

    def _pieces(self) -> Iterator[tuple[str, bytes]]:
        name = ""
        with open_bytes(self.path) as stream:
            while chunk := stream.read(BASES_AT_ONCE) + stream.readline(_LONGEST_HEADER):
                chunk, at = chunk.replace(b"\r", b"\n"), 0
                while at < len(chunk):
                    header = _find(chunk, b">", at)
                    if name:
                        yield name, chunk[at:header]
                    at = _find(chunk, b"\n", header)
                    if header < len(chunk):
                        name = self._name(chunk[header + 1 : at])
                        self.names[name] = None

    def _name(self, header: bytes) -> str:
        words = header.decode(errors="replace").split()
        if not words:
            raise ShicError(f"{self.path} has a sequence with no name. Name each after its contig.")
        ancestor = _ENSEMBL_ANCESTOR.match(words[0])
        name = ancestor[1] if ancestor else words[0]
        if name in self.names:
            raise ShicError(f"{self.path} has two sequences named {name}. Keep one of them.")
        return name


def agreed_bases(
    sequences: Iterable[StoredArray], where: NDArray[np.int64] | slice
) -> NDArray[np.uint8]:
    """The base on which all sequences that have one agree, or 0. They must be equally long."""
    first, *others = (sequence.mapped()[where] for sequence in sequences)
    for other in others:
        first = np.where((first == other) | (first == 0) | (other == 0), first | other, 0)
    return first


def _find(chunk: bytes, mark: bytes, start: int) -> int:
    place = chunk.find(mark, start)
    return len(chunk) if place < 0 else place
