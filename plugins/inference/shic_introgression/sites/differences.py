"""Neutral coancestry: the chance of coalescing before the root, from genome-wide neutral sites."""

from __future__ import annotations

import attrs
import numpy as np

from shic_introgression.arrays import Counts, Floats
from shic_introgression.errors import Unusable
from shic_introgression.model.history import OUTGROUP, SOURCE, History


@attrs.frozen(eq=False)
class Differences:
    """Sums over sites, by pair of populations. The last two are the source and the outgroup."""

    between: Floats = attrs.field(converter=np.asarray)
    """The chance that distinct chromosomes from the two differ."""
    at_root: Floats = attrs.field(converter=np.asarray)
    """The same for the source and the outgroup, over the sites at which the pair has calls."""
    sites: int

    @classmethod
    def of(cls, counts: Counts, sizes: Counts) -> Differences:
        """From sites by populations. The source and the outgroup must have calls at every site."""
        called = (sizes > 0).astype(float)
        frequencies = counts / np.maximum(sizes, 1)
        others = called - frequencies
        between = frequencies.T @ others + others.T @ frequencies
        root = (
            frequencies[:, SOURCE] * others[:, OUTGROUP]
            + others[:, SOURCE] * frequencies[:, OUTGROUP]
        )
        at_root = (called.T * root) @ called
        within = 2 * frequencies * others * sizes / np.maximum(sizes - 1, 1)
        np.fill_diagonal(between, within.sum(axis=0))
        np.fill_diagonal(at_root, root @ (sizes > 1))
        return cls(between, at_root, len(counts))

    def __add__(self, other: Differences) -> Differences:
        return Differences(
            self.between + other.between, self.at_root + other.at_root, self.sites + other.sites
        )

    def coancestry(self, history: History) -> Floats:
        """If the source is a single chromosome, the graph gives the coancestry within it."""
        populations = history.populations
        matrix = 1 - self.between / np.where(self.at_root > 0, self.at_root, np.nan)
        matrix[SOURCE, SOURCE] = np.nan_to_num(
            matrix[SOURCE, SOURCE], nan=history.source_coancestry
        )
        for one, other in np.argwhere(np.isnan(matrix)):
            lack = (
                f"two chromosomes of {populations[one]}"
                if one == other
                else f"both {populations[one]} and {populations[other]}"
            )
            raise Unusable(
                f"No neutral site has calls for {lack} and a difference between the source and "
                "the outgroup, so their coancestry is unknown. Add individuals or neutral regions."
            )
        return matrix
