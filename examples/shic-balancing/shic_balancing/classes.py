"""An old balanced polymorphism, given to the simulator as a frequency trajectory."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import attrs

import shic
from shic import Prior, Priors, Scenario, Uniform, option

if TYPE_CHECKING:
    import numpy as np

_STEPS_IN_RISE = 50


@attrs.frozen
class Balance:
    age: Prior = option(Uniform(100_000, 250_000), help="Generations since the allele arose.")
    frequency: Prior = option(Uniform(0.25, 0.75), help="The frequency at which it is held.")

    def __attrs_post_init__(self) -> None:
        if self.age.low <= 0:
            raise shic.ShicError("'age' must be above 0 generations. Raise it.")
        if not 0 < self.frequency.low <= self.frequency.high < 1:
            raise shic.ShicError("'frequency' must lie between 0 and 1, without either end.")


def rise_and_hold(
    rng: np.random.Generator, scenario: Scenario, age: float, frequency: float, s: float
) -> shic.Trajectory:
    """One copy grows logistically at rate s up to `frequency`, and stays there in every deme."""
    import numpy as np

    demes = scenario.demography.demes
    copies = 2 * frequency * sum(deme.size_at(age) for deme in demes)
    rise = min(2 * np.log(max(copies, 2)) / s, age / 2)
    since_origin = np.linspace(rise, 0, _STEPS_IN_RISE + 1)
    rising = frequency / (1 + max(copies - 1, 0) * np.exp(-s * since_origin[1:]))
    return shic.Trajectory(
        ages=np.append(0, age - since_origin),
        frequencies={deme.name: np.append(frequency, rising) for deme in demes},
    )


def draw(rng: np.random.Generator, priors: Priors, linked: bool, options: Balance) -> Scenario:
    scenario = priors.draw_neutral(rng)
    age, frequency = options.age.draw(rng), options.frequency.draw(rng)
    s = priors.selection_coefficient.draw(rng)
    selection = shic.TrajectorySelection(
        position=priors.draw_position(rng, linked),
        sampler=partial(rise_and_hold, age=age, frequency=frequency, s=s),
        parameters={"age": age, "frequency": frequency, "s": s},
    )
    return scenario.with_selection(selection)


CLASSES = [
    shic.RegionClass(
        name="balancing",
        description="An old balanced polymorphism in the central subwindow",
        draw=partial(draw, linked=False),
        options=Balance,
        group="balancing",
        colour="#7b3294",
    ),
    shic.RegionClass(
        name="linkedBalancing",
        description="An old balanced polymorphism in another subwindow",
        draw=partial(draw, linked=True),
        options=Balance,
        group="linked",
        colour="#c2a5cf",
    ),
]
