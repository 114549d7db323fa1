"""Features, against diploSHIC and Flex-sweep. Times are CPU time on one core.

DIPLOSHIC_PYTHON and FLEXSWEEP_PYTHON name the interpreters of the peers' own environments.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import bench_vcf
import msprime
import numpy as np
from threadpoolctl import threadpool_limits

import shic
from shic.files import ReadOptions, ms_header, ms_text, read_genome, read_ms

WINDOW = 1_100_000
PEERS = {"diploSHIC": "DIPLOSHIC_PYTHON", "Flex-sweep": "FLEXSWEEP_PYTHON"}
ONE_THREAD = {
    f"{library}_THREADS": "1" for library in ("OMP_NUM", "OPENBLAS_NUM", "NUMBA_NUM", "POLARS_MAX")
}
NINE = ["pi", "thetaW", "thetaH", "HapCount", "H1", "H12", "H2/H1", "ZnS", "Omega"]
FIFTEEN = [*NINE, "tajD", "fayWuH", "maxFDA", "distVar", "distSkew", "distKurt"]
REGISTRY = shic.Registry()


def feature_set(names, phased=True):
    statistics = [REGISTRY.get(shic.Statistic, name) for name in names]
    if not phased:
        statistics = [REGISTRY.get(shic.Statistic, one.unphased or one.name) for one in statistics]
    return shic.FeatureSet(statistics=tuple(statistics), window=WINDOW, subwindows=11)


def simulate(chromosomes, theta, seed):
    trees = msprime.sim_ancestry(
        chromosomes // 2,
        population_size=0.25,
        sequence_length=WINDOW,
        recombination_rate=880 / WINDOW,
        random_seed=seed,
    )
    trees = msprime.sim_mutations(trees, rate=theta / WINDOW, model="binary", random_seed=seed)
    samples = shic.Samples.numbered((2,) * (chromosomes // 2))
    matrix = trees.genotype_matrix().astype(np.int8)
    return shic.Genotypes.from_matrix(trees.sites_position, matrix, WINDOW, samples).segregating()


def with_missing_calls(genotypes):
    matrix = genotypes.matrix()
    gaps = np.random.default_rng(1).random((len(matrix), len(genotypes.samples)), np.float32) < 0.1
    matrix[gaps.repeat(2, axis=1)] = -1
    return shic.Genotypes.from_matrix(genotypes.positions, matrix, WINDOW, genotypes.samples)


def seconds(job, *arguments):
    """The best of three, so the first may compile."""
    times = []
    for _ in range(3):
        began = time.process_time()
        job(*arguments)
        times.append(time.process_time() - began)
    return min(times)


def of_replicates(features, replicates):
    features.normalised(np.array([features.of_window(one) for one in replicates]))


def of_ms_file(features, path):
    of_replicates(features, read_ms(path, WINDOW))


def of_vcf(features, path):
    runtime = shic.Runtime(shic.RunOptions(jobs=1, quiet=True))
    with read_genome(path, ReadOptions(), runtime) as genome:
        for start in range(0, bench_vcf.LENGTH, bench_vcf.SUBWINDOW):
            features.of_subwindow(genome.contigs[0].genotypes(start, start + bench_vcf.SUBWINDOW))


def write_ms(path, replicates):
    rng = np.random.default_rng(1)
    header = ms_header(f"ms {replicates[0].chromosomes} {len(replicates)}", [1])
    path.write_text(header + "".join(ms_text(one, rng) for one in replicates))
    return path


def show(name, taken, ours=None):
    ratio = f"{taken / ours:8.1f} times shic's" if ours else ""
    print(f"  {name:44}{1000 * taken:9.2f} ms{ratio}", flush=True)


def compare_with_peers(path, length, small_path, units, ours):
    for peer, variable in PEERS.items():
        if variable not in os.environ:
            print(f"  {peer} is skipped: set {variable}")
            continue
        script = Path(__file__).parent / "peers" / f"run_{peer.lower().replace('-', '')}.py"
        command = [os.environ[variable], script, path, str(length), small_path]
        done = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{peer} failed:\n{done.stderr}")
        show(f"{peer}, the 15, from the file", float(done.stdout.split()[-1]) / units, ours)


def replicates_against_peers(folder, theta, count):
    replicates = [simulate(100, theta, seed) for seed in range(1, count + 1)]
    print(
        f"A replicate: 100 chromosomes, θ = {theta}, {np.mean([*map(len, replicates)]):,.0f} SNPs"
    )
    for label, names in (("nine", NINE), ("15", FIFTEEN)):
        taken = seconds(of_replicates, feature_set(names), replicates)
        show(f"shic, the {label}, in memory", taken / count)
    path = write_ms(folder / "all.ms", replicates)
    ours = seconds(of_ms_file, feature_set(FIFTEEN), path) / count
    show("shic, the 15, from the file", ours)
    compare_with_peers(path, WINDOW, write_ms(folder / "one.ms", replicates[:1]), count, ours)


def vcf_against_peers(folder):
    genotypes, megabases = bench_vcf.simulate().segregating(), bench_vcf.LENGTH / 1e6
    print(f"1 Mb of VCF: 1,000 diploids, {len(genotypes) / megabases:,.0f} SNPs")
    path = bench_vcf.write(folder, "all", genotypes)
    ours = seconds(of_vcf, feature_set(FIFTEEN), path) / megabases
    show("shic, the 15, from the file", ours)
    show("shic, the nine, from the file", seconds(of_vcf, feature_set(NINE), path) / megabases)
    show("cyvcf2, reading alone", seconds(bench_vcf.cyvcf2_genotypes, path) / megabases, ours)
    few = bench_vcf.write(folder, "few", genotypes.of_individuals(range(10)).segregating())
    compare_with_peers(path, bench_vcf.LENGTH, few, megabases, ours)


def other_samples():
    default = REGISTRY.get(shic.Classifier, "default").statistics
    sizes = (20, 1056), (100, 1056), (100, 5280), (1000, 1056), (1000, 5280), (5000, 1056)
    print("In memory, ms. The nine, then the default method's statistics, each as: phased;")
    print("with 10% missing; unphased; with 10% missing. Then iHH; and iHS with nSL.")
    for chromosomes, theta in sizes:
        complete = simulate(chromosomes, theta, seed=1)
        forms = complete, with_missing_calls(complete)
        cases = [
            (feature_set(names, phased), one)
            for names in (NINE, default)
            for phased in (True, False)
            for one in forms
        ]
        cases += [(feature_set(names), complete) for names in (["iHH"], ["iHS", "nSL"])]
        row = ""
        for features, one in cases:
            fitted = features.with_backgrounds([features.region_of(one)])
            row += f"{1000 * seconds(of_replicates, fitted, [one]):7.1f}"
        print(f"  {chromosomes:5} chromosomes, {len(complete):6} SNPs{row}", flush=True)


def main():
    print(f"The nine: {' '.join(NINE)}\nThe 15 add: {' '.join(FIFTEEN[9:])}")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        replicates_against_peers(Path(scratch), theta=1056, count=20)
        replicates_against_peers(Path(scratch), theta=5280, count=3)
        vcf_against_peers(Path(scratch))
        other_samples()


if __name__ == "__main__":
    main()
