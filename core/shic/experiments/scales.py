"""The scaled values that natural units imply, and diagnostics of them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from shic.scenarios.demography import Demography
from shic.scenarios.distributions import Prior
from shic.scenarios.priors import Priors

_MOST_DIVERSITY = 0.3
_MOST_RHO, _SLOW_RHO = 2e5, 2e4
_MOST_S = 2
_LEAST_SIZE = 20
_FEW_SNPS = 10
_WEAK_ALPHA = 10


@attrs.frozen
class Diagnostic:
    key: str
    message: str
    stops: bool = False
    """Whether it is so surely a slip that the run should not start."""


def present_size(demography: Demography, deme: str | None) -> float:
    return demography.graph[demography.sampled_deme(deme)].epochs[-1].end_size


def long_term_size(demography: Demography, deme: str | None) -> float:
    """The constant size with the same diversity, along the sampled deme's main line of descent."""
    graph = demography.graph
    current = graph[demography.sampled_deme(deme)]
    ages = np.append(0, np.geomspace(1e-3, 1e11, 600))
    generations, apart = 0.0, 1.0
    for age, step in zip(ages[:-1].tolist(), np.diff(ages).tolist(), strict=True):
        while age >= current.start_time:
            current = graph[current.ancestors[np.argmax(current.proportions)]]
        chromosomes = 2 * current.size_at(age)
        coalescing = -apart * math.expm1(-step / chromosomes)
        generations += coalescing * chromosomes
        apart -= coalescing
    return generations / 2


def scaled_values(priors: Priors) -> dict[str, str]:
    """Ranges for the whole window, in units of the sampled deme's present size."""
    sizes = [present_size(one, priors.deme) for one in priors.demography]

    def scaled(prior: Prior, factor: float, power: int = 1) -> str:
        factors = [factor * size**power for size in sizes]
        return _span(prior.low * min(factors), prior.high * max(factors))

    return {
        "N": _span(min(sizes), max(sizes)),
        "θ": scaled(priors.mutation_rate, 4 * priors.window),
        "ρ": scaled(priors.recombination_rate, 4 * priors.window),
        "α": scaled(priors.selection_coefficient, 2),
        "fixation time / 2N": scaled(priors.fixation_time, 0.5, -1),
    }


def diagnostics(priors: Priors) -> Iterator[Diagnostic]:
    """Judged by the long-term size, since recent growth makes the present one huge."""
    size = float(np.median([long_term_size(one, priors.deme) for one in priors.demography]))
    if size < _LEAST_SIZE:
        yield Diagnostic(
            "demography",
            f"the population has about {size:.3g} individuals. If its sizes are relative, give "
            "numbers of individuals, or set 'population_size'.",
            stops=True,
        )
    yield from _diagnostics_of_rates(priors, size)
    yield from _diagnostics_of_selection(priors, size)


def _diagnostics_of_rates(priors: Priors, size: float) -> Iterator[Diagnostic]:
    diversity = 4 * size * priors.mutation_rate.high
    if diversity > _MOST_DIVERSITY:
        yield Diagnostic(
            "mutation_rate",
            f"it gives a diversity of {diversity:.3g} per base. If it is θ = 4Nμ, divide it by 4N.",
            stops=True,
        )
    snps = diversity * priors.subwindow_length * (1 / np.arange(1, priors.chromosomes)).sum()
    if snps < _FEW_SNPS:
        yield Diagnostic(
            "mutation_rate",
            f"a subwindow would hold about {snps:.2g} SNPs. Check the rate, which is per base per "
            "generation, and 'window', which is in bases.",
            stops=bool(snps < 0.5),
        )
    rho = 4 * size * priors.recombination_rate.high * priors.window
    if rho > _SLOW_RHO:
        yield Diagnostic(
            "recombination_rate",
            f"it gives ρ = {rho:,.0f} for the window at the long-term size, and the time to "
            "simulate grows nearly as ρ². The rate is per base per generation, not 4Nr or cM/Mb; "
            "if it is right, use a smaller 'window'.",
            stops=rho > _MOST_RHO,
        )
    elif rho < priors.subwindows:
        yield Diagnostic(
            "recombination_rate",
            f"it gives ρ = {rho:.2g} for the window at the long-term size, so its subwindows will "
            "look alike. Raise it, or use a larger 'window'.",
        )


def _diagnostics_of_selection(priors: Priors, size: float) -> Iterator[Diagnostic]:
    strongest = priors.selection_coefficient.high
    if strongest > _MOST_S:
        message = f"s = {strongest:g} is enormous. If it is α = 2Ns, divide it by 2N."
        yield Diagnostic("selection_coefficient", message, stops=True)
    elif 2 * size * strongest < _WEAK_ALPHA:
        message = (
            f"2Ns is at most {2 * size * strongest:.2g}, so sweeps will look neutral. Raise it."
        )
        yield Diagnostic("selection_coefficient", message)
    if 0 < priors.fixation_time.high < 1:
        message = "it is less than one generation. If it is in units of 2N, multiply it by 2N."
        yield Diagnostic("fixation_time", message, stops=True)
    elif priors.fixation_time.low > 4 * size:
        message = "sweeps over 4N generations old leave no trace. If it is in years, convert it."
        yield Diagnostic("fixation_time", message)


def _span(low: float, high: float) -> str:
    return " to ".join(dict.fromkeys(map(_number, (low, high))))


def _number(value: Any) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
