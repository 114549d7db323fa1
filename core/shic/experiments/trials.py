"""Train each entrant and put the test sets to it. What is finished is kept in the cache."""

from __future__ import annotations

import io
import sys
import time
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any

import attrs
import joblib
import numpy as np

from shic.data.genotypes import Genotypes
from shic.experiments.design import Design, Entrant
from shic.experiments.metrics import Answers
from shic.experiments.sets import ReplicateSet, Resources, SimulatedSet
from shic.experiments.tasks import Sides, Task, score_of
from shic.features.feature_set import FeatureSet, Values
from shic.plugins.code_hash import package_hash
from shic.training.calibration import Floats
from shic.training.model import Model
from shic.training.model_file import model_bytes
from shic.training.replicates import Request, fill_cache
from shic.training.simulations import fingerprint
from shic.training.training import calibration_request, fit_model, training_request

Arrays = Mapping[str, Any]

_LIBRARIES = ("numpy", "scipy", "scikit-learn")
_FIT, _MODEL = "fit", "model"


@attrs.frozen(eq=False, slots=False)
class Trial:
    """One entrant with one training seed. It is trained only if the cache lacks an answer."""

    entrant: Entrant
    seed_offset: int
    design: Design
    resources: Resources

    @cached_property
    def training(self) -> ReplicateSet:
        return self.entrant.training.reseeded(self.seed_offset)

    @cached_property
    def features(self) -> FeatureSet:
        return self.training.feature_set(self.entrant.method, self.resources)

    def requests(self) -> Iterator[Request]:
        """The simulations that `run` would need."""
        tests, training = self._unanswered(), self.training
        for test in tests:
            if isinstance(test, SimulatedSet):
                yield test.test_request(test.own_layout(self.features))
        if isinstance(training, SimulatedSet):
            given = self.entrant.method, self.features, training.simulations, training.replicates
            if tests or self._lacks_model():
                yield training_request(*given)
            if self._lacks_model():
                yield calibration_request(*given)

    def run(self) -> None:
        """Fill the cache, holding the model no longer than that."""
        cache, tests = self.resources.cache, self._unanswered()
        if not tests and not self._lacks_model():
            return
        model = self._train()
        for test in tests:
            cache.write(self._folder, self._entry(test), self._answer(model, test))
        if self._lacks_model():
            calibrated = self.training.calibrate(model, self.resources)
            cache.write(self._folder, _MODEL, model_bytes(calibrated))

    def answers(self, test: ReplicateSet) -> Answers:
        arrays = self._read(self._entry(test))
        names = [task.name for task, _ in self._questions(test)]
        scores = dict(zip(names, arrays["scores"], strict=True))
        return Answers(self.entrant.method.classes, arrays["probabilities"], scores)

    def importances(self) -> dict[str, float]:
        arrays = self._read(_FIT)
        return dict(zip(arrays["features"].tolist(), arrays["importances"].tolist(), strict=True))

    def costs(self) -> dict[str, float]:
        """As measured when the work was done."""
        fit, test = self._read(_FIT), self._read(self._entry(self.entrant.tests[0]))
        return {
            "training_replicates": fit["replicates"].item(),
            "fit_seconds": fit["seconds"].item(),
            "fit_cpu_seconds": fit["cpu_seconds"].item(),
            "features_cpu_ms": 1000 * fit["features_seconds"].item(),
            "predict_cpu_ms": 1000 * test["predict_seconds"].item(),
        }

    def model_file(self) -> bytes:
        return self.resources.cache.read(self._folder, _MODEL)

    @cached_property
    def _folder(self) -> str:
        method = self.entrant.method
        parts = [
            fingerprint(one) for one in (method.classifier, *method.statistics, *method.classes)
        ]
        code = package_hash("shic.experiments"), [version(name) for name in _LIBRARIES]
        data = self.training.identity, method.replicates, self.resources.min_accessible
        return f"trials/{joblib.hash((method.name, parts, data, code))}"

    def _unanswered(self) -> list[ReplicateSet]:
        stored = self.resources.cache.entries(self._folder)
        return [test for test in self.entrant.tests if not stored >= {self._entry(test), _FIT}]

    def _lacks_model(self) -> bool:
        is_saved = self.entrant in self.design.saved and not self.seed_offset
        return is_saved and not self.resources.cache.has(self._folder, _MODEL)

    def _entry(self, test: ReplicateSet) -> str:
        asked = [sides for _, sides in self._questions(test)]
        return joblib.hash((test.identity, asked, self.design.score))

    def _questions(self, test: ReplicateSet) -> list[tuple[Task, Sides]]:
        """The binary tasks that the method can answer, with its classes on each side."""
        binary = [task for task in self.design.tasks_of(test) if task.is_binary]
        known = self.entrant.method.classes
        asked = [(task, task.sides_for_method(known, test.classes)) for task in binary]
        return [(task, sides) for task, sides in asked if sides]

    def _train(self) -> Model:
        method, training, resources = self.entrant.method, self.training, self.resources
        rows = training.training_rows(method, self.features, resources)
        assumptions, replicates = training.assumptions(method, rows), len(rows.labels)
        if not resources.runtime.options.quiet:
            print(f"Fitting {self.entrant.name} to {replicates:,} replicates.", file=sys.stderr)
        seed, jobs = training.simulations.seed, resources.runtime.jobs
        began, cpu_began = time.perf_counter(), time.process_time()
        model = fit_model(method, self.features, rows, assumptions, seed, jobs)
        seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_began
        importances = model.importances()
        content = _packed(
            replicates=replicates,
            seconds=seconds,
            cpu_seconds=cpu_seconds,
            features_seconds=self._time_features(),
            features=np.array(list(importances), str),
            importances=list(importances.values()),
        )
        resources.cache.write(self._folder, _FIT, content)
        return model

    def _answer(self, model: Model, test: ReplicateSet) -> bytes:
        raw = test.test_rows(test.own_layout(self.features), self.resources).raw
        began = time.process_time()
        probabilities = model.probabilities(raw)
        predict_seconds = (time.process_time() - began) / len(raw)
        scores = [
            self._scores(model, raw, probabilities, sides) for _, sides in self._questions(test)
        ]
        return _packed(
            probabilities=probabilities,
            # Single precision drops rounding noise, and lets scores.tsv give the very same ranks.
            scores=np.array(scores, np.float32),
            predict_seconds=predict_seconds,
        )

    def _scores(self, model: Model, raw: Values, probabilities: Floats, sides: Sides) -> Floats:
        own = model.contrast(raw, *sides)
        return score_of(self.design.score, probabilities, sides) if own is None else own

    def _time_features(self) -> float:
        """On a few replicates, since the others' statistics are computed with other methods'."""
        test = self.entrant.tests[0]
        measure = partial(_seconds_to_measure, test.own_layout(self.features))
        seconds = list(self.resources.runtime.map(measure, test.examples(self.resources), "Timing"))
        return sum(seconds) / len(seconds) if seconds else np.nan

    def _read(self, entry: str) -> Arrays:
        return np.load(io.BytesIO(self.resources.cache.read(self._folder, entry)))


def run_trials(design: Design, seeds: int, resources: Resources) -> dict[Entrant, list[Trial]]:
    """Each entrant's finished trials, one for each training seed."""
    trials = {
        entrant: [Trial(entrant, offset, design, resources) for offset in range(seeds)]
        for entrant in design.entrants
    }
    everything = [trial for by_seed in trials.values() for trial in by_seed]
    requests = [request for trial in everything for request in trial.requests()]
    fill_cache(requests, resources.cache, resources.runtime, "Simulating")
    for trial in everything:
        trial.run()
    return trials


def _seconds_to_measure(features: FeatureSet, genotypes: Genotypes) -> float:
    features.of_window(genotypes)  # Loads any compiled code.
    began = time.process_time()
    features.of_window(genotypes)
    return time.process_time() - began


def _packed(**arrays: Any) -> bytes:
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    return stream.getvalue()
