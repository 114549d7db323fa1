"""Reasons to look twice at a candidate, in words."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

import attrs
import numpy as np

from shic.null_model.cutting import missing_share
from shic.null_model.sampling import evenly
from shic.scanning.candidates import Candidate
from shic.scanning.windows import Calls
from shic.scenarios.distributions import Prior
from shic.training.calibration import Floats

_REACH = 2
"""In subwindows, either side of the peak."""
_GAP, _COLD = 0.6, 0.25
"""As shares of the usual accessible bases, and of the usual rate."""
_MORE_MISSING = 0.05
_ROWS_SAMPLED = 100
_MOST_OF_PRIOR = 0.8


@attrs.frozen(eq=False, slots=False)
class Flagger:
    calls: Calls

    def flags(self, candidate: Candidate, estimates: Mapping[str, Floats]) -> str:
        return "; ".join([*self._of_place(candidate.peak), *self._of_estimates(estimates)]) or "."

    def _of_place(self, peak: int) -> Iterator[str]:
        tiling = self.calls.tiling
        around = tiling.neighbours(np.array([peak]))[0]
        near = around[np.abs(np.arange(len(around)) - len(around) // 2) <= _REACH]
        if (near < 0).any():
            yield "beside a contig's end"
        near = near[near >= 0]
        shares = tiling.accessible / (tiling.ends - tiling.starts)
        if shares[near].min() < _GAP * np.median(shares[self.calls.called]):
            yield "beside a gap"
        if self._rate(near) < _COLD * self._usual_rate:
            yield "in a cold spot"
        if self._missing(near) > 1.5 * self._usual_missing + _MORE_MISSING:
            yield "many missing calls"

    def _of_estimates(self, estimates: Mapping[str, Floats]) -> Iterator[str]:
        """Takes them in the simulations' units."""
        model, rng = self.calls.model, np.random.default_rng(0)
        if "position" in estimates:
            possible = (2 * _REACH + 1) * model.features.subwindow_length
            if np.ptp(estimates["position"]) >= _MOST_OF_PRIOR * possible:
                yield "position no surer than its prior"
        settings = model.assumptions.simulations
        for name, word, key, at_zero in (
            ("s", "strength", "selection_coefficient", 0),
            ("age", "age", "fixation_time", settings.get("ongoing_share", 0)),
        ):
            if name in estimates and key in settings:
                prior, (low, _, high) = Prior.from_setting(settings[key]), estimates[name]
                draws = np.array([prior.draw(rng) * (rng.random() >= at_zero) for _ in range(500)])
                if np.mean((low <= draws) & (draws <= high)) >= _MOST_OF_PRIOR:
                    yield f"{word} no surer than its prior"

    @cached_property
    def _sample(self) -> np.ndarray:
        called = np.flatnonzero(self.calls.called)
        return called[evenly(len(called), _ROWS_SAMPLED)]

    @cached_property
    def _usual_rate(self) -> float:
        return self._rate(self._sample)

    @cached_property
    def _usual_missing(self) -> float:
        return self._missing(self._sample)

    def _rate(self, rows: np.ndarray) -> float:
        """Morgans in a subwindow, or NaN without a map."""
        tiling, spans = self.calls.tiling, []
        for row in rows.tolist():
            if (found := tiling.contigs[tiling.contig_index[row]].contig.genetic_map) is not None:
                spans.append(np.ptp(found.at([tiling.starts[row], tiling.ends[row]])))
        return float(np.mean(spans)) if spans else np.nan

    def _missing(self, rows: np.ndarray) -> float:
        tiling = self.calls.tiling
        places = zip(tiling.contig_index[rows], tiling.starts[rows], tiling.ends[rows], strict=True)
        return missing_share([tiling.contigs[k].genotypes(start, end) for k, start, end in places])
