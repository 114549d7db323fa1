"""The built-in coalescent, and adapters for discoal and msprime."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any

from shic import Simulator, hookimpl


def _call(module: str, function: str, *arguments: Any, **keywords: Any) -> Any:
    """Import a simulator only when it is used."""
    return getattr(import_module(f"{__name__}.{module}"), function)(*arguments, **keywords)


@hookimpl
def shic_simulators() -> Iterator[Simulator]:
    yield Simulator(
        name="builtin",
        description="The exact structured coalescent, for any sweep, trajectory or Demes graph",
        simulate=partial(_call, "coalescent.simulation", "simulate"),
        objection=partial(_call, "coalescent.support", "objection"),
    )
