"""S/HIC as published."""

from typing import Literal

import attrs

from shic import Classifier, option
from shic_classifiers.deferred import built_by


@attrs.frozen
class ForestOptions:
    """The defaults are what the paper's grid search chose at equilibrium."""

    trees: int = option(100, help="The number of trees.", at_least=1, at_most=100_000)
    max_features: int | None = option(
        None, help="Features tried at each split. By default, all.", at_least=1
    )
    max_depth: int | None = option(None, help="By default, unlimited.", at_least=1)
    min_samples_split: int = option(10, help="The fewest replicates to split.", at_least=2)
    min_samples_leaf: int = option(1, help="The fewest replicates in a leaf.", at_least=1)
    bootstrap: bool = option(False, help="Grow each tree on a resample of the replicates.")
    criterion: Literal["gini", "entropy"] = option("gini", help="The measure of impurity.")
    grid_search: bool = option(
        False,
        help="Choose all of these but 'trees' by the paper's 10-fold search, which fits 4,320 "
        "forests.",
    )


SHIC = Classifier(
    name="shic",
    description="Extra-Trees on nine statistics in 11 subwindows, as published",
    citation="Schrider & Kern (2016) PLoS Genet 12:e1005928",
    options=ForestOptions,
    statistics=("pi", "thetaW", "thetaH", "HapCount", "H1", "H12", "H2/H1", "ZnS", "Omega"),
    classes=("hard", "linkedHard", "soft", "linkedSoft", "neutral"),
    **built_by("forest:Forest"),
)
