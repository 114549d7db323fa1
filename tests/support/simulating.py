"""Scenarios and summaries that the simulators' tests share."""

import io
import os
import shutil
import warnings

import demes
import numpy as np
import pytest

import shic
from shic import Choice, GeneticMap, SampleSet, Scenario, Simulator
from shic.commands.discoal_flags import parse_command

LENGTH = 110_000
SUBWINDOWS = 11
NINE = ("pi", "thetaW", "thetaH", "HapCount", "H1", "H12", "H2/H1", "ZnS", "Omega")
DISCOAL = shutil.which(os.environ.get("DISCOAL", "discoal"))
needs_discoal = pytest.mark.skipif(not DISCOAL, reason="discoal is not on the PATH or in $DISCOAL")


def graph(text):
    # Demes warns of simultaneous pulses, whose order is tested on purpose.
    with warnings.catch_warnings(action="ignore"):
        return demes.loads("time_units: generations\n" + text)


def one_deme(*epochs):
    """From (end time, size) pairs, oldest first."""
    listed = ", ".join(f"{{end_time: {end}, start_size: {size}}}" for end, size in epochs)
    return graph(f"demes: [{{name: A, epochs: [{listed}]}}]")


CONSTANT = one_deme((0, 10_000))
ADMIXED = graph("""
demes:
  - {name: R, epochs: [{end_time: 3000, start_size: 4000}]}
  - {name: A, ancestors: [R], epochs: [{start_size: 1000, end_size: 8000}]}
  - {name: B, ancestors: [R], epochs: [{start_size: 2000}]}
  - {name: C, ancestors: [A, B], proportions: [0.3, 0.7], start_time: 800,
     epochs: [{start_size: 1500}]}
migrations: [{source: A, dest: B, rate: 2.0e-4}]
pulses:
  - {sources: [B], dest: A, time: 400, proportions: [0.2]}
  - {sources: [A], dest: C, time: 400, proportions: [0.5]}
""")
ADMIXED_SAMPLES = (SampleSet("A", 8), SampleSet("B", 6, 600), SampleSet("C", 6))


def scenario(demography=CONSTANT, theta=100, rho=100, chromosomes=20, **changes):
    """θ and ρ are for N = 10,000."""
    settings = {
        "length": LENGTH,
        "demography": demography,
        "samples": (SampleSet("A", chromosomes),),
        "mutation_rate": theta / 40_000 / LENGTH,
        "recombination": GeneticMap.uniform(rho / 40_000 / LENGTH, LENGTH),
    }
    return Scenario(**settings | changes)


def simulator(name="builtin", **options):
    if name == "discoal":
        options.setdefault("executable", DISCOAL)
    return shic.Registry().get(Simulator, Choice(name, options))


def objection(given, name="builtin", **options):
    chosen = simulator(name, **options)
    return chosen.call(chosen.objection, given)


def replicates(given, count, name="builtin"):
    chosen = simulator(name)
    assert chosen.call(chosen.objection, given) is None
    return (chosen.call(chosen.simulate, given, seed) for seed in range(count))


def reference_flags(shared):
    """Each reference scenario's words, without the program's name."""
    rows = (shared / "sweeps/reference-sims/scenarios.tsv").read_text().splitlines()[1:]
    return {row.split("\t")[0]: row.split("\t")[3].split()[1:] for row in rows}


def scenario_of(words):
    return parse_command(words).draw(np.random.default_rng(0))


def ms_output(arguments, **options):
    output = io.StringIO()
    shic.ms(arguments, output, **{"jobs": 1, "quiet": True} | options)
    return output.getvalue()


def diversity(genotypes):
    """π in each subwindow."""
    counts, n = genotypes.allele_counts(), genotypes.chromosomes
    subwindows = genotypes.positions * SUBWINDOWS // genotypes.end
    return np.bincount(subwindows, 2 * counts * (n - counts) / (n * (n - 1)), SUBWINDOWS)


def divergences(genotypes, sample_sets):
    """Mean pairwise differences within and between sample sets."""
    sizes = np.array([one.chromosomes for one in sample_sets])
    derived = np.add.reduceat(genotypes.matrix().astype(float), sizes.cumsum() - sizes, axis=1)
    differing = derived.T @ (sizes - derived)
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    return ((differing + differing.T) / pairs)[np.triu_indices(len(sizes))]


def nine_statistics(all_genotypes, length=LENGTH):
    """Replicates by statistics by subwindows, as totals."""
    registry = shic.Registry()
    statistics = tuple(registry.get(shic.Statistic, name) for name in NINE)
    features = shic.FeatureSet(statistics=statistics, window=length, subwindows=SUBWINDOWS)
    rows = [features.of_window(genotypes) for genotypes in all_genotypes]
    scales = [[features.subwindow_length**one.site_power] for one in statistics]
    return np.reshape(rows, (len(rows), len(NINE), SUBWINDOWS)) * scales


def standard_scores(values, others):
    """Of the difference between two samples' means, or one's mean and an expectation."""
    values, others = np.array(list(values), float), np.asarray(others, float)
    variance = values.var(axis=0) / len(values)
    if others.ndim == values.ndim:
        variance, others = variance + others.var(axis=0) / len(others), others.mean(axis=0)
    return np.abs(values.mean(axis=0) - others) / np.sqrt(variance)
