"""The neutral coancestry: from a ready table, or from the genotypes of neutral regions."""

from __future__ import annotations

from functools import reduce
from pathlib import Path

from shic import Genotypes, Runtime, ShicError, seeded_generator
from shic_introgression.arrays import Floats
from shic_introgression.formulas import Formulas, named_formulas
from shic_introgression.model.history import History
from shic_introgression.options import TimingOptions
from shic_introgression.reading.population_tables import read_coancestry
from shic_introgression.sites.cohort import Cohort
from shic_introgression.sites.differences import Differences

_FEW_NEUTRAL_SITES = 5000


def ready_coancestry(
    path: Path, history: History, options: TimingOptions, runtime: Runtime
) -> tuple[Floats, Formulas]:
    """With the formulas for the filter that its sites passed, which the region must pass too."""
    neutral, stated = read_coancestry(path, history.populations)
    if stated and options.site_filter not in (None, stated):
        raise ShicError(
            f"{path} was made with the site filter '{stated}', and the region must pass the same "
            "one. Leave out site_filter, or give neutral regions instead."
        )
    if not stated and not options.site_filter:
        runtime.tell(f"{path.name} names no site filter, so it is taken to be the paper's.")
    return neutral, named_formulas(options.formulas, stated or options.site_filter or "published")


def estimate_coancestry(
    windows: list[Genotypes], history: History, formulas: Formulas, runtime: Runtime
) -> Floats:
    rng = seeded_generator(runtime.seed, "neutral filter")

    def differences(genotypes: Genotypes) -> Differences:
        cohort = Cohort(genotypes, history)
        used = cohort.passing(formulas.site_filter, rng)
        return Differences.of(cohort.tallies.counts[used], cohort.tallies.sizes[used])

    total = reduce(Differences.__add__, map(differences, windows))
    if not total.sites:
        raise ShicError(
            "No SNP in the neutral regions passes the filter, with calls in the source and the "
            "outgroup. Check their contigs and coordinates, or name their file as neutral_input."
        )
    matrix = total.coancestry(history)
    runtime.tell(f"Neutral coancestry comes from {total.sites:,} sites.")
    if total.sites < _FEW_NEUTRAL_SITES:
        runtime.warn(
            "few_neutral_sites",
            f"Only {total.sites:,} neutral sites pass the filter. The tests do not allow for error "
            f"in the neutral coancestry: give regions with at least {_FEW_NEUTRAL_SITES:,}.",
        )
    return matrix
