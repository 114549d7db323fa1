"""Statistics of the frequency spectrum."""

from __future__ import annotations

import math
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from shic import Statistic
from shic_stats.citations import SFSELECT

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from shic import Region

_BINS = 10
_FAY_AND_WU = "Fay & Wu (2000) Genetics 155:1405"


class Sums(NamedTuple):
    pi: float
    theta_h: float
    most_called: int


def _sums(region: Region) -> Sums:
    from shic_stats.kernels.spectrum import spectrum_sums

    return Sums(*spectrum_sums(region.derived_counts, region.called_counts))


@cache
def _harmonic(chromosomes: int, power: int = 1) -> float:
    return math.fsum(i**-power for i in range(1, chromosomes))


def pi(region: Region) -> float:
    return region.shared(_sums).pi


def theta_w(region: Region) -> float:
    snps = len(region.positions)
    return snps / _harmonic(region.shared(_sums).most_called) if snps else 0.0


def theta_h(region: Region) -> float:
    return region.shared(_sums).theta_h


def fay_wu_h(region: Region) -> float:
    return theta_h(region) - pi(region)


def tajimas_d(region: Region) -> float:
    snps, n = len(region.positions), region.shared(_sums).most_called
    if n < 4:  # π and θW are then the same number.
        return 0.0
    a1, a2 = _harmonic(n), _harmonic(n, 2)
    e1 = ((n + 1) / (3 * (n - 1)) - 1 / a1) / a1
    e2 = (2 * (n * n + n + 3) / (9 * n * (n - 1)) - (n + 2) / (a1 * n) + a2 / a1**2) / (a1**2 + a2)
    return (pi(region) - snps / a1) / math.sqrt(e1 * snps + e2 * snps * (snps - 1))


def max_derived_frequency(region: Region) -> float:
    return float(region.frequencies.max(initial=0))


def _binned(counts: NDArray[np.int64], totals: NDArray[np.int64]) -> NDArray[np.int64]:
    import numpy as np

    return np.bincount(np.minimum(_BINS * counts // totals, _BINS - 1), minlength=_BINS)


def binned_spectrum(region: Region) -> NDArray[np.int64]:
    return _binned(region.derived_counts, region.called_counts)


def folded_spectrum(region: Region) -> NDArray[np.int64]:
    return _binned(2 * region.minor_counts, region.called_counts)


STATISTICS = (
    Statistic(
        name="pi",
        description="Nucleotide diversity, π",
        citation="Tajima (1983) Genetics 105:437",
        compute=pi,
        site_power=1,
    ),
    Statistic(
        name="thetaW",
        description="Watterson's θ",
        citation="Watterson (1975) Theor Popul Biol 7:256",
        compute=theta_w,
        site_power=1,
    ),
    Statistic(
        name="tajD",
        description="Tajima's D",
        citation="Tajima (1989) Genetics 123:585",
        compute=tajimas_d,
    ),
    Statistic(
        name="thetaH",
        description="Fay and Wu's θH",
        citation=_FAY_AND_WU,
        compute=theta_h,
        needs_ancestral=True,
        site_power=1,
    ),
    Statistic(
        name="fayWuH",
        description="θH − π, which is Fay and Wu's H with the sign reversed",
        citation=_FAY_AND_WU,
        compute=fay_wu_h,
        needs_ancestral=True,
        site_power=1,
    ),
    Statistic(
        name="maxFDA",
        description="The highest frequency of a derived allele",
        citation="Li (2011) Mol Biol Evol 28:365",
        compute=max_derived_frequency,
        needs_ancestral=True,
    ),
    Statistic(
        name="SFS",
        description="SNPs in ten equal bins of derived allele frequency",
        citation=SFSELECT,
        compute=binned_spectrum,
        values=tuple(f"SFS{k}" for k in range(_BINS)),
        needs_ancestral=True,
        site_power=1,
    ),
    Statistic(
        name="foldedSFS",
        description="SNPs in ten equal bins of minor allele frequency",
        citation=SFSELECT,
        compute=folded_spectrum,
        values=tuple(f"foldedSFS{k}" for k in range(_BINS)),
        site_power=1,
    ),
)
