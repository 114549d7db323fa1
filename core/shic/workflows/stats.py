"""Statistics of ms output or of a VCF, as a table."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.base.errors import ShicError
from shic.base.options import plain_settings
from shic.base.outputs import Table, staged_file, table_rows, write_rows
from shic.base.runtime import Runtime
from shic.calls.tiling import Tiling, measure_contigs, tile_contigs
from shic.components.defaults import DEFAULTS
from shic.components.kinds import Classifier, Statistic
from shic.components.registry import Registry
from shic.data.genotypes import Genotypes, Samples
from shic.data.intervals import Intervals
from shic.data.priors import check_layout, divisible_window
from shic.files import ReadOptions, read_genome, read_masks, read_ms
from shic.files.fvec import FVEC_DIGITS, fvec_table
from shic.files.ms import expected_replicates, is_ms_file
from shic.pipeline.features import FeatureSet, Values, is_complete
from shic.pipeline.method import statistics_for_data
from shic.workflows.common import split_options, warn_of_broken_plugins
from shic.workflows.scan_options import StatsOptions

_DIGITS = 15
_READING_OPTIONS_FOR_MS = ("phase", "folded", "mask")
_MOST_IN_A_BATCH = 100
_WORDS_IN_A_BATCH = 2**20
_REPLICATES_TO_SIZE_BATCHES = 5


class _Rows(NamedTuple):
    """Consecutive rows of the table."""

    places: Table
    values: Table

    def plain(self) -> Table:
        shown = {name: one for name, one in self.places.items() if not name.startswith("window_")}
        return {**shown, **self.values}

    def as_fvec(self) -> Table:
        matrix = np.column_stack(list(self.values.values()))
        return fvec_table(
            list(self.values), matrix, self.places if "chrom" in self.places else None
        )


def stats(source: str | Path, output: str | Path | None = None, **options: Any) -> Table:
    """Compute statistics, and write them to `output` if given. Keywords are `shic stats`'s."""
    blocks = list(_computed(source, output, options))
    if output is not None:
        _write(Path(output), blocks)
    tables = [block.plain() for block in blocks]
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def write_stats(source: str | Path, output: str | Path, **options: Any) -> None:
    """As `stats`, but it keeps no table, so that memory does not grow with the rows."""
    with closing(_computed(source, output, options)) as blocks:
        _write(Path(output), blocks)


def _is_fvec(output: Path) -> bool:
    return output.suffix.lower() == ".fvec"


def _check_output(output: Path, options: StatsOptions) -> None:
    if _is_fvec(output) and options.raw:
        raise ShicError("A .fvec file holds normalised features. Write raw values to a .tsv file.")
    if output.resolve() == options.source.resolve():
        raise ShicError("The output would replace the input. Give it another name.")
    if output.is_dir():
        raise ShicError(f"{output} is a folder. Name the table to write, such as stats.tsv.")


def _write(output: Path, blocks: Iterable[_Rows]) -> None:
    layout, digits = (_Rows.as_fvec, FVEC_DIGITS) if _is_fvec(output) else (_Rows.plain, _DIGITS)
    tables = map(layout, blocks)
    first = table_rows(next(tables))
    without_headers = (row for table in tables for row in islice(table_rows(table), 1, None))
    with staged_file(output) as path:
        write_rows(path, chain(first, without_headers), digits)


def _computed(
    source: str | Path, output: str | Path | None, keywords: dict[str, Any]
) -> Generator[_Rows]:
    options, common = split_options({"source": source, **keywords}, StatsOptions)
    if output is not None:
        _check_output(Path(output), options)
    registry = Registry(common.plugin)
    compute = _of_simulations if is_ms_file(options.source) else _of_genome
    with Runtime(common) as runtime:
        warn_of_broken_plugins(registry, runtime)
        yield from compute(options, registry, runtime)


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


def _of_genome(options: StatsOptions, registry: Registry, runtime: Runtime) -> Iterator[_Rows]:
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
    return _each_subwindow(tiling) if options.raw else _whole_windows(tiling, runtime)


def _places(tiling: Tiling) -> Table:
    return {"chrom": tiling.chroms, "start": tiling.starts, "end": tiling.ends}


def _chosen(table: Table, rows: NDArray[np.int64]) -> Table:
    return {name: column[rows] for name, column in table.items()}


def _each_subwindow(tiling: Tiling) -> Iterator[_Rows]:
    features, places = tiling.features, {**_places(tiling), "accessible": tiling.accessible}
    for rows in tiling.blocks():
        by_window, centre = features.by_value(tiling.raw_features(rows)), features.subwindows // 2
        values = {name: one[:, centre].copy() for name, one in by_window.items()}
        yield _Rows(_chosen(places, rows), values)


def _whole_windows(tiling: Tiling, runtime: Runtime) -> Iterator[_Rows]:
    features, left_out = tiling.features, 0
    first = tiling.starts - features.flank_length
    places = {**_places(tiling), "window_start": first, "window_end": first + features.window}
    for rows in tiling.blocks():
        raw = tiling.raw_features(rows)
        whole = is_complete(raw)
        left_out += (~whole).sum()
        if whole.any():
            yield _Rows(_chosen(places, rows[whole]), _normalised(features, raw[whole]))
    why = "reach past the data, or hold a subwindow with too few accessible sites"
    if left_out == len(tiling):
        raise ShicError(
            f"All windows of {features.window:,} bases {why}. Give a smaller --window, or --raw "
            "for each subwindow's own values."
        )
    runtime.tell(f"Left out {left_out:,} of {len(tiling):,} windows, which {why}.")


def _normalised(features: FeatureSet, raw: Values) -> Table:
    return dict(zip(features.columns, features.normalised(raw).T, strict=True))


def _of_simulations(options: StatsOptions, registry: Registry, runtime: Runtime) -> Iterator[_Rows]:
    reading, unset = options.reading, plain_settings(ReadOptions())
    for key, value in plain_settings(reading).items():
        if key not in _READING_OPTIONS_FOR_MS and value != unset[key]:
            raise ShicError(
                f"'{key}' is for a VCF, and {options.source} is ms output. Leave it out."
            )
    length, phased = options.length or options.window, reading.phase != "unphased"
    features = _feature_set(options, length, phased, not reading.folded, registry, runtime)
    masks = _mask_pieces(reading, features)

    def replicates() -> Iterator[Genotypes]:
        for genotypes, mask in zip(read_ms(options.source, length), cycle(masks), strict=False):
            paired = _as_diploids(genotypes, phased, not reading.folded)
            yield paired if mask is None else paired.masked(mask)

    features = features.with_backgrounds(map(features.region_of, replicates()))
    batches, total = _in_batches(replicates(), expected_replicates(options.source))
    done = 0
    for raw in runtime.map(partial(_measure, features), batches, "Computing statistics", total):
        yield _replicate_rows(features, raw, done, options.raw)
        done += len(raw)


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


def _replicate_rows(features: FeatureSet, raw: Values, first: int, as_raw: bool) -> _Rows:
    numbers = first + np.arange(len(raw))
    if not as_raw:
        return _Rows({"rep": numbers}, _normalised(features, raw))
    places = {
        "rep": np.repeat(numbers, features.subwindows),
        "subwin": np.tile(np.arange(features.subwindows), len(raw)),
    }
    return _Rows(places, {name: values.ravel() for name, values in features.by_value(raw).items()})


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
