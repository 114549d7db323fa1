"""Phase and ploidy are chosen from the data."""

import numpy as np
import pytest

from shic.files import ReadOptions, read_genome
from support.vcf_files import (
    assert_same,
    call_texts,
    codes,
    random_calls,
    read,
    record,
    refusal,
    save,
)

CALLS = random_calls(np.random.default_rng(1), 1500, 40)


def write(tmp_path, rows, chrom="1", before=()):
    records = [record(10 * n + 1, row, chrom=chrom) for n, row in enumerate(rows)]
    return save(tmp_path / "a.vcf", [*before, *records])


def expected(calls):
    matrix = calls.reshape(len(calls), -1)
    return matrix[(matrix == 0).any(axis=1) & (matrix == 1).any(axis=1)]


@pytest.mark.parametrize(
    ("separator", "mode"), [("|", "phased diploid"), ("/", "unphased diploid")]
)
def test_diploids(tmp_path, runtime, separator, mode):
    genome, genotypes = read(write(tmp_path, [call_texts(r, separator) for r in CALLS]), runtime)
    assert genome.mode == mode and any(mode in note for note in runtime.notes)
    np.testing.assert_array_equal(genotypes.matrix(), expected(CALLS))


def test_a_few_unphased_calls_become_missing(tmp_path, runtime):
    rows, calls = [call_texts(row) for row in CALLS], CALLS.copy()
    rows[3][2], rows[4][2], rows[5][2], rows[6][2] = "0/1", "1/1", "./1", ".|1"
    calls[3:7, 2] = [-1, -1], [1, 1], [-1, -1], [-1, 1]
    genome, genotypes = read(write(tmp_path, rows), runtime)
    assert genome.mode == "phased diploid" and codes(runtime) == ["unphased_calls"]
    np.testing.assert_array_equal(genotypes.matrix(), expected(calls))


@pytest.mark.parametrize(("unphased", "kept"), [(2, 38), (10, 40)])
def test_a_few_unphased_samples_are_left_out_and_many_decide(tmp_path, runtime, unphased, kept):
    rows = [call_texts(row[:unphased], "/") + call_texts(row[unphased:]) for row in CALLS]
    _, genotypes = read(write(tmp_path, rows), runtime)
    assert genotypes.samples.phased == (kept < 40) == ("unphased_samples" in codes(runtime))
    np.testing.assert_array_equal(genotypes.matrix(), expected(CALLS[:, -kept:]))


def test_phase_cannot_be_demanded_of_unphased_data(tmp_path, runtime):
    path = write(tmp_path, [call_texts(row, "/") for row in CALLS[:20]])
    assert "100.0% of heterozygous calls are unphased" in refusal(path, runtime, phase="phased")


def test_phase_sets_are_not_phase_along_a_chromosome(tmp_path, runtime):
    records = [record(n, [f"0|1:{n // 3}", f"1|0:{n // 4}"], keys="GT:PS") for n in range(1, 20)]
    path = save(tmp_path / "a.vcf", records)
    assert read(path, runtime)[0].mode == "unphased diploid"
    assert read(path, runtime, phase="phased")[0].mode == "phased diploid"


@pytest.mark.parametrize(
    ("copies", "options", "mode"),
    [(1, {}, "haploid"), (2, {}, "pseudo-haploid"), (2, {"ploidy": "haploid"}, "haploid")],
)
def test_one_chromosome_a_sample(tmp_path, runtime, copies, options, mode):
    rows = [call_texts(row[:, [0] * copies], "/") for row in CALLS]
    genome, genotypes = read(write(tmp_path, rows), runtime, **options)
    assert genome.mode == mode and genotypes.samples.phased == (mode == "haploid")
    np.testing.assert_array_equal(genotypes.matrix(), expected(CALLS[:, :, 0]))


@pytest.mark.parametrize("copies", [1, 2])
def test_a_mixed_sex_x_has_its_own_ploidies(tmp_path, runtime, copies):
    autosome = [record(n, call_texts(row)) for n, row in enumerate(CALLS, 1)]
    rows = [call_texts(row[:15, [0] * copies]) + call_texts(row[15:]) for row in CALLS]
    rows[0] = call_texts(CALLS[0])  # Pseudo-autosomal.
    genome, first, x = read(write(tmp_path, rows, "chrX", autosome), runtime)
    assert genome.mode.count("haploid and diploid") == 1 and first.chromosomes == 80
    assert x.samples.ploidies.tolist() == [1] * 15 + [2] * 25
    chromosomes = np.hstack([CALLS[:, :15, 0], CALLS[:, 15:].reshape(len(CALLS), -1)])
    np.testing.assert_array_equal(x.matrix(), expected(chromosomes))


@pytest.mark.parametrize("phase", ["phased", "unphased"])
def test_with_explicit_options_a_window_is_independent_of_the_rest(tmp_path, runtime, phase):
    rows = [call_texts(row[:, [0, 0]]) for row in CALLS[:100]]
    rest = [call_texts(row, "/" if n % 3 == 0 else "|") for n, row in enumerate(CALLS[:300])]
    options = {"phase": phase, "ploidy": "diploid", "folded": True, "end": 1000}
    alone = read(write(tmp_path, rows), runtime, **options)[1]
    assert_same(alone, read(write(tmp_path, rows + rest), runtime, **options)[1])


def test_a_subsample_is_as_if_only_those_samples_were_read(tmp_path, runtime, monkeypatch):
    monkeypatch.setattr("shic.files.contig._CALLS_AT_ONCE", 8000)
    calls = random_calls(np.random.default_rng(2), 500, 40, missing=0.05)
    path = write(tmp_path, [call_texts(row) for row in calls])
    with read_genome(path, ReadOptions(), runtime) as whole:
        genome = whole.of_individuals(["s7", "s2"])
        (contig,) = genome.contigs
        np.testing.assert_array_equal(
            contig.genotypes(0, 10**6).matrix(), expected(calls[:, [7, 2]])
        )
    assert [one.name for one in contig.samples.individuals] == ["s7", "s2"]
    assert contig.snps == genome.counts["used"] == len(expected(calls[:, [7, 2]]))
    assert genome.counts["used"] + sum(genome.counts["dropped"].values()) == 500
