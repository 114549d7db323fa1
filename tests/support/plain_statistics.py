"""The statistics written plainly from their definitions, and small samples to try them on."""

from collections import Counter
from itertools import combinations, pairwise
from math import comb, lcm

import numpy as np
import scipy.stats

from shic import FeatureSet, Genotypes, Samples, Statistic

LENGTH = 10_000


def random_sample(seed, ploidies, snps, missing=0.0):
    """Mosaics of a few founders, so that haplotypes repeat and SNPs are linked."""
    rng = np.random.default_rng(seed)
    chromosomes = sum(ploidies)
    founders = rng.random((snps, 6)) < rng.random((snps, 1))
    halves = [founders[:, rng.choice(6, chromosomes, p=rng.dirichlet([1] * 6))] for _ in range(2)]
    matrix = np.vstack([halves[0][: snps // 2], halves[1][snps // 2 :]]).astype(np.int8)
    matrix[rng.random(matrix.shape) < 0.2 / (snps + 1)] ^= 1
    matrix[rng.random(matrix.shape) < missing] = -1
    positions = np.sort(rng.choice(LENGTH, snps, replace=False))
    return Genotypes.from_matrix(
        positions, matrix, LENGTH, Samples.numbered(tuple(ploidies))
    ).segregating()


def with_matrix(genotypes, matrix):
    return Genotypes.from_matrix(genotypes.positions, matrix, genotypes.end, genotypes.samples)


def feature_set(registry, names, window=LENGTH, subwindows=1):
    statistics = tuple(registry.get(Statistic, name) for name in names)
    return FeatureSet(statistics=statistics, window=window, subwindows=subwindows)


def dosages(genotypes):
    """On one scale for all ploidies, with -1 where any allele is missing."""
    matrix, samples = genotypes.matrix(), genotypes.samples
    top = lcm(*samples.ploidies.tolist())
    calls = [matrix[:, first:last] for first, last in pairwise(samples.offsets)]
    return np.transpose(
        [
            np.where((one < 0).any(axis=1), -1, one.sum(axis=1) * top // one.shape[1])
            for one in calls
        ]
    )


def garud(sizes):
    shares = np.array([*sorted(sizes, reverse=True), 0]) / sum(sizes)
    h1 = (shares**2).sum()
    return len(sizes), h1, h1 + 2 * shares[0] * shares[1], (h1 - shares[0] ** 2) / h1


def homozygosities(matrix):
    return garud(Counter(map(tuple, matrix.T)).values())


def homozygosities_with_gaps(matrix):
    rows = sorted(matrix.T, key=lambda row: (row < 0).sum())
    sequences, sizes = [], []
    for row in (row for row in rows if 2 * (row >= 0).sum() >= (rows[0] >= 0).sum()):
        fits = [((row == one) | (row < 0) | (one < 0)).all() for one in sequences]
        if any(fits):
            group = np.argmax(np.multiply(fits, sizes))
            sequences[group] = np.maximum(sequences[group], row)
            sizes[group] += 1
        else:
            sequences.append(row)
            sizes.append(1)
    return garud(sizes)


def linkage(matrix, undefined):
    r2 = np.full((len(matrix), len(matrix)), np.nan)
    for s, t in combinations(range(len(matrix)), 2):
        pair = matrix[[s, t]].astype(int)
        x, y = pair[:, (pair >= 0).all(axis=0)]
        variances = (len(x) * x @ x - x.sum() ** 2) * (len(y) * y @ y - y.sum() ** 2)
        r2[s, t] = (len(x) * x @ y - x.sum() * y.sum()) ** 2 / variances if variances else undefined

    def mean(*blocks):
        values = np.concatenate([block[~np.isnan(block)] for block in blocks])
        return values.mean() if len(values) else 0

    splits = [
        mean(r2[:left, :left], r2[left:, left:]) / across
        for left in range(3, len(matrix) - 2)
        if (across := mean(r2[:left, left:]))
    ]
    return mean(r2), max(splits, default=0)


def distance_moments(matrix):
    distances = [((a != b) & (a >= 0) & (b >= 0)).sum() for a, b in combinations(matrix.T, 2)]
    if len(set(distances)) < 2:
        return 0, 0, 0
    variance = np.var(distances, ddof=1) / LENGTH**2
    return variance, scipy.stats.skew(distances), scipy.stats.kurtosis(distances)


def ihh(genotypes):
    matrix, tracts = genotypes.matrix(), []
    for a, b in combinations(matrix.T, 2):
        differences = genotypes.positions[(a != b) & (a >= 0) & (b >= 0)]
        left, right = (
            differences[differences < LENGTH // 2],
            differences[differences >= LENGTH // 2],
        )
        tracts.append(right.min(initial=LENGTH) - left.max(initial=0))
    return np.mean(tracts) / LENGTH


def swept_spectrum(spectrum, product):
    """Nielsen et al.'s P(B) for B = 0 … n, given that the site is polymorphic."""
    n, escape = len(spectrum) - 1, 1 - np.exp(-product)

    def among(j, lineages):
        return spectrum @ scipy.stats.hypergeom.pmf(j, n, np.arange(n + 1), lineages)

    chances = escape**n * spectrum
    for b in range(n + 1):
        for k in range(n):
            m = b + 1 - n + k
            ancestor = (m * among(m, k + 1) + (k + 1 - b) * among(b, k + 1)) / (k + 1)
            chances[b] += comb(n, k) * escape**k * (1 - escape) ** (n - k) * ancestor
    return chances / chances[1:n].sum()
