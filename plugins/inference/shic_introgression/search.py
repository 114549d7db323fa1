"""The search over partition sites, which the data and every replicate go through alike."""

from __future__ import annotations

from collections.abc import Iterable

import attrs
import numpy as np

from shic_introgression.cohort import Cohort, Flags, Indices
from shic_introgression.history import History
from shic_introgression.neutral import Differences
from shic_introgression.partitions import PartitionedSites
from shic_introgression.surface import Surface

MOST_IN_OUTGROUP = 0.02
"""A candidate's source allele is at most this common in the outgroup."""
_HAPLOTYPE_CROSSOVERS = 0.5
_LEAST_COANCESTRY = 0.5
"""With the source, that near the site. It is about 0.8 if B is introgressed, and else about 0."""


@attrs.frozen(kw_only=True)
class Search:
    """Where the partition site may lie, and how it is chosen."""

    start: int
    end: int
    most_candidates: int = 1
    min_frequency: float = 0.05
    """B must be this common in some admixed population."""

    @property
    def is_one_site(self) -> bool:
        return self.end - self.start == 1

    def candidates(self, cohort: Cohort) -> Indices:
        """The sites at which B is commonest, or evenly spaced ones among equals."""
        positions = cohort.genotypes.positions
        inside = np.arange(*np.searchsorted(positions, (self.start, self.end)))
        frequencies = cohort.take(inside).source_allele_frequencies()
        admixed = np.nan_to_num(frequencies[:, :-2])
        qualifies = (admixed.max(axis=1) >= self.min_frequency) & (frequencies[:, -2] > 0)
        if not self.is_one_site:
            qualifies &= (frequencies[:, -2] == 1) & (frequencies[:, -1] <= MOST_IN_OUTGROUP)
        inside, heights = inside[qualifies], admixed[qualifies].mean(axis=1)
        if len(inside) <= self.most_candidates:
            return inside
        # A selected haplotype carries many such sites. Spread over it, and keep its summit.
        floor = min(0.9 * heights.max(), np.sort(heights)[-self.most_candidates])
        plateau = inside[heights >= floor]
        spread = plateau[np.linspace(0, len(plateau) - 1, self.most_candidates).round().astype(int)]
        summit = inside[heights.argmax()]
        spread[np.abs(spread - summit).argmin()] = summit
        return spread

    def partitioned(self, cohort: Cohort, used: Flags) -> list[PartitionedSites]:
        """The `used` sites, partitioned at each candidate that has carriers."""
        sites, positions = cohort.take(used), cohort.genotypes.positions
        found = (
            sites.partitioned(int(positions[one]), cohort.states(one))
            for one in self.candidates(cohort)
        )
        return [
            data
            for data in found
            if data.partitions.carriers.any()
            and (self.is_one_site or looks_introgressed(data, cohort.history))
        ]


def looks_introgressed(data: PartitionedSites, history: History) -> bool:
    """Whether B lies on the source's haplotype, and is not an old allele that the outgroup lost.

    Such an allele can be common without selection, and the null model has no room for that.
    """
    partitions = data.partitions
    near = data.distances <= _HAPLOTYPE_CROSSOVERS / history.span
    carrying = np.array(["B" in part.state for part in partitions.members])
    owners = np.array([part.population for part in partitions.members]) - len(history.admixed)
    pools = np.column_stack([carrying, owners == 0, owners == 1]).astype(np.int32)
    sizes = data.sizes[near]
    sums = Differences.of(data.counts[near] @ pools, sizes @ pools)
    if not sums.at_root[0, 1]:
        return True
    on_allele = np.average(1 - partitions.shares_on_b, weights=sizes.sum(axis=0) * carrying)
    return bool(1 - sums.between[0, 1] / sums.at_root[0, 1] >= _LEAST_COANCESTRY * on_allele)


def best_of(surfaces: Iterable[Surface]) -> Surface | None:
    """The site at which selection gains most over that site's own null."""
    usable = [surface for surface in surfaces if surface.is_usable]
    return max(usable, key=lambda surface: surface.selection_ratio, default=None)
