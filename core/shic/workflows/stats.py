"""Statistics of ms output or of a VCF, as a table."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from shic.base.errors import ShicError
from shic.base.options import plain_settings
from shic.base.outputs import Table, staged_file, write_table
from shic.base.runtime import Runtime
from shic.calls.tiling import Tiling, measure_contigs, tile_contigs
from shic.components.defaults import DEFAULTS
from shic.components.kinds import Classifier, Statistic
from shic.components.registry import Registry
from shic.data.genotypes import Genotypes, Samples
from shic.data.intervals import Intervals
from shic.data.priors import check_layout, divisible_window
from shic.files import ReadOptions, is_ms_file, read_genome, read_masks, read_ms, write_fvec
from shic.pipeline.features import FeatureSet, Values, is_complete
from shic.pipeline.method import statistics_for_data
from shic.workflows.common import split_options, warn_of_broken_plugins
from shic.workflows.scan_options import StatsOptions

_DIGITS = 15
_READING_OPTIONS_FOR_MS = ("phase", "folded", "mask")


def stats(source: str | Path, output: str | Path | None = None, **options: Any) -> Table:
    """Compute statistics, and write them to `output` if given. Keywords are `shic stats`'s."""
    chosen, common = split_options({"source": source, **options}, StatsOptions)
    as_fvec = output is not None and Path(output).suffix.lower() == ".fvec"
    if as_fvec and chosen.raw:
        raise ShicError("A .fvec file holds normalised features. Write raw values to a .tsv file.")
    if output is not None and Path(output).resolve() == chosen.source.resolve():
        raise ShicError("The output would replace the input. Give it another name.")
    registry = Registry(common.plugin)
    compute = _of_simulations if is_ms_file(chosen.source) else _of_genome
    with Runtime(common) as runtime:
        warn_of_broken_plugins(registry, runtime)
        places, values = compute(chosen, registry, runtime)
    table = {name: places[name] for name in places if not name.startswith("window_")} | values
    if output is not None:
        with staged_file(Path(output)) as path:
            if as_fvec:
                matrix = np.column_stack(list(values.values()))
                write_fvec(path, list(values), matrix, places if "chrom" in places else None)
            else:
                write_table(path, table, _DIGITS)
    return table


def _feature_set(
    options: StatsOptions,
    window: int,
    phased: bool,
    polarised: bool,
    registry: Registry,
    runtime: Runtime,
) -> FeatureSet:
    check_layout(window, options.subwindows)
    names = options.statistics or registry.find(Classifier, DEFAULTS["statistics_from"]).statistics
    asked = [registry.get(Statistic, name) for name in names]
    statistics = statistics_for_data(asked, phased, polarised, registry, runtime.tell)
    if not statistics:
        raise ShicError("None of these statistics suits the data. `shic plugins` lists others.")
    return FeatureSet(
        statistics=statistics,
        window=window,
        subwindows=options.subwindows,
        min_accessible=options.min_accessible,
    )


def _of_genome(
    options: StatsOptions, registry: Registry, runtime: Runtime
) -> tuple[dict[str, Any], dict[str, Any]]:
    if options.length is not None:
        raise ShicError("'length' is for ms output. For a VCF, give 'window'.")
    window = divisible_window(options.window, options.subwindows, runtime.tell)
    with read_genome(options.source, options.reading, runtime) as genome:
        phased = all(contig.samples.phased for contig in genome.contigs)
        features = _feature_set(options, window, phased, genome.polarised, registry, runtime)
        contigs = tile_contigs(genome.contigs, features, genome.has_mask)
        features = features.with_backgrounds(
            features.region_of(tiled.genotypes(start, start + features.window))
            for tiled in contigs
            for start in tiled.starts[:: features.subwindows].tolist()
        )
        tiling = measure_contigs(contigs, features, runtime)
    raw = np.concatenate([tiling.raw_features(rows) for rows in tiling.blocks()])
    places = {"chrom": tiling.chroms, "start": tiling.starts, "end": tiling.ends}
    if options.raw:
        centre = features.subwindows // 2
        values = {name: by_window[:, centre] for name, by_window in features.by_value(raw).items()}
        return places | {"accessible": tiling.accessible}, values
    return _whole_windows(places, tiling, raw, runtime)


def _whole_windows(
    places: Table, tiling: Tiling, raw: Values, runtime: Runtime
) -> tuple[dict[str, Any], dict[str, Any]]:
    features, whole = tiling.features, is_complete(raw)
    why = "reach past the data, or hold a subwindow with too few accessible sites"
    if not whole.any():
        raise ShicError(
            f"All windows of {features.window:,} bases {why}. Give a smaller --window, or --raw "
            "for each subwindow's own values."
        )
    runtime.tell(f"Left out {(~whole).sum():,} of {len(whole):,} windows, which {why}.")
    first = tiling.starts - features.flank_length
    places = {**places, "window_start": first, "window_end": first + features.window}
    values = dict(zip(features.columns, features.normalised(raw[whole]).T, strict=True))
    return {name: column[whole] for name, column in places.items()}, values


def _of_simulations(
    options: StatsOptions, registry: Registry, runtime: Runtime
) -> tuple[dict[str, Any], dict[str, Any]]:
    reading, unset = options.reading, plain_settings(ReadOptions())
    for key, value in plain_settings(reading).items():
        if key not in _READING_OPTIONS_FOR_MS and value != unset[key]:
            raise ShicError(
                f"'{key}' is for a VCF, and {options.source} is ms output. Leave it out."
            )
    length, phased = options.length or options.window, reading.phase != "unphased"
    features = _feature_set(options, length, phased, not reading.folded, registry, runtime)

    def replicates() -> Iterator[Genotypes]:
        masks = cycle(_mask_pieces(reading, features))
        for genotypes, mask in zip(read_ms(options.source, length), masks, strict=False):
            paired = _as_diploids(genotypes, phased, not reading.folded)
            yield paired if mask is None else paired.masked(mask)

    features = features.with_backgrounds(map(features.region_of, replicates()))
    # Reading ms text takes most of the time, so workers would only add copying.
    raw = np.array([features.of_window(genotypes) for genotypes in replicates()])
    numbers = np.arange(len(raw))
    if not options.raw:
        return {"rep": numbers}, dict(
            zip(features.columns, features.normalised(raw).T, strict=True)
        )
    places = {
        "rep": np.repeat(numbers, features.subwindows),
        "subwin": np.tile(np.arange(features.subwindows), len(raw)),
    }
    return places, {name: values.ravel() for name, values in features.by_value(raw).items()}


def _as_diploids(genotypes: Genotypes, phased: bool, polarised: bool) -> Genotypes:
    """Neighbouring chromosomes make an individual. Without phase, an odd last one is dropped."""
    pairs, odd = divmod(genotypes.chromosomes, 2)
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
