"""All that may have been favoured in a stretch, for real and simulated genotypes alike."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes, pack_bits
from shic.data.intervals import Intervals
from shic.data.locus import Locus

LEAST_FREQUENCY = 0.15
"""A rarer allele has left no sweep that a scan could find."""
REACH, FLANK = 2.5, 4
"""In subwindows: of the variants from a sweep's likeliest position, and of the SNPs beyond."""
_STRETCHES_PER_SUBWINDOW = 16


@attrs.frozen(kw_only=True, eq=False)
class Hypotheses:
    locus: Locus
    variant: NDArray[np.int64]
    """Each row's, or -1 for a stretch."""
    is_set_allele: NDArray[np.bool_]
    edges: NDArray[np.int64]
    """Of the stretches."""
    readable: NDArray[np.float64]
    """The share of each stretch in which the file could list a variant."""

    @classmethod
    def of(
        cls,
        variants: Genotypes,
        ancestral: NDArray[np.int8],
        snps: Genotypes,
        readable: Intervals,
        subwindow: int,
        snps_per_base: float,
    ) -> Hypotheses:
        """In the span of `variants`. `ancestral` is 1 for the set allele, 0 or -1 if unknown."""
        frequencies = variants.frequencies()
        is_common = np.column_stack([1 - frequencies, frequencies]) >= LEAST_FREQUENCY
        variant, allele = np.nonzero(is_common & ~is_same_in_all(variants)[:, None])
        step = max(subwindow // _STRETCHES_PER_SUBWINDOW, 1)
        edges = np.arange(variants.start, variants.end + step, step)
        middles = np.tile(edges[:-1] + step // 2, 2)

        def rows_of(one: Genotypes) -> Genotypes:
            everyone = pack_bits(np.ones((1, one.chromosomes)))
            called = everyone.repeat(len(variant), 0) if one.called is None else one.called[variant]
            carriers = np.where(allele[:, None], one.alleles[variant], ~one.alleles[variant])
            stretches = everyone.repeat(len(middles), 0)
            return attrs.evolve(
                one,
                positions=np.append(one.positions[variant], middles),
                alleles=np.vstack([carriers & called, stretches]),
                called=np.vstack([called, stretches]),
                probabilities=None,
                populations=tuple(map(rows_of, one.populations)),
            )

        polarity = np.where(
            ancestral[variant] < 0, 0, np.where(ancestral[variant] == allele, -1, 1)
        )
        kind = np.repeat([0, 1, 2], [len(variant), len(edges) - 1, len(edges) - 1])
        locus = Locus(
            snps=snps,
            alleles=rows_of(variants),
            polarity=np.pad(polarity, (0, len(middles))).astype(np.int8),
            is_fixed_here=kind == 1,
            is_unlisted_here=kind == 2,
            subwindow=subwindow,
            snps_per_base=snps_per_base,
        )
        return cls(
            locus=locus,
            variant=np.pad(variant, (0, len(middles)), constant_values=-1),
            is_set_allele=np.pad(allele, (0, len(middles))).astype(bool),
            edges=edges,
            readable=readable.counts(edges) / step,
        )

    def chances(self, unlisted_share: float) -> NDArray[np.float64]:
        """That the file is as each row needs, if it lacks this share of readable variants."""
        chances = np.where(self.locus.is_variant, 1 - unlisted_share, 1.0)
        chances[self.locus.is_unlisted_here] = 1 - self.readable * (1 - unlisted_share)
        return chances


def is_same_in_all(variants: Genotypes) -> NDArray[np.bool_]:
    """Whether the sample and its references have one allele between them."""
    populations = variants.populations or (variants,)
    copies = np.sum([one.allele_counts() for one in populations], axis=0)
    calls = np.sum([one.called_counts() for one in populations], axis=0)
    return np.asarray((copies == 0) | (copies == calls))
