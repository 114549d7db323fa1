"""The composite likelihood: every site is an independent Gaussian draw, given its distance."""

from __future__ import annotations

import math
from collections.abc import Callable

import attrs
import numpy as np

from shic import kernel
from shic_introgression.arrays import Counts, Floats, Indices
from shic_introgression.model.partitions import PartitionedSites, Partitions

_MATRIX_VALUES_AT_ONCE = 400_000
"""Small enough for the arrays to stay in the processor's cache."""


@attrs.frozen(eq=False)
class SiteGroups:
    """Sites pooled by distance bin and by which partitions have calls. Groups go by distance."""

    distances: Floats
    """Of each occupied bin, in Morgans."""
    bins: Indices
    """Each group's index into `distances`."""
    sites: Indices
    inverse_sizes: Floats
    """Groups by partitions: the mean of 1/n over the sites, or 0 where there are no calls."""
    scatter: Floats
    """Groups by partitions by partitions: the sum of z zᵀ/k, in the lower triangle."""
    constant: float
    """The part of the log-likelihood that no parameter changes."""


def group_sites(data: PartitionedSites, edges: Floats, at_midpoints: bool) -> SiteGroups:
    """Bins are closed on the right. Their distance is their midpoint, or their sites' mean."""
    means, patterns = _site_means(data.counts, data.sizes)
    bins = np.searchsorted(edges, data.distances) - 1
    used = np.flatnonzero((bins < len(edges) - 1) & (means > 0) & (means < 1))
    used = used[np.lexsort((patterns[used], bins[used]))]
    bins = bins[used]
    opens_bin = np.diff(bins, prepend=-1) != 0
    opens_group = opens_bin | (patterns[used] != np.roll(patterns[used], 1))
    bounds = np.append(np.flatnonzero(opens_group), len(used))
    inverse_sizes, scatter = _pool(data.counts, data.sizes, means, used, bounds)
    ranks = np.cumsum(opens_bin) - 1
    if at_midpoints:
        distances = ((edges[1:] + edges[:-1]) / 2)[bins[opens_bin]]
    else:
        distances = np.bincount(ranks, data.distances[used]) / np.bincount(ranks)
    sites = np.diff(bounds)
    observed = np.repeat((inverse_sizes > 0).sum(axis=1), sites)
    variances = 2 * np.pi * means[used] * (1 - means[used])
    # log(observed) turns the density of differences into that of deviations from the mean.
    constant = np.sum(np.log(observed) - (observed - 1) * np.log(variances) / 2)
    return SiteGroups(distances, ranks[opens_group], sites, inverse_sizes, scatter, float(constant))


def log_likelihoods(
    groups: SiteGroups,
    partitions: Partitions,
    coancestry: Callable[[Floats], Floats],
    cells: int,
    distinct_sampling: bool,
) -> Floats:
    """For each cell of `coancestry(distances)`. NaN if a covariance is not positive definite."""
    total = np.full(cells, groups.constant)
    lineages = 2 * len(partitions.frequencies) + 2
    step = max(1, _MATRIX_VALUES_AT_ONCE // (lineages**2 * cells))
    for start in range(0, len(groups.distances), step):
        chosen = slice(*np.searchsorted(groups.bins, (start, start + step)))
        total -= 0.5 * _deviances(
            coancestry(groups.distances[start : start + step]),
            partitions.lineages,
            partitions.lacking_shares,
            groups.bins[chosen] - start,
            groups.sites[chosen],
            groups.inverse_sizes[chosen],
            groups.scatter[chosen],
            float(distinct_sampling),
        )
    return total


def partition_coancestry(matrix: Floats, partitions: Partitions) -> Floats:
    """From lineages to the observed partitions, on the first two axes."""
    rows = np.zeros((len(partitions.members), len(matrix)))
    for side, weights in enumerate((1 - partitions.lacking_shares, partitions.lacking_shares)):
        rows[np.arange(len(rows)), partitions.lineages[:, side]] += weights
    return np.einsum("ia,jb,ab...->ij...", rows, rows, matrix, optimize=True)


@kernel
def _site_means(counts: Counts, sizes: Counts) -> tuple[Floats, np.ndarray]:
    """Each site's mean frequency over partitions with calls, and a hash of which those are."""
    means = np.zeros(len(counts))
    patterns = np.zeros(len(counts), np.int64)
    for site in range(len(counts)):
        total, observed, pattern = 0.0, 0, 0
        for part in range(counts.shape[1]):
            called = sizes[site, part] > 0
            pattern = 3 * pattern + called
            if called:
                total += counts[site, part] / sizes[site, part]
                observed += 1
        means[site] = total / observed if observed > 1 else 0.0
        patterns[site] = pattern
    return means, patterns


@kernel
def _pool(
    counts: Counts,
    sizes: Counts,
    means: Floats,
    order: Indices,
    bounds: Indices,
) -> tuple[Floats, Floats]:
    parts = counts.shape[1]
    inverse_sizes = np.zeros((len(bounds) - 1, parts))
    scatter = np.zeros((len(bounds) - 1, parts, parts))
    deviations = np.zeros(parts)
    for group in range(len(bounds) - 1):
        weight = 1 / (bounds[group + 1] - bounds[group])
        for rank in range(bounds[group], bounds[group + 1]):
            site = order[rank]
            scale = 1 / math.sqrt(means[site] * (1 - means[site]))
            for i in range(parts):
                inverse = 1 / sizes[site, i] if sizes[site, i] else 0.0
                inverse_sizes[group, i] += weight * inverse
                deviation = deviations[i] = (counts[site, i] * inverse - means[site]) * scale
                for j in range(i + 1):
                    scatter[group, i, j] += deviation * deviations[j]
    return inverse_sizes, scatter


@kernel
def _deviances(
    matrix: Floats,
    lineages: Indices,
    lacking_shares: Floats,
    bins: Indices,
    sites: Indices,
    inverse_sizes: Floats,
    scatter: Floats,
    distinct: float,
) -> Floats:
    """Sums n ln det Σ + tr(Σ⁻¹ S) over groups. Cells are the inner loop, so that it vectorises."""
    parts, cells = len(lineages), matrix.shape[3]
    total = np.zeros(cells)
    covariance, spread = np.empty((parts, parts, cells)), np.empty((parts, parts, cells))
    observed = np.empty(parts, np.int64)
    for group in range(len(bins)):
        size = 0
        for part in range(parts):
            if inverse_sizes[group, part] > 0:
                observed[size] = part
                size += 1
        for i in range(size):
            one = observed[i]
            for j in range(i + 1):
                other = observed[j]
                _mix(matrix, bins[group], lineages, lacking_shares, one, other, covariance[i, j])
                for cell in range(cells):
                    spread[i, j, cell] = scatter[group, one, other]
            for cell in range(cells):
                sampling = 1 - distinct * covariance[i, i, cell]
                covariance[i, i, cell] += sampling * inverse_sizes[group, one]
        _add_deviance(covariance, spread, size, sites[group], total)
    return total


@kernel
def _mix(
    matrix: Floats,
    distance: int,
    lineages: Indices,
    lacking_shares: Floats,
    one: int,
    other: int,
    result: Floats,
) -> None:
    """The coancestry of two partitions, each a mixture of lineages on B and on b."""
    for cell in range(len(result)):
        result[cell] = 0.0
    for side in range(2):
        for other_side in range(2):
            weight = lacking_shares[one] if side else 1 - lacking_shares[one]
            weight *= lacking_shares[other] if other_side else 1 - lacking_shares[other]
            if weight > 0:
                values = matrix[lineages[one, side], lineages[other, other_side], distance]
                for cell in range(len(result)):
                    result[cell] += weight * values[cell]


@kernel(fastmath={"contract"})
def _add_deviance(covariance: Floats, spread: Floats, size: int, sites: int, total: Floats) -> None:
    """Gaussian elimination on Σ, with the same row and column operations on S.

    The first step subtracts partition 0 from the others, which removes the unknown mean.
    """
    cells = len(total)
    factors, determinant = np.ones((size, cells)), np.ones(cells)
    covariance_left, spread_left = np.empty(cells), np.empty(cells)
    for pivot in range(size):
        variance, variation = covariance[pivot, pivot], spread[pivot, pivot]
        if pivot:
            for cell in range(cells):
                determinant[cell] *= variance[cell] if variance[cell] > 0 else np.nan
                total[cell] += variation[cell] / variance[cell]
        for i in range(pivot + 1, size):
            if pivot:
                for cell in range(cells):
                    factors[i, cell] = covariance[i, pivot, cell] / variance[cell]
            own = factors[i]
            for cell in range(cells):
                covariance_left[cell] = covariance[i, pivot, cell] - own[cell] * variance[cell]
                spread_left[cell] = spread[i, pivot, cell] - own[cell] * variation[cell]
            for j in range(pivot + 1, i + 1):
                other = factors[j]
                _subtract(covariance[i, j], own, covariance[j, pivot], other, covariance_left)
                _subtract(spread[i, j], own, spread[j, pivot], other, spread_left)
    for cell in range(cells):
        total[cell] += sites * math.log(determinant[cell])


@kernel(fastmath={"contract"}, inline="always")
def _subtract(target: Floats, own: Floats, column: Floats, other: Floats, left: Floats) -> None:
    for cell in range(len(target)):
        target[cell] -= own[cell] * column[cell] + other[cell] * left[cell]
