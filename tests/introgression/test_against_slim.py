"""Replicates and intervals against SLiM 5, on graph A with sizes and times divided by ten."""

import os
import shutil
import subprocess

import attrs
import demes
import numpy as np
import pytest
from scipy.stats import mannwhitneyu

import shic
from shic_introgression.formulas import named_formulas
from shic_introgression.model.coancestry import Model
from shic_introgression.model.grid import Grid
from shic_introgression.model.history import read_history
from shic_introgression.options import AnalysisOptions, Graph
from shic_introgression.simulation import paper
from shic_introgression.simulation.hypotheses import Hypotheses, logit
from shic_introgression.simulation.replicates import (
    Outcome,
    Procedure,
    run_replicates,
    simulated_coancestry,
)
from shic_introgression.simulation.timer import Timer
from shic_introgression.simulation.trajectories import Episode
from shic_introgression.sites.cohort import Cohort
from shic_introgression.sites.differences import Differences
from shic_introgression.sites.search import Search
from support.timing_cases import plain_context

pytestmark = pytest.mark.slow

SCALE, LENGTH, SITE = 10, 1_000_000, 500_000
OWN_RUNS = 200
COVERAGE_RUNS = 300


def rescaled_history():
    graph = Graph.from_setting("A").rescaled(1 / SCALE).graph.asdict()
    epochs = [epoch for deme in graph["demes"] for epoch in deme["epochs"]]
    for part in (*graph["demes"], *epochs, *graph["pulses"]):
        times = {"start_time", "end_time", "time"} & part.keys()
        part.update({key: float(np.round(part[key])) for key in times})
    ages = {name: float(round(age / SCALE)) for name, age in paper.paper_history().ages.items()}
    return read_history(demes.Graph.fromdict(graph), ages, {})


def where_needed(history, episode):
    """Ages and demes: B must outlast the sweep. Where no pulse can bring it back, look early."""
    graph, start = history.graph, int(history.pulse.age)
    end = max(0, start - int(episode.wait + episode.duration))
    refilled = {pulse.dest for pulse in graph.pulses if pulse.time < start}
    for age in (*range(start - 5, end, -5), end):
        for deme in graph.demes:
            is_admixed = deme.name not in (history.source, history.outgroup)
            exists = deme.end_time <= age < deme.start_time
            if is_admixed and exists and (age == end or deme.name not in refilled):
                yield age, deme.name


def slim_script(design, episode, output):
    """Tick k makes the generation born k after the pulse."""
    history = design.timeline.history
    graph, start = history.graph, int(history.pulse.age)
    number = {deme.name: rank for rank, deme in enumerate(graph.demes)}
    events = []

    def at(age, stage, command):
        events.append(f"{start - int(age)} {stage}() {{ {command} }}")

    def migrate(age, source, dest, share):
        for stage, rate in (("early", share), ("late", 0)):
            at(age - 1, stage, f"p{number[dest]}.setMigrationRates(p{number[source]}, {rate});")

    for deme in (deme for deme in graph.demes if deme.end_time < start):
        size = round(deme.epochs[0].start_size)
        at(min(deme.start_time, start) - 1, "early", f"sim.addSubpop({number[deme.name]}, {size});")
        if deme.start_time < start:
            migrate(deme.start_time, deme.ancestors[0], deme.name, 1)
    source = f"p{number[history.source]}"
    at(start - 1, "early", f"{source}.haplosomes.addNewDrawnMutation(m1, {SITE});")
    for pulse in graph.pulses:
        migrate(pulse.time, pulse.sources[0], pulse.dest, pulse.proportions[0])
    for deme in (deme for deme in graph.demes if 0 < deme.end_time < start):
        at(deme.end_time - 1, "late", f"p{number[deme.name]}.setSubpopulationSize(0);")
    for wait, s in ((episode.wait, episode.s), (episode.wait + episode.duration, 0)):
        change = f"sim.mutations.setSelectionCoeff({2.0 * s}); sim.recalculateFitness();"
        at(start - wait - 1, "early", change)
    if episode.min_frequency:
        for age, deme in where_needed(history, episode):
            lost = f"sum(sim.mutationCounts(p{number[deme]})) == 0"
            at(age, "late", f"if ({lost}) sim.simulationFinished();")
    for name, age in history.ages.items():
        count = sum(one.population == name for one in design.samples.individuals)
        at(
            age,
            "late",
            f"sim.treeSeqRememberIndividuals(p{number[name]}.sampleIndividuals({count}));",
        )
    at(0, "late", f'sim.treeSeqOutput("{output}");')
    setup = f"""initialize() {{
        initializeTreeSeq(simplificationInterval=20);
        initializeMutationRate(0);
        initializeMutationType("m1", 0.5, "f", 0.0);
        initializeGenomicElementType("g1", m1, 1.0);
        initializeGenomicElement(g1, 0, {LENGTH - 1});
        initializeRecombinationRate({design.genetic_map.mean_rate});
    }}"""
    return "\n".join([setup, *events])


def slim_cohort(slim, design, episode, folder, seed):
    """SLiM since the pulse, and msprime before it. None if B had to survive and did not."""
    msprime, tskit = pytest.importorskip("msprime"), pytest.importorskip("tskit")
    history = design.timeline.history
    (folder / "run.slim").write_text(slim_script(design, episode, folder / "run.trees"))
    (folder / "run.trees").unlink(missing_ok=True)
    subprocess.run([slim, "-s", str(seed), folder / "run.slim"], check=True, capture_output=True)
    if not (folder / "run.trees").exists():
        return None
    forward = tskit.load(folder / "run.trees")
    names, nodes = [deme.name for deme in history.graph.demes], []
    remembered = (forward.individuals_flags & 2**17 > 0)[forward.nodes_individual]
    remembered &= forward.nodes_individual >= 0
    for name in history.ages:
        nodes += np.flatnonzero(
            remembered & (forward.nodes_population == names.index(name))
        ).tolist()
    sampled = forward.simplify(nodes, keep_input_roots=True, filter_populations=False)
    allele = sampled.genotype_matrix()[:1] > 0
    earlier = history.graph.asdict() | {"pulses": []}
    demography = msprime.Demography.from_demes(demes.Graph.fromdict(earlier))
    tables = sampled.dump_tables()
    tables.time_units = "generations"
    tables.populations.clear()
    demography.insert_populations(tables)
    completed = msprime.sim_ancestry(
        initial_state=tables,
        demography=demography,
        recombination_rate=design.genetic_map.mean_rate,
        random_seed=seed,
    )
    mutated = msprime.sim_mutations(
        completed, design.mutation_rate, keep=False, discrete_genome=False, random_seed=seed
    )
    rank = np.searchsorted(mutated.sites_position, SITE)
    positions = np.insert(mutated.sites_position, rank, SITE)
    matrix = np.insert(mutated.genotype_matrix(), rank, allele[0], axis=0)
    genotypes = shic.Genotypes.from_matrix(positions, matrix, LENGTH, design.samples)
    cohort = Cohort(attrs.evolve(genotypes, genetic_map=design.genetic_map), history)
    return cohort, np.arange(len(positions)) == rank


def summaries(procedure, cohort, is_selected, rng):
    """None unless B survived and is common today: one condition for both simulators."""
    frequencies = cohort.frequencies[is_selected][0]
    if np.delete(frequencies[:-2], 1).min() == 0 or frequencies[[0, 2]].min() < 0.2:
        return None
    surface = procedure.analyse(cohort, is_selected, rng)
    if surface is None:
        return None
    data = surface.data
    names = data.partitions.names(cohort.history.populations)
    asia, europe = names.index("East_Asia_BB"), names.index("Europe_BB")
    found = {"frequency": data.partitions.final_frequency}
    for label, inside in (("near", data.distances < 0.01), ("far", data.distances >= 0.01)):
        sums = Differences.of(data.counts[inside], data.sizes[inside])
        coancestry = 1 - sums.between[europe] / sums.at_root[-2, -1]
        found[f"with the source, {label}"] = coancestry[-2]
        found[f"between carriers, {label}"] = coancestry[asia]
        found[f"within carriers, {label}"] = coancestry[europe]
    return found | {
        "sites": surface.sites,
        "t_b": surface.wait,
        "t_b is 0": surface.wait == 0,
        "ratio for selection": surface.selection_ratio,
        "ratio for a delay": surface.wait_deficits[0],
    }


@pytest.fixture
def slim():
    found = os.environ.get("SHIC_SLIM") or shutil.which("slim")
    if found is None:
        pytest.skip("SLiM 5 is not on PATH, and SHIC_SLIM does not name it")
    return found


def rescaled_procedure(registry, formulas, most_individuals):
    history = rescaled_history()
    individuals = paper.paper_samples(history, "diploid", most_individuals).individuals
    aged = tuple(attrs.evolve(one, age=history.ages[one.population]) for one in individuals)
    design = paper.paper_design(registry, history, shic.Samples(aged), formulas.site_filter, LENGTH)
    design = attrs.evolve(
        design,
        genetic_map=design.genetic_map.scaled(SCALE),
        mutation_rate=design.mutation_rate * SCALE / 2,
    )
    neutral = simulated_coancestry(design, plain_context(registry), ())
    return Procedure(
        design=design,
        model=Model(history, neutral, formulas),
        grid=Grid.derived(history),
        search=Search(start=SITE, end=SITE + 1),
    )


@pytest.mark.parametrize(("wait", "slim_runs"), [(0, 60), (60, 140)])
def test_replicates_and_their_estimates_agree_with_slim(wait, slim_runs, slim, registry, tmp_path):
    procedure = rescaled_procedure(registry, named_formulas("published"), 30)
    design, history, rng = procedure.design, procedure.model.history, np.random.default_rng(wait)
    episode = Episode(s=0.1, wait=wait, duration=45, populations=history.admixed)
    theirs = (slim_cohort(slim, design, episode, tmp_path, n + 1) for n in range(slim_runs))
    ours = (design.complete(rng, episode, SITE) for _ in range(OWN_RUNS))
    theirs, ours = (
        list(filter(None, (summaries(procedure, *one, rng) for one in runs)))
        for runs in (theirs, ours)
    )
    print(f"\nt_b = {wait * SCALE}: {len(theirs)} of SLiM's replicates, and {len(ours)} of ours")
    p_values = []
    for key in ours[0]:
        columns = [np.array([row[key] for row in rows], float) for rows in (theirs, ours)]
        p_values.append(mannwhitneyu(*columns).pvalue)
        print(f"{key:26}{columns[0].mean():10.3f}{columns[1].mean():10.3f}  p = {p_values[-1]:.3f}")
    assert min(p_values) > 0.01 / len(p_values)


def slim_outcome(slim, procedure, draw, folder, rng):
    """An episode in whole generations, run again until B survives, as a replicate's is."""
    while True:
        drawn = draw(rng)
        episode = attrs.evolve(drawn, wait=round(drawn.wait), duration=round(drawn.duration))
        seeds = map(int, rng.integers(1, 2**31, 1000))
        runs = (slim_cohort(slim, procedure.design, episode, folder, seed) for seed in seeds)
        if surface := procedure.analyse(*next(filter(None, runs)), rng):
            return Outcome.of(surface, episode)


def test_the_intervals_cover_the_truth_of_slim(slim, registry, tmp_path):
    """The built-in simulator calibrates. With 300 runs, a coverage has an error of 2 points."""
    procedure = rescaled_procedure(registry, named_formulas("default"), 1000)
    history, rng = procedure.model.history, np.random.default_rng(1)
    hypotheses = Hypotheses(
        history=history,
        grid=attrs.evolve(procedure.grid, waits=Grid.published().waits / SCALE),
        populations=history.admixed,
        log_odds=(logit(0.15), logit(0.85)),
        min_frequency=0.05,
    )
    immediate, delayed = (
        run_replicates([procedure], [draw], 1000, plain_context(registry), (kind,), "")[0]
        for kind, draw in enumerate((hypotheses.immediate, hypotheses.delayed))
    )
    timer = Timer.calibrated(procedure, immediate, delayed, delayed[0], AnalysisOptions())
    rows = []
    for _ in range(COVERAGE_RUNS):
        fit = slim_outcome(slim, procedure, hypotheses.delayed, tmp_path, rng)
        found = timer.time(fit)
        (low, high), (s_low, s_high) = found.wait_interval, found.s_interval
        errors = (SCALE * (one.wait - fit.true_wait) for one in (found.estimate, fit))
        rows.append((low <= fit.true_wait <= high, s_low <= fit.true_s <= s_high, *errors))
    covered, errors = np.hsplit(np.array(rows, float), 2)
    rmse = np.sqrt(np.mean(errors**2, axis=0))
    print(f"\nCoverage of t_b and s: {covered.mean(axis=0)}. Error, and the best fit's: {rmse}")
    assert covered.mean(axis=0) == pytest.approx([0.9, 0.9], abs=0.05)
    assert rmse[0] < rmse[1]
