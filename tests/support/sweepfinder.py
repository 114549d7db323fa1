"""Runs SweepFinder2, if it is on the PATH or named by SWEEPFINDER2."""

import os
import shutil
import subprocess

import numpy as np

PROGRAM = shutil.which(os.environ.get("SWEEPFINDER2", "SweepFinder2"))


def best_clr(genotypes, spectrum, folder, positions=200):
    sites = genotypes.positions + 1
    counts = [sites, genotypes.allele_counts(), genotypes.called_counts(), 0 * sites]
    header = "position\tx\tn\tfolded"
    np.savetxt(folder / "snps", np.transpose(counts), "%d", "\t", header=header, comments="")
    np.savetxt(folder / "spectrum", list(enumerate(spectrum[:-1])), ["%d", "%.12e"], "\t")
    command = [PROGRAM, "-l", str(positions), "snps", "spectrum", "out"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return np.loadtxt(folder / "out", skiprows=1)[:, 1].max()
