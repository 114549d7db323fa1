"""Reading a population together with its references, and several populations at once."""

import numpy as np
import pytest

from shic.files import ReadOptions, read_genomes
from support.vcf_files import read, record, refusal, save

RECORDS = [
    record(10, "0|1 0|0 1|1 0|0 0|1 0|0"),
    record(20, "0|0 0|0 0|0 1|1 1|1 0|0"),
    record(30, "0|0 0|0 0|0 0|0 0|0 0|1"),
    record(40, "1|0 0|1 0|0 0|0 0|0 1|1"),
]


@pytest.fixture
def panel(tmp_path):
    path = tmp_path / "panel.tsv"
    rows = (f"s{k}\t{label}\t{'east' if k else 'west'}\n" for k, label in enumerate("AAABBC"))
    path.write_text("sample\tpop\tregion\n" + "".join(rows))
    return path


@pytest.fixture
def vcf(tmp_path):
    return save(tmp_path / "a.vcf", RECORDS)


def places(genotypes):
    return (genotypes.positions + 1).tolist()


def names(genotypes):
    return [one.name for one in genotypes.samples.individuals]


def test_a_site_fixed_in_the_population_and_different_in_its_reference_is_kept(vcf, panel, runtime):
    genome, own = read(vcf, runtime, samples=panel, population="A", reference="B")
    focal, reference = own.populations
    assert (genome.population, genome.references) == ("A", ("B",))
    assert places(own) == [10, 40]
    assert places(focal) == places(reference) == [10, 20, 40]
    assert focal.allele_counts().tolist() == [3, 0, 2]
    assert reference.allele_counts().tolist() == [1, 4, 0]


def test_each_population_has_its_own_phase_and_the_note_gives_each(tmp_path, panel, runtime):
    rows = [line.split("\t") for line in RECORDS]
    lines = ["\t".join(row[:12] + [call.replace("|", "/") for call in row[12:]]) for row in rows]
    path = save(tmp_path / "a.vcf", lines)
    genome, own = read(path, runtime, samples=panel, population="A", reference="B")
    assert [one.samples.phased for one in own.populations] == [True, False]
    assert own.populations[1].allele_counts().tolist() == [1, 4, 0]
    assert genome.mode == "phased diploid" and not runtime.warnings
    expected = "Read 3 samples of A as phased diploid, and 2 samples of B as unphased diploid."
    assert runtime.notes[0].startswith(expected)


def test_a_reference_may_be_one_individual(vcf, panel, runtime):
    _, own = read(vcf, runtime, samples=panel, population="A", reference=["C", "B"])
    assert [names(one) for one in own.populations[1:]] == [["s5"], ["s3", "s4"]]
    assert own.populations[1].allele_counts().tolist() == [0, 0, 1, 2]


@pytest.mark.parametrize("calls", ["0|1 0|0 1|1 ./. ./. 0|0", "./. ./. 0|1 0|1 0|1 0|0"])
def test_a_site_that_one_population_lacks_is_inaccessible(tmp_path, panel, runtime, calls):
    """Under half of all calls are missing, so it must be judged in each by itself."""
    path = save(tmp_path / "a.vcf", [*RECORDS, record(50, calls), record(60, "0|1 " * 6)])
    _, own = read(path, runtime, samples=panel, population="A", reference="B")
    assert places(own) == [10, 40, 60] and places(own.populations[1]) == [10, 20, 40, 60]
    assert own.accessible.contains(np.array([48, 49])).tolist() == [True, False]


def test_a_site_with_no_call_in_one_population_is_never_compared(tmp_path, panel, runtime):
    path = save(tmp_path / "a.vcf", [*RECORDS, record(50, "0|1 0|0 1|1 ./. ./. 0|0")])
    _, own = read(path, runtime, samples=panel, population="A", reference="B", max_missing=1)
    assert places(own) == [10, 40, 50] and places(own.populations[1]) == [10, 20, 40]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"population": "A", "reference": "east"}, "s1, s2 would be in both A and its reference"),
        ({"population": "A", "reference": "A"}, "would be in both A and its reference A"),
        ({"population": "A,B", "reference": "B"}, "s3, s4 would be in both A,B and its"),
        ({"reference": "B"}, "--reference needs --population"),
        ({"population": "A", "reference": "D"}, "Unknown population 'D'. Choose from: A, B, C."),
    ],
)
def test_references_that_cannot_be_used_are_refused(vcf, panel, runtime, options, message):
    assert message in refusal(vcf, runtime, samples=panel, **options)


def test_a_snp_of_another_scanned_population_is_not_compared(vcf, panel, runtime):
    options = ReadOptions(samples=panel, population=("A", "C"), reference="B")
    with read_genomes(vcf, options, runtime) as genomes:
        found = [places(one.contigs[0].genotypes(0, 100).populations[1]) for one in genomes]
    assert found == [[10, 20, 40], [10, 20, 30, 40]]


def test_one_of_several_populations_may_be_the_others_reference(vcf, panel, runtime):
    options = ReadOptions(samples=panel, population=("A", "B"), reference="B")
    with read_genomes(vcf, options, runtime) as genomes:
        found = [(one.references, one.contigs[0].genotypes(0, 100)) for one in genomes]
    assert [references for references, _ in found] == [("B",), ()]
    assert [(places(own), len(own.populations)) for _, own in found] == [([10, 40], 2), ([10], 0)]


@pytest.mark.parametrize("kind", ["trees", "plink"])
def test_a_file_may_name_its_own_populations(tmp_path, runtime, kind):
    msprime = pytest.importorskip("msprime")
    demography = msprime.Demography.island_model([5000] * 3, 1e-4)
    settings = {"sequence_length": 20_000, "demography": demography, "random_seed": 1}
    trees = msprime.sim_ancestry({"pop_0": 2, "pop_1": 4, "pop_2": 3}, **settings)
    data = trees = msprime.sim_mutations(trees, 1e-8, random_seed=1)
    matrix = trees.genotype_matrix()
    if kind == "plink":
        properties = {
            "fid": ["pop_0"] * 2 + ["pop_1"] * 4 + ["pop_2"] * 3,
            "chromosome": ["1"] * len(matrix),
            "bp_position": trees.sites_position.astype(int),
            "allele_1": ["T"] * len(matrix),
            "allele_2": ["A"] * len(matrix),
        }
        dosages = (matrix[:, ::2] + matrix[:, 1::2]).T.astype("int8")
        pytest.importorskip("bed_reader").to_bed(data := tmp_path / "a.bed", dosages, properties)
    _, own = read(data, runtime, population="pop_2", reference="pop_1")
    varying = matrix[np.ptp(matrix[:, 4:], axis=1) > 0]
    focal, reference = (one.allele_counts().tolist() for one in own.populations)
    assert focal == varying[:, 12:].sum(axis=1).tolist() and len(focal) > len(own)
    assert reference == varying[:, 4:12].sum(axis=1).tolist()
