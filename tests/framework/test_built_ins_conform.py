"""Every built-in component goes through the kit that third parties use."""

import importlib.util

import pytest

import shic
import shic.testing
from support.simulating import DISCOAL, needs_discoal

REGISTRY = shic.Registry()
BUILT_IN = {"shic_stats", "shic_classes", "shic_simulators", "shic_classifiers"}
MARKS = {
    "default": [pytest.mark.slow],
    "discoal": [pytest.mark.slow, needs_discoal],
    "msprime": [pytest.mark.skipif(not importlib.util.find_spec("msprime"), reason="no msprime")],
}
OPTIONS = {"discoal": {"executable": DISCOAL}}


def built_in(kind):
    found = [one for one in REGISTRY.all(kind) if one.provider.name in BUILT_IN]
    return [
        pytest.param(one, id=f"{one.kind} {one.name}", marks=MARKS.get(one.name, ()))
        for one in found
    ]


@pytest.mark.parametrize(
    "component",
    [
        one
        for kind in (shic.Statistic, shic.RegionClass, shic.Simulator, shic.Classifier, shic.Ranker)
        for one in built_in(kind)
    ],
)
def test_conforms(component):
    shic.testing.check(component, OPTIONS.get(component.name), REGISTRY)


@pytest.mark.slow
@pytest.mark.parametrize("name", [one.name for one in REGISTRY.all(shic.InferenceModel)])
def test_inference_model_conforms(name, tmp_path):
    model = REGISTRY.find(shic.InferenceModel, name)
    if model.provider.name != "shic_introgression":
        pytest.skip("it is not built in")
    options = {
        "timing-example": {"individuals": 5},
        "timing-validation": {"scale": 0.001, "replicates": 20},
        "timing": {
            "input": tmp_path / "simulated.vcf",
            "samples": tmp_path / "individuals.tsv",
            "neutral_regions": tmp_path / "neutral.bed",
            "demography": "A",
            "recombination_rate": 1e-8,
            "site": "1:600000",
            "replicates": 20,
        },
    }
    if name == "timing":
        shic.infer("timing-example", tmp_path, individuals=5, jobs=1, quiet=True)
    shic.testing.check(model, options[name], REGISTRY)
