"""What a ranker sees: the alleles that may have been favoured, and the SNPs around them."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes


@attrs.frozen(kw_only=True, eq=False)
class Locus:
    snps: Genotypes
    """As a statistic gets them, out to four subwindows beyond the alleles if there are data."""
    alleles: Genotypes
    """A row for each allele, set for its carriers. `populations` has the same rows.

    A variant may give a row for either allele. Other rows stand for a short stretch, and not for
    a variant. In those every chromosome is set.
    """
    polarity: NDArray[np.int8]
    """1 for a derived allele, -1 for an ancestral one, and 0 if that is unknown."""
    is_fixed_here: NDArray[np.bool_]
    """The row asks whether an allele that all samples carry was favoured in this stretch."""
    is_unlisted_here: NDArray[np.bool_]
    """The row asks whether one that varies was, whichever chromosomes carry it."""
    subwindow: int
    """In bases."""
    snps_per_base: float
    """Where there is no sweep."""

    def __len__(self) -> int:
        return len(self.alleles)

    @property
    def is_variant(self) -> NDArray[np.bool_]:
        return ~(self.is_fixed_here | self.is_unlisted_here)

    @property
    def frequency_excess(self) -> NDArray[np.float64]:
        """Each allele's frequency less its mean in the references, of which there must be some."""
        own, *others = (one.frequencies() for one in self.alleles.populations)
        return own - np.mean(others, axis=0)

    def take(self, rows: NDArray[np.int64]) -> Locus:
        return attrs.evolve(
            self,
            alleles=self.alleles.take_from_all(rows),
            polarity=self.polarity[rows],
            is_fixed_here=self.is_fixed_here[rows],
            is_unlisted_here=self.is_unlisted_here[rows],
        )
