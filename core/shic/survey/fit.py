"""Simulations that match a genome."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from shic.base.page import ReportSection
from shic.base.runtime import Runtime
from shic.components.kinds import Simulator
from shic.data.demography import Demography
from shic.data.distributions import Fixed
from shic.data.imperfections import Imperfections
from shic.data.priors import Priors
from shic.survey.options import FitOptions


@attrs.frozen(kw_only=True, eq=False)
class Fit:
    priors: Priors
    imperfections: Imperfections
    natural_units: bool
    reference_size: float
    sections: list[ReportSection]
    facts: dict[str, Any]


def fit_simulations(
    genome: Any,
    contigs: Sequence[Any],
    options: FitOptions,
    simulator: Simulator,
    runtime: Runtime,
    missing_flanks: bool,
) -> Fit:
    """A constant size, or the given demography, at the longest contig's diversity."""
    contig = max(contigs, key=lambda one: one.snps)
    data = contig.genotypes(contig.start, min(contig.end, contig.start + 10**7)).segregating()
    counts, totals = data.allele_counts(), data.called_counts()
    differences = np.sum(2 * counts * (totals - counts) / (totals * (totals - 1)))
    diversity = float(differences / data.accessible_counts((data.start, data.end))[0])
    window = options.window or options.subwindows * 100_000
    priors = Priors(
        window=window,
        subwindows=options.subwindows,
        chromosomes=data.chromosomes,
        demography=(options.demography or Demography.from_setting("equilibrium"),),
        deme=options.deme,
        mutation_rate=Fixed(options.mutation_rate or diversity / 40_000),
        recombination_rate=Fixed(options.recombination_rate or 1e-8),
    )
    imperfections = Imperfections(
        ploidies=tuple(data.samples.ploidies.tolist()),
        phased=data.samples.phased,
        polarised=genome.polarised,
        missing_rate=float(1 - totals.mean() / data.chromosomes),
        longest_gap=window // 2 if genome.has_mask else 100 * (data.end - data.start) // len(data),
    )
    return Fit(
        priors=priors,
        imperfections=imperfections,
        natural_units=options.demography is not None,
        reference_size=10_000,
        sections=[],
        facts={"diversity": diversity},
    )
