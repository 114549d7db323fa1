"""P-values corrected by the bulk of a genome, for what the simulations miss."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.special import ndtr, ndtri

from shic.training.calibration import Floats, q_values

LEAST_SUBWINDOWS = 150

# Deviates are standard normal where the simulations are right.
_ANCHOR = 1.5
_LOWER_HALF, _UPPER_HALF = np.linspace(-1.25, 0, 6), np.linspace(0.25, 1.75, 7)
_TURNS = 6
_LENIENT_FDR = 0.3
_AROUND_A_PEAK, _MOST_LOST = 4, 0.03
_FOOTPRINT = 0.7
"""In windows, either side of a peak. It goes on for as long as the deviates stay raised."""
_RAISED = 0.5
_CROWDING = 3
_LEAST_FAR_STRETCH = 0.8
_SHIFT_DOUBT, _STRETCH_DOUBT = 0.4, 0.15
_SHIFT_NOISE, _STRETCH_NOISE = 8.0, 4.0
"""The variance of each estimate, times the number of subwindows, which are correlated."""
_MOST_EXTRA_SHIFT, _MOST_STRETCH = 0.7, 1.3
"""An upper half that is further out than this, against the lower half, is raised by sweeps."""


@attrs.frozen(kw_only=True)
class GenomeCalibration:
    """A line from the deviates of simulated p-values to those of the genome's."""

    subwindows: int = 0
    """That it rests on. With none, it changes nothing."""
    shift: float = 0.0
    stretch: float = 1.0
    shares: tuple[float, ...] = ()
    """Of each class in the genome. Empty for equal shares."""

    @classmethod
    def fit(cls, p_values: Floats, contigs: NDArray[np.int64], window: int) -> GenomeCalibration:
        """From each subwindow's p-value or NaN, and its contig. `window` is in subwindows."""
        count = np.count_nonzero(~np.isnan(p_values))
        if count < LEAST_SUBWINDOWS:
            return cls()
        # Gaps between the contigs keep one's peaks off the next.
        places = np.arange(len(p_values)) + window * contigs
        deviates = np.full(places[-1] + 1, np.nan)
        deviates[places] = _deviates(p_values)
        floor = float(np.mean(np.nanquantile(deviates, ndtr(_LOWER_HALF)) - _LOWER_HALF))
        is_crowded = _line(deviates[~np.isnan(deviates)], 0)[0] > floor + _MOST_EXTRA_SHIFT
        found = cls(shift=floor)
        for _ in range(_TURNS):
            corrected = found._corrected(deviates)
            peaks = _likely_peaks(corrected, window)
            bulk = deviates[~_footprints(corrected, peaks, window) & ~np.isnan(deviates)]
            if len(bulk) < LEAST_SUBWINDOWS / 3:
                return cls()
            # Neutral peaks as high as these have gone too, each with its high neighbours.
            lost = _AROUND_A_PEAK * ndtr(-corrected[peaks].min(initial=np.inf))
            shift, stretch = _line(bulk, min(lost, _MOST_LOST))
            # Where sweeps are many, weaker ones raise the upper half of what is left.
            clean = 1 - is_crowded * min(_CROWDING * (1 - len(bulk) / count) ** 2, 1)
            shift = floor + clean * min(shift - floor, _MOST_EXTRA_SHIFT)
            stretch = min(stretch, _MOST_STRETCH) ** clean
            found = cls(
                subwindows=len(bulk),
                shift=shift * _trust(_SHIFT_DOUBT, _SHIFT_NOISE / len(bulk)),
                stretch=stretch ** _trust(_STRETCH_DOUBT, _STRETCH_NOISE / len(bulk)),
            )
        return found

    def apply(self, p_values: Floats) -> Floats:
        return ndtr(-self._corrected(_deviates(p_values))) if self.subwindows else p_values

    def _corrected(self, deviates: Floats) -> Floats:
        """A bulk that is narrower than the simulations' is little proof of a thin far tail."""
        above = deviates - _ANCHOR - self.shift
        return _ANCHOR + above / np.where(
            above > 0, max(self.stretch, _LEAST_FAR_STRETCH), self.stretch
        )


def _deviates(p_values: Floats) -> Floats:
    return -ndtri(np.clip(p_values, 1e-300, 1 - 1e-6))


def _line(deviates: Floats, lost: float) -> tuple[float, float]:
    """The shift and stretch of the upper half, of which this share is missing at the top."""
    quantiles = np.quantile(deviates, ndtr(_UPPER_HALF) / (1 - lost))
    stretch, anchor = np.polyfit(_UPPER_HALF - _ANCHOR, quantiles, 1)
    return float(anchor - _ANCHOR), max(float(stretch), 0.2)


def _trust(doubt: float, noise: float) -> float:
    return doubt**2 / (doubt**2 + noise)


def _likely_peaks(deviates: Floats, window: int) -> NDArray[np.intp]:
    """Each is the highest within a window either side, and significant at a lenient rate."""
    heights = np.nan_to_num(deviates, nan=-np.inf)
    peaks = np.flatnonzero(deviates == ndimage.maximum_filter1d(heights, 2 * window + 1))
    q = q_values(ndtr(-deviates[peaks]), int(np.count_nonzero(~np.isnan(deviates))))
    return peaks[q < _LENIENT_FDR]


def _footprints(deviates: Floats, peaks: NDArray[np.intp], window: int) -> NDArray[np.bool_]:
    is_peak = np.isin(np.arange(len(deviates)), peaks)
    is_raised = ndimage.uniform_filter1d(np.nan_to_num(deviates), window // 4 * 2 + 1) > _RAISED
    near = ndimage.maximum_filter1d(is_peak, 2 * round(_FOOTPRINT * window) + 1)
    return near | ndimage.binary_propagation(is_peak, mask=is_raised & ~np.isnan(deviates))
