"""Whole commands by the clock: start-up, a second core, and a scan at ten times the length.

Run it on a quiet machine. It needs htslib's bgzip and tabix, 2 GB of disk and about 15 minutes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import attrs
import numpy as np

import shic
from shic.files import vcf_text

PIECE = 5_000_000
CONTIG = 100_000_000
EXPERIMENT = """
simulation: {mutation_rate: 2.4e-8, recombination_rate: 2e-8}
methods: [shic]
training_sets: {train: {replicates: 1000}}
test_sets: {test: {replicates: 100}}
models: []
resamples: 100
"""


def timed(*arguments):
    """Seconds by the clock, and the peak memory of the largest process in MB."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "shic", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    per_megabyte = 1e6 if sys.platform == "darwin" else 1e3
    return time.perf_counter() - began, usage.ru_maxrss / per_megabyte


def write_genome(path, megabases, diploids):
    """Contigs of up to 100 Mb, which repeat a simulated piece."""
    simulator = shic.Registry().get(shic.Simulator, "builtin")
    priors = shic.Priors(window=PIECE, subwindows=1, chromosomes=2 * diploids)
    piece = simulator.call(simulator.simulate, priors.draw_neutral(np.random.default_rng(1)), 1)
    length = min(megabases * 1_000_000, CONTIG)
    piece = attrs.evolve(piece, samples=shic.Samples.numbered((2,) * diploids), end=length)
    lines = vcf_text({"1": piece}).encode().splitlines(keepends=True)
    records = [line.split(b"\t", 2) for line in lines if line[:1] != b"#"]
    with path.open("wb") as stream:
        bgzip = subprocess.Popen(["bgzip", "-l2", "-@2"], stdin=subprocess.PIPE, stdout=stream)
        bgzip.stdin.writelines(line for line in lines if line[:1] == b"#")
        for start in range(0, megabases * 1_000_000, PIECE):
            contig, offset = divmod(start, CONTIG)
            bgzip.stdin.writelines(
                b"%d\t%d\t%s" % (contig + 1, int(at) + offset, rest) for _, at, rest in records
            )
        bgzip.communicate()
    subprocess.run(["tabix", "-p", "vcf", path], check=True)


def genome(folder, megabases, diploids):
    # In a process of its own, or each command would inherit this one's peak memory.
    path = folder / f"{megabases}-{diploids}.vcf.gz"
    subprocess.run([sys.executable, __file__, path, str(megabases), str(diploids)], check=True)
    return path


def compare(name, folder, *arguments):
    """Each run has an output folder of its own, so that none finds another's batches."""
    outputs = [("-o", tempfile.mkdtemp(dir=folder)) if folder else () for _ in range(2)]
    one, two = (timed(*arguments, *outputs[jobs - 1], "--jobs", jobs) for jobs in (1, 2))
    print(
        f"{name}: {one[0]:.1f} s and {one[1]:.0f} MB on one core, {two[0]:.1f} s and "
        f"{two[1]:.0f} MB on two: {one[0] / two[0]:.2f} times as fast",
        flush=True,
    )


def main(folder):
    print(f"--help: {min(timed('--help')[0] for _ in range(5)):.2f} s")
    study = folder / "study.yaml"
    study.write_text(EXPERIMENT)
    timed("run", study, "--set", "training_sets.train.replicates=10", "-o", folder / "compile")
    compare("20,000 replicates as ms text", None, "ms", 100, 20000, 110000, "-t", 1056, "-r", 880)
    compare("5,500 replicates, simulated and classified", folder, "run", study)
    if not (shutil.which("bgzip") and shutil.which("tabix")):
        print("bgzip or tabix is not installed, so the scans are skipped.")
        return
    timed("scan", genome(folder, 10, 1000), "-o", folder, "--replicates", 20, "--window", 1_100_000)
    for megabases in (10, 100, 1000):
        scan = "scan", genome(folder, megabases, 1000), "--model", folder / "model.shic"
        compare(f"Scan of {megabases:,} Mb, 1,000 diploids, with a saved model", folder, *scan)
    compare(
        "Scan of 100 Mb, 50 diploids, with no settings", folder, "scan", genome(folder, 100, 50)
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write_genome(Path(sys.argv[1]), *map(int, sys.argv[2:]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
