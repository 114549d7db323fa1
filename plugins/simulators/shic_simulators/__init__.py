"""The built-in coalescent, and adapters for discoal and msprime."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from shic import Simulator, hookimpl
from shic_simulators.options import DiscoalOptions


def _call(module: str, function: str, *arguments: Any, **keywords: Any) -> Any:
    """Import a simulator only when it is used."""
    return getattr(import_module(f"{__name__}.{module}"), function)(*arguments, **keywords)


@hookimpl
def shic_simulators() -> Iterator[Simulator]:
    yield Simulator(
        name="builtin",
        description="The exact structured coalescent, for any sweep, trajectory or Demes graph",
        simulate=partial(_call, "coalescent.simulation", "simulate"),
        objection=partial(_call, "coalescent.objections", "objection"),
        shows_selected_site=True,
    )
    yield Simulator(
        name="discoal",
        description="Your own discoal program: sweeps in one population",
        citation="Kern & Schrider (2016) Bioinformatics 32:3839",
        options=DiscoalOptions,
        simulate=partial(_call, "discoal_adapter", "simulate"),
        objection=partial(_call, "discoal_adapter", "objection"),
    )
    yield Simulator(
        name="msprime",
        description="msprime: neutral regions, and hard sweeps at a constant size",
        citation="Baumdicker et al. (2022) Genetics 220:iyab229",
        simulate=partial(_call, "msprime_adapter", "simulate"),
        objection=partial(_call, "msprime_adapter", "objection"),
    )
