"""Histories of stepwise size, and their expected frequency spectra."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.scenarios.demography import Demography

_STEPS_FOLLOWED = 200


@attrs.frozen(eq=False)
class History:
    """`sizes[i]` holds from `times[i]` back. Two lineages coalesce at the rate 1 / size."""

    times: NDArray[np.float64]
    sizes: NDArray[np.float64]

    @classmethod
    def of_deme(cls, demography: Demography, name: str) -> History:
        """In generations, through the deme and its main ancestors. Migration is ignored."""
        graph = demography.graph
        ends = [epoch.end_time for deme in graph.demes for epoch in deme.epochs]
        times = np.union1d(ends, np.geomspace(1, max(*ends, 2), _STEPS_FOLLOWED))
        deme, sizes = graph[name], []
        for time in (times + np.append(times[1:], times[-1] + 1)) / 2:
            while time >= deme.start_time:
                deme = graph[deme.ancestors[int(np.argmax(deme.proportions))]]
            sizes.append(2 * deme.size_at(time))
        return cls(times, np.array(sizes))

    @property
    def pair_time(self) -> float:
        """The mean time to a pair's common ancestor."""
        return float(self.first_coalescence(np.array([2]))[0])

    def before(self, time: float) -> History:
        """The part that is older than `time`, which becomes its present."""
        first = np.searchsorted(self.times, time, "right") - 1
        return History(np.maximum(self.times[first:] - time, 0), self.sizes[first:])

    def first_coalescence(self, lineages: NDArray[np.int64]) -> NDArray[np.float64]:
        """The mean wait for the first coalescence among each number of lineages."""
        pairs = lineages * (lineages - 1) / 2
        surviving = np.exp(-pairs[:, None] * self._hazards)
        return surviving @ np.diff(self.sizes, prepend=0) / pairs

    def time_of_hazard(self, hazard: float) -> float:
        """When a pair's chance of not having coalesced falls to exp(-hazard)."""
        epoch = np.searchsorted(self._hazards, hazard) - 1
        return float(self.times[epoch] + (hazard - self._hazards[epoch]) * self.sizes[epoch])

    @property
    def _hazards(self) -> NDArray[np.float64]:
        return np.append(0, np.cumsum(np.diff(self.times) / self.sizes[:-1]))


@attrs.frozen(eq=False)
class BranchLengths:
    """Expected spectra by the recursion of Polanski & Kimmel (2003), which is stable for any n."""

    weights: NDArray[np.float64]

    @classmethod
    def at(cls, counts: NDArray[np.float64], chromosomes: int) -> BranchLengths:
        n, slope = chromosomes, chromosomes - 2 * counts
        columns = [np.full(len(counts), 6 / (n + 1)), 30 * slope / ((n + 1) * (n + 2))]
        # Later weights fall as exp(-j²/n).
        for j in range(2, min(n, int(8 * n**0.5)) - 1):
            older = (1 + j) * (n - j) / (2 * j - 1) * columns[-2]
            columns.append((3 + 2 * j) / (j * (n + j + 1)) * (slope * columns[-1] - older))
        return cls(np.transpose(columns))

    def under(self, history: History) -> NDArray[np.float64]:
        """The mean length of the branches above each count of chromosomes."""
        return self.weights @ history.first_coalescence(2 + np.arange(self.weights.shape[1]))


def rounded(value: float, digits: int = 4) -> float:
    """To significant digits, for a file that people read."""
    return float(f"{value:.{digits}g}")
