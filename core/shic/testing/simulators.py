"""The kit for simulators."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import attrs
import numpy as np

from shic.data.genetic_map import GeneticMap
from shic.data.genotypes import Genotypes, pack_bits
from shic.plugins.defaults import DEFAULTS
from shic.plugins.kinds import Simulator
from shic.plugins.registry import Registry
from shic.scenarios.demography import Demography
from shic.scenarios.scenario import SampleSet, Scenario, Sweep, Trajectory, TrajectorySelection
from shic.testing.rules import as_on_worker, case, require

_SIZE, _LENGTH, _RATE = 1000, 100_000, 1e-7
_THETA = 4 * _SIZE * _RATE * _LENGTH
_LARGEST_SEED = 2**31 - 1
_STANDARD_ERRORS = 4.5


@attrs.frozen(eq=False)
class _Trial:
    label: str
    scenario: Scenario
    low: float
    high: float
    """Bounds on expected diversity, as shares of θ."""
    replicates: int = 20


def default_simulator(registry: Registry) -> Simulator:
    return registry.get(Simulator, DEFAULTS["simulator"])


def check_simulator(simulator: Simulator, registry: Registry) -> None:
    """It may refuse any scenario, but must honour those that it accepts."""
    objections = []
    for trial in _trials():
        with case(trial.label):
            objection = simulator.call(simulator.objection, trial.scenario)
            require(
                objection is None or (isinstance(objection, str) and objection),
                f"`objection` must give None or a reason, not {objection!r}.",
            )
            if objection is None:
                _check_trial(simulator, trial)
        objections.append(objection)
    require(None in objections, f"it refuses even the simplest scenario: {objections[0]}")


def check_genotypes(genotypes: Genotypes, scenario: Scenario) -> None:
    require(isinstance(genotypes, Genotypes), f"it must give Genotypes, not {genotypes!r:.80}.")
    span = (genotypes.start, genotypes.end, genotypes.chromosomes)
    asked = (0, scenario.length, scenario.chromosomes)
    require(span == asked, f"its (start, end, chromosomes) are {span}, not {asked}.")
    positions = genotypes.positions
    require(
        positions.dtype == np.int64
        and (np.diff(positions, prepend=0, append=scenario.length - 1) >= 0).all(),
        "its positions must be sorted 64-bit integers, from 0 to below the length.",
    )
    require(
        genotypes.polarised and genotypes.samples.phased and genotypes.called is None,
        "its genotypes must be phased, polarised and complete.",
    )
    require(
        len(genotypes.alleles) == len(positions)
        and np.array_equal(pack_bits(genotypes.matrix()), genotypes.alleles),
        "its alleles are not packed as `pack_bits` packs them, with a row for each position.",
    )


def _check_trial(simulator: Simulator, trial: _Trial) -> None:
    scenario = trial.scenario
    seeds = [_LARGEST_SEED, *range(1, trial.replicates)]
    replicates = [simulator.call(simulator.simulate, scenario, seed) for seed in seeds]
    for genotypes in replicates:
        check_genotypes(genotypes, scenario)
    copy, copied_scenario = as_on_worker((simulator, scenario))
    again = copy.call(copy.simulate, copied_scenario, seeds[0])
    require(_content(again) == _content(replicates[0]), "one seed gives two results.")
    require(len(set(map(_content, replicates))) > 1, "every seed gives the same result.")
    shares = np.array([_diversity(genotypes) / _THETA for genotypes in replicates])
    slack = _STANDARD_ERRORS * shares.std(ddof=1) / math.sqrt(len(shares))
    expected = f"{trial.high:.2f}" if trial.low == trial.high else f"at most {trial.high:.2f}"
    require(
        trial.low - slack <= shares.mean() <= trial.high + slack,
        f"mean diversity is {shares.mean():.2f} of 4NμL, and should be {expected}. Check the "
        "units, or refuse such a scenario in `objection`.",
    )


def _content(genotypes: Genotypes) -> tuple[bytes, bytes]:
    return genotypes.positions.tobytes(), genotypes.alleles.tobytes()


def _diversity(genotypes: Genotypes) -> float:
    counts, total = genotypes.allele_counts(), genotypes.chromosomes
    return float((counts * (total - counts)).sum() / math.comb(total, 2))


def _scenario(*demes: Mapping[str, object], chromosomes: int = 20) -> Scenario:
    defaults = {"epoch": {"start_size": _SIZE}}
    graph = {"time_units": "generations", "defaults": defaults, "demes": list(demes)}
    return Scenario(
        length=_LENGTH,
        demography=Demography.from_setting(graph).graph,
        samples=(SampleSet("A", chromosomes),),
        mutation_rate=_RATE,
        recombination=GeneticMap.uniform(_RATE, _LENGTH),
    )


def _trials() -> Iterator[_Trial]:
    neutral = _scenario({"name": "A"})
    unbroken = attrs.evolve(neutral, recombination=GeneticMap.uniform(0, _LENGTH))
    yield _Trial("without recombination", unbroken, 1, 1, replicates=100)
    yield _Trial("on a neutral scenario", neutral, 1, 1)
    yield _Trial("on 70 chromosomes", _scenario({"name": "A"}, chromosomes=70), 1, 1)
    hotspot = GeneticMap(np.array([0.0, 30_000, 40_000, _LENGTH]), np.array([0, 0.001, 0.01, 0.02]))
    yield _Trial("on a genetic map", attrs.evolve(neutral, recombination=hotspot), 1, 1)
    # A pair escapes N generations with probability e^-½, and then has a fifth as long to go.
    epochs = [{"start_size": _SIZE / 5, "end_time": _SIZE}, {"start_size": _SIZE}]
    share = 1 - 0.8 * math.exp(-0.5)
    yield _Trial("on a change of size", _scenario({"name": "A", "epochs": epochs}), share, share)
    yield _split_trial()
    yield from _selection_trials(neutral)


def _split_trial() -> _Trial:
    """Of the 190 pairs, the 100 between demes wait 4N generations more."""
    ancestor = {"name": "X", "epochs": [{"end_time": 4 * _SIZE}]}
    split = _scenario(ancestor, *({"name": name, "ancestors": ["X"]} for name in "AB"))
    both = attrs.evolve(split, samples=(SampleSet("A", 10), SampleSet("B", 10)))
    share = (90 + 100 * 3) / 190
    return _Trial("on two demes", both, share, share)


def _selection_trials(neutral: Scenario) -> Iterator[_Trial]:
    """With so little recombination, each of these removes most of the window's diversity."""
    tight = attrs.evolve(neutral, recombination=GeneticMap.uniform(_RATE / 10, _LENGTH))
    hard = Sweep(position=_LENGTH / 2, s=0.1)
    selections: dict[str, Sweep | TrajectorySelection] = {
        "on a hard sweep": hard,
        "on a soft sweep": attrs.evolve(hard, start_frequency=0.01),
        "on a partial sweep": attrs.evolve(hard, final_frequency=0.9),
        "on a trajectory": TrajectorySelection(position=hard.position, sampler=_quick_rise),
    }
    for label, selection in selections.items():
        yield _Trial(label, tight.with_selection(selection), 0, 0.3)


def _quick_rise(rng: np.random.Generator, scenario: Scenario) -> Trajectory:
    frequencies = {"A": np.array([0.99, 0.5, 0.01])}
    return Trajectory(ages=np.array([0.0, 20, 40, 60]), frequencies=frequencies)
