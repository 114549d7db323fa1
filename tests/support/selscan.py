"""Runs selscan (on the PATH) beside `shic stats --per-snp`, on simulated populations."""

import shutil
import subprocess

import numpy as np
import pandas as pd

import shic
from shic.files import write_vcf

PROGRAM = shutil.which("selscan")
FLAGS = {"iHS": "ihs", "nSL": "nsl", "XP-EHH": "xpehh", "XP-nSL": "xpnsl"}


def two_populations(haplotypes, length, seed=1):
    """Human-like, with `haplotypes` from each of A and B."""
    import msprime

    history = msprime.Demography()
    for name in ("A", "B", "ancestor"):
        history.add_population(name=name, initial_size=10_000)
    history.add_population_split(time=1000, derived=["A", "B"], ancestral="ancestor")
    trees = msprime.sim_ancestry(
        dict.fromkeys("AB", haplotypes // 2),
        demography=history,
        sequence_length=length,
        recombination_rate=1e-8,
        random_seed=seed,
    )
    trees = msprime.sim_mutations(trees, 1.2e-8, model="binary", random_seed=seed)
    calls = np.array([one.genotypes.astype(np.int8) for one in trees.variants(copy=False)])
    samples = shic.Samples.numbered((2,) * haplotypes)
    positions = trees.sites_position.astype(np.int64)
    genotypes = shic.Genotypes.from_matrix(positions, calls, length, samples).segregating()
    # Reading a pair of VCFs, selscan 3.0.0 takes some SNPs for invariant: if phased, those at
    # exactly one half; if not, those with no heterozygote.
    has_heterozygote = (genotypes.dosages() == 1).any(axis=1)
    return genotypes.take((genotypes.allele_counts() != haplotypes) & has_heterozygote)


def write_inputs(folder, genotypes):
    """One file of both with a panel, and one for each population. The first half is A."""
    count = len(genotypes.samples)
    write_vcf(folder / "both.vcf", {"1": genotypes})
    write_vcf(folder / "A.vcf", {"1": genotypes.of_individuals(range(count // 2))})
    write_vcf(folder / "B.vcf", {"1": genotypes.of_individuals(range(count // 2, count))})
    rows = (f"s{k}\t{'AB'[k >= count // 2]}\n" for k in range(count))
    (folder / "panel.tsv").write_text("sample\tpopulation\n" + "".join(rows))


def _call(folder, *words):
    subprocess.run([PROGRAM, *map(str, words)], cwd=folder, check=True, capture_output=True)


def run(folder, name, phased, *options):
    """Its table by position. Distances are in bases unless `options` give a map."""
    words = [f"--{FLAGS[name]}", "--vcf", "A.vcf", "--threads", 1, "--out", "theirs", *options]
    words += ["--vcf-ref", "B.vcf"] * name.startswith("XP") + ["--unphased"] * (not phased)
    _call(folder, *words, *["--pmap"] * ("--map" not in options))
    return pd.read_csv(folder / f"theirs.{FLAGS[name]}.out", sep="\t", index_col="pos")


def standardise(folder, name):
    """The standardised scores of the last `run`."""
    output = f"theirs.{FLAGS[name]}.out"
    _call(folder, "norm", f"--{FLAGS[name]}", "--files", output)
    (path,) = folder.glob(f"{output}*.norm")
    return pd.read_csv(path, sep="\t", index_col="pos").filter(like="norm").iloc[:, 0]


def mended_unphased(table, name, genotypes):
    """selscan 3.0.0 starts the reference's EHH with the focal sample's count of derived
    homozygotes. This takes that term out of its integral, from the first step on each side."""
    dosages, half = genotypes.dosages(), len(genotypes.samples) // 2
    focal, reference = ((part == 2).sum(axis=1) for part in np.split(dosages, [half], axis=1))
    others = dosages.shape[1] - half
    excess = (focal * (focal - 1) - reference * (reference - 1)) / (others * (others - 1))
    bases = np.diff(genotypes.positions)
    steps = np.minimum(1, 20_000 / bases) * (bases / 1e6 if name == "XP-EHH" else 1)
    surplus = excess * (np.append(0, steps) + np.append(steps, 0)) / 2
    own, other = table.iloc[:, -4], table.iloc[:, -2]
    return np.log10(own / (other - pd.Series(surplus, genotypes.positions + 1)[table.index]))
