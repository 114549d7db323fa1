"""The design of Yair, Lee and Coop's simulations, on their graph A."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from shic import GeneticMap, Registry, Sample, Samples, Simulator, pack_bits
from shic_introgression.formulas import SiteFilter
from shic_introgression.model.history import History, read_history
from shic_introgression.options import AncientCalls, Graph
from shic_introgression.simulation.design import Design
from shic_introgression.simulation.panel import Panel
from shic_introgression.simulation.trajectories import Episode, Timeline

RECOMBINATION_RATE = 1e-8
MUTATION_RATE = 1.25e-8
"""About 12,000 sites in 2 Mb then pass the paper's filter, which is as many as it keeps."""
MIN_FREQUENCY = 0.2

_SAMPLES = {  # Individuals, and their age.
    "Neanderthal": (1, 1550),
    "Africa": (100, 0),
    "East_Asia": (100, 0),
    "EurUP": (6, 1164),
    "Europe": (100, 0),
    "Steppe": (20, 167),
    "EF": (145, 246),
    "WHG": (50, 302),
}
_TABLE_S5 = {  # s, t_s and replicates, by row.
    1: (0.005, 501, 700),
    2: (0.005, 697, 700),
    3: (0.01, 349, 700),
    4: (0.01, 430, 700),
    5: (0.01, 528, 700),
    6: (0.005, 501, 100),
    7: (0.005, 655, 200),
    8: (0.01, 327, 200),
    9: (0.01, 474, 100),
}
_TABLE_S4 = (  # The admixed populations that are not selected, values of t_b, and rows of Table S5.
    ((), (0,), (1, 2, 3, 4, 5)),
    ((), (200, 400, 600, 800), (7, 8, 9)),
    (("East_Asia",), (400, 600), (6, 7, 8, 9)),
    (("EurUP",), (600, 800, 1000, 1200, 1400), (6, 7, 8, 9)),
    (("East_Asia", "EurUP"), (800, 1000, 1200, 1400), (6, 7, 8, 9)),
)
_CAPTURE_SPECTRUM = (0, 0, 40, 150, 224)
"""414 sites a Mb is the 1240k panel's density. Like any array, it favours common alleles."""
_MISSING = 0.35


def paper_history() -> History:
    ages = {name: float(age) for name, (_, age) in _SAMPLES.items()}
    return read_history(Graph.from_setting("A").graph, ages, {})


def paper_samples(history: History, ancient: AncientCalls, most: int = 1000) -> Samples:
    individuals = []
    for name, (count, age) in _SAMPLES.items():
        one_read = ancient == "pseudo-haploid" and age > 0 and name != history.source
        individuals += [
            Sample(f"{name}_{number + 1}", 1 if one_read else 2, not age, name, float(age))
            for number in range(min(count, most))
        ]
    return Samples(tuple(individuals))


def paper_design(
    registry: Registry, history: History, samples: Samples, site_filter: SiteFilter, length: int
) -> Design:
    return Design(
        simulator=registry.get(Simulator, "builtin"),
        timeline=Timeline(history),
        samples=samples,
        genetic_map=GeneticMap.uniform(RECOMBINATION_RATE, length),
        site_filter=site_filter,
        mutation_rate=MUTATION_RATE,
    )


def capture_panel(samples: Samples, length: int, rng: np.random.Generator) -> Panel:
    """Sites as sparse as the 1240k panel's, at which pseudo-haploids lack 35% of their calls."""
    spectrum = np.rint(np.array(_CAPTURE_SPECTRUM) * length / 1e6).astype(np.int64)
    rates = np.repeat(_MISSING * (samples.ploidies == 1), samples.ploidies)
    called = rng.random((spectrum.sum(), samples.chromosomes)) >= rates
    positions = np.linspace(0, length, spectrum.sum()).astype(np.int64)
    return Panel(spectrum=spectrum, positions=positions, called=pack_bits(called))


def paper_episodes(history: History, scale: float) -> Iterator[Episode]:
    """Tables S4 and S5, with `scale` times their replicates."""
    for spared, waits, rows in _TABLE_S4:
        selected = tuple(name for name in history.admixed if name not in spared)
        for wait in waits:
            for s, duration, replicates in map(_TABLE_S5.__getitem__, rows):
                episode = Episode(
                    s=s,
                    wait=wait,
                    duration=duration,
                    populations=selected,
                    min_frequency=MIN_FREQUENCY,
                )
                yield from [episode] * round(scale * replicates)
