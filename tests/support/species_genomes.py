"""Genomes of independent contigs from msprime, spoiled by plain code that shares nothing with
`shic.scenarios.drawn_imperfections`."""

import attrs
import demes
import msprime
import numpy as np

import shic
from shic.files import ReadOptions, read_genome, write_vcf
from shic.null_model.fit import fit_simulations
from shic.null_model.options import FitOptions
from shic.training.method import MethodChoice

SIZE = 10_000


def one_population(*epochs):
    builder = demes.Builder(time_units="generations")
    builder.add_deme("sampled", epochs=list(epochs))
    return builder.resolve()


def _admixture():
    builder = demes.Builder(time_units="generations")
    builder.add_deme("root", epochs=[{"start_size": SIZE, "end_time": 3000}])
    for name in "AB":
        builder.add_deme(name, ancestors=["root"], epochs=[{"start_size": SIZE, "end_time": 20}])
    builder.add_deme(
        "sampled",
        ancestors=["A", "B"],
        proportions=[0.3, 0.7],
        start_time=20,
        epochs=[{"start_size": SIZE}],
    )
    return builder.resolve()


HISTORIES = {
    "constant": one_population({"start_size": SIZE}),
    "growth": one_population(
        {"start_size": 7000, "end_time": 3000}, {"start_size": 7000, "end_size": 200_000}
    ),
    # The paper's severe bottleneck.
    "bottleneck": one_population(
        {"start_size": SIZE, "end_time": 880},
        {"start_size": 290, "end_time": 168},
        {"start_size": SIZE},
    ),
    "admixture": _admixture(),
}


@attrs.frozen(kw_only=True)
class Species:
    history: str = "constant"
    individuals: int = 15
    length: int = 220_000
    mutation_rate: float = 1.7e-8
    recombination_rate: float = 1.5e-8
    selfing: float = 0.0
    missing: float = 0.0
    phased: bool = True
    polarised: bool = True
    mispolarised: float = 0.0
    min_count: int = 1
    mutation_variation: float = 0.0
    """The standard deviation of the log rate of each eleventh of a contig."""

    @property
    def inbreeding(self):
        return self.selfing / (2 - self.selfing)

    def neutral(self, count, seed, maps=None):
        rng = np.random.default_rng(seed)
        demography = msprime.Demography.from_demes(HISTORIES[self.history])
        return [self._neutral(rng, demography, self._map(maps, i)) for i in range(count)]

    def swept(self, count, seed, maps=None, alphas=(100, 500), oldest=500, **sweep):
        """With a sweep in the central eleventh, from our simulator: msprime has no soft ones."""
        rng = np.random.default_rng(seed)
        simulator = shic.Registry().get(shic.Simulator, "builtin")
        contigs = []
        for index in range(count):
            scenario = shic.Scenario(
                length=self.length,
                demography=HISTORIES[self.history],
                samples=(shic.SampleSet("sampled", 2 * self.individuals),),
                mutation_rate=self.mutation_rate,
                recombination=self._map(maps, index),
                selection=shic.Sweep(
                    position=self.length * rng.uniform(5 / 11, 6 / 11),
                    s=shic.LogUniform(*alphas).draw(rng) / (2 * SIZE),
                    end_time=rng.uniform(0, oldest),
                    **sweep,
                ),
            )
            found = simulator.call(simulator.simulate, scenario, int(rng.integers(1, 2**31)))
            contigs.append((found.positions, found.matrix()))
        return contigs

    def observed(self, contigs, seed=1):
        """`Genotypes` by name, from (positions, matrix) pairs."""
        rng = np.random.default_rng(seed)
        # Evenly spaced quantiles, so that the sample's F_IS is the population's.
        chances = (np.arange(self.individuals) + 0.5) / self.individuals
        selfed = np.floor(np.log(chances) / np.log(self.selfing)) if self.selfing else 0
        lacking = self.missing * np.linspace(0.2, 1.8, self.individuals)
        return {
            f"c{index}": self._observe(rng, *contig, selfed, lacking)
            for index, contig in enumerate(contigs)
        }

    def _map(self, maps, index):
        uniform = shic.GeneticMap.uniform(self.recombination_rate, self.length)
        return (uniform if maps is None else maps[index]).scaled(1 - self.inbreeding)

    def _neutral(self, rng, demography, genetic_map):
        ancestry = msprime.sim_ancestry(
            {"sampled": self.individuals},
            demography=demography,
            recombination_rate=msprime.RateMap(
                position=genetic_map.positions,
                rate=np.maximum(np.diff(genetic_map.morgans), 0) / np.diff(genetic_map.positions),
            ),
            random_seed=rng.integers(1, 2**31),
        )
        rates = msprime.RateMap(
            position=np.linspace(0, self.length, 12).round(),
            rate=self.mutation_rate * rng.lognormal(0, self.mutation_variation, 11),
        )
        trees = msprime.sim_mutations(
            ancestry, rates, model="binary", random_seed=rng.integers(1, 2**31)
        )
        return trees.sites_position.astype(int), trees.genotype_matrix().astype(np.int8)

    def _observe(self, rng, positions, matrix, selfed, lacking):
        calls = matrix.reshape(len(positions), self.individuals, 2).copy()
        homozygous = rng.random(self.individuals) >= 0.5**selfed
        calls[:, homozygous, 1] = calls[:, homozygous, 0]
        calls[rng.random(len(calls)) < (self.mispolarised if self.polarised else 0.5)] ^= 1
        calls[rng.random(calls.shape[:2]) < lacking] = -1
        minor = np.minimum((calls == 0).sum(axis=(1, 2)), (calls == 1).sum(axis=(1, 2)))
        kept = minor >= self.min_count
        return shic.Genotypes.from_matrix(
            positions[kept],
            calls[kept].reshape(-1, 2 * self.individuals),
            self.length,
            shic.Samples.numbered((2,) * self.individuals, self.phased),
            self.polarised,
        )


def write_side_files(folder, names, masks, maps):
    """A BED mask and a HapMap file, as `shic.scan`'s options."""
    with (folder / "mask.bed").open("w") as bed, (folder / "map.txt").open("w") as hapmap:
        hapmap.write("Chromosome\tPosition(bp)\tRate(cM/Mb)\tMap(cM)\n")
        for name, mask, one in zip(names, masks, maps, strict=True):
            bed.writelines(
                f"{name}\t{a}\t{b}\n" for a, b in zip(mask.starts, mask.ends, strict=True)
            )
            rates = np.append(np.diff(one.morgans) / np.diff(one.positions), 0)
            for position, rate, morgans in zip(one.positions, rates, one.morgans, strict=True):
                hapmap.write(f"{name}\t{position + 1:.0f}\t{rate * 1e8:.6f}\t{morgans * 100:.8f}\n")
    return {"mask": folder / "mask.bed", "map": folder / "map.txt"}


def fit_file(vcf, reading=None, missing_flanks=False, priors=None, seed=1, **options):
    """The fit, and the runtime that holds its notes and warnings."""
    registry = shic.Registry()
    simulator = registry.get(shic.Simulator, "builtin")
    method = MethodChoice.from_setting("default" if missing_flanks else "shic").resolve(registry)
    with (
        shic.Runtime(shic.RunOptions(jobs=1, quiet=True, seed=seed)) as runtime,
        read_genome(vcf, shic.parse_options(reading, ReadOptions), runtime) as genome,
    ):
        chosen = shic.parse_options(options, FitOptions)
        phased, references = genome.contigs[0].samples.phased, len(genome.references)
        method = method.for_data(phased, genome.polarised, registry, len, references=references)
        fit = fit_simulations(genome, genome.contigs, chosen, method, simulator, runtime, priors)
    return fit, runtime


def fit_contigs(folder, contigs, **options):
    write_vcf(folder / "genome.vcf", contigs)
    return fit_file(folder / "genome.vcf", **options)
