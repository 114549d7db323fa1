"""Class probabilities that allow for how little of a genome is selected."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np

from shic.plugins.kinds import RegionClass
from shic.scanning.candidates import rank_peaks
from shic.scanning.windows import Calls
from shic.training.calibration import Floats, evidence

_FDR = 0.1
_UNSEEN_SWEEPS = 0.3
_LEAST_NEUTRAL = 0.1
_STEPS = 10


def with_genome_shares(calls: Calls) -> Calls:
    """The shares are counted from the sweeps found, unless the model brings its own."""
    model, classes = calls.model, calls.model.method.classes
    peaks = [one.peak for one in rank_peaks([calls]) if one.q_value <= _FDR]
    likelihoods = _likelihoods(calls, peaks)
    assert model.genome_calibration is not None
    if not (shares := model.genome_calibration.shares):
        swept = (len(peaks) + _UNSEEN_SWEEPS) / calls.called.sum()
        linked = min(swept * (model.features.subwindows - 1), 1 - _LEAST_NEUTRAL)
        shares = _shares(likelihoods[calls.called], classes, swept, linked)
        calibration = attrs.evolve(model.genome_calibration, shares=shares)
        model = attrs.evolve(model, genome_calibration=calibration)
    return attrs.evolve(calls, model=model, probabilities=_normalised(likelihoods * shares))


def _likelihoods(calls: Calls, peaks: list[int]) -> Floats:
    """Equal-share probabilities, with the evidence that the calibrated p-values stand for."""
    classes, found = calls.model.method.classes, calls.probabilities.copy()
    excess = evidence(found, classes) - calls.model.null_tail.scores_at(calls.p_values)
    found[:, [one.is_neutral for one in classes]] *= np.exp(excess)[:, None]
    # A candidate's sweep lies somewhere, and the peak stands for all of its possible places.
    selected = np.ix_(peaks, [one.is_selected for one in classes])
    linked = np.ix_(peaks, [one.group == "linked" for one in classes])
    places = calls.model.features.subwindows - 1
    found[selected] += _normalised(found[selected]) * found[linked].sum(1, keepdims=True) * places
    found[linked] = 0
    return found


def _shares(
    likelihoods: Floats, classes: Sequence[RegionClass], swept: float, linked: float
) -> tuple[float, ...]:
    """Each group's share is given, and is divided among its classes by expectation-maximisation."""
    groups = np.array([one.is_selected + 2 * one.is_neutral for one in classes])
    totals = np.array([linked, swept, max(1 - swept - linked, _LEAST_NEUTRAL)])[groups]
    counts = np.ones(len(classes))
    for _ in range(_STEPS):
        shares = totals * counts / np.bincount(groups, counts)[groups]
        counts = 1 + _normalised(likelihoods * shares).sum(axis=0)
    return tuple((shares / shares.sum()).tolist())


def _normalised(rows: Floats) -> Floats:
    return rows / rows.sum(axis=1, keepdims=True)
