"""The likelihood over the grid, at one partition site."""

from __future__ import annotations

from functools import cached_property, partial

import attrs
import numpy as np
from numpy.typing import NDArray

from shic_introgression.arrays import Floats
from shic_introgression.model.coancestry import Model, null_coancestry
from shic_introgression.model.grid import Grid
from shic_introgression.model.likelihood import group_sites, log_likelihoods
from shic_introgression.model.partitions import PartitionedSites
from shic_introgression.model.selection_coancestry import selection_coancestry
from shic_introgression.model.sweeps import Sweeps, sweep_duration

NOT_POSITIVE_DEFINITE = "not_positive_definite"
_NO_LIKELIHOOD = 1e12
"""The deficit of a t_b or s with no valid cell. It is finite, so that it can be interpolated."""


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

    @property
    def bad_cells(self) -> int:
        """How many have a covariance that is not positive definite."""
        return int((self.status == NOT_POSITIVE_DEFINITE).sum())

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

    @property
    def s_deficits(self) -> Floats:
        return np.nan_to_num(self.max_loglik - self.s_profile, nan=_NO_LIKELIHOOD)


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
