"""The classes of S/HIC, and those of partialS/HIC."""

from collections.abc import Iterator

from shic import RegionClass, hookimpl
from shic_classes.sweeps import NEUTRAL, sweep_classes


@hookimpl
def shic_classes() -> Iterator[RegionClass]:
    yield from sweep_classes("hard", "#ff0000", "#ff9696")
    yield from sweep_classes("soft", "#0000ff", "#9696ff", soft=True)
    yield NEUTRAL
    yield from sweep_classes("hardPartial", "#e67e00", "#f7c88c", partial=True)
    yield from sweep_classes("softPartial", "#00897b", "#8fd3cb", soft=True, partial=True)
