"""Signs that the sample is not unrelated individuals of one population."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from shic.null_model.dosages import BLOCKS, Dosages
from shic.utils.runtime import Runtime

_MOST_COMPARED = 400
_CLONE_DISTANCE = 0.1
_FIRST_DEGREE_KINSHIP = 0.177
_NOTABLE_FST = 0.02
_PAIRS_NAMED = 3


def warn_of_kinship(dosages: Dosages, inbreeding: float, runtime: Runtime) -> None:
    if len(dosages.shares) < 10 * BLOCKS:
        return
    enough = np.flatnonzero(dosages.called.mean(axis=0) > 0.1)
    dosages = dosages.of_individuals(enough[:_MOST_COMPARED])
    if len(dosages.samples) < 4:
        return
    clones, relatives = _close_pairs(dosages, inbreeding)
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
    for rows in np.array_split(np.arange(len(centred)), BLOCKS):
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
