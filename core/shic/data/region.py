"""What a statistic sees: one stretch of genotypes, and the parts that statistics share."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes
from shic.utils.errors import ShicError

if TYPE_CHECKING:
    import allel

Part = TypeVar("Part")


class Region:
    """A subwindow or a whole window. Every SNP in it varies, and there may be none."""

    def __init__(
        self, genotypes: Genotypes, accessible_sites: int, window: Region | None = None
    ) -> None:
        self.genotypes = genotypes
        self.accessible_sites = accessible_sites
        self.window = window
        """The surrounding window, for a statistic that sets `needs_flanks`."""
        self._parts: dict[Callable[[Region], Any], Any] = {}

    def shared(self, compute: Callable[[Region], Part]) -> Part:
        """`compute(self)`, worked out once however many statistics ask for it."""
        if compute not in self._parts:
            self._parts[compute] = compute(self)
        return self._parts[compute]

    @property
    def focal(self) -> Region:
        """This sample at the SNPs of `references`, which include those that are fixed in it."""
        return self._populations[0]

    @property
    def references(self) -> tuple[Region, ...]:
        """For a statistic that sets `references`. A SNP need not vary within one."""
        return self._populations[1:]

    def against(self, reference: int) -> Region:
        """This region with one of its references alone. The SNPs stay the same."""
        return self._pairs[reference]

    @cached_property
    def _pairs(self) -> tuple[Region, ...]:
        focal, *others = self.genotypes.populations
        return tuple(
            Region(
                attrs.evolve(self.genotypes, populations=(focal, other)),
                self.accessible_sites,
                self.window and self.window.against(reference),
            )
            for reference, other in enumerate(others)
        )

    @cached_property
    def _populations(self) -> tuple[Region, ...]:
        populations = self.genotypes.populations
        windows = self.window._populations if self.window else (None,) * len(populations)
        return tuple(
            Region(one, self.accessible_sites, window)
            for one, window in zip(populations, windows, strict=True)
        )

    @property
    def positions(self) -> NDArray[np.int64]:
        return self.genotypes.positions

    @property
    def chromosomes(self) -> int:
        return self.genotypes.chromosomes

    @cached_property
    def derived_counts(self) -> NDArray[np.int64]:
        """Copies of the derived allele at each SNP; of either one if the data are unpolarised."""
        return self.genotypes.allele_counts()

    @cached_property
    def called_counts(self) -> NDArray[np.int64]:
        return self.genotypes.called_counts()

    @cached_property
    def minor_counts(self) -> NDArray[np.int64]:
        return np.minimum(self.derived_counts, self.called_counts - self.derived_counts)

    @cached_property
    def frequencies(self) -> NDArray[np.float64]:
        return self.derived_counts / self.called_counts

    @cached_property
    def haplotypes(self) -> allel.HaplotypeArray:
        """SNPs by chromosomes, with -1 for a missing call."""
        try:
            import allel
        except ImportError as error:
            raise ShicError(
                "A statistic uses `region.haplotypes`, which needs scikit-allel. Install that, or "
                "use `region.genotypes.matrix()`, which has the same numbers."
            ) from error
        return allel.HaplotypeArray(self.genotypes.matrix())

    @cached_property
    def dosages(self) -> NDArray[np.int8]:
        """SNPs by individuals: copies of the counted allele, or -1 if any allele is missing."""
        return self.genotypes.dosages()
