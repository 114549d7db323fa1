"""β finds clusters of SNPs at one frequency. NCD finds frequencies close to a target."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import attrs

from shic import Statistic, option

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from shic import Region

_BETA = "Siewert & Voight (2017), doi:10.1093/molbev/msx209"
_LEAST_CHROMOSOMES = 4


@attrs.frozen
class BetaOptions:
    span: int = option(1000, help="Bases in the window around a core SNP.", at_least=1)
    sharpness: float = option(2, help="The power p of the similarity in frequency.", above=0)
    core_frequency: float = option(
        0.15, help="A core SNP's minor allele is commoner than this.", at_least=0, at_most=0.5
    )


@attrs.frozen
class NcdOptions:
    target: float = option(0.5, help="The balanced minor allele frequency.", above=0, at_most=0.5)


def similarity(frequencies: NDArray[np.float64], core: float, power: float) -> NDArray[np.float64]:
    """1 at the core's folded frequency, falling to 0 at the furthest possible one."""
    # A frequency's distance from one half is the same for either allele.
    offset = abs(core - 0.5)
    furthest = max(offset, 0.5 - offset)
    return (1 - abs(abs(frequencies - 0.5) - offset) / furthest).clip(0) ** power


def beta_at(window: Region, core: int, folded: bool, options: BetaOptions) -> float:
    """θ from the core's neighbours, weighted by similarity, minus Watterson's θ from the same."""
    import numpy as np

    position, reach = window.positions[core], options.span // 2
    first, last = np.searchsorted(window.positions, [position - reach, position + reach + 1])
    neighbours = np.r_[first:core, core + 1 : last]
    frequency, chromosomes = window.frequencies[core], window.called_counts[core]
    copies = np.arange(1, chromosomes)
    seen = similarity(window.frequencies[neighbours], frequency, options.sharpness)
    possible = similarity(copies / chromosomes, frequency, options.sharpness)
    if folded:
        weighted = seen.sum() / (possible / copies).sum()
    else:
        weighted = (seen * window.derived_counts[neighbours]).sum() / possible.sum()
    return weighted - len(neighbours) / (1 / copies).sum()


def highest_beta(region: Region, folded: bool, options: BetaOptions) -> float:
    """Cores lie in this subwindow. Their neighbours may lie in the next."""
    assert region.window is not None
    window = region.window
    minor = window.minor_counts / window.called_counts
    is_core = (
        (window.positions >= region.genotypes.start)
        & (window.positions < region.genotypes.end)
        & (minor > options.core_frequency)
        & (window.called_counts >= _LEAST_CHROMOSOMES)
    )
    cores = is_core.nonzero()[0].tolist()
    return max((beta_at(window, core, folded, options) for core in cores), default=0)


def ncd1(region: Region, options: NcdOptions) -> float:
    """With no SNP it is as large as it can be, since 0 would be the strongest signal."""
    minor = region.minor_counts / region.called_counts
    return ((minor - options.target) ** 2).mean() ** 0.5 if len(minor) else options.target


STATISTICS = [
    Statistic(
        name="beta",
        description="The highest β(1) of any core SNP",
        citation=_BETA,
        compute=partial(highest_beta, folded=False),
        options=BetaOptions,
        needs_flanks=True,
        needs_ancestral=True,
    ),
    Statistic(
        name="betaFolded",
        description="The highest β(1)* of any core SNP, which needs no ancestral allele",
        citation=_BETA,
        compute=partial(highest_beta, folded=True),
        options=BetaOptions,
        needs_flanks=True,
    ),
    Statistic(
        name="NCD1",
        description="The root mean square distance of minor allele frequencies from a target",
        citation="Bitarello et al., as in their R package balselr",
        compute=ncd1,
        options=NcdOptions,
    ),
]
