"""A fit in numbers for `summary.json`, and in words for the user."""

from __future__ import annotations

import math
from typing import Any

from shic.null_model.anchor import Anchored
from shic.null_model.first_look import FirstLook
from shic.null_model.options import FitOptions
from shic.null_model.tuning import Tuned
from shic.null_model.window import Scale
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.priors import Priors


def observed_facts(look: FirstLook) -> dict[str, Any]:
    return {
        "snps_surveyed": sum(map(len, look.windows)),
        "diversity": look.differences,
        "f_is": look.inbreeding.estimate,
    }


def fitted_facts(tuned: Tuned, anchored: Anchored, scale: Scale) -> dict[str, Any]:
    window = tuned.sampler.window
    return {
        "window": window,
        "theta": scale.theta * window,
        "rho": scale.rho * window,
        "natural_units": anchored.natural_units,
        "reference_size": anchored.size,
        "spectrum_misfit": tuned.spectrum_misfit,
        "migrant_share": _migrant_share(tuned),
        "references": tuned.match.family.fitted_neighbours(tuned.match.mean),
    }


def _migrant_share(tuned: Tuned) -> float:
    """Of the sample's ancestry, that came from the unsampled population."""
    flow = tuned.match.family.gene_flow(tuned.match.mean)
    return 1 - math.prod(1 - float(share) for share in flow.shares) if flow else 0.0


def describe(
    options: FitOptions,
    priors: Priors,
    imperfections: Imperfections,
    tuned: Tuned,
    anchored: Anchored,
    scale: Scale,
) -> list[str]:
    window, rates, size = priors.window, anchored.rates, anchored.size
    strength, age = priors.selection_coefficient, priors.fixation_time
    history = (
        f"Fitted {len(priors.demography)} histories to the spectrum, LD and haplotypes."
        if options.demography is None
        else f"Using the demography '{options.demography.name}'."
    )
    notes = [
        f"{history} A window of {window:,} bases has θ = {scale.theta * window:,.0f} and "
        f"ρ = {scale.rho * window:,.0f}."
    ]
    if anchored.natural_units:
        notes.append(
            f"With a long-term size of {size:,.0f}, the mutation rate is {rates.mutation:.2g} and "
            f"the recombination rate {rates.recombination:.2g}. Sweeps have s from "
            f"{strength.low:.2g} to {strength.high:.2g}, and ended up to {age.high:,.0f} "
            "generations ago."
        )
    else:
        notes.append(
            f"Sweeps have 2Ns from {2 * size * strength.low:,.0f} to "
            f"{2 * size * strength.high:,.0f}, and ended up to {age.high / (2 * size):.2g} × 2N "
            "generations ago. Give --mutation-rate for natural units."
        )
    if migrants := _migrant_share(tuned):
        notes.append(f"In the best history, {migrants:.0%} of ancestry came by gene flow.")
    mutation = math.hypot(imperfections.mutation_variation, rates.mutation_between)
    recombination = math.hypot(imperfections.recombination_variation, rates.recombination_between)
    notes.append(
        f"Simulated rates vary along the genome: the standard deviation of the log rate is "
        f"{mutation:.2f} for mutation and {recombination:.2f} for recombination, beyond any map. "
        f"{imperfections.allele_errors:.2%} of simulated alleles are miscalled."
    )
    if imperfections.background_selection:
        notes.append(
            "Simulated windows have random valleys, as from background selection. One takes up to "
            f"{-math.expm1(-imperfections.background_selection):.0%} of diversity."
        )
    if imperfections.mispolarised:
        notes.append(
            f"{imperfections.mispolarised:.1%} of simulated SNPs get the wrong ancestral allele."
        )
    return notes
