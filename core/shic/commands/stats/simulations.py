"""Rows for the replicates of ms output."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path

import attrs
import numpy as np

from shic.commands.scan_options import StatsOptions
from shic.commands.stats.choosing import asked_statistics, suited_statistics
from shic.commands.stats.per_snp import snps_of_replicates
from shic.commands.stats.rows import Rows, feature_set, normalised
from shic.data.genotypes import Genotypes, Samples
from shic.data.intervals import Intervals
from shic.features.feature_set import FeatureSet, Values
from shic.files import ReadOptions, read_masks, read_ms
from shic.files.ms import announced, expected_replicates
from shic.plugins.registry import Registry
from shic.scenarios.priors import divisible_window
from shic.utils import limits
from shic.utils.errors import ShicError
from shic.utils.options import plain_settings
from shic.utils.runtime import Runtime

_READING_OPTIONS_FOR_MS = ("phase", "folded", "mask")
_MOST_IN_A_BATCH = 100
_WORDS_IN_A_BATCH = 2**20
_REPLICATES_TO_SIZE_BATCHES = 5


def of_simulations(
    path: Path, options: StatsOptions, registry: Registry, runtime: Runtime
) -> Iterator[Rows]:
    reading, unset = options.reading, plain_settings(ReadOptions())
    for key, value in plain_settings(reading).items():
        if key not in _READING_OPTIONS_FOR_MS and value != unset[key]:
            raise ShicError(f"'{key}' is for a VCF, and {path} is ms output. Leave it out.")
    length, phased = _length(path, options, runtime), reading.phase != "unphased"
    asked = asked_statistics(options, registry)
    statistics = suited_statistics(asked, [phased], not reading.folded, (), registry, runtime.tell)
    if options.per_snp:
        options = attrs.evolve(options, subwindows=1)
    features = feature_set(statistics, options, length)
    masks = _mask_pieces(reading, features)

    def replicates() -> Iterator[Genotypes]:
        for genotypes, mask in zip(read_ms(path, length), cycle(masks), strict=False):
            paired = _as_diploids(genotypes, phased, not reading.folded)
            yield paired if mask is None else paired.masked(mask)

    batches, total = _in_batches(replicates(), expected_replicates(path))
    if options.per_snp:
        yield from snps_of_replicates(batches, total, statistics, options, runtime)
        return
    features = features.with_backgrounds(map(features.region_of, replicates()))
    done = 0
    for raw in runtime.map(partial(_measure, features), batches, "Computing statistics", total):
        yield _replicate_rows(features, raw, done, options.raw)
        done += len(raw)


def _length(path: Path, options: StatsOptions, runtime: Runtime) -> int:
    """What the user gave, or else what the file's first line says."""
    stated = announced(path).length
    if options.length:
        if stated and stated != options.length:
            runtime.tell(f"Replicates span {options.length:,} bases, not the file's {stated:,}.")
        return options.length
    if not stated:
        return options.window
    # Simulators may be given a few sites as places to recombine, with many SNPs to each.
    snps = len(next(read_ms(path, limits.MAX_WINDOW)))
    if max(2 * snps, options.subwindows) <= stated <= limits.MAX_WINDOW:
        runtime.tell(f"Replicates span {stated:,} bases, as the file's first line says.")
        return divisible_window(stated, 1 if options.per_snp else options.subwindows, runtime.tell)
    runtime.tell(f"The file's {stated:,} sites are no length. Replicates span {options.window:,}.")
    return options.window


def _in_batches(
    replicates: Iterator[Genotypes], expected: int
) -> tuple[Iterator[list[Genotypes]], int]:
    """Batches of a few megabytes, and how many to expect."""
    first = list(islice(replicates, _REPLICATES_TO_SIZE_BATCHES))
    largest = max(one.alleles.size for one in first)
    size = min(_WORDS_IN_A_BATCH // (largest + 1) + 1, _MOST_IN_A_BATCH)
    remaining = chain(first, replicates)
    batches = iter(lambda: list(islice(remaining, size)), [])
    # Files joined end to end hold more than their first line says, and should get workers too.
    ahead = list(islice(batches, 2))
    return chain(ahead, batches), max(math.ceil(expected / size), len(ahead))


def _measure(features: FeatureSet, batch: list[Genotypes]) -> Values:
    return np.array([features.of_window(genotypes) for genotypes in batch])


def _replicate_rows(features: FeatureSet, raw: Values, first: int, as_raw: bool) -> Rows:
    numbers = first + np.arange(len(raw))
    if not as_raw:
        return Rows({"rep": numbers}, normalised(features, raw))
    places = {
        "rep": np.repeat(numbers, features.subwindows),
        "subwin": np.tile(np.arange(features.subwindows), len(raw)),
    }
    return Rows(places, {name: values.ravel() for name, values in features.by_value(raw).items()})


def _as_diploids(genotypes: Genotypes, phased: bool, polarised: bool) -> Genotypes:
    """Neighbouring chromosomes make an individual. Without phase, an odd last one is dropped."""
    pairs, odd = divmod(genotypes.chromosomes, 2)
    if not pairs:
        raise ShicError("The replicates have one chromosome, so nothing varies. Simulate more.")
    if odd and not phased:
        genotypes, odd = genotypes.of_individuals(range(2 * pairs)), 0
    samples = Samples.numbered((2,) * pairs + (1,) * odd, phased)
    return attrs.evolve(genotypes, samples=samples, polarised=polarised)


def _mask_pieces(reading: ReadOptions, features: FeatureSet) -> list[Intervals | None]:
    """Consecutive windows of the mask in which every subwindow is usable."""
    if not reading.mask:
        return [None]
    edges = features.subwindow_length * np.arange(features.subwindows + 1)
    pieces: list[Intervals | None] = [
        accessible.clip(start, start + features.window).shift(-start)
        for accessible in read_masks(reading.mask).values()
        for start in range(0, int(accessible.ends.max(initial=0)), features.window)
        if features.is_usable(accessible.counts(start + edges)).all()
    ]
    if not pieces:
        raise ShicError(
            f"No {features.window:,} bases of the mask have every subwindow accessible enough. "
            "Lower --min-accessible, or check the mask."
        )
    return pieces
