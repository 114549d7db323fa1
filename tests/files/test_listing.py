"""The variants that a scan ranks, which are more than the SNPs that it measures."""

import numpy as np
import pytest

from shic.files import ReadOptions, read_genes, read_genomes
from support.vcf_files import record, save

RECORDS = [
    record(10, "0|1 1|1 0|0", info="AA=A").replace("10\t.", "10\trs1"),
    record(20, "1|1 1|1 1|1", info="AA=A"),
    record(30, "0|0 0|0 0|0", info="AA=T"),
    record(40, "0|1 1|0 0|0", alt="ATT", info="AA=ATT"),
    record(50, "0|1 2|2 2|0", alt="C,G"),
    record(60, "0|1 1|1 .|.", ref="CCA", alt="CCG", info="AA=CCG"),
    record(70, "0|1 1|1 0|0", filters="LowQual", info="AA=A"),
    record(80, "0|0 0|0 0|0", alt="."),
    record(90, "0|1 0|1 0|0", alt="<DEL>"),
    record(95, "0|1 .|. .|.", info="AA=A"),
    record(99, "0|1 0|0 0|0", info="AA=A"),
]


def listed(path, runtime, start=0, end=100, **options):
    reading = ReadOptions(max_missing=0.5, **options)
    with read_genomes(path, reading, runtime, lists_variants=True) as genomes:
        genome = next(genomes)
        return genome.listed(genome.contigs[0], start, end)


@pytest.fixture
def vcf(tmp_path):
    return save(tmp_path / "kinds.vcf", RECORDS)


def test_every_kind_is_listed_but_what_fails_a_filter(vcf, runtime):
    found = listed(vcf, runtime)
    assert found.pos.tolist() == [10, 20, 30, 40, 50, 60, 90, 99]
    assert found.ids.tolist() == ["rs1", *"......."]
    assert found.alleles[:, 1].tolist() == ["T", "T", "T", "ATT", "G", "CCG", "<DEL>", "T"]
    assert found.ancestral.tolist() == [0, 0, 1, 1, -1, 1, -1, 0]
    assert found.genotypes.frequencies() * 12 == pytest.approx([6, 12, 0, 4, 6, 9, 4, 2])


def test_a_stretch_a_mask_and_folding(vcf, tmp_path, runtime):
    (tmp_path / "mask.bed").write_text("1\t0\t25\n1\t35\t100\n")
    found = listed(vcf, runtime, 15, 45, mask=(tmp_path / "mask.bed",), folded=True)
    assert (found.pos.tolist(), found.ancestral.tolist()) == ([20, 40], [-1, -1])
    assert len(listed(vcf, runtime, 500, 600)) == 0


def test_an_ancestral_sequence_polarises_snps_alone(vcf, tmp_path, runtime):
    (tmp_path / "ancestor.fa").write_text(">1\n" + "A" * 19 + "T" + "A" * 80 + "\n")
    found = listed(vcf, runtime, ancestral=tmp_path / "ancestor.fa")
    assert found.ancestral.tolist() == [0, 1, 0, -1, 0, 0, -1, 0]


def test_references_have_the_same_rows(vcf, tmp_path, runtime):
    (tmp_path / "panel.tsv").write_text("s0\tA\ns1\tB\ns2\tA\n")
    populations = {"population": ("A",), "reference": ("B",), "ploidy": "diploid"}
    found = listed(vcf, runtime, 0, 45, samples=tmp_path / "panel.tsv", **populations)
    own, reference = found.genotypes.populations
    assert own.allele_counts().tolist() == found.genotypes.allele_counts().tolist() == [1, 4, 0, 1]
    assert reference.allele_counts().tolist() == [2, 2, 0, 1]


def test_plink_gives_the_ids_of_its_vcf(shared, runtime):
    folder = shared / "real-data/human-lct-plink"
    one, other = (listed(folder / name, runtime, 0, 10**9) for name in ("LCT.bed", "LCT.vcf.gz"))
    assert one.ids.tolist() == other.ids.tolist()
    assert one.pos[one.ids == "rs4988235"].tolist() == [136_608_646]


@pytest.mark.parametrize("seed", range(5))
def test_the_nearest_genes_are_those_of_a_plain_search(tmp_path, seed):
    rng = np.random.default_rng(seed)
    starts = rng.integers(0, 3000, 25)
    genes = {f"g{k}": range(one, one + rng.integers(1, 200)) for k, one in enumerate(starts)}
    lines = (f"1\t{bases.start}\t{bases.stop}\t{name}\n" for name, bases in genes.items())
    (tmp_path / "genes.bed").write_text("".join(lines))
    positions = rng.integers(0, 3000) + rng.integers(0, 400, 30)
    found = read_genes(tmp_path / "genes.bed").nearest("chr1", positions)
    for position, names in zip(positions, found, strict=True):
        distances = {
            name: np.abs(np.array(bases) - position).min() for name, bases in genes.items()
        }
        assert set(names) == {name for name in genes if distances[name] == min(distances.values())}
