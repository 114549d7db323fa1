"""B's frequency in every deme, simulated forward from the pulse until it meets the conditions."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import attrs
import numpy as np

from shic import Scenario, Trajectory, kernel, wright_fisher_step
from shic_introgression.arrays import Flags, Floats, Indices
from shic_introgression.errors import Unusable
from shic_introgression.model.descent import flows, lineage, main_ancestor, role_of
from shic_introgression.model.history import History

_MOST_STEPS = 4000
_MOST_TRIES = 100_000


@attrs.frozen(kw_only=True)
class Episode:
    """Selection on B. With no duration, B is neutral throughout."""

    s: float = 0.0
    wait: float = 0.0
    duration: float = 0.0
    populations: Sequence[str] = ()
    """Where B is favoured, their ancestors included. It must survive the sweep in all of them."""
    min_frequency: float = 0.0
    """B must pass this in one of them at the sweep's end, and again in the latest samples."""


@attrs.frozen(eq=False, slots=False)
class Timeline:
    """The graph since the pulse, in steps. Step i holds from `ages[i]` back to `ages[i + 1]`."""

    history: History

    @cached_property
    def ages(self) -> Floats:
        graph, pulse_age = self.history.graph, self.history.pulse.age
        events = [flow.age for flow in flows(graph)]
        events += [age for deme in graph.demes for age in (deme.start_time, deme.end_time)]
        regular = np.arange(0, pulse_age, math.ceil(pulse_age / _MOST_STEPS))
        ages = np.unique([*regular, *events])
        return np.append(ages[ages <= pulse_age], min(pulse_age + 1, ages[ages > pulse_age][0]))

    @cached_property
    def names(self) -> list[str]:
        return [deme.name for deme in self.history.graph.demes]

    @cached_property
    def draws(self) -> Indices:
        """Steps by demes: the binomial size that gives a step's drift, or 0 for an absent deme."""
        demes = self.history.graph.demes
        sizes = np.array([[deme.size_at(age) for deme in demes] for age in self.ages[:-1]])
        return np.ceil(2 * sizes / np.diff(self.ages)[:, None]).astype(np.int64)

    @cached_property
    def initial(self) -> Floats:
        """Just before the pulse, B is fixed in the source and its relatives, and only there."""
        graph, pulse = self.history.graph, self.history.pulse
        roles = [role_of(graph, lineage(graph, name, pulse.age), pulse) for name in self.names]
        return (np.array(roles) == "source") * (self.draws[-1] > 0) * 1.0

    @cached_property
    def transfers(self) -> tuple[Indices, Floats]:
        """Births and pulses, oldest first: (first step after, source, dest), and shares."""
        graph = self.history.graph
        found = [(deme.start_time, main_ancestor(deme), deme.name, 1.0) for deme in graph.demes]
        found += [(flow.age, flow.source, flow.dest, flow.share) for flow in flows(graph)]
        found = sorted((one for one in found if one[0] <= self.ages[-2]), key=lambda one: -one[0])
        rows = [
            (np.searchsorted(self.ages, age) - 1, *map(self.names.index, map(str, demes)))
            for age, *demes, _ in found
        ]
        return np.array(rows, np.int64), np.array([one[-1] for one in found], float)

    def step_at(self, age: float) -> int:
        return max(0, int(np.searchsorted(self.ages, age, "right")) - 1)

    def on_lines_of(self, populations: Iterable[str]) -> Flags:
        demes = {deme for name in populations for deme in lineage(self.history.graph, name)}
        return np.array([name in demes for name in self.names])


@attrs.frozen(eq=False)
class ConditionedSampler:
    timeline: Timeline
    episode: Episode

    def __call__(self, rng: np.random.Generator, scenario: Scenario | None = None) -> Trajectory:
        timeline, episode, history = self.timeline, self.episode, self.timeline.history
        onset = history.pulse.age - episode.wait
        favoured_time = np.diff(np.clip(timeline.ages, onset - episode.duration, onset))
        selected = timeline.on_lines_of(episode.populations)
        spared = timeline.on_lines_of(set(history.admixed) - set(episode.populations))
        last_step = timeline.step_at(onset - episode.duration) if episode.duration else -1
        required = selected & (timeline.draws[last_step] > 0) & (timeline.initial == 0)
        frequencies = np.zeros(timeline.draws.shape)
        frequencies[-1] = timeline.initial
        arguments = (
            (frequencies, timeline.draws, *timeline.transfers),
            (episode.s, favoured_time, selected | ~spared),
            (last_step, required, episode.min_frequency),
        )
        watched = self._latest_samples()
        for _ in range(_MOST_TRIES):
            if _forward(rng, *arguments) and frequencies[watched].max() > episode.min_frequency:
                by_deme = dict(zip(timeline.names, frequencies.T, strict=True))
                return Trajectory(ages=timeline.ages, frequencies=by_deme, single_origin=False)
        raise Unusable(
            f"In {_MOST_TRIES:,} simulations of this graph, the introgressed allele never survived "
            f"to pass a frequency of {episode.min_frequency:g}. Lower min_frequency, or check the "
            "pulse's proportion and the population sizes."
        )

    def _latest_samples(self) -> tuple[list[int], list[int]]:
        """Steps and demes. A neutral allele may be found in any sample."""
        timeline, ages = self.timeline, self.timeline.history.ages
        names = self.episode.populations
        latest = min(ages[name] for name in names)
        watched = [name for name in names if ages[name] == latest or not self.episode.duration]
        steps = [timeline.step_at(ages[name]) for name in watched]
        return steps, [timeline.names.index(name) for name in watched]


@kernel
def _forward(
    rng: np.random.Generator,
    graph: tuple[Floats, Indices, Indices, Floats],
    selection: tuple[float, Floats, Flags],
    condition: tuple[int, Flags, float],
) -> bool:
    """Fills in the frequencies from their last row. Gives up if the sweep fails its condition."""
    frequencies, draws, transfers, shares = graph
    s, favoured_time, favoured = selection
    last_step, required, min_frequency = condition
    current, transfer = frequencies[-1].copy(), 0
    for step in range(len(frequencies) - 2, -1, -1):
        while transfer < len(shares) and transfers[transfer, 0] == step:
            source, dest, share = transfers[transfer, 1], transfers[transfer, 2], shares[transfer]
            current[dest] = (1 - share) * current[dest] + share * current[source]
            transfer += 1
        lowest, highest = 1.0, 0.0
        for deme in range(len(current)):
            p = current[deme] if draws[step, deme] else 0.0
            if 0 < p < 1:
                advantage = 1.0
                if favoured[deme] and favoured_time[step]:
                    advantage = (1 + s / (1 + s * p)) ** favoured_time[step]
                p = wright_fisher_step(p, advantage, draws[step, deme], rng)
            current[deme] = frequencies[step, deme] = p
            if required[deme]:
                lowest, highest = min(lowest, p), max(highest, p)
        if step == last_step and (lowest == 0 or highest <= min_frequency):
            return False
    return True
