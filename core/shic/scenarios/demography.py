"""Demographies: a built-in or stdpopsim name, a Demes file, or a graph written in place."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from shic.scenarios.catalogue import catalogue_graph, is_catalogue_name
from shic.utils.errors import ShicError, unknown_name
from shic.utils.options import plain_settings
from shic.utils.scalars import guess_scalars
from shic.utils.yaml_file import read_yaml

if TYPE_CHECKING:
    import demes

_BUILT_IN = Path(__file__).parent / "demographies"


@attrs.frozen(eq=False)
class Demography:
    name: str
    graph: demes.Graph
    """With times in generations."""
    generation_time: float | None = None
    """Years in a generation, if the source gave its times in years."""
    path: Path | None = None

    @classmethod
    def from_setting(cls, value: Any, folder: Path = Path()) -> Demography:
        import demes

        if isinstance(value, demes.Graph):
            return cls._of("custom", value)
        if isinstance(value, Mapping):
            return cls._of("custom", _resolve(value, "The demography"))
        built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.yaml"))}
        name = str(value)
        path = built_in.get(name.lower(), folder / Path(name).expanduser())
        if not path.is_file() and is_catalogue_name(name):
            return cls(name, catalogue_graph(name))
        if not path.is_file():
            raise ShicError(
                f"{unknown_name('demography', name, built_in)} Or name a Demes file, or a "
                "stdpopsim model such as HomSap/OutOfAfrica_3G09."
            )
        return attrs.evolve(cls._of(path.stem, _resolve(read_yaml(path), str(path))), path=path)

    @classmethod
    def _of(cls, name: str, graph: demes.Graph) -> Demography:
        years = graph.generation_time if graph.time_units == "years" else None
        return cls(name, graph.in_generations(), years)

    def as_setting(self) -> Any:
        return plain_settings(self.graph.asdict_simplified())

    def sampled_deme(self, name: str | None) -> str:
        """The deme called `name` or, without one, the only deme that exists today."""
        living = [deme.name for deme in self.graph.demes if deme.end_time == 0]
        if name is None and len(living) == 1:
            return living[0]
        if name is None:
            raise ShicError(
                f"The demography '{self.name}' has {len(living)} present-day demes. "
                f"Name the one sampled with the 'deme' option: {', '.join(living)}."
            )
        if name not in living:
            raise unknown_name("present-day deme", name, living)
        return name

    def rescaled(self, factor: float) -> Demography:
        """The same history in coalescent units, with sizes and times multiplied by `factor`."""
        import demes

        graph = self.graph.asdict()
        epochs = [epoch for deme in graph["demes"] for epoch in deme["epochs"]]
        scaled_keys = {"start_time", "end_time", "time", "start_size", "end_size"}
        for part in (*graph["demes"], *epochs, *graph["migrations"], *graph["pulses"]):
            part.update({key: part[key] * factor for key in scaled_keys & part.keys()})
        for migration in graph["migrations"]:
            migration["rate"] /= factor
        return attrs.evolve(self, graph=demes.Graph.fromdict(graph))


def _resolve(document: Mapping[str, Any], source: str) -> demes.Graph:
    import demes

    try:
        return demes.Graph.fromdict(_with_infinities(guess_scalars(document)))
    except (KeyError, TypeError, ValueError) as error:
        causes = f"{error}: {error.__cause__}" if error.__cause__ else str(error)
        raise ShicError(f"{source} is not a valid Demes graph: {causes}.") from error


def _with_infinities(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_infinities(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_infinities(item) for item in value]
    return float("inf") if value in (".inf", ".Inf", "Infinity") else value
