"""Even samples, which bound the survey's work."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes

USUAL_WINDOWS = 400


def thinned(windows: Sequence[Genotypes], most: int = USUAL_WINDOWS) -> list[Genotypes]:
    return [windows[index] for index in evenly(len(windows), most)]


def evenly(available: int, wanted: int) -> NDArray[np.int64]:
    """Up to `wanted` indices, spread over `available`."""
    count = min(available, wanted)
    return ((np.arange(count) + 0.5) * available / max(count, 1)).astype(np.int64)
