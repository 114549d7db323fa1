"""Choose the window and tune the rates, each of which depends on the other."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np

from shic.data.genotypes import Genotypes
from shic.null_model.anchor import Anchor
from shic.null_model.first_look import FirstLook
from shic.null_model.rates import Pilot, Rates
from shic.null_model.sampling import thinned
from shic.null_model.summaries import Summary, lacks_linkage
from shic.null_model.tiling import Tiling
from shic.null_model.window import Scale, WindowChooser
from shic.plugins.kinds import Simulator
from shic.scenarios.priors import Priors

_QUICK_RUN, _FULL_RUN = 40, 400
_FIRST_WINDOWS, _MOST_WINDOWS = 100, 800
_SECONDS_PER_RUN = 1.2
_FIRST_GUESS = 0.5
"""Of rho over theta."""


@attrs.frozen(kw_only=True, eq=False)
class Tuned:
    tiling: Tiling
    rates: Rates
    pilot: Pilot
    simulated: Summary
    """The last pilot run."""

    @property
    def spectrum_misfit(self) -> float:
        """The share of SNPs that would have to change frequency class."""
        real, simulated = self.pilot.real.spectrum, self.simulated.spectrum
        return float(np.abs(real / real.sum() - simulated / simulated.sum()).sum() / 2)


@attrs.frozen(kw_only=True, eq=False)
class Tuner:
    look: FirstLook
    priors: Priors
    size: float
    """The constant size with the diversity of the priors' demography."""
    chooser: WindowChooser
    anchor: Anchor
    simulator: Simulator
    rng: np.random.Generator

    def tune(self) -> Tuned:
        look = self.look
        mutation = look.spectrum.diversity / (4 * self.size)
        rates = Rates(
            mutation=mutation,
            recombination=_FIRST_GUESS * mutation / look.imperfections.outcrossing,
        )
        pilot = self._pilot(look.tiling, thinned(look.windows, _FIRST_WINDOWS))
        if lacks_linkage(pilot.real.decay(), look.tiling.assembly.samples):
            raise self.chooser.too_sparse()
        rates = pilot.with_levels(rates, pilot.run(rates, _QUICK_RUN), 100)
        for _ in range(2):
            chosen = self._window(rates)
            pilot, rates = self._moved(pilot, rates, chosen)
        for run in range(2):
            if run and (narrower := self._window(rates)).window < chosen.window:
                # Variation raises the mean rate of recombination, and with it the cost.
                chosen = narrower
                pilot, rates = self._moved(pilot, rates, chosen)
            simulated = self._full_run(pilot, rates)
            rates = pilot.with_variation(pilot.with_levels(rates, simulated, 2), simulated)
        if rates.mutation_variances.any() or rates.recombination_variances.any():
            simulated = self._full_run(pilot, rates)
            rates = pilot.with_levels(rates, simulated, 2)
        rates = pilot.with_errors(rates, simulated)
        return Tuned(tiling=chosen, rates=rates, pilot=pilot, simulated=simulated)

    def scale(self, rates: Rates, size: float) -> Scale:
        recombination = rates.recombination * self.look.imperfections.outcrossing
        return Scale.of(size, rates.mutation, recombination, self.look.differences)

    def _window(self, rates: Rates) -> Tiling:
        anchored = self.anchor.apply(rates, self.size)
        scale, given = self.scale(anchored.rates, anchored.size), self.anchor.options.window
        return self.chooser.choose(scale) if given is None else self.chooser.check(given, scale)

    def _moved(self, pilot: Pilot, rates: Rates, chosen: Tiling) -> tuple[Pilot, Rates]:
        """A pilot of the chosen window, or of an affordable one, and the levels that it finds."""
        tiling = self.chooser.affordable(chosen, self.scale(rates, self.size))
        if tiling is pilot.tiling:
            return pilot, rates
        pilot = self._pilot(tiling, tiling.separate_windows(self.look.set_aside, _MOST_WINDOWS))
        return pilot, pilot.with_levels(rates, pilot.run(rates, _QUICK_RUN), 3)

    def _pilot(self, tiling: Tiling, windows: Sequence[Genotypes]) -> Pilot:
        bins = self.look.spectrum.bins
        return Pilot(
            real=Summary.of(windows, tiling, bins, self.rng),
            priors=attrs.evolve(self.priors, window=tiling.window, subwindows=tiling.subwindows),
            imperfections=self.look.imperfections_of(windows, tiling),
            tiling=tiling,
            bins=bins,
            simulator=self.simulator,
            rng=self.rng,
        )

    def _full_run(self, pilot: Pilot, rates: Rates) -> Summary:
        tiling = pilot.tiling
        seconds = self.scale(rates, self.size).seconds(tiling.window, tiling.assembly.samples)
        useful = min(_SECONDS_PER_RUN / seconds, 60 + 4 * len(pilot.real.log_density))
        return pilot.run(rates, int(np.clip(useful, _QUICK_RUN, _FULL_RUN)))
