"""Mean diversity along sweeps, against expectations that involve no genealogy.

The tolerance is 2%, so a standard error much above 0.6% would let chance alone fail a test.
"""

import attrs
import numpy as np
import pytest

from shic import Sweep
from support import simulating as sim
from support.pair_theory import expected_diversity

pytestmark = pytest.mark.slow

ISLANDS = sim.graph("""
defaults: {epoch: {start_size: 5000}}
demes: [{name: A}, {name: B}]
migrations: [{demes: [A, B], rate: 5.0e-4}]
""")
# A step 100,000 generations ago changes nothing, but stops sweeps from being moved in time.
DATED_ISLANDS = sim.graph("""
defaults: {epoch: {start_size: 5000}}
demes: [{name: A}, {name: B, epochs: [{end_time: 100000, start_size: 5001}, {end_time: 0}]}]
migrations: [{demes: [A, B], rate: 5.0e-4}]
""")
SWEEP = Sweep(position=sim.LENGTH / 2, s=0.02, end_time=200)


def diversities(scenario, count):
    site = int(scenario.selection.position) if scenario.selection else -1
    all_genotypes = sim.replicates(scenario, count)
    return np.array([sim.diversity(one.take(one.positions != site)) for one in all_genotypes])


def assert_close(name, by_replicate, expected):
    ours = by_replicate.mean(axis=0)
    error = (100 * by_replicate.std(axis=0) / ours).max() / np.sqrt(len(by_replicate))
    gaps = 100 * ((ours + ours[::-1]) / 2 / expected - 1)[:6]
    print(f"\n{name}: gap from theory, edge to centre: {gaps.round(1)} %, errors to {error:.1f}")
    assert np.abs(gaps).max() < 2
    assert np.abs(ours / expected - 1).max() < 0.02


@pytest.mark.parametrize("name", ["equilibrium-neutral", "equilibrium-hard", "equilibrium-soft"])
def test_reference_expectations(shared, name):
    rows = (shared / "sweeps/reference-sims/expected_pi.tsv").read_text().splitlines()
    expected = next(np.array(row.split()[1:], float) for row in rows if row.startswith(name))
    scenario = sim.scenario_of(sim.reference_flags(shared)[name])
    assert_close(name, diversities(scenario, 4000), expected)


@pytest.mark.parametrize(
    ("name", "durations", "paths", "count"),
    [
        ("european-hard", (300, 1300), 600, 25_000),
        # Standing variants differ so much in age that 600 paths leave theory an error of 1.3%.
        ("european-soft", (200, 900), 3600, 25_000),
        ("bottleneck-hard", (300, 1000), 600, 5000),
    ],
)
def test_size_changes_during_a_sweep(shared, name, durations, paths, count):
    words = sim.reference_flags(shared)[name]
    # At discoal's default N this sweep would last 50,000 generations.
    scenario = sim.scenario_of([*words, "-N", "10000"] if "bottleneck" in name else words)
    expected = expected_diversity(scenario, durations, paths)
    table = np.loadtxt(shared / f"sweeps/reference-sims/{name}.tsv.gz", skiprows=1)[:, :11]
    theirs = (table.mean(axis=0) + table.mean(axis=0)[::-1]) / 2
    print(f"\n{name}: discoal's gap from theory: {(100 * (theirs / expected - 1))[:6].round(1)} %")
    assert_close(name, diversities(scenario, count), expected)


@pytest.mark.parametrize(
    ("name", "demography", "changes", "durations"),
    [
        ("partial", sim.CONSTANT, {"final_frequency": 0.7}, (150, 800)),
        ("recurrent", sim.CONSTANT, {"recurrent_mutation_rate": 2.5e-5}, (400, 1300)),
        ("two demes, favoured in both", ISLANDS, {}, (400, 1400)),
        ("two demes, favoured in one", DATED_ISLANDS, {"demes": ("A",)}, (250, 1000)),
    ],
)
def test_other_sweeps(name, demography, changes, durations):
    scenario = sim.scenario(demography, 1000, 200, selection=attrs.evolve(SWEEP, **changes))
    expected = expected_diversity(scenario, durations, paths=800)
    # Sweeps that must be timed cost ten times as much.
    count = 9000 if demography is DATED_ISLANDS else 15_000
    assert_close(name, diversities(scenario, count), expected)
