"""Which samples a scan keeps."""

from functools import cache

import msprime
import numpy as np
import pytest

import shic
from shic.commands.scan_samples import chosen_samples
from shic.files import ReadOptions, read_genome, write_vcf
from support.species_genomes import SIZE, Species

SPECIES = Species(individuals=12, length=110_000, mutation_rate=2e-8, recombination_rate=2e-8)


@cache
def unrelated():
    return SPECIES.neutral(80, seed=1)


@pytest.fixture
def kept(tmp_path, runtime):
    def kept(contigs, as_given=False):
        write_vcf(tmp_path / "genome.vcf", contigs)
        with read_genome(tmp_path / "genome.vcf", ReadOptions(), runtime) as genome:
            samples = chosen_samples(genome, as_given, None, runtime).contigs[0].samples
        return [one.name for one in samples.individuals]

    return kept


def with_copies(copies):
    """Each chromosome that is a key is a copy of its value."""
    columns = [copies.get(k, k) for k in range(24)]
    return SPECIES.observed([(places, matrix[:, columns]) for places, matrix in unrelated()])


@pytest.mark.parametrize(
    ("copies", "left_out"),
    [({10: 0, 11: 1}, {"s5"}), ({10: 0}, {"s5"}), ({2: 0, 3: 20}, {"s1"}), ({}, set())],
    ids=["clone", "parent", "trio", "none"],
)
def test_relatives_are_left_out_and_named(kept, runtime, copies, left_out):
    assert {f"s{k}" for k in range(12)} - set(kept(with_copies(copies))) == left_out
    assert all(f"{name} (like s" in runtime.notes[-1] for name in left_out)
    assert not runtime.warnings


def test_relatives_stay_if_asked_for(kept, runtime):
    assert len(kept(with_copies({10: 0}), as_given=True)) == 12
    assert [one.code for one in runtime.warnings] == ["relatives"]


@pytest.mark.parametrize("seed", range(1, 9))
def test_haplotypes_shared_in_a_short_region_are_no_kinship(kept, seed):
    species = Species(individuals=25, length=1_000_000)
    region = species.swept(1, seed, oldest=0) if seed % 2 else species.neutral(1, seed)
    assert len(kept(species.observed(region))) == 25


def islands(migration):
    demography = msprime.Demography.island_model([SIZE / 2] * 2, migration)
    runs = msprime.sim_ancestry(
        {0: 6, 1: 6}, demography=demography, sequence_length=110_000, recombination_rate=2e-8,
        num_replicates=60, random_seed=3,
    )  # fmt: skip
    mutated = [msprime.sim_mutations(run, 2e-8, model="binary", random_seed=4) for run in runs]
    return SPECIES.observed(
        [(one.sites_position.astype(np.int64), one.genotype_matrix()) for one in mutated]
    )


def test_two_populations_are_refused_with_their_members(kept, runtime):
    contigs = islands(2e-4)
    with pytest.raises(shic.ShicError, match=r"One is s0, s1, s2, s3, s4, s5\. The other is s6,"):
        kept(contigs)
    assert len(kept(contigs, as_given=True)) == 12
    assert [one.code for one in runtime.warnings] == ["structure"]
