"""A sample of SNPs, as each individual's share of the allele."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes, Samples
from shic.null_model.sampling import evenly

BLOCKS = 20
"""Runs of neighbouring SNPs. Their spread gives a standard error that allows for linkage."""
_MOST_CALLS = 6_000_000
_MOST_SNPS = 60_000


@attrs.frozen(eq=False)
class Dosages:
    """SNPs by individuals, in the genome's order."""

    shares: NDArray[np.float32]
    """The share of the individual's chromosomes with the set allele. 0 if not called."""
    called: NDArray[np.float32]
    samples: Samples

    @classmethod
    def sampled_from(cls, windows: Sequence[Genotypes]) -> Dosages:
        samples = windows[0].samples
        each = min(_MOST_CALLS // samples.chromosomes, _MOST_SNPS) // len(windows) + 1
        # Rare SNPs say little, but in a small sample leaving them out would raise F_IS.
        least = 0.02 if samples.chromosomes >= 200 else 0
        rows = []
        for window in windows:
            common = np.flatnonzero(window.minor_frequencies() >= least)
            rows.append(window.take(common[evenly(len(common), each)]).dosages())
        copies = np.concatenate(rows)
        called = (copies >= 0).astype(np.float32)
        return cls(copies * called / samples.ploidies.astype(np.float32), called, samples)

    def of_individuals(self, chosen: NDArray[np.int64]) -> Dosages:
        samples = Samples(tuple(self.samples.individuals[i] for i in chosen))
        return Dosages(self.shares[:, chosen], self.called[:, chosen], samples)
