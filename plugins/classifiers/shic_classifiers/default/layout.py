"""Feature columns as channels along the window, on a common scale."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_COLUMN = re.compile(r"(?P<channel>.+?)(?:_slice(?P<part>\d+)of(?P<parts>\d+))?_win(?P<win>\d+)")
_ACCESSIBLE, _RECOMBINATION = "accessible", "recombination"
_LEAST_ACCESSIBLE = 0.1
_MOST_PLACES = 256
_LINEAR_BELOW = 0.25
_CLIP = 5.0


class Layout:
    """Which column gives each channel's value at each place.

    The places are the finest slices that any statistic has. A coarser value, or one of the whole
    window, is repeated at every place that it spans.
    """

    def __init__(self, columns: Sequence[str], subwindows: int) -> None:
        spans = [_span(name, subwindows) for name in columns]
        slices = max(max(parts for _, _, parts in spans) // subwindows, 1)
        finest = slices * subwindows
        sources: dict[tuple[str, int], NDArray[np.intp]] = {}
        for column, (channel, part, parts) in enumerate(spans):
            places = slice(part * finest // parts, (part + 1) * finest // parts)
            sources.setdefault((channel, parts), np.full(finest, column))[places] = column
        self._accessible = sources.pop((_ACCESSIBLE, finest), None) if len(sources) > 1 else None
        self._sources = np.array(list(sources.values()))
        # Pooling costs the square of the places, so a very long row of slices is averaged.
        while slices % 2 == 0 and slices * subwindows > _MOST_PLACES:
            slices //= 2
        self.names = [channel for channel, _ in sources]
        self.channels = len(sources)
        self._is_local = np.array([parts > 1 for _, parts in sources])
        self._is_local |= not self._is_local.any()
        self.usual_share = 1.0
        """The accessible share that counts as fully observed. It is small for an exome."""
        self.places = slices * subwindows
        self.subwindow_offsets = np.arange(self.places) // slices - subwindows // 2
        """For each place, how many subwindows to the right of the central one it lies."""

    def fit_scale(self, rows: Floats) -> Floats:
        """Each channel's unit, its mean on the log-like scale of that unit, and its gain."""
        if self._accessible is not None:
            shares = np.take(rows, self._accessible, axis=1)
            self.usual_share = min(2 * float(np.median(np.append(shares[shares > 0], 1))), 1.0)
        tracks, weights = self._tracks(rows)
        # A channel that never varies in training keeps a gain of 0: its weights learn nothing.
        scale = np.zeros((3, self.channels, 1), np.float32)
        scale[0] = 1
        for channel in range(self.channels):
            values = tracks[:, channel][(weights > 0) & np.isfinite(tracks[:, channel])]
            values = values.astype(np.float64)
            if values.size and values.min() < values.max():
                unit = _LINEAR_BELOW * np.abs(values).mean()
                logs = np.arcsinh(values / unit)
                scale[:, channel, 0] = unit, logs.mean(), 1 / logs.std()
        return scale

    def inputs(self, rows: Floats, scale: Floats) -> tuple[Floats, Floats]:
        """[row, channel, place] in standard units, and [row, place]: how much was observed."""
        tracks, weights = self._tracks(rows)
        unit, mean, gain = scale
        scaled = np.clip((np.arcsinh(tracks / unit) - mean) * gain, -_CLIP, _CLIP)
        scaled[np.isnan(scaled)] = 0
        if _RECOMBINATION in self.names:  # Without a map, the rate is taken as the usual one.
            channel = self.names.index(_RECOMBINATION)
            scaled[:, channel] *= tracks[:, channel] > 0
        if weights.shape[1] == self.places:
            return scaled, weights
        parts: Floats = weights.reshape(len(rows), self.places, -1)
        sums = (scaled.reshape(len(rows), self.channels, self.places, -1) * parts[:, None]).sum(3)
        totals = np.maximum(parts.sum(2), _LEAST_ACCESSIBLE)
        return sums / totals[:, None], np.asarray(parts.mean(2))

    def _tracks(self, rows: Floats) -> tuple[Floats, Floats]:
        rows = np.asarray(rows, np.float32)
        tracks = np.take(rows, self._sources, axis=1)
        weights = np.array(np.isfinite(tracks[:, self._is_local]).any(axis=1), np.float32)
        if self._accessible is not None:
            shares = np.minimum(np.take(rows, self._accessible, axis=1) / self.usual_share, 1)
            weights *= np.where(shares >= _LEAST_ACCESSIBLE, shares, 0)
        return tracks, weights


def _span(column: str, subwindows: int) -> tuple[str, int, int]:
    """A column's channel, and which of how many equal parts of the window it describes."""
    found = _COLUMN.fullmatch(column)
    if found is None or int(found["win"]) >= subwindows:
        return column, 0, 1
    part, parts = int(found["part"] or 1) - 1, int(found["parts"] or 1)
    return found["channel"], int(found["win"]) * parts + part, subwindows * parts
