"""What `PopulationFile` asks of each format, and the SNPs that it gets."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Protocol

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genetic_map import GeneticMap
from shic.data.intervals import Intervals
from shic.files.calls import Calls
from shic.files.spans import Span, contig_key
from shic.utils.errors import unknown_name

_TRANSVERSIONS = [b"AC", b"AT", b"CG", b"GT"]


@attrs.frozen(eq=False)
class Request:
    chrom: str
    bases: Intervals
    with_probabilities: bool


@attrs.frozen(eq=False)
class Snps:
    """Some of one request's SNPs."""

    positions: NDArray[np.int64]
    calls: Calls
    probabilities: NDArray[np.float32] | None = None


class SnpSource(Protocol):
    samples: list[str]
    """In the file's order."""

    def extents(self, within: Span) -> list[Span]: ...

    def genetic_map(self, chrom: str) -> GeneticMap | None: ...

    def snps(self, columns: Sequence[int], requests: Sequence[Request]) -> list[list[Snps]]:
        """Each request's SNPs in blocks, for the samples at these increasing places."""


def is_transversion(bases: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return np.isin(np.sort(bases, axis=1).view("S2")[:, 0], _TRANSVERSIONS)


def contigs_of(span: Span, names: Iterable[str]) -> list[str]:
    """All of them, if `span` names none."""
    return [name for name in names if not span.chrom or contig_key(name) == contig_key(span.chrom)]


def extent_of(chrom: str, positions: NDArray[np.int64]) -> Span:
    ends = (int(positions[0]), int(positions[-1]) + 1) if len(positions) else (0, 0)
    return Span(chrom, *ends)


def require_contigs(requests: Sequence[Request], names: Sequence[str]) -> None:
    """Some requests may be on contigs that the file lacks, and come back empty. Not all."""
    keys = set(map(contig_key, names))
    if requests and not any(contig_key(request.chrom) in keys for request in requests):
        raise unknown_name("contig", requests[0].chrom, dict.fromkeys(names))
