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
    pretrained: bool = option(
        True, help="Start from the weights that ship with the package, not from random ones."
    )


DEFAULT = Classifier(
    name="default",
    description="Small networks on fine slices, which also estimate position, strength and age",
    citation="The default method of shic",
    options=NetworkOptions,
    statistics=(
        *SHIC.statistics,
        "fineAccessible",
        "fineRecombination",
        "fineFoldedSFS",
        "fineHighSFS",
        "fineHaplotypes",
        "longHaplotypes",
        "hudsonFst",
        "fineContrast",
        "fineDerivedContrast",
        "longReference",
    ),
    classes=SHIC.classes,
    normalised=False,
    missing_flanks=True,
    replicates=3000,
    scan_replicates=160,
    valleys=True,
    genome_shares=True,
    **built_by("default.estimator:Ensemble"),
)
