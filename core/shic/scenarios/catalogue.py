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
    """A model's demography. A species alone has its usual size, constant."""
    try:
        return _model(name).model.to_demes().in_generations()
    except ValueError as error:
        raise ShicError(
            f"stdpopsim's model {name} has no Demes form ({error}). Choose another."
        ) from error


def catalogue_maps(name: str) -> dict[str, GeneticMap]:
    """Each chromosome's map. stdpopsim downloads it once, into its own cache."""
    import numpy as np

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
        morgans = np.append(0, np.nancumsum(rates.mass))
        if morgans[-1] > 0:
            maps[chromosome.id] = GeneticMap(np.array(rates.position), morgans)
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
