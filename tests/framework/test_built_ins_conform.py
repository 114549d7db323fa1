"""Every built-in component goes through the kit that third parties use."""

import pytest

import shic
import shic.testing

REGISTRY = shic.Registry()


def built_in(kind):
    found = [one for one in REGISTRY.all(kind) if one.provider.name in BUILT_IN_PLUGINS]
    return pytest.mark.parametrize("component", found, ids=lambda one: one.name)


BUILT_IN_PLUGINS = {
    f"shic_{name}" for name in ["stats", "classes", "simulators", "classifiers", "introgression"]
}


@built_in(shic.Statistic)
def test_statistic(component):
    shic.testing.check(component, registry=REGISTRY)


@built_in(shic.RegionClass)
def test_class(component):
    shic.testing.check(component, registry=REGISTRY)


@built_in(shic.Simulator)
def test_simulator(component):
    shic.testing.check(component, registry=REGISTRY)


@built_in(shic.Classifier)
def test_classifier(component):
    shic.testing.check(component, registry=REGISTRY)
