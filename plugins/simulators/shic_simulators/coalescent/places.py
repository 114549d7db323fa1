"""Places, which run from 0 to 1 along the genetic map, so that crossovers fall evenly on them."""

import numpy as np

from shic import GeneticMap
from shic_simulators.compiled import inlined
from shic_simulators.history import Floats

# Flat stretches of a map get this share of its mean rate, so that every base has its own place.
_LEAST_SLOPE = 1e-7
_UNLINKED_MORGANS = 0.5


def knots_of(genetic_map: GeneticMap) -> Floats:
    """A row of places, and a row of the same points in bases."""
    bases, total = np.asarray(genetic_map.positions, np.float64), genetic_map.total
    places = bases / bases[-1]
    if total > 0:
        places = _LEAST_SLOPE * places + (genetic_map.morgans - genetic_map.morgans[0]) / total
    return np.array([places / places[-1], bases])


def place_of_site(genetic_map: GeneticMap, position: float) -> float:
    """The selected site may lie outside the region."""
    total = genetic_map.total
    if total == 0:
        return 0.0
    morgans = float(genetic_map.at(position) - genetic_map.morgans[0])
    return min(max(morgans, -_UNLINKED_MORGANS), total + _UNLINKED_MORGANS) / total


@inlined
def base_at(knots: Floats, place: float) -> float:
    return _interpolate(place, knots[0], knots[1])


@inlined
def place_at(knots: Floats, base: float) -> float:
    return _interpolate(base, knots[1], knots[0])


@inlined
def _interpolate(value: float, given: Floats, wanted: Floats) -> float:
    """`np.interp` for one value. Numba's own allocates, and its search branches."""
    low, count = 0, len(given) - 1
    while count > 1:
        half = count // 2
        low += half * (given[low + half] <= value)
        count -= half
    share = (value - given[low]) / (given[low + 1] - given[low])
    return wanted[low] + share * (wanted[low + 1] - wanted[low])
