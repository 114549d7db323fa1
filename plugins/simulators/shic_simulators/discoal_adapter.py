"""Runs the user's own discoal, one replicate at a time."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from pathlib import Path

import attrs
import numpy as np

from shic import Genotypes, Scenario, ShicError, Sweep, TrajectorySelection
from shic.files import read_ms
from shic_simulators.checks import fault_in, has_uniform_map
from shic_simulators.cost import excessive_cost
from shic_simulators.history import ancestral_line, history_of
from shic_simulators.options import DiscoalOptions
from shic_simulators.samples import samples_of

_MOST_CHROMOSOMES = 65_535
_MOST_SITES = 100_000_000
_LARGEST_SEED = 2_147_483_398


def objection(scenario: Scenario, options: DiscoalOptions) -> str | None:
    return fault_in(scenario) or _unsupported(scenario) or _missing(options)


def simulate(scenario: Scenario, seed: int, options: DiscoalOptions) -> Genotypes:
    if missing := _missing(options):
        raise ShicError(f"Cannot simulate: {missing}.")
    command = [str(_program(options)), *arguments_for(scenario, seed), "-i", str(options.steps)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "discoal.ms")
        with path.open("wb") as output:
            run = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, check=False)
        written = path.read_bytes()
        if run.returncode or b"segsites:" not in written:
            raise _aborted(run.returncode, run.stderr or written)
        (genotypes,) = read_ms(path, scenario.length)
    return attrs.evolve(genotypes.segregating(), samples=samples_of(tuple(scenario.samples)))


def arguments_for(scenario: Scenario, seed: int) -> list[str]:
    """In discoal's units: rates by 4N for the region, α = 2Ns, and times in 4N generations."""
    history = history_of(scenario.demography)
    line = ancestral_line(scenario.demography, scenario.samples[0].deme)
    sizes = history.copies_along(line) / 2
    size = max(round(sizes[0]), 1)
    words = [scenario.chromosomes, 1, scenario.length, "-N", size]
    words += ["-t", 4 * size * scenario.mutation_rate * scenario.length]
    words += ["-r", 4 * size * scenario.recombination.total]
    words += ["-d", *np.random.default_rng(seed).integers(1, _LARGEST_SEED, 2)]
    for step in np.flatnonzero(np.diff(sizes)):
        words += ["-en", history.ends[step] / (4 * size), 0, sizes[step + 1] / size]
    if isinstance(scenario.selection, Sweep):
        words += _sweep_words(scenario.selection, size, scenario.length)
    return [str(word) for word in words]


def _sweep_words(sweep: Sweep, size: int, length: int) -> list[object]:
    words: list[object] = ["-a", 2 * size * sweep.s, "-x", sweep.position / length]
    if sweep.start_frequency:
        words += ["-f", sweep.start_frequency]
    if sweep.final_frequency < 1:
        words += ["-c", sweep.final_frequency]
    if sweep.recurrent_mutation_rate:
        words += ["-uA", 4 * size * sweep.recurrent_mutation_rate]
    # Last, because -c resets the kind of sweep.
    return [*words, "-ws" if sweep.s else "-wn", sweep.end_time / (4 * size)]


def _unsupported(scenario: Scenario) -> str | None:
    selection, graph = scenario.selection, scenario.demography
    if len(scenario.samples) > 1 or scenario.samples[0].age:
        return "it is run on one present-day sample only"
    history, line = history_of(graph), ancestral_line(graph, scenario.samples[0].deme)
    steps = np.arange(len(line))
    if history.migration[steps, line].any() or (history.ancestry[steps, line].max(1) < 1).any():
        return "it is run on one population only, without migration or admixture"
    if not has_uniform_map(scenario):
        return "it has no genetic maps"
    if isinstance(selection, TrajectorySelection):
        return "it cannot follow a given trajectory"
    if selection and not 0 <= selection.position <= scenario.length:
        return "the selected site must be inside the region"
    if selection and selection.demes and scenario.samples[0].deme not in selection.demes:
        return "selection must act in the sampled deme"
    if scenario.chromosomes > _MOST_CHROMOSOMES or scenario.length > _MOST_SITES:
        return f"it takes at most {_MOST_CHROMOSOMES:,} chromosomes and {_MOST_SITES:,} bases"
    return excessive_cost(scenario)


def _program(options: DiscoalOptions) -> str | None:
    return shutil.which(options.executable.absolute() if options.executable else "discoal")


def _missing(options: DiscoalOptions) -> str | None:
    if _program(options):
        return None
    where = f"at {options.executable}" if options.executable else "on the PATH"
    return (
        f"there is no discoal program {where}; build it, then put it on the PATH or give "
        "simulator: {name: discoal, executable: FILE}"
    )


def _aborted(status: int, output: bytes) -> ShicError:
    last_line = output.decode(errors="replace").strip().rpartition("\n")[2][:200]
    how = f"signal {-status}" if status < 0 else f"status {status}"
    return ShicError(
        f"discoal stopped with {how}: {last_line or 'it gave no reason'}. It has compiled-in "
        "limits, such as 40,000 SNPs: shorten the window, or use the simulator 'builtin'."
    )
