"""Where a genome has data."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.gaps import GapRule
from shic.data.genetic_map import GeneticMap
from shic.data.genotypes import Samples
from shic.features.feature_set import FeatureSet
from shic.features.tiling import TiledContig
from shic.null_model.history import rounded
from shic.null_model.sampling import evenly

if TYPE_CHECKING:
    from shic.files import Contig

_MOST_CONTIGS = 2000
_ANY_WINDOW = 2**62
_MIN_ACCESSIBLE = 0.25
_SNPS_PER_CELL = 200


@attrs.frozen(eq=False, slots=False)
class Assembly:
    """Contigs that share their samples."""

    contigs: Sequence[Contig]
    has_mask: bool
    given_min_accessible: float | None = None

    @property
    def samples(self) -> Samples:
        return self.contigs[0].samples

    @cached_property
    def surveyed(self) -> list[Contig]:
        """The contigs with SNPs or, of very many, the longest half and a sample of the rest."""
        ranked = sorted((one for one in self.contigs if one.snps), key=lambda one: -one.snps)
        if len(ranked) <= _MOST_CONTIGS:
            return ranked
        half = _MOST_CONTIGS // 2
        return ranked[:half] + [ranked[half + i] for i in evenly(len(ranked) - half, half)]

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """How many contigs each surveyed one stands for."""
        weights = np.ones(len(self.surveyed))
        left_out = sum(one.snps > 0 for one in self.contigs) - len(weights)
        weights[_MOST_CONTIGS // 2 :] += left_out / (_MOST_CONTIGS // 2)
        return weights

    @cached_property
    def snps(self) -> int:
        return sum(one.snps for one in self.contigs)

    @cached_property
    def accessible_bases(self) -> float:
        return float(self._cells[0].sum())

    @cached_property
    def thinning(self) -> float:
        """1, unless less than half is accessible even where the data lie, as in an exome."""
        bases, shares = self._cells
        return min(2 * float(np.quantile(shares, 0.5, weights=bases, method="inverted_cdf")), 1.0)

    @property
    def bases(self) -> float:
        """The length that the data cover."""
        return self.accessible_bases / self.thinning

    @property
    def min_accessible(self) -> float:
        return self.given_min_accessible or rounded(_MIN_ACCESSIBLE * self.thinning, 2)

    @cached_property
    def _cells(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """For stretches of a few hundred SNPs: the accessible bases and their share."""
        # What counts as a long gap depends on the density of SNPs, which depends on the answer.
        rule = GapRule(_ANY_WINDOW, None)
        for _ in range(3):
            spanned = float(self.weights @ [_span(one, rule) for one in self.surveyed])
            rule = GapRule.suiting(False, _ANY_WINDOW, self.snps / spanned)
        density = self.snps / spanned
        step = math.ceil(_SNPS_PER_CELL / density)
        cells = FeatureSet(statistics=(), window=step, subwindows=1)
        bases, shares = [], []
        for one, weight in zip(self.surveyed, self.weights, strict=True):
            tiled = TiledContig.of(one, cells, self.has_mask, density)
            sites = tiled.accessible_counts(cells)
            bases.append(weight * sites)
            shares.append(sites / np.diff(tiled.edges(cells).clip(one.start, one.end)))
        return np.concatenate(bases), np.concatenate(shares)

    @property
    def snps_per_base(self) -> float:
        return self.snps / self.bases

    @cached_property
    def map_rate(self) -> float | None:
        """The mean recombination rate of the contigs that have a map."""
        pieces = [
            one.genetic_map.piece(*_mapped_span(one, one.genetic_map))
            for one in self.surveyed
            if one.genetic_map is not None
        ]
        morgans = sum(piece.total for piece in pieces)
        return morgans / sum(float(piece.positions[-1]) for piece in pieces) if morgans else None


def _span(contig: Contig, rule: GapRule) -> int:
    """From the first record to the last, less the longest gaps."""
    gaps = contig.empty_stretches(rule.longest or _ANY_WINDOW).clip(contig.start, contig.end)
    return contig.end - contig.start - gaps.total


def _mapped_span(contig: Contig, genetic_map: GeneticMap) -> tuple[float, float]:
    """The part of the contig that the map covers, or all of it if there is none."""
    start = max(contig.start, float(genetic_map.positions[0]))
    end = min(contig.end, float(genetic_map.positions[-1]))
    return (start, end) if start < end else (contig.start, contig.end)
