"""The built-in classifiers: S/HIC as published, the default method, and the paper's baselines."""

from collections.abc import Iterator

from shic import Classifier, hookimpl
from shic_classifiers import baselines
from shic_classifiers.any_sklearn import SKLEARN
from shic_classifiers.default import DEFAULT
from shic_classifiers.paper import SHIC


@hookimpl
def shic_classifiers() -> Iterator[Classifier]:
    yield SHIC
    yield DEFAULT
    yield from baselines.CLASSIFIERS
    yield SKLEARN
