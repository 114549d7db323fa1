"""SweepFinder's model of the frequency spectrum beside a hard sweep (Nielsen et al. 2005)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import comb

from shic import Region
from shic_stats.kernels import Counts, Floats, sweep_search

MOST_CHROMOSOMES = 256
"""Larger samples are thinned to this, since the tables grow as the square of the sample."""
_UNAFFECTED = 12
_ALMOST_ZERO = 1e-7
_FITTING_ROUNDS = 30


def usable_snps(region: Region, most: int) -> tuple[Counts, Counts, Counts]:
    """Positions, derived counts and called counts, in a sample of at most `most` chromosomes."""
    positions, derived, called = region.positions, region.derived_counts, region.called_counts
    if region.chromosomes <= most:
        return positions, derived, called
    kept = np.minimum(called, most)
    derived = np.random.default_rng(0).hypergeometric(derived, called - derived, kept)
    varies = (derived > 0) & (derived < kept)
    return positions[varies], derived[varies], kept[varies]


def _subsampling(n: int, kept: Counts, derived: Counts) -> Floats:
    """The chance of each row's `derived` among `kept` chromosomes, from 0 … n among n."""
    copies, kept, derived = np.arange(n + 1), kept[:, None], derived[:, None]
    return comb(copies, derived) * comb(n - copies, kept - derived) / comb(n, kept)


def fit_spectrum(neutral: Sequence[Region]) -> Floats:
    """The share of SNPs with 0 … n derived copies, by expectation-maximisation.

    One further SNP, spread as at equilibrium, keeps every count possible.
    """
    n = min(neutral[0].chromosomes, MOST_CHROMOSOMES)
    snps = np.hstack([np.array(usable_snps(region, n)[1:]) for region in neutral])
    (derived, called), seen = np.unique(snps, axis=1, return_counts=True)
    chances = _subsampling(n, called, derived)
    visible = 1 - _subsampling(n, called, 0 * called) - _subsampling(n, called, called)
    prior = np.concatenate([[0], 1 / np.arange(1, n), [0]])
    spectrum = prior = prior / prior.sum()
    for _ in range(_FITTING_ROUNDS):
        explained = spectrum * (seen / (chances @ spectrum) @ chances)
        spectrum = (explained + prior) / (seen / (visible @ spectrum) @ visible + 1)
        spectrum /= spectrum.sum()
    return spectrum


def smaller_spectra(spectrum: Floats) -> list[Floats]:
    """The spectrum among 0, 1, … n lineages."""
    spectra = [spectrum]
    for size in range(len(spectrum) - 1, 0, -1):
        derived_share = np.arange(size + 1) / size
        larger = spectra[-1]
        spectra.append((larger * (1 - derived_share))[:-1] + (larger * derived_share)[1:])
    return spectra[::-1]


def log_ratios(spectra: Sequence[Floats], n: int, products: Floats) -> Floats:
    """ln(sweep / neutral) for 1 … n − 1 derived copies (rows), at each rate times distance."""
    after_escapes = np.zeros((n + 1, n + 1))
    after_escapes[n] = spectra[n]
    for escaped in range(n):
        # The lineages that did not escape share one ancestor, which is derived or ancestral.
        before, derived_share = spectra[escaped + 1], np.arange(escaped + 2) / (escaped + 1)
        after_escapes[escaped, : escaped + 1] += (before * (1 - derived_share))[:-1]
        after_escapes[escaped, n - escaped :] += (before * derived_share)[1:]
    escape, escapes = -np.expm1(-products - _ALMOST_ZERO), np.arange(n + 1)[:, None]
    chances = comb(n, escapes) * escape**escapes * (1 - escape) ** (n - escapes)
    swept, neutral = after_escapes[:, 1:n].T @ chances, spectra[n][1:n, None]
    ratios = np.maximum(swept / swept.sum(axis=0), np.finfo(float).tiny) / (neutral / neutral.sum())
    return np.where(products < _UNAFFECTED, np.log(ratios), 0)


class _Tables:
    """A row for each count in each sample size, filled when that size is first met."""

    def __init__(self, spectrum: Floats) -> None:
        self.spectra = smaller_spectra(spectrum)
        self.first_rows = np.full(len(spectrum), -1)
        self.table = np.zeros(sweep_search.ROW, np.float32)

    def offsets(self, derived: Counts, called: Counts) -> NDArray[np.int32]:
        for n in set(called[self.first_rows[called] < 0].tolist()):
            rows = log_ratios(self.spectra, n, sweep_search.tabulated_products())
            self.first_rows[n] = len(self.table) // sweep_search.ROW
            self.table = np.concatenate([self.table, rows.ravel()], dtype=np.float32)
        return ((self.first_rows[called] + derived - 1) * sweep_search.ROW).astype(np.int32)


@lru_cache(maxsize=4)
def _tables(spectrum: bytes) -> _Tables:
    return _Tables(np.frombuffer(spectrum))


def best_clr(region: Region, spectrum: Floats, positions: int) -> float:
    """Over positions from the first SNP to the last, which is SweepFinder's grid."""
    sites, derived, called = usable_snps(region, len(spectrum) - 1)
    if not len(sites):
        return 0.0
    tables = _tables(spectrum.tobytes())
    rows = tables.offsets(derived, called)
    points = ((sites - sites[0]) / max(sites[-1] - sites[0], 1)).astype(np.float32)
    return sweep_search.best_log_ratio(tables.table, rows, points, positions)
