"""Reference populations: their samples, and how they part from the focal population."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from shic.data.genotypes import Genotypes
from shic.null_model.cutting import missing_share
from shic.null_model.dosages import Dosages
from shic.null_model.history import History, rounded
from shic.null_model.inbreeding import estimate_inbreeding
from shic.null_model.sampling import thinned
from shic.scenarios.references import Reference

_SPLITS, _SIZES = np.geomspace(0.002, 30, 120), np.geomspace(0.002, 50, 120)
_SPLIT_PER_DRIFT = 0.2
_INFLOW_TIMES, _OUTFLOW_TIMES, _SIZE_CHANGE = (0.5, 0.05), (0.6, 0.06), 0.2
"""As shares of the time since the split. Two pulses also stand for steady migration."""


@attrs.frozen(kw_only=True)
class Neighbour:
    """In the units of the focal population's `History`."""

    split: float
    early_size: float
    late_size: float
    inflow: float = 0.0
    outflow: float = 0.0
    """The shares that each pulse replaces, of the focal population and of this one."""

    @classmethod
    def matching(cls, history: History, divergence: float, diversity: float) -> Neighbour:
        """With no gene flow. Takes d_xy and its own π, as multiples of the focal π."""
        unit = history.pair_time
        older = np.array([history.before(split).pair_time for split in _SPLITS])
        # Divergence hardly grows while two large populations are apart, but drift takes time.
        least = _SPLIT_PER_DRIFT * (1 - diversity / divergence)
        split = max(float(np.interp(divergence * unit, _SPLITS + older, _SPLITS)), least)
        apart = np.exp(-split / _SIZES)
        times = _SIZES * (1 - apart) + apart * history.before(split).pair_time
        size = float(_SIZES[np.argmin(np.abs(times - diversity * unit) + _pull(_SIZES))])
        return cls(split=split, early_size=size, late_size=size)

    def deme(self, name: str, ancestor: str, generations: float) -> dict[str, Any]:
        """`generations` is the unit of time."""
        sizes = (rounded(size * generations / 2) for size in (self.early_size, self.late_size))
        ends = rounded(_SIZE_CHANGE * self.split * generations), 0
        return {
            "name": name,
            "ancestors": [ancestor],
            "start_time": rounded(self.split * generations),
            "epochs": [
                {"end_time": end, "start_size": size} for end, size in zip(ends, sizes, strict=True)
            ],
        }

    def pulses(self, name: str, focal: str, generations: float) -> list[dict[str, Any]]:
        return [
            {
                "sources": [source],
                "dest": dest,
                # More digits than other times have, so that no two pulses coincide.
                "time": rounded(time * self.split * generations, 9),
                "proportions": [rounded(share)],
            }
            for source, dest, share, times in (
                (name, focal, self.inflow, _INFLOW_TIMES),
                (focal, name, self.outflow, _OUTFLOW_TIMES),
            )
            for time in times
            if share
        ]


def _pull(sizes: np.ndarray) -> np.ndarray:
    """Toward the focal population's size, where diversity leaves the choice open."""
    return 0.001 * np.abs(np.log(sizes))


def first_neighbours(windows: Sequence[Genotypes], history: History) -> tuple[Neighbour, ...]:
    focal, *others = zip(*(one.populations for one in windows), strict=True)
    own = _differences(focal)
    return tuple(
        Neighbour.matching(history, _divergence(focal, one) / own, _diversity(one, focal) / own)
        for one in others
    )


def reference_samples(windows: Sequence[Genotypes], demes: Sequence[str]) -> tuple[Reference, ...]:
    _, *others = zip(*(one.populations for one in thinned(windows)), strict=True)
    found = []
    for deme, parts in zip(demes, others, strict=True):
        samples, varying = parts[0].samples, [one.segregating() for one in parts]
        found.append(
            Reference(
                deme=deme,
                chromosomes=samples.chromosomes,
                ploidies=tuple(samples.ploidies.tolist()),
                phased=samples.phased,
                missing_rate=min(round(missing_share(parts), 4), 0.99),
                inbreeding=round(estimate_inbreeding(Dosages.sampled_from(varying)).simulated, 3),
            )
        )
    return tuple(found)


def _frequencies(windows: Sequence[Genotypes]) -> np.ndarray:
    return np.concatenate([one.allele_counts() / one.called_counts() for one in windows])


def _differences(windows: Sequence[Genotypes]) -> float:
    frequencies, totals = (
        _frequencies(windows),
        np.concatenate([w.called_counts() for w in windows]),
    )
    return float(
        np.nansum(2 * frequencies * (1 - frequencies) * totals / np.maximum(totals - 1, 1))
    )


def _divergence(first: Sequence[Genotypes], second: Sequence[Genotypes]) -> float:
    p, q = _frequencies(first), _frequencies(second)
    return float(np.nansum(p + q - 2 * p * q))


def _diversity(reference: Sequence[Genotypes], focal: Sequence[Genotypes]) -> float:
    """One chromosome has none to show, and is given the focal sample's."""
    return _differences(reference if reference[0].chromosomes > 1 else focal)
