"""Whatever is done to a file of genotypes, reading gives a result or one clear message."""

import random
import time
import tracemalloc

import numpy as np
import pytest

from shic import Sample, ShicError
from shic.files import PopulationFile, Span
from support.fuzzing import mutated
from support.vcf_files import read, record, refusal, save

SNPS = range(1, 9)
SNP_LIST = "".join(f"rs{n} 1 {n}e-6 {100 * n} A G\n" for n in SNPS).encode()
INDIVIDUALS = b"a U p\nb U p\nc U p\n"
PVAR = "##contig=<ID=1,length=999>\n#CHROM\tPOS\tID\tREF\tALT\tFILTER\tINFO\n"


def packed(word, records):
    return f"{word} 3 8 0 0".encode().ljust(48, b"\0") + records * b"\x18\x61".ljust(48, b"\0")


def write(kind, folder):
    """The files to damage. The first is the one to read."""
    if kind == "vcf":
        calls = ["0|1:3:PASS:1 0/0:0:.:. 1:2", "0|2:3:q:1 1|1:1:.:5 0:2"]
        rows = [record(n, calls[n % 2], "AC", "GC,*", keys="GT:DP:FT:PS") for n in SNPS]
        return [save(folder / "a.vcf", rows, ["##contig=<ID=1,length=99>"], list("abc"))]
    lists = {"snp": SNP_LIST, "ind": INDIVIDUALS}
    contents = {
        "geno": {"geno": b"012\n219\n" * 4, **lists},
        "packed": {"geno": packed("GENO", 8), **lists},
        "transposed": {"geno": packed("TGENO", 3), **lists},
        "bed": {
            "bed": b"\x6c\x1b\x01" + b"\x38\x0b" * 4,
            "bim": "".join(f"1 rs{n} 0 {100 * n} A G\n" for n in SNPS).encode(),
            "fam": b"f a 0 0 1 -9\nf b 0 0 2 -9\nf c 0 0 1 -9\n",
        },
        "pgen": {
            "psam": b"#IID\tSEX\tPopulation\na\t1\tp\nb\t2\tp\nc\t1\tp\n",
            "pvar": (PVAR + "".join(f"1\t{n}\t.\tA\tG\tPASS\tAA=A\n" for n in SNPS)).encode(),
        },
    }[kind]
    if kind == "pgen":
        from pgenlib import PgenWriter

        with PgenWriter(bytes(folder / "a.pgen"), 3, variant_ct=8, nonref_flags=False) as writer:
            writer.append_biallelic_batch(np.tile(np.int8([0, 1, 2]), (8, 1)))
    for suffix, content in contents.items():
        (folder / f"a.{suffix}").write_bytes(content)
    return [folder / f"a.{suffix}" for suffix in contents]


def read_both_ways(path, runtime):
    file = PopulationFile(path, [Sample("b", 0), Sample("a", 0)])
    file.read(file.extents(Span("")))
    return read(path, runtime)[1]


@pytest.mark.parametrize("rounds", [10, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", ["vcf", "geno", "packed", "transposed", "bed", "pgen"])
def test_damage_gives_a_result_or_a_message(tmp_path, runtime, kind, rounds):
    paths, rng, failures = write(kind, tmp_path), random.Random(rounds), {}
    assert len(read_both_ways(paths[0], runtime)) >= 3
    tracemalloc.start()
    try:
        for path in rng.choices(paths, k=rounds):
            original, start = path.read_bytes(), time.process_time()
            path.write_bytes(text := mutated(original, rng))
            try:
                read_both_ways(paths[0], runtime)
            except ShicError as error:
                # These would be our own slips, wrapped up as damage.
                if any(f"({name}Error" in str(error) for name in ("Attribute", "Name", "Type")):
                    failures[str(error)] = text[-300:]
            except Exception as error:
                failures[repr(error)[:80]] = text[-300:]
            assert time.process_time() - start < 5, text
            assert tracemalloc.get_traced_memory()[1] < 100e6, text
            path.write_bytes(original)
    finally:
        tracemalloc.stop()
    assert not failures, "\n".join(map(str, failures.items()))


@pytest.mark.parametrize("kind", ["geno", "packed", "transposed", "bed", "pgen"])
def test_a_list_that_has_lost_a_row_is_refused(tmp_path, runtime, kind):
    paths = write(kind, tmp_path)
    variants = paths[1]
    variants.write_bytes(b"".join(variants.read_bytes().splitlines(True)[:-1]))
    assert "copy all three again" in refusal(paths[0], runtime)


@pytest.mark.parametrize("kind", ["geno", "bed", "pgen"])
def test_lists_as_windows_saves_them(tmp_path, runtime, kind):
    paths = write(kind, tmp_path)
    clean = read_both_ways(paths[0], runtime)
    for path in paths[kind == "bed" :]:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    found = read_both_ways(paths[0], runtime)
    assert (found.samples, found.matrix().tolist()) == (clean.samples, clean.matrix().tolist())
