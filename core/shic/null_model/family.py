"""The neutral models that a fit chooses among: histories, rates and errors, by one vector."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from shic.null_model.gene_flow import POPULATION, PULSE_TIMES, GeneFlow, demography_of
from shic.null_model.history import History, rounded
from shic.null_model.neighbours import Neighbour
from shic.null_model.rates import Rates
from shic.scenarios.demography import Demography
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.priors import Priors

Vector = NDArray[np.float64]
"""Each free parameter, in standard deviations of its prior."""

_SIZE_KNOTS = np.log([0.003, 0.03, 0.2, 1.0])
_SIZE_BOUNDS = 0.01, 200
_LARGEST_PULSE, _LARGEST_EXCHANGE = 0.8, 0.5
_USUAL_VARIATION = 0.1
_HIGH_ERRORS = 1.3

# The mean and the standard deviation of each normal prior. Most are of logarithms.
_RATES = {
    "mutation": (0, 0.35),
    "recombination": (0, 0.6),
    "mutation_between": (math.log(0.08), 0.7),
    "patchiness": (math.log(0.07), 1.2),
    "allele_errors": (math.log(5e-5), 2.0),
}
_UNMAPPED = {
    "recombination_within": (math.log(0.5), 0.5),
    "recombination_between": (math.log(0.3), 0.5),
    "hot_spots": (0, 0.4),
}
_MAPPED = {
    "recombination_within": (math.log(0.2), 0.7),
    "recombination_between": (math.log(0.1), 0.7),
}
_ALONG_A_WINDOW = "recombination_within", "hot_spots"
_PHASE = {"switch_errors": (math.log(1.5e-4), 2.0)}
_ANCESTRAL = {"mispolarised": (-0.5, 1.2)}
_VALLEYS = {"valleys": (-1.5, 1.0)}
_LEAST_MISPOLARISED = 0.002
_SIZES = {"spectrum_weight": (0.8, 0.3)} | {f"size{k}": (0, 0.6) for k in range(len(_SIZE_KNOTS))}
_GENE_FLOW = {
    "pulse0": (-4.8, 1.5),
    "pulse1": (-3.6, 1.5),
    "pulse2": (-2.5, 1.5),
    "isolation": (0, 0.7),
    "ghost_size": (-0.4, 0.7),
}
_NEIGHBOUR = {
    "split": (0.1, 0.5),
    "size": (0, 0.5),
    "growth": (0, 0.7),
    "inflow": (-3, 1.5),
    "outflow": (-3, 1.5),
}


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Family:
    """Models around a first fit, in which the population was closed and its map even."""

    priors: Priors
    imperfections: Imperfections
    rates: Rates
    size: float
    """The constant number of diploids with the same diversity."""
    histories: tuple[History, ...]
    """From the spectrum, the best first. Empty if the user gave a demography."""
    neighbours: tuple[Neighbour, ...] = ()
    """A first guess for each reference, unless the user gave a demography."""
    has_map: bool
    has_gene_flow: bool = True
    varies_recombination: bool = True
    """These two are false for a simulator that cannot do them."""

    @cached_property
    def parameters(self) -> dict[str, tuple[float, float]]:
        # Near a small variation the moments are so flat that a large one would not be reached.
        variation = max(self.rates.imperfections.get("mutation_variation", 0), _USUAL_VARIATION)
        found = _RATES | {"mutation_within": (math.log(variation), 0.7)}
        found |= _MAPPED if self.has_map else _UNMAPPED
        if not self.varies_recombination:
            found = {name: found[name] for name in found if name not in _ALONG_A_WINDOW}
        if self.imperfections.polarised:
            found |= _ANCESTRAL
        if self.imperfections.background_selection:
            found |= _VALLEYS
        if self.imperfections.phased and 2 in self.imperfections.ploidies:
            found |= _PHASE
        if self.histories:
            found |= _SIZES | (_GENE_FLOW if self.has_gene_flow else {})
        for number in range(len(self.neighbours)):
            found |= {f"{name}_{number}": prior for name, prior in _NEIGHBOUR.items()}
        return found

    @property
    def high_errors(self) -> Vector:
        """A start for a long fit. Rare errors change so little that common ones would be missed."""
        return np.array([_HIGH_ERRORS * name.endswith("_errors") for name in self.parameters])

    def member(self, vector: Vector, history: int = 0) -> tuple[Priors, Imperfections]:
        priors, imperfections = self.rates_at(vector).applied(self.priors, self.imperfections)
        if self.histories:
            priors = with_demographies(priors, (self.demography(vector, history, self.size, {}),))
        return priors, imperfections

    def rates_at(self, vector: Vector, errors: Vector | None = None) -> Rates:
        """`errors` are the standard errors of `vector`."""
        values = {name: math.exp(value) for name, value in self._values(vector).items()}
        spreads = self._values(np.zeros_like(vector) if errors is None else errors, centred=True)
        # These two are multiples of what the spectrum gave, and of the deepest valley.
        given = self.imperfections
        if "mispolarised" in values:
            values["mispolarised"] *= max(given.mispolarised, _LEAST_MISPOLARISED)
        if "valleys" in values:
            values["valleys"] *= given.background_selection
        return Rates(
            mutation=self.rates.mutation * values["mutation"],
            recombination=self.rates.recombination * values["recombination"],
            mutation_error=spreads["mutation"],
            recombination_error=spreads["recombination"],
            mutation_between=min(values["mutation_between"], 0.6),
            recombination_between=min(values["recombination_between"], 0.7),
            imperfections={
                name: rounded(min(values.get(parameter, 0.0), most), 3)
                for name, parameter, most in (
                    ("mutation_variation", "mutation_within", 0.9),
                    ("recombination_variation", "recombination_within", 1.3),
                    ("hot_spots", "hot_spots", 1.8),
                    ("mispolarised", "mispolarised", 0.5),
                    ("background_selection", "valleys", given.background_selection),
                    ("patchiness", "patchiness", 1.5),
                    ("allele_errors", "allele_errors", 0.03),
                    ("switch_errors", "switch_errors", 0.05),
                )
            },
        )

    def demography(
        self, vector: Vector, history: int, size: float, metadata: dict[str, Any]
    ) -> Demography:
        values, base = self._values(vector), self.histories[history % len(self.histories)]
        ages = np.log(np.maximum(base.times, base.times[1] / 2))
        bends = [values[f"size{k}"] for k in range(len(_SIZE_KNOTS))]
        logs = values["spectrum_weight"] * np.log(base.sizes) + np.interp(ages, _SIZE_KNOTS, bends)
        bent = History(base.times, np.clip(np.exp(logs), *_SIZE_BOUNDS))
        return demography_of(
            bent, self.gene_flow(vector), size, metadata, self.fitted_neighbours(vector)
        )

    def fitted_neighbours(self, vector: Vector) -> list[Neighbour]:
        values, found = self._values(vector), []
        for number, first in enumerate(self.neighbours):
            split, size, growth, inflow, outflow = (
                values[f"{name}_{number}"] for name in _NEIGHBOUR
            )
            found.append(
                Neighbour(
                    split=first.split * math.exp(split),
                    early_size=first.early_size * math.exp(size),
                    late_size=first.late_size * math.exp(size + growth),
                    inflow=_LARGEST_EXCHANGE * float(expit(inflow)),
                    outflow=_LARGEST_EXCHANGE * float(expit(outflow)),
                )
            )
        return found

    def gene_flow(self, vector: Vector) -> GeneFlow | None:
        values = self._values(vector)
        if "isolation" not in values:
            return None
        logits = [values[f"pulse{k}"] for k in range(len(PULSE_TIMES))]
        return GeneFlow(
            shares=_LARGEST_PULSE * expit(logits),
            split=1.1 * PULSE_TIMES[-1] + math.exp(values["isolation"]),
            size=math.exp(values["ghost_size"]),
        )

    def _values(self, vector: Vector, centred: bool = False) -> Mapping[str, float]:
        return {
            name: (0 if centred else mean) + spread * float(one)
            for (name, (mean, spread)), one in zip(self.parameters.items(), vector, strict=True)
        }


def with_demographies(priors: Priors, fitted: tuple[Demography, ...]) -> Priors:
    """Sweeps are local, so migrants bring back the haplotypes that one removed."""
    favoured = (POPULATION,) if len(fitted[0].graph.demes) > 1 else ()
    deme = POPULATION if priors.references else None
    return attrs.evolve(priors, demography=fitted, deme=deme, selected_demes=favoured)
