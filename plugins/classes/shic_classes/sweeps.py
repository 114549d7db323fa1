"""Sweeps in the central subwindow, sweeps beside it, and neutrality."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import attrs

from shic import Prior, Priors, RegionClass, Scenario, ShicError, Sweep, option
from shic_classes.scope import predates, with_scope

if TYPE_CHECKING:
    import numpy as np

_SHIC = "Schrider & Kern (2016) PLoS Genet 12:e1005928"
_PARTIAL_SHIC = "Xue, Schrider & Kern (2021) Mol Biol Evol 38:1168"


@attrs.frozen
class SoftOptions:
    recurrent_mutation_rate: Prior | None = option(
        None,
        help="New copies of the allele per chromosome per generation. If given, the sweep is "
        "soft by recurrent mutation, not from standing variation.",
    )


def draw_sweep(
    rng: np.random.Generator,
    priors: Priors,
    linked: bool,
    partial: bool,
    options: SoftOptions | None = None,
) -> Scenario:
    """A hard sweep, or with `options` a soft one. A partial sweep is still under way."""
    scenario = priors.draw_neutral(rng)
    partial = partial or (priors.ongoing_share > 0 and rng.random() < priors.ongoing_share)
    sweep = Sweep(
        position=priors.draw_position(rng, linked),
        s=priors.selection_coefficient.draw(rng),
        end_time=0.0 if partial else priors.fixation_time.draw(rng),
        final_frequency=priors.final_frequency.draw(rng) if partial else 1.0,
        demes=priors.selected_demes,
    )
    sweep = with_scope(rng, priors, scenario, sweep)
    if options is None:
        return scenario.with_selection(sweep)
    if options.recurrent_mutation_rate is not None:
        rate = options.recurrent_mutation_rate.draw(rng)
        return scenario.with_selection(attrs.evolve(sweep, recurrent_mutation_rate=rate))
    if partial and priors.start_frequency.high > priors.final_frequency.low:
        raise ShicError(
            "A partial soft sweep must end above its start. Make the lowest 'final_frequency' "
            "no less than the highest 'start_frequency'."
        )
    start_frequency = priors.start_frequency.draw(rng)
    return scenario.with_selection(attrs.evolve(sweep, start_frequency=start_frequency))


def sweep_classes(
    name: str, colour: str, linked_colour: str, soft: bool = False, partial: bool = False
) -> list[RegionClass]:
    """A kind of sweep in the central subwindow, and its linked form."""
    sweep = f"{'partial ' if partial else ''}{'soft' if soft else 'hard'} sweep"
    central = RegionClass(
        name=name,
        description=f"A {sweep} in the central subwindow",
        citation=_PARTIAL_SHIC if partial else _SHIC,
        options=SoftOptions if soft else None,
        draw=functools.partial(draw_sweep, linked=False, partial=partial),
        group="selected",
        colour=colour,
    )
    linked = attrs.evolve(
        central,
        name=f"linked{name[0].upper()}{name[1:]}",
        description=f"A {sweep} in another subwindow",
        draw=functools.partial(draw_sweep, linked=True, partial=partial),
        group="linked",
        colour=linked_colour,
    )
    return [central, linked]


def draw_neutral(rng: np.random.Generator, priors: Priors) -> Scenario:
    """Neutral in the focal sample, whatever has happened in a reference."""
    if priors.references and rng.random() < priors.reference_sweep_share:
        deme = priors.references[rng.integers(len(priors.references))].deme
        linked = priors.subwindows > 1 and rng.random() < 0.5
        scenario = draw_sweep(rng, attrs.evolve(priors, selected_demes=(deme,)), linked, False)
        assert isinstance(scenario.selection, Sweep)
        if not predates(scenario, scenario.selection, scenario.samples[0].deme, deme):
            return scenario
    return priors.draw_neutral(rng)


NEUTRAL = RegionClass(
    name="neutral",
    description="No selection in the window",
    citation=_SHIC,
    draw=draw_neutral,
    group="neutral",
    colour="#000000",
)
