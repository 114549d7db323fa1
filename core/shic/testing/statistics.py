"""The kit for statistics."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import attrs
import numpy as np

from shic.commands.stats.snp_scores import score_piece
from shic.data.genetic_map import GeneticMap
from shic.data.genotypes import Genotypes, Samples, pack_bits
from shic.data.intervals import Intervals
from shic.data.region import Region
from shic.features.feature_set import FeatureSet, Values
from shic.plugins.kinds import Statistic
from shic.plugins.registry import Registry
from shic.scenarios.imperfections import Imperfections
from shic.testing.rules import as_on_worker, case, require

_SUBWINDOWS, _SUBWINDOW = 11, 10_000
_WINDOW = _SUBWINDOWS * _SUBWINDOW
_FAR_ALONG = 3_000_000_000
_UNEVEN_MAP = GeneticMap(np.array([0.0, 50_000, _WINDOW]), np.array([0.0, 0.0, 0.002]))


def check_statistic(statistic: Statistic, registry: Registry) -> None:
    require(statistic.scope in ("subwindow", "window"), "`scope` is 'subwindow' or 'window'.")
    if statistic.unphased is not None:
        stand_in = registry.find(Statistic, statistic.unphased)
        require(not stand_in.needs_phase, f"its stand-in '{stand_in.name}' needs phase too.")
    features, typical = _features(statistic), _window()
    typical = _compared(typical, statistic)
    if statistic.needs_map:
        typical = attrs.evolve(typical, genetic_map=_UNEVEN_MAP)
    with case("on a typical window"):
        values = features.of_window(typical)
        require(np.nan_to_num(values).any(), "it gives only 0 or NaN.")
        _require_same(features.of_window(typical), values, "it gives other values a second time.")
        copied = as_on_worker(features).of_window(typical)
        _require_same(copied, values, "it gives other values once sent to a worker.")
        _check_input_is_kept(features, typical)
    with case("in a scan"):
        problem = "its values depend on where the window lies. Measure from `genotypes.start`."
        _require_same(_as_in_scan(features, typical), values, problem)
    for label, genotypes in _hard_windows(statistic):
        with case(label):
            _measured(_features(statistic, genotypes.chromosomes), genotypes)
    if not statistic.needs_phase:
        _check_ignores_phase(features)
    if not statistic.needs_ancestral:
        _check_ignores_polarity(features)
    if statistic.per_snp:
        with case("for each SNP"):
            _check_per_snp(statistic.for_snps(statistic.per_snp))


def _check_per_snp(statistic: Statistic) -> None:
    def scores(genotypes: Genotypes, *edges: int) -> Values:
        read, whole = _compared(genotypes, statistic).between, (0, _WINDOW)
        sent = as_on_worker([statistic])
        pieces = (score_piece(sent, read, piece, whole) for piece in pairwise((0, *edges, _WINDOW)))
        return np.concatenate([one.scores[0] for one in pieces])

    values = scores(_window())
    require(np.nan_to_num(values).any(), "it gives only 0 or NaN.")
    problem = "its scores depend on where the contig is cut. Read `region.window`, and set "
    _require_same(scores(_window(), 30_000, 30_001, 70_000), values, f"{problem}`is_enough_flank`.")
    for label, genotypes in _hard_windows(statistic):
        with case(label):
            scores(genotypes)


def _window(ploidies: tuple[int, ...] = (2,) * 20, snps: int = 600, seed: int = 0) -> Genotypes:
    """Clades of slowly changing orders give a neutral spectrum and linkage, with no simulator."""
    rng = np.random.default_rng(seed)
    samples = Samples.numbered(ploidies)
    chromosomes = samples.chromosomes
    drift = np.cumsum(rng.normal(size=(snps, chromosomes)), axis=0)
    places = 15 * rng.normal(size=chromosomes) + drift
    ranks = places.argsort(axis=1).argsort(axis=1) + rng.integers(chromosomes, size=(snps, 1))
    counts = (chromosomes ** rng.random((snps, 1))).astype(int)
    positions = np.sort(rng.choice(_WINDOW, snps, replace=False))
    return Genotypes.from_matrix(positions, ranks % chromosomes < counts, _WINDOW, samples)


def _compared(genotypes: Genotypes, statistic: Statistic) -> Genotypes:
    """With runs of its own individuals as any references that the statistic needs."""
    if not statistic.references:
        return genotypes
    count = len(genotypes.samples)
    runs = (range(k % count, count, 2) for k in range(statistic.references))
    return attrs.evolve(genotypes, populations=(genotypes, *map(genotypes.of_individuals, runs)))


def _damaged(genotypes: Genotypes, **imperfections: Any) -> Genotypes:
    ploidies = tuple(genotypes.samples.ploidies.tolist())
    settings = Imperfections(ploidies=ploidies, **imperfections)
    haploid = attrs.evolve(genotypes, samples=Samples.numbered((1,) * genotypes.chromosomes))
    return settings.draw(np.random.default_rng(1)).genotypes(haploid)


def _features(statistic: Statistic, chromosomes: int = 40) -> FeatureSet:
    features = FeatureSet(statistics=(statistic,), window=_WINDOW, subwindows=_SUBWINDOWS)
    neutral = (_compared(_window((1,) * chromosomes, seed=k), statistic) for k in range(1, 4))
    return features.with_backgrounds(map(features.region_of, neutral))


def _hard_windows(statistic: Statistic) -> Iterator[tuple[str, Genotypes]]:
    typical = _window()
    yield "on a window with no SNP", typical.take(slice(0))
    yield "on a window with one SNP", typical.take(slice(300, 301))
    yield "on a window with few SNPs", typical.take(slice(0, None, 30))
    yield "on SNPs that share a base", attrs.evolve(typical, positions=typical.positions & ~2047)
    yield "on two chromosomes", _window((2,))
    yield "on 130 chromosomes", _window((2,) * 65, snps=200)
    yield "on missing calls", _damaged(typical, missing_rate=0.3)
    yield "on a masked window", typical.masked(Intervals.of([0, 56_000], [33_000, _WINDOW]))
    yield "on a genetic map", attrs.evolve(typical, genetic_map=_UNEVEN_MAP)
    phased = statistic.needs_phase
    yield "on mixed ploidies", _damaged(_window((1, 2, 4, 2, 1) * 3), phased=phased)


def _as_in_scan(features: FeatureSet, genotypes: Genotypes) -> Values:
    """A scan measures subwindows one by one, at their places on the contig."""
    if (moved_map := genotypes.genetic_map) is not None:
        moved_map = attrs.evolve(moved_map, positions=moved_map.positions + _FAR_ALONG)
    moved = attrs.evolve(
        genotypes,
        genetic_map=moved_map,
        start=_FAR_ALONG,
        end=_FAR_ALONG + _WINDOW,
        positions=genotypes.positions + _FAR_ALONG,
    )
    moved = _compared(attrs.evolve(moved, populations=()), features.statistics[0])
    starts = range(moved.start, moved.end, _SUBWINDOW)
    local = [features.of_subwindow(moved.between(start, start + _SUBWINDOW)) for start in starts]
    return features.assemble(np.array([local]), features.of_surroundings(moved)[None])[0]


def _check_input_is_kept(features: FeatureSet, genotypes: Genotypes) -> None:
    (statistic,) = features.statistics
    whole = features.region_of(genotypes)
    part = Region(genotypes.between(0, _SUBWINDOW), _SUBWINDOW, whole)
    region = whole if statistic.scope == "window" else part
    arrays = (
        region.positions,
        region.genotypes.alleles,
        region.derived_counts,
        region.called_counts,
        region.frequencies,
    )
    before = [array.copy() for array in arrays]
    given = {"background": features.backgrounds[statistic.name]} if features.backgrounds else {}
    statistic.call(statistic.compute, region, **given)
    require(
        all(map(np.array_equal, arrays, before)),
        "it alters the region's arrays, which other statistics share. Work on a copy.",
    )


def _check_ignores_phase(features: FeatureSet) -> None:
    unphased = _damaged(_window(), phased=False)
    pairs = unphased.matrix().reshape(len(unphased), -1, 2)
    shuffled = np.random.default_rng(2).permuted(pairs, axis=2).reshape(len(unphased), -1)
    with case("on unphased data"):
        _require_same(
            _measured(features, attrs.evolve(unphased, alleles=pack_bits(shuffled))),
            _measured(features, unphased),
            "its values depend on the order of an individual's alleles. Set `needs_phase`.",
        )


def _check_ignores_polarity(features: FeatureSet) -> None:
    unpolarised = attrs.evolve(_window(), polarised=False)
    flips = np.random.default_rng(3).random((len(unpolarised), 1)) < 0.5
    flipped = attrs.evolve(unpolarised, alleles=pack_bits(unpolarised.matrix() ^ flips))
    with case("on unpolarised data"):
        _require_same(
            _measured(features, flipped),
            _measured(features, unpolarised),
            "its values depend on which allele is counted. Set `needs_ancestral`.",
        )


def _measured(features: FeatureSet, genotypes: Genotypes) -> Values:
    return features.of_window(_compared(genotypes, features.statistics[0]))


def _require_same(found: Values, expected: Values, problem: str) -> None:
    slack = 1e-6 * np.abs(np.nan_to_num(expected)).max()
    require(np.allclose(found, expected, rtol=1e-4, atol=slack, equal_nan=True), problem)
