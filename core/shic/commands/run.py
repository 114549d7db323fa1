"""Run an experiment: whichever of methods to compare, a scan and inference models it lists."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from shic.commands.common import split_options, warn_of_broken_plugins
from shic.commands.experiment import experiment_into
from shic.commands.infer import infer_into
from shic.commands.output_folder import output_folder, set_aside
from shic.commands.results import Findings, Results, publish, versions
from shic.commands.run_options import ExperimentOptions
from shic.commands.scan_options import ScanOptions
from shic.commands.subfolders import population_folders
from shic.experiments.design import Design
from shic.experiments.design_reader import read_design
from shic.experiments.experiment import Experiment, load_experiment
from shic.experiments.overrides import Override
from shic.experiments.provenance import Provenance, file_hash
from shic.experiments.sets import Resources, SimulatedSet
from shic.experiments.settings import blamed_on, standardised
from shic.experiments.shipped import experiment_file
from shic.experiments.trials import Trial
from shic.training.cache import Cache
from shic.utils.errors import ShicError
from shic.utils.options import parse_options, plain_settings
from shic.utils.outputs import is_same_file
from shic.utils.runtime import Runtime
from shic.utils.yaml_file import read_yaml, yaml_text

_RESOLVED = "resolved.yaml"
_RESOLVED_HEADER = "# This run in full. To repeat and check it: shic run resolved.yaml -o FOLDER\n"


def run(experiment: str | Path, output: str | Path, **options: Any) -> Results:
    """Run a YAML experiment, or a shipped one by name. Keywords are the options of `shic run`."""
    chosen, common = split_options({"experiment": experiment, **options}, ExperimentOptions)
    given = load_experiment(experiment_file(chosen.experiment), _overrides(chosen), common.plugin)
    seed = common.seed if "seed" in options else given.fields.seed
    scan, output = _scan_options(given), Path(output)
    with Runtime(attrs.evolve(common, seed=seed, plugin=given.plugins)) as runtime:
        warn_of_broken_plugins(given.registry, runtime)
        design = None
        if given.trains_methods:
            scans = scan is not None and scan.model is None
            design = read_design(given.document, given.fields, scans, given.registry, runtime)
        settings = _resolved(given, design, scan, seed)
        used = [*given.inferences, *(design.components() if design else ())]
        provenance = Provenance.of(given.document, settings, used, versions())
        cache = Cache(chosen.cache or output / "cache")
        resources = Resources(cache, runtime, given.fields.min_accessible)
        # An earlier run's record gives way to this one's, and is set aside if they differ.
        repeats_in_place = is_same_file(given.path, [output / _RESOLVED])
        own_file = None if repeats_in_place else given.path
        inputs = own_file, scan, design, given.inferences
        subfolders = population_folders(scan.reading.population if scan else ()).values()
        with output_folder(output, inputs, runtime, subfolders) as (folder, private):
            findings = [
                infer_into(folder, one, given.registry, runtime, cache) for one in given.inferences
            ]
            if scan:
                findings.append(_scan(folder, given, design, scan, resources, private.folder))
                if (output / "experiment.yaml").resolve() == given.path.resolve():
                    (folder / "experiment.yaml").unlink(missing_ok=True)  # The user's own stays.
            if design and design.test_sets:
                findings.append(experiment_into(folder, given.fields, design, resources))
            record = _record(folder, output, given, settings, provenance, runtime)
            if repeats_in_place and given.path.read_bytes() != (folder / _RESOLVED).read_bytes():
                set_aside(output, [_RESOLVED], runtime)
            findings[-1] = attrs.evolve(findings[-1], summary={**findings[-1].summary, **record})
            return publish(folder, f"Experiment {given.path.stem}", findings, runtime)


def _overrides(chosen: ExperimentOptions) -> list[Override]:
    files = list(map(str, chosen.vcf))
    return [*chosen.set, *([Override(("scan", "vcf"), files)] if files else [])]


def _scan_options(given: Experiment) -> ScanOptions | None:
    if not given.has_scan:
        return None
    with blamed_on(given.document, "scan"):
        section = standardised(given.fields.scan)
        if "vcf" not in section:
            raise ShicError("this experiment scans your own data. Name the file with --vcf.")
        options = parse_options(section, ScanOptions)
    is_set = given.fields.min_accessible != type(given.fields)().min_accessible
    if options.model is None and is_set and "min_accessible" not in section:
        fitting = attrs.evolve(options.fitting, min_accessible=given.fields.min_accessible)
        return attrs.evolve(options, fitting=fitting)
    return options


def _resolved(
    given: Experiment, design: Design | None, scan: ScanOptions | None, seed: int
) -> dict[str, Any]:
    """The experiment with nothing left to a default, as a file that runs."""
    settings: dict[str, Any] = {"seed": seed, "plugins": given.plugins}
    if design and (design.test_sets or given.has_priors):
        kept = ("training_seeds", "resamples", "min_accessible", "accept_implausible")
        settings |= design.as_setting() | {key: getattr(given.fields, key) for key in kept}
    elif design:
        settings["methods"] = design.as_setting()["methods"]
    if scan:
        settings["scan"] = scan
    return plain_settings(settings | {one.name: one.settings for one in given.inferences})


def _scan(
    folder: Path,
    given: Experiment,
    design: Design | None,
    options: ScanOptions,
    resources: Resources,
    keep_in: Path | None,
) -> Findings:
    """With the first method and training set, unless the scan names a model."""
    from shic.commands.scan import scan_genome
    from shic.commands.scan_models import TrainingPlan

    plan = None
    if design and options.model is None:
        first = design.entrants[0]
        training = first.training
        if isinstance(training, SimulatedSet):
            priors = training.priors if given.has_priors or design.test_sets else None
            simulator = training.simulations.simulator
            plan = TrainingPlan(
                design.methods[0], priors, simulator, training.replicates, training.imperfections
            )
        else:
            trial = Trial(first, 0, design, resources)
            trial.run()
            (folder / "model.shic").write_bytes(trial.model_file())
            options = attrs.evolve(options, model=folder / "model.shic")
    scanned = scan_genome(
        options, given.registry, resources.runtime, resources.cache, keep_in, plan
    )
    scanned.write(folder)
    return scanned.findings


def _record(
    folder: Path,
    output: Path,
    given: Experiment,
    settings: Mapping[str, Any],
    provenance: Provenance,
    runtime: Runtime,
) -> dict[str, Any]:
    """Write the resolved experiment, and compare this run with any that it repeats."""
    metrics = folder / "metrics.tsv"
    provenance = attrs.evolve(provenance, metrics=file_hash(metrics) if metrics.exists() else None)
    if earlier := given.provenance or _provenance_in(output):
        provenance.compare(earlier, runtime, expects_same=given.provenance is not None)
    document = {"description": given.fields.description, **settings, "provenance": provenance}
    text = _RESOLVED_HEADER + yaml_text(plain_settings(document))
    (folder / _RESOLVED).write_text(text, encoding="utf-8")
    return {"settings": settings, "provenance": provenance}


def _provenance_in(output: Path) -> Provenance | None:
    try:
        return parse_options(read_yaml(output / _RESOLVED)["provenance"], Provenance)
    except (ShicError, OSError, KeyError):
        return None
