"""What a scan found: its tables, files and report sections."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs

from shic.commands.results import Findings
from shic.commands.scan_models import TrainingPlan
from shic.commands.scan_options import ScanOptions
from shic.experiments.metrics import held_out_metrics
from shic.files import Genes, Genome, GenotypeInput
from shic.null_model.fit import Fit
from shic.report import scan_sections
from shic.report.candidate_sections import candidates_section
from shic.scanning import tables
from shic.scanning.candidates import Candidate, rank_peaks
from shic.scanning.locus_view import LocusView, Viewer
from shic.scanning.variants import variants_table, with_variants
from shic.scanning.verdict import Verdict, verdict_on
from shic.scanning.windows import Calls
from shic.training.model import Model
from shic.training.model_file import save_model
from shic.utils.options import plain_settings
from shic.utils.outputs import Table, write_table
from shic.utils.page import ReportSection
from shic.utils.runtime import Runtime
from shic.utils.yaml_file import yaml_text

_NOTABLY_UNSCANNED = 0.2
_HEADER = "# The settings of this scan. Edit them, then: shic run experiment.yaml -o FOLDER\n"


@attrs.frozen(kw_only=True, eq=False)
class Trained:
    """How a scan came by its models, unless it was given one."""

    fit: Fit
    experiment: dict[str, Any]

    @classmethod
    def of(
        cls, model: Model, fit: Fit, plan: TrainingPlan, options: ScanOptions, runtime: Runtime
    ) -> Trained:
        unset = plain_settings(ScanOptions(vcf=GenotypeInput((Path(),))))
        given = plain_settings(options)
        kept = {"vcf", "genes", "fdr", "as_given", "min_accessible", "null_replicates"}
        kept |= {"ranker", "unlisted_share"}
        if len(options.vcf.paths) < len(options.vcf.items):
            kept.remove("vcf")  # An object has no name by which a file could refer to it.
        kept |= plain_settings(options.reading).keys()
        plugins = getattr(runtime.options, "plugin", ())
        replicates = plan.method.replicates or plan.replicates
        experiment = {
            "seed": runtime.seed,
            **({"plugins": plugins} if plugins else {}),
            "simulation": model.assumptions.simulations,
            "methods": [plan.method.as_setting() | {"replicates": replicates}],
            "scan": {key: given[key] for key in given if key in kept and given[key] != unset[key]},
        }
        return cls(fit=fit, experiment=plain_settings(experiment))


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Scanned:
    """It outlasts the genome that it came from."""

    groups: Sequence[Calls]
    trained: Trained | None
    options: ScanOptions
    mode: str
    all_sites: bool
    population: str
    references: tuple[str, ...]
    peaks: Sequence[Candidate]
    """All of them, best first."""
    candidates: Sequence[Candidate]
    windows: Table
    listed: Table
    """The candidates."""
    variants: Table
    counts: dict[str, Any]
    verdict: Verdict
    viewer: Viewer
    views: Sequence[LocusView]
    """Of the candidates."""

    @classmethod
    def of(
        cls,
        genome: Genome,
        groups: Sequence[Calls],
        trained: Trained | None,
        genes: Genes | None,
        options: ScanOptions,
        runtime: Runtime,
    ) -> Scanned:
        peaks, windows = rank_peaks(groups), tables.windows_table(groups, genome.contigs)
        significant = [peak for peak in peaks if peak.q_value <= options.fdr]
        candidates = with_variants(significant, genome.listed, options.unlisted_share, runtime)
        counts = tables.window_counts(
            windows, groups[0].model.method.classes, genome.declared_bases
        )
        viewer = Viewer(windows, genes, (genome.population, *genome.references))
        return cls(
            groups=groups,
            trained=trained,
            options=options,
            mode=genome.mode,
            all_sites=genome.all_sites,
            population=genome.population,
            references=genome.references,
            peaks=peaks,
            candidates=candidates,
            windows=windows,
            listed=tables.candidates_table(candidates, genes, bool(genome.references)),
            variants=variants_table(candidates, genes),
            counts={**genome.counts, **counts, "candidates": len(candidates)},
            verdict=verdict_on(groups, peaks, runtime.warnings),
            viewer=viewer,
            views=[viewer.of_candidate(one, rank) for rank, one in enumerate(candidates, start=1)],
        )

    @property
    def model(self) -> Model:
        return self.groups[0].model

    @property
    def best(self) -> Candidate:
        return self.peaks[0]

    @property
    def subject(self) -> str:
        """The population and its references, or nothing if none was named."""
        against = f" against {' and '.join(self.references)}" if self.references else ""
        return self.population + against

    @property
    def title(self) -> str:
        return f"Sweep scan of {self.subject and f'{self.subject} in '}{self.options.vcf.name}"

    def write(self, folder: Path) -> None:
        """All but the report and the summary."""
        model, classes, validation = self.model, self.model.method.classes, self.model.validation
        assert validation is not None
        metrics = held_out_metrics(
            model.method.name, classes, validation.labels, validation.probabilities, model.seed
        )
        write_table(folder / "windows.tsv", self.windows, digits=8)
        write_table(folder / "candidates.tsv", self.listed)
        write_table(folder / "variants.tsv", self.variants)
        write_table(folder / "metrics.tsv", metrics)
        tables.write_tracks(folder, self.windows, classes, self.candidates)
        (folder / "methods.txt").write_text(self._methods + "\n", encoding="utf-8")
        if self.trained:
            for number, calls in enumerate(self.groups, start=1):
                save_model(calls.model, folder / f"model{f'-{number}' if number > 1 else ''}.shic")
            text = _HEADER + yaml_text(self.trained.experiment)
            (folder / "experiment.yaml").write_text(text, encoding="utf-8")

    @property
    def findings(self) -> Findings:
        opening = [scan_sections.verdict_answer(self.verdict)]
        return Findings(self.headline, self._sections, self.summary, opening)

    @property
    def headline(self) -> str:
        return f"{self.subject}: {self.outcome}" if self.references else self.outcome

    @property
    def outcome(self) -> str:
        counts, best = self.counts, self.best
        found, unscanned = counts["candidates"], counts["share_of_declared_not_scanned"]
        rest = ""
        if unscanned > _NOTABLY_UNSCANNED:
            declared = f"{counts['declared_bases']:,} bases that the file declares"
            rest = f" Of the {declared}, {unscanned:.1%} were not scanned."
        return (
            f"{found or 'No'} candidate{'' if found == 1 else 's'} at a false discovery rate of "
            f"{self.options.fdr:g}; {counts['called']:,} of {counts['subwindows']:,} subwindows "
            f"have a call.{rest} The best {'' if found else 'peak, which is not significant, '}is "
            f"{best.place} ({best.class_name}, p = {best.p_value:.2g}, q = {best.q_value:.2g})."
        )

    @property
    def summary(self) -> dict[str, Any]:
        model = self.model
        return {
            "settings": {"scan": self.options},
            "population": self.population or None,
            "references": self.references,
            "mode": self.mode,
            "model": {
                "method": model.method.name,
                "window": model.features.window,
                "subwindows": model.features.subwindows,
                "statistics": [one.name for one in model.method.statistics],
                "classes": [one.name for one in model.method.classes],
                **plain_settings(model.assumptions),
            },
            "fit": self.trained.fit.facts if self.trained else None,
            "calibration": model.genome_calibration,
            "verdict": {"level": self.verdict.level, "reasons": self.verdict.reasons},
            "counts": self.counts,
            "candidates": records_of(self.listed),
        }

    @cached_property
    def _methods(self) -> str:
        return scan_sections.methods_paragraph(
            self.model, self.mode, self.counts, self.options.fdr, self.population, self.references
        )

    @property
    def _sections(self) -> list[ReportSection]:
        windows, candidates, fdr = self.windows, self.candidates, self.options.fdr
        return [
            scan_sections.genome_section(windows, self.model, candidates, fdr),
            candidates_section(records_of(self.listed), self.views, fdr),
            scan_sections.contigs_section(windows, self.model.method.classes, candidates),
            scan_sections.trust_section(self.groups[0]),
            *(self.trained.fit.sections() if self.trained else ()),
            scan_sections.coverage_section(self.counts, self.mode),
            ReportSection("Methods", self._methods.split("\n\n")),
        ]


def records_of(table: Table) -> list[dict[str, Any]]:
    return [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
