"""A first guess at the rates of mutation and recombination, from a few neutral simulations."""

from __future__ import annotations

import math

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes
from shic.features.feature_set import FeatureSet
from shic.null_model.rates import Rates
from shic.null_model.spectrum import Bins
from shic.null_model.summaries import DISTANCE_EDGES, Summary
from shic.plugins.kinds import Simulator
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.priors import Priors
from shic.utils.errors import ShicError

_REPLICATES = 40
_MOST_VARIATION, _HIGHEST_FLOOR = 0.7, 0.01
_LOG_DISTANCES = np.log(DISTANCE_EDGES[1:] * DISTANCE_EDGES[:-1]) / 2


@attrs.frozen(kw_only=True, eq=False)
class Pilot:
    """Neutral simulations of a sample of real windows."""

    real: Summary
    priors: Priors
    imperfections: Imperfections
    layout: FeatureSet
    bins: Bins
    simulator: Simulator
    rng: np.random.Generator

    def with_levels(self, rates: Rates, most_change: float) -> Rates:
        """The rates that would have given the data's SNP densities and decay of LD."""
        priors, imperfections = rates.applied(self.priors, self.imperfections)
        windows = (
            neutral_window(priors, imperfections, self.simulator, self.rng)
            for _ in range(_REPLICATES)
        )
        simulated = Summary.of(windows, self.layout, self.bins, self.rng)
        shift = _typical(self.real.log_density) - _typical(simulated.log_density)
        stretch = _stretch(self.real.decay(), simulated.decay(), most_change)
        excess = _spread(self.real.log_density) ** 2 - _spread(simulated.log_density) ** 2
        variation = math.sqrt(max(imperfections.mutation_variation**2 + excess, 0))
        return attrs.evolve(
            rates,
            mutation=rates.mutation * math.exp(shift),
            recombination=rates.recombination * math.exp(stretch),
            imperfections={"mutation_variation": min(variation, _MOST_VARIATION)},
        )


def neutral_window(
    priors: Priors, imperfections: Imperfections, simulator: Simulator, rng: np.random.Generator
) -> Genotypes:
    drawn = imperfections.draw(rng, priors.references)
    scenario = drawn.scenario(priors.draw_neutral(rng))
    if reason := simulator.objection_to(scenario):
        raise ShicError(
            f"The simulator '{simulator.name}' cannot do this: {reason.rstrip('.')}. "
            "Choose another with --simulator."
        )
    seed = int(rng.integers(1, 2**31))
    return drawn.genotypes(simulator.call(simulator.simulate, scenario, seed))


def _typical(values: NDArray[np.float64]) -> float:
    """The mean of the middle half, which is as robust as a median and steadier."""
    ordered = np.sort(values[~np.isnan(values)])
    return float(ordered[len(ordered) // 4 : len(ordered) - len(ordered) // 4].mean())


def _spread(values: NDArray[np.float64]) -> float:
    """A standard deviation from the quartiles, which sweeps hardly move."""
    return float(np.diff(np.nanquantile(values, [0.25, 0.75]))[0]) / 1.349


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
    # Structure and distant kin raise LD at any distance, which says nothing of recombination.
    floors = np.linspace(0, _HIGHEST_FLOOR, 6)[:, None, None]
    misfit = np.mean(np.log((np.exp(moved) + floors) / real[seen]) ** 2, axis=2).min(axis=0)
    return float(shifts[np.argmin(misfit + 1e-4 * shifts**2)])
