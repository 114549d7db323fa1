"""What the model needs of a Demes graph: one pulse, and the tree of the populations after it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import attrs
import numpy as np

from shic import ShicError
from shic_introgression.arrays import Floats, Indices
from shic_introgression.model.descent import (
    Descent,
    Flow,
    coalescence_age,
    flows,
    harmonic_size,
    lineage,
    pulses_before_branches,
    receives,
    role_of,
    split_age,
)

if TYPE_CHECKING:
    import demes

ADMIXED, SOURCE, OUTGROUP = slice(-2), -2, -1
"""Their places in `History.populations`, and so in every array by population."""


@attrs.frozen
class Donation:
    """A later pulse between two admixed populations, given by their indices."""

    donor: int
    recipient: int
    share: float
    """What is left of it when the recipient is sampled."""
    lag: float
    """Generations from the pulse to the recipient's sample."""


@attrs.frozen(kw_only=True, eq=False, slots=False)
class History:
    """Times run forward from the introgression pulse. Arrays follow `admixed`."""

    graph: demes.Graph
    pulse: Flow
    source: str
    outgroup: str
    admixed: tuple[str, ...]
    ages: Mapping[str, float]
    """Of each population's sample, in generations before the present."""
    split: Floats
    """When each pair separated. The diagonal says when each population was sampled."""
    sizes: Floats
    """Harmonic means since the pulse."""
    donations: tuple[Donation, ...]
    source_coancestry: float
    """Roughly, between the source's sample and a lineage that came with the pulse."""

    @property
    def populations(self) -> tuple[str, ...]:
        """The order of every table with a row or column for each population."""
        return (*self.admixed, self.source, self.outgroup)

    def under(self, graph: demes.Graph) -> History:
        """The same samples in the same roles, on another graph."""
        roles = dict.fromkeys(self.admixed, "admixed")
        roles |= {self.source: "source", self.outgroup: "outgroup"}
        return read_history(graph, self.ages, roles)

    @cached_property
    def pairs(self) -> tuple[Indices, Indices]:
        """The first and the second member of each pair of admixed populations, or of one twice."""
        first, second = np.triu_indices(len(self.admixed))
        return first, second

    @cached_property
    def sampled(self) -> Floats:
        return np.diag(self.split)

    @cached_property
    def branched(self) -> Floats:
        """When each population's own terminal branch began."""
        return (self.split - np.diag(self.sampled)).max(axis=1)

    @cached_property
    def span(self) -> float:
        """Generations from the pulse to the latest admixed sample."""
        return float(self.sampled.max())


def read_history(
    graph: demes.Graph, ages: Mapping[str, float], roles: Mapping[str, str]
) -> History:
    """`ages` lists the sampled populations. Roles that `roles` omits are read off the graph."""
    check_sample_ages(graph, ages.items())
    graph = pulses_before_branches(graph)
    paths = {name: lineage(graph, name, age) for name, age in ages.items()}
    pulse = _introgression(graph, paths, roles)
    found = {name: role_of(graph, path, pulse) for name, path in paths.items()}
    _refuse_samples_before(pulse, graph, ages)
    _check_roles(roles, found, pulse)
    admixed = tuple(name for name in ages if found[name] == "admixed")
    source, outgroup = (_only(role, found, pulse) for role in ("source", "outgroup"))
    _refuse_migration(graph, pulse)
    split_ages = [[split_age(paths[one], paths[other]) for one in admixed] for other in admixed]
    with_pulse = coalescence_age(graph, paths[source], lineage(graph, pulse.source, pulse.age))
    at_root = coalescence_age(graph, paths[source], paths[outgroup])
    return History(
        graph=graph,
        pulse=pulse,
        source=source,
        outgroup=outgroup,
        admixed=admixed,
        ages=dict(ages),
        split=pulse.age - np.array(split_ages, float),
        sizes=np.array([harmonic_size(graph, paths[name], pulse.age) for name in admixed]),
        source_coancestry=1 - with_pulse / at_root,
        donations=tuple(_donations(graph, paths, admixed, pulse, source)),
    )


def check_sample_ages(graph: demes.Graph, ages: Iterable[tuple[str, float]]) -> None:
    for name, age in ages:
        if name not in graph:
            raise ShicError(
                f"The population '{name}' has samples but is not in the graph. Rename it, or leave "
                f"it out of the samples. The graph has: {', '.join(d.name for d in graph.demes)}."
            )
        if not graph[name].end_time <= age < graph[name].start_time:
            raise ShicError(
                f"'{name}' is sampled {age:g} generations ago, but in the graph it lives from "
                f"{graph[name].start_time:g} to {graph[name].end_time:g}. Correct the ages, "
                "which are in generations."
            )


def _refuse_samples_before(pulse: Flow, graph: demes.Graph, ages: Mapping[str, float]) -> None:
    for name, age in ages.items():
        if age >= pulse.age and receives(lineage(graph, name), pulse):
            raise ShicError(
                f"'{name}' is sampled {age:g} generations ago, before the pulse ({pulse.age:g}). "
                "Give ages in generations, not years, or leave these samples out."
            )


def _check_roles(given: Mapping[str, str], found: Mapping[str, str], pulse: Flow) -> None:
    for name, role in given.items():
        if found[name] != role:
            raise ShicError(
                f"'{name}' is given the role {role}, but in the graph it is {found[name]} for the "
                f"pulse from {pulse.source} into {pulse.dest}. Correct the role or the graph."
            )


def _introgression(
    graph: demes.Graph, paths: Mapping[str, Descent], roles: Mapping[str, str]
) -> Flow:
    """The oldest pulse into a sampled line, preferring one from a sampled source."""
    received = [flow for flow in flows(graph) if any(receives(p, flow) for p in paths.values())]
    if not received:
        raise ShicError(
            "No sampled population descends from a pulse in the graph, so there is no "
            "introgression to time. Add the pulse, or samples from the admixed populations."
        )
    sources = [paths[name] for name, role in roles.items() if role == "source"]
    named = (f for f in received if any(role_of(graph, path, f) == "source" for path in sources))
    pulse = next(named, received[0])
    if pulse.share >= 1:
        raise ShicError(
            f"The pulse from {pulse.source} replaces all of {pulse.dest}, so no allele is left to "
            "rise in frequency. Give the introgression a proportion below 1."
        )
    return pulse


def _only(role: str, found: Mapping[str, str], pulse: Flow) -> str:
    names = [name for name in found if found[name] == role]
    meaning = {
        "source": f"{pulse.source} or its closest relative",
        "outgroup": f"a relative of {pulse.dest} that did not receive the pulse",
    }[role]
    if not names:
        raise ShicError(f"There is no {role} sample. Add individuals from {meaning}.")
    if len(names) > 1:
        raise ShicError(
            f"The model takes one {role} population, but {', '.join(names)} all qualify. "
            "Keep one of them in the samples, or give them one name."
        )
    return names[0]


def _refuse_migration(graph: demes.Graph, pulse: Flow) -> None:
    for migration in graph.migrations:
        if migration.rate > 0 and migration.end_time < pulse.age:
            raise ShicError(
                f"The graph has continuous migration from {migration.source} to {migration.dest} "
                "after the introgression, which the model cannot express. Replace it with a pulse."
            )


def _donations(
    graph: demes.Graph,
    paths: Mapping[str, Descent],
    admixed: tuple[str, ...],
    pulse: Flow,
    source: str,
) -> list[Donation]:
    """Later pulses from sampled donors. An unsampled donor's share stays with the recipient."""
    donations: list[Donation] = []
    for flow in flows(graph):
        recipients = [name for name, path in paths.items() if receives(path, flow)]
        if flow == pulse or flow.age > pulse.age or not recipients:
            continue
        donor_path = lineage(graph, flow.source, flow.age)
        if not receives(donor_path, pulse) or not set(recipients) <= set(admixed):
            raise ShicError(
                f"The model takes one pulse from {source}, and later pulses among its recipients "
                f"only. It cannot express the pulse from {flow.source} into {flow.dest} "
                f"{flow.age:g} generations ago. Remove that pulse from the graph."
            )
        donors = [index for index, name in enumerate(admixed) if flow.source in paths[name]]
        donors = [index for index in donors if admixed[index] not in recipients]
        for name in recipients:
            recipient = admixed.index(name)
            donations = [
                attrs.evolve(d, share=d.share * (1 - flow.share)) if d.recipient == recipient else d
                for d in donations
            ]
            lag = flow.age - paths[name][name][0]
            donations += [Donation(d, recipient, flow.share / len(donors), lag) for d in donors]
    return donations
