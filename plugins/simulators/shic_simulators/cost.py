"""Scenarios that would take any simulator too much time or memory."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from shic import SampleSet, Scenario
from shic_simulators.coalescent.workspace import MAX_BUFFER_BYTES
from shic_simulators.history import ancestral_line, cached_by_graph, history_of

if TYPE_CHECKING:
    import demes

_MOST_RHO = 200_000
_MOST_MIGRATIONS = 1e9
_BYTES_PER_MUTATION = 48


def excessive_cost(scenario: Scenario) -> str | None:
    """Judged by θ and ρ at the size that gives the same diversity."""
    pair_time, migrations = _time_scales(scenario.demography, tuple(scenario.samples))
    rho = 2 * pair_time * scenario.recombination.total
    if not rho <= _MOST_RHO:  # Sizes that overflow give NaN.
        return (
            f"ρ is about {rho:,.0f}, and past {_MOST_RHO:,} each replicate takes minutes; "
            "shorten the window, or lower the recombination rate or the population size"
        )
    theta = 2 * pair_time * scenario.mutation_rate * scenario.length
    snps = theta * (np.euler_gamma + math.log(scenario.chromosomes))
    if snps * (_BYTES_PER_MUTATION + scenario.chromosomes / 8) > MAX_BUFFER_BYTES / 2:
        return (
            f"a replicate would have about {snps:,.0f} SNPs, too many to hold; shorten the "
            "window, or lower the mutation rate, the population size or the sample size"
        )
    if migrations * (2 + rho / 10) > _MOST_MIGRATIONS:
        return "migration is so fast that each replicate takes minutes; merge those demes"
    return None


@cached_by_graph
def _time_scales(graph: demes.Graph, samples: tuple[SampleSet, ...]) -> tuple[float, float]:
    """Roughly, the generations until a pair coalesces, and a lineage's migrations meanwhile."""
    history = history_of(graph)
    steps, line = np.arange(len(history.ends)), ancestral_line(graph, samples[0].deme)
    durations = np.diff(np.maximum(history.ends - samples[0].age, 0), prepend=0)
    rates, own = history.migration[steps, line], history.copies_along(line)
    # A deme whose migrants arrive before a pair can coalesce adds to the size.
    linked = np.minimum(rates * own[:, None], 1)
    copies = np.maximum(own + (linked * history.copies).sum(axis=1), 1)
    apart = np.exp(-np.cumsum(durations / copies))
    waits = copies * -np.diff(apart, prepend=1)
    return float(waits.sum()), float(waits @ rates.sum(axis=1))
