"""Training and test sets, and the kind that is simulated."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import attrs
import joblib

from shic.data.genotypes import Genotypes
from shic.features.feature_set import BACKGROUND_WINDOWS, FeatureSet
from shic.plugins.choice import Choice
from shic.plugins.kinds import RegionClass
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.priors import Priors
from shic.training.cache import Cache, pack_genotypes, unpack_genotypes
from shic.training.method import Method
from shic.training.model import Assumptions, Model
from shic.training.replicates import Replicates, Request, simulate_features
from shic.training.simulations import Simulations, fingerprint
from shic.training.training import (
    calibrate_model,
    feature_set,
    simulated_assumptions,
    training_request,
)
from shic.utils.options import plain_settings
from shic.utils.runtime import Runtime

TEST_REPLICATES = 1000
_SINGLES = "singles"


@attrs.frozen(eq=False)
class Resources:
    cache: Cache
    runtime: Runtime
    min_accessible: float

    def rows(self, request: Request) -> Replicates:
        return simulate_features(request, self.cache, self.runtime, "Simulating")


@attrs.frozen(kw_only=True, eq=False, slots=False)
class ReplicateSet(ABC):
    name: str
    simulations: Simulations
    replicates: int | None
    """For each class."""
    classes: tuple[RegionClass, ...] = ()
    """Those of a test set. In training, each method has its own."""

    @property
    def priors(self) -> Priors:
        return self.simulations.priors

    @property
    def imperfections(self) -> Imperfections:
        return self.simulations.imperfections

    @property
    def reference_phases(self) -> list[bool]:
        return [self.imperfections.of_reference(one).phased for one in self.priors.references]

    @property
    def identity(self) -> object:
        """All that determines the replicates."""
        return self.simulations.key, self.replicates, [fingerprint(one) for one in self.classes]

    def reseeded(self, offset: int) -> Self:
        simulations = attrs.evolve(self.simulations, seed=self.simulations.seed + offset)
        return attrs.evolve(self, simulations=simulations)

    def as_setting(self) -> dict[str, Any]:
        return {
            **plain_settings(self.priors),
            "simulator": Choice.of(self.simulations.simulator).as_setting(),
            "imperfections": plain_settings(self.imperfections),
            "replicates": self.replicates,
            "classes": [Choice.of(one).as_setting() for one in self.classes],
        }

    def own_layout(self, features: FeatureSet) -> FeatureSet:
        """`features` over this set's subwindows, which may be of another length."""
        return attrs.evolve(features, window=self.priors.subwindow_length * features.subwindows)

    def model_objection(self) -> str | None:
        """Why a model trained on this set cannot be saved for scans."""
        return None

    @abstractmethod
    def feature_set(self, method: Method, resources: Resources) -> FeatureSet:
        """With any background fitted on this set."""

    @abstractmethod
    def examples(self, resources: Resources) -> list[Genotypes]:
        """A replicate of each class, if the set has genotypes."""

    @abstractmethod
    def test_rows(self, features: FeatureSet, resources: Resources) -> Replicates:
        """As many of each of `classes`."""

    @abstractmethod
    def training_rows(
        self, method: Method, features: FeatureSet, resources: Resources
    ) -> Replicates:
        """As many of each of the method's classes."""

    @abstractmethod
    def assumptions(self, method: Method, rows: Replicates) -> Assumptions:
        """Those of a model fitted to these `training_rows`."""

    @abstractmethod
    def calibrate(self, model: Model, resources: Resources) -> Model: ...


@attrs.frozen(kw_only=True, eq=False, slots=False)
class SimulatedSet(ReplicateSet):
    def test_request(self, features: FeatureSet) -> Request:
        counts = dict.fromkeys(self.classes, self.replicates or TEST_REPLICATES)
        return Request(self.simulations, counts, features)

    def feature_set(self, method: Method, resources: Resources) -> FeatureSet:
        def supply(simulations: Simulations, neutral: RegionClass) -> list[Genotypes]:
            picks = [(neutral, number) for number in range(BACKGROUND_WINDOWS)]
            return _singles(simulations, picks, resources)

        return feature_set(method, self.simulations, resources.min_accessible, supply)

    def examples(self, resources: Resources) -> list[Genotypes]:
        return _singles(self.simulations, [(one, 0) for one in self.classes], resources)

    def test_rows(self, features: FeatureSet, resources: Resources) -> Replicates:
        return resources.rows(self.test_request(features))

    def training_rows(
        self, method: Method, features: FeatureSet, resources: Resources
    ) -> Replicates:
        return resources.rows(training_request(method, features, self.simulations, self.replicates))

    def assumptions(self, method: Method, rows: Replicates) -> Assumptions:
        return simulated_assumptions(method, self.simulations, rows)

    def calibrate(self, model: Model, resources: Resources) -> Model:
        cache, runtime = resources.cache, resources.runtime
        return calibrate_model(model, self.simulations, self.replicates, None, cache, runtime)


def _singles(
    simulations: Simulations, picks: Sequence[tuple[RegionClass, int]], resources: Resources
) -> list[Genotypes]:
    """Replicates by class and number. They are kept in the cache, as the batches are."""
    cache, key = resources.cache, simulations.key
    entries = {(one, n): joblib.hash((key, fingerprint(one), n)) for one, n in picks}
    lacking = [pick for pick in picks if not cache.has(_SINGLES, entries[pick])]
    fresh = resources.runtime.map(partial(_simulate, simulations), lacking, "Simulating")
    for pick, content in zip(lacking, fresh, strict=True):
        cache.write(_SINGLES, entries[pick], content)
    return [
        simulations.drawn_imperfections(*pick).genotypes(
            *unpack_genotypes(cache.read(_SINGLES, entry))
        )
        for pick, entry in entries.items()
    ]


def _simulate(simulations: Simulations, pick: tuple[RegionClass, int]) -> bytes:
    return pack_genotypes([simulations.simulate(*pick)[0]])
