"""What the user is told about a fit."""

from __future__ import annotations

from typing import Any

import numpy as np

from shic.base.runtime import Runtime
from shic.data.imperfections import Imperfections
from shic.data.priors import Priors
from shic.survey.anchor import Anchored
from shic.survey.first_look import FirstLook
from shic.survey.options import FitOptions
from shic.survey.tuning import Tuned, Tuner
from shic.survey.window import Scale

_USUAL_REPLICATES = 30_000
_LONG_HOURS = 1
_FLAT_DECAY = 0.85
_SPECTRUM_MISFIT = 0.12
"""The share of SNPs that would have to change frequency class."""


def observed_facts(look: FirstLook) -> dict[str, Any]:
    return {
        "snps_surveyed": sum(map(len, look.windows)),
        "diversity": look.differences,
        "f_is": look.inbreeding.estimate,
    }


def fitted_facts(tuned: Tuned, anchored: Anchored, scale: Scale) -> dict[str, Any]:
    window = tuned.tiling.window
    return {
        "window": window,
        "theta": scale.theta * window,
        "rho": scale.rho * window,
        "natural_units": anchored.natural_units,
        "reference_size": anchored.size,
        "spectrum_misfit": _spectrum_misfit(tuned),
    }


def describe(
    options: FitOptions, priors: Priors, flaws: Imperfections, anchored: Anchored, scale: Scale
) -> list[str]:
    window, rates, size = priors.window, anchored.rates, anchored.size
    strength, age = priors.selection_coefficient, priors.fixation_time
    history = (
        f"Fitted {len(priors.demography)} size histories to the frequency spectrum."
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
    mutation, recombination = rates.mutation_variances.sum(), rates.recombination_variances.sum()
    if mutation or recombination:
        notes.append(
            "The genome varies more than constant rates explain, so simulated rates vary too: "
            f"the standard deviation of the log rate is {mutation**0.5:.2f} for mutation and "
            f"{recombination**0.5:.2f} for recombination."
        )
    if flaws.mispolarised:
        notes.append(f"{flaws.mispolarised:.1%} of simulated SNPs get the wrong ancestral allele.")
    return notes


def warn_of_doubts(
    tuner: Tuner, tuned: Tuned, anchored: Anchored, scale: Scale, runtime: Runtime
) -> None:
    options, window = tuner.anchor.options, tuned.tiling.window
    hours = scale.seconds(window, tuner.priors.chromosomes) * _USUAL_REPLICATES / 3600
    if hours > _LONG_HOURS:
        advice = tuner.chooser.advice(scale) if options.window else "More --jobs will shorten it."
        runtime.warn(
            "slow_training",
            f"With ρ = {scale.rho * window:,.0f} and θ = {scale.theta * window:,.0f} in a window, "
            f"{_USUAL_REPLICATES:,} simulations take about {hours:,.0f} core-hour(s). {advice}",
        )
    decay = tuned.pilot.real.decay()
    decay = decay[~np.isnan(decay)]
    if len(decay) >= 4 and decay[-1] > _FLAT_DECAY * decay[:3].mean():
        runtime.warn(
            "little_recombination",
            "LD hardly decays along a window, as in a clonal organism or an organelle. A sweep "
            "would affect all of it alike, and cannot be placed.",
        )
    windows = tuned.tiling.assembly.bases / window
    if tuned.tiling.is_short and options.demography is None:
        runtime.warn(
            "short_background",
            f"The neutral background was fitted to only {windows:.1f} windows' length of sequence. "
            "It is uncertain, and a sweep is part of it. Scan more of the genome if you can.",
        )
    if not tuned.tiling.is_short and _spectrum_misfit(tuned) > _SPECTRUM_MISFIT:
        cause = (
            "Leave out --demography to have a history fitted."
            if options.demography is not None
            else "Population structure, relatives and calling errors can do this."
        )
        runtime.warn(
            "spectrum_misfit",
            f"The simulated frequency spectrum differs from the data's in "
            f"{_spectrum_misfit(tuned):.0%} of SNPs, so p-values may be wrong. {cause}",
        )
    if not anchored.natural_units and (options.selection_coefficient or options.fixation_time):
        runtime.warn(
            "nominal_size",
            f"Nothing gives the population's size, so the priors on selection are read as for one "
            f"of {anchored.size:,.0f}. Give --mutation-rate or --demography.",
        )


def _spectrum_misfit(tuned: Tuned) -> float:
    real, simulated = tuned.pilot.real.spectrum, tuned.simulated.spectrum
    return float(np.abs(real / real.sum() - simulated / simulated.sum()).sum() / 2)
