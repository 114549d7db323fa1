"""An experiment file, with its plugins loaded and its keys checked."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import attrs

from shic.experiments.overrides import Override, overridden
from shic.experiments.provenance import Provenance
from shic.experiments.settings import (
    ExperimentFields,
    SetFields,
    as_section,
    blamed_on,
    standardised,
)
from shic.plugins.kinds import InferenceModel
from shic.plugins.registry import Registry
from shic.training.method import MethodFields
from shic.utils.errors import unknown_name
from shic.utils.options import error_at, option_fields, parse_options, standard_key
from shic.utils.yaml_file import Section, overlay, read_yaml

_PRIOR_KEYS = {"simulation", "training_sets"}
_TRAINING_KEYS = _PRIOR_KEYS | {"methods", "test_sets", "tasks", "models", "training_seeds"}


@attrs.frozen(kw_only=True, eq=False)
class Experiment:
    path: Path
    document: Section
    fields: ExperimentFields
    plugins: tuple[Path, ...]
    registry: Registry
    inferences: tuple[InferenceModel, ...]
    """Each with the options of its section."""
    provenance: Provenance | None
    """What an earlier run of this very file recorded."""

    @property
    def has_scan(self) -> bool:
        return "scan" in self.document

    @property
    def trains_methods(self) -> bool:
        """Whether it trains methods of its own, and does not only scan or infer."""
        return bool(_TRAINING_KEYS & self.document.keys()) or not (self.has_scan or self.inferences)

    @property
    def has_priors(self) -> bool:
        return bool(_PRIOR_KEYS & self.document.keys())


def load_experiment(
    path: Path, overrides: Iterable[Override] = (), plugins: Iterable[Path] = ()
) -> Experiment:
    document = standardised(overridden(read_yaml(path), overrides))
    own_keys = option_fields(ExperimentFields)
    own = overlay(document)
    for key in document.keys() - own_keys.keys():
        del own[key]
    fields = parse_options(own, ExperimentFields)
    files = tuple(dict.fromkeys(file.resolve() for file in (*fields.plugins, *plugins)))
    with blamed_on(document, "plugins"):
        registry = Registry(files)
    models = {standard_key(one.name): one.name for one in registry.all(InferenceModel)}
    inferences = []
    for key in (key for key in document if key not in own_keys):
        if key not in models and not registry.broken:
            raise error_at(document, key, _unknown_key(key, [*own_keys, *models.values()]))
        with blamed_on(document, key):
            model = registry.find(InferenceModel, models.get(key, key))
            inferences.append(model.configured(as_section(document[key])))
    with blamed_on(document, "provenance"):
        provenance = parse_options(fields.provenance, Provenance) if fields.provenance else None
    return Experiment(
        path=path,
        document=document,
        fields=fields,
        plugins=files,
        registry=registry,
        inferences=tuple(inferences),
        provenance=provenance,
    )


def _unknown_key(key: str, known: list[str]) -> object:
    if key in option_fields(SetFields) and key != "classes":
        return "this key belongs under 'simulation', or in a training or test set. Indent it there."
    if key in option_fields(MethodFields):
        return f"this key belongs to a method. Write methods: [{{name: NAME, {key}: ...}}]."
    return unknown_name("key", key, known)
