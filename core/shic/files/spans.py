"""Contig names, and stretches of contigs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar, TypeVar

import attrs

from shic.utils.errors import ShicError
from shic.utils.scalars import parse_int

Value = TypeVar("Value")

_NAMES_SHOWN = 5


def contig_key(name: str) -> str:
    """What the spellings of one contig share: `chr2`, `Chr02` and `2`, or `chrM` and `MT`."""
    bare = re.sub(r"^chr(omosome|om)?[_ ]?", "", name.lower())
    if number := re.fullmatch(r"0*(\d+)(\.0)?", bare):
        return number[1]
    return "mt" if bare == "m" else bare


def some_of(names: Iterable[str]) -> str:
    """The first few names, for a message."""
    listed = [name for name in names if name] or ["none"]
    more = len(listed) - _NAMES_SHOWN
    return ", ".join(listed[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


class ByContig(dict[str, Value]):
    """Values by contig name, complete before the first `find`. The name "" stands for any."""

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {contig_key(name): name for name in self}

    def find(self, name: str) -> Value | None:
        """The value under this name, or else under another spelling of it."""
        return self.get(name if name in self else self._spellings.get(contig_key(name), ""))


@attrs.frozen
class Span:
    """A stretch of one contig, 0-based and half-open."""

    OPEN_END: ClassVar[int] = 2**62

    chrom: str
    start: int = 0
    end: int = OPEN_END
    name: str = ""

    @classmethod
    def parse(cls, text: str) -> Span:
        """From CHROM, CHROM:START- or CHROM:START-END, 1-based and inclusive."""
        chrom, colon, bounds = text.strip().rpartition(":")
        if not colon:
            return cls(bounds)
        try:
            first, last = re.split(r"-|–|\.\.", bounds)
            span = cls(chrom, max(parse_int(first) - 1, 0), parse_int(last or cls.OPEN_END))
        except (ShicError, ValueError):
            raise ShicError(
                f"Cannot read the region '{text}'. Write it like 2 or 2:134000001-140000000."
            ) from None
        if span.end <= span.start:
            raise ShicError(f"The region '{text}' ends before it starts. Write CHROM:START-END.")
        return attrs.evolve(span, end=min(span.end, cls.OPEN_END))
