"""The files and report sections that a scan leaves."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from shic.commands.results import Findings
from shic.commands.scan_models import TrainingPlan
from shic.commands.scan_options import ScanOptions
from shic.experiments.metrics import held_out_metrics
from shic.files import Genes, Genome, GenotypeInput
from shic.null_model.fit import Fit
from shic.report import scan_sections
from shic.scanning import tables
from shic.scanning.candidates import Candidate, rank_peaks
from shic.scanning.windows import Calls
from shic.training.model import Model
from shic.utils.options import plain_settings
from shic.utils.outputs import write_table
from shic.utils.page import ReportSection
from shic.utils.runtime import Runtime
from shic.utils.yaml_file import yaml_text


def write_experiment(
    folder: Path, model: Model, plan: TrainingPlan, options: ScanOptions, runtime: Runtime
) -> None:
    method = plan.method
    unset = plain_settings(ScanOptions(vcf=GenotypeInput((Path(),))))
    kept = {"vcf", "genes", "fdr", "min_accessible", "null_replicates"}
    kept |= plain_settings(options.reading).keys()
    given = plain_settings(options)
    plugins = getattr(runtime.options, "plugin", ())
    replicates = model.method.replicates_given(plan.replicates)
    experiment = {
        "seed": runtime.seed,
        **({"plugins": plugins} if plugins else {}),
        "simulation": model.assumptions.simulations,
        "methods": [method.as_setting() | {"replicates": replicates}],
        "scan": {key: given[key] for key in given if key in kept and given[key] != unset[key]},
    }
    header = "# The settings of this scan. Edit them, then: shic run experiment.yaml -o FOLDER\n"
    text = header + yaml_text(plain_settings(experiment))
    (folder / "experiment.yaml").write_text(text, encoding="utf-8")


def write_results(
    folder: Path,
    genome: Genome,
    groups: Sequence[Calls],
    fit: Fit | None,
    genes: Genes | None,
    options: ScanOptions,
    runtime: Runtime,
) -> Findings:
    model, fdr = groups[0].model, options.fdr
    classes, validation = model.method.classes, model.validation
    assert validation is not None
    peaks = rank_peaks(groups)
    candidates = [peak for peak in peaks if peak.q_value <= fdr]
    windows = tables.windows_table(groups, genome.contigs)
    listed = tables.candidates_table(candidates, genes)
    counts = {
        **genome.counts,
        **tables.window_counts(windows, classes),
        "candidates": len(candidates),
    }
    methods = scan_sections.methods_paragraph(model, genome.mode, counts, fdr)
    metrics = held_out_metrics(
        model.method.name, classes, validation.labels, validation.probabilities, model.seed
    )
    write_table(folder / "windows.tsv", windows, digits=8)
    write_table(folder / "candidates.tsv", listed)
    write_table(folder / "metrics.tsv", metrics)
    tables.write_tracks(folder, windows, classes, candidates)
    (folder / "methods.txt").write_text(methods + "\n", encoding="utf-8")
    sections = [
        scan_sections.genome_section(windows, candidates, fdr),
        scan_sections.candidates_section(candidates, listed, fdr),
        scan_sections.contigs_section(windows, classes, candidates),
        scan_sections.trust_section(groups[0]),
        *(fit.sections if fit else ()),
        scan_sections.coverage_section(counts, genome.mode),
        ReportSection("Methods", methods.split("\n\n")),
    ]
    summary = {
        "settings": {"scan": options},
        "mode": genome.mode,
        "model": {
            "method": model.method.name,
            "window": model.features.window,
            "subwindows": model.features.subwindows,
            "statistics": [one.name for one in model.method.statistics],
            "classes": [one.name for one in classes],
            **plain_settings(model.assumptions),
        },
        "fit": fit.facts if fit else None,
        "counts": counts,
        "candidates": [
            dict(zip(listed, row, strict=True)) for row in zip(*listed.values(), strict=True)
        ],
    }
    return Findings(_headline(peaks[0], counts, fdr), sections, summary)


def _headline(best: Candidate, counts: dict[str, Any], fdr: float) -> str:
    found = counts["candidates"]
    return (
        f"{found or 'No'} candidate{'' if found == 1 else 's'} at a false discovery rate of "
        f"{fdr:g}; {counts['called']:,} of {counts['subwindows']:,} subwindows have a call. "
        f"The best {'' if found else 'peak, which is not significant, '}is {best.place} "
        f"({best.class_name}, p = {best.p_value:.2g}, q = {best.q_value:.2g})."
    )
