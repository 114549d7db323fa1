"""The window that a population would get, found without the cost of fitting it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

from shic.null_model.anchor import Anchor
from shic.null_model.assembly import Assembly
from shic.null_model.first_look import FirstLook, take_first_look
from shic.null_model.fit import NOMINAL_SIZE
from shic.null_model.gene_flow import demography_of
from shic.null_model.history import History
from shic.null_model.options import FitOptions
from shic.null_model.pilot import Pilot
from shic.null_model.rates import Rates
from shic.null_model.sampling import thinned
from shic.null_model.summaries import Summary
from shic.null_model.window import Scale, WindowChooser
from shic.plugins.kinds import Simulator
from shic.scenarios.priors import Priors
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime, seeded_generator

if TYPE_CHECKING:
    from shic.files import Contig, Genome

_WINDOWS = 100
_MOST_CHANGES = 100, 3
"""The factor by which each pilot run may change the rate of recombination."""


@attrs.frozen(eq=False)
class WindowEstimate:
    window: int
    _chooser: WindowChooser
    _scale: Scale

    def can_use(self, window: int) -> bool:
        try:
            self._chooser.check(window, self._scale)
        except ShicError:
            return False
        return True


def common_window(estimates: Sequence[WindowEstimate]) -> int:
    """Of the populations' own windows, the one that most can use, and nearest to the middle.

    The smaller wins a tie, since a large window is slow to simulate for a diverse population.
    """
    windows = sorted(one.window for one in estimates)
    middle = windows[(len(windows) - 1) // 2]
    nearest = sorted(set(windows), key=lambda window: (abs(window - middle), window))
    return max(nearest, key=lambda window: sum(one.can_use(window) for one in estimates))


def estimate_window(
    genome: Genome,
    contigs: Sequence[Contig],
    options: FitOptions,
    missing_flanks: bool,
    simulator: Simulator,
    runtime: Runtime,
) -> WindowEstimate:
    """References have no say in it."""
    assembly = Assembly(contigs, genome.has_mask, options.min_accessible)
    look = take_first_look(assembly, genome.polarised, options.inbreeding, 1, runtime)
    given = options.demography
    if given is None:
        demography = demography_of(look.spectrum.histories[0], None, NOMINAL_SIZE, {}, ())
        deme, size = None, float(NOMINAL_SIZE)
    else:
        named = genome.population if genome.population in given.graph else None
        demography, deme = given, options.deme or named
        size = History.of_deme(given, given.sampled_deme(deme)).pair_time / 2
    priors = Priors(demography=(demography,), deme=deme, chromosomes=assembly.samples.chromosomes)
    outcrossing = look.imperfections.outcrossing
    anchored = Anchor(
        mutation_rate=options.mutation_rate,
        recombination_rate=options.recombination_rate,
        knows_size=given is not None,
        map_rate=assembly.map_rate,
        outcrossing=outcrossing,
    ).apply(_rough_rates(look, priors, size, simulator), size)
    rates = anchored.rates
    scale = Scale.of(
        anchored.size, rates.mutation, rates.recombination * outcrossing, look.differences
    )
    chooser = WindowChooser(
        assembly=assembly,
        subwindows=options.subwindows,
        missing_flanks=missing_flanks,
        prefers_human=given is not None,
    )
    return WindowEstimate(chooser.choose(scale).window, chooser, scale)


def _rough_rates(look: FirstLook, priors: Priors, size: float, simulator: Simulator) -> Rates:
    sampler, windows, bins = look.sampler, thinned(look.windows, _WINDOWS), look.spectrum.bins
    rng = seeded_generator(0, "window")  # The user's seed must not choose the window.
    pilot = Pilot(
        real=Summary.of(windows, sampler.layout, bins, rng),
        priors=attrs.evolve(priors, window=sampler.window, subwindows=sampler.subwindows),
        imperfections=look.imperfections_of(windows, sampler),
        layout=sampler.layout,
        bins=bins,
        simulator=simulator,
        rng=rng,
    )
    mutation = look.spectrum.diversity / (4 * size)
    rates = Rates(mutation=mutation, recombination=mutation / 2 / look.imperfections.outcrossing)
    for most_change in _MOST_CHANGES:
        rates = pilot.with_levels(rates, most_change)
    return rates
