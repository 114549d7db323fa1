"""Random variation of a rate along a window."""

from __future__ import annotations

from functools import cache

import numpy as np
from numpy.typing import NDArray

CELLS = 88
SHORT_RANGE, LONG_RANGE = 1 / 22, 1 / 3
"""The shares of a window over which the two parts' correlations fall by a factor of e."""
_MOST_DEVIATIONS = 3


def correlations(reach: float) -> NDArray[np.float64]:
    """Between each pair of cells, for the part with this range."""
    places = np.arange(CELLS) / CELLS
    return np.exp(-np.abs(places[:, None] - places) / reach)


@cache
def _factor(reach: float) -> NDArray[np.float64]:
    return np.linalg.cholesky(correlations(reach)).astype(np.float64)


def draw_profile(
    rng: np.random.Generator, variation: float, smoothness: float
) -> NDArray[np.float64]:
    """A log-normal multiplier with a mean of 1, for each of `CELLS` equal cells."""
    short, long = rng.standard_normal((2, CELLS))
    field = np.sqrt(1 - smoothness) * (_factor(SHORT_RANGE) @ short)
    field += np.sqrt(smoothness) * (_factor(LONG_RANGE) @ long)
    return log_normal(field, variation)


def log_normal(field: NDArray[np.float64], variation: float) -> NDArray[np.float64]:
    """A multiplier with a mean of 1, from a standard normal field."""
    # The highest cell sets the cost of a simulation.
    return np.exp(variation * np.minimum(field, _MOST_DEVIATIONS) - variation**2 / 2)
