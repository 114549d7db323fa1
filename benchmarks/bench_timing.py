"""CPU time and memory of the timing model's likelihood grid.

It uses the authors' example if ../shared has it, and otherwise a simulated region of that size.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path

import attrs
import numpy as np

import shic
from shic_introgression.formulas import named_formulas
from shic_introgression.model.coancestry import Model
from shic_introgression.model.grid import Grid
from shic_introgression.model.partitions import PartitionedSites
from shic_introgression.model.surface import likelihood_surface
from shic_introgression.reading.counts_folder import read_counts
from shic_introgression.reading.population_tables import read_coancestry
from shic_introgression.simulation import paper
from shic_introgression.simulation.trajectories import Episode
from shic_introgression.sites.differences import Differences
from shic_introgression.sites.search import Search

EXAMPLE = Path(__file__).resolve().parents[2] / "shared/introgression/example"
SITE = 1_000_000
HISTORY = paper.paper_history()


def region() -> tuple[PartitionedSites, np.ndarray]:
    search = Search(start=SITE, end=SITE + 1)
    if EXAMPLE.is_dir():
        genetic_map = shic.GeneticMap.uniform(paper.RECOMBINATION_RATE, 2 * SITE)
        locus = read_counts(EXAMPLE, HISTORY, search, genetic_map, Grid.published().flank)
        neutral, _ = read_coancestry(EXAMPLE / "neutral_F.tsv", HISTORY.populations)
        return locus.candidates[0], neutral
    samples, rng = paper.paper_samples(HISTORY, "diploid"), np.random.default_rng(1)
    design = paper.paper_design(shic.Registry(), HISTORY, samples, "published", 2 * SITE)
    episode = Episode(s=0.01, duration=474, populations=HISTORY.admixed, min_frequency=0.2)
    observed = design.observed(*design.complete(rng, episode, SITE), rng)
    neutral, used = design.observed(*design.complete(rng), rng)
    coancestry = Differences.of(*neutral.take(used).tallies).coancestry(HISTORY)
    return search.partitioned(*observed)[0], coancestry


def report(label: str, model: Model, grid: Grid, data: PartitionedSites) -> None:
    seconds = []
    for _ in range(3):
        start = time.process_time()
        surface = likelihood_surface(model, grid, data)
        seconds.append(time.process_time() - start)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(
        f"{label:26}{surface.status.size:6}{len(grid.edges) - 1:6}{surface.sites:9,}"
        f"{np.median(seconds):9.3f}{megabytes:9.0f}"
    )


def main() -> None:
    data, neutral = region()
    published = Model(HISTORY, neutral, named_formulas("published"))
    default = Model(HISTORY, neutral, named_formulas("default", "published"))
    if "--compile" in sys.argv:
        likelihood_surface(default, Grid.derived(HISTORY), data)
        return
    arrays = ("distances", "counts", "sizes")
    larger = attrs.evolve(data, **{key: np.repeat(getattr(data, key), 10, 0) for key in arrays})
    print("The authors' example" if EXAMPLE.is_dir() else "A simulated region")
    print(f"{'Formulas':26}{'cells':>6}{'bins':>6}{'sites':>9}{'CPU s':>9}{'peak MB':>9}")
    report("published", published, Grid.published(), data)
    report("default", default, Grid.derived(HISTORY), data)
    report("published, 10 x the sites", published, Grid.published(), larger)


if __name__ == "__main__":
    if "--compile" not in sys.argv:  # Numba's compiler runs once, and is not what is measured.
        subprocess.run([sys.executable, __file__, "--compile"], check=True)
    main()
