"""A region's calls as bit planes, by chromosome or by individual, for the kernels."""

from __future__ import annotations

import math
from functools import cached_property
from typing import TYPE_CHECKING

import attrs

if TYPE_CHECKING:
    from shic import Bits, Region

_CALLS_IN_A_BLOCK = 2**22


@attrs.frozen(eq=False, slots=False)
class Calls:
    """The dosages of carriers, which are chromosomes or individuals.

    Plane k is set where the dosage exceeds k. If calls are missing, a last plane marks them.
    """

    by_snp: Bits
    """[plane, word of carriers, SNP]."""
    levels: int
    snps: int
    carriers: int

    @property
    def has_gaps(self) -> bool:
        return len(self.by_snp) > self.levels

    @cached_property
    def by_carrier(self) -> Bits:
        """[plane, word of SNPs, carrier]."""
        from shic_stats.kernels.packing import transposed

        return transposed(self.by_snp)


def blocks(snps: int, chromosomes: int) -> list[slice]:
    """Runs of SNPs that take a few megabytes once unpacked. There is at least one."""
    size = max(_CALLS_IN_A_BLOCK // chromosomes, 1)
    return [slice(first, first + size) for first in range(0, max(snps, 1), size)]


def of_chromosomes(region: Region) -> Calls:
    from shic_stats.kernels.packing import minor_and_missing

    alleles, called = region.genotypes.alleles, region.genotypes.called
    if called is None or (region.called_counts == region.chromosomes).all():
        called = alleles[:0]
    planes = minor_and_missing(
        alleles, called, region.derived_counts, region.called_counts, region.chromosomes
    )
    return Calls(planes, 1, len(alleles), region.chromosomes)


def of_individuals(region: Region) -> Calls:
    from shic_stats.kernels.packing import dosage_planes, transposed

    samples, chromosomes = region.genotypes.samples, region.shared(of_chromosomes)
    levels = math.lcm(*set(samples.ploidies.tolist()))
    planes = dosage_planes(chromosomes.by_carrier, samples.offsets, levels)
    return Calls(transposed(planes), levels, chromosomes.snps, len(samples))
