"""Templates cut from real windows: their masks, maps and missing calls."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes
from shic.null_model.sampling import evenly, thinned
from shic.scenarios.templates import FULLY_ACCESSIBLE, Templates

_TILES_PER_SUBWINDOW, _MOST_TILES = 24, 440
_MOST_MISSING_VALUES = 300_000
_MOST_CALLS_READ = 1_000_000
_SITE_LEVELS = 8
_SLOWEST_RATE = 1e-3


def cut_templates(
    windows: Sequence[Genotypes],
    subwindows: int,
    map_rate: float | None,
    inbreeding: NDArray[np.float64] | None,
) -> Templates:
    length = windows[0].end - windows[0].start
    per_subwindow = min(_TILES_PER_SUBWINDOW, _MOST_TILES // subwindows, length // subwindows)
    tiles = subwindows * max(per_subwindow, 1)
    edges = np.arange(tiles + 1) * length // tiles
    missing, site_effects = _missing_calls(windows, subwindows)
    return Templates(
        window=length,
        accessible=_accessible_shares(windows, edges),
        recombination=None if map_rate is None else _relative_rates(windows, edges, map_rate),
        map_rate=map_rate or 1.0,
        missing=missing,
        site_effects=site_effects,
        inbreeding=inbreeding,
    )


def missing_share(windows: Sequence[Genotypes]) -> float:
    called = sum(int(window.called_counts().sum()) for window in windows)
    return 1 - called / max(sum(len(window) * window.chromosomes for window in windows), 1)


def _accessible_shares(
    windows: Sequence[Genotypes], edges: NDArray[np.int64]
) -> NDArray[np.uint8] | None:
    sites = np.array([window.accessible_counts(window.start + edges) for window in windows])
    shares = np.ceil(FULLY_ACCESSIBLE * sites / np.diff(edges)).astype(np.uint8)
    return None if (shares == FULLY_ACCESSIBLE).all() else shares


def _relative_rates(
    windows: Sequence[Genotypes], edges: NDArray[np.int64], map_rate: float
) -> NDArray[np.float16]:
    rates = np.ones((len(windows), len(edges) - 1))
    for row, window in zip(rates, windows, strict=True):
        if window.genetic_map is not None:
            row[:] = np.diff(window.genetic_map.at(window.start + edges)) / np.diff(edges)
            row /= map_rate
    return np.clip(rates, _SLOWEST_RATE, np.finfo(np.float16).max).astype(np.float16)


def _missing_calls(
    windows: Sequence[Genotypes], subwindows: int
) -> tuple[NDArray[np.float16] | None, NDArray[np.float64]]:
    """Each individual's rate in each subwindow, and how sites differ beyond chance."""
    if not missing_share(windows):
        return None, np.zeros(1)
    individuals = len(windows[0].samples)
    windows = thinned(windows, max(_MOST_MISSING_VALUES // (subwindows * individuals), 1))
    lacking = np.zeros((len(windows), subwindows, individuals))
    snps = np.zeros((*lacking.shape[:2], 1))
    excesses, chance = [], []
    for row, window in enumerate(windows):
        edges = np.linspace(window.start, window.end, subwindows + 1)[1:-1]
        sample = window.take(evenly(len(window), _MOST_CALLS_READ // individuals + subwindows))
        parts = np.split(sample.dosages() < 0, np.searchsorted(sample.positions, edges))
        for subwindow, part in enumerate(parts):
            lacking[row, subwindow], snps[row, subwindow] = part.sum(axis=0), len(part)
            rates = lacking[row, subwindow] / max(len(part), 1)
            if variance := float(rates @ (1 - rates)):
                excesses.append(part.sum(axis=1) - rates.sum())
                chance.append(np.full(len(part), variance))
    return _shrunk(lacking, snps).astype(np.float16), _site_effects(excesses, chance)


def _shrunk(lacking: NDArray[np.float64], snps: NDArray[np.float64]) -> NDArray[np.float64]:
    """Local rates, drawn toward each individual's own as far as their spread is noise."""
    usual = lacking.sum(axis=(0, 1)) / max(snps.sum(), 1)
    squares = np.sum((lacking - snps * usual) ** 2)
    binomial = np.sum(usual * (1 - usual))
    pairs = max(float(np.sum(snps * (snps - 1)) * binomial), 1e-9)
    correlation = np.clip((squares - snps.sum() * binomial) / pairs, 1e-6, 0.999)
    prior_snps = 1 / correlation - 1
    return (lacking + prior_snps * usual) / (snps + prior_snps)


def _site_effects(
    excesses: list[NDArray[np.float64]], chance: list[NDArray[np.float64]]
) -> NDArray[np.float64]:
    """Levels with the shape of the sites' excess of missing calls, and its variance past chance."""
    if sum(map(len, excesses)) < 10 * _SITE_LEVELS:
        return np.zeros(1)
    excess, variance = np.concatenate(excesses), np.concatenate(chance)
    wanted = (excess @ excess - variance.sum()) / (variance @ variance)
    groups = np.array_split(np.sort(excess / variance), _SITE_LEVELS)
    levels = np.array([group.mean() for group in groups])
    levels -= levels.mean()
    if wanted <= 0 or not levels.any():
        return np.zeros(1)
    # A level below -1 would be a negative rate.
    return levels * min(np.sqrt(wanted) / levels.std(), -1 / levels.min())
