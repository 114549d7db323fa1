"""Replicates of a class, each a function of the seed and its own number alone."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from functools import cached_property

import attrs
import joblib
import numpy as np

from shic.data.genotypes import Genotypes
from shic.plugins.choice import Choice
from shic.plugins.code_hash import package_hash
from shic.plugins.kinds import Component, RegionClass, Simulator
from shic.plugins.registry import Registry
from shic.scenarios.drawn_imperfections import DrawnImperfections
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.priors import Priors
from shic.scenarios.scenario import Scenario
from shic.utils.errors import ShicError
from shic.utils.options import plain_settings
from shic.utils.runtime import seeded_generator

_SCENARIOS_CHECKED = 20
_LAYERS_THAT_SHAPE_FEATURES = "data", "scenarios", "features", "training"


def fingerprint(component: Component) -> tuple[object, ...]:
    """All about a component that determines its results, its plugin's code included."""
    code = component.provider.code_hash() if component.provider else ""
    return component.kind, Choice.of(component).as_setting(), code


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Simulations:
    """An endless, numbered supply of replicates of any class."""

    priors: Priors
    simulator: Simulator
    imperfections: Imperfections = attrs.field(factory=Imperfections)
    seed: int
    purpose: str
    """Such as 'train' or 'test'. Different purposes never share a replicate."""

    @cached_property
    def key(self) -> str:
        core = [package_hash(f"shic.{one}") for one in _LAYERS_THAT_SHAPE_FEATURES]
        given = plain_settings(self.priors), self.imperfections, self.seed, self.purpose
        return joblib.hash((core, given, fingerprint(self.simulator)))

    def for_purpose(self, purpose: str) -> Simulations:
        return attrs.evolve(self, purpose=purpose)

    def check(self, classes: Iterable[RegionClass], registry: Registry) -> None:
        """Refuse, before any work, classes whose scenarios the simulator cannot honour."""
        for region_class in classes:
            for number in range(_SCENARIOS_CHECKED):
                try:
                    drawn = self.scenario(region_class, number)
                    damaged = self.drawn_imperfections(region_class, number).scenario(drawn)
                    registry.require_support(self.simulator, damaged)
                except ShicError as error:
                    raise ShicError(f"Class '{region_class.name}': {error}") from error

    def objection(self, region_class: RegionClass) -> str | None:
        """The simulator's, to the class's first scenario."""
        drawn = self.drawn_imperfections(region_class, 0).scenario(self.scenario(region_class, 0))
        return self.simulator.objection_to(drawn)

    def scenario(self, region_class: RegionClass, number: int) -> Scenario:
        """As the class drew it, before damage."""
        rng = self._generator(region_class, number, "scenario")
        drawn = region_class.call(region_class.draw, rng, self.priors)
        if not isinstance(drawn, Scenario):
            raise ShicError(f"The class '{region_class.name}' must draw a Scenario, not {drawn!r}.")
        return drawn

    def drawn_imperfections(self, region_class: RegionClass, number: int) -> DrawnImperfections:
        rng = self._generator(region_class, number, "damage")
        return self.imperfections.draw(rng, self.priors.references)

    def simulate(
        self, region_class: RegionClass, number: int
    ) -> tuple[Genotypes, dict[str, float]]:
        """A replicate before damage, and its true parameters."""
        drawn = self.scenario(region_class, number)
        scenario = self.drawn_imperfections(region_class, number).scenario(drawn)
        simulator = self.simulator
        if objection := simulator.objection_to(scenario):
            raise ShicError(f"The simulator '{simulator.name}' cannot do this: {objection}")
        seed = int(self._generator(region_class, number, "simulator").integers(1, 2**31))
        return simulator.call(simulator.simulate, scenario, seed), drawn.truths()

    def genotypes(self, region_class: RegionClass, number: int) -> Genotypes:
        """A replicate as the statistics see it."""
        return self.drawn_imperfections(region_class, number).genotypes(
            self.simulate(region_class, number)[0]
        )

    def one_by_one(self, region_class: RegionClass) -> Iterator[Genotypes]:
        return (self.genotypes(region_class, number) for number in itertools.count())

    def _generator(self, region_class: RegionClass, number: int, use: str) -> np.random.Generator:
        return seeded_generator(self.seed, self.purpose, region_class.name, number, use)
