"""discoal's command line, read as priors over scenarios.

Rates are scaled by 4N for the whole region, α is 2Ns, and times are in 4N generations.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import attrs

from shic.scenarios.distributions import Fixed, Prior, Uniform
from shic.scenarios.scenario import SampleSet, Scenario, Sweep
from shic.utils import limits
from shic.utils.errors import ShicError
from shic.utils.scalars import parse_float, parse_int

if TYPE_CHECKING:
    import demes
    import numpy as np

_FLAGS = {
    "-t": ("THETA", "4Nμ for the region"),
    "-r": ("RHO", "4Nr for the region"),
    "-d": ("SEED1 SEED2", "random seeds"),
    "-ws": ("TAU", "a sweep that ended TAU × 4N generations ago"),
    "-wn": ("TAU", "the same for a neutral fixation"),
    "-a": ("ALPHA", "2Ns"),
    "-x": ("SITE", "the selected site, from 0 to 1 (0.5)"),
    "-f": ("F0", "the frequency at which selection began"),
    "-c": ("FREQUENCY", "the final frequency of a partial sweep"),
    "-uA": ("RATE", "4Nμ for recurrent mutation to the selected allele"),
    "-en": ("TIME 0 SIZE", "from TIME back, the population has size SIZE × N"),
    "-N": ("N", "today's population size (1,000,000)"),
    "-i": ("STEPS", "accepted and unused: the time step adapts itself"),
    "-Pt": ("LOW HIGH", "a uniform prior on -t"),
    "-Pr": ("LOW HIGH", "on -r"),
    "-Pa": ("LOW HIGH", "on -a"),
    "-Pu": ("LOW HIGH", "on the TAU of -ws or -wn"),
    "-PuA": ("LOW HIGH", "on -uA"),
    "-Px": ("LOW HIGH", "on -x"),
    "-Pf": ("LOW HIGH", "on -f"),
    "-Pc": ("LOW HIGH", "on -c"),
    "-Pre": ("MEAN HIGH", "an exponential prior on -r; a draw above HIGH becomes HIGH"),
    "-Pe1": ("T1 T2 SIZE1 SIZE2", "uniform priors on the time and size of a change"),
    "-Pe2": ("T1 T2 SIZE1 SIZE2", "on a second"),
}
_SWEEP_DEFAULTS = {"a": 0.0, "x": 0.5, "f": 0.0, "c": 1.0, "uA": 0.0}
_FRACTIONS = ("x", "f", "c")
_LARGEST_VALUE = 1e15
_DEME = "population"
# Output positions are fractions, so few sites would only coarsen them.
_LEAST_LENGTH = 100_000


@attrs.frozen
class _ClampedExponential(Prior):
    """discoal does not draw again, so the bound has a mass of its own."""

    mean: float
    high: float
    low: float = 0.0

    def draw(self, rng: np.random.Generator) -> float:
        return min(-self.mean * math.log1p(-rng.random()), self.high)


@attrs.frozen(kw_only=True, eq=False)
class DiscoalCommand:
    chromosomes: int
    replicates: int
    length: int
    seeds: tuple[int, ...]
    size: float
    sweep_flag: str | None
    priors: dict[str, Prior]
    """By a flag's letters. 'u' is the sweep's time."""
    size_changes: tuple[tuple[Prior, Prior], ...]

    @property
    def unused_flags(self) -> list[str]:
        """Those that describe a sweep, if there is none."""
        given = [f"-{key}" for key in _SWEEP_DEFAULTS if key in self.priors]
        return [] if self.sweep_flag else given

    def draw(self, rng: np.random.Generator) -> Scenario:
        from shic.data.genetic_map import GeneticMap

        drawn = {key: prior.draw(rng) for key, prior in sorted(self.priors.items())}
        changes = tuple((time.draw(rng), size.draw(rng)) for time, size in self.size_changes)
        per_base = 1 / (4 * self.size * self.length)
        return Scenario(
            length=self.length,
            demography=_graph(self.size, changes),
            samples=(SampleSet(_DEME, self.chromosomes),),
            mutation_rate=drawn["t"] * per_base,
            recombination=GeneticMap.uniform(drawn["r"] * per_base, self.length),
            selection=self._sweep(_SWEEP_DEFAULTS | drawn) if self.sweep_flag else None,
        )

    def _sweep(self, drawn: dict[str, float]) -> Sweep:
        return Sweep(
            position=min(drawn["x"] * self.length, math.nextafter(self.length, 0)),
            s=drawn["a"] / (2 * self.size) if self.sweep_flag == "-ws" else 0.0,
            end_time=drawn["u"] * 4 * self.size,
            # Where the two priors overlap, a sweep that starts at its end is left neutral.
            start_frequency=min(drawn["f"], drawn["c"]) or None,
            final_frequency=drawn["c"],
            recurrent_mutation_rate=drawn["uA"] / (4 * self.size),
        )


def flags_help() -> str:
    return "\n".join(f"{f'{flag} {names}':<22}  {text}" for flag, (names, text) in _FLAGS.items())


def parse_command(words: Sequence[str]) -> DiscoalCommand:
    chromosomes, replicates, sites = _counts(words[:3])
    flags = list(_flags(words[3:]))
    last = dict(flags)
    sweeps = [flag for flag, _ in flags if flag in ("-ws", "-wn")]
    priors = _priors(flags)
    _check_together(priors, sweeps)
    (size,) = last.get("-N", [1e6])
    if size < 1:
        raise ShicError(f"-N {size:g} is too small. Give at least 1.")
    return DiscoalCommand(
        chromosomes=chromosomes,
        replicates=replicates,
        length=max(sites, _LEAST_LENGTH),
        seeds=tuple(map(int, last.get("-d", ()))),
        size=size,
        sweep_flag=sweeps[0] if sweeps else None,
        priors=priors,
        size_changes=tuple(_size_changes(flags)),
    )


def _check_together(priors: dict[str, Prior], sweeps: list[str]) -> None:
    if "t" not in priors:
        raise ShicError("θ is missing, so there would be no SNPs. Give -t THETA or -Pt LOW HIGH.")
    if len(sweeps) > 1:
        raise ShicError("A replicate can have one sweep only. Give -ws or -wn once.")
    if "u" in priors and not sweeps:
        raise ShicError("-Pu is a prior on a sweep's time, and there is no sweep. Add -ws 0.")
    if "f" in priors and "c" in priors and priors["f"].low >= priors["c"].high:
        raise ShicError("A partial sweep must end above its start. Make -c greater than -f.")


def _counts(words: Sequence[str]) -> list[int]:
    if len(words) < 3 or any(word.startswith("-") for word in words):
        raise ShicError("Begin with SAMPLES, REPLICATES and SITES, as in: 100 10 110000 -t 50.")
    counts = [parse_int(word) for word in words]
    bounds = {
        "SAMPLES": (2, limits.MAX_CHROMOSOMES),
        "REPLICATES": (1, limits.MAX_REPLICATES),
        "SITES": (1, limits.MAX_WINDOW),
    }
    for count, (name, (least, most)) in zip(counts, bounds.items(), strict=True):
        if not least <= count <= most:
            raise ShicError(f"{name} is {count:,}. Give from {least} to {most:,}.")
    return counts


def _flags(words: Sequence[str]) -> Iterator[tuple[str, list[float]]]:
    starts = [i for i, word in enumerate(words) if i == 0 or re.match(r"--?[A-Za-z]", word)]
    for start, end in zip(starts, [*starts[1:], len(words)], strict=False):
        flag, *given = words[start:end]
        if flag not in _FLAGS:
            raise ShicError(
                f"The flag {flag} is not supported. Remove it. These are: {' '.join(_FLAGS)}."
            )
        names = _FLAGS[flag][0]
        if len(given) != len(names.split()):
            raise ShicError(f"'{' '.join(words[start:end])}' is not of the form {flag} {names}.")
        try:
            values: list[float] = list(map(parse_int if flag == "-d" else parse_float, given))
        except ShicError as error:
            raise ShicError(f"{flag}: {error}") from error
        if min(values) < 0:
            raise ShicError(f"{flag} cannot be negative. Give {names} of 0 or more.")
        if max(values) > _LARGEST_VALUE and flag != "-d":
            raise ShicError(f"{flag} is too large. Give {names} of at most {_LARGEST_VALUE:g}.")
        yield flag, values


def _priors(flags: list[tuple[str, list[float]]]) -> dict[str, Prior]:
    """A prior overrides a fixed value, whichever comes first."""
    priors: dict[str, Prior] = {"r": Fixed(0.0)}
    for flag, values in sorted(flags, key=lambda given: given[0].startswith("-P")):
        key = {"-ws": "u", "-wn": "u", "-Pre": "r"}.get(flag, flag.lstrip("-P"))
        if key not in ("t", "r", "u", *_SWEEP_DEFAULTS):
            continue
        priors[key] = _prior(flag, values)
        if key in _FRACTIONS and (priors[key].high > 1 or (key == "c" and priors[key].high == 0)):
            raise ShicError(f"{flag} is out of range. Give a fraction between 0 and 1.")
    return priors


def _prior(flag: str, values: list[float]) -> Prior:
    try:
        if flag == "-Pre":
            return _ClampedExponential(*values)
        return Uniform(*values) if len(values) == 2 else Fixed(*values)
    except ShicError as error:
        raise ShicError(f"{flag}: {error}") from error


def _size_changes(flags: list[tuple[str, list[float]]]) -> Iterator[tuple[Prior, Prior]]:
    for flag, values in flags:
        if not flag.startswith(("-en", "-Pe")):
            continue
        if flag == "-en" and values[1] != 0:
            raise ShicError(f"-en names population {values[1]:g}, but there is only one. Give 0.")
        size = _prior(flag, values[2:])
        if size.low == 0:
            raise ShicError(f"{flag} gives a population size of 0. Give a larger one.")
        yield _prior(flag, values[:1] if flag == "-en" else values[:2]), size


@lru_cache(maxsize=1)
def _graph(size: float, changes: tuple[tuple[float, float], ...]) -> demes.Graph:
    import demes

    sizes = {0.0: size} | {time * 4 * size: ratio * size for time, ratio in changes}
    epochs = [{"end_time": age, "start_size": sizes[age]} for age in sorted(sizes, reverse=True)]
    return demes.Graph.fromdict(
        {"time_units": "generations", "demes": [{"name": _DEME, "epochs": epochs}]}
    )
