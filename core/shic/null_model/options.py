"""What a user may say about the simulations. Whatever is left out is fitted to the data."""

from __future__ import annotations

import attrs

from shic.scenarios.demography import Demography
from shic.scenarios.distributions import Prior
from shic.scenarios.priors import rate_by_species
from shic.utils import limits
from shic.utils.options import option


@attrs.frozen(kw_only=True)
class FitOptions:
    demography: Demography | None = option(
        None, help="A built-in name or a Demes file. [default: fitted to the data]"
    )
    deme: str | None = option(
        None,
        help="The deme sampled, if the demography has several. [default: as --population]",
    )
    reference_deme: tuple[str, ...] = option(
        (), help="The deme of each --reference in the demography. [default: the one of its name]"
    )
    window: int | None = option(
        None,
        help="The whole window, in bases. [default: 1,100,000 with a demography or for human-like "
        "data, otherwise chosen to suit]",
        at_least=1,
        at_most=limits.MAX_WINDOW,
    )
    subwindows: int = option(
        11, help="An odd number of equal parts.", at_least=1, at_most=limits.MAX_SUBWINDOWS
    )
    mutation_rate: float | None = option(
        None,
        help="Per base per generation, or a species in stdpopsim. [default: fitted to diversity]",
        above=0,
        at_most=1e-3,
        look_up=rate_by_species("mutation_rate"),
    )
    recombination_rate: float | None = option(
        None,
        help="Per base per generation, or a species in stdpopsim. [default: from the map and LD]",
        at_least=0,
        at_most=1e-3,
        look_up=rate_by_species("recombination_rate"),
    )
    min_accessible: float | None = option(
        None,
        help="The share of a subwindow that must be accessible. [default: 0.25, or half the "
        "usual share if that is less]",
        above=0,
        at_most=1,
    )
    inbreeding: float | None = option(
        None, help="F_IS. [default: estimated]", at_least=0, at_most=0.999
    )
    background_selection: float | None = option(
        None,
        help="The greatest depth, as -ln B, of simulated valleys of diversity. 0 for none. "
        "[default: from θ and ρ for the default method, and 0 for others]",
        at_least=0,
        at_most=3,
    )
    selection_coefficient: Prior | None = option(
        None, help="The prior on s. [default: sweeps whose footprint suits the window]"
    )
    fixation_time: Prior | None = option(
        None, help="The prior on a sweep's age in generations. [default: suited to the history]"
    )
    start_frequency: Prior | None = option(
        None, help="The prior on a soft sweep's starting frequency. [default: 0.05 to 0.2]"
    )
