"""How much more the data vary along the genome than the simulations do."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls

from shic.scenarios import rate_profiles

_KEPT = 0.8
_TRIMMED_SQUARE = 0.4377
"""The mean square of the least 80% of standard normal deviates."""
_FEWEST_PAIRS = 20
_GROUPS = 20
_VALLEY = 3
"""In standard deviations."""
_CHANCE = 7
"""The χ² of excess that is put down to chance. The three values share much of their noise."""


@attrs.frozen(eq=False)
class Variogram:
    """Half the mean squared difference of neighbouring, distant and unlinked subwindows.

    The largest differences, where sweeps would be, are left out.
    """

    values: NDArray[np.float64]
    pairs: NDArray[np.float64]

    @classmethod
    def of(cls, tracks: NDArray[np.float64]) -> Variogram:
        """From windows by subwindows, with NaN where there is no value."""
        within = [tracks[:, lag:] - tracks[:, :-lag] for lag in _lags(tracks.shape[1])]
        shifts = np.unique(np.linspace(0, len(tracks), 6).astype(int) % len(tracks))[1:]
        between = np.array([tracks - np.roll(tracks, shift, axis=0) for shift in shifts])
        squares = [np.sort(one[~np.isnan(one)] ** 2) for one in (*within, between)]
        pairs = np.array([len(squares[0]), len(squares[1]), len(squares[2]) / max(len(shifts), 1)])
        values = [one[: int(_KEPT * len(one))].mean() if len(one) > 1 else 0 for one in squares]
        return cls(np.array(values) / (2 * _TRIMMED_SQUARE), pairs)


def _variance_per_pair(tracks: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of a variogram's values, by a jackknife over windows, since subwindows are correlated."""
    groups = np.arange(len(tracks)) % _GROUPS
    values = [Variogram.of(tracks[groups != group]).values for group in range(_GROUPS)]
    return np.var(values, axis=0) * (_GROUPS - 1) * Variogram.of(tracks).pairs


def components(subwindows: int) -> NDArray[np.float64]:
    """The variograms of a short-range, a long-range and a window-wide log rate of variance 1."""
    owners = (np.arange(rate_profiles.CELLS) + 0.5) * subwindows // rate_profiles.CELLS
    nearest = (np.arange(subwindows) + 0.5) * rate_profiles.CELLS // subwindows
    members = (owners == np.arange(subwindows)[:, None]) | (
        np.arange(rate_profiles.CELLS) == nearest[:, None]
    )
    averaging = members / members.sum(axis=1, keepdims=True)
    columns = []
    for reach in (rate_profiles.SHORT_RANGE, rate_profiles.LONG_RANGE):
        covariance = averaging @ rate_profiles.correlations(reach) @ averaging.T
        variance = covariance.diagonal().mean()
        lagged = [
            covariance.diagonal(lag).sum() / max(subwindows - lag, 1) for lag in _lags(subwindows)
        ]
        columns.append(variance - np.array([*lagged, 0]))
    return np.transpose([*columns, [0, 0, 1]])


def updated_variances(
    variances: NDArray[np.float64],
    design: NDArray[np.float64],
    real_tracks: NDArray[np.float64],
    pilot_tracks: NDArray[np.float64],
) -> NDArray[np.float64]:
    """The components' variances that explain the data, given a pilot run with `variances`.

    An excess that chance could give is dropped, and a doubtful one is reduced. The tracks are
    low where a sweep would be.
    """
    real_tracks, pilot_tracks = _without_valleys(real_tracks), _without_valleys(pilot_tracks)
    real, pilot = Variogram.of(real_tracks), Variogram.of(pilot_tracks)
    noise = _variance_per_pair(pilot_tracks)
    known = (np.minimum(real.pairs, pilot.pairs) >= _FEWEST_PAIRS) & (noise > 0)
    if not known.any():
        return np.zeros_like(variances)
    errors = np.sqrt(noise[known] * (1 / real.pairs[known] + 1 / pilot.pairs[known]))
    excess = (design @ variances + real.values - pilot.values)[known] / errors
    found, _ = nnls(design[known] / errors[:, None], excess)
    explained = float(np.sum((design[known] @ found / errors) ** 2))
    return found * max(1 - (_CHANCE / max(explained, 1e-9)) ** 2, 0)


def _without_valleys(tracks: NDArray[np.float64]) -> NDArray[np.float64]:
    """NaN for values far below the rest, as judged by the spread of the upper half."""
    present = tracks[~np.isnan(tracks)]
    if not len(present):
        return tracks
    middle, upper = np.quantile(present, [0.5, 0.84])
    return np.where(tracks < middle - _VALLEY * (upper - middle), np.nan, tracks)


def _lags(subwindows: int) -> tuple[int, int]:
    return max(round(subwindows / 11), 1), max(round(subwindows * 4 / 11), 2)
