"""Reasons to doubt a scan, found by setting its calls beside the simulations."""

from itertools import combinations

import numpy as np
from scipy.special import bdtrc

from shic.scanning.windows import Calls
from shic.training.calibration import Floats, evidence
from shic.training.model import Model
from shic.training.ranking import area_under_curve
from shic.utils.runtime import Runtime

_TYPICAL_PERCENTILE = 15
_SUBWINDOWS_FOR_A_MEDIAN = 30
"""The median of fewer strays further by chance."""
_PLAUSIBLE_EXCESS_OF_SWEEPS = 0.1
_PLAUSIBLE_SIGNIFICANT_SHARE = 0.25
_LEAST_AUC_AGAINST_NEUTRAL = 0.75
_LEAST_AUC_BETWEEN_SWEEPS = 0.65


def diagnose(calls: Calls, runtime: Runtime) -> None:
    _check_classes(calls.model, runtime)
    if calls.model.has_neutral_reference:
        _check_statistics(calls, runtime)
    _check_sweep_share(calls, runtime)


def neutral_percentiles(calls: Calls) -> Floats:
    """Where each called subwindow's statistics fall among neutral simulations', from 0 to 100.

    An undefined value is no sign of misfit, and gets 50.
    """
    assert calls.model.validation is not None
    quantiles = calls.model.validation.neutral_quantiles[None]
    real = calls.statistics[calls.called].astype(np.float32)[:, None]
    # Counting ties as half suits statistics with few values, such as the haplotype count.
    ranks = 50 * ((quantiles < real).mean(axis=1) + (quantiles <= real).mean(axis=1))
    return np.where(np.isnan(real + quantiles[:, :1])[:, 0], 50, ranks)


def _check_statistics(calls: Calls, runtime: Runtime) -> None:
    least = _TYPICAL_PERCENTILE * min(calls.called.sum() / _SUBWINDOWS_FOR_A_MEDIAN, 1) ** 1.5
    medians = np.median(neutral_percentiles(calls), axis=0)
    odd = [
        f"{name} is {'lower' if median < least else 'higher'}"
        for name, median in zip(calls.model.features.plain_statistics, medians, strict=True)
        if not least <= median <= 100 - least
    ]
    if odd:
        runtime.warn(
            "statistics_disagree",
            f"The data do not look like the neutral simulations: {', '.join(odd)} in the typical "
            "subwindow. P-values may be wrong. Check that the sample is one population, give a "
            "mask and a genetic map, and check any demography, rate or saved model that you gave.",
        )


def _check_sweep_share(calls: Calls, runtime: Runtime) -> None:
    validation, classes = calls.model.validation, calls.model.method.classes
    assert validation is not None
    is_selected = np.array([one.is_selected for one in classes])
    neutral = np.array([one.is_neutral for one in classes])[validation.labels]
    miscalled = is_selected[validation.probabilities[neutral].argmax(axis=1)].mean()
    called = int(calls.called.sum())
    swept = int(is_selected[calls.labels[calls.called]].sum())
    significant = int((calls.p_values[calls.called] < 0.05).sum())
    # Neighbouring windows overlap, so they count as fewer independent ones.
    independent = max(called // 3, 1)
    # `bdtrc` is the binomial's upper tail, and far quicker to import than `scipy.stats`.
    too_many = (
        bdtrc(count * independent // called, independent, min(plausible, 1)) < 0.01
        for count, plausible in (
            (swept, miscalled + _PLAUSIBLE_EXCESS_OF_SWEEPS),
            (significant, _PLAUSIBLE_SIGNIFICANT_SHARE),
        )
    )
    if any(too_many):
        runtime.warn(
            "implausible_sweep_share",
            f"{swept / called:.0%} of subwindows are called selected, against {miscalled:.0%} of "
            f"neutral simulations, and {significant / called:.0%} have p < 0.05. Unless this "
            "region was chosen for its sweeps, the simulations miss something in the data, such as "
            "structure or a bottleneck.",
        )


def _check_classes(model: Model, runtime: Runtime) -> None:
    validation, classes = model.validation, model.method.classes
    assert validation is not None
    labels, probabilities = validation.labels, validation.probabilities
    selected = [label for label, one in enumerate(classes) if one.is_selected]
    rows = np.array([one.is_selected or one.is_neutral for one in classes])[labels]
    area = area_under_curve(np.isin(labels[rows], selected), evidence(probabilities[rows], classes))
    if area < _LEAST_AUC_AGAINST_NEUTRAL:
        runtime.warn(
            "low_power",
            f"Even in simulations, selection can hardly be told from neutrality (AUC {area:.2f}), "
            "so a lack of candidates means little. More samples or another window may help.",
        )
    for first, second in combinations(selected, 2):
        rows = np.isin(labels, (first, second))
        odds = probabilities[rows, first] / probabilities[rows, second]
        area = area_under_curve(labels[rows] == first, odds)
        if area < _LEAST_AUC_BETWEEN_SWEEPS:
            runtime.warn(
                "classes_indistinguishable",
                f"The classes {classes[first].name} and {classes[second].name} can hardly be told "
                f"apart in simulations (AUC {area:.2f}). Do not rely on which of them is called.",
            )
