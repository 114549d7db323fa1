"""Small cases of the timing model, and the reference's."""

import attrs
import demes
import numpy as np

import shic
from shic.files import read_table
from shic.utils.options import plain_settings
from shic_introgression.formulas import Formulas
from shic_introgression.model.coancestry import Model
from shic_introgression.model.history import read_history
from shic_introgression.reading.counts_folder import read_counts, read_partitions
from shic_introgression.reading.population_tables import read_coancestry
from shic_introgression.simulation import paper
from shic_introgression.sites.cohort import Cohort
from shic_introgression.sites.search import Search

SMALL_AGES = {"donor": 0.0, "away": 0.0, "left": 0.0, "right": 50.0}
RATE, SITE, WAIT = 5e-8, 500_000, 240
SAMPLES = shic.Samples(
    tuple(
        shic.Sample(f"{name}{n}", 2, name != "right", name, SMALL_AGES[name])
        for name, count in {"donor": 2, "away": 30, "left": 20, "right": 15}.items()
        for n in range(count)
    )
)


def small_builder(share=0.05):
    """A species that is not ours: a pulse 400 generations ago, and two admixed populations."""
    builder = demes.Builder(defaults={"epoch": {"start_size": 2000}})
    builder.add_deme("root", epochs=[{"end_time": 8000}])
    builder.add_deme("donor", ancestors=["root"], epochs=[{"start_size": 500}])
    builder.add_deme("stem", ancestors=["root"], epochs=[{"end_time": 500}])
    builder.add_deme("away", ancestors=["stem"])
    builder.add_deme("host", ancestors=["stem"], epochs=[{"end_time": 250}])
    builder.add_deme("left", ancestors=["host"])
    builder.add_deme("right", ancestors=["host"])
    builder.add_pulse(sources=["donor"], dest="host", time=400, proportions=[share])
    return builder


def small_history():
    return read_history(small_builder().resolve(), SMALL_AGES, {})


def cohort_of(individuals, matrix, probabilities=None):
    """`individuals` are (population, ploidy, phased), and sites lie 1,000 bases apart."""
    samples = shic.Samples(
        tuple(
            shic.Sample(f"i{n}", ploidy, phased, population, SMALL_AGES[population])
            for n, (population, ploidy, phased) in enumerate(individuals)
        )
    )
    positions = 1000 * np.arange(len(matrix))
    genotypes = shic.Genotypes.from_matrix(positions, matrix, 10**6, samples)
    genetic_map = shic.GeneticMap.uniform(1e-8, 10**6)
    changes = {"genetic_map": genetic_map, "probabilities": probabilities}
    return Cohort(attrs.evolve(genotypes, **changes), small_history())


def reference_case(folder):
    history = paper.paper_history()
    neutral, _ = read_coancestry(folder / "neutral_F.tsv", history.populations)
    return Model(history, neutral, Formulas()), *read_partitions(folder, history)


def reference_sites(folder):
    search = Search(start=10**6, end=10**6 + 1)
    genetic_map = shic.GeneticMap.uniform(1e-8, 2e6)
    return read_counts(folder, paper.paper_history(), search, genetic_map, 0.011).candidates[0]


def plain_context(registry):
    """It works in this process, and keeps nothing."""
    runtime = shic.Runtime(shic.RunOptions(jobs=1, quiet=True))
    return shic.InferenceContext(
        runtime, registry, lambda function, items, label: plain_settings([*map(function, items)])
    )


def write_samples(path, individuals):
    rows = [f"{one.name},{one.population},{one.age}\n" for one in individuals]
    path.write_text("".join(["Individual,Population,Age\n", *rows]))
    return path


def rows_of(path):
    table = read_table(path)
    return [dict(zip(table.header, row, strict=False)) for row in table.rows]
