"""One self-contained page, and its figures as files."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import jinja2

from shic.report.images import Drawing, Drawn, draw
from shic.utils.outputs import Table, cell_text, table_rows
from shic.utils.page import Answer, Chart, Gallery, Listing, Part, ReportSection, Slide
from shic.utils.runtime import Runtime

_MOST_ROWS = 200


def write_report(
    folder: Path,
    title: str,
    headlines: Sequence[str],
    sections: Sequence[ReportSection],
    runtime: Runtime,
    opening: Sequence[Part] = (),
) -> None:
    """`opening` comes straight after the headlines, before any warning."""
    parts = [*opening, *(part for section in sections for part in section.parts)]
    drawn = _draw_all(parts, runtime)
    _save_figures(drawn.values(), folder / "figures")
    script = _beside("report.js")
    page = _template().render(
        title=title,
        headlines=headlines,
        opening=opening,
        warnings=runtime.warnings,
        sections=sections,
        drawn=drawn,
        is_interactive=any(isinstance(part, Listing) for part in parts),
        script=script,
        # The page's policy lets this script run, and no other.
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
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


def _beside(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    for kind in (Listing, Gallery, Answer):
        environment.tests[kind.__name__.lower()] = lambda part, kind=kind: isinstance(part, kind)
    return environment.from_string(_beside("report.html.j2"))


def _draw_all(parts: Sequence[Part], runtime: Runtime) -> dict[object, Drawn]:
    charts: list[Chart | Drawing | Slide] = []
    for part in parts:
        if isinstance(part, Answer):
            charts.append(part.chart)
        elif isinstance(part, Gallery):
            charts += [slide for slide in part.slides if slide.figure]
        elif isinstance(part, Chart) or callable(part):
            charts.append(part)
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
