"""SNP density and linkage disequilibrium, measured alike in real and simulated windows."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes, Samples
from shic.null_model.sampling import evenly
from shic.null_model.spectrum import Bins
from shic.null_model.tiling import Tiling

DISTANCE_EDGES = 2.0 ** np.arange(-8, 3)
"""In subwindows."""
LOCAL_DISTANCES = (DISTANCE_EDGES[:-1] >= 1 / 32) & (DISTANCE_EDGES[1:] <= 1)
"""The distance bins that describe one subwindow."""
_PAIRS_PER_SUBWINDOW = 300
_COMMON = 0.1
_MOST_CHROMOSOMES = 256
_TRIMMED = 0.15
_LEAST_LINKAGE = 0.015


@attrs.frozen(eq=False, slots=False)
class Summary:
    """Arrays start with windows by subwindows."""

    log_density: NDArray[np.float64]
    """Of SNPs per accessible base. NaN for a subwindow that is not usable."""
    r2_sums: NDArray[np.float64]
    """For each bin of distance, over pairs of common SNPs whose first is in the subwindow."""
    pairs: NDArray[np.float64]
    spectrum: NDArray[np.float64]
    """Of all windows together."""

    @classmethod
    def of(
        cls, windows: Iterable[Genotypes], tiling: Tiling, bins: Bins, rng: np.random.Generator
    ) -> Summary:
        rows = [
            (_log_density(one, tiling), *_r2(one, tiling, rng), bins.of_windows([one])[0])
            for one in windows
        ]
        density, sums, pairs, spectra = map(np.array, zip(*rows, strict=True))
        usable = ~np.isnan(density)[..., None]
        return cls(density, sums * usable, pairs * usable, spectra.sum(axis=0))

    @cached_property
    def log_linkage(self) -> NDArray[np.float64]:
        """Each subwindow's r² against the mean at the same distances. NaN with few pairs."""
        means = self.r2_sums.sum(axis=(0, 1)) / np.maximum(self.pairs.sum(axis=(0, 1)), 1)
        expected = self.pairs[..., LOCAL_DISTANCES] @ means[LOCAL_DISTANCES]
        ratios = self.r2_sums[..., LOCAL_DISTANCES].sum(axis=2) / np.maximum(expected, 1e-9)
        enough = self.pairs[..., LOCAL_DISTANCES].sum(axis=2) >= 10
        return np.where(enough, np.log(np.maximum(ratios, 0.01)), np.nan)

    def decay(self, windows: NDArray[np.int64] | slice = slice(None)) -> NDArray[np.float64]:
        """Mean r² by distance, without the subwindows of highest LD, which may hold sweeps."""
        linkage = np.nan_to_num(self.log_linkage[windows])
        usable = ~np.isnan(self.log_density[windows])
        kept = linkage <= (np.quantile(linkage[usable], 1 - _TRIMMED) if usable.any() else 0)
        pairs = self.pairs[windows][kept].sum(axis=0)
        sums = self.r2_sums[windows][kept].sum(axis=0)
        return np.where(pairs >= 20, sums / np.maximum(pairs, 1), np.nan)


def lacks_linkage(decay: NDArray[np.float64], samples: Samples) -> bool:
    """Whether even the nearest SNPs are hardly more alike than independent ones would be."""
    chance = 1 / (
        min(samples.chromosomes if samples.phased else len(samples), _MOST_CHROMOSOMES) - 1
    )
    nearest = decay[~np.isnan(decay)][:2]
    return len(nearest) > 0 and bool(nearest.mean() < chance + _LEAST_LINKAGE * (1 - chance))


def pairwise_differences(window: Genotypes) -> NDArray[np.float64]:
    """At each SNP, the chance that two called chromosomes differ."""
    counts, totals = window.allele_counts(), window.called_counts()
    return 2 * counts * (totals - counts) / (totals * (totals - 1))


def _log_density(window: Genotypes, tiling: Tiling) -> NDArray[np.float64]:
    edges = tiling.edges(window)
    sites = window.accessible_counts(edges)
    snps = np.diff(np.searchsorted(window.positions, edges))
    return np.where(tiling.is_usable(sites), np.log((snps + 0.5) / np.maximum(sites, 1)), np.nan)


def _r2(
    window: Genotypes, tiling: Tiling, rng: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Subwindows by distances: the sum of r² over random pairs of common SNPs, and their number."""
    shape = tiling.subwindows, len(DISTANCE_EDGES) - 1
    common = window.take(np.flatnonzero(window.minor_frequencies() >= _COMMON))
    if len(common) < 2:
        return np.zeros(shape), np.zeros(shape)
    places = (common.positions - window.start) / tiling.subwindow
    first = evenly(len(common) * 20, _PAIRS_PER_SUBWINDOW * tiling.subwindows) // 20
    nearest, furthest = np.log(DISTANCE_EDGES[[0, -1]])
    reaches = np.exp(rng.uniform(nearest, furthest, len(first)))
    second = np.minimum(np.searchsorted(places, places[first] + reaches), len(common) - 1)
    distances = np.searchsorted(DISTANCE_EDGES, places[second] - places[first]) - 1
    kept = (distances >= 0) & (distances < shape[1]) & (places[second] >= places[first] + reaches)
    first, second = first[kept], second[kept]
    cells = places[first].astype(np.int64) * shape[1] + distances[kept]
    scores = _standard_scores(common)
    r2 = np.einsum("ij,ij->i", scores[first], scores[second]) ** 2
    sums, pairs = (np.bincount(cells, weights, np.prod(shape)) for weights in (r2, None))
    return sums.reshape(shape).astype(np.float64), pairs.reshape(shape).astype(np.float64)


def _standard_scores(genotypes: Genotypes) -> NDArray[np.float32]:
    """Rows whose products are correlations: of haplotypes or, without phase, of individuals."""
    if genotypes.chromosomes > _MOST_CHROMOSOMES:
        offsets = genotypes.samples.offsets
        individuals = int(np.searchsorted(offsets, _MOST_CHROMOSOMES))
        genotypes = genotypes.of_individuals(evenly(len(offsets) - 1, individuals).tolist())
    samples = genotypes.samples
    copies = genotypes.matrix() if samples.phased else genotypes.dosages()
    known = (copies >= 0).astype(np.float32)
    values = copies * known
    if not samples.phased:
        values /= samples.ploidies.astype(np.float32)
    values -= known * (values.sum(axis=1) / np.maximum(known.sum(axis=1), 1))[:, None]
    values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-9)
    return values
