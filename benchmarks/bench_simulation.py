"""Simulating against msprime and discoal: a replicate to genotypes, then whole commands to text.

Times are CPU time on one core, without compilation. Only the whole commands include imports.
discoal is timed if it is on the PATH, or DISCOAL names it.
"""

import os
import resource
import shutil
import subprocess
import sys
import time
from functools import partial

import msprime
import numpy as np

import shic
from shic.commands.discoal_flags import parse_command

SITES = 110_000
ROUNDS = 3
HARD = "-r 880 -ws 0.01 -a 1000"
DISCOAL = shutil.which(os.environ.get("DISCOAL", "discoal"))
# Chromosomes, flags, and the replicates in a round for shic, msprime and discoal.
CASES = {
    "neutral": (100, "-r 880", (50, 8, 2)),
    "hard sweep": (100, HARD, (50, 8, 2)),
    "soft sweep": (100, f"{HARD} -f 0.1 -i 4", (50, 0, 2)),
    "ρ = 8,800": (100, "-r 8800", (8, 1, 0)),
    "500 chromosomes": (500, "-r 880", (20, 3, 0)),
    "5,000 chromosomes": (5000, "-r 880", (10, 1, 0)),
}
COMMANDS = [
    "20 1 1000 -t 10 -r 10",
    "20 10000 1000 -t 10 -r 10",
    "20 100 1000 -t 10 -r 10 -ws 0.01 -a 500",
    "100 20 110000 -t 1056 -r 880",
]


def cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def run_shic(simulator, scenario, seeds):
    for seed in seeds:
        simulator.call(simulator.simulate, scenario, seed)


def run_msprime(scenario, seeds):
    size, sweep, model = scenario.demography.demes[0].size_at(0), scenario.selection, None
    if sweep:
        selected = msprime.SweepGenicSelection(
            position=sweep.position,
            start_frequency=0.5 / size,
            end_frequency=1 - 0.5 / size,
            s=2 * sweep.s,
            dt=1 / (40 * size),
        )
        model = [msprime.StandardCoalescent(duration=sweep.end_time), selected, "hudson"]
    for seed in seeds:
        trees = msprime.sim_ancestry(
            scenario.chromosomes // 2,
            sequence_length=SITES,
            recombination_rate=scenario.recombination.mean_rate,
            population_size=size,
            model=model,
            random_seed=seed,
        )
        mutated = msprime.sim_mutations(
            trees, scenario.mutation_rate, model="binary", discrete_genome=False, random_seed=seed
        )
        mutated.genotype_matrix()


def seconds_of_command(*words):
    began = cpu_seconds()
    subprocess.run([str(word) for word in words], stdout=subprocess.DEVNULL, check=True)
    return cpu_seconds() - began


def run_discoal(words, seeds):
    seconds_of_command(DISCOAL, words[0], len(seeds), *words[2:], "-d", seeds[0], 1)


def milliseconds(runs, counts):
    """For a replicate of each. The runs take turns, so that all meet the same load."""
    totals = np.zeros(len(runs))
    for turn in range(ROUNDS):
        for index, (run, count) in enumerate(zip(runs, counts, strict=True)):
            if run and count:
                began = cpu_seconds()
                run(range(1 + turn * count, 1 + (turn + 1) * count))
                totals[index] += (cpu_seconds() - began) / count
    return 1000 * totals / ROUNDS


def compare_replicates():
    simulator = shic.Registry().get(shic.Simulator, "builtin")
    print(f"θ = 1056, N = 10,000; msprime {msprime.__version__}")
    print(f"{'':<20}{'shic':>10}{'msprime':>22}{'discoal':>22}")
    for name, (chromosomes, flags, counts) in CASES.items():
        words = f"{chromosomes} 1 {SITES} -t 1056 -N 10000 {flags}".split()
        scenario = parse_command(words).draw(np.random.default_rng(1))
        runs = (
            partial(run_shic, simulator, scenario),
            partial(run_msprime, scenario),
            DISCOAL and partial(run_discoal, words),
        )
        runs[0]([1])
        ours, *peers = milliseconds(runs, counts)
        cells = [f"{peer:.0f} ms ({peer / ours:.1f}×)" if peer else "-" for peer in peers]
        print(f"{name:<20}{ours:>7.1f} ms{cells[0]:>22}{cells[1]:>22}", flush=True)


def compare_commands():
    print(f"\n{'':<44}{'shic ms':>10}{'discoal':>10}")
    for command in COMMANDS:
        words = [*command.split(), "-d", 1, 2]
        ours = seconds_of_command(sys.executable, "-m", "shic", "ms", *words, "--jobs=1", "--quiet")
        theirs = f"{seconds_of_command(DISCOAL, *words):.2f} s" if DISCOAL else "-"
        print(f"{command:<44}{ours:>8.2f} s{theirs:>10}", flush=True)


if __name__ == "__main__":
    compare_replicates()
    compare_commands()
