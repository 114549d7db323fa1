"""How the focal population differs from its references. With several, the mean over them."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from shic import Statistic

if TYPE_CHECKING:
    from shic import Region


def _pair_sums(first: Region, second: Region) -> tuple[float, float]:
    """Differences within the two and between them, over SNPs with two calls or more in each."""
    usable = (first.called_counts > 1) & (second.called_counts > 1)
    (p, m), (q, n) = (
        (one.derived_counts[usable] / one.called_counts[usable], one.called_counts[usable])
        for one in (first, second)
    )
    within = p * (1 - p) * m / (m - 1) + q * (1 - q) * n / (n - 1)
    return float(within.sum()), float((p + q - 2 * p * q).sum())


def hudson_fst(first: Region, second: Region) -> float:
    within, between = _pair_sums(first, second)
    return 1 - within / between if between else math.nan


def divergence(first: Region, second: Region) -> float:
    usable = (first.called_counts > 0) & (second.called_counts > 0)
    p, q = (one.derived_counts[usable] / one.called_counts[usable] for one in (first, second))
    return float((p + q - 2 * p * q).sum())


def _over_references(region: Region, measure: Callable[[Region, Region], float]) -> float:
    return sum(measure(region.focal, one) for one in region.references) / len(region.references)


STATISTICS = (
    Statistic(
        name="hudsonFst",
        description="Hudson's F_ST against the reference, as a ratio of sums",
        citation="Bhatia et al. (2013) Genome Res 23:1514",
        compute=partial(_over_references, measure=hudson_fst),
        references=1,
    ),
    Statistic(
        name="dxy",
        description="Mean differences between a focal chromosome and one of the reference",
        citation="Nei & Li (1979) PNAS 76:5269",
        compute=partial(_over_references, measure=divergence),
        references=1,
        site_power=1,
    ),
)
