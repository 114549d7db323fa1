"""Statistics that come in two forms: over chromosomes, and over individuals for unphased data."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import attrs

from shic import Statistic
from shic_stats.calls import Calls, of_chromosomes, of_individuals
from shic_stats.citations import DIPLOSHIC

if TYPE_CHECKING:
    from shic import Region


class Twin(NamedTuple):
    name: str
    unphased_name: str
    description: str
    citation: str
    site_power: int = 0


@attrs.frozen(eq=False)
class _Measurement:
    """Several values from one pass over the calls."""

    measure: Callable[[Calls], Sequence[float]]
    calls: Callable[[Region], Calls]

    def __call__(self, region: Region) -> Sequence[float]:
        return self.measure(region.shared(self.calls))


@attrs.frozen
class _OneValue:
    measurement: _Measurement
    index: int

    def __call__(self, region: Region) -> float:
        return region.shared(self.measurement)[self.index]


def twin_statistics(
    twins: Sequence[Twin],
    measure: Callable[[Calls], Sequence[float]],
    measure_unphased: Callable[[Calls], Sequence[float]] | None = None,
) -> Iterator[Statistic]:
    """Both forms of each statistic. `measure` gives a value for each of `twins`."""
    phased = _Measurement(measure, of_chromosomes)
    unphased = _Measurement(measure_unphased or measure, of_individuals)
    for index, twin in enumerate(twins):
        yield Statistic(
            name=twin.name,
            description=twin.description,
            citation=twin.citation,
            compute=_OneValue(phased, index),
            needs_phase=True,
            unphased=twin.unphased_name,
            site_power=twin.site_power,
        )
        yield Statistic(
            name=twin.unphased_name,
            description=f"{twin.name} from unphased genotypes",
            citation=DIPLOSHIC,
            compute=_OneValue(unphased, index),
            site_power=twin.site_power,
        )
