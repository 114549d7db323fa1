"""Each admixed population, split by its state at the partition site."""

from __future__ import annotations

from functools import cached_property

import attrs
import numpy as np

from shic_introgression.arrays import Counts, Flags, Floats, Indices

CARRIER_FREQUENCY = 0.05
"""A population in which B is rarer than this is not a carrier, and loses its B partitions."""

STATES = ("BB", "Bb", "bb", "B", "b", "whole")
"""'B' and 'b' are pseudo-haploids, known by one read. 'whole' is the source or the outgroup."""


@attrs.frozen
class Partition:
    population: int
    """An index into `History.populations`."""
    state: str


@attrs.frozen(eq=False, slots=False)
class Partitions:
    """The observed partitions. B is the source's allele at the partition site, and b the other."""

    members: tuple[Partition, ...]
    frequencies: Floats
    """Of B, in each admixed population's whole sample."""
    dated_frequencies: Floats = attrs.Factory(lambda self: self.frequencies, takes_self=True)
    """The same in each population's latest period, then in each earlier one. NaN without calls."""

    @cached_property
    def carriers(self) -> Flags:
        carrying = [part.population for part in self.members if "B" in part.state]
        return np.isin(np.arange(len(self.frequencies)), carrying)

    @cached_property
    def final_frequency(self) -> float:
        """The frequency at which the sweep is taken to stop."""
        return float(self.frequencies[self.carriers].mean())

    @cached_property
    def listing(self) -> Indices:
        """Where each population's BB partition is listed, which the published null depends on."""
        places = len(self.members) + np.arange(len(self.frequencies))
        for place, part in enumerate(self.members):
            if part.state == "BB":
                places[part.population] = place
        return places

    def has_other_allele(self, population: int) -> bool:
        return bool(self.frequencies[population] < 1)

    @cached_property
    def lineages(self) -> Indices:
        """Each partition's rows in the lineages' coancestry: one on B, and one on b."""
        admixed = len(self.frequencies)
        return np.array(
            [
                (part.population + admixed * (part.state == "whole"), part.population + admixed)
                for part in self.members
            ]
        )

    @cached_property
    def lacking_shares(self) -> Floats:
        """The chance that an allele read in each partition lies on a chromosome that has b."""
        return np.array([self._lacking_share(part) for part in self.members])

    def _lacking_share(self, part: Partition) -> float:
        if part.state in ("B", "b"):
            # Half of a pseudo-haploid's reads come from the chromosome that was not seen.
            unseen = self.frequencies[part.population] * self.carriers[part.population]
            return ((part.state == "b") + 1 - unseen) / 2
        return part.state.count("b") / 2

    def names(self, populations: tuple[str, ...]) -> list[str]:
        return [
            populations[part.population] + ("" if part.state == "whole" else f"_{part.state}")
            for part in self.members
        ]


@attrs.frozen(eq=False)
class PartitionedSites:
    """All that the likelihood sees of one partition site."""

    position: float
    partitions: Partitions
    distances: Floats
    """From the partition site to each site, in Morgans."""
    counts: Counts
    """Sites by partitions: copies of one allele."""
    sizes: Counts
    """Sites by partitions: chromosomes with a call."""
