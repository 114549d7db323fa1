"""Small VCFs for the readers' tests."""

import shutil
import subprocess

import numpy as np
import pytest

import shic
from shic.files import ReadOptions, read_genome

FORMATS = {"DP": "1,Type=Integer", "GQ": "1,Type=Integer", "PS": "1,Type=Integer"}
FORMATS |= {"AD": "R,Type=Integer", "PL": "G,Type=Integer", "GT": "1,Type=String"}
FORMATS |= {"GL": "G,Type=Float", "GP": "G,Type=Float", "FT": "1,Type=String"}


def record(position, calls, ref="A", alt="T", chrom="1", info=".", keys="GT", filters="PASS"):
    calls = calls.split() if isinstance(calls, str) else calls
    return "\t".join([chrom, str(position), ".", ref, alt, ".", filters, info, keys, *calls])


def save(path, records, header=(), names=None):
    names = names or [f"s{i}" for i in range(max(line.count("\t") for line in records) - 8)]
    keys = {
        key for line in records if line.count("\t") > 8 for key in line.split("\t")[8].split(":")
    }
    lines = [
        "##fileformat=VCFv4.2",
        '##INFO=<ID=AA,Number=1,Type=String,Description="">',
        '##INFO=<ID=END,Number=1,Type=Integer,Description="">',
        *(f'##FORMAT=<ID={key},Number={FORMATS[key]},Description="">' for key in sorted(keys)),
        *header,
        "\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *names]),
        *records,
    ]
    path.write_text("\n".join(lines) + "\n")
    return path


def random_calls(rng, snps, individuals, missing=0.0):
    """SNPs by individuals by two alleles, with -1 for both where missing."""
    calls = (rng.random((snps, individuals, 2)) < rng.uniform(0.1, 0.9, (snps, 1, 1))).astype(int)
    calls[rng.random((snps, individuals)) < missing] = -1
    return calls


def call_texts(row, separator="|"):
    return [separator.join("01."[allele] for allele in call) for call in row]


def read(path, runtime, start=0, end=10**7, **options):
    """The genome, closed, and each of its contigs' genotypes."""
    with read_genome(path, ReadOptions(**options), runtime) as genome:
        assert genome.counts["records"] == genome.counts["used"] + sum(
            genome.counts["dropped"].values()
        )
        return genome, *(contig.genotypes(start, end) for contig in genome.contigs)


def refusal(path, runtime, **options):
    with pytest.raises(shic.ShicError) as caught:
        read(path, runtime, **options)
    return str(caught.value)


def assert_same(one, other):
    np.testing.assert_array_equal(one.positions, other.positions)
    np.testing.assert_array_equal(one.matrix(), other.matrix())
    np.testing.assert_array_equal(one.accessible.starts, other.accessible.starts)
    np.testing.assert_array_equal(one.accessible.ends, other.accessible.ends)
    assert (one.samples, one.polarised) == (other.samples, other.polarised)


def inaccessible(genotypes, end=100):
    """1-based positions."""
    return (np.flatnonzero(~genotypes.accessible.contains(np.arange(end))) + 1).tolist()


def codes(runtime):
    return [warning.code for warning in runtime.warnings]


def tool(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not on PATH")
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
