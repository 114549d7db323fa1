"""The valleys of diversity that purifying selection leaves around constrained sequence.

They stand in for background selection, which the coalescent simulators do not have.
"""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.scenarios.distributions import LogUniform
from shic.scenarios.rate_profiles import CELLS

_DEEPEST = 1.5
"""As -ln B, where B is the share of diversity that is left."""
_VALLEYS = 2
_CENTRES = -0.1, 1.1
_LOG_HALF_WIDTHS = np.log([0.03, 0.2])
"""As shares of a window: those of the sweeps that a valley could be taken for."""
_SPARED_FREQUENCY = LogUniform(0.01, 0.25)
_CONSTRAINED_SHARE, _MEDIAN_DISTANCE = 0.1, 0.25
_WEAKEST_SELECTION = 20
"""As 4Nhs. Weaker selection than this yields to drift, and takes away less."""


def deepest_valley(theta: float, rho: float) -> float:
    """How far a wholly constrained tenth lowers ln B, against the rest of a window.

    With t = hs, a site at r Morgans adds u t / (t + r)², which sums to U / (t + R / 2) in the
    middle. With little recombination the whole window loses as much, and there is no valley.
    """
    selection, mutations = _WEAKEST_SELECTION, _CONSTRAINED_SHARE * theta
    middle = mutations / (selection + _CONSTRAINED_SHARE * rho / 2)
    elsewhere = mutations * selection / (selection + _MEDIAN_DISTANCE * rho) ** 2
    return min(max(middle - elsewhere, 0.0), _DEEPEST)


@attrs.frozen(eq=False)
class Valleys:
    losses: NDArray[np.float64]
    """-ln B in each of `CELLS` cells, less its median, since fitted rates hold the usual loss."""
    spared_frequency: float
    """Rarer alleles are too young for selection to have removed their haplotypes."""

    @classmethod
    def draw(cls, rng: np.random.Generator, deepest: float) -> Valleys:
        count = rng.poisson(_VALLEYS)
        centres = rng.uniform(*_CENTRES, (count, 1))
        half_widths = np.exp(rng.uniform(_LOG_HALF_WIDTHS[0], _LOG_HALF_WIDTHS[1], (count, 1)))
        distances = ((np.arange(CELLS) + 0.5) / CELLS - centres) / half_widths
        losses = rng.uniform(0, deepest, count) @ (1 / (1 + distances**2))
        return cls(losses - np.median(losses), _SPARED_FREQUENCY.draw(rng))

    @property
    def peak(self) -> float:
        """The highest density of SNPs, relative to the usual one."""
        return float(np.exp(-self.losses.min()))

    def density(
        self, cells: NDArray[np.int64], frequencies: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Of SNPs with these cells and derived allele frequencies, relative to the usual one."""
        return np.exp(self.losses[cells] * np.expm1(-frequencies / self.spared_frequency))
