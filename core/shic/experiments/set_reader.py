"""Reads an experiment's training and test sets, and questions their priors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs

from shic.experiments.file_sets import FileSet
from shic.experiments.scales import diagnostics, present_size, scaled_values
from shic.experiments.sets import TEST_REPLICATES, ReplicateSet, SimulatedSet
from shic.experiments.settings import SetFields, as_section, blamed_on, set_section
from shic.experiments.sources import find_files
from shic.plugins.kinds import RegionClass, Simulator
from shic.plugins.registry import Registry
from shic.scenarios.priors import Priors
from shic.training.simulations import Simulations
from shic.utils.errors import ShicError
from shic.utils.options import error_at, parse_options
from shic.utils.runtime import Runtime
from shic.utils.yaml_file import Section

TRAIN, TEST = "train", "test"


@attrs.frozen(kw_only=True, eq=False)
class SetReader:
    document: Section
    classes: Sequence[RegionClass]
    """Those of all the methods."""
    accepts_implausible: bool
    registry: Registry
    runtime: Runtime

    def listed(self, key: str, purpose: str) -> list[ReplicateSet]:
        with blamed_on(self.document, key):
            named = as_section(self.document.get(key))
        sets = []
        for name, own in named.items():
            with blamed_on(named, name):
                sets.append(self.read(name, own, purpose))
        return sets

    def read(self, name: str, own: Any, purpose: str) -> ReplicateSet:
        section = set_section(self.document.get("simulation"), own)
        fields = parse_options(section, SetFields)
        if purpose == TRAIN and fields.classes:
            raise error_at(
                section, "classes", "a method trains on its own classes. List them under 'methods'."
            )
        with blamed_on(section, "simulator"):
            simulator = self.registry.get(Simulator, fields.simulator)
        with blamed_on(section, "classes"):
            classes = tuple(self.registry.get(RegionClass, one) for one in fields.classes)
        simulations = Simulations(
            priors=_rescaled(fields),
            simulator=simulator,
            imperfections=fields.imperfections,
            seed=self.runtime.seed,
            purpose=purpose,
        )
        if fields.files is not None:
            with blamed_on(section, "files"):
                return self._file_set(name, section, fields, simulations, classes)
        with blamed_on(section, "imperfections"):
            fields.imperfections.ploidies_of(fields.priors.chromosomes)
        self._question(name, section, simulations)
        made = SimulatedSet(name=name, simulations=simulations, replicates=fields.replicates)
        if purpose == TRAIN:
            return made
        return self._tested(made, classes or self.classes, fields.replicates or TEST_REPLICATES)

    def like(self, training: ReplicateSet, name: str) -> ReplicateSet:
        """The test set of an experiment that lists none: fresh replicates, or those held out."""
        if isinstance(training, FileSet):
            if not training.held_out:
                raise ShicError("There is nothing to test on. Add 'test_sets', or set 'held_out'.")
            return attrs.evolve(training, name=name, classes=tuple(self.classes), replicates=None)
        fresh = attrs.evolve(
            training, name=name, simulations=training.simulations.for_purpose(TEST)
        )
        replicates = min(training.replicates or TEST_REPLICATES, TEST_REPLICATES)
        return self._tested(fresh, self.classes, replicates)

    def _tested(
        self, test: ReplicateSet, classes: Sequence[RegionClass], replicates: int
    ) -> ReplicateSet:
        _require_two(classes)
        test.simulations.check(classes, self.registry)
        return attrs.evolve(test, classes=tuple(classes), replicates=replicates)

    def _file_set(
        self,
        name: str,
        section: Section,
        fields: SetFields,
        simulations: Simulations,
        classes: Sequence[RegionClass],
    ) -> FileSet:
        assert fields.files is not None
        files = find_files(fields.files, [one.name for one in classes or self.classes])
        present = [self.registry.get(RegionClass, class_name) for class_name in files]
        trains = simulations.purpose == TRAIN
        for one in self.classes if trains else classes:
            if one.name not in files:
                raise ShicError(f"there is no file for the class '{one.name}'. Add one.")
        _require_two(classes or present)
        return FileSet.of(
            files,
            simulations,
            name=name,
            replicates=fields.replicates,
            classes=() if trains else tuple(classes or present),
            held_out=fields.held_out if trains else 0.0,
            knows_sample="chromosomes" in section,
        )

    def _question(self, name: str, section: Section, simulations: Simulations) -> None:
        role = "Training set" if simulations.purpose == TRAIN else "Test set"
        scaled = scaled_values(simulations.priors)
        self.runtime.tell(f"{role} '{name}': {'; '.join(map(' = '.join, scaled.items()))}.")
        for diagnostic in sorted(
            diagnostics(simulations.priors), key=lambda diagnostic: not diagnostic.stops
        ):
            if diagnostic.stops and not self.accepts_implausible:
                remedy = "To simulate it as it is, set 'accept_implausible: true'."
                raise error_at(section, diagnostic.key, f"{diagnostic.message} {remedy}")
            self.runtime.warn(
                "implausible_value", str(error_at(section, diagnostic.key, diagnostic.message))
            )


def _require_two(classes: Sequence[RegionClass]) -> None:
    names = [one.name for one in classes]
    if len(names) < 2 or len(set(names)) < len(names):
        raise ShicError("A set needs at least two classes, each listed once.")


def _rescaled(fields: SetFields) -> Priors:
    priors, size = fields.priors, fields.population_size
    if size is None:
        return priors
    rescaled = (one.rescaled(size / present_size(one, priors.deme)) for one in priors.demography)
    return attrs.evolve(priors, demography=tuple(rescaled))
