"""Rows for the windows of a genome."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from shic.commands.scan_options import StatsOptions
from shic.commands.stats.choosing import asked_statistics, suited_statistics
from shic.commands.stats.per_snp import snps_of_genome
from shic.commands.stats.rows import Rows, feature_set, normalised, phases_of
from shic.features.feature_set import FeatureSet
from shic.features.tiling import Tiling, measure_contigs, tile_contigs
from shic.files import read_genome
from shic.plugins.registry import Registry
from shic.scenarios.priors import divisible_window
from shic.utils.errors import ShicError
from shic.utils.outputs import Table
from shic.utils.runtime import Runtime


def of_genome(options: StatsOptions, registry: Registry, runtime: Runtime) -> Iterator[Rows]:
    if options.length is not None:
        raise ShicError("--length is for ms output. For genotypes, give --window.")
    asked = asked_statistics(options, registry)
    window = divisible_window(options.window, options.subwindows, runtime.tell)
    with read_genome(options.source, options.reading, runtime) as genome:
        if options.per_snp:
            yield from snps_of_genome(genome, asked, options, registry, runtime)
            return
        statistics = suited_statistics(
            asked, phases_of(genome), genome.polarised, genome.references, registry, runtime.tell
        )
        features = feature_set(statistics, options, window)
        if len(genome.contigs[0].samples) == 1:
            features = _for_one_individual(features, runtime)
        contigs = tile_contigs(genome.contigs, features, genome.has_mask)
        features = features.with_backgrounds(
            features.region_of(tiled.genotypes(start, start + features.window))
            for tiled in contigs
            for start in tiled.starts[:: features.subwindows].tolist()
        )
        tiling = measure_contigs(contigs, features, runtime)
    yield from _each_subwindow(tiling) if options.raw else _whole_windows(tiling, runtime)


def _for_one_individual(features: FeatureSet, runtime: Runtime) -> FeatureSet:
    """Its two chromosomes differ at every SNP, so all that they tell is the number of SNPs."""
    kept = [
        one
        for one in features.statistics
        if one.references or (one.site_power == 1 and not one.values)
    ]
    if not kept:
        raise ShicError(
            "A single individual shows only its heterozygosity, which none of these statistics "
            "measures. Give more samples, or a statistic that is a sum over sites."
        )
    if dropped := [one.name for one in features.statistics if one not in kept]:
        runtime.warn(
            "single_individual",
            f"A single individual shows only its heterozygosity. Left out: {', '.join(dropped)}.",
        )
    return features.only(kept)


def _places(tiling: Tiling) -> Table:
    return {"chrom": tiling.chroms, "start": tiling.starts, "end": tiling.ends}


def _chosen(table: Table, rows: NDArray[np.int64]) -> Table:
    return {name: column[rows] for name, column in table.items()}


def _each_subwindow(tiling: Tiling) -> Iterator[Rows]:
    features, places = tiling.features, {**_places(tiling), "accessible": tiling.accessible}
    for rows in tiling.blocks():
        by_window, centre = features.by_value(tiling.raw_features(rows)), features.subwindows // 2
        values = {name: one[:, centre].copy() for name, one in by_window.items()}
        yield Rows(_chosen(places, rows), values)


def _whole_windows(tiling: Tiling, runtime: Runtime) -> Iterator[Rows]:
    features, left_out = tiling.features, 0
    first = tiling.starts - features.flank_length
    places = {**_places(tiling), "window_start": first, "window_end": first + features.window}
    for rows in tiling.blocks():
        raw = tiling.raw_features(rows)
        around = tiling.neighbours(rows)
        whole = ((around >= 0) & features.is_usable(tiling.accessible)[around]).all(axis=1)
        left_out += int((~whole).sum())
        if whole.any():
            yield Rows(_chosen(places, rows[whole]), normalised(features, raw[whole]))
    why = "reach past the data, or hold a subwindow with too few accessible sites"
    if left_out == len(tiling):
        raise ShicError(
            f"All windows of {features.window:,} bases {why}. Give a smaller --window, or --raw "
            "for each subwindow's own values."
        )
    runtime.tell(f"Left out {left_out:,} of {len(tiling):,} windows, which {why}.")
