"""The search over partition sites, which the data and every replicate go through alike."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

import attrs
import numpy as np

from shic_introgression.arrays import Flags, Floats, Indices
from shic_introgression.model.history import ADMIXED, OUTGROUP, SOURCE, History
from shic_introgression.model.partitions import PartitionedSites
from shic_introgression.model.surface import Surface
from shic_introgression.sites.cohort import Cohort
from shic_introgression.sites.differences import Differences

MOST_IN_OUTGROUP = 0.02
"""A candidate's source allele is at most this common in the outgroup."""
_HAPLOTYPE_CROSSOVERS = 0.5
_LEAST_COANCESTRY = 0.6
"""With the source that near the site, as a share of an unbroken introgressed haplotype's."""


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

    def eligible(self, cohort: Cohort) -> tuple[Indices, Floats]:
        """The sites with a diagnostic allele that is common enough, and its mean frequency."""
        positions = cohort.genotypes.positions
        inside = np.arange(*np.searchsorted(positions, (self.start, self.end)))
        frequencies = cohort.take(inside).source_allele_frequencies()
        admixed = np.nan_to_num(frequencies[:, ADMIXED])
        qualifies = (admixed.max(axis=1) >= self.min_frequency) & (frequencies[:, SOURCE] > 0)
        if not self.is_one_site:
            qualifies &= (frequencies[:, SOURCE] == 1) & (
                frequencies[:, OUTGROUP] <= MOST_IN_OUTGROUP
            )
        return inside[qualifies], admixed[qualifies].mean(axis=1)

    def partitioned(self, cohort: Cohort, used: Flags) -> list[PartitionedSites]:
        """The `used` sites, partitioned at each candidate. One that fails gives way to the next."""
        sites, positions = cohort.take(used), cohort.genotypes.positions

        @cache
        def at(site: int) -> PartitionedSites | None:
            data = sites.partitioned(int(positions[site]), cohort.states(site))
            if not data.partitions.carriers.any():
                return None
            return data if self.is_one_site or looks_introgressed(data, cohort.history) else None

        pool, heights = self.eligible(cohort)
        while True:
            chosen = pool[_highest(heights, self.most_candidates)].tolist()
            failed = np.isin(pool, [site for site in chosen if at(site) is None])
            if not failed.any():
                return list(filter(None, map(at, chosen)))
            pool, heights = pool[~failed], heights[~failed]


def _highest(heights: Floats, count: int) -> Indices:
    """A selected haplotype has many sites of nearly one height: spread over them, with the top."""
    if len(heights) <= count:
        return np.arange(len(heights))
    plateau = np.flatnonzero(heights >= min(0.9 * heights.max(), np.sort(heights)[-count]))
    spread = plateau[np.linspace(0, len(plateau) - 1, count).round().astype(int)]
    spread[np.abs(spread - heights.argmax()).argmin()] = heights.argmax()
    return spread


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
    on_allele = np.average(1 - partitions.lacking_shares, weights=sizes.sum(axis=0) * carrying)
    least = _LEAST_COANCESTRY * on_allele * history.source_coancestry
    return bool(1 - sums.between[0, 1] / sums.at_root[0, 1] >= least)


def best_of(surfaces: Iterable[Surface]) -> Surface | None:
    """The site at which selection gains most over that site's own null."""
    usable = [surface for surface in surfaces if surface.is_usable]
    return max(usable, key=lambda surface: surface.selection_ratio, default=None)
