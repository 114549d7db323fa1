"""Reasons to doubt a fit, or the settings that it was given."""

from __future__ import annotations

import math

import numpy as np

from shic.null_model.anchor import Anchored
from shic.null_model.options import FitOptions
from shic.null_model.tuning import Tuned
from shic.null_model.window import Scale, WindowChooser
from shic.scenarios.imperfections import Imperfections
from shic.utils.runtime import Runtime

_USUAL_REPLICATES = 6000
_LONG_HOURS = 1
_MANY_MISPOLARISED = 0.1
_FLAT_DECAY = 0.85
_SPECTRUM_MISFIT = 0.12
_NOTABLE_FACTORS = {"mutation": 1.5, "recombination": 2.0}
_EVIDENCE = {"mutation": "diversity", "recombination": "decay of LD"}


def warn_of_settings(options: FitOptions, anchored: Anchored, runtime: Runtime) -> None:
    fitted = anchored.fitted
    if (given := options.mutation_rate) is not None:
        _check_rate("mutation", given, fitted.mutation, fitted.mutation_error, runtime)
    if (given := options.recombination_rate) is not None:
        error = fitted.recombination_error
        _check_rate("recombination", given, fitted.recombination, error, runtime)
    if not anchored.natural_units and (options.selection_coefficient or options.fixation_time):
        runtime.warn(
            "nominal_size",
            f"Nothing gives the population's size, so the priors on selection are read as for one "
            f"of {anchored.size:,.0f}. Give --mutation-rate or --demography.",
        )


def _check_rate(name: str, given: float, fitted: float, error: float, runtime: Runtime) -> None:
    tolerance = _NOTABLE_FACTORS[name] * math.exp(error)
    if not fitted / tolerance < given < fitted * tolerance:
        runtime.warn(
            f"{name}_rate_mismatch",
            f"The {name} rate {given:.2g} is used as given, but the data's {_EVIDENCE[name]} "
            f"suggests {fitted:.2g}, so p-values may be wrong. Leave out --{name}-rate to "
            "have it fitted.",
        )


def warn_of_polarity(imperfections: Imperfections, runtime: Runtime) -> None:
    if imperfections.mispolarised > _MANY_MISPOLARISED:
        runtime.warn(
            "mispolarised",
            "High-frequency derived alleles are as common as if "
            f"{imperfections.mispolarised:.0%} of ancestral alleles were wrong. That is simulated. "
            "Check their source, or give --folded.",
        )


def warn_of_slowness(
    options: FitOptions, chooser: WindowChooser, window: int, scale: Scale, runtime: Runtime
) -> None:
    hours = scale.seconds(window, chooser.assembly.samples) * _USUAL_REPLICATES / 3600
    if hours > _LONG_HOURS:
        advice = chooser.advice(scale) if options.window else "More --jobs will shorten it."
        runtime.warn(
            "slow_training",
            f"With ρ = {scale.rho * window:,.0f} and θ = {scale.theta * window:,.0f} in a window, "
            f"{_USUAL_REPLICATES:,} simulations take about {hours:,.0f} core-hour(s). {advice}",
        )


def warn_of_background(options: FitOptions, tuned: Tuned, runtime: Runtime) -> None:
    sampler, decay = tuned.sampler, tuned.real.decay()
    decay = decay[~np.isnan(decay)]
    if len(decay) >= 4 and decay[-1] > _FLAT_DECAY * decay[:3].mean():
        runtime.warn(
            "little_recombination",
            "LD hardly decays along a window, as in a clonal organism or an organelle. A sweep "
            "would affect all of it alike, and cannot be placed.",
        )
    if sampler.is_short and options.demography is None:
        windows = sampler.assembly.bases / sampler.window
        runtime.warn(
            "short_background",
            f"The neutral background was fitted to only {windows:.1f} windows' length of sequence. "
            "It is uncertain, and a sweep is part of it. Scan more of the genome if you can.",
        )
    if not sampler.is_short and tuned.spectrum_misfit > _SPECTRUM_MISFIT:
        cause = (
            "Leave out --demography to have a history fitted."
            if options.demography is not None
            else "Population structure, relatives and calling errors can do this."
        )
        runtime.warn(
            "spectrum_misfit",
            f"The simulated frequency spectrum differs from the data's in "
            f"{tuned.spectrum_misfit:.0%} of SNPs, so p-values may be wrong. {cause}",
        )
