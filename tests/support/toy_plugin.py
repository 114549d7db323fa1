"""A local plugin whose simulator takes microseconds, and logs each replicate that it makes."""

import os

import numpy as np

import shic


def simulate(scenario, seed):
    """Independent SNPs, thinned near the selected site; more so for a new mutation."""
    if log := os.environ.get("TOY_LOG"):
        with open(log, "a+") as stream:  # noqa: PTH123
            if stream.tell() == int(os.environ.get("TOY_DIES_AT", -1)):
                os._exit(9)
            stream.write(".")
    rng = np.random.default_rng(seed)
    positions = np.sort(rng.integers(scenario.length, size=scenario.length * 3 // 100))
    if sweep := scenario.selection:
        near = np.abs(positions - sweep.position) < 700
        lost = near * (0.6 if sweep.start_frequency else 0.95)
        positions = positions[rng.random(len(positions)) > lost]
    matrix = rng.random((len(positions), scenario.chromosomes)) < 0.3
    return shic.Genotypes.from_matrix(positions, matrix, scenario.length)


def snps(region):
    return len(region.positions)


def build(training):
    from sklearn.naive_bayes import GaussianNB

    return GaussianNB(var_smoothing=0.01)


def draw_odd(rng, priors):
    sweep = shic.Sweep(position=priors.draw_position(rng), s=0.01)
    return priors.draw_neutral(rng).with_selection(sweep)


@shic.hookimpl
def shic_simulators():
    yield shic.Simulator(name="toy", simulate=simulate, objection=lambda scenario: None)


@shic.hookimpl
def shic_statistics():
    yield shic.Statistic(name="snps", compute=snps)
    yield shic.Statistic(name="copies", compute=lambda region: region.derived_counts.sum())


@shic.hookimpl
def shic_classes():
    yield shic.RegionClass(name="odd", draw=draw_odd, group="its own")


@shic.hookimpl
def shic_classifiers():
    five = ("hard", "linkedHard", "soft", "linkedSoft", "neutral")
    yield shic.Classifier(name="bayes", build=build, statistics=("snps",), classes=five)
    yield shic.Classifier(
        name="narrow",
        build=build,
        statistics=("snps",),
        classes=("hard", "neutral"),
        layout="subwindow",
        normalised=False,
    )
