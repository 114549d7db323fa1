"""Choose the window and fit the null model, each of which depends on the other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import attrs
import numpy as np

from shic.data.genotypes import Genotypes
from shic.null_model.anchor import Anchor
from shic.null_model.family import Family
from shic.null_model.first_look import FirstLook
from shic.null_model.history import History
from shic.null_model.matching import Match, Matcher
from shic.null_model.neighbours import Neighbour
from shic.null_model.pilot import Pilot
from shic.null_model.rates import Rates
from shic.null_model.sampler import WindowSampler
from shic.null_model.sampling import thinned
from shic.null_model.spectrum import Bins
from shic.null_model.summaries import Summary, lacks_linkage
from shic.null_model.window import Scale, WindowChooser
from shic.plugins.kinds import Simulator
from shic.scenarios.background_selection import deepest_valley
from shic.scenarios.priors import Priors
from shic.training.method import Method
from shic.training.simulations import Simulations
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime, seeded_generator

_FIRST_WINDOWS, _MOST_WINDOWS = 100, 400
_FIRST_GUESS = 0.5
"""Of rho over theta."""
_ROUNDS, _SHORT_ROUNDS = (200, 200, 200, 200, 320), (160, 160)
_USUAL_SECONDS, _LEAST_EFFORT = 0.015, 0.5


class Sized(NamedTuple):
    chosen: WindowSampler
    affordable: WindowSampler
    """It has `windows`, which `pilot` and `rates` were fitted to."""
    windows: Sequence[Genotypes]
    pilot: Pilot
    rates: Rates


@attrs.frozen(kw_only=True, eq=False)
class Tuned:
    sampler: WindowSampler
    match: Match
    real: Summary
    bins: Bins
    subwindow: int
    """Of the windows that were compared. They are smaller than `sampler`'s if those are slow."""

    @property
    def rates(self) -> Rates:
        return self.match.family.rates_at(
            self.match.mean, np.sqrt(self.match.covariance.diagonal())
        )

    @property
    def spectrum_misfit(self) -> float:
        """The share of SNPs that would have to change frequency class."""
        real, simulated = self.real.spectrum, self.match.simulated.spectrum
        return float(np.abs(real / real.sum() - simulated / simulated.sum()).sum() / 2)


@attrs.frozen(kw_only=True, eq=False)
class Tuner:
    look: FirstLook
    priors: Priors
    histories: tuple[History, ...]
    """Empty if the user gave a demography."""
    neighbours: tuple[Neighbour, ...]
    size: float
    """The constant size with the diversity of the priors' demography."""
    chooser: WindowChooser
    anchor: Anchor
    window: int | None
    valley_depth: float | None
    """These two are None unless the user gave them."""
    method: Method
    simulator: Simulator
    rng: np.random.Generator = attrs.field(factory=lambda: seeded_generator(0, "window"))
    """Not of the user's seed, which must not choose the window."""

    def choose_window(self) -> Sized:
        look = self.look
        mutation = look.spectrum.diversity / (4 * self.size)
        rates = Rates(
            mutation=mutation,
            recombination=_FIRST_GUESS * mutation / look.imperfections.outcrossing,
        )
        sampler, windows = look.sampler, thinned(look.windows, _FIRST_WINDOWS)
        pilot = self._pilot(sampler, windows)
        if lacks_linkage(pilot.real.decay(), sampler.assembly.samples):
            raise self.chooser.too_sparse()
        rates = pilot.with_levels(rates, 100)
        for _ in range(2):
            chosen = self._window(rates)
            affordable = self.chooser.affordable(chosen, self.scale(rates, self.size))
            if affordable is not sampler:
                sampler, windows = (
                    affordable,
                    affordable.separate_windows(look.set_aside, _MOST_WINDOWS),
                )
                pilot = self._pilot(sampler, windows)
                rates = pilot.with_levels(rates, 3)
        return Sized(chosen, sampler, windows, pilot, rates)

    def tune(self, runtime: Runtime) -> Tuned:
        chosen, sampler, windows, pilot, rates = self.choose_window()
        # Other statistics have no value for a subwindow, or need neutral simulations first.
        layout = sampler.layout.only(
            one
            for one in self.method.statistics
            if one.scope == "subwindow" and not one.is_covariate and not one.fit_background
        )
        real = Summary.of(windows, layout, pilot.bins, self.rng)
        family = self._family(pilot, rates, chosen, runtime)
        matcher = Matcher(family=family, layout=layout, bins=pilot.bins, simulator=self.simulator)
        match = matcher.match(real, self._rounds(sampler, rates), runtime)
        return Tuned(
            sampler=chosen, match=match, real=real, bins=pilot.bins, subwindow=sampler.subwindow
        )

    def scale(self, rates: Rates, size: float) -> Scale:
        recombination = rates.recombination * self.look.imperfections.outcrossing
        return Scale.of(size, rates.mutation, recombination, self.look.differences)

    def anchored_scale(self, rates: Rates) -> Scale:
        anchored = self.anchor.apply(rates, self.size)
        return self.scale(anchored.rates, anchored.size)

    def _window(self, rates: Rates) -> WindowSampler:
        scale, given = self.anchored_scale(rates), self.window
        return self.chooser.choose(scale) if given is None else self.chooser.check(given, scale)

    def _pilot(self, sampler: WindowSampler, windows: Sequence[Genotypes]) -> Pilot:
        bins = self.look.spectrum.bins
        return Pilot(
            real=Summary.of(windows, sampler.layout, bins, self.rng),
            priors=attrs.evolve(self.priors, window=sampler.window, subwindows=sampler.subwindows),
            imperfections=self.look.imperfections_of(windows, sampler),
            layout=sampler.layout,
            bins=bins,
            simulator=self.simulator,
            rng=self.rng,
        )

    def _family(
        self, pilot: Pilot, rates: Rates, chosen: WindowSampler, runtime: Runtime
    ) -> Family:
        """The widest that the simulator can do for every class."""
        scale, depth = self.scale(rates, self.size), self.valley_depth
        if depth is None:
            depth = round(deepest_valley(scale.theta * chosen.window, scale.rho * chosen.window), 2)
        family = Family(
            priors=pilot.priors,
            imperfections=attrs.evolve(pilot.imperfections, background_selection=depth),
            rates=rates,
            size=self.size,
            histories=self.histories,
            neighbours=self.neighbours,
            has_map=chosen.assembly.map_rate is not None,
            has_gene_flow=False,
        )
        if not self._can_simulate(family):
            family = attrs.evolve(family, varies_recombination=False)
        if self._can_simulate(wider := attrs.evolve(family, has_gene_flow=True)):
            return wider
        if self.histories:
            runtime.tell(
                f"The simulator '{self.simulator.name}' cannot simulate these classes with gene "
                "flow, so the fitted population is closed."
            )
        return family

    def _can_simulate(self, family: Family) -> bool:
        priors, imperfections = family.member(np.zeros(len(family.parameters)))
        trial = Simulations(
            priors=priors,
            simulator=self.simulator,
            imperfections=imperfections,
            seed=0,
            purpose="trial",
        )
        try:
            return not any(map(trial.objection, self.method.classes))
        except ShicError:
            return False

    def _rounds(self, sampler: WindowSampler, rates: Rates) -> list[int]:
        seconds = self.scale(rates, self.size).seconds(sampler.window, sampler.assembly.samples)
        effort = np.clip(_USUAL_SECONDS / seconds, _LEAST_EFFORT, 1)
        is_simple = sampler.is_short or not self.histories
        return [round(effort * count) for count in (_SHORT_ROUNDS if is_simple else _ROUNDS)]
