"""Which scenarios the built-in simulator takes."""

from shic import Scenario, Sweep


def objection(scenario: Scenario) -> str | None:
    if isinstance(scenario.selection, Sweep) and len(scenario.demography.demes) > 1:
        return "a sweep in several demes"
    return None
