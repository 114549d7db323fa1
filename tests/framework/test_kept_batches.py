"""An inference model's batches outlive a stopped run, and are never reused once they are stale."""

import json
from functools import cached_property, partial

import attrs
import numpy as np
import pytest
from numba.extending import intrinsic

import shic
from shic.plugins.code_hash import value_hash

PLUGIN = """
from functools import partial
from pathlib import Path

import attrs
import numpy as np

import shic

POWER = 2


@attrs.frozen
class Options:
    weights: Path = shic.option(help="")


def batch(weights, seed, number):
    if number == 2 and Path("stop").exists():
        raise KeyboardInterrupt
    with open("log", "a") as log:
        log.write(str(number))
    return weights * shic.seeded_generator(seed, number).random() ** POWER


def infer(context, options):
    task = partial(batch, np.loadtxt(options.weights), context.runtime.seed)
    found = context.batches(task, range(4), "Batches")
    return shic.Inference(headline="Done.", documents={"found.json": found})


@shic.hookimpl
def shic_inference_models():
    yield shic.InferenceModel(name="toy", infer=infer, options=Options)
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives the batches that it had to compute, and the results. A first run stopped at batch 2."""

    def run(output="out", **options):
        (tmp_path / "log").write_text("")
        shic.infer("toy", output, plugin="toy.py", weights="weights", jobs=1, quiet=True, **options)
        found = json.loads((tmp_path / output / "found.json").read_text())
        return (tmp_path / "log").read_text(), found

    monkeypatch.chdir(tmp_path)
    (tmp_path / "toy.py").write_text(PLUGIN)
    (tmp_path / "weights").write_text("1 2 3")
    (tmp_path / "stop").touch()
    with pytest.raises(KeyboardInterrupt):
        run()
    (tmp_path / "stop").unlink()
    return run


def test_a_stopped_run_goes_on_to_the_same_results_and_leaves_no_batch(run, tmp_path):
    computed, resumed = run()
    assert computed == "23"
    assert run("unbroken") == ("0123", resumed)
    assert list((tmp_path / "out").glob(".*")) == []


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({"weights": "1 2 4"}, {}),
        ({"toy.py": PLUGIN.replace("R = 2", "R = 3")}, {}),
        ({}, {"seed": 2}),
    ],
    ids=["data", "code", "seed"],
)
def test_no_batch_is_reused_after_a_change(run, tmp_path, files, options):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert run(**options)[0] == "0123"


def test_an_experiment_keeps_the_batches_in_its_cache(run, tmp_path):
    (tmp_path / "study.yaml").write_text("toy: {weights: weights}")
    (tmp_path / "log").write_text("")
    for output in ("first", "second"):
        shic.run("study.yaml", output, plugin="toy.py", cache="kept", jobs=1, quiet=True)
    assert (tmp_path / "log").read_text() == "0123"


@attrs.frozen(slots=False)
class Numbers:
    values: np.ndarray

    @cached_property
    def total(self):
        return self.values.sum()


def test_asking_for_a_cached_property_changes_no_key():
    numbers = Numbers(np.arange(4))
    before = value_hash(partial(print, numbers))
    assert numbers.total == 6
    assert value_hash(partial(print, numbers)) == before
    assert value_hash(partial(print, Numbers(np.arange(5)))) != before


def test_the_identifier_that_numba_draws_in_each_process_changes_no_key():
    def generate(context):
        return None

    assert value_hash(intrinsic(generate)) == value_hash(intrinsic(generate))
