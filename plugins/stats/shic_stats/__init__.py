"""The built-in summary statistics."""

from collections.abc import Iterator

from shic import Statistic, hookimpl
from shic_stats import distances, fine, haplotypes, linkage, spectrum


@hookimpl
def shic_statistics() -> Iterator[Statistic]:
    for family in (spectrum, haplotypes, linkage, distances, fine):
        yield from family.STATISTICS
