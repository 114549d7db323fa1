"""The size of the tests, the coverage of the interval, and the error of both sets of formulas."""

from pathlib import Path

import attrs
import numpy as np
import pytest

import shic
import shic.testing
from shic_introgression.model.grid import Grid
from shic_introgression.model.surface import likelihood_surface
from shic_introgression.simulation import paper
from shic_introgression.simulation.replicates import simulated_coancestry
from shic_introgression.sites.search import Search
from support.timing_cases import plain_context, reference_case, rows_of

pytestmark = pytest.mark.slow

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


def validation(name, folder):
    shic.run(EXPERIMENTS / f"timing-{name}.yaml", folder, quiet=True)
    return summary_in(folder)


def summary_in(folder):
    print((folder / "validation.tsv").read_text())
    return {(row["formulas"], row["set"]): row for row in rows_of(folder / "validation.tsv")}


def test_the_tests_intervals_and_estimates_meet_their_targets(tmp_path):
    """With 5,000 replicates to calibrate and 5,000 to test, a rate's error is 0.4 points."""
    options = {"replicates": 5000, "scale": 0.1, "formulas": ["default"]}
    shic.infer("timing-validation", tmp_path, seed=1, quiet=True, **options)
    found = summary_in(tmp_path)

    def value(name, column):
        return float(found["default", name][column])

    assert 0.04 <= value("fresh neutral", "neutrality_rejected") <= 0.06
    assert 0.04 <= value("fresh immediate", "immediate_rejected") <= 0.06
    for name in ("fresh immediate", "fresh delayed"):
        assert 0.87 <= value(name, "coverage") <= 0.93
        assert 0.87 <= value(name, "s_coverage") <= 0.93
    for name in ("fresh immediate", "paper immediate"):
        assert value(name, "bias") <= 150
    papers = ("paper immediate", "paper delayed")
    counts = [value(name, "replicates") for name in papers]
    assert np.average([value(name, "rmse") ** 2 for name in papers], weights=counts) <= 260**2


def test_the_interval_keeps_its_coverage_on_sparse_pseudo_haploids(tmp_path):
    found = validation("ancient-dna", tmp_path)
    assert 0.85 <= float(found["default", "fresh delayed"]["coverage"]) <= 0.95
    assert 0.85 <= float(found["default", "fresh delayed"]["s_coverage"]) <= 0.95


def test_the_default_errs_no_more_than_the_published_formulas(tmp_path):
    found = validation("validation", tmp_path)

    def squared_error(formulas):
        rows = [found[formulas, f"paper {kind}"] for kind in ("immediate", "delayed")]
        return sum(int(row["replicates"]) * float(row["rmse"]) ** 2 for row in rows)

    assert squared_error("default") <= squared_error("published")


def tutorial_options(folder, seed):
    shic.infer("timing-example", folder, seed=seed, quiet=True)
    return {
        "input": folder / "simulated.vcf",
        "samples": folder / "individuals.tsv",
        "neutral_regions": folder / "neutral.bed",
        "demography": "A",
        "recombination_rate": 1e-8,
        "site": "1:600000",
        "replicates": 40,
    }


def test_the_number_of_jobs_changes_nothing(tmp_path, registry):
    shic.testing.check(registry.find(shic.InferenceModel, "timing"), tutorial_options(tmp_path, 1))


def test_the_whole_command_covers_the_truth_in_most_simulated_studies(tmp_path):
    """A 90% interval misses five times or more in twelve with chance 0.004."""
    covered = 0
    for seed in range(1, 13):
        options = tutorial_options(tmp_path / "example", seed)
        shic.infer("timing", tmp_path / "timed", seed=seed, jobs=1, quiet=True, **options)
        (found,) = rows_of(tmp_path / "timed/regions.tsv")
        print(seed, *(found[key] for key in ("status", "t_b_hat", "t_b_low", "t_b_high")))
        low, high = (float(found[key].replace("NA", "nan")) for key in ("t_b_low", "t_b_high"))
        covered += low <= 1200 <= high
    assert covered >= 8


def test_rare_alleles_and_the_neutral_matrix_decide_how_often_t_b_is_0(shared, registry):
    """Under immediate selection, with the published formulas. The paper reports 85%."""
    theirs = reference_case(shared / "introgression/example")[0]
    history, rng, site = theirs.history, np.random.default_rng(1), 10**6
    samples = paper.paper_samples(history, "diploid")
    design = paper.paper_design(registry, history, samples, "published", 2 * site)
    ours = attrs.evolve(theirs, neutral=simulated_coancestry(design, plain_context(registry), ()))
    grid, search = Grid.published().with_bins(20, 0.01), Search(start=site, end=site + 1)
    zeros = {}
    for episode in (one for one in paper.paper_episodes(history, 0.06) if not one.wait):
        cohort, _ = design.complete(rng, episode, site)
        today = cohort.frequencies[:, [history.ages[p] == 0 for p in history.populations]].mean(1)
        for label, model, used in (
            ("paper's filter, graph's f", ours, cohort.passing("published", rng)),
            ("paper's filter, authors' f", theirs, cohort.passing("published", rng)),
            ("no rare private alleles, authors' f", theirs, cohort.passing("minor-allele", rng)),
            ("all rare private alleles, authors' f", theirs, (today > 0) & (today < 1)),
        ):
            surface = likelihood_surface(model, grid, search.partitioned(cohort, used)[0])
            zeros.setdefault(label, []).append(surface.wait == 0)
    shares = {label: float(np.mean(found)) for label, found in zeros.items()}
    print(shares)
    graphs, authors, fewest, most = shares.values()
    assert fewest + 0.1 < authors < min(graphs, most) - 0.1
