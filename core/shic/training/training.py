"""Train a method on simulations, then calibrate it on fresh ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import attrs
import numpy as np

from shic.data.genotypes import Genotypes
from shic.features.feature_set import FeatureSet, Values
from shic.plugins.choice import Choice
from shic.plugins.kinds import RegionClass
from shic.training.cache import Cache
from shic.training.calibration import Calibration, Floats, evidence
from shic.training.method import Method
from shic.training.model import (
    Assumptions,
    Model,
    Validation,
    can_call,
    training_context,
)
from shic.training.replicates import Replicates, Request, simulate_features
from shic.training.simulations import Simulations
from shic.utils.errors import ShicError
from shic.utils.options import plain_settings
from shic.utils.runtime import Runtime

Supply = Callable[[Simulations, RegionClass], Iterable[Genotypes]]
"""Gives the first replicates of a class, as the statistics see them."""

_MOST_TO_CALIBRATE = 300
_NULL_PER_REPLICATE, _LEAST_NULL, _USUAL_NULL, _MOST_NULL = 4, 100, 1200, 2000


def require_scannable(method: Method) -> None:
    """P-values set selected classes against a neutral one."""
    method.neutral_class()
    if not any(region_class.is_selected for region_class in method.classes):
        raise ShicError(f"The method '{method.name}' needs a class with selection. Add one.")


def training_simulations(method: Method, simulations: Simulations) -> Simulations:
    """`simulations` in the layout that the method's classifier trains on."""
    if method.classifier.layout == "window":
        return simulations
    priors = simulations.priors
    single = attrs.evolve(priors, window=priors.subwindow_length, subwindows=1)
    return attrs.evolve(simulations, priors=single)


def feature_set(
    method: Method,
    simulations: Simulations,
    min_accessible: float,
    supply: Supply = Simulations.one_by_one,
) -> FeatureSet:
    """The method's features, with any background fitted on neutral replicates."""
    simulations = training_simulations(method, simulations).for_purpose("background")
    features = FeatureSet(
        statistics=method.measured,
        window=simulations.priors.window,
        subwindows=simulations.priors.subwindows,
        min_accessible=min_accessible,
    )
    if not method.needs_background:
        return features
    neutral = supply(simulations, method.neutral_class())
    return features.with_backgrounds(map(features.region_of, neutral))


def training_request(
    method: Method, features: FeatureSet, simulations: Simulations, replicates: int | None
) -> Request:
    counts = dict.fromkeys(method.classes, method.replicates_given(replicates))
    return Request(training_simulations(method, simulations), counts, features)


def null_size(trained: int, tests: int = 0) -> int:
    """The more subwindows are tested, the further into the null's tail the candidates lie."""
    useful = min(max(tests, _USUAL_NULL), _MOST_NULL)
    return min(max(_NULL_PER_REPLICATE * trained, _LEAST_NULL), useful)


def calibration_request(
    method: Method,
    features: FeatureSet,
    simulations: Simulations,
    replicates: int | None,
    null_replicates: int | None = None,
) -> Request:
    """Fresh replicates of each class, and more neutral ones, in step with the training's."""
    trained = method.replicates_given(replicates)
    each = min(trained, _MOST_TO_CALIBRATE)
    null = null_replicates or null_size(trained)
    counts = dict.fromkeys(method.classes, each) | {method.neutral_class(): max(null, each)}
    fresh = training_simulations(method, simulations).for_purpose("validation")
    return Request(fresh, counts, features)


def train_model(
    method: Method,
    features: FeatureSet,
    simulations: Simulations,
    replicates: int | None,
    cache: Cache,
    runtime: Runtime,
) -> Model:
    """Simulate each class and fit."""
    request = training_request(method, features, simulations, replicates)
    data = simulate_features(request, cache, runtime, f"Simulating for {method.name}")
    assumptions = simulated_assumptions(method, simulations, data)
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
    model = Model(
        method=method,
        features=features,
        assumptions=assumptions,
        seed=seed,
        estimator=estimator,
        training_data=None if classifier.restore else data,
    )
    inputs = model.inputs(data.raw)
    if not (classifier.takes_nan or classifier.missing_flanks or classifier.encode):
        means = np.ma.masked_invalid(inputs, copy=False).mean(axis=0).filled(0).astype(np.float32)
        model = attrs.evolve(model, imputed=means)
        inputs = np.where(np.isnan(inputs), means, inputs)
    extra = {"truths": data.truths} if hasattr(estimator, "predict_parameters") else {}
    with classifier.blamed():
        estimator.fit(inputs, data.labels, **extra)
    return model


def calibrate_model(
    model: Model,
    simulations: Simulations,
    replicates: int | None,
    null_replicates: int | None,
    cache: Cache,
    runtime: Runtime,
) -> Model:
    """Add calibrated probabilities and p-values to a model trained on `replicates` a class."""
    method = model.method
    request = calibration_request(method, model.features, simulations, replicates, null_replicates)
    data = simulate_features(request, cache, runtime, "Calibrating")
    counts = request.counts.values()
    number_in_class = np.concatenate([np.arange(count) for count in counts])
    null = data.raw[data.labels == method.typical_label()]
    return calibrated(model, data.take(number_in_class < min(counts)), null)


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
        neutral_quantiles=_percentiles(features.central_values(null)),
    )
    return attrs.evolve(model, calibration=calibration, validation=validation)


def _percentiles(values: Values) -> Floats:
    """Of each column's defined values, or NaN if it has none."""
    found, known = np.full((101, values.shape[1]), np.nan), ~np.isnan(values).all(axis=0)
    if known.any():
        found[:, known] = np.nanpercentile(values[:, known], np.arange(101), axis=0)
    return found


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


def simulated_assumptions(method: Method, given: Simulations, data: Replicates) -> Assumptions:
    simulations = training_simulations(method, given)
    priors, imperfections = simulations.priors, simulations.imperfections
    return Assumptions.of(
        priors.chromosomes,
        imperfections,
        references=priors.references if method.reads_references else (),
        snps_per_base=data.snps_per_base[method.typical_label()],
        provenance=(
            f"{np.bincount(data.labels).max():,} replicates of each class from the simulator "
            f"'{simulations.simulator.name}', under the demography "
            f"{', '.join(dict.fromkeys(repr(one.name) for one in priors.demography))}"
        ),
        simulations={
            **plain_settings(priors),
            "imperfections": plain_settings(imperfections),
            "simulator": Choice.of(simulations.simulator).as_setting(),
        },
    )
