"""stdpopsim's species, models and maps by name."""

import hashlib
import tarfile

import numpy as np
import pytest

from shic import Demography, SampleSet, ShicError
from shic.scenarios.catalogue import catalogue_maps, catalogue_rates
from support import simulating as sim

stdpopsim = pytest.importorskip("stdpopsim")


def test_a_model_by_name_can_be_simulated_and_saved():
    demography = Demography.from_setting("homsap/outofafrica_3g09")
    assert demography.graph["YRI"].size_at(0) == 12_300
    assert Demography.from_setting(demography.as_setting()).graph.isclose(demography.graph)
    (genotypes,) = sim.replicates(sim.scenario(demography.graph, samples=(SampleSet("CEU", 8),)), 1)
    assert len(genotypes) > 0


def test_a_species_has_a_size_and_rates_and_a_model_its_own_rate():
    assert Demography.from_setting("HomSap").graph.demes[0].size_at(0) == 10_000
    assert catalogue_rates("HomSap")["mutation_rate"] == pytest.approx(1.29e-8)
    assert catalogue_rates("HomSap/OutOfAfrica_3G09")["mutation_rate"] == 2.35e-8


@pytest.mark.parametrize(
    ("name", "hint"), [("HomSop", "HomSap"), ("HomSap/OutOfAfrica_3G9", "OutOfAfrica_3G09")]
)
def test_a_misspelt_name_gets_a_suggestion(name, hint):
    with pytest.raises(ShicError, match=f"Did you mean '{hint}'"):
        Demography.from_setting(name)


@pytest.fixture
def local_map(tmp_path, monkeypatch):
    """The archive of a human map, `Local`, which stdpopsim fetches from this disk."""
    rows = "Chromosome Position Rate Map\nchr2 1000 2 0\nchr2 501000 0 1\n"
    (tmp_path / "chr2.txt").write_text(rows)
    archive = tmp_path / "map.tar.gz"
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(tmp_path / "chr2.txt", "chr2.txt")
    species, digest = stdpopsim.get_species("HomSap"), hashlib.sha256(archive.read_bytes())
    entry = stdpopsim.GeneticMap(
        species, "Local", archive.as_uri(), digest.hexdigest(), "chr{id}.txt"
    )
    monkeypatch.setattr(species, "genetic_maps", [entry])
    usual_cache = stdpopsim.get_cache_dir()
    stdpopsim.set_cache_dir(tmp_path / "cache")
    yield archive
    stdpopsim.set_cache_dir(usual_cache)


def test_a_map_by_name(local_map):
    genetic_map = catalogue_maps("HomSap/Local")["2"]
    assert genetic_map.at([1000, 251_000, 501_000]) == pytest.approx([0, 0.005, 0.01])


def test_the_unmapped_start_of_a_chromosome_is_not_cold(local_map):
    assert np.diff(catalogue_maps("HomSap/Local")["2"].at([0, 1000])) > 0


def test_a_haploid_species_has_the_diversity_that_stdpopsim_simulates():
    import msprime

    species, graph = stdpopsim.get_species("EscCol"), Demography.from_setting("EscCol").graph
    times = [
        tree.first().time(tree.first().root)
        for tree in msprime.sim_ancestry(
            2, ploidy=species.ploidy, population_size=species.population_size,
            num_replicates=500, random_seed=1,
        )
    ]  # fmt: skip
    assert 2 * graph.demes[0].size_at(0) == pytest.approx(np.mean(times), rel=0.15)


def test_a_model_keeps_its_generation_time_and_its_ancient_samples():
    demography = Demography.from_setting("HomSap/AncientEurasia_9K19")
    assert demography.generation_time == 25 and demography.sampled_deme("Han") == "Han"
    with pytest.raises(ShicError, match="sampled 320 generations ago"):
        demography.sampled_deme("LBK")


def test_a_failed_download_is_reported(local_map):
    local_map.unlink()
    with pytest.raises(ShicError, match="could not fetch"):
        catalogue_maps("HomSap/Local")
