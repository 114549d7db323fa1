"""Present-day and ancient samples, from VCF and EIGENSTRAT."""

import numpy as np
import pytest

from shic import Intervals, Sample, ShicError
from shic.files import PopulationFile, Span, is_eigenstrat, read_populations
from support.vcf_files import record, save, tool

INDIVIDUALS = [Sample(f"s{i}", 0, True, f"p{i}") for i in range(3)]


@pytest.mark.parametrize("indexed", [False, True])
def test_each_sample_keeps_its_own_phase_and_ploidy(tmp_path, indexed):
    records = [
        record(1, "1|0 0/1 1|1"),
        record(2, "0|0 ./. .|.", alt="G"),
        record(3, "0|1 0/0 0|0", alt="AT"),
        record(4, "0|2 2/2 0|0", alt="T,C"),
        record(9, "0|1 0/0 0|0", chrom="2"),
    ]
    path = save(tmp_path / "a.vcf", records)
    if indexed:
        tool("bgzip", path)
        tool("tabix", path := path.with_suffix(".vcf.gz"))
    regions = [Span("2"), Span("chr1", 0, 50), Span("1", 1, 2), Span("7", 0, 5)]
    second, first, inner, absent = read_populations(path, INDIVIDUALS[::-1], regions)
    kinds = [(sample.ploidy, sample.phased) for sample in first.samples.individuals]
    assert kinds == [(1, False), (2, False), (2, True)] and not first.polarised
    assert first.matrix().tolist() == [[1, 0, 1, 1, 0], [-1, -1, -1, 0, 0], [0, 1, 1, 0, 1]]
    assert (second.positions.tolist(), inner.positions.tolist(), len(absent)) == ([8], [1], 0)
    file = PopulationFile(path, INDIVIDUALS, transversions=True)
    assert file.extents(Span("")) == [Span("1", 0, 4), Span("2", 8, 9)]
    assert file.extents(Span("", 1, 2)) == [Span("1", 1, 2), Span("2", 0, 0)]
    assert file.extents(Span("chr2")) == [Span("2", 8, 9)]
    everything = file.read([Span("2")], [("1", Intervals.of([0, 3], [2, 9]))])
    assert [one.positions.tolist() for one in everything] == [[8], [0, 3]]
    with pytest.raises(ShicError, match="Unknown sample 's7'"):
        read_populations(path, [Sample("s7")], regions)
    with pytest.raises(ShicError, match="Unknown contig '7'"):
        read_populations(path, INDIVIDUALS, regions[-1:])


@pytest.mark.parametrize(
    ("keys", "calls"),
    [
        ("GT:PL", "0/0:0,10,20 ./.:0,0,0 ./.:."),
        ("GT:GL", "0/0:-1,-2,-3 ./.:0,0,0 ./.:."),
        ("GT:GP", "0/0:0.9009,0.09009,0.009009 ./.:. ./.:."),
        ("GT:GP", "0/0:0,10,20 ./.:. ./.:."),
        ("GL", "0,-1,-2 . ."),
    ],
)
def test_probabilities(tmp_path, keys, calls):
    path = save(tmp_path / "a.vcf", [record(1, calls, keys=keys)])
    (genotypes,) = read_populations(path, INDIVIDUALS[::-1], [Span("1")])
    assert genotypes.probabilities[0, 2] == pytest.approx(np.array([100, 10, 1]) / 111, rel=1e-3)
    assert np.isnan(genotypes.probabilities[0, :2]).all()


def packed(word, header, matrix, offset=None):
    width = max(48, -(-matrix.shape[1] // 4))
    digits = ["".join(f"{min(copies, 3):02b}" for copies in row) for row in matrix]
    rows = (int(row.ljust(8 * width, "0"), 2).to_bytes(width, "big") for row in digits)
    return f"{word} {header} 0 0".encode().ljust(offset or width, b"\0") + b"".join(rows)


@pytest.mark.parametrize("layout", ["plain", "GENO", "TGENO"])
@pytest.mark.parametrize("individuals", [5, 201])
def test_eigenstrat(tmp_path, layout, individuals, monkeypatch):
    monkeypatch.setattr("shic.files.source._CALLS_PER_BLOCK", 50)
    copies = np.random.default_rng(1).choice([0, 1, 2, 9], (210, individuals))
    copies[:, 1][copies[:, 1] == 1] = 2
    header = f"{individuals:7d} {210:7d}"
    content = {
        "plain": "".join("".join(map(str, row)) + "\n" for row in copies).encode(),
        "GENO": packed("GENO", header, copies),
        "TGENO": packed("TGENO", header, copies.T, 48),
    }[layout]
    (tmp_path / "v1.2.geno").write_bytes(content)
    (tmp_path / "v1.2.ind").write_text("".join(f"  s{i} U p\n" for i in range(individuals)))
    snps = (f"  rs{n}  2 {n * 1e-6:.6f} {100 * n + 1} A {'GT'[n % 2]}\n" for n in range(210))
    (tmp_path / "v1.2.snp").write_text("".join(snps))
    chosen, region = [Sample("s4", 0, population="a"), INDIVIDUALS[1]], [Span("chr2", 1000, 20_000)]
    assert is_eigenstrat(tmp_path / "v1.2") and is_eigenstrat(tmp_path / "v1.2.geno")

    (genotypes,) = read_populations(tmp_path / "v1.2", chosen, region, transversions=True)
    rows = copies[11:200:2]
    assert genotypes.positions.tolist() == list(range(1100, 20_000, 200))
    assert not genotypes.samples.individuals[0].phased
    matrix = genotypes.matrix()
    np.testing.assert_array_equal(
        matrix[:, :2].sum(1), np.where(rows[:, 4] == 9, -2, 2 - rows[:, 4])
    )
    np.testing.assert_array_equal(matrix[:, 2], np.where(rows[:, 1] == 9, -1, rows[:, 1] == 0))
    assert genotypes.genetic_map.mean_rate == pytest.approx(1e-8)
    file = PopulationFile(tmp_path / "v1.2", chosen)
    assert file.extents(Span("", 150, 450)) == [Span("2", 200, 401)]
    absent, _, scattered = file.read(
        [Span("7"), *region], [("2", Intervals.of([0, 1100], [1, 1101]))]
    )
    assert (len(absent), scattered.positions.tolist()) == (0, [0, 1100])
    np.testing.assert_array_equal(scattered.matrix()[1], matrix[0])

    (tmp_path / "v1.2.geno").write_bytes(content[: -individuals - 1])
    with pytest.raises(ShicError, match="cut off"):
        read_populations(tmp_path / "v1.2", chosen, region)


@pytest.mark.parametrize("heading", ["BP", "sampled", "kya", "Alter", "t (gen)"])
def test_ages_under_an_unknown_heading_are_refused(tmp_path, heading):
    path = save(tmp_path / "a.vcf", [record(1, "0|1 0|0")], names=["#a", "b"])
    (table := tmp_path / "a.tsv").write_text(f"id\tpop\t{heading}\n#a\tEF\t0\nb\tEF\t250\n")
    with pytest.raises(ShicError, match="may hold ages"):
        PopulationFile(path, table)
    table.write_text(table.read_text().replace(heading, "age"))
    assert [one.age for one in PopulationFile(path, table).individuals] == [0, 250]


def test_one_allele_of_an_ancient_diploid_is_a_read(tmp_path):
    path = save(tmp_path / "a.vcf", [record(1, "0|1 1 0")])
    stated = [Sample("s0", 0), Sample("s1", 0, age=100), Sample("s2", 0)]
    (found,) = read_populations(path, stated, [Span("1")])
    assert [one.phased for one in found.samples.individuals] == [True, False, True]
