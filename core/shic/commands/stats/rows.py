"""The columns and rows of the table, whatever its source."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from shic.commands.scan_options import StatsOptions
from shic.features.feature_set import FeatureSet, Values
from shic.files import Genome
from shic.files.tables.fvec import fvec_table
from shic.plugins.kinds import Statistic
from shic.scenarios.priors import check_layout
from shic.utils.outputs import Table


class Rows(NamedTuple):
    """Consecutive rows of the table."""

    places: Table
    values: Table

    def plain(self) -> Table:
        shown = {name: one for name, one in self.places.items() if not name.startswith("window_")}
        return {**shown, **self.values}

    def as_fvec(self) -> Table:
        matrix = np.column_stack(list(self.values.values()))
        return fvec_table(
            list(self.values), matrix, self.places if "chrom" in self.places else None
        )


def phases_of(genome: Genome) -> list[bool]:
    """Whether the focal sample is phased, and then each reference."""
    by_contig = ([one.samples.phased for one in c.populations or (c,)] for c in genome.contigs)
    return [all(phases) for phases in zip(*by_contig, strict=True)]


def feature_set(
    statistics: tuple[Statistic, ...], options: StatsOptions, window: int
) -> FeatureSet:
    check_layout(window, options.subwindows)
    return FeatureSet(
        statistics=statistics,
        window=window,
        subwindows=options.subwindows,
        min_accessible=options.min_accessible,
    )


def normalised(features: FeatureSet, raw: Values) -> Table:
    values = features.normalised(raw)
    for block in (features.blocks[one.name] for one in features.statistics if one.is_contrast):
        values[:, block] = raw[:, block]
    return dict(zip(features.columns, values.T, strict=True))
