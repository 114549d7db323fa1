"""From genotypes to sweep calls and a report."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, overload

import attrs

from shic.commands import saved_models, scan_models
from shic.commands.common import split_options, warn_of_broken_plugins
from shic.commands.comparison_results import Compared
from shic.commands.results import Results, summary_of
from shic.commands.scan_models import TrainingPlan
from shic.commands.scan_objects import ComparisonResults, ScanResults, publish_scan, scan_folder
from shic.commands.scan_options import ScanOptions
from shic.commands.scan_populations import scan_populations
from shic.commands.scan_results import Scanned
from shic.commands.scan_steps import Scanner
from shic.files import read_genes, read_genomes
from shic.plugins.registry import Registry
from shic.scenarios.priors import divisible_window
from shic.training.cache import Cache
from shic.training.model import Model
from shic.utils.runtime import Runtime


@overload
def scan(
    vcf: object, output: str | Path | None = None, *, population: str | None = None, **options: Any
) -> ScanResults: ...
@overload
def scan(
    vcf: object,
    output: str | Path | None = None,
    *,
    population: list[str] | tuple[str, ...],
    **options: Any,
) -> ScanResults | ComparisonResults: ...
def scan(
    vcf: object, output: str | Path | None = None, **options: Any
) -> ScanResults | ComparisonResults:
    """Find sweeps in a file or an object that a reader accepts, or in a list of them.

    Keywords are the options of `shic scan`. Without `output`, no file is left. A list of several
    populations gives `ComparisonResults`.
    """
    chosen, common = split_options({"vcf": vcf, **options}, ScanOptions)
    registry = Registry(common.plugin)
    with Runtime(common) as runtime:
        warn_of_broken_plugins(registry, runtime)
        if output is None:
            with TemporaryDirectory(prefix="shic-") as scratch:
                cache = Cache(Path(scratch), keeps_genotypes=False)
                scanned = scan_genome(chosen, registry, runtime, cache, None)
            results = Results(scanned.headline, summary_of([scanned.summary], runtime))
        else:
            with scan_folder(Path(output), chosen, runtime) as (folder, cache):
                scanned = scan_genome(chosen, registry, runtime, cache, cache.folder)
                results = publish_scan(folder, scanned, runtime)
    if isinstance(scanned, Compared):
        return ComparisonResults(results.headline, results.summary, scanned, runtime)
    return ScanResults(results.headline, results.summary, scanned, runtime)


def scan_genome(
    options: ScanOptions,
    registry: Registry,
    runtime: Runtime,
    cache: Cache,
    keep_in: Path | None,
    plan: TrainingPlan | None = None,
) -> Scanned | Compared:
    """`keep_in` holds the user's genotypes, so it is never a cache that others may share."""
    genes = read_genes(options.genes) if options.genes else None
    basis: Model | TrainingPlan
    if options.model:
        basis = saved_models.load_for_scan(options.model, registry, runtime.jobs)
        reading = saved_models.reading_for(basis, options)
    else:
        basis, reading = scan_models.plan_training(options, registry, plan), options.reading
        fitting = options.fitting
        if fitting.window:
            window = divisible_window(fitting.window, fitting.subwindows, runtime.tell)
            options = attrs.evolve(options, fitting=attrs.evolve(fitting, window=window))
    scanner = Scanner(basis, genes, registry, cache)
    with read_genomes(options.vcf, reading, runtime, keep_in, lists_variants=True) as genomes:
        if reading.population[1:]:
            return scan_populations(scanner, list(genomes), options, runtime)
        return scanner.scan(scanner.prepared(next(genomes), options, runtime), options, runtime)
