"""One self-contained page, and its figures as files."""

import base64
import io
import warnings
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import jinja2
import matplotlib

from shic.base.outputs import Table, cell_text, table_rows
from shic.base.page import Chart, ReportSection
from shic.base.runtime import Runtime

_MOST_ROWS = 200


def write_report(
    folder: Path,
    title: str,
    headlines: Sequence[str],
    sections: Sequence[ReportSection],
    runtime: Runtime,
) -> None:
    source = Path(__file__).with_name("report.html.j2").read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True, trim_blocks=True).render(
        title=title,
        headlines=headlines,
        warnings=runtime.warnings,
        sections=sections,
        image=partial(_image, folder / "figures"),
        shown_rows=_shown_rows,
        version=version("shic"),
        seed=runtime.seed,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _shown_rows(table: Table) -> tuple[list[list[str]], int]:
    body = islice(table_rows(table), 1, None)
    shown = [[cell_text(cell, digits=4) for cell in row] for row in islice(body, _MOST_ROWS)]
    return shown, sum(1 for _ in body)


def _image(folder: Path, chart: Chart) -> str:
    """The chart as a data address. Inside an <img>, an SVG can run no script."""
    svg = _render(chart, "svg", {"Date": None})
    if chart.file_stem:
        folder.mkdir(exist_ok=True)
        (folder / f"{chart.file_stem}.svg").write_bytes(svg)
        (folder / f"{chart.file_stem}.pdf").write_bytes(
            _render(chart, "pdf", {"CreationDate": None})
        )
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def _render(chart: Chart, kind: str, metadata: dict[str, None]) -> bytes:
    # With a fixed salt and no date, one seed gives the same bytes. Text stays editable.
    style = {"svg.hashsalt": "shic", "svg.fonttype": "none", "pdf.fonttype": 42}
    stream = io.BytesIO()
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        chart.figure.savefig(stream, format=kind, dpi=200, metadata=metadata)
    return stream.getvalue()
