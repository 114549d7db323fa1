"""The hooks. They only discover components; the pipeline then calls those directly."""

import inspect
import re
import sys
from collections.abc import Iterable

import attrs
import pluggy

from shic.plugins.kinds import (
    Classifier,
    Component,
    InferenceModel,
    Ranker,
    Reader,
    RegionClass,
    Simulator,
    Statistic,
)
from shic.utils.errors import ShicError

hookspec = pluggy.HookspecMarker("shic")
hookimpl = pluggy.HookimplMarker("shic")


@hookspec
def shic_readers() -> Iterable[Reader]:
    """The readers of genotypes that this plugin provides."""
    raise NotImplementedError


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
def shic_rankers() -> Iterable[Ranker]:
    """The rankers of variants that this plugin provides."""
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
    "shic_rankers": Ranker,
    "shic_inference_models": InferenceModel,
    "shic_readers": Reader,
}


def components_of(plugin: object) -> list[Component]:
    """Call a plugin's hooks. A manager for each plugin keeps its failure from the others."""
    manager = pluggy.PluginManager("shic")
    manager.add_hookspecs(sys.modules[__name__])
    manager.register(plugin)
    manager.check_pending()
    components: list[Component] = []
    for name, kind in HOOKS.items():
        hook = getattr(manager.hook, name)
        if inspect.isroutine(getattr(plugin, name, None)) and not hook.get_hookimpls():
            raise ShicError(f"{name} is not marked as a hook. Put @shic.hookimpl above it")
        for provided in hook():
            for component in provided if isinstance(provided, Iterable) else [provided]:
                if not isinstance(component, kind):
                    raise ShicError(f"{name} must give {kind.__name__} objects, not {component!r}")
                check_component(component)
                components.append(component)
    return components


def check_component(component: Component) -> None:
    """Refuse what would otherwise fail late, or put a file in the wrong place."""
    if not isinstance(component, tuple(HOOKS.values())):
        kinds = ", ".join(kind.__name__ for kind in HOOKS.values())
        raise ShicError(f"{component!r} is not a component. Wrap it in one of: {kinds}.")
    subject = f"The {component.kind} {component.name!r}"
    # A class's name goes into file names, and a statistic's only into table headers.
    is_statistic = isinstance(component, Statistic)
    pattern = r"[^\s,]+" if is_statistic else r"\w[\w.+-]*"
    if not isinstance(component.name, str) or not re.fullmatch(pattern, component.name):
        rule = "no spaces or commas" if is_statistic else "only letters, digits and _ . + -"
        raise ShicError(f"{subject} needs a name with {rule}. Rename it.")
    if component.options is not None and not attrs.has(component.options):
        raise ShicError(f"{subject} needs an attrs class as `options`. Add @attrs.frozen to it.")
    if isinstance(component, Reader) and component.options is not None:
        raise ShicError(f"{subject} has `options`, which no user could set. Remove them.")
    for field in ("values", "statistics", "classes"):
        if isinstance(getattr(component, field, ()), str):
            raise ShicError(f"{subject} has one string as `{field}`. Give a tuple: ('name',).")
