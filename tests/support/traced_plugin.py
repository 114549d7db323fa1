"""A local plugin that makes whole experiments cheap, and leaves a trace of its work.

It uses what is hard to send to workers: a kernel, a cache, options and postponed annotations.
"""

from __future__ import annotations

import functools
import os
import time
from pathlib import Path

import attrs
import numpy as np

import shic

POWER = 1


def trace(mark):
    """One byte for each piece of work, in a file for each process."""
    if folder := os.environ.get("TOY_TRACE"):
        with Path(folder, f"{os.getpid()}.trace").open("a") as stream:
            stream.write(mark)


def wait_at_gate():
    while Path(os.environ.get("TOY_TRACE", ""), "gate").exists():
        time.sleep(0.05)


def simulate(scenario, seed):
    trace("n" if scenario.selection is None else "s")
    if scenario.selection is None:
        wait_at_gate()
    rng = np.random.default_rng(seed)
    positions = np.sort(rng.integers(scenario.length, size=60))
    if scenario.selection is not None:
        distance = abs(positions - scenario.selection.position) / scenario.length
        positions = positions[rng.random(60) < 3 * distance]
    matrix = rng.random((len(positions), scenario.chromosomes)) < 0.3
    return shic.Genotypes.from_matrix(positions, matrix, scenario.length)


@shic.kernel
def total(values):
    found = 0.0
    for value in values:
        found += value
    return found


@functools.cache
def weight(scale):
    return 2.0 * scale


@attrs.frozen
class Scaling:
    scale: shic.Prior = shic.option(shic.Fixed(1), help="Its upper end multiplies the value.")


def load(region, options):
    trace("m")
    return weight(options.scale.high) * total(region.frequencies**POWER)


class Centroids:
    """It has no `to_arrays`, and its fit depends on the seed."""

    def __init__(self, training):
        self.seed = training.seed

    def fit(self, X, y):
        kept = np.random.default_rng(self.seed).random(len(y)) < 0.8
        self.centres = np.array([X[kept & (y == label)].mean(axis=0) for label in np.unique(y)])

    def predict_proba(self, X):
        closeness = 1 / (1e-9 + ((X[:, None] - self.centres) ** 2).sum(axis=2))
        return closeness / closeness.sum(axis=1, keepdims=True)


COMPONENTS = (
    shic.Statistic(name="load", description="Toy", compute=load, options=Scaling),
    shic.Simulator(name="toy", description="Toy", simulate=simulate, objection=lambda _: None),
    shic.Classifier(
        name="centroids",
        description="Toy",
        build=Centroids,
        statistics=("load",),
        classes=("neutral", "hard", "linkedHard", "soft"),
    ),
)


@shic.hookimpl
def shic_statistics():
    return COMPONENTS[0]


@shic.hookimpl
def shic_simulators():
    return COMPONENTS[1]


@shic.hookimpl
def shic_classifiers():
    return COMPONENTS[2]
