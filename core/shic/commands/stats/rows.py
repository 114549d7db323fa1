"""The columns and rows of the table, whatever its source."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from shic.commands.scan_options import StatsOptions
from shic.features.feature_set import FeatureSet, Values
from shic.files.tables.fvec import fvec_table
from shic.plugins.defaults import DEFAULTS
from shic.plugins.kinds import Classifier, Statistic
from shic.plugins.registry import Registry
from shic.scenarios.priors import check_layout
from shic.training.method import statistics_for_data
from shic.utils.errors import ShicError
from shic.utils.outputs import Table
from shic.utils.runtime import Runtime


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


def feature_set(
    options: StatsOptions,
    window: int,
    phased: bool,
    polarised: bool,
    registry: Registry,
    runtime: Runtime,
) -> FeatureSet:
    check_layout(window, options.subwindows)
    names = options.statistics or registry.find(Classifier, DEFAULTS["statistics_from"]).statistics
    asked = [registry.get(Statistic, name) for name in names]
    statistics = statistics_for_data(asked, phased, polarised, registry, runtime.tell)
    if not statistics:
        raise ShicError("None of these statistics suits the data. `shic plugins` lists others.")
    return FeatureSet(
        statistics=statistics,
        window=window,
        subwindows=options.subwindows,
        min_accessible=options.min_accessible,
    )


def normalised(features: FeatureSet, raw: Values) -> Table:
    return dict(zip(features.columns, features.normalised(raw).T, strict=True))
