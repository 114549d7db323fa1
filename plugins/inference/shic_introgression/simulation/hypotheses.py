"""The histories of B that calibrate an analysis: neutral, selected at once, or after a wait."""

from __future__ import annotations

import math

import attrs
import numpy as np

from shic_introgression.model.grid import Grid
from shic_introgression.model.history import History
from shic_introgression.simulation.trajectories import Episode


@attrs.frozen(kw_only=True, eq=False)
class Hypotheses:
    """Each public method draws an episode under one of them."""

    history: History
    grid: Grid
    populations: tuple[str, ...]
    """Where B is favoured."""
    log_odds: tuple[float, float]
    """The range of the frequency that a sweep aims at."""
    min_frequency: float

    def neutral(self, rng: np.random.Generator) -> Episode:
        # A sample can pass the threshold when its population does not.
        return Episode(populations=self.history.admixed, min_frequency=self.min_frequency / 2)

    def immediate(self, rng: np.random.Generator) -> Episode:
        return self._starting_at(0.0, rng)

    def delayed(self, rng: np.random.Generator) -> Episode:
        return self._starting_at(rng.uniform(0, self.grid.waits[-1]), rng)

    def _starting_at(self, wait: float, rng: np.random.Generator) -> Episode:
        rise = max(0.5, rng.uniform(*self.log_odds) - logit(self.history.pulse.share))
        strongest = self.grid.s[-1]
        weakest = np.clip(rise / (self.history.span - wait), self.grid.s[0], strongest)
        s = math.exp(rng.uniform(math.log(weakest), math.log(strongest)))
        return Episode(
            s=s,
            wait=wait,
            duration=rise / s,
            populations=self.populations,
            min_frequency=self.min_frequency / 2,
        )


def logit(frequency: float) -> float:
    return math.log(frequency / (1 - frequency))
