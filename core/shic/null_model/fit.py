"""Simulations that match a genome: its history, rates, window, and all that its data suffer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from shic.null_model import commentary, diagnostics
from shic.null_model.anchor import Anchored
from shic.null_model.family import with_demographies
from shic.null_model.first_look import FirstLook
from shic.null_model.matching import Match
from shic.null_model.options import FitOptions
from shic.null_model.sampler import WindowSampler
from shic.null_model.sections import fit_sections
from shic.null_model.selection import age_prior, strength_prior, with_sweeps_in_references
from shic.null_model.start import HISTORIES, first_tuner, sampled_history
from shic.null_model.tuning import Tuner
from shic.null_model.window import Scale, WindowChooser
from shic.plugins.kinds import Simulator
from shic.scenarios.demography import Demography
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.priors import Priors
from shic.training.method import Method
from shic.utils.page import ReportSection
from shic.utils.runtime import Runtime, seeded_generator

if TYPE_CHECKING:
    from shic.files import Contig, Genome

_NOMINAL_MARK, _SIZE_MARK = "nominal_size", "reference_size"
"""In a graph's metadata, so that a saved experiment still knows."""


@attrs.frozen(kw_only=True, eq=False)
class Fit:
    priors: Priors
    imperfections: Imperfections
    natural_units: bool
    """False if nothing anchors the scale, so that strength and age have scaled values only."""
    reference_size: float
    """The N of scaled units: the constant number of diploids with the same diversity."""
    min_accessible: float
    facts: dict[str, Any]
    sections: Callable[[], list[ReportSection]] = list


def fit_simulations(
    genome: Genome,
    contigs: Sequence[Contig],
    options: FitOptions,
    method: Method,
    simulator: Simulator,
    runtime: Runtime,
    priors: Priors | None = None,
) -> Fit:
    """Fit whatever `options` leave open to `contigs`, which share their samples.

    Given `priors`, only the imperfections are fitted.
    """
    tuner = first_tuner(genome, contigs, options, method, simulator, runtime, priors)
    if priors is None:
        return _with_tuning(tuner, options, runtime)
    diagnostics.warn_of_polarity(tuner.look.imperfections, runtime)
    return _with_priors(tuner.look, tuner.chooser, tuner.priors)


def _with_priors(look: FirstLook, chooser: WindowChooser, priors: Priors) -> Fit:
    metadata = priors.demography[0].graph.metadata
    size = metadata.get(_SIZE_MARK) or sampled_history(priors).pair_time / 2
    rng = np.random.default_rng(0)
    mutation, recombination = (
        float(np.median([prior.draw(rng) for _ in range(101)]))
        for prior in (priors.mutation_rate, priors.recombination_rate)
    )
    scale = Scale.of(
        size, mutation, recombination * look.imperfections.outcrossing, look.differences
    )
    return Fit(
        priors=priors,
        imperfections=_scanned_imperfections(look, chooser, chooser.check(priors.window, scale)),
        natural_units=not metadata.get(_NOMINAL_MARK),
        reference_size=size,
        min_accessible=chooser.assembly.min_accessible,
        facts=commentary.observed_facts(look),
    )


def _with_tuning(tuner: Tuner, options: FitOptions, runtime: Runtime) -> Fit:
    look, tuned = tuner.look, tuner.tune(runtime)
    anchored = tuner.anchor.apply(tuned.rates, tuner.size)
    scale = tuner.scale(anchored.rates, anchored.size)
    priors = attrs.evolve(tuner.priors, window=tuned.sampler.window)
    if options.demography is None:
        priors = with_demographies(priors, _fitted_demographies(tuned.match, anchored, runtime))
    strength = strength_prior(
        scale.rho * priors.subwindow_length,
        anchored.rates.recombination_error,
        anchored.size,
        tuned.sampler.is_short,
    )
    priors = attrs.evolve(
        priors,
        selection_coefficient=options.selection_coefficient or strength,
        fixation_time=options.fixation_time or age_prior(sampled_history(priors)),
    )
    priors = with_sweeps_in_references(priors, options.selection_coefficient is None)
    imperfections = _scanned_imperfections(look, tuner.chooser, tuned.sampler)
    priors, imperfections = anchored.rates.applied(priors, imperfections)
    # The fit sets deep valleys aside with the sweeps, so it cannot rule them out.
    depth = tuned.match.family.imperfections.background_selection
    imperfections = attrs.evolve(imperfections, background_selection=depth)
    notes = commentary.describe(options, priors, imperfections, tuned, anchored, scale)
    for note in notes:
        runtime.tell(note)
    diagnostics.warn_of_polarity(imperfections, runtime)
    diagnostics.warn_of_settings(options, anchored, runtime)
    diagnostics.warn_of_slowness(options, tuner.chooser, priors.window, scale, runtime)
    diagnostics.warn_of_background(options, tuned, runtime)
    return Fit(
        priors=priors,
        imperfections=imperfections,
        natural_units=anchored.natural_units,
        reference_size=anchored.size,
        min_accessible=tuned.sampler.assembly.min_accessible,
        facts=commentary.observed_facts(look) | commentary.fitted_facts(tuned, anchored, scale),
        sections=partial(fit_sections, tuned, priors, anchored.size, anchored.natural_units, notes),
    )


def _scanned_imperfections(
    look: FirstLook, chooser: WindowChooser, sampler: WindowSampler
) -> Imperfections:
    return look.imperfections_of(sampler.scanned_windows(chooser.usable_flanks), sampler)


def _fitted_demographies(
    match: Match, anchored: Anchored, runtime: Runtime
) -> tuple[Demography, ...]:
    """The best history, then others that the data do not exclude."""
    metadata = {_SIZE_MARK: float(anchored.size)}
    metadata |= {} if anchored.natural_units else {_NOMINAL_MARK: True}
    vectors = match.draws(HISTORIES, seeded_generator(runtime.seed, "histories"))
    return tuple(
        match.family.demography(vector, number, anchored.size, metadata)
        for number, vector in enumerate(vectors)
    )
