"""S/HIC as published, the default method, the paper's baselines, and the rankers of variants."""

from collections.abc import Iterator

from shic import Classifier, Ranker, hookimpl
from shic_classifiers import baselines
from shic_classifiers.any_sklearn import SKLEARN
from shic_classifiers.default import DEFAULT
from shic_classifiers.paper import SHIC
from shic_classifiers.rankers import RANKERS


@hookimpl
def shic_classifiers() -> Iterator[Classifier]:
    yield SHIC
    yield DEFAULT
    yield from baselines.CLASSIFIERS
    yield SKLEARN


@hookimpl
def shic_rankers() -> Iterator[Ranker]:
    yield from RANKERS
