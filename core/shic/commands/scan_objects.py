"""A scan's results, as Python gets them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from html import escape
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from shic.commands.comparison_results import Compared
from shic.commands.output_folder import output_folder
from shic.commands.results import Results, publish, summary_of
from shic.commands.scan_options import ScanOptions
from shic.commands.scan_regions import region_view
from shic.commands.scan_results import Scanned
from shic.commands.subfolders import population_folders
from shic.report.comparison_charts import PANEL_INCHES, draw_tracks, panel_count
from shic.report.genome_charts import GenomeAxis, draw_classes, draw_differentiation, draw_genome
from shic.report.locus_tracks import locus_sheet
from shic.report.scan_sections import class_marks_of, differentiation_of, marks_of
from shic.report.tracks_figure import sheet_figure
from shic.training.cache import Cache
from shic.utils.errors import ShicError, unknown_name
from shic.utils.runtime import Runtime

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_ROWS_SHOWN = 20


@attrs.frozen(eq=False, slots=False)
class ScanResults(Results):
    _scanned: Scanned = attrs.field(repr=False)
    _runtime: Runtime = attrs.field(repr=False)

    @cached_property
    def windows(self) -> pd.DataFrame:
        """As `windows.tsv`."""
        import pandas as pd

        return pd.DataFrame(self._scanned.windows)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        """As `candidates.tsv`."""
        import pandas as pd

        return pd.DataFrame(self._scanned.listed)

    @cached_property
    def variants(self) -> pd.DataFrame:
        """As `variants.tsv`."""
        import pandas as pd

        return pd.DataFrame(self._scanned.variants)

    def save(self, folder: str | Path) -> None:
        """Write all that the command would have."""
        _save(Path(folder), self._scanned, self._runtime)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the p-values along the genome, on pyplot's current axes unless given others."""
        axes = _or_current(ax)
        draw_genome(axes, self._scanned.windows, marks_of(self._scanned.candidates))
        return axes

    def plot_classes(self, chrom: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw the classes' probabilities along one contig: by default, the best peak's."""
        scanned, chroms = self._scanned, self._scanned.windows["chrom"]
        rows = chroms == (scanned.best.chrom if chrom is None else str(chrom))
        if not rows.any():
            raise unknown_name("contig", str(chrom), dict.fromkeys(chroms))
        windows = {name: column[rows] for name, column in scanned.windows.items()}
        axes = _or_current(ax)
        draw_classes(
            axes, windows, scanned.model.method.classes, class_marks_of(scanned.candidates)
        )
        return axes

    def plot_differentiation(self, column: str = "fst", ax: Axes | None = None) -> Axes:
        """Draw a column of `windows` that compares with the references, aligned with `plot`."""
        windows = self._scanned.windows
        differentiation = differentiation_of(windows, self._scanned.model)
        if differentiation is None:
            raise ShicError("This scan measured no differentiation. Give it a reference.")
        if column not in differentiation.tracks:
            raise unknown_name("column", column, differentiation.tracks)
        axes = _or_current(ax)
        draw_differentiation(axes, GenomeAxis(windows), differentiation, column)
        return axes

    def plot_locus(self, locus: int | str = 1, figure: Figure | None = None) -> Figure:
        """Draw the view of a candidate, by its rank, or of a region such as `2:1,000-90,000`.

        A region's genotypes are read again from the scan's input. The figure is a new one of
        pyplot's, unless an empty one is given. It has axes for each track, with x in Mb.
        """
        views = self._scanned.views
        if isinstance(locus, str):
            view = region_view(self._scanned, locus)
        elif isinstance(locus, Real) and locus in range(1, len(views) + 1):
            view = views[int(locus) - 1]
        else:
            ranks = f"a rank from 1 to {len(views)}, or " if views else ""
            raise ShicError(
                f"There is no candidate {locus}. Give {ranks}a region as text, such as "
                f"'{self._scanned.best.place}'."
            )
        if figure is None:
            from matplotlib import pyplot

            figure = pyplot.figure()
        return sheet_figure(locus_sheet(view), figure)

    def _repr_html_(self) -> str:
        text = f"{self.headline}\n{self._scanned.verdict.answer}"
        return _display(text, self._runtime, self.candidates)


@attrs.frozen(eq=False, slots=False)
class ComparisonResults(Results):
    """Of a scan of several populations. `results[name]` is one population's."""

    _compared: Compared = attrs.field(repr=False)
    _runtime: Runtime = attrs.field(repr=False)

    @cached_property
    def comparison(self) -> pd.DataFrame:
        """As `comparison.tsv`."""
        import pandas as pd

        return pd.DataFrame(self._compared.loci)

    @cached_property
    def populations(self) -> dict[str, ScanResults]:
        """Those that were scanned."""
        return {
            name: ScanResults(one.headline, summary_of([one.summary], runtime), one, runtime)
            for name, (one, runtime) in self._compared.scans.items()
        }

    def __getitem__(self, name: str) -> ScanResults:
        if why := self._compared.failures.get(name):
            raise ShicError(f"{name} was not scanned. {why}")
        if name not in self.populations:
            raise unknown_name("population", str(name), self.populations)
        return self.populations[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.populations)

    def save(self, folder: str | Path) -> None:
        """Write all that the command would have."""
        _save(Path(folder), self._compared, self._runtime)

    def plot(self, axes: Sequence[Axes] | None = None) -> list[Axes]:
        """Draw the report's aligned tracks, in a new pyplot figure unless given axes for each."""
        tracks = self._compared.tracks
        count = panel_count(tracks)
        if axes is None:
            from matplotlib import pyplot

            figure = pyplot.figure(figsize=(10, 0.6 + PANEL_INCHES * count), layout="constrained")
            axes = list(figure.subplots(count, sharex=True, squeeze=False)[:, 0])
        if not hasattr(axes, "__len__") or len(axes) != count:
            raise ShicError(f"There are {count} tracks. Give a list of as many axes, or none.")
        draw_tracks(list(axes), tracks, self._compared.loci)
        return list(axes)

    def _repr_html_(self) -> str:
        return _display(self.headline, self._runtime, self.comparison)


def scan_folder(
    output: Path, options: ScanOptions, runtime: Runtime
) -> AbstractContextManager[tuple[Path, Cache]]:
    subfolders = population_folders(options.reading.population).values()
    return output_folder(output, options, runtime, subfolders)


def publish_scan(folder: Path, scanned: Scanned | Compared, runtime: Runtime) -> Results:
    scanned.write(folder)
    return publish(folder, scanned.title, [scanned.findings], runtime)


def _save(folder: Path, scanned: Scanned | Compared, runtime: Runtime) -> None:
    with runtime, scan_folder(folder, scanned.options, runtime) as (scratch, _):
        publish_scan(scratch, scanned, runtime)


def _display(headline: str, runtime: Runtime, found: pd.DataFrame) -> str:
    warnings = (f"<b>Warning.</b> {escape(one.message)}" for one in runtime.warnings)
    text = "".join(f"<p>{line}</p>" for line in (*escape(headline).splitlines(), *warnings))
    return text + (found.to_html(index=False, max_rows=_ROWS_SHOWN) if len(found) else "")


def _or_current(axes: Axes | None) -> Axes:
    if axes is not None:
        return axes
    from matplotlib import pyplot

    return pyplot.gca()
