"""What to simulate, free of any simulator.

Units are natural: bases, generations before the present, and rates per base per generation.
Fitnesses are 1, 1+s and 1+2s.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any

import attrs

if TYPE_CHECKING:
    import demes
    import numpy as np
    from numpy.typing import NDArray

    from shic.data.genetic_map import GeneticMap


@attrs.frozen
class SampleSet:
    deme: str
    chromosomes: int
    age: float = 0.0


@attrs.frozen(kw_only=True)
class SharedSweep:
    """Another deme in which the allele rises as it does in its own, whatever the gene flow."""

    deme: str
    delay: float = 0.0
    own_origin: bool = False
    """Whether the allele arose there by itself."""


@attrs.frozen(kw_only=True)
class Sweep:
    """Selection given by its parameters."""

    position: float
    s: float
    end_time: float = 0.0
    """When the allele reached `final_frequency`. It is neutral from then on."""
    start_frequency: float | None = None
    """The standing variant's frequency when selection began. None for a new mutation."""
    final_frequency: float = 1.0
    recurrent_mutation_rate: float = 0.0
    """New copies of the allele per chromosome per generation."""
    demes: tuple[str, ...] = ()
    """Where the allele is favoured. Empty for every deme."""
    shared_with: tuple[SharedSweep, ...] = ()


@attrs.frozen(kw_only=True, eq=False)
class Trajectory:
    """An allele's frequency in each deme, from the present back.

    `frequencies[deme][i]` holds from `ages[i]` back to `ages[i + 1]`, so `ages` starts at 0 and
    is one longer. A deme that is not listed lacks the allele.
    """

    ages: NDArray[np.float64]
    frequencies: Mapping[str, NDArray[np.float64]]
    single_origin: bool = True
    """At the last age, lineages that still carry the allele coalesce. If False they stay apart."""


@attrs.frozen(kw_only=True)
class TrajectorySelection:
    """Selection given by a sampler of frequency trajectories."""

    position: float
    sampler: Callable[[np.random.Generator, Scenario], Trajectory]
    parameters: Mapping[str, float] = attrs.field(factory=dict)
    """True values to keep with the replicate."""


@attrs.frozen(kw_only=True, eq=False)
class Scenario:
    length: int
    demography: demes.Graph
    """With times in generations."""
    samples: tuple[SampleSet, ...]
    """The genotypes list chromosomes in this order."""
    mutation_rate: float
    recombination: GeneticMap
    """From position 0 to `length`."""
    selection: Sweep | TrajectorySelection | None = None
    settings: Mapping[str, Any] = attrs.field(factory=dict)
    """What only some simulators know, such as dominance. The others refuse the scenario."""

    @property
    def chromosomes(self) -> int:
        return sum(sample_set.chromosomes for sample_set in self.samples)

    def with_selection(self, selection: Sweep | TrajectorySelection) -> Scenario:
        return attrs.evolve(self, selection=selection)

    def with_settings(self, **settings: Any) -> Scenario:
        return attrs.evolve(self, settings={**self.settings, **settings})

    def truths(self) -> dict[str, float]:
        """The true parameters that a replicate keeps."""
        truths = {
            "mutation_rate": self.mutation_rate,
            "recombination_rate": self.recombination.mean_rate,
        }
        selection = self.selection
        if isinstance(selection, TrajectorySelection):
            truths |= {"position": selection.position, **selection.parameters}
        elif selection is not None:
            truths |= {
                "position": selection.position,
                "s": selection.s,
                "age": selection.end_time,
                "start_frequency": selection.start_frequency or 0.0,
                "final_frequency": selection.final_frequency,
            }
            if others := {one.deme for one in self.samples} - {self.samples[0].deme}:
                swept = {*(selection.demes or others), *(one.deme for one in selection.shared_with)}
                truths["shared"] = float(bool(others & swept))
        numbers = {name: one for name, one in self.settings.items() if isinstance(one, Real)}
        return {name: float(one) for name, one in numbers.items()} | truths
