"""stdpopsim's catalogue by name: a species such as `HomSap`, or `SPECIES/ID` for a model or map."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from shic.utils.errors import ShicError, unknown_name

if TYPE_CHECKING:
    import demes

    from shic.data.genetic_map import GeneticMap


def is_catalogue_name(name: str) -> bool:
    """Whether a name has the catalogue's form. A file of that name should come first."""
    return re.fullmatch(r"[A-Z][a-z]{2}[A-Z][a-z]{2}(/\w+)?|[A-Za-z]{6}/\w+", name) is not None


def catalogue_rates(name: str) -> dict[str, float]:
    """The `mutation_rate` and `recombination_rate` of a species, or those that a model assumes."""
    species, model = _species(name), _model(name)
    return {
        "mutation_rate": float(model.mutation_rate or species.genome.mean_mutation_rate),
        "recombination_rate": float(
            model.recombination_rate or species.genome.mean_recombination_rate
        ),
    }


def catalogue_graph(name: str) -> demes.Graph:
    """A model's demography, with the sizes of diploids. A species alone has its usual size."""
    import demes

    species, model = _species(name), _model(name)
    try:
        graph = model.model.to_demes().asdict()
    except ValueError as error:
        raise ShicError(
            f"stdpopsim's model {name} has no Demes form ({error}). Choose another."
        ) from error
    for epoch in (epoch for deme in graph["demes"] for epoch in deme["epochs"]):
        for key in ("start_size", "end_size"):
            epoch[key] *= species.ploidy / 2
    return demes.Graph.fromdict(graph)


def catalogue_generation_time(name: str) -> float:
    return float((_model(name) if "/" in name else _species(name)).generation_time)


def catalogue_sampling_times(name: str) -> dict[str, float]:
    """Of the ancient populations, which the model's graph may carry on to the present."""
    times = {one.name: one.default_sampling_time for one in _model(name).populations}
    return {population: float(time) for population, time in times.items() if time}


def catalogue_maps(name: str) -> dict[str, GeneticMap]:
    """Each chromosome's map. stdpopsim downloads it once, into its own cache."""
    from shic.data.genetic_map import GeneticMap

    species = _species(name)
    entry = _find("genetic map", name.partition("/")[2], species.genetic_maps)
    maps = {}
    for chromosome in species.genome.chromosomes:
        try:
            with warnings.catch_warnings(action="ignore"):
                rates = entry.get_chromosome_map(chromosome.id)
        except (OSError, ValueError) as error:
            raise ShicError(
                f"stdpopsim could not fetch the map {name}: {error}. "
                "Check the connection, or give a map file."
            ) from error
        if rates.total_mass > 0:
            known = rates.non_missing
            columns = rates.left[known], rates.right[known], rates.rate[known]
            maps[chromosome.id] = GeneticMap.of_rates(*columns)
    return maps


def _species(name: str) -> Any:
    try:
        import stdpopsim
    except ImportError as error:
        raise ShicError(
            f"'{name}' is not a file, and looks like a name in stdpopsim's catalogue. "
            "To use that, install shic with its 'stdpopsim' extra."
        ) from error
    return _find("stdpopsim species", name.partition("/")[0], stdpopsim.all_species())


def _model(name: str) -> Any:
    species = _species(name)
    if "/" in name:
        return _find(f"model of {species.id}", name.partition("/")[2], species.demographic_models)
    import stdpopsim

    return stdpopsim.PiecewiseConstantSize(species.population_size)


def _find(kind: str, name: str, entries: Iterable[Any]) -> Any:
    by_name = {entry.id.lower(): entry for entry in entries}
    if name.lower() not in by_name:
        raise unknown_name(kind, name, [entry.id for entry in by_name.values()])
    return by_name[name.lower()]
