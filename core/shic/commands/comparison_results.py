"""What a scan of several populations found: its table, subfolders and report sections."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import attrs

from shic.commands.results import Findings, publish
from shic.commands.scan_options import ScanOptions
from shic.commands.scan_results import Scanned, records_of
from shic.commands.subfolders import population_folders
from shic.files import Genes
from shic.report.candidate_sections import genes_cell, number_cell, place_cell
from shic.report.comparison_charts import Track, comparison_chart
from shic.report.scan_sections import SCOPES, candidate_anchor, differentiation_of, marks_of
from shic.scanning.comparison import PopulationTables, comparison_table
from shic.utils.outputs import Table, cell_text, write_table
from shic.utils.page import Cell, Listing, ReportSection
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
                marks_of(one.candidates, self._page(name)),
                differentiation_of(one.windows, one.model),
            )
            for name, one in self._scanned.items()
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
        return Findings(self.headline, self._sections, self.summary, [self._populations])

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
        return [ReportSection("The whole genome", [drawing]), self._loci_section]

    @property
    def _loci_section(self) -> ReportSection:
        rate = f"at a false discovery rate of {self.options.fdr:g}"
        if not self.loci["rank"]:
            return ReportSection("Loci", [f"No population has a candidate {rate}."])
        text = (
            f"Each population's candidates, {rate}, merged where they meet. Places are 1-based. "
            "A candidate's p-value leads to its view. A population with no candidate at a locus "
            "shows its best subwindow there, which does not rule out a sweep in it."
        )
        if any(one.references for one in self._scanned.values()):
            text += f" {SCOPES}"
        return ReportSection("Loci", [text, Listing([*map(self._row, records_of(self.loci))])])

    def _row(self, locus: Mapping[str, Any]) -> dict[str, Cell]:
        """One cell for each population, so that several fit the page."""
        row = {
            "rank": Cell(str(locus["rank"]), key=locus["rank"]),
            "place": place_cell(locus),
            "candidate in": Cell(locus["candidate_in"].replace(";", "; ")),
        }
        for name, scanned in self._scanned.items():
            views = (
                f"{self._page(name)}#{candidate_anchor(rank)}"
                for rank, one in enumerate(scanned.candidates, start=1)
                if one.chrom == locus["chrom"] and locus["start"] <= one.start < locus["end"]
            )
            p_value, q_value, kind, scope = (
                locus.get(f"{column}_{name}") for column in ("p_value", "q_value", "class", "scope")
            )
            facts = filter(None, [f"q\xa0=\xa0{cell_text(q_value, 2)}", kind, scope])
            row[f"p in {name}"] = number_cell(
                p_value, ", ".join(facts) if kind else "", next(views, "")
            )
        return row | ({"genes": genes_cell(locus)} if "genes" in locus else {})

    @property
    def _populations(self) -> Listing:
        def count(number: int) -> Cell:
            return Cell(f"{number:,}", key=number)

        rows = [
            {
                "Population's report": Cell(one.subject, link=self._page(name)),
                "Candidates": count(len(one.candidates)),
                "Verdict": Cell(one.verdict.answer),
                "Chromosomes": count(one.model.assumptions.chromosomes),
                "Read as": Cell(one.mode),
                "SNPs": count(one.counts["used"]),
                "Subwindows called": count(one.counts["called"]),
            }
            for name, one in self._scanned.items()
        ]
        return Listing(rows)

    def _page(self, name: str) -> str:
        return f"{quote(self._folders[name])}/report.html"
