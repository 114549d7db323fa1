"""The hooks. They only discover components; the pipeline then calls those directly."""

from collections.abc import Iterable

import pluggy

from shic.components.kinds import (
    Classifier,
    Component,
    InferenceModel,
    RegionClass,
    Simulator,
    Statistic,
)

hookspec = pluggy.HookspecMarker("shic")
hookimpl = pluggy.HookimplMarker("shic")


@hookspec
def shic_statistics() -> Iterable[Statistic]:
    """The summary statistics that this plugin provides."""
    raise NotImplementedError


@hookspec
def shic_classes() -> Iterable[RegionClass]:
    """The classes of region that this plugin provides."""
    raise NotImplementedError


@hookspec
def shic_simulators() -> Iterable[Simulator]:
    """The simulators that this plugin provides."""
    raise NotImplementedError


@hookspec
def shic_classifiers() -> Iterable[Classifier]:
    """The classifiers that this plugin provides."""
    raise NotImplementedError


@hookspec
def shic_inference_models() -> Iterable[InferenceModel]:
    """The inference models that this plugin provides."""
    raise NotImplementedError


HOOKS: dict[str, type[Component]] = {
    "shic_statistics": Statistic,
    "shic_classes": RegionClass,
    "shic_simulators": Simulator,
    "shic_classifiers": Classifier,
    "shic_inference_models": InferenceModel,
}
