"""The trajectory that the model assumes: a wait at the pulse's share, a logistic rise, a rest."""

from __future__ import annotations

from functools import cached_property

import attrs
import numpy as np
from numpy.typing import ArrayLike

from shic_introgression.arrays import Floats
from shic_introgression.model.history import History


def sweep_duration(history: History, s: ArrayLike, final_frequency: float) -> Floats:
    """Generations for B to rise to `final_frequency`, or to within one copy of fixation."""
    start = history.pulse.share
    fixed = final_frequency == 1
    odds = 2 * history.sizes.mean() - 1 if fixed else final_frequency / (1 - final_frequency)
    return np.log(odds * (1 - start) / start) / np.asarray(s, float)


@attrs.frozen(eq=False, slots=False)
class Sweeps:
    """Cells of the grid, as arrays of one length."""

    history: History
    s: Floats
    wait: Floats
    final_frequency: float

    @cached_property
    def end(self) -> Floats:
        return self.wait + sweep_duration(self.history, self.s, self.final_frequency)

    def frequency_at(self, time: Floats) -> Floats:
        """At generations since the pulse."""
        start = self.history.pulse.share
        elapsed = np.maximum(time - self.wait, 0)
        rising = start / (start + (1 - start) * np.exp(-self.s * elapsed))
        return np.where(time < self.end, rising, self.final_frequency)
