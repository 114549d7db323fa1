"""Training and test sets that are read from a lab's own ms output or .fvec files."""

from __future__ import annotations

import io
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from shic.data.genotypes import Genotypes
from shic.experiments.sets import ReplicateSet, Resources
from shic.experiments.sources import Rows, Source, computed_features
from shic.features.feature_set import FeatureSet
from shic.plugins.code_hash import package_hash
from shic.plugins.kinds import RegionClass
from shic.training.method import Method
from shic.training.model import Assumptions, Model
from shic.training.replicates import Replicates
from shic.training.simulations import Simulations
from shic.training.training import calibrated, feature_set
from shic.utils.errors import ShicError
from shic.utils.options import plain_settings
from shic.utils.runtime import seeded_generator

_MOST_EXAMPLES = 50
_FEW_NULL = 100


@attrs.frozen(kw_only=True, eq=False, slots=False)
class FileSet(ReplicateSet):
    """Classes are cut down at random to the smallest, and a share may be held out of training."""

    sources: Mapping[str, tuple[Source, ...]]
    held_out: float
    """A training set leaves this share out. A test set takes it alone, unless it is 0."""
    knows_sample: bool
    """Whether the user gave 'chromosomes', which .fvec files do not record."""
    split_seed: int

    @classmethod
    def of(
        cls, files: Mapping[str, Sequence[Path]], simulations: Simulations, **fields: Any
    ) -> FileSet:
        sources = {
            name: tuple(Source(path=path, simulations=simulations) for path in paths)
            for name, paths in files.items()
        }
        made = cls(sources=sources, simulations=simulations, split_seed=simulations.seed, **fields)
        made._require_alike()
        return made

    @property
    def all_sources(self) -> list[Source]:
        return [source for sources in self.sources.values() for source in sources]

    @property
    def has_genotypes(self) -> bool:
        return self.all_sources[0].has_genotypes

    @property
    def identity(self) -> object:
        digests = {name: [one.digest for one in group] for name, group in self.sources.items()}
        return super().identity, digests, self.held_out, self.split_seed, package_hash("shic.files")

    def as_setting(self) -> dict[str, Any]:
        files = {name: [one.path for one in group] for name, group in self.sources.items()}
        setting = super().as_setting() | {"files": plain_settings(files), "held_out": self.held_out}
        return {
            key: item for key, item in setting.items() if self.knows_sample or key != "chromosomes"
        }

    def check(self, method: Method) -> None:
        """Refuse, before any work, a method that the files cannot serve."""
        if self.has_genotypes:
            return
        classifier = method.classifier
        if method.needs_background or not classifier.normalised or classifier.layout != "window":
            raise ShicError(
                f"The method '{method.name}' needs more than the normalised features of .fvec "
                "files. Give ms output, or choose another method."
            )
        priors = self.priors
        features = FeatureSet(
            statistics=method.statistics, window=priors.window, subwindows=priors.subwindows
        )
        for source in self.all_sources:
            source.stored_columns(features)

    def model_objection(self) -> str | None:
        if not self.held_out:
            return "no replicates are held out to calibrate it; set 'held_out'"
        if not self.has_genotypes and not self.knows_sample:
            return ".fvec files do not record the sample size; set 'chromosomes' and 'window'"
        return None

    def feature_set(self, method: Method, resources: Resources) -> FeatureSet:
        def supply(simulations: Simulations, neutral: RegionClass) -> Iterator[Genotypes]:
            return self._genotypes(neutral)

        return feature_set(method, self.simulations, resources.min_accessible, supply)

    def examples(self, resources: Resources) -> list[Genotypes]:
        return [next(self._genotypes(one)) for one in self.classes if self.has_genotypes]

    def test_rows(self, features: FeatureSet, resources: Resources) -> Replicates:
        kept, held = self._split(self.classes, features, resources)
        return _balanced(held if self.held_out else kept, self.replicates)

    def training_rows(
        self, method: Method, features: FeatureSet, resources: Resources
    ) -> Replicates:
        kept, _ = self._split(method.classes, features, resources)
        return _balanced(kept, method.replicates or self.replicates)

    def assumptions(self, method: Method, rows: Replicates) -> Assumptions:
        chromosomes, snps_per_base = self.priors.chromosomes, None
        if self.has_genotypes:
            typical = method.classes[method.typical_label()]
            examples = list(islice(self._genotypes(typical), _MOST_EXAMPLES))
            chromosomes = examples[0].chromosomes
            snps_per_base = sum(map(len, examples)) / len(examples) / self.priors.window
        return Assumptions.of(
            chromosomes,
            self.imperfections,
            references=self.priors.references if method.reads_references else (),
            snps_per_base=snps_per_base,
            natural_units=False,
            provenance=f"replicates read from {len(self.all_sources)} files",
        )

    def calibrate(self, model: Model, resources: Resources) -> Model:
        _, held = self._split(model.method.classes, model.features, resources)
        null = held[model.method.typical_label()]
        if len(null) < _FEW_NULL:
            resources.runtime.warn(
                "few_null_replicates",
                f"The p-values of '{model.method.name}' rest on only {len(null)} neutral "
                "replicates. Give more, or raise 'held_out'.",
            )
        model = calibrated(model, _balanced(held, None), null)
        if self.has_genotypes or model.validation is None:
            return model
        unknown = np.full_like(model.validation.neutral_quantiles, np.nan)
        validation = attrs.evolve(model.validation, neutral_quantiles=unknown)
        return attrs.evolve(model, validation=validation)

    def _require_alike(self) -> None:
        if not self.sources:
            raise ShicError("No files are listed. Give {CLASS: [FILE, ...], ...}.")
        kinds = {source.has_genotypes: source.path for source in self.all_sources}
        if len(kinds) > 1:
            raise ShicError(
                f"{kinds[True]} holds ms replicates, and {kinds[False]} has none. Check that it is "
                "whole, and give one kind of file in a set."
            )
        if self.has_genotypes:
            sizes = {next(one.genotypes()).chromosomes: one.path for one in self.all_sources}
            if len(sizes) > 1:
                listed = " and ".join(f"{size} in {path}" for size, path in sizes.items())
                raise ShicError(f"The sample sizes differ: {listed}. Give files of one size.")

    def _genotypes(self, region_class: RegionClass) -> Iterator[Genotypes]:
        for source in self.sources[region_class.name]:
            yield from source.genotypes()

    def _split(
        self, classes: Sequence[RegionClass], features: FeatureSet, resources: Resources
    ) -> tuple[list[Rows], list[Rows]]:
        """Each class's rows in random order: those to train on, and those held out."""
        read = self._read(
            [s for one in classes for s in self.sources[one.name]], features, resources
        )
        kept, held = [], []
        for one in classes:
            rows = np.concatenate([read[source] for source in self.sources[one.name]])
            rows = seeded_generator(self.split_seed, "files", one.name).permutation(rows)
            cut = round(self.held_out * len(rows))
            if len(rows) - cut < 2 or (self.held_out and cut < 2):
                raise ShicError(
                    f"The set '{self.name}' has only {len(rows)} replicates of the class "
                    f"'{one.name}'. Give more, or change 'held_out'."
                )
            kept.append(rows[cut:])
            held.append(rows[:cut])
        return kept, held

    def _read(
        self, sources: list[Source], features: FeatureSet, resources: Resources
    ) -> dict[Source, Rows]:
        if not self.has_genotypes:
            return {source: source.stored_columns(features) for source in sources}
        found = resources.cache.computed(
            "files",
            [(source.entry(features), source) for source in sources],
            partial(computed_features, features),
            resources.runtime,
            f"Reading '{self.name}'",
            local=True,
        )
        return {one: np.load(io.BytesIO(rows)) for one, rows in zip(sources, found, strict=True)}


def _balanced(by_class: Sequence[Rows], most: int | None) -> Replicates:
    each = min(len(rows[:most]) for rows in by_class)
    raw = np.concatenate([rows[:each] for rows in by_class])
    return Replicates(raw=raw, labels=np.repeat(np.arange(len(by_class)), each))
