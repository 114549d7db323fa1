"""The grid of s and t_b, and the likelihood over it at one partition site."""

from __future__ import annotations

import math
from functools import cached_property, partial

import attrs
import numpy as np
from numpy.typing import NDArray

from shic_introgression.coancestry import Model, null_coancestry
from shic_introgression.history import Floats, History
from shic_introgression.likelihood import group_sites, log_likelihoods
from shic_introgression.partitions import PartitionedSites
from shic_introgression.selection import selection_coancestry
from shic_introgression.sweep import Sweeps, sweep_duration

NOT_POSITIVE_DEFINITE = "not_positive_definite"
_FLANK_CROSSOVERS = 10
"""Expected crossovers since the pulse between the partition site and the end of a flank."""
_DEFAULT_BINS = 12
_STRONGEST_S = 0.5
_NO_LIKELIHOOD = 1e12
"""The deficit of a t_b with no valid cell. It is finite, so that it can be interpolated."""


@attrs.frozen(kw_only=True, eq=False)
class Grid:
    s: Floats
    waits: Floats
    edges: Floats
    """Of the distance bins, in Morgans."""
    at_midpoints: bool = False

    @property
    def flank(self) -> float:
        return float(self.edges[-1])

    @classmethod
    def published(cls) -> Grid:
        return cls(
            s=np.array([0.002, 0.005, 0.01, 0.015, 0.02, 0.025, 0.03, 0.05]),
            waits=np.arange(0.0, 1800, 100),
            edges=np.linspace(-1, 1_000_001, 1001) * 1e-8,
            at_midpoints=True,
        )

    @classmethod
    def derived(cls, history: History) -> Grid:
        """Everything scales with the time since the pulse."""
        span = history.span
        s = np.geomspace(5 / span, min(120 / span, _STRONGEST_S), 8)
        step = max(1.0, _rounded(span / 20, 1))
        grid = cls(
            s=np.unique([_rounded(min(value, _STRONGEST_S), 2) for value in s]),
            waits=np.arange(0, 0.93 * span, step),
            edges=np.zeros(1),
        )
        return grid.with_bins(_DEFAULT_BINS, _FLANK_CROSSOVERS / span)

    def with_bins(self, bins: int, flank: float) -> Grid:
        """Bins that widen with distance, as coancestry changes ever more slowly."""
        offset = flank / 200
        edges = np.geomspace(offset, flank + offset, bins + 1) - offset
        return attrs.evolve(self, edges=np.append(-offset, edges[1:]), at_midpoints=False)


def _rounded(value: float, digits: int) -> float:
    return round(value, digits - 1 - math.floor(math.log10(value)))


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Surface:
    """Arrays have a row for each t_b and a column for each s."""

    data: PartitionedSites
    grid: Grid
    sites: int
    durations: Floats
    status: NDArray[np.str_]
    loglik: Floats
    """NaN where the cell is invalid or its covariance is not positive definite."""
    null_loglik: float

    @property
    def best_cell(self) -> tuple[int, int]:
        return int(np.nanargmax(self.wait_profile)), int(np.nanargmax(self.s_profile))

    @property
    def is_usable(self) -> bool:
        return bool(np.isfinite(self.null_loglik) and np.isfinite(self.loglik).any())

    @cached_property
    def wait_profile(self) -> Floats:
        return np.fmax.reduce(self.loglik, axis=1)

    @cached_property
    def s_profile(self) -> Floats:
        return np.fmax.reduce(self.loglik, axis=0)

    @property
    def max_loglik(self) -> float:
        return float(np.nanmax(self.wait_profile))

    @property
    def wait(self) -> float:
        return float(self.grid.waits[self.best_cell[0]])

    @property
    def s(self) -> float:
        return float(self.grid.s[self.best_cell[1]])

    @property
    def selection_ratio(self) -> float:
        """The log ratio of selection against neutral introgression."""
        return self.max_loglik - self.null_loglik

    @property
    def wait_deficits(self) -> Floats:
        """How far each t_b falls short of the best. The first is the ratio for a delay."""
        return np.nan_to_num(self.max_loglik - self.wait_profile, nan=_NO_LIKELIHOOD)


def likelihood_surface(model: Model, grid: Grid, data: PartitionedSites) -> Surface:
    history, partitions = model.history, data.partitions
    groups = group_sites(data, grid.edges, grid.at_midpoints)
    evaluate = partial(
        log_likelihoods, groups, partitions, distinct_sampling=model.formulas.distinct_sampling
    )
    null_loglik = evaluate(partial(null_coancestry, model, partitions.listing), 1)[0]
    s, waits = np.meshgrid(grid.s, grid.waits)
    durations = sweep_duration(history, s, partitions.final_frequency)
    no_sweep = (durations > history.span) | (durations <= 0)
    valid = ~no_sweep & (waits + durations <= history.span)
    loglik = np.where(no_sweep, null_loglik, np.nan)
    if valid.any():
        sweeps = Sweeps(history, s[valid], waits[valid], partitions.final_frequency)
        coancestry = partial(selection_coancestry, model, partitions, sweeps)
        loglik[valid] = evaluate(coancestry, int(valid.sum()))
    status = np.select(
        [~valid & ~no_sweep, np.isnan(loglik), no_sweep],
        ["invalid", NOT_POSITIVE_DEFINITE, "null"],
        "ok",
    )
    return Surface(
        data=data,
        grid=grid,
        sites=int(groups.sites.sum()),
        durations=durations,
        status=status,
        loglik=loglik,
        null_loglik=float(null_loglik),
    )
