"""One self-contained page, and its figures as files."""

import base64
from collections.abc import Sequence
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import jinja2

from shic.base.outputs import Table, cell_text, table_rows
from shic.base.page import Chart, ReportSection
from shic.base.runtime import Runtime
from shic.report.images import images_of

_MOST_ROWS = 200


def write_report(
    folder: Path,
    title: str,
    headlines: Sequence[str],
    sections: Sequence[ReportSection],
    runtime: Runtime,
) -> None:
    charts = [part for section in sections for part in section.parts if isinstance(part, Chart)]
    source = Path(__file__).with_name("report.html.j2").read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True, trim_blocks=True).render(
        title=title,
        headlines=headlines,
        warnings=runtime.warnings,
        sections=sections,
        addresses=_draw(charts, folder / "figures", runtime),
        shown_rows=_shown_rows,
        version=version("shic"),
        seed=runtime.seed,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _shown_rows(table: Table) -> tuple[list[list[str]], int]:
    body = islice(table_rows(table), 1, None)
    shown = [[cell_text(cell, digits=4) for cell in row] for row in islice(body, _MOST_ROWS)]
    return shown, sum(1 for _ in body)


def _draw(charts: Sequence[Chart], folder: Path, runtime: Runtime) -> dict[Chart, str]:
    """Each chart as a data address. Inside an <img>, an SVG can run no script."""
    # The slowest go first, so that the workers finish together.
    charts = sorted(charts, key=lambda chart: -len(chart.figure.axes))
    drawn = runtime.map(images_of, charts, "Drawing figures", local=True)
    addresses = {}
    for chart, images in zip(charts, drawn, strict=True):
        addresses[chart] = f"data:image/svg+xml;base64,{base64.b64encode(images['svg']).decode()}"
        if chart.file_stem:
            folder.mkdir(exist_ok=True)
            for suffix, content in images.items():
                (folder / f"{chart.file_stem}.{suffix}").write_bytes(content)
    return addresses
