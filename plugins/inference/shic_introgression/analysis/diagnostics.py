"""Diagnostics of a region's finding."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from shic_introgression.analysis.region import RegionAnalysis
from shic_introgression.model.surface import NOT_POSITIVE_DEFINITE

_COANCESTRY_MISFIT = 0.15


def diagnostics_of(region: RegionAnalysis) -> Iterator[tuple[str, str]]:
    """Codes and messages to warn with."""
    finding = region.finding
    yield from region.locus.diagnostics
    if bad_cells := sum(surface.bad_cells for surface in finding.surfaces):
        yield (
            NOT_POSITIVE_DEFINITE,
            (
                f"The covariance is not positive definite in {bad_cells:,} cells, which have no "
                "likelihood and are marked in surface.tsv and candidates.tsv."
            ),
        )
    if not (finding.best.status == "ok").any():
        yield (
            "no_sweep_on_grid",
            (
                "No cell of the grid holds a whole sweep, so selection was not tried. Give an "
                "s_grid with larger values."
            ),
        )
    for name in finding.edges:
        yield (
            "grid_edge",
            f"The best fit of {name} is on the grid's edge. Widen {name}_grid to see past it.",
        )
    if ends := finding.interval_edges:
        yield (
            "interval_edge",
            (
                f"An interval ends at the grid's edge ({', '.join(ends)}), so the data set no "
                "bound there. Quote it as open on that side, or widen the grid."
            ),
        )
    if finding.replicates:
        misfit = np.abs(finding.model.neutral - region.procedure.model.neutral).max()
        if misfit > _COANCESTRY_MISFIT:
            yield (
                "graph_misfit",
                (
                    f"The graph misses the neutral coancestry by up to {misfit:.2f}, so its "
                    "simulations may calibrate the tests poorly. Check its sizes and times."
                ),
            )
