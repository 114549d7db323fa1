"""The kit must catch each fault that it promises to."""

import itertools
import random

import attrs
import numpy as np
import pytest

import shic
from shic.testing import ConformanceError, check, check_plugin
from support.plugin_runs import python

COUNTER = itertools.count(1)


def statistic(compute, **fields):
    return shic.Statistic(name="faulty", description="Test", compute=compute, **fields)


def sorts_in_place(region):
    region.called_counts[:] = np.sort(region.minor_counts)
    return 1


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (statistic(lambda r: r.minor_counts.max()), "no SNP.*ValueError.*test_kit.py, line"),
        (statistic(lambda r: r.minor_counts), "must give 1 number"),
        (statistic(lambda r: np.nan), "only 0 or NaN"),
        (statistic(lambda r: next(COUNTER)), "a second time"),
        (statistic(sorts_in_place), "alters the region's arrays"),
        (statistic(lambda r: r.positions.sum()), "where the window lies"),
        (statistic(lambda r: len(r.window.positions)), "in a scan"),
        (statistic(lambda r: r.derived_counts.sum()), "Set `needs_ancestral`"),
        (
            statistic(lambda r: r.genotypes.matrix()[:, 0].sum(), needs_ancestral=True),
            "Set `needs_phase`",
        ),
        (statistic(lambda r: 1, needs_phase=True, unphased="H12"), "needs phase too"),
        (shic.Statistic(name="faulty", compute=len), "description"),
    ],
)
def test_faulty_statistics(registry, faulty, message):
    with pytest.raises(ConformanceError, match=f"(?s)^The statistic 'faulty'.*{message}"):
        check(faulty, registry=registry)


def drawing(selection, group="selected", **fields):
    def draw(rng, priors):
        return priors.draw_neutral(rng).with_selection(selection(rng, priors.draw_position(rng)))

    return shic.RegionClass(name="faulty", description="Test", draw=draw, group=group, **fields)


def following(ages, frequencies):
    def sampler(rng, scenario):
        deme = scenario.samples[0].deme
        return shic.Trajectory(ages=np.array(ages), frequencies={deme: np.array(frequencies)})

    return drawing(lambda rng, at: shic.TrajectorySelection(position=at, sampler=sampler))


def sweep(rng, position):
    return shic.Sweep(position=position, s=0.1)


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (drawing(lambda rng, at: shic.Sweep(position=at, s=random.random())), "two scenarios"),
        (drawing(lambda rng, at: sweep(rng, 5), group="own"), "central subwindow"),
        (drawing(sweep, group="linked"), "is linked, yet"),
        (drawing(sweep, colour="reddish"), "colour"),
        (drawing(sweep, mirrored="hard"), "mirrors to 'hard'"),
        (following([0, 10], [0.5, 0.1]), "one age more"),
        (following([10, 0], [0.5]), "start at 0"),
        (following([0, 10], [50]), "from 0 to 1"),
        (attrs.evolve(drawing(sweep), draw=lambda rng, priors: None), "must give a Scenario"),
    ],
)
def test_faulty_classes(registry, faulty, message):
    with pytest.raises(ConformanceError, match=message):
        check(faulty, registry=registry)


def in_haploid_units(simulate, scenario, seed):
    return simulate(attrs.evolve(scenario, mutation_rate=scenario.mutation_rate / 2), seed)


def with_unsorted_snps(simulate, scenario, seed):
    return simulate(scenario, seed).take(slice(None, None, -1))


@pytest.mark.parametrize(
    ("distort", "message"),
    [
        (in_haploid_units, r"mean diversity is 0\.\d+ of 4NμL, and should be 1\.00"),
        (with_unsorted_snps, "sorted"),
        (lambda run, s, seed: run(attrs.evolve(s, selection=None), seed), "on a hard sweep"),
        (lambda run, s, seed: run(s, 1), "every seed gives the same"),
        (lambda run, s, seed: run(s, random.randrange(1, 2**31)), "one seed gives two"),
    ],
)
def test_faulty_simulators(registry, distort, message):
    sound = registry.get(shic.Simulator, "builtin")

    def simulate(scenario, seed):
        return distort(lambda *given: sound.call(sound.simulate, *given), scenario, seed)

    faulty = shic.Simulator(
        name="faulty", description="Test", simulate=simulate, objection=lambda scenario: None
    )
    with pytest.raises(ConformanceError, match=message):
        check(faulty, registry=registry)


class Threshold:
    """Calls a sweep where the central share of diversity is low."""

    def __init__(self, training, arrays=None):
        self.cut = 0.06 if arrays is None else arrays["cut"]

    def fit(self, X, y):
        pass

    def predict_proba(self, X):
        sweep = 1 / (1 + np.exp(50 * (X[:, 5] - self.cut)))
        return np.column_stack([sweep, 1 - sweep])


def threshold(restore=None, **methods):
    estimator = type("Faulty", (Threshold,), methods)
    return shic.Classifier(
        name="faulty",
        description="Test",
        build=estimator,
        restore=restore,
        statistics=("pi",),
        classes=("hard", "neutral"),
    )


def test_a_sound_classifier_needs_no_registration(registry):
    check(threshold(Threshold, to_arrays=lambda self: {"cut": np.array(self.cut)}), None, registry)
    assert "faulty" not in [one.name for one in registry.all(shic.Classifier)]


SOUND = Threshold.predict_proba


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (threshold(predict_proba=lambda self, X: SOUND(self, X)[:, ::-1]), "than chance"),
        (threshold(predict_proba=lambda self, X: 2 * SOUND(self, X)), "sum to 1"),
        (threshold(predict_proba=lambda self, X: SOUND(self, X - X.mean(0))), "the other rows"),
        (
            threshold(fit=lambda self, *_: setattr(self, "cut", 0.06 + next(COUNTER) % 2 / 99)),
            "two",
        ),
        (threshold(Threshold), "needs `to_arrays`"),
        (threshold(Threshold, to_arrays=lambda self: {"cut": np.array(0.5)}), "saved and opened"),
    ],
)
def test_faulty_classifiers(registry, faulty, message):
    with pytest.raises(ConformanceError, match=message):
        check(faulty, registry=registry)


@attrs.frozen
class Clashing:
    seed: int = 1


def model(name="faulty", options=None, **results):
    def infer(context, options=None):
        return shic.Inference(**{"headline": "Found."} | {k: f() for k, f in results.items()})

    return shic.InferenceModel(name=name, description="Test", infer=infer, options=options)


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (model(name="scan"), "a command of that name"),
        (model(options=Clashing), r"already has the options \['seed'\]"),
        (model(tables=lambda: {"../t.tsv": {"a": [1]}}), "outside the output folder"),
        (model(tables=lambda: {"t.tsv": {"a": [1], "b": []}}), "differ in length"),
        (model(documents=lambda: {"summary.json": {}}), "the core writes"),
        (model(documents=lambda: {"d.json": {"n": next(COUNTER)}}), "two results"),
    ],
)
def test_faulty_inference_models(registry, faulty, message):
    with pytest.raises(ConformanceError, match=message):
        check(faulty, registry=registry)


def test_a_plugin_that_does_not_load_or_exist_fails(tmp_path):
    (tmp_path / "bad.py").write_text("import no_such_library")
    with pytest.raises(ConformanceError, match="no_such_library"):
        check_plugin(tmp_path / "bad.py")
    with pytest.raises(shic.ShicError, match="Did you mean 'shic_stats'"):
        check_plugin("shic-stats")


def test_the_kit_needs_no_test_runner(tmp_path):
    code = "import sys, shic.testing; print('pytest' in sys.modules)"
    assert python("-c", code, cwd=tmp_path).stdout == "False\n"
