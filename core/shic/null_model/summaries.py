"""SNP density, LD and a method's statistics, measured alike in real and simulated windows."""

from __future__ import annotations

from collections.abc import Iterable

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes, Samples
from shic.features.feature_set import FeatureSet
from shic.null_model.sampling import evenly
from shic.null_model.spectrum import Bins

DISTANCE_EDGES = 2.0 ** np.arange(-8, 3)
"""In subwindows."""
_LOCAL_DISTANCES = (DISTANCE_EDGES[:-1] >= 1 / 32) & (DISTANCE_EDGES[1:] <= 1)
"""The distance bins that describe one subwindow."""
_PAIRS_PER_SUBWINDOW = 300
_PARTS = 8
_COMMON = 0.1
_MOST_CHROMOSOMES = 256
_TRIMMED = 0.15
_LEAST_LINKAGE = 0.015


@attrs.frozen(eq=False, slots=False)
class Summary:
    """Arrays start with windows by subwindows."""

    log_density: NDArray[np.float64]
    """Of SNPs per accessible base. NaN for a subwindow that is not usable."""
    log_diversity: NDArray[np.float64]
    roughness: NDArray[np.float64]
    """How much the density of SNPs jumps between neighbouring parts of the subwindow."""
    spectra: NDArray[np.float64]
    r2_sums: NDArray[np.float64]
    """For each bin of distance, over pairs of common SNPs whose first is in the subwindow."""
    pairs: NDArray[np.float64]
    values: NDArray[np.float64]
    """Of the layout's statistics."""

    @classmethod
    def of(
        cls, windows: Iterable[Genotypes], layout: FeatureSet, bins: Bins, rng: np.random.Generator
    ) -> Summary:
        rows = [
            (*_snp_counts(one, layout, bins), *_r2(one, layout, rng), layout.of_subwindows(one))
            for one in windows
        ]
        density, diversity, roughness, spectra, sums, pairs, values = map(
            np.array, zip(*rows, strict=True)
        )
        usable = ~np.isnan(density)[..., None]
        return cls(density, diversity, roughness, spectra, sums * usable, pairs * usable, values)

    @classmethod
    def joined(cls, parts: Iterable[Summary]) -> Summary:
        fields = (attrs.astuple(part, recurse=False) for part in parts)
        return cls(*map(np.concatenate, zip(*fields, strict=True)))

    def __len__(self) -> int:
        return len(self.log_density)

    @property
    def usable(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.log_density)

    @property
    def spectrum(self) -> NDArray[np.float64]:
        return self.spectra.sum(axis=(0, 1))

    @property
    def mean_r2(self) -> NDArray[np.float64]:
        return self.r2_sums.sum(axis=(0, 1)) / np.maximum(self.pairs.sum(axis=(0, 1)), 1)

    def log_linkage(self, mean_r2: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each subwindow's r² against the means at the same distances. 0 with few pairs."""
        expected = self.pairs[..., _LOCAL_DISTANCES] @ mean_r2[_LOCAL_DISTANCES]
        ratios = self.r2_sums[..., _LOCAL_DISTANCES].sum(axis=2) / np.maximum(expected, 1e-9)
        enough = self.pairs[..., _LOCAL_DISTANCES].sum(axis=2) >= 10
        return np.where(enough, np.log(np.maximum(ratios, 0.01)), 0)

    def decay(self) -> NDArray[np.float64]:
        """Mean r² by distance, without the subwindows of highest LD, which may hold sweeps."""
        linkage, usable = self.log_linkage(self.mean_r2), self.usable
        kept = linkage <= (np.quantile(linkage[usable], 1 - _TRIMMED) if usable.any() else 0)
        pairs, sums = self.pairs[kept].sum(axis=0), self.r2_sums[kept].sum(axis=0)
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


def _snp_counts(window: Genotypes, layout: FeatureSet, bins: Bins) -> list[NDArray[np.float64]]:
    """The log density, log diversity, roughness and spectrum of each subwindow."""
    count = layout.subwindows
    edges = window.start + np.arange(count * _PARTS + 1) * layout.window // (count * _PARTS)
    sites = window.accessible_counts(edges).reshape(count, _PARTS)
    snps = np.diff(np.searchsorted(window.positions, edges)).reshape(count, _PARTS)
    owners = (window.positions - window.start) // layout.subwindow_length
    differences = np.bincount(owners, pairwise_differences(window), count)
    all_sites, all_snps = np.maximum(sites.sum(axis=1), 1), snps.sum(axis=1) + 0.5
    jumps = np.diff(np.sqrt(snps) - np.sqrt(sites * (all_snps / all_sites)[:, None]))
    return [
        np.where(layout.is_usable(sites.sum(axis=1)), np.log(all_snps / all_sites), np.nan),
        np.log((differences + 1) / all_sites),
        np.log(np.mean(jumps**2, axis=1) + 0.1),
        bins.count(window.allele_counts(), window.called_counts(), owners, count),
    ]


def _r2(
    window: Genotypes, layout: FeatureSet, rng: np.random.Generator
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Subwindows by distances: the sum of r² over random pairs of common SNPs, and their number."""
    shape = layout.subwindows, len(DISTANCE_EDGES) - 1
    common = window.take(np.flatnonzero(window.minor_frequencies() >= _COMMON))
    if len(common) < 2:
        return np.zeros(shape), np.zeros(shape)
    places = (common.positions - window.start) / layout.subwindow_length
    first = evenly(len(common) * 20, _PAIRS_PER_SUBWINDOW * layout.subwindows) // 20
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
