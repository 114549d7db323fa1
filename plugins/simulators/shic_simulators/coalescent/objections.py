"""Which scenarios the built-in simulator takes: all that are sound and affordable."""

from shic import Scenario, Sweep
from shic_simulators.checks import fault_in
from shic_simulators.cost import excessive_cost
from shic_simulators.history import history_of
from shic_simulators.trajectories.favoured import favoured_in


def objection(scenario: Scenario) -> str | None:
    fault = fault_in(scenario) or excessive_cost(scenario)
    if fault is None and isinstance(scenario.selection, Sweep):
        return _impossible_sweep(scenario, scenario.selection)
    return fault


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
