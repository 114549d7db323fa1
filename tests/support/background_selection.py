"""Windows under background selection, from SLiM, at the paper's θ = 1056 and ρ = 880."""

import subprocess
import warnings

import numpy as np

from shic import Genotypes

WINDOW = 1_100_000
SIZE = 400
MUTATION_RATE = 1056 / (4 * SIZE * WINDOW)
RECOMBINATION_RATE = 880 / (4 * SIZE * WINDOW)

# The worst case: half of the central subwindow is constrained, and 2.5% of the others.
# Heterozygotes lose 2Ns = 20 on average, where background selection is at its most local.
_RECIPE = """
initialize() {{
    initializeTreeSeq(simplificationInterval=200);
    initializeMutationRate({mutation_rate});
    initializeMutationType("m1", 0.5, "g", {mean_effect}, 2.0);
    initializeGenomicElementType("g1", m1, 1.0);
    for (start in seq(0, {last}, 10000)) {{
        central = (start >= 500000) & (start < 600000);
        initializeGenomicElement(g1, start, start + (central ? 4999 else 249));
    }}
    initializeGenomicElement(g1, {last}, {last});
    initializeRecombinationRate({recombination_rate});
}}
1 early() {{ sim.addSubpop("p0", {size}); }}
{generations} late() {{ sim.treeSeqOutput("{path}"); }}
"""


def background_selection(slim, folder, seed, chromosomes=100):
    """SLiM runs the last 5N generations, and msprime adds older ancestry and neutral SNPs."""
    import msprime
    import tskit

    path = folder / "background.trees"
    recipe = _RECIPE.format(
        mutation_rate=MUTATION_RATE,
        recombination_rate=RECOMBINATION_RATE,
        mean_effect=-20 / SIZE,
        last=WINDOW - 1,
        size=SIZE,
        generations=5 * SIZE,
        path=path,
    )
    subprocess.run(
        [slim, "-s", str(seed)], input=recipe, text=True, check=True, capture_output=True
    )
    trees = tskit.load(path)
    sample = np.random.default_rng(seed).choice(trees.samples(), chromosomes, replace=False)
    demography = msprime.Demography()
    demography.add_population(name="p0", initial_size=SIZE)
    with warnings.catch_warnings(action="ignore", category=msprime.TimeUnitsMismatchWarning):
        whole = msprime.sim_ancestry(
            initial_state=trees.simplify(sample, keep_input_roots=True),
            demography=demography,
            recombination_rate=RECOMBINATION_RATE,
            random_seed=seed,
        )
    mutated = msprime.sim_mutations(
        whole.simplify(), MUTATION_RATE, random_seed=seed, keep=False, discrete_genome=False
    )
    return Genotypes.from_matrix(mutated.sites_position, mutated.genotype_matrix(), WINDOW)
