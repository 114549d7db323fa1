"""The CLR's values and CPU time, against SweepFinder2 (on the PATH, or named by SWEEPFINDER2)."""

import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
from bench_features import seconds
from threadpoolctl import threadpool_limits

import shic

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support import sweepfinder

REGISTRY = shic.Registry()
PRIORS = shic.Priors(
    window=100_000,
    subwindows=1,
    mutation_rate=shic.Fixed(2.4e-8),
    recombination_rate=shic.Fixed(2e-8),
)
EACH = 3


def simulate(class_name, seed):
    region_class = REGISTRY.get(shic.RegionClass, class_name)
    simulator = REGISTRY.get(shic.Simulator, "builtin")
    scenario = region_class.call(region_class.draw, np.random.default_rng(seed), PRIORS)
    return simulator.call(simulator.simulate, scenario, seed).segregating()


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main():
    clr = REGISTRY.get(shic.Statistic, "CLR")
    unfitted = shic.FeatureSet(statistics=(clr,), window=PRIORS.window, subwindows=1)
    neutral = (unfitted.region_of(simulate("neutral", seed)) for seed in range(100, 150))
    features = unfitted.with_backgrounds(neutral)
    if not sweepfinder.PROGRAM:
        print("SweepFinder2 is skipped: put it on the PATH, or set SWEEPFINDER2")
    print("One subwindow: 100 chromosomes, θ = 96, ρ = 80, 200 positions")
    print("class      SNPs       CLR     ms   SweepFinder2's     ms")
    for class_name in ("neutral", "soft", "hard"):
        for seed in range(1, EACH + 1):
            genotypes = simulate(class_name, seed)
            value, taken = features.of_window(genotypes)[0], seconds(features.of_window, genotypes)
            row = f"{class_name:9}{len(genotypes):6}{value:10.2f}{1000 * taken:7.2f}"
            if sweepfinder.PROGRAM:
                began = children_seconds()
                with tempfile.TemporaryDirectory() as scratch:
                    theirs = sweepfinder.best_clr(
                        genotypes, features.backgrounds["CLR"], Path(scratch)
                    )
                row += f"{theirs:17.2f}{1000 * (children_seconds() - began):7.0f}"
            print(row, flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
