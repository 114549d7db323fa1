"""Priors on selection that follow from the window and the population."""

from __future__ import annotations

import math

import attrs

from shic.null_model.history import History, rounded
from shic.scenarios.distributions import LogUniform, Prior, Uniform
from shic.scenarios.priors import Priors

_FOOTPRINTS = 0.3, 5.0
"""In subwindows: how far from the selected site diversity is half restored."""
_WEAKEST_ALPHA, _LEAST_RANGE, _STRONGEST = 25, 10, 1.0
_HIDDEN_RHO = 3
_OLDEST = 0.1
"""A sweep's signal fades as lineages coalesce after it, and as mutations accumulate."""
_ONGOING_SHARE = 0.33
_SHARED_SHARE, _REFERENCE_SWEEP_SHARE = 0.3, 0.2
_UNSWAMPED = 5
"""A local sweep needs an s of this many times the rate of migration."""
_LEAST_ONGOING_FREQUENCY, _MOST_FREQUENCY = 0.3, 0.99


def strength_prior(
    rho_per_subwindow: float, rho_error: float, size: float, is_short: bool
) -> Prior:
    """Sweeps from those that one subwindow can show to those that fill the window.

    `rho_error` is the uncertainty of log rho, which widens the range. In a short region, a
    strong sweep raises LD throughout, and the true rho may be several times the fitted one.
    """
    doubt = math.exp(rho_error)
    weakest = _alpha(rho_per_subwindow * _FOOTPRINTS[0] / doubt)
    strongest = _alpha(
        rho_per_subwindow * _FOOTPRINTS[1] * doubt * (_HIDDEN_RHO if is_short else 1)
    )
    low = max(weakest, _WEAKEST_ALPHA) / (2 * size)
    high = min(max(strongest / (2 * size), _LEAST_RANGE * low), _STRONGEST)
    return LogUniform(rounded(min(low, high / _LEAST_RANGE), 2), rounded(high, 2))


def age_prior(history: History) -> Prior:
    """Takes a history in generations."""
    return Uniform(0, rounded(min(history.time_of_hazard(_OLDEST), _OLDEST * history.pair_time), 2))


def with_ongoing_sweeps(priors: Priors, share: float | None = None) -> Priors:
    """Real sweeps need not have finished, and a model that never saw such a one misses many."""
    least = min(max(_LEAST_ONGOING_FREQUENCY, priors.start_frequency.high), _MOST_FREQUENCY)
    return attrs.evolve(
        priors,
        ongoing_share=_ONGOING_SHARE if share is None else share,
        final_frequency=Uniform(least, _MOST_FREQUENCY),
    )


def with_sweeps_in_references(priors: Priors, may_strengthen: bool) -> Priors:
    """A classifier that never saw these would miss shared sweeps, and report a reference's own."""
    if not priors.references:
        return priors
    strength, graph = priors.selection_coefficient, priors.demography[0].graph
    arriving = (
        sum(one.rate for one in graph.migrations if one.dest == deme.name) for deme in graph.demes
    )
    if may_strengthen and strength.low < (least := _UNSWAMPED * max(arriving)):
        strength = LogUniform(least, max(strength.high, _LEAST_RANGE * least))
    return attrs.evolve(
        priors,
        selection_coefficient=strength,
        shared_share=_SHARED_SHARE,
        reference_sweep_share=_REFERENCE_SWEEP_SHARE,
    )


def _alpha(rho: float) -> float:
    """The 2Ns at which diversity is halved at this distance, in 4Nr.

    Both of two lineages stay with a sweep with probability exp(-rho ln(2 alpha) / alpha).
    """
    alpha = 100.0
    for _ in range(8):
        alpha = max(rho * math.log(2 * alpha) / math.log(2), 2)
    return alpha
