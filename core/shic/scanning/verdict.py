"""Whether a scan's p-values can be trusted, in plain words."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, bdtrc

from shic.scanning.candidates import Candidate
from shic.scanning.windows import Calls
from shic.training.calibration import Floats
from shic.training.genome_calibration import LEAST_SUBWINDOWS
from shic.utils.runtime import Notice

SOUND, UNSURE, UNSOUND = "sound", "unsure", "unsound"
ANSWERS = {
    SOUND: "The p-values can be trusted.",
    UNSURE: "Treat the p-values with caution.",
    UNSOUND: "Do not trust the p-values.",
}
LIKELY_SWEEP_FDR = 0.1
"""Whatever the scan's own rate: a lax one would leave no background to check."""
SUBWINDOWS_PER_TEST = 3
"""Neighbouring windows overlap, so they count as fewer independent ones."""
_LEVEL, _TOLERATED_FACTOR, _BY_CHANCE = 0.05, 2, 0.01

_MISFITS = {
    "statistics_disagree": "the statistics differ from those of neutral simulations",
    "implausible_sweep_share": "too much of the data looks selected",
    "spectrum_misfit": "the simulated frequency spectrum does not fit",
}
_HAZARDS = {
    "relatives": "the sample holds close relatives",
    "structure": "the sample seems to be of several populations",
    "heterozygote_excess": "the sample looks clonal or hybrid",
    "little_recombination": "there is little recombination",
    "short_background": "the neutral model was fitted to little sequence",
}


@attrs.frozen(eq=False)
class Verdict:
    level: str
    reasons: Sequence[str]
    p_values: Floats
    """Of all subwindows with a call."""
    background: Floats
    """Those over a window away from any likely sweep, which should be uniform."""

    @property
    def answer(self) -> str:
        return ANSWERS[self.level]


def verdict_on(
    groups: Sequence[Calls], peaks: Sequence[Candidate], warnings: Sequence[Notice]
) -> Verdict:
    p_values = np.concatenate([one.p_values[one.called] for one in groups])
    background = np.concatenate([one.p_values[_is_background(one, peaks)] for one in groups])
    lines = [one.model.genome_calibration for one in groups]
    calibrated = all(line and line.subwindows for line in lines)
    return judged(p_values, background, calibrated, [one.code for one in warnings])


def judged(p_values: Floats, background: Floats, calibrated: bool, codes: Sequence[str]) -> Verdict:
    """`codes` are those of the scan's warnings."""
    level, reason = _uniformity(background)
    levels, reasons = {level}, [reason]
    if calibrated:
        reasons.append("They are calibrated on real subwindows, away from the peaks.")
    else:
        levels.add(UNSURE)
        reasons.append("They rest on simulations alone: too few subwindows to calibrate them on.")
    # Calibration mends the bulk of the p-values, but cannot vouch for the tail of a misfit.
    for causes, level in ((_MISFITS, UNSURE if calibrated else UNSOUND), (_HAZARDS, UNSURE)):
        if found := [cause for code, cause in causes.items() if code in codes]:
            levels.add(level)
            reasons.append(f"The warnings say that {', and that '.join(found)}.")
    return Verdict(max(levels, key=list(ANSWERS).index), reasons, p_values, background)


def _uniformity(background: Floats) -> tuple[str, str]:
    count, small = len(background), int((background < _LEVEL).sum())
    if not count:
        return UNSURE, "No subwindow lies away from a likely sweep, so they cannot be checked."
    share, tests = small / count, max(count // SUBWINDOWS_PER_TEST, 1)
    found = (
        f"Away from likely sweeps, {share:.1%} of {count:,} subwindows have p < {_LEVEL}, where "
        f"{_LEVEL:.0%} should."
    )
    hits = round(share * tests)
    if share > _LEVEL * _TOLERATED_FACTOR and bdtrc(hits - 1, tests, _LEVEL) < _BY_CHANCE:
        return UNSOUND, f"{found} Unless sweeps are that common, the p-values are too small."
    if share < _LEVEL / _TOLERATED_FACTOR and bdtr(hits, tests, _LEVEL) < _BY_CHANCE:
        return UNSURE, f"{found} The p-values are too large, so sweeps may be missed."
    if count < LEAST_SUBWINDOWS:
        return UNSURE, f"{found} Those are too few for a check."
    return SOUND, found


def _is_background(calls: Calls, peaks: Sequence[Candidate]) -> NDArray[np.bool_]:
    kept, contigs, window = calls.called, calls.tiling.contig_index, calls.model.features.subwindows
    for one in peaks:
        if one.calls is calls and one.q_value <= LIKELY_SWEEP_FDR:
            near = slice(max(one.rows.start - window, 0), one.rows.stop + window)
            kept[near] &= contigs[near] != contigs[one.peak]
    return kept
