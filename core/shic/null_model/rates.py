"""Mutation and recombination rates and their variation, tuned until pilot runs match the data."""

from __future__ import annotations

import math

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes
from shic.null_model.dispersion import components, updated_variances
from shic.null_model.history import rounded
from shic.null_model.spectrum import Bins
from shic.null_model.summaries import DISTANCE_EDGES, LOCAL_DISTANCES, Summary
from shic.null_model.tiling import Tiling
from shic.plugins.kinds import Simulator
from shic.scenarios.distributions import Fixed, LogUniform, Prior
from shic.scenarios.drawn_imperfections import RECOMBINATION_SMOOTHNESS
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.priors import Priors
from shic.utils.errors import ShicError

_MOST_MUTATION_VARIANCES = np.array([0.6, 0.6, 0.6]) ** 2
_MOST_RECOMBINATION_VARIANCES = np.array([1.3, 0.6]) ** 2
_LOG_DISTANCES = np.log(DISTANCE_EDGES[1:] * DISTANCE_EDGES[:-1]) / 2
_RESAMPLES = 30
_MOST_ERROR = 0.5
_HIGHEST_RATE = 1e-3


@attrs.frozen(kw_only=True, eq=False)
class Rates:
    """Per base per generation. Variances and errors are of the logarithms."""

    mutation: float
    recombination: float
    mutation_variances: NDArray[np.float64] = attrs.field(factory=lambda: np.zeros(3))
    """Short-range, long-range and between windows."""
    recombination_variances: NDArray[np.float64] = attrs.field(factory=lambda: np.zeros(2))
    """Within and between windows."""
    mutation_error: float = 0.0
    recombination_error: float = 0.0

    def applied(self, priors: Priors, imperfections: Imperfections) -> tuple[Priors, Imperfections]:
        short, long, between = self.mutation_variances
        within, across = self.recombination_variances
        priors = attrs.evolve(
            priors,
            mutation_rate=_spread(self.mutation, between + self.mutation_error**2),
            recombination_rate=_spread(self.recombination, across + self.recombination_error**2),
        )
        return priors, attrs.evolve(
            imperfections,
            mutation_variation=round(math.sqrt(short + long), 3),
            mutation_smoothness=round(float(long / (short + long)), 2) if short + long else 0.5,
            recombination_variation=round(math.sqrt(within), 3),
        )


@attrs.frozen(kw_only=True, eq=False)
class Pilot:
    """Neutral simulations of a sample of real windows."""

    real: Summary
    priors: Priors
    imperfections: Imperfections
    tiling: Tiling
    bins: Bins
    simulator: Simulator
    rng: np.random.Generator

    def run(self, rates: Rates, replicates: int) -> Summary:
        if reason := self._objection(self.imperfections):
            raise ShicError(
                f"The simulator '{self.simulator.name}' cannot do this: {reason.rstrip('.')}. "
                "Choose another with --simulator."
            )
        priors, imperfections = rates.applied(self.priors, self.imperfections)
        windows = (self._replicate(priors, imperfections) for _ in range(replicates))
        return Summary.of(windows, self.tiling, self.bins, self.rng)

    def with_levels(self, rates: Rates, simulated: Summary, most_change: float) -> Rates:
        """The rates that would have given the data's typical SNP density and decay of LD."""
        shift = _typical(self.real.log_density) - _typical(simulated.log_density)
        stretch = _stretch(self.real.decay(), simulated.decay(), most_change)
        return attrs.evolve(
            rates,
            mutation=rates.mutation * math.exp(shift),
            recombination=rates.recombination * math.exp(stretch),
        )

    def with_variation(self, rates: Rates, simulated: Summary) -> Rates:
        """With the variation in rates that makes up for what the simulations lack."""
        design = components(self.tiling.subwindows)
        mutation = updated_variances(
            rates.mutation_variances,
            design,
            self.real.log_density,
            simulated.log_density,
        )
        smooth = RECOMBINATION_SMOOTHNESS
        # A simulator that takes no map can vary the rate between windows only.
        within = (
            self._objection(attrs.evolve(self.imperfections, recombination_variation=1)) is None
        )
        mixture = np.array([[1 - smooth, 0], [smooth, 0], [0, 1]]) * [within, 1]
        recombination = updated_variances(
            rates.recombination_variances,
            design @ mixture * _sensitivity(simulated.decay()) ** 2,
            -self.real.log_linkage,
            -simulated.log_linkage,
        )
        return attrs.evolve(
            rates,
            mutation_variances=np.minimum(mutation, _MOST_MUTATION_VARIANCES),
            recombination_variances=np.minimum(recombination, _MOST_RECOMBINATION_VARIANCES),
        )

    def with_errors(self, rates: Rates, simulated: Summary) -> Rates:
        """With how far the levels would move in another simulated sample as large as the data."""
        windows, curve = len(self.real.log_density), simulated.decay()
        draws = self.rng.integers(len(simulated.log_density), size=(_RESAMPLES, windows))
        densities = [_typical(simulated.log_density[rows]) for rows in draws]
        stretches = [_stretch(simulated.decay(rows), curve, 10) for rows in draws]
        return attrs.evolve(
            rates,
            mutation_error=min(float(np.std(densities)), _MOST_ERROR),
            recombination_error=min(float(np.std(stretches)), _MOST_ERROR),
        )

    def _objection(self, imperfections: Imperfections) -> str | None:
        rng = np.random.default_rng(0)
        scenario = imperfections.draw(rng).scenario(self.priors.draw_neutral(rng))
        return self.simulator.call(self.simulator.objection, scenario)

    def _replicate(self, priors: Priors, imperfections: Imperfections) -> Genotypes:
        damage = imperfections.draw(self.rng)
        scenario = damage.scenario(priors.draw_neutral(self.rng))
        seed = int(self.rng.integers(1, 2**31))
        return damage.genotypes(self.simulator.call(self.simulator.simulate, scenario, seed))


def _spread(median: float, variance: float) -> Prior:
    """A log-uniform prior with this variance of the logarithm."""
    factor = math.exp(math.sqrt(3 * variance))
    low, high = (rounded(min(median * by, _HIGHEST_RATE)) for by in (1 / factor, factor))
    return Fixed(low) if low == high else LogUniform(low, high)


def _typical(values: NDArray[np.float64]) -> float:
    """The mean of the middle half, which is as robust as a median and steadier."""
    ordered = np.sort(values[~np.isnan(values)])
    return float(ordered[len(ordered) // 4 : len(ordered) - len(ordered) // 4].mean())


def _stretch(real: NDArray[np.float64], simulated: NDArray[np.float64], most: float) -> float:
    """The log of the factor on simulated distances that best lays their curve on the real one."""
    seen, known = real > 0, simulated > 0
    if not seen.any() or known.sum() < 2:
        return 0.0
    shifts = np.linspace(-math.log(most), math.log(most), 601)
    places, logs = _LOG_DISTANCES[known], np.log(simulated[known])
    wanted = _LOG_DISTANCES[seen] + shifts[:, None]
    # Past its ends the curve goes on at its last slope.
    slopes = np.minimum(np.diff(logs) / np.diff(places), 0)
    beyond = wanted - np.clip(wanted, places[0], places[-1])
    moved = np.interp(wanted, places, logs) + beyond * np.where(beyond < 0, slopes[0], slopes[-1])
    misfit = np.mean((moved - np.log(real[seen])) ** 2, axis=1) + 1e-4 * shifts**2
    return float(shifts[np.argmin(misfit)])


def _sensitivity(decay: NDArray[np.float64]) -> float:
    """How fast a subwindow's log r² falls with the log of its recombination rate."""
    local = (decay > 0) & LOCAL_DISTANCES
    if local.sum() < 2:
        return 0.1
    slope = np.polyfit(_LOG_DISTANCES[local], decay[local], 1)[0] / decay[local].mean()
    return max(float(-slope), 0.1)
