"""Where a genome has data."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.gaps import longest_gap
from shic.data.genetic_map import GeneticMap
from shic.data.genotypes import Samples
from shic.null_model.sampling import evenly

if TYPE_CHECKING:
    from shic.files import Contig

_MOST_CONTIGS = 2000
_ANY_WINDOW = 2**62


@attrs.frozen(eq=False, slots=False)
class Assembly:
    """Contigs that share their samples."""

    contigs: Sequence[Contig]
    has_mask: bool
    min_accessible: float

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
    def bases(self) -> float:
        """Accessible bases, without long stretches that have no records."""
        # What counts as long depends on the density of SNPs, which depends on the answer.
        gap = _ANY_WINDOW
        for _ in range(3):
            sites = [
                accessible_sites(one, np.array([one.start, one.end]), gap)[0]
                for one in self.surveyed
            ]
            bases = max(float(self.weights @ sites), 1)
            gap = longest_gap(False, _ANY_WINDOW, self.snps / bases)
        return bases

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


def accessible_sites(contig: Contig, edges: NDArray[np.int64], gap: int) -> NDArray[np.int64]:
    """Accessible bases between edges: an upper bound where gaps and the mask both take some."""
    with_records = np.diff(edges) - contig.empty_stretches(gap).counts(edges)
    return np.minimum(contig.accessible_counts(edges), with_records)


def _mapped_span(contig: Contig, genetic_map: GeneticMap) -> tuple[float, float]:
    """The part of the contig that the map covers, or all of it if there is none."""
    start = max(contig.start, float(genetic_map.positions[0]))
    end = min(contig.end, float(genetic_map.positions[-1]))
    return (start, end) if start < end else (contig.start, contig.end)
