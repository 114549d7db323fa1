"""The kit for classifiers. It trains on a few small simulations of the classifier's own choice."""

from __future__ import annotations

import tempfile
from pathlib import Path

import attrs
import numpy as np

from shic.plugins.kinds import Classifier, RegionClass, Statistic
from shic.plugins.registry import Registry
from shic.scenarios.demography import Demography
from shic.scenarios.distributions import Fixed, Uniform
from shic.scenarios.priors import Priors
from shic.scenarios.references import Reference
from shic.testing.rules import case, require
from shic.testing.simulators import default_simulator
from shic.training.cache import Cache
from shic.training.method import Method
from shic.training.model import Model
from shic.training.model_file import load_model, save_model
from shic.training.replicates import Replicates, Request, simulate_features
from shic.training.simulations import Simulations
from shic.training.training import calibrated, feature_set, train_model, training_simulations
from shic.utils.runtime import RunOptions, Runtime

_TRAINING_REPLICATES, _TEST_REPLICATES = 30, 10
_SPLIT_TIME = 4000


def check_classifier(classifier: Classifier, registry: Registry) -> None:
    require(classifier.layout in ("window", "subwindow"), "`layout` is 'window' or 'subwindow'.")
    method = Method(
        name=classifier.name,
        classifier=classifier,
        statistics=tuple(registry.get(Statistic, name) for name in classifier.statistics),
        classes=tuple(registry.get(RegionClass, name) for name in classifier.classes),
    )
    model, again, test = _train_twice(method, registry)
    with case("when predicting"):
        _check_probabilities(model, test)
        _check_extras(model, test)
        require(
            np.allclose(again.probabilities(test.raw), model.probabilities(test.raw), atol=1e-6),
            "one seed gives two fits, on one job and on two. Seed it with `training.seed`.",
        )
    if classifier.missing_flanks:
        with case("when a flanking subwindow is missing"):
            flank = [name.endswith("_win0") for name in model.features.columns]
            gapped = np.where(flank, np.float32("nan"), test.raw)
            require(np.isfinite(model.probabilities(gapped)).all(), "its probabilities are NaN.")
    with case("in a model file"):
        _check_model_file(model, test, registry)


def _train_twice(method: Method, registry: Registry) -> tuple[Model, Model, Replicates]:
    """Two models from the same seed and data, and replicates that neither has seen."""
    strong = Priors(
        window=220_000,
        chromosomes=20,
        selection_coefficient=Uniform(0.005, 0.02),
        fixation_time=Fixed(0),
        mutation_rate=Fixed(2.5e-8),
    )
    if references := max((one.references for one in method.statistics), default=0):
        strong = _with_references(strong, references)
    simulator = default_simulator(registry)
    simulations = Simulations(priors=strong, simulator=simulator, seed=1, purpose="train")
    features = feature_set(method, simulations, 0.25)

    def train(jobs: int, cache: Cache) -> Model:
        with case("when fitting"), _runtime(jobs) as runtime:
            return train_model(method, features, simulations, _TRAINING_REPLICATES, cache, runtime)

    unseen = training_simulations(method, simulations).for_purpose("test")
    request = Request(unseen, dict.fromkeys(method.classes, _TEST_REPLICATES), features)
    with tempfile.TemporaryDirectory() as folder, _runtime(1) as runtime:
        cache = Cache(Path(folder), keeps_genotypes=False)
        return train(1, cache), train(2, cache), simulate_features(request, cache, runtime, "")


def _with_references(priors: Priors, count: int) -> Priors:
    """Demes that parted before the sweeps began, which are in the first alone."""
    focal, *others = names = [f"deme{number}" for number in range(count + 1)]
    demes = [
        {"name": "ancestor", "epochs": [{"start_size": 10_000, "end_time": _SPLIT_TIME}]},
        *(
            {"name": n, "ancestors": ["ancestor"], "epochs": [{"start_size": 10_000}]}
            for n in names
        ),
    ]
    return attrs.evolve(
        priors,
        demography=(Demography.from_setting({"time_units": "generations", "demes": demes}),),
        deme=focal,
        selected_demes=(focal,),
        references=tuple(Reference(deme=name, chromosomes=priors.chromosomes) for name in others),
    )


def _runtime(jobs: int) -> Runtime:
    return Runtime(RunOptions(jobs=jobs, quiet=True))


def _check_probabilities(model: Model, test: Replicates) -> None:
    inputs, classes = model.inputs(test.raw), len(model.method.classes)
    require(hasattr(model.estimator, "predict_proba"), "its estimator has no `predict_proba`.")
    found = np.asarray(model.estimator.predict_proba(inputs))
    require(found.shape == (len(inputs), classes), "it must give a column for each class.")
    require(
        (found >= 0).all() and np.allclose(found.sum(axis=1), 1, atol=1e-4),
        "each row of its probabilities must be at least 0, and sum to 1.",
    )
    require(
        np.allclose(model.estimator.predict_proba(inputs[-1:]), found[-1:], atol=1e-4),
        "a row's probabilities depend on the other rows, so a scan's would depend on its blocks.",
    )
    right = found[np.arange(len(found)), test.labels].mean()
    require(
        right > 1 / classes + 1e-3,
        f"it gives the true class {right:.2f} on average, no better than chance. Its columns must "
        "follow `training.classes`.",
    )


def _check_extras(model: Model, test: Replicates) -> None:
    estimator, inputs = model.estimator, model.inputs(test.raw)
    columns = len(getattr(estimator, "feature_importances_", ()))
    require(columns in (0, inputs.shape[1]), "`feature_importances_` needs a value a column.")
    if hasattr(estimator, "contrast"):
        scores = np.asarray(estimator.contrast(inputs, [0], [len(model.method.classes) - 1]))
        is_score = scores.shape == (len(inputs),) and not np.isnan(scores).any()
        require(is_score, "`contrast` must give a number for each row.")
    for name, rows in model.parameters(test.raw).items():
        require(
            np.shape(rows) == (len(inputs), 3) and not (np.diff(rows, axis=1) < 0).any(),
            f"its estimates of '{name}' must be rows of (low, estimate, high).",
        )


def _check_model_file(model: Model, test: Replicates, registry: Registry) -> None:
    classifier = model.method.classifier
    require(
        classifier.restore is None or hasattr(model.estimator, "to_arrays"),
        "it has `restore`, so its estimator needs `to_arrays`.",
    )
    if classifier.restore is not None:
        for name, array in model.estimator.to_arrays().items():
            require(not np.asarray(array).dtype.hasobject, f"'{name}' is not a plain array.")
    if not any(one.is_neutral for one in model.method.classes):
        return
    saved = calibrated(model, test, test.raw)
    with tempfile.TemporaryDirectory() as folder:
        save_model(saved, path := Path(folder) / "model.shic")
        opened = load_model(path, registry)
    require(
        np.allclose(opened.probabilities(test.raw), saved.probabilities(test.raw), atol=1e-6),
        "it predicts otherwise once saved and opened.",
    )
