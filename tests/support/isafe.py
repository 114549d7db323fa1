"""Runs iSAFE (on the PATH, with bcftools) as its manual says, with a control group or without."""

import shutil
import subprocess

import pandas as pd

PROGRAM = shutil.which("isafe")


def prepare(folder, contigs):
    """Takes the folder of `genomes.write_files`, whose ancestral allele is always A."""
    vcf = folder / "genome.vcf"
    subprocess.run(["bcftools", "view", "-Ob1", "-o", folder / "genome.bcf", vcf], check=True)
    subprocess.run(["bcftools", "index", "-f", folder / "genome.bcf"], check=True)
    longest = max(one.length for one in contigs)
    (folder / "ancestral.fa").write_text(">1\n" + ("A" * 60 + "\n") * (longest // 60 + 1))
    panel = pd.read_csv(folder / "panel.tsv", sep="\t", header=None)
    for name, (_, part) in zip(("case", "control"), panel.groupby(1, sort=False), strict=True):
        part[[1, 0]].to_csv(folder / name, sep="\t", header=False, index=False)


def scores(folder, chrom, start, end, has_control):
    """By POS, for the variants that it ranks."""
    bcf = folder / "genome.bcf"
    command = [PROGRAM, "-i", bcf, "-o", folder / "isafe", "--AA", folder / "ancestral.fa"]
    command += ["--region", f"{chrom}:{start}-{end}", "--sample-case", folder / "case"]
    command += ["--vcf-cont", bcf, "--sample-cont", folder / "control"] * has_control
    subprocess.run([*command, "--IgnoreGaps", "--StatusOff", "--WarningOff"], check=True)
    return pd.read_csv(folder / "isafe.iSAFE.out", sep="\t", index_col="POS").iSAFE
