"""`model.shic`: a zip of NumPy arrays and one JSON description. Opening it runs no code from it."""

from __future__ import annotations

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import attrs
import numpy as np

from shic.data.genotypes import Genotypes, Samples
from shic.features.feature_set import FeatureSet
from shic.plugins.choice import Choice
from shic.plugins.kinds import Classifier, Component, Ranker, RegionClass, Statistic
from shic.plugins.registry import Registry
from shic.training.calibration import Calibration
from shic.training.genome_calibration import GenomeCalibration
from shic.training.method import Method
from shic.training.model import Assumptions, Model, Validation, training_context
from shic.training.replicates import Replicates
from shic.training.training import fit_model
from shic.training.variant_model import VariantModel
from shic.utils.errors import ShicError
from shic.utils.options import parse_options, plain_settings

FORMAT_VERSION = 2
_PROBE_SNPS = 400

Arrays = Mapping[str, Any]
Kind = TypeVar("Kind", bound=Component)


def save_model(model: Model, path: Path) -> None:
    path.write_bytes(model_bytes(model))


def model_bytes(model: Model) -> bytes:
    assert model.calibration is not None and model.validation is not None
    method, features = model.method, model.features
    description: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "method": method.name,
        "classifier": _describe(method.classifier),
        "statistics": [_describe(one) for one in method.statistics],
        "classes": [_describe(one) for one in method.classes],
        "window": features.window,
        "subwindows": features.subwindows,
        "min_accessible": features.min_accessible,
        "assumptions": plain_settings(model.assumptions),
        "calibration": plain_settings(model.calibration),
        "genome_calibration": plain_settings(model.genome_calibration),
        "seed": model.seed,
    }
    if variants := model.variant_model:
        description["ranker"] = _describe(variants.ranker) | {"weights": variants.weights}
    groups: dict[str, Arrays] = {
        "background": features.backgrounds,
        "validation": attrs.asdict(model.validation, recurse=False),
        "probe": _new_probe(features, model.assumptions),
    }
    if model.imputed is not None:
        groups["imputed"] = {"means": model.imputed}
    if model.training_data is None:
        groups["estimator"] = model.estimator.to_arrays()
    else:
        groups["training"] = {"raw": model.training_data.raw, "labels": model.training_data.labels}
        groups["truth"] = model.training_data.truths
    arrays = {f"{group}/{name}": a for group, named in groups.items() for name, a in named.items()}
    arrays["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    stream = io.BytesIO()
    np.savez_compressed(stream, allow_pickle=False, **arrays)
    return stream.getvalue()


def load_model(path: Path, registry: Registry, jobs: int = 1) -> Model:
    try:
        with path.open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
            arrays = dict(archive)
        description = json.loads(arrays["description"].tobytes())
        if description["format_version"] > FORMAT_VERSION:
            raise ShicError(
                f"{path} has format version {description['format_version']}, and this shic reads "
                f"up to {FORMAT_VERSION}. Upgrade shic."
            )
        return _model(description, arrays, registry, jobs)
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ShicError(
            f"{path} is not a shic model, or is damaged. Give a model.shic that shic wrote, or "
            "leave the model out to train one."
        ) from error


def _model(description: Any, arrays: Arrays, registry: Registry, jobs: int) -> Model:
    def group(name: str) -> dict[str, Any]:
        named = (key.partition("/") for key in arrays)
        return {rest: arrays[f"{name}/{rest}"] for first, _, rest in named if first == name}

    method = Method(
        name=description["method"],
        classifier=_find(Classifier, description["classifier"], registry),
        statistics=tuple(_find(Statistic, one, registry) for one in description["statistics"]),
        classes=tuple(_find(RegionClass, one, registry) for one in description["classes"]),
    )
    features = FeatureSet(
        statistics=method.measured,
        window=description["window"],
        subwindows=description["subwindows"],
        min_accessible=description["min_accessible"],
        backgrounds=group("background"),
        undefined=0.0 if description["format_version"] == 1 else np.nan,
    )
    assumptions = parse_options(description["assumptions"], Assumptions)
    _check_probe(group("probe"), features, assumptions)
    classifier, seed = method.classifier, description["seed"]
    if group("training"):
        data = Replicates(**group("training"), truths=group("truth"))
        model = fit_model(method, features, data, assumptions, seed, jobs)
    else:
        training = training_context(method, features, seed, jobs)
        estimator = classifier.call(classifier.restore, training, group("estimator"))  # type: ignore[arg-type]
        model = Model(
            method=method,
            features=features,
            assumptions=assumptions,
            seed=seed,
            estimator=estimator,
            imputed=group("imputed").get("means"),
        )
    on_genome = description.get("genome_calibration")  # Format version 1 has none.
    ranker = description.get("ranker")
    return attrs.evolve(
        model,
        variant_model=ranker
        and VariantModel(_find(Ranker, ranker, registry), (*ranker["weights"],)),
        genome_calibration=on_genome and parse_options(on_genome, GenomeCalibration),
        calibration=Calibration(**description["calibration"]),
        validation=Validation(**group("validation")),
    )


def _describe(component: Component) -> dict[str, Any]:
    provider = component.provider
    plugin = {"plugin": provider.name, "version": provider.version} if provider else {}
    return attrs.asdict(Choice.of(component)) | plugin


def _find(kind: type[Kind], described: Mapping[str, Any], registry: Registry) -> Kind:
    name = described["name"]
    if name not in (one.name for one in registry.all(kind)):
        raise ShicError(
            f"The model needs the {kind.kind} '{name}' from the plugin '{described['plugin']}', "
            "which is not loaded. Install it, or name its file with --plugin."
        )
    return registry.get(kind, Choice(name, described["options"]))


def _probe_features(probe: Arrays, features: FeatureSet, assumptions: Assumptions) -> Any:
    genotypes = Genotypes.from_matrix(
        probe["positions"],
        probe["matrix"],
        features.window,
        Samples.numbered(assumptions.ploidies, assumptions.phased),
        assumptions.polarised,
    )
    if count := len(assumptions.references):
        # The same chromosomes at other SNPs serve as references.
        moved = (np.roll(genotypes.alleles, k, axis=0) for k in range(count + 1))
        populations = tuple(attrs.evolve(genotypes, alleles=one) for one in moved)
        genotypes = attrs.evolve(genotypes, populations=populations)
    return features.of_window(genotypes)


def _new_probe(features: FeatureSet, assumptions: Assumptions) -> Arrays:
    """An arbitrary window with its features, to notice later if a statistic's code changes."""
    rng = np.random.default_rng(0)
    frequencies = rng.random((_PROBE_SNPS, 1)) ** 3
    probe = {
        "positions": np.sort(rng.integers(features.window, size=_PROBE_SNPS)),
        "matrix": rng.random((_PROBE_SNPS, assumptions.chromosomes)) < frequencies,
    }
    return probe | {"features": _probe_features(probe, features, assumptions)}


def _check_probe(probe: Arrays, features: FeatureSet, assumptions: Assumptions) -> None:
    then, now = probe["features"], _probe_features(probe, features, assumptions)
    for name, block in features.blocks.items():
        same_shape = then[block].shape == now[block].shape
        slack = 1e-6 * np.nanmax(np.abs(now[block]), initial=0) + 1e-15
        if not same_shape or not np.allclose(then[block], now[block], 1e-4, slack, equal_nan=True):
            raise ShicError(
                f"The statistic '{name}' now gives other values than when the model was trained. "
                "Use the plugin as it was then, or train again."
            )
