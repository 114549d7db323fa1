"""Simulations in ms format, from discoal's command line."""

from __future__ import annotations

import math
import secrets
import sys
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TextIO

import attrs

from shic.commands.common import CommonOptions
from shic.commands.discoal_flags import DiscoalCommand, parse_command
from shic.plugins.choice import Choice
from shic.plugins.defaults import DEFAULTS
from shic.plugins.kinds import Simulator
from shic.plugins.registry import Registry
from shic.utils.errors import ShicError
from shic.utils.options import option, parse_options
from shic.utils.runtime import Runtime, seeded_generator

if TYPE_CHECKING:
    from shic.data.genotypes import Genotypes

_SEEDS = 2**31
_BATCH_SECONDS = 0.2
_WORKER_START_SECONDS = 1.5
_LONG_RUN_SECONDS = 1800


@attrs.frozen(kw_only=True)
class MsOptions(CommonOptions):
    seed: int | None = option(  # type: ignore[assignment]
        None, help="Random seed, in place of -d. [default: a new one for each run]", at_least=0
    )
    simulator: Choice = option(
        Choice(DEFAULTS["simulator"]), help=f"The simulator. [default: {DEFAULTS['simulator']}]"
    )


def ms(arguments: str | Sequence[object], output: TextIO | None = None, **options: Any) -> None:
    """Write replicates in ms format to `output`, or else to standard output.

    `arguments` are discoal's, such as "100 10 110000 -t 50 -r 40 -ws 0 -a 500". The second line
    of the output gives the seeds with which `-d` repeats the run.
    """
    from shic.files.ms import haplotypes_text, ms_header

    words = arguments.split() if isinstance(arguments, str) else [str(word) for word in arguments]
    command, settings = parse_command(words), parse_options(options, MsOptions)
    command = attrs.evolve(command, seeds=_seeds(command, settings.seed))
    registry = Registry(settings.plugin)
    simulator = registry.get(Simulator, settings.simulator)
    registry.require_support(simulator, command.draw(seeded_generator(*command.seeds, 0)))
    stream = output or sys.stdout
    is_brief = command.replicates * _rough_seconds(command) < 2 * _WORKER_START_SECONDS
    settings = attrs.evolve(
        settings,
        seed=command.seeds[0],
        jobs=settings.jobs or (1 if is_brief else None),
        # A progress bar would overwrite the replicates on a terminal.
        quiet=settings.quiet or stream.isatty(),
    )
    with Runtime(settings) as runtime:
        if command.unused_flags:
            flags = ", ".join(command.unused_flags)
            runtime.warn("no_sweep", f"Without -ws there is no sweep, so {flags} will not be used.")
        _warn_if_long(command, runtime)
        # Readers of ms format take the first line's second and third words as the counts.
        counts = ["shic-ms", str(command.chromosomes), str(command.replicates)]
        stream.write(ms_header(" ".join([*counts, *words[2:]]), command.seeds))
        size = max(1, int(_BATCH_SECONDS / _rough_seconds(command)))
        simulate = partial(_replicates, simulator, command, size)
        for batch in runtime.map(simulate, range(0, command.replicates, size), "Simulating"):
            stream.writelines(opening + haplotypes_text(one) for opening, one in batch)
        stream.flush()


def _seeds(command: DiscoalCommand, seed: int | None) -> tuple[int, ...]:
    if command.seeds and seed is not None:
        raise ShicError("-d and --seed both set the seed. Give one of them.")
    # Pipelines start many runs with no seed, and count on their being different.
    return command.seeds or (secrets.randbelow(_SEEDS) if seed is None else seed, 0)


def _rough_seconds(command: DiscoalCommand) -> float:
    """For a replicate. Its text is overrated, which keeps a batch of large ones within memory."""
    theta, rho = command.priors["t"].high, command.priors["r"].high
    fixed = 1e-3 if command.sweep_flag else 2e-4
    return fixed + 3e-6 * rho + 1e-9 * rho**2 + 3e-8 * command.chromosomes * theta


def _warn_if_long(command: DiscoalCommand, runtime: Runtime) -> None:
    seconds = command.replicates * _rough_seconds(command)
    if seconds > _LONG_RUN_SECONDS:
        theta = (command.priors["t"].low + command.priors["t"].high) / 2
        snps = theta * (0.58 + math.log(command.chromosomes))
        gigabytes = command.replicates * snps * (command.chromosomes + 12) / 1e9
        runtime.warn(
            "long_run",
            f"This may take about {seconds / 3600:,.1f} hours of processor time, shared among the "
            f"workers, and write about {gigabytes:,.1f} GB. Ctrl-C stops it.",
        )


def _replicates(
    simulator: Simulator, command: DiscoalCommand, size: int, first: int
) -> list[tuple[str, Genotypes]]:
    """The haplotypes stay packed, since sending their text takes longer than making it."""
    from shic.files.ms import positions_text

    replicates = []
    for number in range(first, min(first + size, command.replicates)):
        rng = seeded_generator(*command.seeds, number)
        scenario = command.draw(rng)
        if objection := simulator.objection_to(scenario):
            raise ShicError(f"Replicate {number + 1} cannot be simulated: {objection}.")
        genotypes = simulator.call(simulator.simulate, scenario, int(rng.integers(_SEEDS)))
        replicates.append((positions_text(genotypes, rng), genotypes))
    return replicates
