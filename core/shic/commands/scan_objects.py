"""A scan's results, as Python gets them."""

from __future__ import annotations

from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from shic.commands.output_folder import output_folder
from shic.commands.results import Results, publish
from shic.commands.scan_results import Scanned
from shic.report.genome_charts import draw_classes, draw_genome
from shic.report.scan_sections import marks_of
from shic.utils.errors import unknown_name
from shic.utils.runtime import Runtime

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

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

    def save(self, folder: str | Path) -> None:
        """Write all that the command would have."""
        options = self._scanned.options
        with (
            self._runtime as runtime,
            output_folder(Path(folder), options, runtime) as (scratch, _),
        ):
            publish_scan(scratch, self._scanned, runtime)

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
        draw_classes(axes, windows, scanned.model.method.classes, marks_of(scanned.candidates))
        return axes

    def _repr_html_(self) -> str:
        warnings = (f"<b>Warning.</b> {escape(one.message)}" for one in self._runtime.warnings)
        text = "".join(f"<p>{line}</p>" for line in (escape(self.headline), *warnings))
        found = self.candidates
        return text + (found.to_html(index=False, max_rows=_ROWS_SHOWN) if len(found) else "")


def publish_scan(folder: Path, scanned: Scanned, runtime: Runtime) -> Results:
    scanned.write(folder)
    return publish(folder, f"Sweep scan of {scanned.options.vcf.name}", [scanned.findings], runtime)


def _or_current(axes: Axes | None) -> Axes:
    if axes is not None:
        return axes
    from matplotlib import pyplot

    return pyplot.gca()
