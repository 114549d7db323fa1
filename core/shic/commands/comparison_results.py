"""What a scan of several populations found: its table, subfolders and report sections."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from shic.commands.results import Findings, publish
from shic.commands.scan_options import ScanOptions
from shic.commands.scan_results import Scanned, records_of
from shic.commands.subfolders import population_folders
from shic.files import Genes
from shic.report.comparison_charts import Track, comparison_chart
from shic.report.scan_sections import SCOPES, differentiation_of, marks_of
from shic.scanning.comparison import PopulationTables, comparison_table
from shic.utils.outputs import Table, write_table
from shic.utils.page import ReportSection
from shic.utils.runtime import Runtime


class PopulationScan(NamedTuple):
    scanned: Scanned
    runtime: Runtime
    """It holds the population's own notes and warnings."""


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Compared:
    scans: Mapping[str, PopulationScan]
    failures: Mapping[str, str]
    """Why each of the other populations was not scanned."""
    options: ScanOptions
    genes: Genes | None

    @cached_property
    def loci(self) -> Table:
        tables = {
            name: PopulationTables(
                one.windows,
                one.listed,
                [peak.p_value for peak in one.peaks],
                [peak.q_value for peak in one.peaks],
            )
            for name, one in self._scanned.items()
        }
        return comparison_table(tables, self.genes)

    @property
    def tracks(self) -> list[Track]:
        return [
            Track(
                one.subject,
                one.windows,
                marks_of(one.candidates),
                differentiation_of(one.windows, one.model),
            )
            for one in self._scanned.values()
        ]

    def write(self, folder: Path) -> None:
        """All but the top report and summary."""
        write_table(folder / "comparison.tsv", self.loci)
        for name, (scanned, runtime) in self.scans.items():
            subfolder = folder / self._folders[name]
            subfolder.mkdir()
            scanned.write(subfolder)
            publish(subfolder, scanned.title, [scanned.findings], runtime)

    @property
    def findings(self) -> Findings:
        return Findings(self.headline, self._sections, self.summary)

    @property
    def title(self) -> str:
        *others, last = self.scans
        names = f"{', '.join(others)} and {last}" if others else last
        return f"Sweep scan of {names} in {self.options.vcf.name}"

    @property
    def headline(self) -> str:
        loci, scans = len(self.loci["rank"]), len(self.scans)
        lines = [
            f"{loci or 'No'} candidate {'locus' if loci == 1 else 'loci'} in {scans} "
            f"population{'' if scans == 1 else 's'}.",
            *(f"{one.subject}: {one.outcome}" for one in self._scanned.values()),
            *(f"{name}: Not scanned. A warning says why." for name in self.failures),
        ]
        return "\n".join(lines)

    @property
    def summary(self) -> dict[str, Any]:
        features = next(iter(self._scanned.values())).model.features
        return {
            "settings": {"scan": self.options},
            "window": features.window,
            "subwindows": features.subwindows,
            "populations": {
                name: {
                    "folder": self._folders[name],
                    "references": one.references,
                    "mode": one.mode,
                    "counts": one.counts,
                }
                for name, one in self._scanned.items()
            },
            "not_scanned": self.failures,
            "loci": records_of(self.loci),
        }

    @property
    def _scanned(self) -> dict[str, Scanned]:
        return {name: one.scanned for name, one in self.scans.items()}

    @cached_property
    def _folders(self) -> dict[str, str]:
        return population_folders(self.options.reading.population)

    @property
    def _sections(self) -> list[ReportSection]:
        drawing = partial(comparison_chart, self.tracks, self.loci, self.options.fdr)
        return [
            ReportSection("The whole genome", [drawing]),
            self._loci_section,
            self._populations_section,
        ]

    @property
    def _loci_section(self) -> ReportSection:
        rate = f"at a false discovery rate of {self.options.fdr:g}"
        if not self.loci["rank"]:
            return ReportSection("Loci", [f"No population has a candidate {rate}."])
        text = (
            f"Each population's candidates, {rate}, merged where they meet. Coordinates are "
            "0-based and half-open. A population with no candidate at a locus shows its best "
            "subwindow there, which does not rule out a sweep in it."
        )
        if any(one.references for one in self._scanned.values()):
            text += f" {SCOPES}"
        return ReportSection("Loci", [text, self.loci])

    @property
    def _populations_section(self) -> ReportSection:
        scans = self._scanned.values()
        table = {
            "Population": [one.subject for one in scans],
            "Chromosomes": [one.model.assumptions.chromosomes for one in scans],
            "Read as": [one.mode for one in scans],
            "SNPs": [f"{one.counts['used']:,}" for one in scans],
            "Subwindows called": [f"{one.counts['called']:,}" for one in scans],
            "Candidates": [len(one.candidates) for one in scans],
            "Subfolder": [self._folders[name] for name in self.scans],
        }
        text = "Each subfolder has that population's tables, diagnostics and methods."
        return ReportSection("The populations", [text, table])
