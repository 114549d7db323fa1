"""VCFs as callers write them give the result of their clean twins, in every command."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import pytest

import shic
from shic.files import PopulationFile, Span
from support.vcf_files import call_texts, codes, random_calls, read, record, refusal, save

FILES = Path(__file__).parent / "callers"


def first_pi(path, window=11_000, **options):
    table = shic.stats(path, raw=True, statistics="pi", window=window, jobs=1, **options)
    return table["pi"][0]


def for_timing(path, runtime):
    names = [one.name for one in read(path, runtime)[1].samples.individuals]
    file = PopulationFile(path, [shic.Sample(name, 0, population="a") for name in names])
    return file.read(file.extents(Span("")))[0]


@pytest.mark.parametrize(
    ("name", "window", "pi"),
    [
        ("dp0_beagle_path.vcf", 11_000, 0.004530),
        ("angsd_zero_depth.vcf", 1100, 0.012),
        ("ft.vcf", 11_000, 0.004530),
        ("minimac_genotyped.vcf", 1100, 0.017143),
        ("padded_snp.vcf", 1100, 0.011429),
        ("inner_base.vcf", 11_000, 0.004179),
        ("star.vcf", 11_000, 0.004161),
        ("stray_haploid_calls.vcf", 1100, 0.009048),
        ("unphased_read_as_phased.vcf", 1100, 0.010362),
        ("gvcf_len.vcf", 11_000, 0.004179),
        ("males_on_23.vcf.gz", 11_000, 0.004438),
    ],
)
def test_diversity(runtime, name, window, pi):
    assert first_pi(FILES / name, window) == pytest.approx(pi, abs=1e-6)
    snps = for_timing(FILES / name, runtime).between(0, window // 11)
    copies, called = snps.allele_counts(), snps.called_counts()
    differences = 2 * copies * (called - copies) / (called * (called - 1))
    assert differences.sum() / (window // 11) == pytest.approx(pi, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("eagle_phased.vcf", "phased diploid"),
        ("ps_one_set.vcf", "phased diploid"),
        ("ps_integer.vcf", "unphased diploid"),
        ("ps_string.vcf", "unphased diploid"),
        ("psl_44.bcf", "unphased diploid"),
        ("ps_whatshap_eagle_path.vcf", "unphased diploid"),
        ("unphased_read_as_phased.vcf", "unphased diploid"),
        ("plink_numeric_alleles.vcf", "unphased diploid"),
        ("x_no_newline.vcf", "phased haploid and diploid"),
        ("males_on_23.vcf.gz", "unphased haploid and diploid"),
    ],
)
def test_mode(runtime, name, mode):
    genome, genotypes = read(FILES / name, runtime)
    assert genome.mode == mode and not codes(runtime)
    timing = for_timing(FILES / name, runtime).samples
    assert (timing.phased, timing.chromosomes) == (genotypes.samples.phased, genotypes.chromosomes)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("dp0.vcf", "too few reads"),
        ("ft.vcf", "(FT)"),
        ("star.vcf", "alleles that are no base"),
        ("ps_string.vcf", "only within phase sets"),
        ("eagle_phased.vcf", "sets are ignored"),
        ("males_on_23.vcf.gz", "read as haploid"),
        ("gvcf_len.vcf", "has all sites"),
    ],
)
def test_each_decision_is_told(runtime, name, words):
    read(FILES / name, runtime)
    assert any(words in note for note in runtime.notes)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("lead_44.vcf", "version 4.4"),
        ("psl_44.vcf", "version 4.4"),
        ("tetraploid.vcf", "Call the genotypes again as diploid"),
    ],
)
def test_refusals_name_the_cause(runtime, name, words):
    assert words in refusal(FILES / name, runtime)
    first = next(line for line in (FILES / name).open() if line.startswith("#CHROM")).split()[9]
    with pytest.raises(shic.ShicError, match=words):
        PopulationFile(FILES / name, [shic.Sample(first, 0)]).read([Span("1")])


def test_an_index_without_the_pseudo_bin_is_used(tmp_path, runtime):
    for suffix in ("", ".tbi"):
        shutil.copy(FILES / f"no_pseudo_bin.vcf.gz{suffix}", tmp_path)
    genome, _ = read(tmp_path / "no_pseudo_bin.vcf.gz", runtime)
    lines = gzip.decompress((FILES / "no_pseudo_bin.vcf.gz").read_bytes()).splitlines()
    assert genome.counts["records"] == sum(not line.startswith(b"#") for line in lines)
    assert not any("index" in note for note in runtime.notes)


def test_a_few_polyploids_are_named(tmp_path, runtime):
    path = save(tmp_path / "a.vcf", [record(n, "0/1 0/0/1 0/0") for n in range(1, 9)])
    assert "(s1" in refusal(path, runtime) and "--samples" in refusal(path, runtime)


@pytest.mark.parametrize("contig", ["NC_000023.10", "scaffold_7"])
def test_males_are_found_under_any_name_but_a_sweep_is_not_sex(tmp_path, runtime, contig):
    calls = random_calls(np.random.default_rng(1), 1500, 20)
    males, swept = calls.copy(), calls.copy()
    males[:, :8, 1] = males[:, :8, 0]
    swept[:, :8] = swept[:, :1, :1]
    for matrix, chromosomes in (males, 32), (swept, 40):
        records = [record(n, call_texts(row), chrom=contig) for n, row in enumerate(matrix, 1)]
        assert read(save(tmp_path / "a.vcf", records), runtime)[1].chromosomes == chromosomes


def test_merged_single_samples_are_named(tmp_path, runtime):
    rows = ["0/1 ./. ./. 1/1", "./. 0/1 0/1 0/1", "./. ./. ./. 0/1"] * 10
    path = save(tmp_path / "a.vcf", [record(n, row) for n, row in enumerate(rows, 1)])
    assert "Merging files of single samples" in refusal(path, runtime)


@pytest.mark.parametrize("thinning", ["half", "most", "a tenth", "in blocks"])
def test_thinned_invariant_sites_do_not_inflate_diversity(tmp_path, thinning):
    places, chances = np.arange(1, 11_001), np.random.default_rng(1).random(11_000)
    kept = {
        "half": chances < 0.5,
        "most": chances < 0.1,
        "a tenth": chances < 0.9,
        "in blocks": places % 1000 < 500,
    }[thinning]
    records = [
        record(n, "0/1 0/0") if n % 50 == 1 else record(n, "0/0 0/0", alt=".")
        for n in places[kept | (places % 50 == 1)].tolist()
    ]
    assert first_pi(save(tmp_path / "a.vcf", records)) == pytest.approx(0.5 / 50)


def test_a_single_genome_gives_no_constant_column(tmp_path):
    positions = np.unique(np.random.default_rng(1).integers(1, 11_000, 200)).tolist()
    path = save(tmp_path / "a.vcf", [record(n, "0|1") for n in positions])
    table = shic.stats(path, raw=True, window=11_000, jobs=1)
    assert list(table)[4:] == ["pi", "thetaW"]
    assert table["pi"].sum() * 1000 == pytest.approx(len(positions))
    with pytest.raises(shic.ShicError, match="single individual"):
        shic.stats(path, statistics="H12", window=11_000, jobs=1)


def test_a_contig_may_have_only_a_telomere(tmp_path, runtime):
    records = [record(0, "0|1 0|0", chrom="2"), record(0, "0|1 0|0")]
    path = save(tmp_path / "a.vcf", [*records, *(record(n, "0|1 0|0") for n in range(5, 1100, 10))])
    table = shic.stats(path, raw=True, statistics="pi", window=1100, jobs=1)
    assert table["pi"][table["chrom"] == "1"].tolist() == pytest.approx([0.05] * 11)
    file = PopulationFile(path, [shic.Sample("s0", 0)])
    assert [len(one) for one in file.read([Span("1"), Span("2")])] == [110, 0]
