"""Each kind of record is used, or counted under its reason."""

import numpy as np
import pytest

from shic import ShicError
from shic.files import ReadOptions, read_genome
from support.vcf_files import codes, inaccessible, read, record, refusal, save

GOOD = record(90, "0|1 0|0 1|1")


@pytest.mark.parametrize(
    ("records", "reason", "lost"),
    [
        ([record(5, "0|0 0|0 0|0")], "not variable in the samples", []),
        ([record(5, "1|1 1|1 1|1")], "not variable in the samples", []),
        ([record(5, "0|0 0|0 0|0", alt=".")], "not variable in the samples", []),
        ([record(5, "0|1 0|0 0|0", ref="AT", alt="A")], "not a SNP", [5]),
        ([record(5, "0|1 0|0 0|0", ref="AT", alt="GC")], "not a SNP", [5]),
        ([record(5, "0|1 0|0 0|0", alt="<DEL>", info="END=50")], "not a SNP", [5]),
        ([record(5, "0|1 0|0 0|0", alt="*")], "not a SNP", [5]),
        ([record(5, "0|1 0|0 0|0", filters="LowQual")], "failed a filter", [5]),
        ([record(5, "0|1 .|. .|.")], "too many missing calls", [5]),
        ([record(5, "0|0 . .")], "too many missing calls", [5]),
        ([record(5, "0|1 0|2 0|0", alt="T,G")], "more than two alleles", [5]),
        ([record(5, "0|1|1 0|0 0|0")], "a call of more than two chromosomes", [5]),
        ([record(5, "0|2 0|0 0|0")], "a call of an allele that the record lacks", [5]),
        ([record(5, "0|300 0|0 0|0")], "a call of an allele that the record lacks", [5]),
        ([record(5, "3 4 5", keys="DP")], "no genotypes", [5]),
        (["1\t5"], "no genotypes", [5]),
        ([record(0, "0|1 0|0 0|0")], "position 0", []),
        (
            [record(5, "0|1 0|0 0|0"), record(5, "0|0 1|0 0|0", alt="G")],
            "several SNPs at one position",
            [5],
        ),
    ],
)
def test_a_dropped_record_is_counted_and_leaves_the_accessible_bases(
    tmp_path, runtime, records, reason, lost
):
    genome, genotypes = read(save(tmp_path / "a.vcf", [*records, GOOD]), runtime)
    assert genome.counts["dropped"] == {reason: len(records)}
    assert genotypes.positions.tolist() == [89]
    assert inaccessible(genotypes) == lost


@pytest.mark.parametrize(
    "records",
    [
        [record(5, "0|2 2|2 0|0", alt="T,G")],
        [record(5, "1|2 2|2 1|1", alt="T,G")],
        [record(5, "0|2 2|2 0|0", ref="AT", alt="A,GT")],
        [record(5, "0|1 1|1 0|0", ref="a", alt="t,<NON_REF>", filters=".")],
        [record(5, "0|1 1|1 0|0"), record(5, "0|0 0|0 0|0", alt="G")],
        [record(5, "0|1 1|1 0|0"), record(5, "0|0 0|0 0|1", alt="AG")],
        [record(5, "0|1 1|1 0|0"), record(5, "0|0 0|0 0|1", alt="G", filters="Low")],
        [record(5, "0|1 1|1 0|0"), ""],
    ],
)
def test_two_bases_seen_make_a_snp(tmp_path, runtime, records):
    _, genotypes = read(save(tmp_path / "a.vcf", [*records, GOOD]), runtime)
    assert genotypes.matrix().tolist() == [[0, 1, 1, 1, 0, 0], [0, 1, 0, 0, 1, 1]]
    assert inaccessible(genotypes) == []


def test_split_records_are_found_across_blocks(tmp_path, runtime):
    records = [record(1, "0|1")]
    records += [record(10 * n, "0|1", alt=alt) for n in range(1, 5000) for alt in "TG"]
    assert read(save(tmp_path / "a.vcf", records), runtime)[0].counts["used"] == 1


@pytest.mark.parametrize(
    ("header", "options", "expected"),
    [
        ([], {}, [-1, -1, 0, 1, 1, 1, 0, 0]),
        (['##source="beagle.22Jul22.46e.jar"'], {}, [-1, -1, 0, 1, 1, 1, 0, 0]),
        (['##INFO=<ID=DR2,Number=A,Type=Float,Description="">'], {}, [0, 0, 0, 1, 1, 1, 0, 0]),
        ([], {"min_depth": 0}, [0, 0, 0, 1, 1, 1, 0, 0]),
        ([], {"min_depth": 5}, [-1, -1, 0, 1, -1, -1, 0, 0]),
        ([], {"min_quality": 20, "min_depth": 0}, [-1, -1, 0, 1, 1, 1, 0, 0]),
    ],
)
def test_depth_and_quality(tmp_path, runtime, header, options, expected):
    line = record(5, "0/0:0:0 0/1:9:50 1/1:4:30 0/0:.:.", keys="GT:DP:GQ")
    _, genotypes = read(save(tmp_path / "a.vcf", [line], header), runtime, **options)
    assert genotypes.matrix().tolist() == [expected]


def test_depths_count_even_if_the_header_forgets_them(tmp_path, runtime):
    path = save(tmp_path / "a.vcf", [record(5, "0/0:0 0/1:9 1/1:.", keys="GT:DP")])
    path.write_text(path.read_text().replace("ID=DP", "ID=XX"))
    assert read(path, runtime)[1].matrix().tolist() == [[-1, -1, 0, 1, 1, 1]]


def test_an_allele_that_is_not_text_is_refused(tmp_path, runtime):
    path = save(tmp_path / "a.vcf", [GOOD])
    path.write_bytes(path.read_bytes().replace(b"\tT\t", b"\t\xe9\t"))
    assert "not UTF-8" in refusal(path, runtime)


def test_allele_depths_serve_as_depth(tmp_path, runtime):
    path = save(tmp_path / "a.vcf", [record(5, "0/1:2,3 0/1:2,2 0/0:.", keys="GT:AD")])
    assert read(path, runtime, min_depth=5)[1].matrix().tolist() == [[0, 1, -1, -1, 0, 0]]
    assert "FORMAT/GQ" in refusal(path, runtime, min_quality=20)


def test_the_missing_rule_is_adjustable_and_warns(tmp_path, runtime):
    path = save(tmp_path / "a.vcf", [record(5, "0|1 .|. 0|0"), GOOD])
    assert len(read(path, runtime)[1]) == 2 and not codes(runtime)
    assert len(read(path, runtime, max_missing=0.3)[1]) == 1
    assert codes(runtime) == ["dropped_missing"]


def test_all_sites_file_is_its_own_mask(tmp_path, runtime):
    records = [record(n, "0/0 0/0", alt=".") for n in range(1, 41) if n != 7]
    records += [record(41, "./. ./.", alt="."), record(42, "0/1 0/0")]
    records += [record(43, "0/0 0/0", alt="<NON_REF>", info="END=97")]
    path = save(tmp_path / "a.vcf", records)
    genome, genotypes = read(path, runtime)
    assert genome.has_mask and inaccessible(genotypes) == [7, 41, 98, 99, 100]
    genome, genotypes = read(path, runtime, records="variants")
    assert not genome.has_mask and inaccessible(genotypes) == [41]


def test_scattered_records_without_alt_are_not_all_sites(tmp_path, runtime):
    records = [record(n, "0|0 0|0 0|0", alt=".") for n in range(1, 80, 4)]
    assert not read(save(tmp_path / "a.vcf", [*records, GOOD]), runtime)[0].has_mask


def test_ancestral_alleles_from_info(tmp_path, runtime):
    values = ["A", "t|||", "T", "G", "N", "A"]
    records = [record(n, "0|1 0|0 .|.", info=f"AA={aa}") for n, aa in enumerate(values, 1)]
    path = save(tmp_path / "a.vcf", records)
    genome, genotypes = read(path, runtime)
    assert genome.polarised and genotypes.allele_counts().tolist() == [1, 3, 3, 1]
    assert inaccessible(genotypes) == [4, 5]
    genome, genotypes = read(path, runtime, folded=True)
    assert not genome.polarised and len(genotypes) == 6


def test_ref_is_never_ancestral(tmp_path, runtime):
    records = [record(n, "0|1 0|0", info="AA=A" if n == 1 else ".") for n in (1, 2, 3)]
    genome, genotypes = read(save(tmp_path / "a.vcf", records), runtime)
    assert not genome.polarised and len(genotypes) == 3


def test_a_run_of_dropped_snps_takes_its_stretch(tmp_path, runtime):
    records = [record(n, "0|1 0|0", info="AA=A") for n in range(1, 10)]
    for n in range(10, 51, 10):
        records += [record(n, "0|1 0|0"), record(n + 1, "0|0 0|0")]
    records += [record(60, "0|1 0|0", info="AA=A"), record(70, "0|1 0|0"), record(80, "0|1 0|0")]
    _, genotypes = read(save(tmp_path / "a.vcf", records), runtime)
    assert inaccessible(genotypes) == [*range(10, 51), 70, 80]


def test_a_stretch_without_calls_is_inaccessible(tmp_path, runtime):
    records = [record(n, "./. ./. ./.") for n in range(10, 51, 10)]
    _, genotypes = read(save(tmp_path / "a.vcf", [*records, GOOD]), runtime)
    assert inaccessible(genotypes) == list(range(10, 51))


def test_what_a_contig_says_of_itself(tmp_path, runtime):
    records = [record(n, "0|1 0|0" if n < 900 else "0|0 0|0") for n in (101, 111, 501, 900)]
    path = save(tmp_path / "a.vcf", records, ["##contig=<ID=1,assembly=x,length=1000>"])
    with read_genome(path, ReadOptions(), runtime) as genome:
        (contig,) = genome.contigs
        assert (contig.length, contig.start, contig.end) == (1000, 100, 900)
        assert (contig.snps, contig.records) == (3, 4)
        assert contig.accessible_counts([0, 600, 1200]).tolist() == [600, 400]
        empty = contig.empty_stretches(100)
        assert empty.starts.tolist() == [0, 111, 501, 900]
        assert empty.ends[:3].tolist() == [100, 500, 899] and empty.contains([10**15]).all()
        window = contig.genotypes(110, 500)
        assert (window.start, window.end, window.positions.tolist()) == (110, 500, [110])


def test_every_conformance_file_is_read_or_refused(shared, runtime):
    refused = set()
    for path in (shared / "real-data/vcf-spec").glob("*.vcf"):
        try:
            genome, *_ = read(path, runtime)
        except ShicError:
            refused.add(path.stem.partition("_")[2])
            continue
        lines = [line for line in path.read_text().splitlines() if not line.startswith("#")]
        assert genome.counts["records"] == len(lines)
    assert refused == {
        *("passed_symbolic_duplicates", "example_sv44", "passed_fileformat_header_000"),
        *("complexfile_passed_000", "zero_length_LAA"),
    }


@pytest.mark.parametrize(
    ("name", "mode", "records", "all_sites"),
    [
        ("anopheles", "unphased diploid", 930, False),
        ("archaic-bnc2", "pseudo-haploid", 1781, False),
        ("archaic-chr22", "phased diploid", 13_010, False),
        ("monkeyflower", "unphased diploid", 100_000, True),
        ("phytophthora", "phased diploid", 22_031, False),
    ],
)
def test_published_files(shared, runtime, name, mode, records, all_sites):
    (path,) = (shared / "real-data" / name).glob("*.vcf.gz")
    genome, _ = read(path, runtime)
    assert (genome.mode, genome.counts["records"], genome.all_sites) == (mode, records, all_sites)


@pytest.mark.parametrize("name", ["refanc", "refmixed"])
def test_diversity_per_accessible_site_matches_diploshic(shared, runtime, name):
    folder = shared / "sweeps/reference-stats/vcf"
    files = {"mask": (folder / "mask.fa.gz",), "ancestral": folder / "anc.fa.gz"}
    _, genotypes = read(folder / f"{name}.vcf.gz", runtime, **files)
    for row in np.genfromtxt(folder / "refanc.haploid.stats.tsv", names=True, delimiter="\t"):
        window = genotypes.between(int(row["start"]) - 1, int(row["end"]))
        counts, scale = window.allele_counts(), 2 / (60 * 59) / window.accessible.total
        assert scale * (counts * (60 - counts)).sum() == pytest.approx(row["pi"], rel=1e-9)
        assert scale * (counts**2).sum() == pytest.approx(row["thetaH"], rel=1e-9)
