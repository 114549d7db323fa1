"""Train each entrant and put the test sets to it. What is finished is kept in the cache."""

from __future__ import annotations

import io
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import attrs
import joblib
import numpy as np

from shic.components.code_hash import package_hash
from shic.pipeline.calibration import Floats
from shic.pipeline.features import FeatureSet, Values
from shic.pipeline.model import Model
from shic.pipeline.model_file import save_model
from shic.pipeline.simulations import fingerprint
from shic.study.design import Design, Entrant
from shic.study.metrics import Answers
from shic.study.sets import ReplicateSet, Resources
from shic.study.tasks import Sides, Task, score_of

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

    def has_answered(self, test: ReplicateSet) -> bool:
        return self.resources.cache.has(self._folder, self._entry(test))

    def run(self) -> None:
        """Fill the cache, holding the model no longer than that."""
        wanted: dict[str, Callable[[Model], bytes]] = {
            self._entry(test): lambda model, test=test: self._answer(model, test)  # type: ignore[misc]
            for test in self.entrant.tests
        }
        if self.entrant in self.design.saved and not self.seed_offset:
            wanted[_MODEL] = self._model_file
        cache = self.resources.cache
        lacking = [entry for entry in wanted if not cache.has(self._folder, entry)]
        if lacking:
            model = self._train()
            for entry in lacking:
                cache.write(self._folder, entry, wanted[entry](model))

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
            "features_cpu_ms": 1000 * test["features_seconds"].item(),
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
        code = package_hash("shic.study"), [version(name) for name in _LIBRARIES]
        data = self.training.identity, method.replicates, self.resources.min_accessible
        return f"trials/{joblib.hash((method.name, parts, data, code))}"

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
        method, resources = self.entrant.method, self.resources
        # Features come first, so that the clock sees the fit alone.
        replicates = len(self.training.training_rows(method, self.features, resources).labels)
        if not resources.runtime.options.quiet:
            print(f"Fitting {self.entrant.name} to {replicates:,} replicates.", file=sys.stderr)
        began, cpu_began = time.perf_counter(), time.process_time()
        model = self.training.train(method, self.features, resources)
        seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_began
        importances = model.importances()
        content = _packed(
            replicates=replicates,
            seconds=seconds,
            cpu_seconds=cpu_seconds,
            features=np.array(list(importances), str),
            importances=list(importances.values()),
        )
        resources.cache.write(self._folder, _FIT, content)
        return model

    def _answer(self, model: Model, test: ReplicateSet) -> bytes:
        features = test.own_layout(self.features)
        raw = test.test_rows(features, self.resources).raw
        classifier = model.method.classifier
        began = time.process_time()
        probabilities = classifier.call(lambda options=None: model.probabilities(raw))
        predict_seconds = (time.process_time() - began) / len(raw)
        scores = [
            self._scores(model, raw, probabilities, sides) for _, sides in self._questions(test)
        ]
        return _packed(
            probabilities=probabilities,
            # Single precision drops rounding noise, and lets scores.tsv give the very same ranks.
            scores=np.array(scores, np.float32),
            predict_seconds=predict_seconds,
            features_seconds=self._time_features(features, test),
        )

    def _scores(self, model: Model, raw: Values, probabilities: Floats, sides: Sides) -> Floats:
        scores, rows = score_of(self.design.score, probabilities, sides), model.can_call(raw)
        if hasattr(model.estimator, "contrast") and rows.any():
            scores[rows] = model.method.classifier.call(
                lambda options=None: model.estimator.contrast(model.inputs(raw[rows]), *sides)
            )
        return scores

    def _time_features(self, features: FeatureSet, test: ReplicateSet) -> float:
        """On a few replicates, since the others' statistics are computed with other methods'."""
        examples = test.examples(self.resources)
        if not examples:
            return np.nan
        features.of_window(examples[0])  # Loads any compiled code.
        began = time.process_time()
        for genotypes in examples:
            features.of_window(genotypes)
        return (time.process_time() - began) / len(examples)

    def _model_file(self, model: Model) -> bytes:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, _MODEL)
            save_model(self.training.calibrate(model, self.resources), path)
            return path.read_bytes()

    def _read(self, entry: str) -> Arrays:
        return np.load(io.BytesIO(self.resources.cache.read(self._folder, entry)))


def run_trials(design: Design, seeds: int, resources: Resources) -> dict[Entrant, list[Trial]]:
    """Each entrant's finished trials, one for each training seed."""
    trials = {
        entrant: [Trial(entrant, offset, design, resources) for offset in range(seeds)]
        for entrant in design.entrants
    }
    everything = [trial for by_seed in trials.values() for trial in by_seed]
    for test in design.test_sets:
        waiting = [t for t in everything if test in t.entrant.tests and not t.has_answered(test)]
        test.prepare(_merged([test.own_layout(trial.features) for trial in waiting]), resources)
    for trial in everything:
        trial.run()
    return trials


def _merged(feature_sets: Sequence[FeatureSet]) -> list[FeatureSet]:
    """One for each layout, so that a replicate is read once and statistics share their parts."""
    merged: dict[int, FeatureSet] = {}
    for features in feature_sets:
        so_far = merged.setdefault(features.subwindows, features)
        statistics = {one.name: one for one in (*features.statistics, *so_far.statistics)}
        merged[features.subwindows] = attrs.evolve(
            so_far,
            statistics=tuple(statistics.values()),
            backgrounds={**features.backgrounds, **so_far.backgrounds},
        )
    return list(merged.values())


def _packed(**arrays: Any) -> bytes:
    stream = io.BytesIO()
    np.savez(stream, **arrays)
    return stream.getvalue()
