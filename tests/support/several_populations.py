"""A small VCF of three populations, A, B and C, with its panel."""

import attrs
import numpy as np

import shic
from shic.files.vcf.writer import vcf_text

LENGTH = 110_000
MEMBERS = {"A": range(12), "B": range(12, 20), "C": range(20, 26)}


def simulated(missing=0.0, seed=1):
    history = {
        "time_units": "generations",
        "demes": [
            {"name": "ancestor", "epochs": [{"start_size": 10_000, "end_time": 3000}]},
            *(
                {"name": name, "ancestors": ["ancestor"], "epochs": [{"start_size": 10_000}]}
                for name in MEMBERS
            ),
        ],
    }
    priors = shic.Priors(
        window=LENGTH,
        chromosomes=2 * len(MEMBERS["A"]),
        demography=(shic.Demography.from_setting(history),),
        deme="A",
        references=tuple(
            shic.Reference(deme=one, chromosomes=2 * len(MEMBERS[one])) for one in "BC"
        ),
        mutation_rate=shic.Fixed(2.5e-8),
        recombination_rate=shic.Fixed(1e-7),
    )
    rng, simulator = np.random.default_rng(seed), shic.Registry().get(shic.Simulator, "builtin")
    drawn = simulator.call(simulator.simulate, priors.draw_neutral(rng), seed).segregating()
    positions, rows = np.unique(drawn.positions, return_index=True)
    calls = drawn.matrix()[rows]
    calls[np.repeat(rng.random((len(calls), 26)) < missing, 2, axis=1)] = -1
    samples = shic.Samples.numbered((2,) * 26)
    return shic.Genotypes.from_matrix(positions, calls, LENGTH, samples).segregating()


def saved(folder, genotypes, unphased=""):
    """The keywords of `shic.stats` for population A."""
    population = {k: name for name, members in MEMBERS.items() for k in members}
    individuals = tuple(
        attrs.evolve(one, phased=population[k] not in unphased)
        for k, one in enumerate(genotypes.samples.individuals)
    )
    text = vcf_text({"1": attrs.evolve(genotypes, samples=shic.Samples(individuals))})
    (folder / "three.vcf").write_text(text)
    rows = "".join(f"s{k}\t{name}\n" for k, name in population.items())
    (folder / "panel.tsv").write_text(f"sample\tpopulation\n{rows}")
    source, panel = folder / "three.vcf", folder / "panel.tsv"
    return {"source": source, "samples": panel, "population": "A", "jobs": 1, "quiet": True}


def of_populations(genotypes, names):
    """Their individuals, at the SNPs that vary among them."""
    return genotypes.of_individuals([k for name in names for k in MEMBERS[name]]).segregating()
