"""Contigs, simulated once and kept in $SHIC_GENOMES, and the files that a user would have."""

import json
import os
import tempfile
import zlib
from pathlib import Path

import attrs
import msprime
import numpy as np

from support.outside import forward
from support.outside.populations import FOCAL, OTHER

FOLDER = Path(os.environ.get("SHIC_GENOMES", Path(tempfile.gettempdir(), "shic-genomes")))
NEUTRAL_LENGTH, SWEPT_LENGTH = 5_000_000, 3_000_000
_CELL = 5000


@attrs.frozen(eq=False)
class Contig:
    name: str
    length: int
    positions: np.ndarray
    haplotypes: np.ndarray
    """SNPs by chromosomes."""
    rates: np.ndarray
    """Of recombination, in each cell."""
    constrained: np.ndarray
    """The share of each cell that is."""
    sweep: forward.Sweep | None

    def mean_in(self, track, start, end):
        return track[start // _CELL : -(-end // _CELL)].mean()

    def first(self, length):
        inside, cells = self.positions < length, length // _CELL
        return attrs.evolve(
            self,
            length=length,
            positions=self.positions[inside],
            haplotypes=self.haplotypes[inside],
            rates=self.rates[:cells],
        )


def contig(name, population, number, swept=False, scope="local"):
    kind = "neutral" if not swept else "swept" if scope == "local" else scope
    label, of_kind = f"{kind}{number}", [len(kind)] * (kind == scope)
    path = FOLDER / name / f"{label}.npz"
    if not path.exists():
        rng = np.random.default_rng([zlib.crc32(name.encode()), number, swept, *of_kind])
        length = SWEPT_LENGTH if swept else NEUTRAL_LENGTH
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.npz")
        np.savez_compressed(partial, **_simulate(population, swept and scope, length, rng))
        partial.rename(path)
    with np.load(path) as stored:
        return _contig(label, dict(stored))


def fresh_contigs(population, count, length):
    """Neutral ones that are too quick to be worth keeping."""
    rng = np.random.default_rng(1)
    return [_contig(f"c{k}", _simulate(population, False, length, rng)) for k in range(count)]


def _contig(label, arrays):
    truth = json.loads(str(arrays.pop("sweep")))
    length = len(arrays["rates"]) * _CELL
    return Contig(label, length, **arrays, sweep=truth and forward.Sweep(**truth))


def _wandering(rng, cells, reach):
    """A standard normal field whose correlation falls by e over `reach` bases."""
    kept, field = np.exp(-_CELL / reach), rng.standard_normal(cells)
    for cell in range(1, cells):
        field[cell] = kept * field[cell - 1] + np.sqrt(1 - kept**2) * field[cell]
    return field


def _simulate(population, scope, length, rng):
    cells = length // _CELL
    # About as uneven as the human map: broad domains, and hot spots within them.
    logs = 0.5 * _wandering(rng, cells, 1e6) + 0.5 * _wandering(rng, cells, 1e5)
    rates = population.recombination_rate * np.exp(logs - 0.25)
    rates *= 0.15 + 0.85 * rng.gamma(0.2, 5, cells)
    rate_map = msprime.RateMap(position=np.arange(cells + 1) * _CELL, rate=rates)
    constrained, sweep = np.zeros(cells), None
    if scope:
        trees, sweep, carriers = forward.swept(population, rate_map, rng, scope)
    elif population.selfing:
        trees = forward.selfed(population, rate_map, rng)
    elif population.constrained:
        constrained = np.minimum(0.04 * np.exp(1.2 * _wandering(rng, cells, 1e5)), 0.8)
        exons = [(k * _CELL, k * _CELL + int(share * _CELL)) for k, share in enumerate(constrained)]
        trees = forward.constrained(population, rate_map, exons, rng)
    else:
        trees = msprime.sim_ancestry(
            population.samples | ({OTHER: population.reference} if population.reference else {}),
            demography=msprime.Demography.from_demes(population.graph),
            recombination_rate=rate_map,
            random_seed=rng.integers(1, 2**31),
        )
    mutated = msprime.sim_mutations(
        trees, population.mutation_rate, model="binary", random_seed=rng.integers(1, 2**31)
    )
    positions, haplotypes = mutated.sites_position.astype(np.int64), mutated.genotype_matrix()
    if sweep:
        before, after = positions < sweep.position, positions > sweep.position
        positions = np.r_[positions[before], sweep.position, positions[after]]
        haplotypes = np.vstack([haplotypes[before], carriers, haplotypes[after]])
    return {
        "positions": positions,
        "haplotypes": haplotypes.astype(np.int8),
        "rates": rates,
        "constrained": constrained,
        "sweep": json.dumps(sweep and attrs.asdict(sweep)),
    }


def write_files(folder, population, contigs):
    """Gives the scan's keywords for what goes with `genome.vcf`."""
    folder.mkdir(parents=True, exist_ok=True)
    individuals = contigs[0].haplotypes.shape[1] // 2
    header = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID={one.name},length={one.length}>" for one in contigs),
        '##INFO=<ID=AA,Number=1,Type=String,Description="Ancestral allele">',
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t"
        + "\t".join(f"s{k}" for k in range(individuals)),
    ]
    with (folder / "genome.vcf").open("wb") as stream:
        stream.write("\n".join([*header, ""]).encode())
        for one in contigs:
            stream.writelines(_records(one, population))
    keywords = {}
    if population.reference:
        labels = [FOCAL] * (individuals - population.reference) + [OTHER] * population.reference
        (folder / "panel.tsv").write_text("".join(f"s{k}\t{one}\n" for k, one in enumerate(labels)))
        keywords = {"samples": folder / "panel.tsv", "population": FOCAL, "reference": OTHER}
    if not population.gives_map:
        return keywords
    lines = [
        f"{one.name}\t.\t{centimorgans:.8f}\t{cell * _CELL + 1}\n"
        for one in contigs
        for cell, centimorgans in enumerate(np.append(0, one.rates.cumsum()) * _CELL * 100)
    ]
    (folder / "genome.map").write_text("".join(lines))
    return keywords | {"map": folder / "genome.map"}


def _records(contig, population):
    rng = np.random.default_rng(len(contig.positions))
    pairs = contig.haplotypes.reshape(len(contig.positions), -1, 2).copy()
    if population.allele_errors:
        pairs ^= rng.random(pairs.shape) < population.allele_errors
    if population.switch_errors:
        switches = rng.random(pairs.shape[:2]) < population.switch_errors
        swapped = (switches & (pairs[..., 0] != pairs[..., 1])).cumsum(axis=0) % 2 == 1
        pairs[swapped] = pairs[swapped][:, ::-1]
    if not population.phased:
        pairs.sort(axis=2)
    text = np.full((*pairs.shape[:2], 4), ord("\t"), np.uint8)
    text[..., 1::2], text[..., 2] = pairs + ord("0"), ord("|" if population.phased else "/")
    if population.missing:
        text[rng.random(pairs.shape[:2]) < population.missing, 1::2] = ord(".")
    fixed = f"\t.\tA\tC\t.\tPASS\t{'AA=A' if population.polarised else '.'}\tGT"
    for position, calls in zip(contig.positions.tolist(), text, strict=True):
        yield f"{contig.name}\t{position + 1}{fixed}".encode() + calls.tobytes() + b"\n"


def with_truth(results, contigs):
    """The candidates. The best one within half a window of a sweep is true."""
    found, sweeps = results.candidates.copy(), {one.name: one.sweep for one in contigs}
    half_window = results.summary["model"]["window"] / 2
    found["sweep"] = [sweeps[chrom] for chrom in found.chrom]
    is_near = np.array(
        [
            bool(one.sweep) and abs(one.position - one.sweep.position) < half_window
            for one in found.itertuples()
        ],
        bool,
    )
    found["true"] = is_near & ~found.chrom.where(is_near).duplicated()
    return found
