"""From fitted scaled rates to natural units, by whatever rates the user knows."""

from __future__ import annotations

import math

import attrs

from shic.null_model.rates import Rates
from shic.utils.errors import ShicError

_SIZES = 50, 1e10
_MAP_DOUBT = 0.2
"""How far LD may stray from a true map, as a standard deviation of the log rate."""
_LEAST_OUTCROSSING = 0.1


@attrs.frozen(kw_only=True, eq=False)
class Anchored:
    size: float
    """The constant number of diploids that would have the same diversity."""
    rates: Rates
    fitted: Rates
    """What the data alone say, at that size."""
    natural_units: bool


@attrs.frozen(kw_only=True, eq=False)
class Anchor:
    mutation_rate: float | None
    recombination_rate: float | None
    knows_size: bool
    """These three are what the user gave. A demography gives the size."""
    map_rate: float | None
    outcrossing: float

    def apply(self, rates: Rates, size: float) -> Anchored:
        """Takes the rates that were fitted in a population of `size`."""
        factor = self._size_factor(rates, size)
        fitted = attrs.evolve(
            rates,
            mutation=rates.mutation / (factor or 1),
            recombination=rates.recombination / (factor or 1),
        )
        used = fitted
        if self.mutation_rate is not None:
            used = attrs.evolve(used, mutation=self.mutation_rate, mutation_error=0)
        if self.recombination_rate is not None:
            used = attrs.evolve(used, recombination=self.recombination_rate, recombination_error=0)
        elif factor and (known := self._known_recombination):
            used = _drawn_toward(used, known)
        return Anchored(
            size=size * (factor or 1), rates=used, fitted=fitted, natural_units=factor is not None
        )

    @property
    def _known_recombination(self) -> float | None:
        if self.recombination_rate is not None:
            return self.recombination_rate
        # Lines may have been inbred in the laboratory, and then F_IS says nothing of their past.
        return self.map_rate if self.outcrossing > _LEAST_OUTCROSSING else None

    def _size_factor(self, rates: Rates, size: float) -> float | None:
        if self.knows_size:
            return 1.0
        if self.mutation_rate is not None:
            name, given, fitted = "mutation", self.mutation_rate, rates.mutation
        elif known := self._known_recombination:
            name, given, fitted = "recombination", known, rates.recombination
        else:
            return None
        if not _SIZES[0] < size * fitted / given < _SIZES[1]:
            raise ShicError(
                f"With a {name} rate of {given:.2g}, these data would come from a population of "
                f"{size * fitted / given:,.0f}. Check that the rate, or the map that gives it, is "
                "per base per generation, or leave it out."
            )
        return fitted / given


def _drawn_toward(rates: Rates, map_rate: float) -> Rates:
    """The map's rate where the data are too few to judge, and LD's where they are plenty."""
    trust = _MAP_DOUBT**2 / (_MAP_DOUBT**2 + rates.recombination_error**2)
    return attrs.evolve(
        rates,
        recombination=map_rate * (rates.recombination / map_rate) ** trust,
        recombination_error=rates.recombination_error * math.sqrt(trust),
    )
