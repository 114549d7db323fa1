"""Simulated replicates, analysed exactly as the data are."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import attrs
import numpy as np
from numpy.typing import ArrayLike

from shic import InferenceContext, seeded_generator
from shic_introgression.arrays import Flags, Floats
from shic_introgression.errors import Unusable
from shic_introgression.model.coancestry import Model
from shic_introgression.model.grid import Grid
from shic_introgression.model.surface import Surface, likelihood_surface
from shic_introgression.simulation.design import Design
from shic_introgression.simulation.trajectories import Episode
from shic_introgression.sites.cohort import Cohort
from shic_introgression.sites.differences import Differences
from shic_introgression.sites.search import Search, best_of

_BATCH = 10
_NEUTRAL_REGIONS = 100
_MOST_REDRAWS = 200

Draw = Callable[[np.random.Generator], Episode]
Purpose = tuple[str | int, ...]


def _floats(values: ArrayLike) -> Floats:
    return np.asarray(values, float)


@attrs.frozen(kw_only=True, eq=False)
class Outcome:
    """What the estimates, tests and intervals use of one analysis."""

    final_frequency: float
    dated_frequencies: Floats = attrs.field(converter=_floats)
    selection_ratio: float
    wait_deficits: Floats = attrs.field(converter=_floats)
    s_deficits: Floats = attrs.field(converter=_floats)
    wait: float
    s: float
    has_bad_cells: bool
    truth: Episode | None = None

    @classmethod
    def of(cls, surface: Surface, truth: Episode | None = None) -> Outcome:
        return cls(
            final_frequency=surface.data.partitions.final_frequency,
            dated_frequencies=surface.data.partitions.dated_frequencies,
            selection_ratio=surface.selection_ratio,
            wait_deficits=surface.wait_deficits,
            s_deficits=surface.s_deficits,
            wait=surface.wait,
            s=surface.s,
            has_bad_cells=surface.bad_cells > 0,
            truth=truth,
        )

    @classmethod
    def restored(cls, truth: dict[str, Any], **others: Any) -> Outcome:
        """From the plain data of a stored batch."""
        return cls(truth=Episode(**truth), **others)

    @property
    def delay_ratio(self) -> float:
        """The deficit of immediate selection. Before any correction, it is a log ratio."""
        return float(self.wait_deficits[0])

    @property
    def true_wait(self) -> float:
        return self.truth.wait if self.truth else math.nan

    @property
    def true_s(self) -> float:
        return self.truth.s if self.truth else math.nan


@attrs.frozen(kw_only=True, eq=False)
class Procedure:
    """One way to observe and analyse a simulated region."""

    design: Design
    model: Model
    grid: Grid
    search: Search

    def analyse(
        self, complete: Cohort, is_selected: Flags, rng: np.random.Generator
    ) -> Surface | None:
        cohort, used = self.design.observed(complete, is_selected, rng)
        candidates = self.search.partitioned(cohort, used)
        return best_of(likelihood_surface(self.model, self.grid, data) for data in candidates)


def simulated_coancestry(design: Design, context: InferenceContext, purpose: Purpose) -> Floats:
    """Neutral coancestry under the graph, from sites observed and filtered as a replicate's are."""
    task = partial(_neutral_batch, design, context.runtime.seed, purpose)
    batches = context.batches(task, range(_NEUTRAL_REGIONS // _BATCH), "Neutral coancestry")
    total = reduce(Differences.__add__, (Differences(**batch) for batch in batches))
    return total.coancestry(design.timeline.history)


def _neutral_batch(design: Design, seed: int, purpose: Purpose, batch: int) -> Differences:
    rng = seeded_generator(seed, *purpose, "coancestry", batch)
    observed = (design.observed(*design.complete(rng), rng) for _ in range(_BATCH))
    differences = (Differences.of(*cohort.take(used).tallies) for cohort, used in observed)
    return reduce(Differences.__add__, differences)


def run_replicates(
    procedures: Sequence[Procedure],
    draws: Sequence[Draw],
    count: int,
    context: InferenceContext,
    purpose: Purpose,
    label: str,
) -> list[list[Outcome]]:
    """For each procedure, the outcomes of the same simulations, which take `draws` in turn."""
    batches = [range(count)[start : start + _BATCH] for start in range(0, count, _BATCH)]
    task = partial(_replicate_batch, procedures, draws, context.runtime.seed, purpose)
    rows = list(itertools.chain.from_iterable(context.batches(task, batches, label)))
    return [[Outcome.restored(**row[rank]) for row in rows] for rank in range(len(procedures))]


def _replicate_batch(
    procedures: Sequence[Procedure],
    draws: Sequence[Draw],
    seed: int,
    purpose: Purpose,
    numbers: range,
) -> list[list[Outcome]]:
    return [
        _replicate(procedures, draws[number % len(draws)], seeded_generator(seed, *purpose, number))
        for number in numbers
    ]


def _replicate(
    procedures: Sequence[Procedure], draw: Draw, rng: np.random.Generator
) -> list[Outcome]:
    """Drawn again until it can be analysed, as the data could."""
    first = procedures[0]
    for _ in range(_MOST_REDRAWS):
        episode = draw(rng)
        position = int(rng.integers(first.search.start, first.search.end))
        complete = first.design.complete(rng, episode, position)
        surfaces = [procedure.analyse(*complete, rng) for procedure in procedures]
        if all(surfaces):
            return [Outcome.of(surface, episode) for surface in surfaces if surface]
    raise Unusable(
        f"None of {_MOST_REDRAWS} simulations in a row had a candidate site with a valid "
        "likelihood, so the tests cannot be calibrated. Check the graph and the sample sizes, or "
        "set replicates to 0 for an untested surface."
    )
