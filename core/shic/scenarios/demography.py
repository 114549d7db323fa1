"""Demographies: a built-in or stdpopsim name, a Demes file, or a graph written in place."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from shic.scenarios.catalogue import (
    catalogue_generation_time,
    catalogue_graph,
    catalogue_sampling_times,
    is_catalogue_name,
)
from shic.utils.errors import ShicError, unknown_name
from shic.utils.options import plain_settings
from shic.utils.scalars import guess_scalars, parse_float
from shic.utils.yaml_file import checked_yaml_bytes

if TYPE_CHECKING:
    import demes

_BUILT_IN = Path(__file__).parent / "demographies"
_YEARS_IN = {
    **dict.fromkeys(("year", "yr", "y", "ya", "yearsbp", "ybp"), 1.0),
    **dict.fromkeys(("kiloyear", "kyear", "kyr", "ky", "kya", "ka", "thousandyear"), 1e3),
    **dict.fromkeys(("megayear", "myr", "my", "mya", "ma", "millionyear"), 1e6),
    **{"century": 100.0, "centurie": 100.0, "month": 1 / 12, "week": 7 / 365.25, "day": 1 / 365.25},
}
_LONGEST_CAUSE = 400
_NUMERIC_KEY = re.compile(r"(.*_)?(time|size|rate|proportions)")


@attrs.frozen(eq=False)
class Demography:
    name: str
    graph: demes.Graph
    """With times in generations."""
    generation_time: float | None = None
    """Years in a generation, if the source gave its times in years."""
    path: Path | None = None
    sampling_times: Mapping[str, float] = attrs.field(factory=dict)
    """Of the demes that a catalogue's model knows from ancient samples alone."""

    @classmethod
    def from_setting(cls, value: Any, folder: Path = Path()) -> Demography:
        import demes

        if isinstance(value, demes.Graph):
            return cls._of("custom", value)
        if isinstance(value, Mapping):
            return cls._of("custom", _of_mapping(value))
        built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.yaml"))}
        name = str(value)
        path = built_in.get(name.lower(), folder / Path(name).expanduser())
        if not path.is_file() and is_catalogue_name(name):
            years, ages = catalogue_generation_time(name), catalogue_sampling_times(name)
            return cls(name, catalogue_graph(name), years, sampling_times=ages)
        if not path.is_file():
            raise ShicError(
                f"{unknown_name('demography', name, built_in)} Or name a Demes file, or a "
                "stdpopsim model such as HomSap/OutOfAfrica_3G09."
            )
        return attrs.evolve(cls._of(path.stem, _of_file(path)), path=path)

    @classmethod
    def _of(cls, name: str, graph: demes.Graph) -> Demography:
        unit = re.sub(r"[\W_]|ago$", "", graph.time_units.lower()).removesuffix("s")
        if unit in ("generation", "gen") and graph.generation_time != 1:
            raise ShicError(
                f"The demography '{name}' is in {graph.time_units}, and Demes would divide its "
                "times by generation_time. Write 'time_units: generations', and remove that."
            )
        if unit in _YEARS_IN:
            return cls(name, graph.in_generations(), graph.generation_time * _YEARS_IN[unit])
        noted = str(graph.metadata.get("years_per_generation", ""))
        return cls(name, graph.in_generations(), parse_float(noted) if noted else None)

    def as_setting(self) -> Any:
        return plain_settings(self.graph.asdict_simplified())

    def sampled_deme(self, name: str | None) -> str:
        """The deme called `name` or, without one, the only deme that exists today."""
        if name and name in self.sampling_times:
            raise ShicError(
                f"In {self.name}, {name} is sampled {self.sampling_times[name]:g} generations ago, "
                "and sweeps are simulated for samples of today. Choose another deme, or write a "
                "Demes file whose times count from that sample."
            )
        living = [deme.name for deme in self.graph.demes if deme.end_time == 0]
        living = [name for name in living if name not in self.sampling_times]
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


def _of_file(path: Path) -> demes.Graph:
    import demes

    return _valid(lambda: demes.load(io.BytesIO(checked_yaml_bytes(path))), str(path))


def _of_mapping(document: Mapping[str, Any]) -> demes.Graph:
    import demes

    return _valid(lambda: demes.Graph.fromdict(_with_numbers(document)), "The demography")


def _valid(load: Callable[[], demes.Graph], source: str) -> demes.Graph:
    try:
        return load()
    except (ShicError, OSError):
        raise
    except Exception as error:  # Demes lets through whatever its parser, or a wrong type, raises.
        causes = f"{error}: {error.__cause__}" if error.__cause__ else str(error)
        causes = " ".join(causes.replace('in "<file>",', "at").split())[:_LONGEST_CAUSE]
        raise ShicError(f"{source} is not a valid Demes graph: {causes}.") from error


def _with_numbers(value: Any, key: str = "") -> Any:
    """An experiment's scalars are text, and a deme may be called True."""
    if isinstance(value, Mapping):
        return {name: _with_numbers(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_numbers(item, key) for item in value]
    if not (isinstance(value, str) and _NUMERIC_KEY.fullmatch(key)):
        return value
    is_infinite = value.lower().lstrip("+.") in ("inf", "infinity")
    return float("inf") if is_infinite else guess_scalars(value.replace("_", ""))
