"""The correction of the best fit, against a plain regression and against theory."""

import attrs
import numpy as np
import pytest

import shic
from shic_introgression.formulas import named_formulas
from shic_introgression.model.coancestry import Model
from shic_introgression.model.grid import Grid
from shic_introgression.model.history import read_history
from shic_introgression.simulation import paper, regression
from shic_introgression.simulation.correction import Correction
from shic_introgression.simulation.hypotheses import Hypotheses
from shic_introgression.simulation.regression import Regression
from shic_introgression.simulation.replicates import (
    Outcome,
    Procedure,
    run_replicates,
    simulated_coancestry,
)
from shic_introgression.simulation.trajectories import Episode
from shic_introgression.sites.cohort import Cohort
from shic_introgression.sites.search import Search
from support.timing_cases import cohort_of, plain_context

GRID = Grid(s=np.array([0.001, 0.1]), waits=np.arange(0.0, 2001, 100), edges=np.zeros(1))


def test_the_regression_and_its_left_out_rows_equal_plain_fits(monkeypatch):
    monkeypatch.setattr(regression, "_PENALTIES", np.array([0.2]))
    rng = np.random.default_rng(1)
    rows, weights = rng.normal(size=(25, 4)), rng.uniform(0.5, 1, 25)
    targets = np.sin(rows[:, :2]) + rng.normal(0, 0.1, (25, 2))
    scores = (rows - rows.mean(axis=0)) / rows.std(axis=0)
    kernel = np.exp(-0.3 * ((scores[:, None] - scores) ** 2).mean(axis=2))

    def plain(used):
        system = np.pad(kernel[used][:, used] + np.diag(0.2 / weights[used]), (0, 1))
        system[-1, :-1] = system[:-1, -1] = 1
        solution = np.linalg.solve(system, np.vstack([targets[used], [0, 0]]))
        return kernel[:, used] @ solution[:-1] + solution[-1]

    fitted, numbers = Regression.fit(rows, targets, weights), np.arange(25)
    np.testing.assert_allclose(fitted.predict(rows), plain(numbers), atol=1e-6)
    left_out = [plain(numbers != row)[row] for row in numbers]
    np.testing.assert_allclose(fitted.left_out, left_out, atol=1e-6)


def made_up(rng):
    """The best fit is 300 late. It and the ancient sample each stray by 200, as the truth does."""
    wait = rng.normal(1000, 200)
    return Outcome(
        final_frequency=0.5,
        dated_frequencies=[0.5, np.sin(1.5 - rng.normal(wait, 200) / 1500) ** 2],
        selection_ratio=1,
        wait_deficits=np.ones(21),
        s_deficits=np.ones(2),
        wait=rng.normal(wait + 300, 200),
        s=0.01,
        has_bad_cells=False,
        truth=Episode(wait=wait, s=0.01),
    )


@pytest.mark.parametrize(("is_called", "sources"), [(True, 3), (False, 2)])
def test_the_correction_has_the_error_of_a_normal_posterior(is_called, sources):
    rng = np.random.default_rng(2)
    replicates, fresh = ([made_up(rng) for _ in range(1000)] for _ in range(2))
    if not is_called:
        fresh = [attrs.evolve(one, dated_frequencies=[0.5, np.nan]) for one in fresh]
    correction = Correction.learnt_from(replicates, GRID, fresh[0])
    for corrected in (map(correction, fresh), correction.replicates):
        errors = np.array([one.wait - one.true_wait for one in corrected])
        assert errors.mean() == pytest.approx(0, abs=20)
        assert errors.std() == pytest.approx(200 / np.sqrt(sources), rel=0.07)


def test_a_fit_beyond_every_replicates_stays_at_their_extreme():
    rng = np.random.default_rng(3)
    replicates = [made_up(rng) for _ in range(300)]
    latest = max(replicates, key=lambda one: one.wait)
    correction = Correction.learnt_from(replicates, GRID, latest)
    assert correction(attrs.evolve(latest, wait=1e5)).wait == correction(latest).wait > 1200


def test_a_populations_samples_are_pooled_by_age():
    """The pulse is at 400 generations, so a period is 50."""
    members = [("donor", 2, True), ("away", 2, True), ("left", 2, True), *[("right", 1, False)] * 6]
    cohort = cohort_of(members, np.array([[1, 1, 0, 0, 1, 0, 1, 1, 0, -1, 1, 0]]))
    ages = (0, 0, 0, 50, 60, 99, 110, 160, 170)
    individuals = zip(cohort.genotypes.samples.individuals, ages, strict=True)
    samples = shic.Samples(tuple(attrs.evolve(one, age=age) for one, age in individuals))
    dated = Cohort(attrs.evolve(cohort.genotypes, samples=samples), cohort.history)
    found = dated.partitioned(0, dated.states(0)).partitions.dated_frequencies
    np.testing.assert_allclose(found, [0.5, 2 / 3, np.nan, np.nan, np.nan, 0.5])


@pytest.mark.slow
def test_the_dates_within_a_time_transect_lower_the_error(registry):
    """The early farmers of graph A are spread over 1,300 generations."""
    history, site = paper.paper_history(), 500_000
    individuals = paper.paper_samples(history, "diploid", 30).individuals
    ages = iter(np.linspace(0, 1300, 30).round())
    spread = [attrs.evolve(o, age=next(ages)) if o.population == "EF" else o for o in individuals]
    history = read_history(history.graph, {**history.ages, "EF": 650.0}, {})
    design = paper.paper_design(registry, history, shic.Samples(tuple(spread)), "common", 2 * site)
    context, grid = plain_context(registry), Grid.derived(history)
    model = Model(history, simulated_coancestry(design, context, ()), named_formulas("default"))
    search = Search(start=site, end=site + 1)
    procedure = Procedure(design=design, model=model, grid=grid, search=search)
    hypotheses = Hypotheses(
        history=history, grid=grid, populations=history.admixed, log_odds=(0, 1), min_frequency=0.05
    )
    draws = [hypotheses.immediate, hypotheses.delayed]
    (replicates,) = run_replicates([procedure], draws, 1000, context, (), "")

    def error(samples):
        seen = [attrs.evolve(o, dated_frequencies=o.dated_frequencies[samples]) for o in replicates]
        corrected = Correction.learnt_from(seen, grid, seen[0]).replicates
        return np.sqrt(np.mean([(one.wait - one.true_wait) ** 2 for one in corrected]))

    none, latest, every = map(error, (slice(0), slice(len(history.admixed)), slice(None)))
    print(f"\nNo frequencies: {none:.0f}. Latest periods: {latest:.0f}. All periods: {every:.0f}")
    assert every < latest < none
