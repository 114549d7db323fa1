"""The priors from which classes draw scenarios."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import attrs

from shic.scenarios.catalogue import catalogue_rates, is_catalogue_name
from shic.scenarios.demography import Demography
from shic.scenarios.distributions import Fixed, LogUniform, Prior, Uniform
from shic.scenarios.references import Reference
from shic.scenarios.scenario import SampleSet, Scenario
from shic.utils import limits
from shic.utils.errors import ShicError
from shic.utils.options import option

if TYPE_CHECKING:
    import numpy as np


def divisible_window(window: int, subwindows: int, tell: Callable[[str], None]) -> int:
    """The nearest window that divides into equal subwindows, saying so if it is another."""
    nearest = _nearest_multiple(window, subwindows)
    if nearest != window:
        tell(f"The window is {nearest:,} bases, so that its {subwindows} subwindows are equal.")
    return nearest


def _nearest_multiple(window: int, subwindows: int) -> int:
    return max(round(window / subwindows), 1) * subwindows


def check_layout(window: int, subwindows: int) -> None:
    if subwindows % 2 == 0:
        raise ShicError(f"{subwindows} subwindows have no centre. Give an odd number.")
    if window % subwindows:
        nearest = _nearest_multiple(window, subwindows)
        raise ShicError(
            f"A window of {window} bases does not divide into {subwindows} equal subwindows. "
            f"Try {nearest}."
        )


def rate_by_species(rate: str) -> Callable[[Any], Any]:
    """Lets a name in stdpopsim's catalogue stand for its rate."""

    def look_up(value: Any) -> Any:
        is_name = isinstance(value, str) and is_catalogue_name(value)
        return catalogue_rates(value)[rate] if is_name else value

    return look_up


def _prior(
    default: Prior, help: str, at_most: float, may_be_zero: bool = True, rate: str | None = None
) -> Any:
    def check_range(instance: object, field: Any, prior: Prior) -> None:
        if prior.low < 0 or prior.high > at_most or (prior.high == 0 and not may_be_zero):
            least = "at least" if may_be_zero else "above"
            raise ShicError(f"it must be {least} 0 and at most {at_most:g}. {help}")

    metadata = {"help": help, "look_up": rate and rate_by_species(rate)}
    return attrs.field(default=default, validator=check_range, metadata=metadata)


@attrs.frozen(kw_only=True, eq=False)
class Priors:
    """The window, the sample and the distribution of each parameter, in natural units."""

    window: int = option(
        1_100_000, help="The whole window, in bases.", at_least=1, at_most=limits.MAX_WINDOW
    )
    subwindows: int = option(
        11, help="An odd number of equal parts.", at_least=1, at_most=limits.MAX_SUBWINDOWS
    )
    chromosomes: int = option(
        100, help="Chromosomes sampled.", at_least=2, at_most=limits.MAX_CHROMOSOMES
    )
    demography: tuple[Demography, ...] = option(
        attrs.Factory(lambda: (Demography.from_setting("equilibrium"),)),
        help="A name, a Demes file, or a list of them from which each replicate draws one.",
    )
    deme: str | None = option(None, help="The deme sampled, if there are several.")
    selected_demes: tuple[str, ...] = option((), help="Where selection acts. Empty for all demes.")
    references: tuple[Reference, ...] = option((), help="Other demes to sample, for comparison.")
    shared_share: float = option(
        0.0, help="The share of sweeps that are in a reference too.", at_least=0, at_most=1
    )
    reference_sweep_share: float = option(
        0.0,
        help="The share of neutral windows with a sweep in a reference alone.",
        at_least=0,
        at_most=1,
    )
    mutation_rate: Prior = _prior(
        Fixed(1.2e-8), "It is per base per generation.", 1e-3, False, "mutation_rate"
    )
    recombination_rate: Prior = _prior(
        Fixed(1e-8), "It is per base per generation.", 1e-3, rate="recombination_rate"
    )
    selection_coefficient: Prior = _prior(
        LogUniform(0.005, 0.1), "It is s, for fitnesses 1, 1+s and 1+2s, not 2Ns.", 10, False
    )
    fixation_time: Prior = _prior(Uniform(0, 2000), "It is in generations ago.", 1e10)
    start_frequency: Prior = _prior(
        Uniform(0.05, 0.2), "It is a soft sweep's frequency when selection began.", 1, False
    )
    final_frequency: Prior = _prior(
        Uniform(0.2, 0.99), "It is the frequency at which a partial sweep stops.", 1, False
    )
    ongoing_share: float = option(
        0.0,
        help="The share of hard and soft sweeps that are still under way, at 'final_frequency'.",
        at_least=0,
        at_most=1,
    )
    centred: bool = option(False, help="Put selection at the exact centre of its subwindow.")

    def __attrs_post_init__(self) -> None:
        check_layout(self.window, self.subwindows)
        if not self.demography:
            raise ShicError("The list of demographies is empty. Name at least one.")
        for demography in self.demography:
            for deme in (self.deme, *(one.deme for one in self.references)):
                demography.sampled_deme(deme)

    @property
    def subwindow_length(self) -> int:
        return self.window // self.subwindows

    def draw_neutral(self, rng: np.random.Generator) -> Scenario:
        """A scenario without selection, for a class to add its own to."""
        from shic.data.genetic_map import GeneticMap

        demography = self.demography[rng.integers(len(self.demography))]
        return Scenario(
            length=self.window,
            demography=demography.graph,
            samples=(
                SampleSet(demography.sampled_deme(self.deme), self.chromosomes),
                *(SampleSet(one.deme, one.chromosomes) for one in self.references),
            ),
            mutation_rate=self.mutation_rate.draw(rng),
            recombination=GeneticMap.uniform(self.recombination_rate.draw(rng), self.window),
        )

    def draw_position(self, rng: np.random.Generator, linked: bool = False) -> float:
        """A position in the central subwindow or, if `linked`, in any other."""
        subwindow = self.subwindows // 2
        if linked:
            if self.subwindows == 1:
                raise ShicError("A linked class needs more than one subwindow.")
            other = int(rng.integers(self.subwindows - 1))
            subwindow = other + (other >= subwindow)
        return (subwindow + (0.5 if self.centred else rng.random())) * self.subwindow_length
