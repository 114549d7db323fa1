"""Pieces of a real genome, small enough to travel with every task."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NoReturn

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.utils.errors import ShicError

FULLY_ACCESSIBLE = 255


@attrs.frozen(kw_only=True, eq=False)
class Templates:
    """Each array has a row for each real window, which is cut into equal tiles."""

    window: int
    accessible: NDArray[np.uint8] | None = None
    """Windows by tiles: the accessible share, out of `FULLY_ACCESSIBLE`."""
    recombination: NDArray[np.float16] | None = None
    """Windows by tiles: the map's rate, relative to `map_rate`."""
    map_rate: float = 1.0
    """The map's mean rate in the whole genome."""
    missing: NDArray[np.float16] | None = None
    """Windows by tiles by individuals: the share of calls missing. Its windows may be an even
    sample of the others'."""
    site_effects: NDArray[np.float64] = attrs.field(factory=lambda: np.zeros(1))
    """Equally likely values of u, where a site misses calls at the rate m + u m (1 - m)."""
    inbreeding: NDArray[np.float64] | None = None
    """Each individual's chance of being homozygous across a window."""

    @classmethod
    def from_setting(cls, value: Any, folder: Path = Path()) -> NoReturn:
        raise ShicError("templates are cut from the genome that is scanned. Remove this key.")

    @property
    def count(self) -> int:
        tracks = (self.accessible, self.recombination, self.missing)
        return max((len(track) for track in tracks if track is not None), default=1)

    def lay_out(
        self, track: NDArray[np.generic], row: int, length: int
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The edges and values of a row's tiles, centred on a stretch of `length` bases.

        Rows past `count` are read backwards. A longer stretch sees the row reflected at its ends.
        """
        values = track[row % self.count * len(track) // self.count]
        if row >= self.count:
            values = values[::-1]
        tiles = len(values)
        first_base = (self.window - length) // 2
        first = first_base * tiles // self.window
        last = -(-(first_base + length) * tiles // self.window)
        steps = np.arange(first, last + 1)
        edges = np.clip(steps * self.window // tiles - first_base, 0, length)
        cycle = steps[:-1] % (2 * tiles)
        return edges, values[np.minimum(cycle, 2 * tiles - 1 - cycle)].astype(np.float64)
