"""The whole analysis of each region: fit, test, interval and sensitivity."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np

from shic import InferenceContext, Runtime, ShicError, Simulator, seeded_generator
from shic.files import Span
from shic_introgression.arrays import Floats
from shic_introgression.model.coancestry import Model
from shic_introgression.model.history import read_history
from shic_introgression.model.surface import NOT_POSITIVE_DEFINITE, Surface, likelihood_surface
from shic_introgression.options import TimingOptions
from shic_introgression.reading.inputs import Inputs, grid_for
from shic_introgression.reading.locus import Empty, Locus, Unusable
from shic_introgression.simulation.calibration import WaitCalibration, selection_p_value
from shic_introgression.simulation.design import Design
from shic_introgression.simulation.hypotheses import Hypotheses, logit
from shic_introgression.simulation.replicates import (
    Outcome,
    Procedure,
    run_replicates,
    simulated_coancestry,
)
from shic_introgression.simulation.trajectories import Timeline
from shic_introgression.sites.search import best_of

_LOG_ODDS_TRIED = (-1.2, 0.8)
"""Sweeps aim this far from the observed frequency. Those that survive overshoot their aim."""
_COANCESTRY_MISFIT = 0.15
_MOST_EXTRA = 4
_FIRST_LOOK = 100
_HOPELESS = 5
"""A p-value this many times alpha after the first look ends a region's simulations."""


@attrs.define(kw_only=True, eq=False)
class Finding:
    """What is known of one region. Each stage that runs fills in more."""

    locus: Locus
    model: Model
    surfaces: list[Surface]
    best: Surface
    replicates: dict[str, list[Outcome]] = attrs.field(factory=dict)
    selection_p: float | None = None
    selection_q: float | None = None
    is_timed: bool = False
    """Whether the data support giving a t_b."""
    delay_p: float | None = None
    interval: tuple[float, float] | None = None
    cutoffs: Floats | None = None
    repartitioned: list[Surface] = attrs.field(factory=list)
    other_graphs: list[tuple[str, Model, Surface]] = attrs.field(factory=list)

    @property
    def edges(self) -> list[str]:
        """The parameters whose estimate lies on an edge of the grid. A t_b of 0 is a true bound."""
        best, grid = self.best, self.best.grid
        on_edge = {"s": best.s in (grid.s[0], grid.s[-1]), "t_b": best.wait == grid.waits[-1]}
        return [name for name, is_on in on_edge.items() if is_on and self.is_timed]


def analyse(
    inputs: Inputs, options: TimingOptions, context: InferenceContext
) -> list[tuple[Span, Finding | Unusable]]:
    results: list[tuple[Span, Finding | Unusable]] = []
    tested: list[tuple[_Region, Finding]] = []
    for number, (span, locus) in enumerate(inputs.regions):
        try:
            if isinstance(locus, Unusable):
                raise locus
            region = _Region(number, locus, inputs, options, context)
            tested.append((region, region.fit()))
            results.append((span, tested[-1][1]))
        except Unusable as problem:
            results.append((span, problem))
    _report_unusable(results, context.runtime)
    if options.replicates:
        _test_selection(tested, options, context.runtime)
    for region, finding in tested:
        supported = finding.selection_q is None or finding.selection_q <= options.alpha
        finding.is_timed = supported and finding.best.selection_ratio > 0
        if finding.is_timed:
            region.time(finding)
        region.warn_of_doubts(finding)
    return results


def _report_unusable(results: Sequence[tuple[Span, Finding | Unusable]], runtime: Runtime) -> None:
    failed = [(span, result) for span, result in results if isinstance(result, Unusable)]
    if len(results) == 1 and failed:
        raise failed[0][1]
    if failed:
        failed.sort(key=lambda one: isinstance(one[1], Empty))
        example = f"{failed[0][0].name}: {failed[0][1]}"
        if len(failed) == len(results):
            raise ShicError(f"None of the {len(results):,} regions can be analysed. {example}")
        runtime.warn(
            "regions_skipped",
            f"{len(failed):,} of {len(results):,} regions cannot be analysed; regions.tsv says "
            f"why. {example}",
        )


def _test_selection(
    tested: Sequence[tuple[_Region, Finding]], options: TimingOptions, runtime: Runtime
) -> None:
    from scipy.stats import false_discovery_control

    # A lone selected region among many needs this many replicates to reach its q-value.
    needed, count = math.ceil(len(tested) / options.alpha) - 1, options.replicates
    if len(tested) > 1:
        count = min(max(count, needed), _MOST_EXTRA * count)
    if count < needed:
        runtime.warn(
            "few_replicates",
            f"With {count:,} neutral replicates, one selected region among {len(tested):,} cannot "
            f"reach a q-value of {options.alpha:g}. Give at least {needed:,} replicates.",
        )
    for region, finding in tested:
        finding.selection_p = region.selection_p_value(finding, count)
    q_values = false_discovery_control([finding.selection_p for _, finding in tested])
    for (_, finding), q_value in zip(tested, q_values, strict=True):
        finding.selection_q = float(q_value)


@attrs.frozen(eq=False, slots=False)
class _Region:
    number: int
    locus: Locus
    inputs: Inputs
    options: TimingOptions
    context: InferenceContext

    def fit(self) -> Finding:
        inputs = self.inputs
        if inputs.neutral is None:
            self.context.runtime.warn(
                "simulated_coancestry",
                "Neutral coancestry was simulated from the graph, so any fault in the graph biases "
                "the fit. For real data, give neutral_regions or neutral_f.",
            )
            model = self._procedure.model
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

    def hypotheses(self, finding: Finding) -> Hypotheses:
        history, partitions = self.inputs.history, finding.best.data.partitions
        centre = logit(min(partitions.final_frequency, 0.995))
        return Hypotheses(
            history=history,
            grid=self.inputs.grid,
            populations=tuple(np.array(history.admixed)[partitions.carriers].tolist()),
            log_odds=(centre + _LOG_ODDS_TRIED[0], centre + _LOG_ODDS_TRIED[1]),
            min_frequency=self.options.min_frequency,
        )

    def simulate(self, finding: Finding, kind: str, count: int) -> list[Outcome]:
        """Brings the finding's replicates of one hypothesis up to `count`."""
        outcomes = finding.replicates.setdefault(kind, [])
        (further,) = run_replicates(
            [self._procedure],
            [getattr(self.hypotheses(finding), kind)],
            count - len(outcomes),
            self.context,
            purpose=(self.number, len(outcomes), kind),
            label=f"{self.locus.span.name}, {kind}",
        )
        outcomes += further
        return outcomes

    def selection_p_value(self, finding: Finding, count: int) -> float:
        observed = Outcome.of(finding.best)
        first = selection_p_value(
            observed, self.simulate(finding, "neutral", min(count, _FIRST_LOOK))
        )
        if first > _HOPELESS * self.options.alpha:
            return first
        return selection_p_value(observed, self.simulate(finding, "neutral", count))

    def time(self, finding: Finding) -> None:
        finding.repartitioned = self._repartitioned(finding)
        finding.other_graphs = self._under_other_graphs(finding)
        if not self.options.replicates:
            return
        observed = Outcome.of(finding.best)
        calibration = WaitCalibration(
            waits=self.inputs.grid.waits,
            immediate=self.simulate(finding, "immediate", self.options.replicates),
            delayed=self.simulate(finding, "delayed", self.options.replicates),
            neighbours=self.options.neighbours,
        )
        finding.delay_p = calibration.delay_p_value(observed)
        finding.interval = calibration.interval(observed, self.options.level)
        finding.cutoffs = calibration.cutoffs(observed, self.options.level)

    def warn_of_doubts(self, finding: Finding) -> None:
        doubts = list(self.locus.doubts)
        bad_cells = sum(surface.bad_cells for surface in finding.surfaces)
        if bad_cells:
            message = (
                f"The covariance is not positive definite in {bad_cells:,} cells, which have no "
                "likelihood and are marked in surface.tsv and candidates.tsv."
            )
            doubts.append((NOT_POSITIVE_DEFINITE, message))
        for name in finding.edges:
            message = (
                f"The estimate of {name} is on the grid's edge. Widen {name}_grid to see past it."
            )
            doubts.append(("grid_edge", message))
        if finding.replicates:
            misfit = np.abs(finding.model.neutral - self._procedure.model.neutral).max()
            if misfit > _COANCESTRY_MISFIT:
                message = (
                    f"The graph misses the neutral coancestry by up to {misfit:.2f}, so its "
                    "simulations may calibrate the tests poorly. Check its sizes and times."
                )
                doubts.append(("graph_misfit", message))
        for code, message in doubts:
            self.context.runtime.warn(code, f"{self.locus.span.name}: {message}")

    @cached_property
    def _procedure(self) -> Procedure:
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
        neutral = simulated_coancestry(design, self.context, (self.number,))
        model = Model(inputs.history, neutral, inputs.formulas)
        return Procedure(design=design, model=model, grid=inputs.grid, search=locus.search)

    def _repartitioned(self, finding: Finding) -> list[Surface]:
        rng = seeded_generator(self.context.runtime.seed, self.number, "repartition")
        surfaces = []
        for _ in range(self.options.repartitions):
            data = self.locus.redraw and self.locus.redraw(finding.best.data, rng)
            if data and data.partitions.carriers.any():
                surfaces.append(likelihood_surface(finding.model, self.inputs.grid, data))
        return [surface for surface in surfaces if surface.is_usable]

    def _under_other_graphs(self, finding: Finding) -> list[tuple[str, Model, Surface]]:
        history, fits = self.inputs.history, []
        roles = dict.fromkeys(history.admixed, "admixed")
        roles |= {history.source: "source", history.outgroup: "outgroup"}
        for other in self.options.compare:
            model = attrs.evolve(
                finding.model, history=read_history(other.graph, history.ages, roles)
            )
            # The same bins keep the same sites, so that the likelihoods can be compared.
            grid = attrs.evolve(grid_for(model.history, self.options), edges=self.inputs.grid.edges)
            fits.append((other.name, model, likelihood_surface(model, grid, finding.best.data)))
        return fits
