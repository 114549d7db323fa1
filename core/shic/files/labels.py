"""Choosing samples by a panel, or by the populations that their own file names."""

from __future__ import annotations

import attrs

from shic.data.genotypes import Sample
from shic.files.dataset import Dataset
from shic.files.options import ReadOptions
from shic.files.spans import some_of
from shic.files.tables.panels import choose_samples, labelled_rows
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime


def chosen_samples(dataset: Dataset, options: ReadOptions, runtime: Runtime) -> list[Sample]:
    samples = dataset.samples
    if options.samples is not None:
        named = choose_samples(options.samples, options.population, dataset.names, runtime)
        return [
            attrs.evolve(one, population=named[one.name] or one.population)
            for one in samples
            if one.name in named
        ]
    if options.population is not None:
        columns = [("population", [one.population for one in samples]), *dataset.labels.items()]
        cells = [cell for _, cells in columns for cell in cells]
        if not any(cells):
            raise ShicError(
                f"{dataset} names no populations. Give a panel that does, with --samples."
            )
        labels = labelled_rows(str(dataset), columns, options.population, cells, runtime)
        return [attrs.evolve(samples[row], population=label) for row, label in labels.items()]
    dataset.require_same_samples()
    if len(populations := sorted({one.population for one in samples} - {""})) > 1:
        runtime.warn(
            "populations_pooled",
            f"{dataset} names {len(populations):,} populations ({some_of(populations)}), which "
            "are read together. A scan assumes one: choose it with --population.",
        )
    return list(samples)
