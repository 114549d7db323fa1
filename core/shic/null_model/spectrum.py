"""The frequency spectrum as it is observed, and how imperfections make it from the true one."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes, Samples, pack_bits
from shic.scenarios.imperfections import Imperfections

_BIN_GROWTH, _CELL_GROWTH = 1.35, 1.12
_FEWEST_DRAWS, _DRAWS = 20, 400
_MOST_PROBE_CALLS, _SNPS_PER_CELL = 30_000_000, 4000
_INBRED = 0.1


@attrs.frozen(eq=False)
class Bins:
    """Classes of SNP by copies of the minor allele.

    If polarised, the bins of a minor derived allele come first, then the others in reverse, so
    that derived frequency rises and a wrong ancestral allele reverses the spectrum.
    """

    edges: NDArray[np.int64]
    """Each bin's fewest copies, then one more than the last bin's most."""
    chromosomes: int
    polarised: bool

    @classmethod
    def suiting(cls, chromosomes: int, polarised: bool, inbreeding: float) -> Bins:
        # Inbred individuals hold alleles in pairs, so odd and even counts share a bin.
        step = 2 if inbreeding > _INBRED else 1
        edges = _growing(-(-(chromosomes // 2) // step), _BIN_GROWTH)
        return cls(np.minimum((edges - 1) * step, chromosomes // 2) + 1, chromosomes, polarised)

    def count(
        self,
        derived: NDArray[np.int64],
        called: NDArray[np.int64],
        groups: NDArray[np.int64],
        group_count: int,
        weights: NDArray[np.float64] | float = 1.0,
    ) -> NDArray[np.float64]:
        """Groups by bins."""
        size = len(self.edges) - 1
        cells = groups * size + self.of_copies(np.minimum(derived, called - derived))
        high = (np.sign(2 * derived - called) + 1) / 2
        low_half, high_half = (
            np.bincount(cells, share * weights, group_count * size).reshape(group_count, size)
            for share in (1 - high, high)
        )
        if self.polarised:
            return np.hstack([low_half, high_half[:, ::-1]], dtype=np.float64)
        return np.add(low_half, high_half, dtype=np.float64)

    def of_copies(self, minor: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.repeat(np.arange(len(self.edges) - 1), np.diff(self.edges))[minor - 1]

    def of_windows(self, windows: Sequence[Genotypes]) -> NDArray[np.float64]:
        derived = np.concatenate([window.allele_counts() for window in windows])
        called = np.concatenate([window.called_counts() for window in windows])
        groups = np.repeat(np.arange(len(windows)), [len(window) for window in windows])
        return self.count(derived, called, groups, len(windows))

    def folded(self, spectrum: NDArray[np.float64]) -> NDArray[np.float64]:
        if not self.polarised:
            return spectrum
        return (spectrum + spectrum[..., ::-1])[..., : len(self.edges) - 1]

    def unfolded(self, by_minor_bin: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """A flag for each bin, from one for each bin of the folded spectrum."""
        return np.append(by_minor_bin, by_minor_bin[::-1]) if self.polarised else by_minor_bin


@attrs.frozen(eq=False, slots=False)
class Response:
    """What became of SNPs of known frequency that were put through the imperfections."""

    bins: Bins
    cell_edges: NDArray[np.int64]
    """True counts of the derived allele are grouped into cells."""
    tried: int
    """SNPs for each cell."""
    cells: NDArray[np.int64]
    derived: NDArray[np.int64]
    called: NDArray[np.int64]

    @classmethod
    def measured(
        cls, bins: Bins, imperfections: Imperfections, rng: np.random.Generator
    ) -> Response:
        """The effect of inbreeding and missing calls."""
        chromosomes = bins.chromosomes
        half = np.union1d(_growing(chromosomes // 2, _CELL_GROWTH), bins.edges)
        edges = np.union1d(half, chromosomes + 1 - half[:-1])
        cells = len(edges) - 1
        snps = min(_MOST_PROBE_CALLS // chromosomes, _SNPS_PER_CELL * cells)
        draws = int(np.clip(snps // cells, _FEWEST_DRAWS, _DRAWS))
        if not imperfections.inbreeding and not imperfections.missing_rate:
            draws = _FEWEST_DRAWS
        rows = cells * max(snps // (cells * draws), 1)
        templates = imperfections.templates and attrs.evolve(
            imperfections.templates, window=rows, accessible=None
        )
        relevant = Imperfections(
            ploidies=imperfections.ploidies,
            inbreeding=imperfections.inbreeding,
            templates=templates,
        )
        seen = [relevant.draw(rng).genotypes(_probe(edges, rows, rng)) for _ in range(draws)]
        return cls(
            bins,
            edges,
            draws * rows // cells,
            np.concatenate([one.positions % cells for one in seen]),
            np.concatenate([one.allele_counts() for one in seen]),
            np.concatenate([one.called_counts() for one in seen]),
        )

    @property
    def true_counts(self) -> NDArray[np.float64]:
        """The middle of each cell, as a harmonic mean, since spectra fall about as 1/i."""
        sums = np.append(0, np.cumsum(1 / np.arange(1, self.bins.chromosomes)))
        return np.diff(self.cell_edges) / np.diff(sums[self.cell_edges - 1])

    @cached_property
    def matrix(self) -> NDArray[np.float64]:
        """Cells by bins. The true spectrum at `true_counts` times this is the observed one."""
        widths = np.diff(self.cell_edges)
        counts = self.bins.count(self.derived, self.called, self.cells, len(widths))
        return counts * widths[:, None] / self.tried

    def above(self, min_frequency: float) -> Response:
        minor = np.minimum(self.derived, self.called - self.derived)
        kept = minor >= min_frequency * self.called - 1e-9
        return attrs.evolve(
            self, cells=self.cells[kept], derived=self.derived[kept], called=self.called[kept]
        )


def _growing(most: int, growth: float) -> NDArray[np.int64]:
    """The edges of ever wider groups of the numbers from 1 to `most`."""
    edges = [1]
    while (following := max(edges[-1] + 1, round(edges[-1] * growth))) * growth**0.5 <= most + 1:
        edges.append(following)
    return np.unique([*edges, most + 1])


def _probe(edges: NDArray[np.int64], rows: int, rng: np.random.Generator) -> Genotypes:
    """A SNP at every base, cycling through the cells, each with random carriers."""
    chromosomes, cycles = int(edges[-1]), rows // (len(edges) - 1)
    counts = rng.integers(edges[:-1], edges[1:], (cycles, len(edges) - 1))
    ranks = rng.permuted(np.tile(np.arange(chromosomes), (cycles, 1)), axis=1)
    carriers = ranks[:, None, :] < counts[:, :, None]
    return Genotypes(
        end=rows,
        positions=np.arange(rows),
        alleles=pack_bits(carriers.reshape(rows, chromosomes)),
        samples=Samples.numbered((1,) * chromosomes),
    )
