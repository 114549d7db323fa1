"""One self-contained page, and its figures as files."""

import base64
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import jinja2

from shic.report.images import Drawn, draw
from shic.utils.outputs import Table, cell_text, table_rows
from shic.utils.page import Chart, ReportSection
from shic.utils.runtime import Runtime

_MOST_ROWS = 200


def write_report(
    folder: Path,
    title: str,
    headlines: Sequence[str],
    sections: Sequence[ReportSection],
    runtime: Runtime,
) -> None:
    drawn = _draw_all(sections, runtime)
    _save_figures(drawn.values(), folder / "figures")
    source = Path(__file__).with_name("report.html.j2").read_text(encoding="utf-8")
    page = jinja2.Template(source, autoescape=True, trim_blocks=True).render(
        title=title,
        headlines=headlines,
        warnings=runtime.warnings,
        sections=sections,
        drawn=drawn,
        data_address=_data_address,
        shown_rows=_shown_rows,
        version=version("shic"),
        seed=runtime.seed,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")


def _shown_rows(table: Table) -> tuple[list[list[str]], int]:
    body = islice(table_rows(table), 1, None)
    shown = [[cell_text(cell, digits=4) for cell in row] for row in islice(body, _MOST_ROWS)]
    return shown, sum(1 for _ in body)


def _draw_all(sections: Sequence[ReportSection], runtime: Runtime) -> dict[object, Drawn]:
    parts = (part for section in sections for part in section.parts)
    charts = [part for part in parts if isinstance(part, Chart) or callable(part)]
    return dict(zip(charts, runtime.map(draw, charts, "Drawing figures", local=True), strict=True))


def _save_figures(figures: Iterable[Drawn], folder: Path) -> None:
    for figure in figures:
        if figure.file_stem:
            folder.mkdir(exist_ok=True)
            for suffix, content in figure.images.items():
                (folder / f"{figure.file_stem}.{suffix}").write_bytes(content)


def _data_address(figure: Drawn) -> str:
    """Inside an <img>, an SVG can run no script."""
    return f"data:image/svg+xml;base64,{base64.b64encode(figure.images['svg']).decode()}"
