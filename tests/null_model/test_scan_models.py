"""What a scan's model is trained on."""

import pytest

import shic
from shic.commands.scan_models import fitting_for, plan_training, scan_replicates
from shic.commands.scan_options import ScanOptions
from shic.files import write_vcf
from support.scanning import summary_of
from support.species_genomes import Species


@pytest.mark.parametrize(
    ("given", "depth"),
    [
        ({}, None),
        ({"background_selection": 0}, 0),
        ({"method": "shic"}, 0),
        ({"method": "shic", "background_selection": 1}, 1),
    ],
)
def test_only_the_default_method_leaves_valleys_to_the_fit(registry, given, depth):
    options = shic.parse_options({"vcf": "genome.vcf", **given}, ScanOptions)
    plan = plan_training(options, registry, None)
    assert fitting_for(plan, options.fitting).background_selection == depth


@pytest.mark.parametrize(
    ("given", "subwindows", "replicates"),
    [
        ({}, 11, 160),
        ({}, 21, 3000),
        ({"replicates": 2000}, 11, 2000),
        ({"add_statistics": "tajD"}, 11, 3000),
        ({"classes": "hard,neutral"}, 11, 3000),
        ({"method": {"name": "default", "pretrained": False}}, 11, 3000),
        ({"method": "shic"}, 11, 1000),
    ],
)
def test_few_replicates_do_only_where_the_shipped_weights_fit(
    registry, given, subwindows, replicates
):
    options = shic.parse_options({"vcf": "genome.vcf", **given}, ScanOptions)
    assert scan_replicates(plan_training(options, registry, None), subwindows) == replicates


@pytest.mark.slow
def test_the_saved_experiment_keeps_fitted_variation_and_scaled_units(tmp_path):
    species = Species(individuals=8, length=55_000, mutation_rate=4e-8, mutation_variation=0.6)
    write_vcf(tmp_path / "genome.vcf", species.observed(species.neutral(30, seed=1)))
    first, again, quietly = tmp_path / "first", tmp_path / "again", {"jobs": 1, "quiet": True}
    shic.scan(tmp_path / "genome.vcf", first, replicates=10, **quietly)
    shic.run(first / "experiment.yaml", again, **quietly)
    fitted, repeated = (summary_of(folder)["model"] for folder in (first, again))
    imperfections = fitted["simulations"]["imperfections"]
    assert imperfections["mutation_variation"] > 0
    assert imperfections["background_selection"] > 0
    assert repeated["simulations"]["imperfections"] == imperfections
    assert not repeated["natural_units"]
