"""Sets of bases, such as the accessible part of a contig."""

from __future__ import annotations

from collections.abc import Iterable

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray

_LOWEST, _HIGHEST = np.array([[np.iinfo(np.int64).min], [np.iinfo(np.int64).max]])


@attrs.frozen(eq=False)
class Intervals:
    """Sorted, disjoint, 0-based and half-open. Build one with `of` or `from_flags`."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    @classmethod
    def of(cls, starts: ArrayLike, ends: ArrayLike) -> Intervals:
        """The union of intervals in any order."""
        first = np.array(starts, np.int64, ndmin=1, copy=None)
        last = np.array(ends, np.int64, ndmin=1, copy=None)
        filled = last > first
        first, last = first[filled], last[filled]
        if first.size < 2:
            return cls(first, last)
        order = first.argsort(kind="stable")
        first, reach = first[order], np.maximum.accumulate(last[order])
        apart = np.ones(len(first) + 1, bool)
        apart[1:-1] = first[1:] > reach[:-1]
        return cls(first[apart[:-1]], reach[apart[1:]])

    @classmethod
    def from_flags(cls, flags: NDArray[np.bool_], offset: int = 0) -> Intervals:
        edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)) + offset
        return cls(edges[::2], edges[1::2])

    @classmethod
    def union_of(cls, parts: Iterable[Intervals]) -> Intervals:
        filled = [part for part in parts if part.starts.size] or [cls.of([], [])]
        if len(filled) == 1:
            return filled[0]
        starts, ends = zip(*((part.starts, part.ends) for part in filled), strict=True)
        return cls.of(np.concatenate(starts), np.concatenate(ends))

    @property
    def total(self) -> int:
        return int((self.ends - self.starts).sum())

    def contains(self, positions: ArrayLike) -> NDArray[np.bool_]:
        points = np.asarray(positions)
        return self.starts.searchsorted(points, "right") > self.ends.searchsorted(points, "right")

    def counts(self, edges: ArrayLike) -> NDArray[np.int64]:
        """The number of bases between each pair of neighbouring edges."""
        points = np.asarray(edges, np.int64)
        begun = np.searchsorted(self.starts, points, "right")
        covered = np.append(0, np.cumsum(self.ends - self.starts))[begun]
        overhang = np.maximum(np.append(0, self.ends)[begun] - points, 0) * (begun > 0)
        return np.diff(covered - overhang)

    def clip(self, start: int, end: int) -> Intervals:
        kept = slice(np.searchsorted(self.ends, start, "right"), np.searchsorted(self.starts, end))
        return Intervals(np.maximum(self.starts[kept], start), np.minimum(self.ends[kept], end))

    def shift(self, offset: int) -> Intervals:
        return Intervals(self.starts + offset, self.ends + offset)

    def bridged(self, longest: int) -> Intervals:
        """With the gaps of up to `longest` bases filled."""
        widened = Intervals.of(self.starts, self.ends + longest)
        return Intervals(widened.starts, widened.ends - longest)

    def union(self, other: Intervals) -> Intervals:
        return Intervals.union_of((self, other))

    def intersect(self, other: Intervals) -> Intervals:
        if len(self.starts) == 1:  # As for each subwindow of a scan.
            return other.clip(self.starts[0], self.ends[0])
        return self.without(other._complement())

    def without(self, other: Intervals) -> Intervals:
        return self._complement().union(other)._complement() if other.starts.size else self

    def _complement(self) -> Intervals:
        starts, ends = np.concatenate([_LOWEST, self.ends]), np.concatenate([self.starts, _HIGHEST])
        filled = ends > starts
        return Intervals(starts[filled], ends[filled])
