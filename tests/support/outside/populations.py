"""The populations whose genomes are scanned. `DESIGN` guided the method; `HELD_OUT` did not."""

import attrs
import demes
import numpy as np

FOCAL, OTHER = "focal", "other"


@attrs.frozen(kw_only=True, eq=False)
class Population:
    graph: demes.Graph
    samples: dict = attrs.field(factory=lambda: {FOCAL: 25})
    mutation_rate: float = 1.25e-8
    recombination_rate: float = 1e-8
    gives_map: bool = False
    """Recombination always varies. This says whether the scan is told how."""
    phased: bool = True
    polarised: bool = True
    selfing: float = 0.0
    constrained: bool = False
    allele_errors: float = 0.0
    switch_errors: float = 0.0
    missing: float = 0.0
    reference: int = 0
    """Diploids of the deme `OTHER`, which follow the focal ones."""


def _graph(epochs, others=(), migrations=(), pulses=()):
    """`epochs` are (end time, size) or (end time, first size, last size), oldest first.

    `others` are (name, split time, size).
    """
    builder = demes.Builder()
    keys = "end_time", "start_size", "end_size"
    builder.add_deme(FOCAL, epochs=[dict(zip(keys, epoch, strict=False)) for epoch in epochs])
    for name, split, size in others:
        builder.add_deme(name, ancestors=[FOCAL], start_time=split, epochs=[{"start_size": size}])
    for names, rate in migrations:
        builder.add_migration(demes=names, rate=rate)
    for source, time, share in pulses:
        builder.add_pulse(sources=[source], dest=FOCAL, time=time, proportions=[share])
    return builder.resolve()


def migration(epochs, split, size, rate):
    return _graph(epochs, [(OTHER, split, size)], [([FOCAL, OTHER], rate)])


def pulse(epochs, split, size, time, share):
    return _graph(epochs, [(OTHER, split, size)], pulses=[(OTHER, time, share)])


def islands(count, size, migrants, split=60_000):
    """`migrants` is 4Nm, from all other islands together."""
    others = [(f"island{k}", split, size) for k in range(1, count)]
    names = [FOCAL, *(name for name, *_ in others)]
    return _graph([(0, size)], others, [(names, migrants / (4 * size) / (count - 1))])


def stepping_stones(rows, columns, size, rate, split=50_000):
    """A continuous range as a grid, with the focal deme in its first row's middle."""
    names = np.array([f"cell{k}" for k in range(rows * columns)], object).reshape(rows, columns)
    names[0, columns // 2] = FOCAL
    pairs = [*zip(names[1:].flat, names[:-1].flat, strict=True)]
    pairs += zip(names[:, 1:].flat, names[:, :-1].flat, strict=True)
    others = [(name, split, size) for name in names.flat if name != FOCAL]
    return _graph([(split, size * names.size), (0, size)], others, [([*p], rate) for p in pairs])


def _published(species, model, deme, **others):
    import stdpopsim

    graph = stdpopsim.get_species(species).get_demographic_model(model).model.to_demes()
    return Population(graph=graph, samples={deme: 25}, **others)


_CONSTANT = [(0, 10_000)]
_OUT_OF_AFRICA = [(8800, 7300), (5600, 12_300), (848, 2100), (0, 1000, 29_725)]


def design():
    return {
        "d-constant": Population(graph=_graph(_CONSTANT)),
        "d-migration": Population(
            graph=migration(_OUT_OF_AFRICA, 5600, 12_300, 1.2e-4), gives_map=True
        ),
        "d-islands": Population(graph=islands(5, 2000, 2)),
        "d-old-pulse": Population(graph=pulse(_CONSTANT, 25_000, 3000, 1800, 0.03)),
        "d-recent-pulse": Population(
            graph=pulse([(0, 6000)], 20_000, 10_000, 40, 0.05), gives_map=True
        ),
        "d-bottleneck": Population(
            graph=_graph([(2200, 15_000), (2000, 400), (0, 10_000)]), phased=False, polarised=False
        ),
        "d-errors": Population(
            graph=_graph([(3000, 8000), (0, 20_000)]), allele_errors=2e-3, switch_errors=0.02
        ),
    }


def held_out():
    range_samples = {FOCAL: 9, "cell1": 4, "cell3": 4, "cell7": 8}
    return {
        "gutenkunst-ceu": _published("HomSap", "OutOfAfrica_3G09", "CEU", mutation_rate=2.35e-8),
        "gutenkunst-chb-map": _published("HomSap", "OutOfAfrica_3G09", "CHB", gives_map=True),
        "archaic-yri": _published("HomSap", "OutOfAfricaArchaicAdmixture_5R19", "YRI"),
        "admixed-map": _published("HomSap", "AmericanAdmixture_4B18", "ADMIX", gives_map=True),
        "two-way-flow": Population(
            graph=migration([(12_000, 9000), (0, 4000)], 30_000, 8000, 4e-5), phased=False
        ),
        "islands-few": Population(graph=islands(3, 3500, 0.8), gives_map=True),
        "islands-many": Population(graph=islands(10, 900, 5), polarised=False),
        "range-one-site": Population(graph=stepping_stones(1, 9, 900, 2e-3), gives_map=True),
        "range-four-sites": Population(
            graph=stepping_stones(3, 5, 600, 8e-3), samples=range_samples
        ),
        "old-pulse-map": Population(
            graph=pulse([(2500, 12_000), (1200, 2500), (0, 15_000)], 22_000, 2000, 1700, 0.025),
            gives_map=True,
        ),
        "old-large-pulse": Population(
            graph=pulse([(0, 7000)], 50_000, 7000, 4000, 0.15), samples={FOCAL: 15}
        ),
        "recent-pulse": Population(graph=pulse([(0, 9000)], 35_000, 6000, 120, 0.02)),
        "recent-pulse-unphased-map": Population(
            graph=pulse([(6000, 12_000), (0, 5000)], 12_000, 12_000, 15, 0.1),
            gives_map=True,
            phased=False,
            polarised=False,
        ),
        "bottleneck-old-map": Population(
            graph=_graph([(4300, 20_000), (4000, 300), (0, 12_000)]), gives_map=True
        ),
        "bottleneck-recent": Population(
            graph=_graph([(260, 12_000), (200, 250), (0, 8000)]), samples={FOCAL: 40}
        ),
        "selfing-half": Population(graph=_graph([(0, 12_000)]), selfing=0.5, phased=False),
        "selfing-most-map": Population(graph=_graph([(0, 20_000)]), selfing=0.9, gives_map=True),
        "switch-errors-map": Population(
            graph=migration([(4000, 10_000), (0, 6000)], 9000, 10_000, 5e-5),
            gives_map=True,
            allele_errors=5e-4,
            switch_errors=0.05,
        ),
        "calling-errors": Population(
            graph=_graph([(1500, 7000), (0, 7000, 40_000)]),
            phased=False,
            allele_errors=0.01,
            missing=0.05,
        ),
        "background-selection": Population(graph=_graph(_CONSTANT), constrained=True),
    }


def with_sweeps():
    """All demes last through the forward part of a simulation. Only the first guided the method."""
    human = [(6000, 12_000), (1000, 3000), (0, 3000, 15_000)]
    return {
        "d-swept": Population(graph=migration(human, 6000, 10_000, 8e-5), gives_map=True),
        "swept-migration": Population(
            graph=migration([(5000, 14_000), (0, 7000)], 15_000, 6000, 5e-5), gives_map=True
        ),
        "swept-islands": Population(graph=islands(3, 4000, 1.5), gives_map=True),
        "swept-old-pulse": Population(
            graph=pulse([(2800, 12_000), (1500, 4000), (0, 12_000)], 24_000, 1500, 2000, 0.03),
            gives_map=True,
        ),
        "swept-recent-pulse": Population(
            graph=pulse([(0, 9000)], 18_000, 3000, 100, 0.03), gives_map=True
        ),
    }


def pair(epochs, split, size, rate=0.0, reference=25, **others):
    graph = migration(epochs, split, size, rate) if rate else _graph(epochs, [(OTHER, split, size)])
    return Population(graph=graph, reference=reference, **others)


def pairs_with_sweeps():
    """Both demes last through the forward part of a simulation. The first guided the method."""
    crowded = [(3600, 11_000), (1200, 2500), (0, 2500, 14_000)]
    return {
        "d-pair": pair(crowded, 3600, 12_000, 4e-5),
        "pair-equal": pair([(0, 8000)], 3100, 8000, 2e-5, gives_map=True),
        "pair-flow": pair([(5000, 12_000), (0, 6000)], 12_000, 9000, 1.2e-4, 12, phased=False),
        "pair-founders": pair(
            [(3200, 13_000), (2600, 1500), (0, 9000)], 3200, 13_000, reference=8, polarised=False
        ),
    }


def neutral_pairs():
    """From barely split to an F_ST of a half."""
    return {
        "pair-barely-split": pair([(900, 9000), (0, 14_000)], 80, 5000),
        "pair-young": pair([(0, 9000)], 700, 3000, 2e-4, 5, phased=False, gives_map=True),
        "pair-pulse": Population(
            graph=pulse([(2000, 9000), (0, 5000)], 7000, 11_000, 300, 0.12), reference=15
        ),
        "pair-islands": pair([(0, 5000)], 60_000, 4000, 4e-5, 40, missing=0.05, phased=False),
        "pair-far-apart": pair([(0, 7000)], 13_000, 5000, reference=10, polarised=False),
    }
