"""The kit for classes."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator

import numpy as np

from shic.plugins.code_hash import value_hash
from shic.plugins.kinds import RegionClass, Simulator
from shic.plugins.registry import Registry
from shic.scenarios.demography import Demography
from shic.scenarios.distributions import Fixed
from shic.scenarios.priors import Priors
from shic.scenarios.scenario import Scenario, Sweep, Trajectory, TrajectorySelection
from shic.testing.rules import as_on_worker, case, require
from shic.testing.simulators import check_genotypes, default_simulator

_DRAWS = 10


def check_class(region_class: RegionClass, registry: Registry) -> None:
    require(re.fullmatch("#[0-9a-fA-F]{6}", region_class.colour), "`colour` is like '#1f77b4'.")
    require(region_class.group, "`group` is 'selected', 'linked', 'neutral' or a name of its own.")
    if region_class.mirrored is not None:
        twin = registry.find(RegionClass, region_class.mirrored)
        back = twin.mirrored or twin.name
        require(back == region_class.name, f"it mirrors to '{twin.name}', and that to '{back}'.")
    copy = as_on_worker(region_class)
    for label, priors in _priors():
        with case(label):
            for seed in range(_DRAWS):
                drawn = _draw(region_class, priors, seed)
                _check_place(drawn[0], region_class, priors)
                require(
                    _content(*_draw(copy, priors, seed)) == _content(*drawn),
                    "one seed gives two scenarios. Draw only from the generator that is passed.",
                )
            _check_can_be_simulated(drawn[0], registry)


def _priors() -> Iterator[tuple[str, Priors]]:
    yield "under the usual priors", Priors(window=55_000, chromosomes=20)
    yield (
        "under other priors",
        Priors(
            window=30_000,
            subwindows=3,
            chromosomes=7,
            demography=(Demography.from_setting("tennessen-european"),),
            mutation_rate=Fixed(2e-8),
            centred=True,
        ),
    )


def _draw(
    region_class: RegionClass, priors: Priors, seed: int
) -> tuple[Scenario, Trajectory | None]:
    rng = np.random.default_rng(seed)
    scenario = region_class.call(region_class.draw, rng, priors)
    require(isinstance(scenario, Scenario), f"`draw` must give a Scenario, not {scenario!r}.")
    require(
        (scenario.length, scenario.chromosomes) == (priors.window, priors.chromosomes),
        "its scenario has another length or sample. Start from `priors.draw_neutral(rng)`.",
    )
    require(
        all(isinstance(v, int | float) and math.isfinite(v) for v in scenario.truths().values()),
        f"its parameters must be finite Python numbers, not {scenario.truths()}.",
    )
    if isinstance(scenario.selection, Sweep):
        _check_sweep(scenario.selection)
    if not isinstance(scenario.selection, TrajectorySelection):
        return scenario, None
    with region_class.blamed():
        trajectory = scenario.selection.sampler(rng, scenario)
    _check_trajectory(trajectory, scenario)
    return scenario, trajectory


def _content(scenario: Scenario, trajectory: Trajectory | None) -> tuple[object, ...]:
    return scenario.truths(), scenario.samples, value_hash(trajectory)


def _check_place(scenario: Scenario, region_class: RegionClass, priors: Priors) -> None:
    if scenario.selection is None:
        return
    position = scenario.selection.position
    is_central = position // priors.subwindow_length == priors.subwindows // 2
    if region_class.is_selected:
        require(
            is_central,
            f"it selects at {position:,.0f}, but a scan takes its group to mean the central "
            "subwindow. Use `priors.draw_position(rng)`, or the group 'linked'.",
        )
    elif region_class.group == "linked":
        require(not is_central, "it is linked, yet selects in the central subwindow.")


def _check_sweep(sweep: Sweep) -> None:
    require(sweep.s >= 0 and sweep.end_time >= 0, f"{sweep} has a negative s or end time.")
    require(
        0 <= (sweep.start_frequency or 0) < sweep.final_frequency <= 1,
        f"{sweep} must rise from its start frequency to a final one of at most 1.",
    )


def _check_trajectory(trajectory: Trajectory, scenario: Scenario) -> None:
    require(isinstance(trajectory, Trajectory), "its sampler must give a Trajectory.")
    ages = np.asarray(trajectory.ages, float)
    require(
        len(ages) > 1 and ages[0] == 0 and (np.diff(ages) >= 0).all() and np.isfinite(ages[-1]),
        "its trajectory's ages must start at 0, rise, and be finite.",
    )
    for deme, given in trajectory.frequencies.items():
        frequencies = np.asarray(given, float)
        require(deme in scenario.demography, f"its trajectory names an unknown deme, '{deme}'.")
        require(len(frequencies) == len(ages) - 1, "its trajectory needs one age more than steps.")
        in_range = ((frequencies >= 0) & (frequencies <= 1)).all()
        require(in_range, "its trajectory's frequencies must be from 0 to 1.")


def _check_can_be_simulated(scenario: Scenario, registry: Registry) -> None:
    """A class may be written for a simulator of its own."""
    usual = default_simulator(registry)
    able = [usual, *registry.all(Simulator)]
    simulator = next((one for one in able if one.objection_to(scenario) is None), usual)
    registry.require_support(simulator, scenario)
    check_genotypes(simulator.call(simulator.simulate, as_on_worker(scenario), 1), scenario)
