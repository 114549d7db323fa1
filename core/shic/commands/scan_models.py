"""The models of a scan, trained to fit the data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import attrs

from shic.commands.scan_options import ScanOptions
from shic.data.genotypes import Samples
from shic.features.tiling import tile_contigs
from shic.files import Contig, Genome
from shic.null_model.fit import Fit, fit_simulations
from shic.null_model.options import FitOptions
from shic.null_model.selection import with_ongoing_sweeps
from shic.plugins.defaults import DEFAULTS
from shic.plugins.kinds import Ranker, Simulator, Statistic
from shic.plugins.registry import Registry
from shic.scanning.windows import require_callable_windows
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.priors import Priors
from shic.training.cache import Cache
from shic.training.known_sweeps import with_variant_model
from shic.training.method import Method, MethodChoice, MethodFields, require_references
from shic.training.model import Model
from shic.training.simulations import Simulations
from shic.training.training import (
    calibrate_model,
    feature_set,
    null_size,
    require_scannable,
    train_model,
)
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime


@attrs.frozen(eq=False)
class TrainingPlan:
    """What to train. Without priors they are fitted to the data."""

    method: Method
    priors: Priors | None
    simulator: Simulator
    replicates: int | None
    imperfections: Imperfections = attrs.field(factory=Imperfections)
    """With priors, these say how rates vary along a window. The data decide the rest."""


def plan_training(
    options: ScanOptions, registry: Registry, given: TrainingPlan | None
) -> TrainingPlan:
    """The scan's own options come first, then an experiment's plan, then the defaults."""
    if given is None or options.method or options.classes:
        name = options.method.name if options.method else DEFAULTS["method"]
        fields = MethodFields(name=name, classifier=options.method, classes=options.classes)
        method = MethodChoice(fields).resolve(registry)
    else:
        method = given.method
    added = [registry.get(Statistic, one) for one in options.add_statistics]
    require_references(added, len(options.reading.reference))
    method = attrs.evolve(method, statistics=(*method.statistics, *added))
    require_scannable(method)
    if given is None or options.simulator:
        simulator = registry.get(Simulator, options.simulator or DEFAULTS["simulator"])
    else:
        simulator = given.simulator
    if given is None:
        return TrainingPlan(method, None, simulator, options.replicates)
    replicates = options.replicates or given.replicates
    return attrs.evolve(given, method=method, simulator=simulator, replicates=replicates)


def ploidy_groups(genome: Genome) -> list[list[Contig]]:
    """Contigs that share their samples' ploidies, such as the autosomes; most SNPs first."""
    groups: dict[tuple[Samples, ...], list[Contig]] = defaultdict(list)
    for contig in genome.contigs:
        groups[tuple(one.samples for one in (contig, *contig.populations))].append(contig)
    return sorted(groups.values(), key=lambda group: -sum(contig.snps for contig in group))


def train_for(
    genome: Genome,
    contigs: Sequence[Contig],
    options: ScanOptions,
    plan: TrainingPlan,
    registry: Registry,
    cache: Cache,
    runtime: Runtime,
) -> tuple[Model, Fit]:
    samples, fitting = contigs[0].samples, fitting_for(plan, options.fitting)
    has_map = any(one.genetic_map is not None for one in contigs)
    method = plan.method.for_data(
        samples.phased, genome.polarised, registry, runtime.tell, has_map, len(genome.references)
    )
    if genome.references and not method.reads_references:
        raise ShicError(
            f"The method '{method.name}' reads nothing of a reference. Use the default method, or "
            "give --add-statistics with some that do. `shic plugins` lists them."
        )
    ranker = registry.get(Ranker, options.ranker or DEFAULTS["ranker"])
    if len(genome.references) < ranker.references:
        raise ShicError(f"The ranker '{ranker.name}' needs more references. Give --reference.")
    fit = fit_simulations(genome, contigs, fitting, method, plan.simulator, runtime, plan.priors)
    simulations = Simulations(
        priors=_with_ongoing_sweeps(fit.priors, plan, options.ongoing_share),
        simulator=plan.simulator,
        imperfections=_with_given_variation(fit.imperfections, plan, fitting),
        seed=runtime.seed,
        purpose="train",
    )
    simulations.check(method.classes, registry)
    features = feature_set(method, simulations, fit.min_accessible)
    tiled = tile_contigs(contigs, features, genome.has_mask)
    require_callable_windows(tiled, features, method.classifier.missing_flanks)
    each = scan_replicates(plan, features.subwindows)
    runtime.tell(f"Training the method '{method.name}' on {each:,} replicates of each class.")
    model = train_model(method, features, simulations, each, cache, runtime)
    tests = sum(len(one.starts) for one in tiled)
    nulls = options.null_replicates or null_size(method.replicates_given(plan.replicates), tests)
    model = calibrate_model(model, simulations, each, nulls, cache, runtime)
    model = with_variant_model(model, ranker, simulations, each, runtime)
    assumptions = attrs.evolve(
        model.assumptions, natural_units=fit.natural_units, reference_size=fit.reference_size
    )
    return attrs.evolve(model, assumptions=assumptions), fit


def fitting_for(plan: TrainingPlan, fitting: FitOptions) -> FitOptions:
    """With the depth of valleys settled, unless it is for the fit to choose."""
    if fitting.background_selection is not None:
        return fitting
    if plan.priors is not None:
        return attrs.evolve(fitting, background_selection=plan.imperfections.background_selection)
    # The published methods go mostly by the valley, and would lose real sweeps with the false.
    has_valleys = plan.method.classifier.valleys
    return fitting if has_valleys else attrs.evolve(fitting, background_selection=0.0)


def scan_replicates(plan: TrainingPlan, subwindows: int) -> int:
    """For each class. Few do for a classifier that comes trained for just such a method."""
    method, classifier = plan.method, plan.method.classifier
    is_usual = (
        tuple(one.name for one in method.classes) == classifier.classes
        and {one.name for one in method.statistics} <= set(classifier.statistics)
        and classifier.settings == classifier.configured().settings
        and subwindows == Priors().subwindows
    )
    fewer = classifier.scan_replicates if is_usual else None
    return method.replicates_given(plan.replicates or fewer)


def _with_given_variation(
    fitted: Imperfections, plan: TrainingPlan, fitting: FitOptions
) -> Imperfections:
    """Variation is fitted along with the rates, so given priors must bring their own."""
    if plan.priors is None:
        return fitted
    given = plan.imperfections
    return attrs.evolve(
        fitted,
        mutation_variation=given.mutation_variation,
        mutation_smoothness=given.mutation_smoothness,
        recombination_variation=given.recombination_variation,
        hot_spots=given.hot_spots,
        mispolarised=given.mispolarised or fitted.mispolarised,
        patchiness=given.patchiness,
        allele_errors=given.allele_errors,
        switch_errors=given.switch_errors,
        background_selection=fitting.background_selection or 0.0,
    )


def _with_ongoing_sweeps(priors: Priors, plan: TrainingPlan, share: float | None) -> Priors:
    """Real sweeps need not have finished, and a model that never saw such a one misses many."""
    if plan.priors is not None:
        return priors if share is None else attrs.evolve(priors, ongoing_share=share)
    # A user's own list of classes may tell partial sweeps from complete ones.
    names = tuple(one.name for one in plan.method.classes)
    if share is None and names != plan.method.classifier.classes:
        return priors
    return with_ongoing_sweeps(priors, share)
