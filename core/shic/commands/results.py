"""The report and `summary.json` that end every run."""

import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import entry_points, version
from pathlib import Path
from typing import Any

import attrs

from shic.commands.output_folder import SUMMARY
from shic.utils.options import plain_settings
from shic.utils.outputs import files_in, write_json
from shic.utils.page import Part, ReportSection
from shic.utils.runtime import Runtime

_LIBRARIES = ("shic", "numpy", "scipy", "numba", "scikit-learn", "cyvcf2", "demes")


@attrs.frozen(eq=False)
class Findings:
    """What one part of a run adds to the report and the summary."""

    headline: str
    sections: Sequence[ReportSection]
    summary: Mapping[str, Any]
    opening: Sequence[Part] = ()
    """What the report shows straight after the headlines."""


@attrs.frozen(eq=False)
class Results:
    """What a finished run gives to Python. Its files are in the output folder."""

    headline: str
    summary: Mapping[str, Any] = attrs.field(repr=False)
    """The contents of `summary.json`."""


def publish(folder: Path, title: str, findings: Sequence[Findings], runtime: Runtime) -> Results:
    from shic.report.html import write_report

    summary = summary_of([part.summary for part in findings], runtime)
    sections = [section for part in findings for section in part.sections]
    if runtime.notes:
        sections.append(ReportSection("What was found and chosen", runtime.notes))
    headlines = [part.headline for part in findings]
    opening = [one for part in findings for one in part.opening]
    write_report(folder, title, headlines, sections, runtime, opening)
    summary["files"] = sorted([*files_in(folder), SUMMARY])
    write_json(folder / SUMMARY, summary)
    return Results("\n".join(headlines), summary)


def summary_of(parts: Sequence[Mapping[str, Any]], runtime: Runtime) -> dict[str, Any]:
    summary: dict[str, Any] = {"seed": runtime.seed}
    for part in parts:
        for key, value in plain_settings(part).items():
            both_mappings = isinstance(value, dict) and isinstance(summary.get(key), dict)
            summary[key] = summary[key] | value if both_mappings else value
    return summary | {
        "versions": versions(),
        "notes": runtime.notes,
        "warnings": plain_settings(runtime.warnings),
    }


def versions() -> dict[str, str]:
    plugins = {point.dist.name for point in entry_points(group="shic") if point.dist}
    found = {name: version(name) for name in (*_LIBRARIES, *sorted(plugins))}
    return found | {"python": platform.python_version()}
