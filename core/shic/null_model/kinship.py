"""Which samples are close relatives, and whether the rest are one population."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes
from shic.null_model.dosages import BLOCKS, Dosages
from shic.null_model.inbreeding import estimate_inbreeding
from shic.null_model.sampling import evenly

_MOST_IN_STRUCTURE = 400
_LEAST_SHARED = 100
_FIRST_DEGREE_KINSHIP = 0.177
_CLONES_SHARE = 0.98
_NOTABLE_FST, _PLAIN_FST = 0.02, 0.05
_PLAINLY_APART = 0.9
"""The share of the main axis's variance that lies between two groups."""
_SMALLEST_GROUP = 0.15


@attrs.frozen(eq=False)
class Kinship:
    relatives: dict[str, str] = attrs.field(factory=dict)
    """Each sample to leave out, with one that it is a clone or a first-degree relative of."""
    fst: float = 0.0
    """Among the others, along their main axis. 0 if it is slight."""
    groups: tuple[list[str], ...] = ()
    """Two, if the others plainly are two populations."""

    @classmethod
    def of(cls, windows: Sequence[Genotypes]) -> Kinship:
        dosages = Dosages.sampled_from(windows)
        if len(dosages.shares) < 10 * BLOCKS:
            return cls()
        dosages = dosages.of_individuals(np.flatnonzero(dosages.called.mean(axis=0) > 0.1))
        if len(dosages.samples) < 4:
            return cls()
        names = np.array([one.name for one in dosages.samples.individuals], object)
        dropped = _to_leave_out(_are_close(dosages), dosages.called.mean(axis=0))
        relatives = {names[one]: names[other] for one, other in sorted(dropped.items())}
        others = np.setdiff1d(np.arange(len(names)), list(dropped))
        others = others[evenly(len(others), _MOST_IN_STRUCTURE)]
        if len(others) < 4:
            return cls(relatives)
        fst, axis = _structure(dosages.of_individuals(others))
        sides = _two_sides(axis) if fst >= _PLAIN_FST else ()
        return cls(relatives, fst, tuple(names[others[side]].tolist() for side in sides))


def _are_close(dosages: Dosages) -> NDArray[np.bool_]:
    """For each pair: whether both halves of the genome say so, by more than halves ever differ.

    In a short region unrelated people share haplotypes, but seldom all along it.
    """
    halves = zip(*(np.array_split(one, 2) for one in (dosages.shares, dosages.called)), strict=True)
    first, second = (_kinship(*half) for half in halves)
    is_haploid = dosages.samples.ploidies.max() == 1
    doubling = 2 if is_haploid else 1 + estimate_inbreeding(dosages).simulated
    is_close = (first + second) / 2 > _FIRST_DEGREE_KINSHIP * doubling
    # Relatives share whole chromosomes or none, so they say nothing of the noise.
    differences = np.abs(first - second)[~is_close]
    noise = np.nanmax(differences, initial=0) if np.isfinite(differences).any() else 1
    return is_close & (np.minimum(first, second) > noise) | _are_clones(dosages)


def _are_clones(dosages: Dosages) -> NDArray[np.bool_]:
    """Sharing nearly all of many heterozygous calls is evidence even in a short region."""
    shares, called = dosages.shares, dosages.called
    heterozygous = ((shares > 0) & (shares < 1)).astype(np.float32)
    both, own = heterozygous.T @ heterozygous, heterozygous.T @ called
    are_alike = (both >= _LEAST_SHARED) & (both >= _CLONES_SHARE * np.maximum(own, own.T))
    np.fill_diagonal(are_alike, False)
    return np.asarray(are_alike)


def _kinship(shares: NDArray[np.float32], called: NDArray[np.float32]) -> NDArray[np.floating]:
    """For each pair, or NaN where they share too few calls."""
    shared, sums = called.T @ called, shares.T @ called
    mismatch = (sums + sums.T - 2 * shares.T @ shares) / np.maximum(shared, 1)
    comparable = shared >= _LEAST_SHARED
    np.fill_diagonal(comparable, False)
    # Against each one's nearer neighbours, so that its own population does not count as kin.
    usual = np.quantile(np.where(comparable, mismatch, 1), 0.3, axis=1, method="higher")
    kinship = 1 - mismatch / np.maximum(np.minimum.outer(usual, usual), 1e-9)
    return np.where(comparable, kinship, np.nan)


def _to_leave_out(are_close: NDArray[np.bool_], called: NDArray[np.floating]) -> dict[int, int]:
    """Those with most relatives first, so that a child goes and both its parents stay."""
    dropped, are_close = {}, are_close.copy()
    while (counts := are_close.sum(axis=1)).any():
        one = int(np.lexsort((-called, counts))[-1])
        dropped[one] = int(np.argmax(are_close[one]))
        are_close[one] = are_close[:, one] = False
    return dropped


def _structure(dosages: Dosages) -> tuple[float, NDArray[np.float64]]:
    """F_ST along the main axis of half the genome, measured in the rest; and the main axis.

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
        axis = _main_axis(fitted)
        values += [axis @ part @ axis / len(axis) for part in tested]
    fst, error = float(np.mean(values)), np.std(values) / np.sqrt(len(values))
    is_notable = 2 * fst > _NOTABLE_FST and fst > 3 * error
    return 2 * fst / (1 + fst) if is_notable else 0.0, _main_axis(np.array(parts))


def _main_axis(likenesses: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.linalg.eigh(likenesses.sum(axis=0))[1][:, -1]


def _two_sides(axis: NDArray[np.float64]) -> tuple[NDArray[np.int64], ...]:
    """The individuals on each side of a wide gap, or nothing for a cline or a few migrants."""
    order, count = np.argsort(axis), len(axis)
    sizes, centred = np.arange(1, count), axis[order] - axis.mean()
    between = np.cumsum(centred)[:-1] ** 2 * count / (sizes * (count - sizes)) / (centred @ centred)
    size = int(sizes[np.argmax(between)])
    if between.max() < _PLAINLY_APART or min(size, count - size) < max(_SMALLEST_GROUP * count, 3):
        return ()
    return tuple(sorted(map(np.sort, np.split(order, [size])), key=min))


def _without_own_effects(likeness: NDArray[np.floating]) -> NDArray[np.float64]:
    """Without the diagonal or each individual's mean, which hold its inbreeding and its noise."""
    count = len(likeness)
    others = 1 - np.eye(count)
    sums = (likeness * others).sum(axis=1) / (count - 2)
    return (likeness - sums - sums[:, None] + sums.sum() / (count - 1)) * others
