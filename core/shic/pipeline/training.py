"""Train a method on simulations, then calibrate it on fresh ones."""

from __future__ import annotations

import itertools
from typing import Any

import attrs
import numpy as np

from shic.base.errors import ShicError
from shic.base.options import plain_settings
from shic.base.runtime import Runtime
from shic.components.choice import Choice
from shic.components.kinds import RegionClass
from shic.pipeline.cache import Cache
from shic.pipeline.calibration import Calibration, evidence
from shic.pipeline.features import FeatureSet, Values
from shic.pipeline.method import Method
from shic.pipeline.model import (
    Assumptions,
    Model,
    Validation,
    can_call,
    classifier_inputs,
    training_context,
)
from shic.pipeline.replicates import Replicates, simulate_features
from shic.pipeline.simulations import Simulations

_EXAMPLES = 10


def neutral_class(method: Method) -> RegionClass:
    for region_class in method.classes:
        if region_class.is_neutral:
            return region_class
    raise ShicError(f"The method '{method.name}' needs a class of the neutral group. Add one.")


def require_scannable(method: Method) -> None:
    """P-values set selected classes against a neutral one."""
    neutral_class(method)
    if not any(region_class.is_selected for region_class in method.classes):
        raise ShicError(f"The method '{method.name}' needs a class with selection. Add one.")


def training_simulations(method: Method, simulations: Simulations) -> Simulations:
    """`simulations` in the layout that the method's classifier trains on."""
    if method.classifier.layout == "window":
        return simulations
    priors = simulations.priors
    single = attrs.evolve(priors, window=priors.subwindow_length, subwindows=1)
    return attrs.evolve(simulations, priors=single)


def feature_set(method: Method, simulations: Simulations, min_accessible: float) -> FeatureSet:
    """The method's features, with any background fitted on neutral replicates."""
    simulations = training_simulations(method, simulations).for_purpose("background")
    features = FeatureSet(
        statistics=method.statistics,
        window=simulations.priors.window,
        subwindows=simulations.priors.subwindows,
        min_accessible=min_accessible,
    )
    return features.with_backgrounds(
        features.region_of(simulations.genotypes(neutral_class(method), number))
        for number in itertools.count()
    )


def train_model(
    method: Method,
    features: FeatureSet,
    simulations: Simulations,
    replicates: int | None,
    cache: Cache,
    runtime: Runtime,
) -> Model:
    """Simulate each class and fit. The method's own `replicates`, if set, come first."""
    simulations = training_simulations(method, simulations)
    each = method.replicates or replicates or method.classifier.replicates
    counts = dict.fromkeys(method.classes, each)
    label = f"Simulating for {method.name}"
    data = simulate_features(simulations, counts, features, cache, runtime, label)
    assumptions = _assumptions(method, simulations, data)
    return fit_model(method, features, data, assumptions, simulations.seed, runtime.jobs)


def fit_model(
    method: Method,
    features: FeatureSet,
    data: Replicates,
    assumptions: Assumptions,
    seed: int,
    jobs: int,
) -> Model:
    """Fit to raw features from any source."""
    data = _callable_rows(method, features, data)
    classifier = method.classifier
    estimator = classifier.call(classifier.build, training_context(method, features, seed, jobs))
    inputs = classifier_inputs(method, features, data.raw)

    def fit(options: Any = None) -> None:
        extra = {"truths": data.truths} if hasattr(estimator, "predict_parameters") else {}
        estimator.fit(inputs, data.labels, **extra)

    classifier.call(fit)
    return Model(
        method=method,
        features=features,
        assumptions=assumptions,
        seed=seed,
        estimator=estimator,
        training_data=None if classifier.restore else data,
    )


def calibrate_model(
    model: Model,
    simulations: Simulations,
    replicates: int,
    null_replicates: int,
    cache: Cache,
    runtime: Runtime,
) -> Model:
    """Add calibrated probabilities and p-values, which a scan needs."""
    method, features = model.method, model.features
    require_scannable(method)
    simulations = training_simulations(method, simulations).for_purpose("validation")
    neutral = neutral_class(method)
    counts = dict.fromkeys(method.classes, replicates) | {neutral: max(null_replicates, replicates)}
    data = simulate_features(simulations, counts, features, cache, runtime, "Calibrating")
    number_in_class = np.concatenate([np.arange(count) for count in counts.values()])
    null = data.raw[data.labels == method.classes.index(neutral)]
    return calibrated(model, data.take(number_in_class < replicates), null)


def calibrated(model: Model, balanced: Replicates, null: Values) -> Model:
    """From replicates that it was not trained on: some of each class, and raw neutral ones."""
    method, features = model.method, model.features
    balanced, null = _callable_rows(method, features, balanced), null[model.can_call(null)]
    votes = model.probabilities(balanced.raw)
    calibration = Calibration.fit(votes, balanced.labels)
    null_scores = evidence(calibration.apply(model.probabilities(null)), method.classes)
    validation = Validation(
        labels=balanced.labels,
        probabilities=calibration.apply(votes),
        null_scores=np.sort(null_scores),
        neutral_quantiles=np.percentile(features.central_values(null), np.arange(101), axis=0),
    )
    return attrs.evolve(model, calibration=calibration, validation=validation)


def _callable_rows(method: Method, features: FeatureSet, data: Replicates) -> Replicates:
    """A scan would make no call on the others, so they teach nothing."""
    rows = can_call(method, features, data.raw)
    counts = np.bincount(data.labels[rows], minlength=len(method.classes))
    if counts.min() < 2:
        raise ShicError(
            f"Almost no replicate of the class '{method.classes[counts.argmin()].name}' has enough "
            "accessible sites. Use a larger window, more replicates, or a lower 'min_accessible'."
        )
    return data if rows.all() else data.take(rows)


def _assumptions(method: Method, simulations: Simulations, data: Replicates) -> Assumptions:
    typical = min(method.classes, key=lambda one: not one.is_neutral)
    examples = [simulations.genotypes(typical, number) for number in range(_EXAMPLES)]
    sites = sum(int(one.accessible_counts((one.start, one.end))[0]) for one in examples)
    priors, imperfections = simulations.priors, simulations.imperfections
    return Assumptions(
        chromosomes=examples[0].chromosomes,
        ploidies=tuple(sorted(examples[0].samples.ploidies.tolist())),
        phased=imperfections.phased,
        polarised=imperfections.polarised,
        snps_per_base=sum(map(len, examples)) / max(sites, 1),
        provenance=(
            f"{np.bincount(data.labels).max():,} replicates of each class from the simulator "
            f"'{simulations.simulator.name}', under the demography "
            f"{', '.join(dict.fromkeys(repr(one.name) for one in priors.demography))}"
        ),
        simulations={
            **plain_settings(priors),
            "imperfections": plain_settings(imperfections.settings()),
            "simulator": Choice.of(simulations.simulator).as_setting(),
        },
    )
