"""The published formulas against the values that the authors' program gives."""

import itertools
import json

import attrs
import numpy as np
import pytest

import shic
from shic.files import read_bed
from shic_introgression.formulas import Formulas
from shic_introgression.model.coancestry import null_coancestry
from shic_introgression.model.grid import Grid
from shic_introgression.model.likelihood import partition_coancestry
from shic_introgression.model.selection_coancestry import selection_coancestry
from shic_introgression.model.surface import likelihood_surface
from shic_introgression.model.sweeps import Sweeps
from shic_introgression.options import DATA, Graph
from shic_introgression.reading.population_tables import read_coancestry
from shic_introgression.simulation import paper
from shic_introgression.sites.cohort import Cohort, Tallies
from shic_introgression.sites.differences import Differences
from support.timing_cases import reference_case, reference_sites, rows_of

VARIANTS = ("east_asia_low", "eurup_ef_low", "no_donors", "fixed")


@pytest.fixture(scope="module")
def example(shared):
    return shared / "introgression/example"


@pytest.mark.parametrize("case", ["example", *(f"variants/{name}" for name in VARIANTS)])
def test_every_matrix_matches(shared, case):
    folder = shared / "introgression" / case
    model, partitions, sizes = reference_case(folder)
    rows = rows_of(folder / "F_matrices.tsv.gz")
    groups = itertools.groupby(rows, lambda row: (row["model"], row["s"], row["t_b"], row["r"]))
    kinds = set()
    for (kind, s, wait, r), group in groups:
        by_name = {row["row"]: row for row in group}
        expected = [[float(by_name[one][other]) for other in sizes] for one in sizes]
        distances = np.array([float(r)])
        if kind == "null":
            matrix = null_coancestry(model, partitions.listing, distances)
        else:
            cell = np.array([[s], [wait]], float)
            sweeps = Sweeps(model.history, *cell, partitions.final_frequency)
            matrix = selection_coancestry(model, partitions, sweeps, distances)
        found = partition_coancestry(matrix, partitions)[:, :, 0, 0]
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)
        kinds.add(kind)
    assert kinds == {"null", "selection"}


def test_the_command_gives_the_reference_surface(example, tmp_path):
    shic.infer(
        "timing",
        tmp_path,
        input=example,
        demography=example.parent / "demography_A.yaml",
        samples=example.parent / "samples.tsv",
        site=1000000,
        recombination_rate=1e-8,
        formulas="published",
        replicates=0,
        jobs=1,
        quiet=True,
    )
    found, expected = rows_of(tmp_path / "surface.tsv"), rows_of(example / "surface.tsv")
    assert [row["status"] for row in found] == [row["status"] for row in expected]
    for column in ("s", "t_b", "t_s", "loglik"):
        ours, theirs = (
            [float(row[column].replace("NA", "nan")) for row in rows] for rows in (found, expected)
        )
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-5)
    found, expected = (
        json.loads((folder / "estimates.json").read_text()) for folder in (tmp_path, example)
    )
    assert found["status"] == "untested"
    assert found["carriers"] == expected["carriers"]
    for key in found.keys() & expected.keys() - {"carriers"}:
        assert found[key] == pytest.approx(expected[key], abs=1e-5), key


@pytest.mark.parametrize(
    ("switch", "cell", "change", "null_change"),
    [
        ("any_crossover_leaves_donor", (0.015, 0), 889, 0),
        ("null_race_while_together", (0.015, 0), 0, 70),
        ("null_sample_ages", (0.015, 0), 0, -37),
        ("exact_race", (0.015, 0), 1425, None),
        ("exact_escape", (0.015, 0), 8, 0),
        ("distinct_sampling", (0.015, 0), -1088, 10091),
    ],
)
def test_each_correction_moves_the_likelihood_as_specified(
    example, switch, cell, change, null_change
):
    model, data = reference_case(example)[0], reference_sites(example)
    grid = attrs.evolve(Grid.published(), s=np.array(cell[:1]), waits=np.array(cell[1:]))
    corrected = attrs.evolve(model, formulas=Formulas(**{switch: True}))
    before, after = (likelihood_surface(one, grid, data) for one in (model, corrected))
    assert after.max_loglik - before.max_loglik == pytest.approx(change, abs=0.5)
    if null_change is not None:
        assert after.null_loglik - before.null_loglik == pytest.approx(null_change, abs=0.5)


def test_few_bins_give_nearly_the_same_surface(example):
    model, data, grid = reference_case(example)[0], reference_sites(example), Grid.published()
    fine, coarse = (likelihood_surface(model, g, data) for g in (grid, grid.with_bins(20, 0.01)))
    assert (coarse.s, coarse.wait) == (fine.s, fine.wait)
    assert np.nanmax(np.abs(coarse.loglik - fine.loglik)) < 0.005 * fine.selection_ratio


class _Swaps:
    """Stands for the random generator, and replays the reference's swaps of labels."""

    def __init__(self, flipped):
        self.flipped = flipped

    def random(self, count):
        return self.flipped


def test_the_filter_and_the_neutral_estimator_match(example):
    model, partitions, sizes = reference_case(example)
    table = np.loadtxt(example / "all_sites.tsv.gz", skiprows=1)
    owners = np.eye(8, dtype=np.int32)[[part.population for part in partitions.members]]
    counts = table[:, 1:-3].astype(np.int32) @ owners
    called = np.tile(np.array(list(sizes.values())) @ owners, (len(counts), 1))
    cohort = Cohort(None, model.history, None)
    cohort.__dict__["tallies"] = Tallies(counts, called)
    passes = cohort.passing("published", _Swaps(table[:, -3]))
    np.testing.assert_array_equal(passes, table[:, -2])
    populations = model.history.populations
    expected, _ = read_coancestry(example / "F_estimator_check.tsv", populations)
    found = Differences.of(counts[passes], called[passes]).coancestry(model.history)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-12)


def test_the_shipped_design_is_the_papers(shared):
    folder = shared / "introgression"
    assert Graph.from_setting("a").graph.isclose(
        Graph.from_setting(folder / "demography_A.yaml").graph
    )
    assert read_bed(DATA / "table-s2.bed") == read_bed(folder / "regions_hg19.bed")
    history = paper.paper_history()
    individuals = paper.paper_samples(history, "diploid").individuals
    for row in rows_of(folder / "samples.tsv"):
        own = [one for one in individuals if one.population == row["population"]]
        assert len(own) == int(row["individuals"])
        assert (own[0].age, own[0].phased) == (int(row["sample_time"]), row["phased"] == "yes")
    waits = [episode.wait for episode in paper.paper_episodes(history, 1)]
    assert (len(waits), waits.count(0)) == (12100, 3500)
