"""A simulated study, and `shic timing` run on it."""

import json

import demes
import numpy as np
import pytest

import shic
from shic.files import vcf_text
from shic_introgression.model.history import read_history
from shic_introgression.simulation.design import Design
from shic_introgression.simulation.trajectories import Episode, Timeline
from support.timing_cases import (
    RATE,
    SAMPLES,
    SITE,
    SMALL_AGES,
    WAIT,
    small_builder,
    write_samples,
)


@pytest.fixture(scope="session")
def graph():
    """With a small pulse and little drift, the test finds about 19 of 20 such sweeps."""
    builder = small_builder(share=0.02)
    builder.data["defaults"]["epoch"]["start_size"] = 6000
    builder.data["demes"][0]["epochs"][0]["start_size"] = 2000
    return builder.resolve()


@pytest.fixture(scope="session")
def simulate_contigs(registry, graph):
    design = Design(
        simulator=registry.get(shic.Simulator, "builtin"),
        timeline=Timeline(read_history(graph, SMALL_AGES, {})),
        samples=SAMPLES,
        genetic_map=shic.GeneticMap.uniform(RATE, 2 * SITE),
        site_filter="common",
        mutation_rate=2e-8,
    )
    both = ("left", "right")
    episodes = {
        "swept": Episode(s=0.1, wait=WAIT, duration=45, populations=both, min_frequency=0.5),
        "drifted": Episode(populations=both, min_frequency=0.1),
        **dict.fromkeys(("n1", "n2", "n3")),
    }

    def contig(rng, episode):
        genotypes = design.complete(rng, episode, SITE - 1)[0].genotypes
        return genotypes.take(np.diff(genotypes.positions, prepend=-1) > 0)

    return lambda rng: {name: contig(rng, episode) for name, episode in episodes.items()}


@pytest.fixture(scope="session")
def contigs(simulate_contigs):
    return simulate_contigs(np.random.default_rng(1))


@pytest.fixture(scope="session")
def study(contigs, graph, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "data.vcf").write_text(vcf_text(contigs))
    (folder / "neutral.bed").write_text("".join(f"n{n}\t0\t{2 * SITE}\n" for n in (1, 2, 3)))
    demes.dump(graph, folder / "graph.yaml")
    return {
        "input": folder / "data.vcf",
        "demography": folder / "graph.yaml",
        "samples": write_samples(folder / "samples.csv", SAMPLES.individuals),
        "neutral_regions": folder / "neutral.bed",
        "recombination_rate": RATE,
        "site": f"swept:{SITE}",
        "replicates": 0,
        "generation_time": 2,
    }


@pytest.fixture
def run(study, tmp_path, monkeypatch):
    def run(drawn=False, **changes):
        with monkeypatch.context() as patch:
            if not drawn:  # Figures take most of a quick run's time.
                empty = shic.ReportSection("", [])
                patch.setattr("shic_introgression.commands.timing.region_section", lambda *_: empty)
            shic.infer("timing", tmp_path / "out", jobs=1, quiet=True, **(study | changes))
        return json.loads((tmp_path / "out/estimates.json").read_text())

    return run
