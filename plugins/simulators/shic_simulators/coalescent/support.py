"""Which scenarios the built-in simulator takes: all that are sound and affordable."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from shic import SampleSet, Scenario, Sweep
from shic_simulators.checks import fault_in
from shic_simulators.coalescent.workspace import MAX_BUFFER_BYTES
from shic_simulators.history import ancestral_line, cached_by_graph, history_of
from shic_simulators.trajectories.favoured import favoured_in

if TYPE_CHECKING:
    import demes

_MOST_RHO = 200_000
_MOST_MIGRATIONS = 1e9
_BYTES_PER_MUTATION = 48


def objection(scenario: Scenario) -> str | None:
    fault = fault_in(scenario) or excessive_cost(scenario)
    if fault is None and isinstance(scenario.selection, Sweep):
        return _impossible_sweep(scenario, scenario.selection)
    return fault


def excessive_cost(scenario: Scenario) -> str | None:
    """Judged by θ and ρ at the size that gives the same diversity."""
    pair_time, migrations = _time_scales(scenario.demography, tuple(scenario.samples))
    rho = 2 * pair_time * scenario.recombination.total
    if rho > _MOST_RHO:
        return (
            f"ρ is about {rho:,.0f}, and past {_MOST_RHO:,} each replicate takes many minutes; "
            "shorten the window, or lower the recombination rate or the population size"
        )
    theta = 2 * pair_time * scenario.mutation_rate * scenario.length
    snps = theta * (0.6 + math.log(scenario.chromosomes))
    if snps * (_BYTES_PER_MUTATION + scenario.chromosomes / 8) > MAX_BUFFER_BYTES / 2:
        return (
            f"a replicate would have about {snps:,.0f} SNPs, too many to hold; shorten the "
            "window, or lower the mutation rate, the population size or the sample size"
        )
    if migrations * (2 + rho / 10) > _MOST_MIGRATIONS:
        return "migration is so fast that each replicate takes many minutes; merge those demes"
    return None


@cached_by_graph
def _time_scales(graph: demes.Graph, samples: tuple[SampleSet, ...]) -> tuple[float, float]:
    """Roughly, the generations until a pair coalesces, and a lineage's migrations meanwhile."""
    history = history_of(graph)
    steps, line = np.arange(len(history.ends)), ancestral_line(graph, samples[0].deme)
    durations = np.diff(np.maximum(history.ends - samples[0].age, 0), prepend=0)
    rates = history.migration[steps, line]
    # A deme whose migrants arrive before a pair can coalesce adds to the size.
    linked = np.minimum(rates * history.copies[steps, line, None], 1)
    copies = np.maximum(history.copies[steps, line] + (linked * history.copies).sum(axis=1), 1)
    apart = np.exp(-np.cumsum(durations / copies))
    waits = copies * -np.diff(apart, prepend=1)
    return float(waits.sum()), float(waits @ rates.sum(axis=1))


def _impossible_sweep(scenario: Scenario, sweep: Sweep) -> str | None:
    favoured = favoured_in(scenario, sweep)
    step = history_of(scenario.demography).step_at(sweep.end_time)
    if favoured.copies[step] == 0:
        name = scenario.demography.demes[favoured.line[step]].name
        return f"the sweep ends {sweep.end_time:g} generations ago, after the deme '{name}' does"
    if favoured.goals(sweep)[step] < min(0.5, sweep.final_frequency):
        return (
            f"migration from demes without selection, at {favoured.dilution[step]:g}, swamps "
            f"s = {sweep.s:g}; raise s, or favour the allele in those demes too"
        )
    return None
