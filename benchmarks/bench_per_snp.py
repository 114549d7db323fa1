"""`shic stats --per-snp` beside selscan (on the PATH): CPU time from VCF to table, and agreement.

python benchmarks/bench_per_snp.py [HAPLOTYPES:MEGABASES ...]

HAPLOTYPES is the size of each of two populations.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support import selscan

SIZES = ("100:30", "2000:3")


def timed(function, *arguments):
    """Its result, and the CPU seconds of the programs that it ran."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = function(*arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return result, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def ours(folder, names, phased):
    source = ["A.vcf"]
    if any(name.startswith("XP") for name in names):
        source = ["both.vcf", "--samples", "panel.tsv", "--population", "A", "--reference", "B"]
    words = ["stats", *source, "--per-snp", "--statistics", ",".join(names), "-o", "ours.tsv"]
    words += ["--jobs", "1", "--quiet", "--phase", "phased" if phased else "unphased"]
    subprocess.run([sys.executable, "-m", "shic", *words], cwd=folder, check=True)
    return pd.read_csv(folder / "ours.tsv", sep="\t", index_col="pos")


def compare(folder, genotypes, phased):
    total = 0
    for name, column in selscan.FLAGS.items():
        table, seconds = timed(ours, folder, [name], phased)
        scores = table[name].dropna()
        row = f"{name:8}{len(scores):8}{seconds:8.1f}"
        if selscan.PROGRAM:
            table, their_seconds = timed(selscan.run, folder, name, phased)
            theirs, total = table[column], total + their_seconds
            row += f"{their_seconds:9.1f}{seconds / their_seconds:7.2f}"
            row += f"{len(scores.index.symmetric_difference(theirs.index)):11}"
            row += f"{(scores - theirs).abs().max():12.1e}"
            if name.startswith("XP") and not phased:
                mended = selscan.mended_unphased(table, name, genotypes)
                row += (
                    f" (r = {scores.corr(theirs):.4f}; mended {(scores - mended).abs().max():.1e})"
                )
        print(row, flush=True)
    _, seconds = timed(ours, folder, list(selscan.FLAGS), phased)
    print(
        f"{'all four':16}{seconds:8.1f}" + (f"{total:9.1f}{seconds / total:7.2f}" if total else "")
    )


def main():
    if not selscan.PROGRAM:
        print("selscan is skipped: put it on the PATH")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        selscan.write_inputs(folder, selscan.two_populations(40, 3_000_000))
        ours(folder, list(selscan.FLAGS), True)  # Compiles the kernels.
        for size in sys.argv[1:] or SIZES:
            haplotypes, megabases = map(int, size.split(":"))
            genotypes = selscan.two_populations(haplotypes, megabases * 1_000_000)
            selscan.write_inputs(folder, genotypes)
            for phased in (True, False):
                print(
                    f"\n{haplotypes} haplotypes, {megabases} Mb, {len(genotypes)} SNPs, {phased=}"
                )
                print("score     scored  shic s  selscan  ratio  unmatched  most apart")
                compare(folder, genotypes, phased)


if __name__ == "__main__":
    main()
