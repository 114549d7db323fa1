"""Where a fit starts: what the user gave, and a first look at the data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import attrs

from shic.null_model.anchor import Anchor
from shic.null_model.assembly import Assembly
from shic.null_model.first_look import take_first_look
from shic.null_model.gene_flow import POPULATION, demography_of, open_to_sweeps, reference_demes
from shic.null_model.history import History
from shic.null_model.neighbours import Neighbour, first_neighbours, reference_samples
from shic.null_model.options import FitOptions
from shic.null_model.tuning import Tuner
from shic.null_model.window import WindowChooser
from shic.plugins.kinds import Simulator
from shic.scenarios.priors import Priors
from shic.training.method import Method
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime

if TYPE_CHECKING:
    from shic.files import Contig, Genome

NOMINAL_SIZE = 10_000
"""Stands for N when nothing gives its real value. Only scaled results mean anything then."""
HISTORIES = 12


def first_tuner(
    genome: Genome,
    contigs: Sequence[Contig],
    options: FitOptions,
    method: Method,
    simulator: Simulator,
    runtime: Runtime,
    priors: Priors | None = None,
) -> Tuner:
    assembly = Assembly(contigs, genome.has_mask, options.min_accessible)
    given = _given_priors(options, genome) if priors is None else priors
    fits_history = priors is None and options.demography is None
    histories = HISTORIES if fits_history else 1
    look = take_first_look(assembly, genome.polarised, options.inbreeding, histories, runtime)
    given = attrs.evolve(given, chromosomes=assembly.samples.chromosomes)
    chooser = WindowChooser(
        assembly=assembly,
        subwindows=given.subwindows,
        missing_flanks=method.classifier.missing_flanks,
        prefers_human=not fits_history,
    )
    neighbours: tuple[Neighbour, ...] = ()
    if fits_history:
        if genome.references:
            neighbours = first_neighbours(look.windows, look.spectrum.histories[0])
        closed = (
            demography_of(one, None, NOMINAL_SIZE, {}, neighbours)
            for one in look.spectrum.histories
        )
        given = attrs.evolve(
            given, demography=tuple(closed), deme=POPULATION if neighbours else None
        )
    demes = reference_demes(len(neighbours)) or _reference_demes(options, genome, priors)
    given = attrs.evolve(given, references=reference_samples(look.windows, demes) if demes else ())
    return Tuner(
        look=look,
        priors=given,
        histories=look.spectrum.histories if fits_history else (),
        neighbours=neighbours,
        size=NOMINAL_SIZE if fits_history else sampled_history(given).pair_time / 2,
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


def _reference_demes(options: FitOptions, genome: Genome, priors: Priors | None) -> Sequence[str]:
    """Those of a demography that the user gave."""
    stated = [one.deme for one in priors.references] if priors else options.reference_deme
    if stated and len(stated) != len(genome.references):
        raise ShicError(
            f"The simulations have {len(stated)} reference(s), and the scan has "
            f"{len(genome.references)}. Give a deme for each --reference."
        )
    return stated or genome.references


def _given_priors(options: FitOptions, genome: Genome) -> Priors:
    """The user's part of the priors, which is checked before any work."""
    names = "window", "selection_coefficient", "fixation_time", "start_frequency"
    given: dict[str, Any] = {"window": options.subwindows, "subwindows": options.subwindows}
    given |= {name: getattr(options, name) for name in names if getattr(options, name) is not None}
    if options.demography is not None:
        named = genome.population if genome.population in options.demography.graph else None
        deme = options.demography.sampled_deme(options.deme or named)
        for other in _reference_demes(options, genome, None):
            options.demography.sampled_deme(other)
        given |= {
            "demography": (open_to_sweeps(options.demography),),
            "deme": options.deme or named,
        }
        given |= {"selected_demes": (deme,)} if genome.references else {}
    elif options.deme is not None or options.reference_deme:
        raise ShicError(
            "--deme names a deme of --demography, which was not given. To choose samples, use "
            "--samples and --population."
        )
    return Priors(**given)


def sampled_history(priors: Priors) -> History:
    demography = priors.demography[0]
    return History.of_deme(demography, demography.sampled_deme(priors.deme))
