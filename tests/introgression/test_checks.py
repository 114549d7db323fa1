"""The size of the tests, the coverage of the interval, and the error of both sets of formulas."""

from pathlib import Path

import pytest

import shic
import shic.testing
from support.intro_cases import rows_of

pytestmark = pytest.mark.slow

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


def validation(name, folder):
    shic.run(EXPERIMENTS / f"timing-{name}.yaml", folder, quiet=True)
    print((folder / "validation.tsv").read_text())
    return {(row["formulas"], row["set"]): row for row in rows_of(folder / "validation.tsv")}


def test_both_tests_keep_their_level_and_the_interval_its_coverage(tmp_path):
    found = validation("calibration", tmp_path)
    assert 0.03 <= float(found["default", "fresh neutral"]["neutrality_rejected"]) <= 0.07
    assert 0.03 <= float(found["default", "fresh immediate"]["immediate_rejected"]) <= 0.07
    assert 0.85 <= float(found["default", "fresh delayed"]["coverage"]) <= 0.95


def test_the_interval_keeps_its_coverage_on_sparse_pseudo_haploids(tmp_path):
    found = validation("ancient-dna", tmp_path)
    assert 0.85 <= float(found["default", "fresh delayed"]["coverage"]) <= 0.95


def test_the_default_errs_no_more_than_the_published_formulas(tmp_path):
    found = validation("validation", tmp_path)

    def squared_error(formulas):
        rows = [found[formulas, f"paper {kind}"] for kind in ("immediate", "delayed")]
        return sum(int(row["replicates"]) * float(row["rmse"]) ** 2 for row in rows)

    assert squared_error("default") <= squared_error("published")


def test_the_tutorial_finds_the_simulated_onset_with_any_number_of_jobs(tmp_path, registry):
    shic.infer("timing-example", tmp_path / "example", quiet=True)
    options = {
        "input": tmp_path / "example/simulated.vcf",
        "samples": tmp_path / "example/individuals.tsv",
        "neutral_regions": tmp_path / "example/neutral.bed",
        "demography": "A",
        "recombination_rate": 1e-8,
        "site": "1:600000",
        "replicates": 40,
    }
    shic.testing.check(registry.find(shic.InferenceModel, "timing"), options)
    shic.infer("timing", tmp_path / "timed", quiet=True, **options)
    (found,) = rows_of(tmp_path / "timed/regions.tsv")
    print(found)
    assert float(found["t_b_low"]) <= 1200 <= float(found["t_b_high"])
