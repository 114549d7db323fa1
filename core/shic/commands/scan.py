"""From genotypes to sweep calls and a report."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import attrs

from shic.commands import saved_models, scan_models
from shic.commands.common import split_options, warn_of_broken_plugins
from shic.commands.output_folder import output_folder
from shic.commands.results import summary_of
from shic.commands.scan_models import TrainingPlan
from shic.commands.scan_objects import ScanResults, publish_scan
from shic.commands.scan_options import ScanOptions
from shic.commands.scan_results import Scanned, Trained
from shic.commands.scan_samples import chosen_samples
from shic.features.tiling import measure_contigs, tile_contigs
from shic.files import Contig, Genes, Genome, read_genes, read_genome
from shic.null_model.fit import Fit
from shic.plugins.registry import Registry
from shic.scanning.diagnostics import diagnose
from shic.scanning.shares import with_genome_shares
from shic.scanning.windows import Calls, call_windows, require_callable_windows
from shic.scenarios.priors import divisible_window
from shic.training.cache import Cache
from shic.training.model import Model
from shic.training.model_file import load_model
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime


def scan(vcf: object, output: str | Path | None = None, **options: Any) -> ScanResults:
    """Find sweeps in a file or an object that a reader accepts, or in a list of them.

    Keywords are the options of `shic scan`. Without `output`, no file is left.
    """
    chosen, common = split_options({"vcf": vcf, **options}, ScanOptions)
    registry = Registry(common.plugin)
    with Runtime(common) as runtime:
        warn_of_broken_plugins(registry, runtime)
        if output is None:
            with TemporaryDirectory(prefix="shic-") as scratch:
                cache = Cache(Path(scratch), keeps_genotypes=False)
                scanned = scan_genome(chosen, registry, runtime, cache, None)
            summary = summary_of([scanned.summary], runtime)
            return ScanResults(scanned.headline, summary, scanned, runtime)
        with output_folder(Path(output), chosen, runtime) as (folder, cache):
            scanned = scan_genome(chosen, registry, runtime, cache, cache.folder)
            results = publish_scan(folder, scanned, runtime)
            return ScanResults(results.headline, results.summary, scanned, runtime)


def scan_genome(
    options: ScanOptions,
    registry: Registry,
    runtime: Runtime,
    cache: Cache,
    keep_in: Path | None,
    plan: TrainingPlan | None = None,
) -> Scanned:
    """`keep_in` holds the user's genotypes, so it is never a cache that others may share."""
    genes = read_genes(options.genes) if options.genes else None
    if options.model:
        model = load_model(options.model, registry, runtime.jobs)
        reading = saved_models.reading_for(model, options)
        with read_genome(options.vcf, reading, runtime, keep_in) as genome:
            _match(genes, genome)
            genome = chosen_samples(genome, options.as_given, model, runtime)
            groups = [_call(genome, _fitting_contigs(genome, model, runtime), model, runtime)]
            return Scanned.of(genome, groups, None, genes, options)
    plan = scan_models.plan_training(options, registry, plan)
    if options.fitting.window:
        window = divisible_window(options.fitting.window, options.fitting.subwindows, runtime.tell)
        options = attrs.evolve(options, fitting=attrs.evolve(options.fitting, window=window))
    with read_genome(options.vcf, options.reading, runtime, keep_in) as genome:
        _match(genes, genome)
        genome = chosen_samples(genome, options.as_given, None, runtime)
        trained = _train(genome, options, plan, registry, cache, runtime)
        groups = [_call(genome, contigs, model, runtime) for contigs, model, _ in trained]
        how = Trained.of(groups[0].model, trained[0][2], plan, options, runtime)
        return Scanned.of(genome, groups, how, genes, options)


def _match(genes: Genes | None, genome: Genome) -> None:
    if genes:
        genes.require_any_of([contig.name for contig in genome.contigs])


def _train(
    genome: Genome,
    options: ScanOptions,
    plan: TrainingPlan,
    registry: Registry,
    cache: Cache,
    runtime: Runtime,
) -> list[tuple[list[Contig], Model, Fit]]:
    """A model for each group of ploidies, such as autosomes and a mixed-sex X."""
    trained: list[tuple[list[Contig], Model, Fit]] = []
    for contigs in scan_models.ploidy_groups(genome):
        if trained:
            runtime.tell(f"Other ploidies on {_names(contigs)} need a model of their own.")
        try:
            model, fit = scan_models.train_for(
                genome, contigs, options, plan, registry, cache, runtime
            )
        except ShicError as error:
            if not trained:
                raise
            runtime.warn("contigs_not_scanned", f"No calls on {_names(contigs)}. {error}")
            continue
        trained.append((contigs, model, fit))
        same_window = attrs.evolve(options.fitting, window=fit.priors.window)
        options = attrs.evolve(options, fitting=same_window)
    return trained


def _fitting_contigs(genome: Genome, model: Model, runtime: Runtime) -> list[Contig]:
    fitting, refused = [], []
    for contigs in scan_models.ploidy_groups(genome):
        if why := saved_models.mismatch(model, contigs[0], genome.polarised):
            refused.append((contigs, f"{why}, or leave out the model to train one for these data."))
        else:
            fitting += contigs
    if not fitting:
        raise ShicError(f"The model does not fit the data: {refused[0][1]}")
    for contigs, why in refused:
        runtime.warn("contigs_not_scanned", f"The model does not fit {_names(contigs)}: {why}")
    return fitting


def _names(contigs: Sequence[Contig]) -> str:
    others = f" and {len(contigs) - 3:,} more contigs" if len(contigs) > 3 else ""
    return ", ".join(contig.name for contig in contigs[:3]) + others


def _call(genome: Genome, contigs: Sequence[Contig], model: Model, runtime: Runtime) -> Calls:
    features = model.features
    tiled = tile_contigs(contigs, features, genome.has_mask, model.assumptions.snps_per_base)
    require_callable_windows(tiled, features, model.method.classifier.missing_flanks)
    calls = call_windows(model, measure_contigs(tiled, features, runtime), runtime.tell)
    diagnose(calls, runtime)
    return with_genome_shares(calls) if model.method.classifier.genome_shares else calls
