"""Training and test sets, and the kind that is simulated."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import attrs
import joblib

from shic.base.options import plain_settings
from shic.base.runtime import Runtime
from shic.components.choice import Choice
from shic.components.kinds import RegionClass
from shic.data.genotypes import Genotypes
from shic.data.imperfections import Imperfections
from shic.data.priors import Priors
from shic.pipeline.cache import Cache, pack_genotypes, unpack_genotypes
from shic.pipeline.features import FeatureSet
from shic.pipeline.method import Method
from shic.pipeline.model import Model
from shic.pipeline.replicates import Replicates, simulate_features
from shic.pipeline.simulations import Simulations, fingerprint
from shic.pipeline.training import (
    calibrate_model,
    feature_set,
    train_model,
    training_simulations,
)

TEST_REPLICATES = 1000
_MOST_TO_CALIBRATE = 250
_NULL_PER_REPLICATE, _LEAST_NULL, _MOST_NULL = 4, 100, 4000


@attrs.frozen(eq=False)
class Resources:
    cache: Cache
    runtime: Runtime
    min_accessible: float


@attrs.frozen(kw_only=True, eq=False, slots=False)
class ReplicateSet(ABC):
    is_simulated: ClassVar[bool] = False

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

    def feature_set(self, method: Method, resources: Resources) -> FeatureSet:
        return feature_set(method, self.one_by_one(resources), resources.min_accessible)

    def own_layout(self, features: FeatureSet) -> FeatureSet:
        """`features` over this set's subwindows, which may be of another length."""
        return attrs.evolve(features, window=self.priors.subwindow_length * features.subwindows)

    def model_objection(self) -> str | None:
        """Why a model trained on this set cannot be saved for scans."""
        return None

    @abstractmethod
    def prepare(self, feature_sets: Sequence[FeatureSet], resources: Resources) -> None:
        """Do in one pass any work that several methods' `test_rows` would each repeat."""

    @abstractmethod
    def one_by_one(self, resources: Resources) -> Simulations:
        """A supply of the few replicates that are wanted as genotypes."""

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
    def train(self, method: Method, features: FeatureSet, resources: Resources) -> Model: ...

    @abstractmethod
    def calibrate(self, model: Model, resources: Resources) -> Model: ...


@attrs.frozen(kw_only=True, eq=False, slots=False)
class SimulatedSet(ReplicateSet):
    is_simulated: ClassVar[bool] = True

    def prepare(self, feature_sets: Sequence[FeatureSet], resources: Resources) -> None:
        for features in feature_sets:
            self.test_rows(features, resources)

    def one_by_one(self, resources: Resources) -> Simulations:
        return _KeptSimulations(
            **attrs.asdict(self.simulations, recurse=False), cache=resources.cache
        )

    def examples(self, resources: Resources) -> list[Genotypes]:
        return [self.one_by_one(resources).genotypes(one, 0) for one in self.classes]

    def test_rows(self, features: FeatureSet, resources: Resources) -> Replicates:
        counts = dict.fromkeys(self.classes, self.replicates or TEST_REPLICATES)
        return _rows(self.simulations, counts, features, resources, f"Test set '{self.name}'")

    def training_rows(
        self, method: Method, features: FeatureSet, resources: Resources
    ) -> Replicates:
        counts = dict.fromkeys(method.classes, self._replicates_for(method))
        label = f"Training set '{self.name}' for {method.name}"
        simulations = training_simulations(method, self.simulations)
        return _rows(simulations, counts, features, resources, label)

    def train(self, method: Method, features: FeatureSet, resources: Resources) -> Model:
        simulations = self.one_by_one(resources)
        return train_model(
            method, features, simulations, self.replicates, resources.cache, resources.runtime
        )

    def calibrate(self, model: Model, resources: Resources) -> Model:
        trained = self._replicates_for(model.method)
        null = min(max(_NULL_PER_REPLICATE * trained, _LEAST_NULL), _MOST_NULL)
        each = min(trained, _MOST_TO_CALIBRATE)
        return calibrate_model(
            model, self.simulations, each, null, resources.cache, resources.runtime
        )

    def _replicates_for(self, method: Method) -> int:
        return method.replicates or self.replicates or method.classifier.replicates


def _rows(
    simulations: Simulations,
    counts: dict[RegionClass, int],
    features: FeatureSet,
    resources: Resources,
    label: str,
) -> Replicates:
    return simulate_features(
        simulations, counts, features, resources.cache, resources.runtime, label
    )


@attrs.frozen(kw_only=True, eq=False, slots=False)
class _KeptSimulations(Simulations):
    """Keeps replicates that are asked for singly, as the batches are kept."""

    cache: Cache

    def genotypes(self, region_class: RegionClass, number: int) -> Genotypes:
        entry = "singles", joblib.hash((self.key, fingerprint(region_class), number))
        if not self.cache.has(*entry):
            self.cache.write(*entry, pack_genotypes([self.simulate(region_class, number)[0]]))
        (stored,) = unpack_genotypes(self.cache.read(*entry))
        return self.damage(region_class, number).genotypes(stored)
