"""The default method."""

import attrs

from shic import Classifier, option
from shic_classifiers.deferred import built_by
from shic_classifiers.paper import SHIC


@attrs.frozen
class NetworkOptions:
    networks: int = option(2, help="Networks to train and average.", at_least=1, at_most=100)
    passes: int = option(
        8,
        help="Times that each network sees each replicate. A very small training set gets more.",
        at_least=1,
        at_most=1000,
    )


DEFAULT = Classifier(
    name="default",
    description="Small networks on fine slices, which also estimate position, strength and age",
    citation="Schrider & Kern (2016) PLoS Genet 12:e1005928",
    options=NetworkOptions,
    statistics=(
        *SHIC.statistics,
        "fineAccessible",
        "fineFoldedSFS",
        "fineHighSFS",
        "fineHaplotypes",
    ),
    classes=SHIC.classes,
    normalised=False,
    missing_flanks=True,
    replicates=3000,
    **built_by("default.estimator:Ensemble"),
)
