"""Several populations, each scanned on the same grid."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

import attrs

from shic.commands.comparison_results import Compared, PopulationScan
from shic.commands.population_runtime import PopulationRuntime, UnheardRuntime
from shic.commands.scan_models import TrainingPlan, ploidy_groups
from shic.commands.scan_options import ScanOptions
from shic.commands.scan_steps import Scanner
from shic.files import Genome
from shic.files.options import Pool
from shic.null_model.start import first_tuner
from shic.null_model.window_estimate import WindowEstimate, common_window, estimate_window
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime

Outcome = TypeVar("Outcome")


@attrs.define(eq=False)
class _Population:
    genome: Genome
    options: ScanOptions
    runtime: Runtime
    failure: str | None = None


def scan_populations(
    scanner: Scanner, genomes: Sequence[Genome], options: ScanOptions, runtime: Runtime
) -> Compared:
    """Each step is taken for all before the next, so that most faults show before any training."""
    populations = {
        one.population: _Population(
            one, _own_options(options, one), PopulationRuntime(runtime, one.population)
        )
        for one in genomes
    }

    def prepare(one: _Population) -> None:
        one.genome = scanner.prepared(one.genome, one.options, one.runtime)

    def scan(one: _Population) -> PopulationScan:
        return PopulationScan(scanner.scan(one.genome, one.options, one.runtime), one.runtime)

    _for_each(populations, prepare)
    plan = scanner.basis
    if isinstance(plan, TrainingPlan) and plan.priors is None and not options.fitting.window:
        _choose_window(populations, plan, runtime)
    scans = _for_each(populations, scan)
    failures = {name: one.failure for name, one in populations.items() if one.failure}
    return Compared(scans=scans, failures=failures, options=options, genes=scanner.genes)


def _for_each(
    populations: dict[str, _Population], step: Callable[[_Population], Outcome]
) -> dict[str, Outcome]:
    """A population that fails is left out from then on, and the others go on."""
    outcomes = {}
    going = {name: one for name, one in populations.items() if one.failure is None}
    for place, (name, one) in enumerate(going.items(), start=1):
        try:
            outcomes[name] = step(one)
        except ShicError as error:
            one.failure = str(error)
            if not outcomes and place == len(going):
                raise _none_scanned(populations) from error
            one.runtime.warn("population_not_scanned", f"Not scanned. {error}")
    return outcomes


def _none_scanned(populations: dict[str, _Population]) -> ShicError:
    by_cause: dict[str | None, list[str]] = {}
    for name, one in populations.items():
        by_cause.setdefault(one.failure, []).append(name)
    causes = (f"{' and '.join(names)}: {cause}" for cause, names in by_cause.items())
    return ShicError(f"No population could be scanned. {' '.join(causes)}")


def _own_options(options: ScanOptions, genome: Genome) -> ScanOptions:
    """As if it were scanned alone. A population that is the others' reference is not its own."""
    reading, fitting, name = options.reading, options.fitting, Pool(genome.population)
    if name in reading.reference and len(fitting.reference_deme) == len(reading.reference):
        demes = dict(zip(reading.reference, fitting.reference_deme, strict=True))
        own = demes.pop(name)
        fitting = attrs.evolve(fitting, deme=own, reference_deme=tuple(demes.values()))
    references = tuple(map(Pool, genome.references))
    reading = attrs.evolve(reading, population=(name,), reference=references)
    return attrs.evolve(options, reading=reading, fitting=fitting)


def _choose_window(
    populations: dict[str, _Population], plan: TrainingPlan, runtime: Runtime
) -> None:
    def estimate(one: _Population) -> WindowEstimate:
        tuner = first_tuner(
            one.genome,
            ploidy_groups(one.genome)[0],
            one.options.fitting,
            plan.method,
            plan.simulator,
            UnheardRuntime(runtime.options),
        )
        return estimate_window(tuner)

    estimates = _for_each(populations, estimate)
    window = common_window(list(estimates.values()))
    own = ", ".join(f"{one.window:,} for {name}" for name, one in estimates.items())
    runtime.tell(
        f"All populations get a window of {window:,} bases. Their own would be about {own}."
    )
    for one in populations.values():
        fitting = attrs.evolve(one.options.fitting, window=window)
        one.options = attrs.evolve(one.options, fitting=fitting)
