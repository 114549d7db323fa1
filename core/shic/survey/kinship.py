"""Inbreeding, and signs that the sample is not unrelated individuals of one population."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.base.runtime import Runtime
from shic.data.genotypes import Genotypes, Samples
from shic.survey.assembly import evenly

_MOST_CALLS = 6_000_000
_MOST_SNPS = 60_000
_MOST_COMPARED = 400
_BLOCKS = 20
_LEAST_INBREEDING, _MOST_INBREEDING = 0.02, 0.999
_HETEROZYGOTE_EXCESS = -0.15
_CLONE_DISTANCE = 0.1
_FIRST_DEGREE_KINSHIP = 0.177
_NOTABLE_FST = 0.02
_PAIRS_NAMED = 3


@attrs.frozen(eq=False)
class Dosages:
    """SNPs by individuals, in the genome's order."""

    shares: NDArray[np.float32]
    """The share of the individual's chromosomes with the set allele. 0 if not called."""
    called: NDArray[np.float32]
    samples: Samples

    @classmethod
    def sampled_from(cls, windows: Sequence[Genotypes]) -> Dosages:
        samples = windows[0].samples
        each = min(_MOST_CALLS // samples.chromosomes, _MOST_SNPS) // len(windows) + 1
        # Rare SNPs say little, but in a small sample leaving them out would raise F_IS.
        least = 0.02 if samples.chromosomes >= 200 else 0
        rows = []
        for window in windows:
            common = np.flatnonzero(minor_frequencies(window) >= least)
            rows.append(window.take(common[evenly(len(common), each)]).matrix())
        copies, called = individual_copies(np.concatenate(rows), samples)
        shares = (copies / samples.ploidies).astype(np.float32)
        return cls(shares, called.astype(np.float32), samples)

    def of_individuals(self, chosen: NDArray[np.int64]) -> Dosages:
        samples = Samples(tuple(self.samples.individuals[i] for i in chosen))
        return Dosages(self.shares[:, chosen], self.called[:, chosen], samples)


@attrs.frozen(eq=False)
class Inbreeding:
    estimate: float = 0.0
    """F_IS, which may be negative."""
    simulated: float = 0.0
    """The estimate if it is clearly above 0."""
    individuals: NDArray[np.float64] | None = None


def minor_frequencies(genotypes: Genotypes) -> NDArray[np.float64]:
    frequencies = genotypes.allele_counts() / genotypes.called_counts()
    return np.minimum(frequencies, 1 - frequencies)


def individual_copies(
    matrix: NDArray[np.int8], samples: Samples
) -> tuple[NDArray[np.int8], NDArray[np.bool_]]:
    """SNPs by individuals: copies of the set allele, and whether the call is whole."""
    copies = matrix[:, samples.offsets[:-1]]
    called = copies >= 0
    for rank in range(1, samples.ploidies.max()):
        further = matrix[:, np.minimum(samples.offsets[:-1] + rank, samples.offsets[1:] - 1)]
        copies += further * (samples.ploidies > rank)
        called &= further >= 0
    return copies * called, called


def estimate_inbreeding(dosages: Dosages) -> Inbreeding:
    """One minus the differences within individuals, as a share of those between them."""
    ploidies = dosages.samples.ploidies.astype(np.float32)
    paired = ploidies > 1
    if not paired.any() or len(dosages.shares) < _BLOCKS:
        return Inbreeding()
    differing = 2 * dosages.shares * (1 - dosages.shares) * ploidies**2
    copies, total = dosages.shares @ ploidies, dosages.called @ ploidies
    pairs_between = np.maximum(total**2 - dosages.called @ ploidies**2, 1)
    between = (2 * copies * (total - copies) - differing.sum(axis=1)) / pairs_between
    blocks = evenly(len(between), _BLOCKS) - evenly(len(between), _BLOCKS)[0]
    observed = np.add.reduceat(differing[:, paired], blocks) / (ploidies**2 - ploidies)[paired]
    expected = np.add.reduceat(dosages.called[:, paired] * between[:, None], blocks)
    ratio, error = _ratio(observed.sum(axis=1), expected.sum(axis=1))
    estimate = float(1 - ratio)
    if estimate < max(_LEAST_INBREEDING, 2.5 * float(error)):
        return Inbreeding(estimate)
    own, own_errors = _ratio(observed, expected)
    spread = max(float(np.mean((own - ratio) ** 2 - own_errors**2)), 0)
    individuals = np.zeros(len(ploidies))
    individuals[paired] = 1 - ratio - (own - ratio) * spread / (spread + own_errors**2 + 1e-12)
    return Inbreeding(estimate, min(estimate, _MOST_INBREEDING), np.clip(individuals, 0, 1))


def _ratio(
    above: NDArray[np.floating], below: NDArray[np.floating]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The ratio of sums over blocks, and its standard error."""
    total = np.maximum(below.sum(axis=0, dtype=np.float64), 1e-9)
    ratio = above.sum(axis=0) / total
    return ratio, np.sqrt(np.sum((above - ratio * below) ** 2, axis=0)) / total


def warn_of_kinship(dosages: Dosages, inbreeding: Inbreeding, runtime: Runtime) -> None:
    if inbreeding.estimate < _HETEROZYGOTE_EXCESS:
        runtime.warn(
            "heterozygote_excess",
            f"There are far more heterozygotes than random mating gives (F_IS is "
            f"{inbreeding.estimate:.2f}). Clonal lineages, hybrids and collapsed repeats do this, "
            "and the simulations do not. Treat the p-values with caution.",
        )
    if len(dosages.shares) < 10 * _BLOCKS:
        return
    enough = np.flatnonzero(dosages.called.mean(axis=0) > 0.1)
    dosages = dosages.of_individuals(enough[:_MOST_COMPARED])
    if len(dosages.samples) < 4:
        return
    clones, relatives = _close_pairs(dosages, inbreeding.simulated)
    for code, what, pairs in (
        ("clones", "clones or duplicates", clones),
        ("relatives", "close relatives", relatives),
    ):
        if len(pairs):
            names = [sample.name for sample in dosages.samples.individuals]
            shown = "; ".join(f"{names[i]} and {names[j]}" for i, j in pairs[:_PAIRS_NAMED])
            runtime.warn(
                code,
                f"{len(pairs)} pair(s) of samples look like {what} ({shown}). Their shared "
                "haplotypes resemble sweeps. Keep one of each pair, with --samples.",
            )
    later_of_pairs = np.concatenate([clones, relatives])[:, 1]
    unrelated = np.setdiff1d(np.arange(len(dosages.samples)), later_of_pairs)
    if len(unrelated) >= 4 and (fst := _structure(dosages.of_individuals(unrelated))):
        runtime.warn(
            "structure",
            f"The samples seem to come from more than one population (F_ST is about {fst:.2f} "
            "along their main axis), but one is simulated. Scan each by itself, with --samples "
            "and --population.",
        )


def _close_pairs(
    dosages: Dosages, inbreeding: float
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The pairs that are clones, and those that are first-degree relatives."""
    shares, called = dosages.shares, dosages.called
    shared = called.T @ called
    comparable = np.triu(shared >= 100, 1)
    if not comparable.any():
        return np.empty((0, 2), np.int64), np.empty((0, 2), np.int64)
    products, sums, squares = shares.T @ shares, shares.T @ called, (shares**2).T @ called
    distance = (squares + squares.T - 2 * products) / np.maximum(shared, 1)
    clones = comparable & (distance < _CLONE_DISTANCE * np.median(distance[comparable]))
    mismatch = (sums + sums.T - 2 * products) / np.maximum(shared, 1)
    # Against each one's nearer neighbours, so that its own population does not count as kin.
    usual = np.quantile(np.where(shared >= 100, mismatch, 1), 0.3, axis=1, method="higher")
    kinship = 1 - mismatch / np.maximum(np.minimum.outer(usual, usual), 1e-9)
    middle = np.median(kinship[comparable])
    noise = 1.48 * np.median(np.abs(kinship[comparable] - middle))
    doubling = 2 if dosages.samples.ploidies.max() == 1 else 1 + inbreeding
    # In a short region unrelated pairs have a long tail, which more pairs reach further into.
    by_chance = middle + 2.5 * np.sqrt(np.log(1 + comparable.sum())) * noise
    threshold = max(_FIRST_DEGREE_KINSHIP * doubling, by_chance)
    return np.argwhere(clones), np.argwhere(comparable & ~clones & (kinship > threshold))


def _structure(dosages: Dosages) -> float:
    """F_ST along the main axis of half the genome, measured in the rest. 0 if it is slight.

    Linkage gives any stretch a main axis by chance, but not one that another stretch shares.
    """
    called = dosages.called
    frequencies = dosages.shares.sum(axis=1) / np.maximum(called.sum(axis=1), 1)
    centred = (dosages.shares - frequencies[:, None]) * called
    parts = []
    for rows in np.array_split(np.arange(len(centred)), _BLOCKS):
        variance = max(float(frequencies[rows] @ (1 - frequencies[rows])), 1e-9)
        part = centred[rows].T @ centred[rows] / variance / called[rows].mean() ** 2
        parts.append(_without_own_effects(part))
    halves = np.array_split(np.array(parts), 2)
    values = []
    for fitted, tested in (halves, halves[::-1]):
        axis = np.linalg.eigh(fitted.sum(axis=0))[1][:, -1]
        values += [axis @ part @ axis / len(axis) for part in tested]
    fst, error = float(np.mean(values)), np.std(values) / np.sqrt(len(values))
    return 2 * fst / (1 + fst) if 2 * fst > _NOTABLE_FST and fst > 3 * error else 0.0


def _without_own_effects(likeness: NDArray[np.floating]) -> NDArray[np.float64]:
    """Without the diagonal or each individual's mean, which hold its inbreeding and its noise."""
    count = len(likeness)
    others = 1 - np.eye(count)
    sums = (likeness * others).sum(axis=1) / (count - 2)
    return (likeness - sums - sums[:, None] + sums.sum() / (count - 1)) * others
