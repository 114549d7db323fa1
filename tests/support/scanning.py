"""Small genomes with known sweeps, and readers for a scan's output."""

import csv
import json

import attrs
import numpy as np

import shic

WINDOW = 220_000
SUBWINDOW = 20_000
QUICK = {"window": WINDOW, "replicates": 100, "null_replicates": 400, "jobs": 1, "quiet": True}


def simulate_contig(length, seed, sweep_at=None, individuals=12):
    registry, rng = shic.Registry(), np.random.default_rng(seed)
    priors = shic.Priors(
        window=length,
        subwindows=1,
        chromosomes=2 * individuals,
        mutation_rate=shic.Fixed(4e-8),
        recombination_rate=shic.Fixed(2e-8),
    )
    scenario = priors.draw_neutral(rng)
    if sweep_at is not None:
        scenario = scenario.with_selection(shic.Sweep(position=sweep_at, s=0.01, end_time=10))
    simulator = registry.get(shic.Simulator, "builtin")
    genotypes = simulator.call(simulator.simulate, scenario, seed)
    genotypes = genotypes.take(np.diff(genotypes.positions, prepend=-1) > 0)
    return attrs.evolve(genotypes, samples=shic.Samples.numbered((2,) * individuals))


def rows_of(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())
