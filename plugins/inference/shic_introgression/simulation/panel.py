"""The sites of a real region, which replicates are thinned to resemble."""

from __future__ import annotations

import attrs
import numpy as np

from shic import Bits
from shic_introgression.arrays import Flags, Floats, Indices
from shic_introgression.sites.cohort import Cohort

_FREQUENCY_CLASSES = (0.003, 0.01, 0.05, 0.2)
"""Edges between classes of minor-allele frequency, in which sites are counted and matched."""
_GAP_SPACINGS = 10
"""A place this many typical spacings from any site lies in a gap."""


def spectrum_of(minor_frequencies: Floats) -> Indices:
    """The number of sites in each class."""
    classes = np.searchsorted(_FREQUENCY_CLASSES, minor_frequencies)
    return np.bincount(classes, minlength=len(_FREQUENCY_CLASSES) + 1)


@attrs.frozen(kw_only=True, eq=False)
class Panel:
    spectrum: Indices
    """The number of sites in each class of minor-allele frequency."""
    positions: Indices
    called: Bits | None = None

    def nearest(self, positions: Indices) -> Indices:
        return np.searchsorted((self.positions[1:] + self.positions[:-1]) / 2, positions)

    def choose(self, cohort: Cohort, eligible: Flags, rng: np.random.Generator) -> Flags:
        """As many sites of each class as the region has, and none in its gaps."""
        positions = cohort.genotypes.positions
        reach = _GAP_SPACINGS * np.median(np.diff(self.positions))
        eligible = eligible & (np.abs(self.positions[self.nearest(positions)] - positions) <= reach)
        classes = np.searchsorted(_FREQUENCY_CLASSES, cohort.minor_frequencies)
        chosen = np.zeros(len(positions), bool)
        for rank, wanted in enumerate(self.spectrum):
            chosen[rng.permutation(np.flatnonzero(eligible & (classes == rank)))[:wanted]] = True
        return chosen
