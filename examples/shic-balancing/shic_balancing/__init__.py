"""Balancing selection for shic. Every command loads this file, so it imports little."""

from shic import Classifier, RegionClass, Statistic, hookimpl
from shic_balancing.classes import CLASSES
from shic_balancing.classifier import CLASSIFIER
from shic_balancing.statistics import STATISTICS


@hookimpl
def shic_classes() -> list[RegionClass]:
    return CLASSES


@hookimpl
def shic_statistics() -> list[Statistic]:
    return STATISTICS


@hookimpl
def shic_classifiers() -> list[Classifier]:
    return [CLASSIFIER]
