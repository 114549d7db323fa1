"""The stages of one region's analysis: fit, test, interval and sensitivity."""

from __future__ import annotations

from functools import cached_property

import attrs
import numpy as np

from shic import InferenceContext, Simulator, seeded_generator
from shic_introgression.analysis.finding import Finding
from shic_introgression.errors import Unusable
from shic_introgression.model.coancestry import Model
from shic_introgression.model.surface import Surface, likelihood_surface
from shic_introgression.options import AnalysisOptions
from shic_introgression.reading.inputs import Inputs, OtherGraph
from shic_introgression.reading.locus import Locus
from shic_introgression.simulation.calibration import selection_p_value
from shic_introgression.simulation.design import Design
from shic_introgression.simulation.hypotheses import Hypotheses, logit
from shic_introgression.simulation.replicates import (
    Outcome,
    Procedure,
    run_replicates,
    simulated_coancestry,
)
from shic_introgression.simulation.timer import Timer
from shic_introgression.simulation.trajectories import Timeline
from shic_introgression.sites.search import best_of

_LOG_ODDS_TRIED = (-1.2, 0.8)
"""Sweeps aim this far from the observed frequency. Those that survive overshoot their aim."""
_FIRST_LOOK = 100
_HOPELESS = 5
"""A p-value this many times alpha after the first look ends a region's simulations."""


@attrs.frozen(eq=False, slots=False)
class RegionAnalysis:
    number: int
    locus: Locus
    inputs: Inputs
    options: AnalysisOptions
    context: InferenceContext

    @cached_property
    def finding(self) -> Finding:
        """It starts as the fit at each candidate site."""
        inputs = self.inputs
        if inputs.neutral is None:
            self.context.runtime.warn(
                "simulated_coancestry",
                "Neutral coancestry was simulated from the graph, so any fault in the graph biases "
                "the fit. For real data, give --neutral-regions or --neutral-f.",
            )
            model = self.procedure.model
        else:
            model = Model(inputs.history, inputs.neutral, inputs.formulas)
        surfaces = [likelihood_surface(model, inputs.grid, one) for one in self.locus.candidates]
        best = best_of(surfaces)
        if best is None:
            raise Unusable(
                "The covariance is not positive definite under neutrality or in any cell of the "
                "grid. Check that the neutral coancestry comes from these same samples, and from "
                "enough sites."
            )
        return Finding(locus=self.locus, model=model, surfaces=surfaces, best=best)

    def test_selection(self, count: int) -> None:
        observed = Outcome.of(self.finding.best)
        p_value = selection_p_value(observed, self._simulate("neutral", min(count, _FIRST_LOOK)))
        if p_value <= _HOPELESS * self.options.alpha:
            p_value = selection_p_value(observed, self._simulate("neutral", count))
        self.finding.selection_p = p_value

    def time_if_selected(self) -> None:
        finding, options = self.finding, self.options
        supported = finding.selection_q is None or finding.selection_q <= options.alpha
        finding.is_timed = supported and finding.best.selection_ratio > 0
        if not finding.is_timed:
            return
        finding.repartitioned = self._repartitioned()
        finding.other_graphs = list(map(self._fit_under, self.inputs.other_graphs))
        if options.replicates:
            observed = Outcome.of(finding.best)
            immediate = self._simulate("immediate", options.replicates)
            delayed = self._simulate("delayed", options.replicates)
            finding.timer = Timer.calibrated(self.procedure, immediate, delayed, observed, options)
            finding.timing = finding.timer.time(observed)

    @cached_property
    def procedure(self) -> Procedure:
        """Replicates are fitted with the graph's neutral coancestry, as the data with theirs."""
        inputs, locus, runtime = self.inputs, self.locus, self.context.runtime
        design = Design(
            simulator=self.context.registry.get(Simulator, "builtin"),
            timeline=Timeline(inputs.history),
            samples=locus.samples,
            genetic_map=locus.genetic_map,
            site_filter=inputs.formulas.site_filter,
            panel=locus.panel,
        ).with_enough_mutations(seeded_generator(runtime.seed, self.number, "pilot"))
        neutral = simulated_coancestry(design.with_every_population(), self.context, (self.number,))
        model = Model(inputs.history, neutral, inputs.formulas)
        return Procedure(design=design, model=model, grid=inputs.grid, search=locus.search)

    @cached_property
    def _hypotheses(self) -> Hypotheses:
        history, partitions = self.inputs.history, self.finding.best.data.partitions
        centre = logit(min(partitions.final_frequency, 0.995))
        return Hypotheses(
            history=history,
            grid=self.inputs.grid,
            populations=tuple(np.array(history.admixed)[partitions.carriers].tolist()),
            log_odds=(centre + _LOG_ODDS_TRIED[0], centre + _LOG_ODDS_TRIED[1]),
            min_frequency=self.locus.search.min_frequency,
        )

    def _simulate(self, kind: str, count: int) -> list[Outcome]:
        """Brings the finding's replicates of one hypothesis up to `count`."""
        outcomes = self.finding.replicates.setdefault(kind, [])
        (further,) = run_replicates(
            [self.procedure],
            [getattr(self._hypotheses, kind)],
            count - len(outcomes),
            self.context,
            purpose=(self.number, len(outcomes), kind),
            label=f"{self.locus.span.name}, {kind}",
        )
        outcomes += further
        return outcomes

    def _repartitioned(self) -> list[Surface]:
        finding, redraw = self.finding, self.locus.redraw
        if redraw is None:
            return []
        rng = seeded_generator(self.context.runtime.seed, self.number, "repartition")
        redrawn = (redraw(finding.best.data, rng) for _ in range(self.options.repartitions))
        surfaces = (
            likelihood_surface(finding.model, self.inputs.grid, data)
            for data in redrawn
            if data and data.partitions.carriers.any()
        )
        return [surface for surface in surfaces if surface.is_usable]

    def _fit_under(self, other: OtherGraph) -> tuple[str, Model, Surface]:
        model = attrs.evolve(self.finding.model, history=other.history)
        return other.name, model, likelihood_surface(model, other.grid, self.finding.best.data)
