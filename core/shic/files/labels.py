"""Choosing samples by a panel, or by the populations that their own file names."""

from __future__ import annotations

from itertools import product
from pathlib import Path

import attrs

from shic.data.genotypes import Sample
from shic.files.dataset import Dataset
from shic.files.options import ReadOptions
from shic.files.spans import some_of
from shic.files.tables.panels import choose_samples, labelled_rows
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime

Pools = dict[str, list[Sample]]


def chosen_pools(dataset: Dataset, options: ReadOptions, runtime: Runtime) -> Pools:
    """The samples of each population and reference. With none named, one pool is called ''."""
    pools = {
        name: _chosen(dataset, options.samples, name or None, runtime)
        for name in dict.fromkeys(map(str, options.population + options.reference or ("",)))
    }
    for name, reference in product(options.population, options.reference):
        both = {one.name for one in pools[name]} & {one.name for one in pools[reference]}
        # Of several populations, one may be the others' reference.
        if both and not (name == reference and options.population[1:]):
            raise ShicError(
                f"{some_of(sorted(both))} would be in both {name} and its reference {reference}. "
                "Choose populations that share no sample."
            )
    return pools


def _chosen(
    dataset: Dataset, panel: Path | None, population: str | None, runtime: Runtime
) -> list[Sample]:
    samples = dataset.samples
    if panel is not None:
        named = choose_samples(panel, population, dataset.names, runtime)
        return [
            attrs.evolve(one, population=named[one.name] or one.population)
            for one in samples
            if one.name in named
        ]
    if population is not None:
        columns = [("population", [one.population for one in samples]), *dataset.labels.items()]
        cells = [cell for _, cells in columns for cell in cells]
        if not any(cells):
            raise ShicError(
                f"{dataset} names no populations. Give a panel that does, with --samples."
            )
        labels = labelled_rows(str(dataset), columns, population, cells, runtime)
        return [attrs.evolve(samples[row], population=label) for row, label in labels.items()]
    dataset.require_same_samples()
    if len(populations := sorted({one.population for one in samples} - {""})) > 1:
        runtime.warn(
            "populations_pooled",
            f"{dataset} names {len(populations):,} populations ({some_of(populations)}), which "
            "are read together. A scan assumes one: choose it with --population.",
        )
    return list(samples)
