"""The steps that take one population from its genotypes to its calls."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from shic.commands import saved_models, scan_models
from shic.commands.scan_models import TrainingPlan
from shic.commands.scan_options import ScanOptions
from shic.commands.scan_results import Scanned, Trained
from shic.commands.scan_samples import chosen_samples
from shic.features.tiling import measure_contigs, tile_contigs
from shic.files import Contig, Genes, Genome
from shic.null_model.fit import Fit
from shic.plugins.registry import Registry
from shic.scanning.diagnostics import diagnose
from shic.scanning.shares import with_genome_shares
from shic.scanning.windows import Calls, call_windows, require_callable_windows
from shic.training.cache import Cache
from shic.training.model import Model
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime


@attrs.frozen(eq=False)
class Scanner:
    """What is the same for every population of a scan."""

    basis: Model | TrainingPlan
    """A saved model, or else what to train."""
    genes: Genes | None
    registry: Registry
    cache: Cache

    def prepared(self, genome: Genome, options: ScanOptions, runtime: Runtime) -> Genome:
        """With the samples that will be scanned. This step is quick."""
        if self.genes:
            self.genes.require_any_of([contig.name for contig in genome.contigs])
        if isinstance(self.basis, TrainingPlan):
            return chosen_samples(genome, options.as_given, None, runtime)
        chosen = chosen_samples(genome, options.as_given, self.basis, runtime)
        return saved_models.without_unused_phase(chosen, self.basis)

    def scan(self, genome: Genome, options: ScanOptions, runtime: Runtime) -> Scanned:
        """Takes a genome that has been prepared."""
        if isinstance(self.basis, Model):
            contigs = _fitting_contigs(genome, self.basis, runtime)
            calls = _call(genome, contigs, self.basis, runtime)
            return Scanned.of(genome, [calls], None, self.genes, options, runtime)
        trained = _train(genome, options, self.basis, self.registry, self.cache, runtime)
        groups = [_call(genome, contigs, model, runtime) for contigs, model, _ in trained]
        how = Trained.of(groups[0].model, trained[0][2], self.basis, options, runtime)
        return Scanned.of(genome, groups, how, self.genes, options, runtime)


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
