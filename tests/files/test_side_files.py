"""Masks, ancestral sequences, maps and panels."""

import gzip

import pytest

from shic.files import fasta, read_masks
from shic.files.tables.panels import choose_samples
from support.vcf_files import codes, inaccessible, read, record, refusal, save


@pytest.fixture
def vcf(tmp_path):
    records = [record(n, "0|1 0|0 0|1 0|0", chrom=chrom) for chrom in "23" for n in (2, 4, 6, 8)]
    return save(tmp_path / "a.vcf", records)


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        content = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return tmp_path / name

    return write


@pytest.mark.parametrize("chunk", [3, 1000])
@pytest.mark.parametrize(
    "text",
    [
        ">chr2 a > b\nPPNLH\nZ0QPP\n>3\nPPPPPPPPPP\n",
        ">1\nNNNN\n>2\r\nacNn nnNN GT\r\n\r\n>3\r\nACGTRYACGT",
        "2 0 2 CALLABLE\n2 2 5 NO_COVERAGE\n2 5 8 REF_N\n2 8 10 CALLABLE\n3 0 10 CALLABLE\n",
        "@HD\tVN:1.6\n@SQ\tSN:2\n2\t1\t2\t+\t.\n2\t9\t10\t+\t.\n3\t1\t10\t-\ta\n",
        ">2\rPPNNNNNNPP\r>3\rPPPPPPPPPP",
        "track name=x\nchr2\t0\t2\n2\t8\t10\n3\t0\t10\n",
    ],
)
def test_masks(vcf, file, runtime, monkeypatch, text, chunk):
    monkeypatch.setattr(fasta, "BASES_AT_ONCE", chunk)
    genome, second, third = read(vcf, runtime, mask=(file("mask.gz", text),))
    assert genome.has_mask and genome.counts["dropped"] == {"masked": 3}
    assert inaccessible(second, 11) == [3, 4, 5, 6, 7, 8, 11] and third.accessible.total == 10


def test_masks_combine(vcf, file, runtime):
    masks = file("a.bed", "2\t0\t6\n3\t0\t9\n"), file("b.fa", ">chr2\nNPPPPPPP\n>chr3\nPPPPPPPP\n")
    genome, second, _ = read(vcf, runtime, mask=masks, exclude=file("c.bed", "2 3 4"))
    assert inaccessible(second, 8) == [1, 4, 7, 8] and genome.contigs[0].length == 8
    assert {name: bases.total for name, bases in read_masks(masks).items()} == {"2": 5, "3": 8}


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("mask", "{}\t0\t10\n"),
        ("mask", ">{}\nPPPPPPPPPP\n"),
        ("ancestral", ">{}\nAAAAAAAAAA\n"),
        ("map", "{0} . 0 1\n{0} . 1 10\n"),
    ],
)
def test_an_absent_contig_is_never_ignored(vcf, file, runtime, key, text):
    def options(chrom):
        path = file("side", text.format(chrom))
        return {key: (path,) if key == "mask" else path}

    assert "none of the VCF's contigs" in refusal(vcf, runtime, **options("chr9"))
    _, second, third = read(vcf, runtime, **options("chr2"))
    assert len(second) == 4 and "contigs_absent" in codes(runtime)
    assert third.genetic_map is None and (key == "map" or not third.accessible.total)


def test_a_sequence_that_is_too_short_is_refused(vcf, file, runtime):
    assert "another assembly" in refusal(vcf, runtime, ancestral=file("a.fa", ">2\nAAAA\n"))


def test_an_unaligned_ancestor_is_refused(tmp_path, file, runtime):
    path = save(tmp_path / "a.vcf", [record(n, "0|1 0|0") for n in range(1, 200)])
    assert "not aligned" in refusal(path, runtime, ancestral=file("a.fa", ">1\n" + "ACGT" * 50))


def test_ancestral_fasta(vcf, file, runtime):
    path = file("a.fa", ">ANCESTOR_for_chromosome:GRCh37:2:1:10:1\n.a-TNGCNCC\n")
    _, genotypes = read(vcf, runtime, ancestral=path, region="2")
    assert genotypes.allele_counts().tolist() == [2, 6]
    assert inaccessible(genotypes, 10) == [1, 3, 5, 6, 8]
    assert len(read(vcf, runtime, ancestral=path, region="2", folded=True)[1]) == 4


def test_outgroups_must_agree_where_both_are_aligned(vcf, file, runtime):
    outgroups = file("a.fa", ">2\nCACTNACNGG\n"), file("b.fa", ">3\nA\n>2\nCAGNNTNtGG\n")
    _, genotypes = read(vcf, runtime, outgroup=outgroups, region="2")
    assert genotypes.positions.tolist() == [1, 3, 7]
    assert genotypes.allele_counts().tolist() == [2, 6, 6]
    assert inaccessible(genotypes, 10) == [3, 5, 6]


def test_a_map_reaches_the_genotypes(vcf, file, runtime):
    path = file("a.map", "position COMBINED_rate(cM/Mb) Genetic_Map(cM)\n1 0 0\n11 0 2\n")
    assert read(vcf, runtime, map=path, region="2")[1].genetic_map.at(5) == pytest.approx(0.01)
    assert "names no chromosome" in refusal(vcf, runtime, map=path)


PANEL = "sample\tpop\tsuper_pop\ns3\tCEU\tEUR\ns0\tCEU\tEUR\ns1\tGBR\tEUR\ns2\tYRI\tAFR\n"


@pytest.mark.parametrize(
    ("text", "population", "names"),
    [
        ("s3\ns0\ns0\n", None, "s0 s3"),
        ("My samples, 2024\n\nSample\ns3\ns0\n", None, "s0 s3"),
        ("S0\ns3\n", None, "s0 s3"),
        ("s0,s3\n", None, "s0 s3"),
        ("fam1 s3\nfam2 s0\n", None, "s0 s3"),
        (PANEL, "CEU", "s0 s3"),
        (PANEL, "ceu,YRI", "s0 s2 s3"),
        (PANEL, "EUR", "s0 s1 s3"),
        (PANEL + "s9\tCEU\tEUR\n", "CEU", "s0 s3"),
        ("s0 CEU\ns1 ceu\ns2 CEU\n", "CEU", "s0 s2"),
        ("s0 M CEU\ns1 F CEU\ns2 F CEU\n", None, "s0 s1 s2"),
        ("mother,sample\ns1,s0\ns2,s3\n", None, "s0 s3"),
        ("CEU;s0\nCEU;s1\nYRI;s2\n", "CEU", "s0 s1"),
    ],
)
def test_choosing_samples(vcf, file, runtime, text, population, names):
    _, genotypes, _ = read(vcf, runtime, samples=file("panel", text), population=population)
    assert [sample.name for sample in genotypes.samples.individuals] == names.split()
    assert ("samples_absent" in codes(runtime)) == ("s9" in text)


@pytest.mark.parametrize(
    ("text", "population", "message"),
    [
        ("s0\ns11\n", None, "line 2: Unknown sample 's11'. Did you mean 's1'?"),
        ("a\nb\n", None, "None of the samples"),
        (PANEL, "CUE", "Unknown population 'CUE'"),
        (PANEL, None, "3 populations"),
        (PANEL + "s9\tCHB\tEAS\n", "CHB", "none of the samples of 'CHB'"),
        ("s0 A B\ns1 B A\ns2 B A\n", "A", "different samples in the columns 2 and 3"),
        ("s0 EUR CEU\ns1 EUR GBR\ns2 EUR GBR\n", None, "2 populations (CEU, GBR)"),
        ("s0 CEU\ns1 ceu\n", "Ceu", "has CEU and ceu"),
        ("s0\ns 1\n", None, "line 2: Unknown sample 's 1'"),
        ("s0\ns1\n", "CEU", "names no populations"),
    ],
)
def test_bad_choices_of_samples(vcf, file, runtime, text, population, message):
    assert message in refusal(vcf, runtime, samples=file("panel", text), population=population)


@pytest.mark.parametrize("name", ["Total", "ID", "#7", "#a", "my sample", "a,b", "population"])
@pytest.mark.parametrize(("header", "row"), [("", "{}"), ("", "{}\t1"), ("ID\tpop\n", "{}\tA")])
def test_no_sample_vanishes_for_its_name(file, runtime, name, header, row):
    for names in ([name, "s0", "s1"], ["s0", name, "s1"], ["s0", "s1", name]):
        path = file("panel", header + "\n".join(map(row.format, [*names, "#s2"])))
        assert list(choose_samples(path, None, [*names, "s2"], runtime)) == names


def test_an_exclusion_with_states_leaves_out_those_that_fail(vcf, file, runtime):
    path = file("a.bed", "2 0 3 CALLABLE\n2 3 5 LOW_COVERAGE\n2 5 9 CALLABLE\n")
    assert inaccessible(read(vcf, runtime, exclude=path)[1], 8) == [4, 5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 0 3 0\n2 3 9 14\n", "states or depths (0, 14)"),
        ("2 0 3 0:1\n2 3 9 4:100\n", "states or depths"),
        ("2 0 3 CALLABLE\n2 4 9 ODD\n", "states or depths"),
        ("2 0 1 good\n2 1 2 bad\n2 2 3 good\n2 3 9 bad\n", "states or depths"),
        ("2 0 3 NO_COVERAGE\n", "give it as --exclude"),
        ("2 2 2\n2 4 4\n", "Every row"),
        (">2\nPPPPP\n>2\nPPPPP\n", "two sequences named 2"),
    ],
)
def test_a_mask_of_unknown_meaning_is_refused(vcf, file, runtime, text, message):
    assert message in refusal(vcf, runtime, mask=(file("mask", text),))
