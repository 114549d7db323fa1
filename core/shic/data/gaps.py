"""When a stretch with no records is taken for unread sequence rather than for a sweep."""

from __future__ import annotations

import math

import attrs
import numpy as np

from shic.data.intervals import Intervals

_SPACINGS = 15
"""Evenly scattered SNPs leave so long a gap three times in ten million."""
_NEIGHBOURS = 16
_MOST_SPACINGS = 100


@attrs.frozen
class GapRule:
    """A hole starts and stops abruptly, while SNPs thin out toward a sweep."""

    longest: int | None
    """Any gap this long is unread."""
    shortest_hole: int | None
    """So is one of this length that is far longer than the gaps on both sides of it."""

    @classmethod
    def suiting(cls, has_mask: bool, window: int, snps_per_base: float) -> GapRule:
        half_window = max(window // 2, 1)
        if has_mask or snps_per_base <= 0:
            return cls(half_window, None)
        longest = min(math.ceil(_MOST_SPACINGS / snps_per_base), half_window)
        return cls(longest, math.ceil(_SPACINGS / snps_per_base))

    def unread(self, gaps: Intervals) -> Intervals:
        """Takes all the gaps between a stretch's records."""
        lengths = gaps.ends - gaps.starts
        is_unread = lengths >= (self.longest or math.inf)
        long = np.flatnonzero(lengths >= (self.shortest_hole or math.inf))
        if len(long):
            padded = np.pad(lengths, _NEIGHBOURS, "reflect")
            runs = np.lib.stride_tricks.sliding_window_view(padded, _NEIGHBOURS)
            medians = np.median(runs[[long, long + _NEIGHBOURS + 1]], axis=2)
            # The median of exponential gaps is ln 2 of their mean.
            is_unread[long] |= lengths[long] >= _SPACINGS * medians.max(axis=0) / math.log(2)
        return Intervals(gaps.starts[is_unread], gaps.ends[is_unread])
