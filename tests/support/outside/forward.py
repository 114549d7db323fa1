"""The recent past in SLiM, with older ancestry from msprime."""

import subprocess
import tempfile
from pathlib import Path

import attrs
import msprime
import numpy as np
import tskit

from support.outside.populations import FOCAL

_RECIPE = """
initialize() {{
    initializeTreeSeq(simplificationInterval=200, timeUnit="generations");
    initializeMutationType("m1", {dominance}, {effects});
    m1.convertToSubstitution = {converts};
    m1.mutationStackPolicy = "{stacking}";
    initializeGenomicElementType("g1", m1, 1.0);
    initializeGenomicElement(g1, c({firsts}), c({lasts}));
    initializeMutationRate({mutation_rate});
    initializeRecombinationRate(c({rates}), c({ends}));
}}
{events}
{ticks} late() {{ sim.treeSeqOutput("{path}"); }}
"""
_SWEEP = """
{start}:{ticks} late() {{
    if (sim.countOfMutationsOfType(m1) == 0) {{
        sample({home}.haplosomes, {origins}).addNewDrawnMutation(m1, {position});
    }}
    catn("frequency " + sim.cycle + " " + sum(sim.mutationFrequencies({home})));
}}
"""
_NEUTRAL_THERE = "mutationEffect(m1, {away}) {{ return 1.0; }}"
_ARISES_THERE = """
{start}:{ticks} late() {{
    if (sum(sim.mutationFrequencies(p1)) == 0) {{
        sample(p1.haplosomes, {origins}).addNewDrawnMutation(m1, {position});
    }}
}}
"""
_CARRIED_THERE = """
{start}:{ticks} early() {{
    if (sum(sim.mutationFrequencies(p0)) > 0.03 & sum(sim.mutationFrequencies(p1)) == 0) {{
        p1.setMigrationRates(p0, max(0.01, {usual}));
    }} else {{
        p1.setMigrationRates(p0, {usual});
    }}
}}
"""
_THERE = '{ticks} late() {{ catn("there " + sum(sim.mutationFrequencies(p1))); }}'
_COMPLETE = 0.99


@attrs.frozen
class Sweep:
    position: int
    s: float
    """Fitnesses are 1, 1+s and 1+2s."""
    origins: int
    age: float
    frequency: float


def swept(population, rates, rng, scope, scale=10, ticks=300):
    """Trees with a sweep that is complete or past 60%, its true parameters, and who carries it.

    With a reference, it is 'local', 'shared', or 'elsewhere': in the reference alone.
    """
    while True:
        s = float(np.exp(rng.uniform(np.log(0.005), np.log(0.05))))
        one, two = (1 + s) ** scale - 1, (1 + 2 * s) ** scale - 1
        # A quarter are soft: enough copies for about four to escape drift.
        origins = round(4 / min(2 * one, 0.7)) if rng.random() < 0.25 else 1
        duration = 2 * np.log(2e4 * s) / s
        start = ticks - (duration + rng.uniform(-0.4 * duration, 1000)) / scale
        position = int(rates.sequence_length * rng.uniform(0.3, 0.7))
        event = _selection(population, scope, rng).format(
            start=max(int(start), 2),
            ticks=ticks,
            origins=origins,
            position=position,
            home="p1" if scope == "elsewhere" else "p0",
            away="p0" if scope == "elsewhere" else "p1",
            usual=scale * max([one.rate for one in population.graph.migrations], default=0.0),
        )
        effect = {"dominance": one / two, "effects": f'"f", {two}', "converts": "F"}
        trees, log, carriers = _run(
            population, rates, rng, scale, ticks, event, stacking="f", **effect
        )
        lines = [line.split()[1:] for line in log.splitlines() if line.startswith("frequency")]
        when, frequencies = np.array(lines, float).T
        there = [float(line.split()[1]) for line in log.splitlines() if line.startswith("there")]
        if min([frequencies[-1], *there]) >= 0.6:
            age = (ticks - when[frequencies >= _COMPLETE].min(initial=ticks)) * scale
            return trees, Sweep(position, s, origins, float(age), float(frequencies[-1])), carriers


def _selection(population, scope, rng):
    """A shared allele is carried across by migrants, or arises twice."""
    if not population.reference:
        return _SWEEP
    if scope != "shared":
        return _SWEEP + _NEUTRAL_THERE
    return _SWEEP + (_CARRIED_THERE if rng.random() < 0.7 else _ARISES_THERE) + _THERE


def selfed(population, rates, rng):
    """Thirty generations of selfing, after a history at the effective size and rate."""
    inbreeding = population.selfing / (2 - population.selfing)
    event = f"1 early() {{ p0.setSelfingRate({population.selfing}); }}"
    past = msprime.Demography.from_demes(population.graph)
    past.populations[0].initial_size /= 1 + inbreeding
    effective = msprime.RateMap(position=rates.position, rate=rates.rate * (1 - inbreeding))
    return _run(population, rates, rng, 1, 30, event, past=(past, effective))[0]


def constrained(population, rates, exons, rng, scale=25):
    """The last 4N generations with harmful mutations in `exons`, at a mean 2Nhs of 40."""
    size = population.graph[FOCAL].epochs[0].start_size / scale
    return _run(
        population,
        rates,
        rng,
        scale,
        int(4 * size),
        "",
        effects=f'"g", {-40 / size}, 1.0',
        exons=exons,
        mutation_rate=0.7 * population.mutation_rate * scale,
    )[0]


def _run(population, rates, rng, scale, ticks, event, past=None, exons=(), **settings):
    last = int(rates.sequence_length) - 1
    firsts, lasts = np.array([*exons, (last, last)]).T
    plain = {"dominance": 0.5, "effects": '"f", 0.0', "converts": "T", "stacking": "s"}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "forward.trees")
        recipe = _RECIPE.format(
            **plain | {"mutation_rate": 0} | settings,
            firsts=_listed(firsts),
            lasts=_listed(lasts),
            rates=_listed(rates.rate * scale),
            ends=_listed(rates.position[1:].astype(int) - 1),
            events=_demography(population.graph, scale, ticks) + event,
            ticks=ticks,
            path=path,
        )
        command = ["slim", "-s", str(rng.integers(1, 2**31))]
        done = subprocess.run(command, input=recipe, text=True, check=True, capture_output=True)
        trees = tskit.load(path)
    past = past or (msprime.Demography.from_demes(population.graph), rates)
    recent = _sampled(trees, population, rng)
    carriers = recent.genotype_matrix().any(axis=0)
    return _recapitated(recent, *past, scale, rng), done.stdout, carriers


def _demography(graph, scale, ticks):
    def tick(age):
        return max(ticks - round(age / scale), 1)

    number = {deme.name: index for index, deme in enumerate(graph.demes)}
    lines = []
    for deme in graph.demes:
        sizes = [round(deme.size_at((ticks - at) * scale) / scale) for at in range(ticks + 1)]
        name = f"p{number[deme.name]}"
        lines.append(f'1 early() {{ sim.addSubpop("{name}", {sizes[1]}); }}')
        lines += [
            f"{at} early() {{ {name}.setSubpopulationSize({sizes[at]}); }}"
            for at in range(2, ticks + 1)
            if sizes[at] != sizes[at - 1]
        ]
    flows = [(1, one.source, one.dest, one.rate * scale) for one in graph.migrations]
    for one in graph.pulses:
        flows.append((tick(one.time), one.sources[0], one.dest, one.proportions[0]))
        flows.append((tick(one.time) + 1, one.sources[0], one.dest, 0))
    for at, source, dest, rate in flows:
        call = f"p{number[dest]}.setMigrationRates(p{number[source]}, {rate})"
        lines.append(f"{at} early() {{ {call}; }}")
    return "\n".join(lines)


def _sampled(trees, population, rng):
    sample = []
    for deme, count in enumerate([population.samples[FOCAL], population.reference]):
        alive = [x.nodes for x in trees.individuals() if x.population == deme and x.time == 0]
        sample += [*rng.choice(alive, count, replace=False).ravel()] if count else []
    return trees.simplify(sample, keep_input_roots=True, filter_populations=False)


def _recapitated(recent, demography, rates, scale, rng):
    tables = tskit.TableCollection(recent.sequence_length)
    tables.time_units = "generations"
    demography.insert_populations(tables)
    nodes, edges = recent.tables.nodes, recent.tables.edges
    tables.nodes.set_columns(nodes.flags, nodes.time * scale, nodes.population)
    tables.edges.set_columns(edges.left, edges.right, edges.parent, edges.child)
    return msprime.sim_ancestry(
        initial_state=tables,
        start_time=0,
        demography=demography,
        recombination_rate=rates,
        random_seed=rng.integers(1, 2**31),
    ).simplify()


def _listed(values):
    return ", ".join(map(str, values.tolist()))
