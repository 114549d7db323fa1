"""The table of candidates, and the view of each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from shic.report.genome_charts import MOST_RANKS_SHOWN
from shic.report.locus_tracks import locus_sheet
from shic.report.scan_sections import SCOPES, candidate_anchor
from shic.report.tracks_figure import sheet_figure
from shic.report.tracks_svg import sheet_svg
from shic.scanning.locus_view import LocusView
from shic.utils.outputs import cell_text
from shic.utils.page import Cell, Gallery, Listing, ReportSection, Slide

Record = Mapping[str, Any]
"""A row of `candidates.tsv` or `comparison.tsv`."""

_GENES_SHOWN = 3
_LEGEND = (
    "The red line is the best variant, and the rows at the foot are sorted by it and then by "
    "likeness outwards. Each of their columns shows the most variable SNP of its stretch, against "
    "the allele that most carriers have, and is white if there is none. So a sweep is a pale block."
)


def candidates_section(
    records: Sequence[Record], views: Sequence[LocusView], fdr: float
) -> ReportSection:
    if not records:
        return ReportSection("Candidates", [f"None at a false discovery rate of {fdr:g}."])
    introduction = (
        f"Ranked by p-value, at a false discovery rate of {fdr:g}. Click a row to see its locus, "
        "or a heading to sort. Places are 1-based. Under each estimate is its 90% interval."
    )
    if "scope" in records[0]:
        introduction += f" {SCOPES}"
    slides = [*map(_slide, records, views)]
    return ReportSection(
        "Candidates",
        [introduction, Listing([*map(candidate_row, records)]), Gallery(slides, _LEGEND)],
    )


def _slide(record: Record, view: LocusView) -> Slide:
    rank, sheet = record["rank"], locus_sheet(view)
    caption = (
        f"{place_cell(record).text} is classed {record['class']}, with p = "
        f"{record['p_value']:.2g} and q = {record['q_value']:.2g}."
    )
    if record["flags"] != ".":
        caption += f" Flags: {record['flags']}."
    figure = partial(sheet_figure, sheet) if rank <= MOST_RANKS_SHOWN else None
    return Slide(candidate_anchor(rank), caption, sheet_svg(sheet), figure)


def candidate_row(record: Record) -> dict[str, Cell]:
    rank = record["rank"]
    row = {
        "rank": Cell(str(rank), key=rank, link=f"#{candidate_anchor(rank)}"),
        "place": place_cell(record),
        "class": Cell(record["class"], note=f"{100 * record['probability']:.3g}% selected"),
        "p": number_cell(record["p_value"]),
        "q": number_cell(record["q_value"]),
    }
    if "scope" in record:
        row["scope"] = Cell(record["scope"])
    for name in (name for name in record if f"{name}_low" in record):
        estimate, low, high = (record[name + end] for end in ("", "_low", "_high"))
        row[name] = _estimate_cell(estimate, low, high, name)
    if "credible_variants" in record:
        row["best variant"] = _variant_cell(record)
        size, absent = record["credible_variants"], record["not_in_file"]
        row["credible set"] = (
            Cell("NA") if size is None else Cell(f"{size:,}", f"{absent:.0%} not in file", size)
        )
    if "genes" in record:
        row["genes"] = genes_cell(record)
    return row | {"flags": Cell(record["flags"])}


def place_cell(record: Record) -> Cell:
    """It sorts by contig and then by start, since the page reads digits in text as numbers."""
    chrom, start, end = record["chrom"], record["start"], record["end"]
    return Cell(f"{chrom}:{start + 1:,}-{end:,}", key=f"{chrom}:{start}")


def number_cell(value: float | None, note: str = "", link: str = "") -> Cell:
    text = cell_text(value, 2)
    return Cell(text, note, None if text == "NA" else value, link)


def genes_cell(record: Record) -> Cell:
    names, shares = record["genes"].split(","), record.get("gene_probabilities", ".").split(",")
    # A name may itself hold a comma.
    if len(names) == len(shares) and shares[0] not in (".", "NA"):
        names = [f"{name}\xa0{float(share):.0%}" for name, share in zip(names, shares, strict=True)]
    return Cell(", ".join(names[:_GENES_SHOWN]), more=names[_GENES_SHOWN:])


def _estimate_cell(estimate: float | None, low: float, high: float, name: str) -> Cell:
    if estimate is None or cell_text(estimate) == "NA":
        return Cell("NA")
    shift = name == "position"
    texts = [_rounded(value + shift) for value in (estimate, low, high)]
    return Cell(texts[0], f"{texts[1]} to\xa0{texts[2]}", estimate)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10 else cell_text(float(value), 2)


def _variant_cell(record: Record) -> Cell:
    if (name := record.get("variant")) is None:
        return Cell("NA")
    place, probability = f"{record['variant_pos']:,}", record["variant_probability"]
    note = f"{100 * probability:.3g}%" + f" at\xa0{place}" * (name != ".")
    return Cell(place if name == "." else name, note, probability)
