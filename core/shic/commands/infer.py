"""Run an inference model and write out what it returns."""

from pathlib import Path
from typing import Any

from shic.commands.common import common_options, own_keywords, warn_of_broken_plugins
from shic.commands.output_folder import output_folder
from shic.commands.results import Findings, Results, publish
from shic.plugins.choice import Choice
from shic.plugins.kinds import Inference, InferenceContext, InferenceModel
from shic.plugins.registry import Registry
from shic.training.batches import KeptBatches
from shic.training.cache import Cache
from shic.utils.outputs import write_json, write_table
from shic.utils.runtime import Runtime

_DIGITS = 15


def infer(name: str, output: str | Path, /, **options: Any) -> Results:
    """Run the inference model `name`. Keywords are its command's options."""
    common = common_options(options)
    registry = Registry(common.plugin)
    model = registry.get(InferenceModel, Choice(name, own_keywords(options)))
    with (
        Runtime(common) as runtime,
        output_folder(Path(output), model.settings, runtime) as (folder, cache),
    ):
        warn_of_broken_plugins(registry, runtime)
        findings = infer_into(folder, model, registry, runtime, cache)
        return publish(folder, f"shic {name}", [findings], runtime)


def infer_into(
    folder: Path, model: InferenceModel, registry: Registry, runtime: Runtime, cache: Cache
) -> Findings:
    return write_inference(folder, model, run_model(model, registry, runtime, cache))


def run_model(
    model: InferenceModel, registry: Registry, runtime: Runtime, cache: Cache
) -> Inference:
    context = InferenceContext(runtime, registry, KeptBatches(model, cache, runtime))
    return model.call(model.infer, context)


def write_inference(folder: Path, model: InferenceModel, inference: Inference) -> Findings:
    for name in (*inference.tables, *inference.documents):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
    for name, table in inference.tables.items():
        write_table(folder / name, table, _DIGITS)
    for name, document in inference.documents.items():
        if isinstance(document, str):
            (folder / name).write_text(document, encoding="utf-8")
        else:
            write_json(folder / name, document)
    summary = {"settings": {model.name: model.settings}, "counts": inference.counts}
    return Findings(inference.headline, inference.sections, summary)
