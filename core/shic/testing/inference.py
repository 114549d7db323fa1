"""The kit for inference models. They run on the input that their options name."""

from __future__ import annotations

import tempfile
from pathlib import Path, PurePath

from shic.commands.common import CommonOptions
from shic.commands.infer import run_model, write_inference
from shic.commands.results import publish
from shic.plugins.kinds import Inference, InferenceModel
from shic.plugins.registry import Registry
from shic.testing.rules import require
from shic.training.cache import Cache
from shic.utils.options import option_fields
from shic.utils.runtime import RunOptions, Runtime

_CORE_FILES = {"summary.json", "report.html"}


def check_inference_model(model: InferenceModel, registry: Registry) -> None:
    from shic.cli.main import main

    require(model.name not in main.commands, "shic has a command of that name. Rename it.")
    own = option_fields(model.options) if model.options else {}
    taken = own.keys() & {"output", "help", *option_fields(CommonOptions)}
    require(not taken, f"every command already has the options {sorted(taken)}. Rename them.")
    require(
        _results(model, registry, jobs=1) == _results(model, registry, jobs=2),
        "one seed gives two results. Draw from `seeded_generator(context.runtime.seed, ...)`.",
    )


def _results(model: InferenceModel, registry: Registry, jobs: int) -> tuple[object, ...]:
    """Its headline and files, after they have been through the core's writers and report."""
    runtime = Runtime(RunOptions(jobs=jobs, quiet=True))
    with runtime, tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "output")
        folder.mkdir()
        inference = run_model(model, registry, runtime, Cache(Path(scratch, "cache")))
        _check_form(inference)
        findings = write_inference(folder, model, inference)
        paths = (path for path in folder.rglob("*") if path.is_file())
        files = {path.relative_to(folder): path.read_bytes() for path in paths}
        publish(folder, model.name, [findings], runtime)
    return findings.headline, files


def _check_form(inference: Inference) -> None:
    require(isinstance(inference, Inference), f"it must give an Inference, not {inference!r:.80}.")
    require(inference.headline, "its headline is empty.")
    for name in (*inference.tables, *inference.documents):
        path = PurePath(name)
        is_inside = not path.is_absolute() and ".." not in path.parts
        require(is_inside, f"its file '{name}' lies outside the output folder.")
        require(name not in _CORE_FILES, f"the core writes '{name}'. Choose another name.")
    for name, table in inference.tables.items():
        lengths = {len(column) for column in table.values()}
        require(len(lengths) == 1, f"the columns of '{name}' differ in length.")
