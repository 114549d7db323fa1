"""The built-in summary statistics."""

from collections.abc import Iterator

from shic import Statistic, hookimpl
from shic_stats import (
    clr,
    differentiation,
    distances,
    ehh,
    fine,
    haplotypes,
    homozygosity,
    linkage,
    spectrum,
)


@hookimpl
def shic_statistics() -> Iterator[Statistic]:
    for family in (
        spectrum,
        haplotypes,
        linkage,
        distances,
        homozygosity,
        clr,
        differentiation,
        ehh,
        fine,
    ):
        yield from family.STATISTICS
