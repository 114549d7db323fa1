"""A VCF of 1,000 diploids: reading it, and its features. Times are CPU seconds on one core.

Flex-sweep is timed too if `flexsweep` is on PATH, or FLEXSWEEP names it. No time includes imports
or compilation.
"""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import cyvcf2
import msprime
import numpy as np

import shic
from shic.files import ReadOptions, read_genome, write_vcf

DIPLOIDS = 1000
LENGTH = 3_300_000
SUBWINDOW = 100_000
REPEATS = 3

# Its nearest to our nine statistics, once for each subwindow, after a run that compiles them.
FLEXSWEEP_JOB = f"""
import sys, time
from flexsweep.fv import calculate_stats_vcf_flat
for path, length in zip(sys.argv[1:], ({SUBWINDOW}, {LENGTH})):
    began = time.process_time()
    assert calculate_stats_vcf_flat(
        path, [f"1:1-{{length}}"], locus_length=length, step={SUBWINDOW}, windows=[{SUBWINDOW}],
        stats="pi theta_w theta_h k_counts h1 h12 h2_h1 zns omega_max".split(),
        parallel_manager=lambda tasks: [job(*args, **keywords) for job, args, keywords in tasks],
    ) is not None
print(time.process_time() - began)
"""


def simulate():
    trees = msprime.sim_ancestry(
        DIPLOIDS,
        sequence_length=LENGTH,
        recombination_rate=1e-8,
        population_size=10_000,
        random_seed=1,
    )
    trees = msprime.sim_mutations(trees, rate=2e-8, model="binary", random_seed=1)
    samples = shic.Samples.numbered((2,) * DIPLOIDS)
    matrix = trees.genotype_matrix()
    return shic.Genotypes.from_matrix(trees.sites_position, matrix, LENGTH, samples)


def unphased_with_missing_calls(genotypes):
    matrix = genotypes.matrix()
    matrix[(np.random.default_rng(1).random((len(matrix), DIPLOIDS)) < 0.1).repeat(2, axis=1)] = -1
    samples = shic.Samples.numbered((2,) * DIPLOIDS, phased=False)
    return shic.Genotypes.from_matrix(genotypes.positions, matrix, LENGTH, samples)


def write(folder, name, genotypes):
    path = folder / f"{name}.vcf"
    write_vcf(path, {"1": genotypes})
    if shutil.which("bgzip"):
        subprocess.run(["bgzip", path], check=True)
        return path.with_suffix(".vcf.gz")
    return path


def cyvcf2_records(path):
    for _ in cyvcf2.VCF(str(path)):
        pass


def cyvcf2_genotypes(path):
    for variant in cyvcf2.VCF(str(path)):
        variant.genotype.array()


def shic_genotypes(path):
    runtime = shic.Runtime(shic.RunOptions(jobs=1, quiet=True))
    with read_genome(path, ReadOptions(), runtime) as genome:
        for start in range(0, LENGTH, SUBWINDOW):
            genome.contigs[0].genotypes(start, start + SUBWINDOW)


def shic_features(path):
    shic.stats(path, jobs=1, quiet=True)


def flexsweep_seconds(program, paths):
    python = Path(program).with_name("python")
    threads = ("OMP", "OPENBLAS", "NUMBA")
    one_core = os.environ | {f"{name}_NUM_THREADS": "1" for name in threads}
    one_core["POLARS_MAX_THREADS"] = "1"
    command = [python, "-c", FLEXSWEEP_JOB, *paths]
    return float(subprocess.check_output(command, env=one_core).split()[-1])


def best_times(jobs, path):
    """The jobs take turns, so that a busy machine slows them alike."""
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(REPEATS):
        for name, job in jobs.items():
            began = time.process_time()
            job(path)
            best[name] = min(best[name], time.process_time() - began)
    return best


def main():
    jobs = {
        "cyvcf2, records only": cyvcf2_records,
        "cyvcf2, with genotypes": cyvcf2_genotypes,
        "shic, genotypes": shic_genotypes,
        "shic, nine statistics": shic_features,
    }
    flexsweep = os.environ.get("FLEXSWEEP") or shutil.which("flexsweep")
    if not flexsweep:
        print("Flex-sweep is not installed, and is skipped.")
    phased = simulate()
    cases = {"phased": phased, "unphased, 10% missing": unphased_with_missing_calls(phased)}
    with tempfile.TemporaryDirectory() as scratch:
        for number, (case, genotypes) in enumerate(cases.items()):
            print(f"{case}: {len(genotypes):,} SNPs in {LENGTH / 1e6} Mb")
            path = write(Path(scratch), number, genotypes)
            times = best_times(jobs, path)
            if flexsweep and genotypes is phased:
                small = write(Path(scratch), "small", phased.between(0, SUBWINDOW))
                times["Flex-sweep, nine statistics"] = flexsweep_seconds(flexsweep, [small, path])
            for name, seconds in times.items():
                ratio = seconds / times["cyvcf2, with genotypes"]
                print(f"  {name:28}{seconds / LENGTH * 1e6:7.3f} s per Mb{ratio:7.2f} times")


if __name__ == "__main__":
    main()
