"""Simulated sweeps, whose favoured variant is known, and the variant model that they teach."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import attrs
import numpy as np

from shic.data.genotypes import Genotypes, count_bits
from shic.data.intervals import Intervals
from shic.data.locus import Locus
from shic.features.hypotheses import REACH, Hypotheses
from shic.plugins.kinds import Ranker, RegionClass
from shic.scenarios.priors import Priors
from shic.scenarios.scenario import Scenario
from shic.training.calibration import Floats, neutral_share
from shic.training.model import Model
from shic.training.simulations import Simulations
from shic.training.variant_model import Beliefs, Example, VariantModel
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime, seeded_generator

_LEFT_OUT, _UNPOLARISED = 0.15, 0.08
"""The shares of favoured variants taken out of the file, and of variants that lose polarity."""
_ROWS_KEPT, _LIKE_THE_TRUTH = 130, 0.12
_MOST_NEUTRAL = 0.02
_MOST_SWEEPS, _SWEEPS_PER_TASK = 100, 25


@attrs.frozen(eq=False)
class KnownSweep:
    locus: Locus
    """A sample of the hypotheses, of which the first is true."""
    offsets: Floats
    """Log odds for what the file lacks, and for the rows that each one stands for."""


def anywhere(region_class: RegionClass) -> RegionClass:
    """With selection anywhere among the hypotheses, so that a row's place tells nothing."""
    return attrs.evolve(region_class, draw=partial(_draw_anywhere, region_class.draw))


def _draw_anywhere(draw: Any, rng: np.random.Generator, priors: Priors, **options: Any) -> Scenario:
    scenario = draw(rng, priors, **options)
    position = rng.uniform(*_span(priors.window, priors.subwindow_length))
    return scenario.with_selection(attrs.evolve(scenario.selection, position=position))


def _span(window: int, subwindow: int) -> tuple[int, int]:
    margin = max(round(window / 2 - REACH * subwindow), 0)
    return margin, window - margin


def known_sweep(
    simulated: Genotypes,
    seen: Genotypes,
    position: int,
    subwindow: int,
    snps_per_base: float,
    rng: np.random.Generator,
) -> KnownSweep | None:
    """Takes a replicate before and after imperfections. None if the allele is too rare."""
    (site,) = np.nonzero(simulated.positions == position)
    carriers = simulated.take(site).matrix()[:, : seen.chromosomes]
    if rng.random() < _LEFT_OUT:
        seen = _without(seen, position)
    inside = seen.between(*_span(seen.end, subwindow))
    variants = inside
    if inside.populations:
        variants = attrs.evolve(inside.populations[0], populations=inside.populations)
    is_known = seen.polarised & (rng.random(len(variants)) >= _UNPOLARISED)
    readable = seen.accessible or Intervals.of(0, seen.end)
    found = Hypotheses.of(
        variants,
        np.where(is_known, 0, -1).astype(np.int8),
        seen,
        readable,
        subwindow,
        snps_per_base,
    )
    locus = found.locus
    distances = np.abs(locus.alleles.positions - position)
    if (listed := locus.is_variant & (distances == 0)).any() and len(site):
        errors = np.where(listed, np.abs(locus.alleles.frequencies() - carriers.mean()), np.inf)
        if errors.min() > 0.25:
            return None
    else:
        varies = len(site) and (bool(seen.populations) or not carriers.all())
        errors = np.where(
            locus.is_unlisted_here if varies else locus.is_fixed_here, distances, np.inf
        )
    true = int(errors.argmin())
    chances = _chances_kept(locus, true)
    others = np.flatnonzero(rng.random(len(locus)) < chances)
    rows = np.append(true, others[others != true])
    return KnownSweep(locus.take(rows), np.log(found.chances(_LEFT_OUT)[rows] / chances[rows]))


def _without(seen: Genotypes, position: int) -> Genotypes:
    populations = tuple(_without(one, position) for one in seen.populations)
    return attrs.evolve(seen.take(seen.positions != position), populations=populations)


def _chances_kept(locus: Locus, true: int) -> Floats:
    """Highest for the rows that are most easily mistaken for the truth."""
    alleles = locus.alleles
    distances = np.abs(alleles.positions - alleles.positions[true]) / locus.subwindow
    differing = count_bits(alleles.alleles ^ alleles.alleles[true]) / alleles.chromosomes
    weights = np.where(differing <= _LIKE_THE_TRUTH, 6, 1) / (0.2 + distances)
    # The common allele of each rare variant is a row, so these are many and alike.
    weights[locus.is_variant & (locus.polarity <= 0) & (alleles.frequencies() > 0.85)] *= 0.3
    weights[locus.polarity < 0] *= 0.3
    return np.asarray(np.minimum(_ROWS_KEPT * weights / weights.sum(), 1))


def with_variant_model(
    model: Model, ranker: Ranker, simulations: Simulations, replicates: int, runtime: Runtime
) -> Model:
    """Fitted to fresh sweeps, if the simulator shows their favoured variant."""
    unfitted, simulator = VariantModel(ranker), simulations.simulator
    classes = [anywhere(one) for one in model.method.classes if one.is_sweep]
    examples: list[Example] = []
    if classes and simulator.shows_selected_site:
        numbers = range(min(replicates, _MOST_SWEEPS))
        picks = [(classes[number % len(classes)], number) for number in numbers]
        tasks = [picks[first : first + _SWEEPS_PER_TASK] for first in numbers[::_SWEEPS_PER_TASK]]
        work = partial(_examples, model, unfitted, simulations.for_purpose("variants"))
        examples = [one for part in runtime.map(work, tasks, "Weighing variants") for one in part]
    elif classes and not ranker.gives_log_odds:
        raise ShicError(
            f"The ranker '{ranker.name}' must be weighed on simulations, and the simulator "
            f"'{simulator.name}' does not show the selected site. Choose another of either."
        )
    return attrs.evolve(model, variant_model=unfitted.fitted(examples) if examples else unfitted)


def _examples(
    model: Model,
    variant_model: VariantModel,
    simulations: Simulations,
    picks: list[tuple[RegionClass, int]],
) -> list[Example]:
    examples, density = [], model.assumptions.snps_per_base
    assert density is not None
    for region_class, number in picks:
        simulated, truths = simulations.simulate(region_class, number)
        position = math.floor(truths["position"])
        drawn = simulations.drawn_imperfections(region_class, number)
        seen = drawn.genotypes(simulated, selected_site=position)
        if (beliefs := _beliefs(model, seen)) is None:
            continue
        rng = seeded_generator(simulations.seed, "hypotheses", number)
        subwindow = model.features.subwindow_length
        if sweep := known_sweep(simulated, seen, position, subwindow, density, rng):
            examples.append(Example(variant_model.terms(sweep.locus, beliefs), sweep.offsets))
    return examples


def _beliefs(model: Model, window: Genotypes) -> Beliefs | None:
    """None for a sweep that could be no candidate, and so is unlike those that get ranked."""
    if model.method.classifier.layout != "window":
        return Beliefs()
    raw = model.features.of_window(window)[None]
    if not neutral_share(model.probabilities(raw), model.method.classes).item() < _MOST_NEUTRAL:
        return None
    found = model.parameters(raw).get("position")
    return Beliefs(None if found is None else found[0], model.shared(raw).item())
