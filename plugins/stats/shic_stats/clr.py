"""SweepFinder's composite likelihood ratio."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

from shic import Statistic, option

if TYPE_CHECKING:
    from shic import Region
    from shic_stats.kernels import Floats


@attrs.frozen
class ClrOptions:
    positions: int = option(
        200, help="Sweep positions tried in a subwindow.", at_least=2, at_most=1_000_000
    )


def fit_background(neutral: Sequence[Region], options: ClrOptions) -> Floats:
    from shic_stats.sweep_spectrum import fit_spectrum

    return fit_spectrum(neutral)


def clr(region: Region, background: Floats, options: ClrOptions) -> float:
    from shic_stats.sweep_spectrum import best_clr

    return best_clr(region, background, options.positions)


STATISTICS = (
    Statistic(
        name="CLR",
        description="SweepFinder's composite likelihood ratio, at its best in the subwindow",
        citation="Nielsen et al. (2005) Genome Res 15:1566",
        options=ClrOptions,
        compute=clr,
        fit_background=fit_background,
        needs_ancestral=True,
    ),
)
