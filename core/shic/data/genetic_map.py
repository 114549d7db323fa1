"""Genetic distance along a contig."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import ArrayLike, NDArray


@attrs.frozen(eq=False)
class GeneticMap:
    """Cumulative Morgans at increasing positions, linear in between."""

    positions: NDArray[np.float64]
    morgans: NDArray[np.float64]

    @classmethod
    def uniform(cls, rate: float, length: float) -> GeneticMap:
        """`rate` crossovers per base per generation, from 0 to `length`."""
        return cls(np.array([0.0, length]), np.array([0.0, rate * length]))

    @classmethod
    def of_rates(cls, starts: ArrayLike, ends: ArrayLike, rates: ArrayLike) -> GeneticMap:
        """From ordered intervals. A gap is unknown, not cold, so it gets the mean rate."""
        positions = np.union1d(starts, ends).astype(np.float64)
        filled = np.full(
            len(positions) - 1, np.average(np.asarray(rates), weights=np.subtract(ends, starts))
        )
        filled[positions.searchsorted(starts)] = rates
        return cls(positions, np.append(0, np.cumsum(filled * np.diff(positions))))

    @property
    def total(self) -> float:
        return float(self.morgans[-1] - self.morgans[0])

    @property
    def mean_rate(self) -> float:
        return self.total / float(self.positions[-1] - self.positions[0])

    def at(self, positions: ArrayLike) -> NDArray[np.float64]:
        """Morgans at each position. Past its ends the map goes on at its mean rate."""
        points = np.asarray(positions, np.float64)
        beyond = points - np.clip(points, self.positions[0], self.positions[-1])
        return np.interp(points, self.positions, self.morgans) + beyond * self.mean_rate

    def piece(self, start: float, end: float) -> GeneticMap:
        """The map from `start` to `end`, moved so that both its axes begin at 0."""
        inside = slice(
            np.searchsorted(self.positions, start, "right"), np.searchsorted(self.positions, end)
        )
        points = np.concatenate([[start], self.positions[inside], [end]])
        morgans = self.at(points)
        return GeneticMap(points - start, morgans - morgans[0])

    def scaled(self, factor: float) -> GeneticMap:
        return GeneticMap(self.positions, self.morgans * factor)
