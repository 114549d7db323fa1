"""The built-in summary statistics."""

from collections.abc import Iterator

from shic import Statistic, hookimpl
from shic_stats import (
    clr,
    differentiation,
    distances,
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
        fine,
    ):
        yield from family.STATISTICS
