"""Simulations that match a genome: its history, rates, window, and all that its data suffer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from shic.null_model import commentary, diagnostics
from shic.null_model.anchor import Anchor, Anchored
from shic.null_model.assembly import Assembly
from shic.null_model.family import with_demographies
from shic.null_model.first_look import FirstLook, take_first_look
from shic.null_model.gene_flow import demography_of, open_to_sweeps
from shic.null_model.history import History
from shic.null_model.matching import Match
from shic.null_model.options import FitOptions
from shic.null_model.sampler import WindowSampler
from shic.null_model.sections import fit_sections
from shic.null_model.selection import age_prior, strength_prior
from shic.null_model.tuning import Tuner
from shic.null_model.window import Scale, WindowChooser
from shic.plugins.kinds import Simulator
from shic.scenarios.demography import Demography
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.priors import Priors
from shic.training.method import Method
from shic.utils.errors import ShicError
from shic.utils.page import ReportSection
from shic.utils.runtime import Runtime, seeded_generator

if TYPE_CHECKING:
    from shic.files import Contig, Genome

NOMINAL_SIZE = 10_000
"""Stands for N when nothing gives its real value. Only scaled results mean anything then."""
_NOMINAL_MARK, _SIZE_MARK = "nominal_size", "reference_size"
"""In a graph's metadata, so that a saved experiment still knows."""
_HISTORIES = 12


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
    assembly = Assembly(contigs, genome.has_mask, options.min_accessible)
    given = _given_priors(options) if priors is None else priors
    fits_history = priors is None and options.demography is None
    histories = _HISTORIES if fits_history else 1
    look = take_first_look(assembly, genome.polarised, options.inbreeding, histories, runtime)
    given = attrs.evolve(given, chromosomes=assembly.samples.chromosomes)
    chooser = WindowChooser(
        assembly=assembly,
        subwindows=given.subwindows,
        missing_flanks=method.classifier.missing_flanks,
        prefers_human=not fits_history,
    )
    if priors is not None:
        diagnostics.warn_of_polarity(look.imperfections, runtime)
        return _with_priors(look, chooser, given)
    if fits_history:
        closed = (demography_of(one, None, NOMINAL_SIZE, {}) for one in look.spectrum.histories)
        given = attrs.evolve(given, demography=tuple(closed))
    tuner = Tuner(
        look=look,
        priors=given,
        histories=look.spectrum.histories if fits_history else (),
        size=NOMINAL_SIZE if fits_history else _history(given).pair_time / 2,
        chooser=chooser,
        anchor=Anchor(
            mutation_rate=options.mutation_rate,
            recombination_rate=options.recombination_rate,
            knows_size=not fits_history,
            map_rate=assembly.map_rate,
            outcrossing=look.imperfections.outcrossing,
        ),
        window=options.window,
        valley_depth=options.background_selection,
        method=method,
        simulator=simulator,
    )
    return _with_tuning(tuner, options, runtime)


def _given_priors(options: FitOptions) -> Priors:
    """The user's part of the priors, which is checked before any work."""
    names = "window", "selection_coefficient", "fixation_time", "start_frequency"
    given: dict[str, Any] = {"window": options.subwindows, "subwindows": options.subwindows}
    given |= {name: getattr(options, name) for name in names if getattr(options, name) is not None}
    if options.demography is not None:
        given |= {"demography": (open_to_sweeps(options.demography),), "deme": options.deme}
    elif options.deme is not None:
        raise ShicError(
            "--deme names a deme of --demography, which was not given. To choose samples, use "
            "--samples and --population."
        )
    return Priors(**given)


def _with_priors(look: FirstLook, chooser: WindowChooser, priors: Priors) -> Fit:
    metadata = priors.demography[0].graph.metadata
    size = metadata.get(_SIZE_MARK) or _history(priors).pair_time / 2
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
        fixation_time=options.fixation_time or age_prior(_history(priors)),
    )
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
    vectors = match.draws(_HISTORIES, seeded_generator(runtime.seed, "histories"))
    return tuple(
        match.family.demography(vector, number, anchored.size, metadata)
        for number, vector in enumerate(vectors)
    )


def _history(priors: Priors) -> History:
    demography = priors.demography[0]
    return History.of_deme(demography, demography.sampled_deme(priors.deme))
