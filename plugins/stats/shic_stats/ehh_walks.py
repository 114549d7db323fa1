"""Extended haplotype homozygosity (EHH), integrated outwards from SNPs, by selscan's rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import attrs

from shic import option
from shic_stats.calls import blocks

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from shic import Genotypes
    from shic_stats.kernels import Counts, Floats
    from shic_stats.kernels.decay import Walks

DISTANCE, SNPS = range(2)
"""The measures of length: the map or else bases, for iHS and XP-EHH; SNPs, for nSL and XP-nSL."""

NEVER = -1.0
"""A cutoff that is not reached."""


@attrs.frozen
class EhhOptions:
    cutoff: float = option(0.05, help="The EHH at which an integral ends.", at_least=0, at_most=0.3)
    min_maf: float = option(0.05, help="iHS and nSL skip rarer SNPs.", at_least=0, at_most=0.5)
    max_extend: int = option(1_000_000, help="Bases each way, for iHS and XP-EHH.", at_least=1)
    max_extend_nsl: int = option(100, help="SNPs each way, for nSL and XP-nSL.", at_least=1)
    gap_scale: int = option(20_000, help="SNPs count as at most this far apart.", at_least=1)
    max_gap: int = option(200_000, help="No score if EHH reaches a longer gap.", at_least=1)
    truncate: bool = option(False, help="Give a score even if EHH reaches the contig's end.")


def snp_spacings(genotypes: Genotypes, options: EhhOptions, measure: int = DISTANCE) -> Floats:
    """Between neighbouring SNPs. NaN across too long a gap."""
    import numpy as np

    positions, genetic_map = genotypes.positions, genotypes.genetic_map
    bases = np.diff(positions)
    spacings = np.diff(genetic_map.at(positions)) if genetic_map else bases
    scales = options.gap_scale / np.maximum(bases, options.gap_scale)
    return np.where(
        bases > options.max_gap, np.nan, scales if measure == SNPS else spacings * scales
    )


@attrs.frozen(eq=False)
class Side:
    """One direction from the scored SNPs. Its SNPs run from the far end of the flank inwards."""

    snps: Counts
    """Their rows in the genotypes."""
    spacings: Floats
    farthest: Counts
    first_scored: int
    is_wanted: NDArray[np.bool_]
    step: int
    """Turns the scored SNPs back into the contig's order."""

    def first_spacings(self) -> Floats:
        """[measure, scored SNP]: how far off the next SNP lies."""
        import numpy as np

        return np.pad(self.spacings, ((0, 0), (1, 0)))[:, self.first_scored :]

    def ending_at(self, ends: Counts) -> Side:
        farthest = self.farthest.copy()
        farthest[:, self.first_scored :] = ends
        return attrs.evolve(self, farthest=farthest)

    def walk(
        self, samples: Sequence[Genotypes], phased: bool, cutoffs: Sequence[Sequence[float]]
    ) -> Walks:
        """Over these samples pooled. `cutoffs` has the kernel's three for each measure."""
        import numpy as np

        from shic_stats.kernels import decay, runs

        scored = len(self.snps) - self.first_scored
        course = decay.Course(
            self.spacings, self.farthest, np.array(cutoffs), self.first_scored, self.is_wanted
        )
        walks = decay.Walks(
            areas=np.zeros((2, scored, 3)),
            own_areas=np.zeros((2, scored, 3)),
            ends=np.zeros((2, scored), np.int64),
            unbroken=np.zeros((2, scored), np.int64),
            carriers=np.zeros((scored, 3), np.int64),
        )
        carriers = sum(one.chromosomes if phased else len(one.samples) for one in samples)
        if all(_is_complete(one, self.snps) for one in samples):
            fill, state = decay.walk_by_sorting, runs.unsorted(carriers)
        else:
            fill, state = decay.walk_by_pairs, np.zeros(carriers * (carriers - 1) // 2, np.uint32)
        starts = np.zeros((3, len(self.snps)), np.int64)
        for block in blocks(len(self.snps), carriers):
            calls = _pooled_calls(samples, self.snps[block], phased)
            fill(walks, course, calls, block.start, starts, state)
        return walks


def sides(
    genotypes: Genotypes,
    used: Counts,
    scored: slice,
    is_wanted: NDArray[np.bool_],
    options: EhhOptions,
) -> Iterator[Side]:
    """Leftwards and rightwards over the `used` SNPs, from those of them that are `scored`.

    `is_wanted` has a flag for each of those.
    """
    import numpy as np

    places = attrs.evolve(genotypes, positions=genotypes.positions[used])
    spacings = np.array([snp_spacings(places, options, measure) for measure in (DISTANCE, SNPS)])
    ranks, count = np.arange(len(used)), len(used)
    for step, first, last in (
        (1, scored.start, scored.stop),
        (-1, count - scored.stop, count - scored.start),
    ):
        rising = step * places.positions[::step]
        by_bases = rising.searchsorted(rising - options.max_extend, "right") - 1
        farthest = np.array([by_bases, ranks - options.max_extend_nsl])
        flank = max(int(farthest[:, first].min()), 0)
        yield Side(
            snps=used[::step][flank:last],
            spacings=spacings[:, ::step][:, flank : last - 1].copy(),
            farthest=np.maximum(farthest[:, flank:last] - flank, -1),
            first_scored=first - flank,
            is_wanted=np.pad(is_wanted[::step], (first - flank, 0)),
            step=step,
        )


def has_both_homozygotes(samples: Sequence[Genotypes], snps: Counts) -> NDArray[np.bool_]:
    """In these samples pooled."""
    import numpy as np

    flags = []
    for block in blocks(len(snps), sum(one.chromosomes for one in samples)):
        calls = _pooled_calls(samples, snps[block], phased=False)
        flags.append((calls == 0).any(axis=1) & (calls == 2).any(axis=1))
    return np.concatenate(flags)


def _pooled_calls(samples: Sequence[Genotypes], snps: Counts, phased: bool) -> NDArray[np.int8]:
    import numpy as np

    return np.ascontiguousarray(np.hstack([_calls(one.take(snps), phased) for one in samples]))


def _is_complete(genotypes: Genotypes, snps: Counts) -> bool:
    return bool((genotypes.called_counts()[snps] == genotypes.chromosomes).all())


def _calls(genotypes: Genotypes, phased: bool) -> NDArray[np.int8]:
    """In the kernel's code."""
    import numpy as np

    if phased:
        alleles = genotypes.matrix()
        return alleles + (alleles > 0)
    dosages = genotypes.dosages()
    return np.sign(dosages) + (dosages == genotypes.samples.ploidies.astype(np.int8))
