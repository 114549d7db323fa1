"""The rates of mutation, recombination and error, and how they vary along a genome."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import attrs

from shic.null_model.history import rounded
from shic.scenarios.distributions import Fixed, LogUniform, Prior
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.priors import Priors

_HIGHEST_RATE = 1e-3


@attrs.frozen(kw_only=True, eq=False)
class Rates:
    """Per base per generation. Errors and spreads are standard deviations of the logarithms."""

    mutation: float
    recombination: float
    mutation_error: float = 0.0
    recombination_error: float = 0.0
    mutation_between: float = 0.0
    """The spread among windows."""
    recombination_between: float = 0.0
    imperfections: Mapping[str, Any] = attrs.field(factory=dict)
    """The variation within a window and the rates of error, as fields of `Imperfections`."""

    def applied(self, priors: Priors, imperfections: Imperfections) -> tuple[Priors, Imperfections]:
        priors = attrs.evolve(
            priors,
            mutation_rate=_prior(self.mutation, self.mutation_between, self.mutation_error),
            recombination_rate=_prior(
                self.recombination, self.recombination_between, self.recombination_error
            ),
        )
        return priors, attrs.evolve(imperfections, **self.imperfections)


def _prior(median: float, *spreads: float) -> Prior:
    """A log-uniform prior with the variance of all these spreads together."""
    factor = math.exp(math.sqrt(3) * math.hypot(*spreads))
    low, high = (rounded(min(median * by, _HIGHEST_RATE)) for by in (1 / factor, factor))
    return Fixed(low) if low == high else LogUniform(low, high)
