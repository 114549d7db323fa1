"""Whole commands by the clock: start-up, a second core, and a scan at ten times the length.

Run it on a quiet machine. It needs htslib's bgzip and tabix, and a few minutes.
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

DIPLOIDS = 1000
PIECE = 5_000_000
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


def write_genome(path, pieces):
    """One long contig that repeats a simulated piece."""
    simulator = shic.Registry().get(shic.Simulator, "builtin")
    priors = shic.Priors(window=PIECE, subwindows=1, chromosomes=2 * DIPLOIDS)
    piece = simulator.call(simulator.simulate, priors.draw_neutral(np.random.default_rng(1)), 1)
    piece = attrs.evolve(piece, samples=shic.Samples.numbered((2,) * DIPLOIDS), end=PIECE * pieces)
    lines = vcf_text({"1": piece}).encode().splitlines(keepends=True)
    records = [line.split(b"\t", 2) for line in lines if line[:1] != b"#"]
    with path.open("wb") as stream:
        bgzip = subprocess.Popen(["bgzip", "-l", "2"], stdin=subprocess.PIPE, stdout=stream)
        bgzip.stdin.writelines(line for line in lines if line[:1] == b"#")
        for offset in range(0, PIECE * pieces, PIECE):
            bgzip.stdin.writelines(
                b"1\t%d\t%s" % (int(at) + offset, rest) for _, at, rest in records
            )
        bgzip.communicate()
    subprocess.run(["tabix", "-p", "vcf", path], check=True)


def report(name, one, two):
    print(
        f"{name}: {one[0]:.1f} s and {one[1]:.0f} MB on one core, {two[0]:.1f} s and "
        f"{two[1]:.0f} MB on two: {one[0] / two[0]:.2f} times as fast"
    )


def main(folder):
    print(f"--help: {min(timed('--help')[0] for _ in range(5)):.2f} s")
    study = folder / "study.yaml"
    study.write_text(EXPERIMENT)
    timed("run", study, "--set", "training_sets.train.replicates=10", "-o", folder / "compile")
    report(
        "5,500 replicates, simulated and classified",
        *(timed("run", study, "-o", folder / f"study{n}", "--jobs", n) for n in (1, 2)),
    )
    if not (shutil.which("bgzip") and shutil.which("tabix")):
        print("bgzip or tabix is not installed, so the scans are skipped.")
        return
    short, long, model = folder / "short.vcf.gz", folder / "long.vcf.gz", folder / "model.shic"
    for path, pieces in ((short, 2), (long, 20)):
        # In a process of its own, or each command would inherit this one's peak memory.
        subprocess.run([sys.executable, __file__, path, str(pieces)], check=True)
    timed("scan", short, "-o", folder, "--replicates", 20, "--window", 1_100_000)
    for name, path in (("10 Mb", short), ("100 Mb", long)):
        scan = ("scan", path, "--model", model, "-o", folder / "scan", "--jobs")
        report(f"Scan of {name}, {DIPLOIDS:,} diploids", timed(*scan, 1), timed(*scan, 2))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        write_genome(Path(sys.argv[1]), int(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
