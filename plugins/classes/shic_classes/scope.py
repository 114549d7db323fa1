"""Which of the sampled populations a sweep is in."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import attrs

from shic import Priors, Scenario, SharedSweep, Sweep

if TYPE_CHECKING:
    import demes
    import numpy as np

_OWN_ORIGIN_SHARE = 1 / 3
_LONGEST_DELAY = 0.4
"""As a share of a hard sweep's duration."""


def with_scope(rng: np.random.Generator, priors: Priors, scenario: Scenario, sweep: Sweep) -> Sweep:
    """Some sweeps are in references too, as is any that is older than their split."""
    focal, others = scenario.samples[0].deme, [one.deme for one in priors.references]
    if not others or sweep.demes != (focal,):
        return sweep
    shared = {one: SharedSweep(deme=one) for one in others if predates(scenario, sweep, focal, one)}
    if rng.random() < priors.shared_share:
        for deme in rng.permutation(others)[: rng.integers(len(others)) + 1].tolist():
            later = SharedSweep(
                deme=deme,
                delay=rng.uniform(0, _LONGEST_DELAY) * _duration(scenario, sweep),
                own_origin=bool(rng.random() < _OWN_ORIGIN_SHARE),
            )
            shared.setdefault(deme, later)
    return attrs.evolve(sweep, shared_with=tuple(shared.values()))


def predates(scenario: Scenario, sweep: Sweep, deme: str, other: str) -> bool:
    """Whether the sweep was half done when the two demes parted."""
    age = sweep.end_time + _duration(scenario, sweep) / 2
    return _ancestor(scenario.demography, deme, age) == _ancestor(scenario.demography, other, age)


def _duration(scenario: Scenario, sweep: Sweep) -> float:
    size = scenario.demography[scenario.samples[0].deme].size_at(0)
    return 2 * math.log(2 + 4 * size * sweep.s) / sweep.s


def _ancestor(graph: demes.Graph, name: str, age: float) -> str:
    while age >= (deme := graph[name]).start_time:
        name = max(zip(deme.proportions, deme.ancestors, strict=True))[1]
    return name
