"""A picture of haplotypes or genotypes, small for any sample, sorted by one variant."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes
from shic.null_model.sampling import evenly

SAME, MIXED, OTHER, MISSING, NO_SNP = range(5)
"""A cell, against the allele that most carriers of the variant have there."""
COLUMNS = 480
_MOST_ROWS, _MOST_REFERENCE_ROWS = 150, 60

Cells = NDArray[np.uint8]


@attrs.frozen(eq=False)
class Haplotypes:
    """Of one population. Without phase, a row is an individual."""

    cells: Cells
    """Rows by `COLUMNS` equal stretches, each of which shows one SNP."""
    at_variant: Cells
    """Each row's cell at the variant. `SAME` has only the favoured allele."""
    counts: NDArray[np.int64]
    """Of all rows, shown or not, by their cell at the variant."""
    phased: bool


def sorted_haplotypes(
    snps: Genotypes, centre: int, variant: Genotypes | None = None, allele: int = 1
) -> list[Haplotypes]:
    """For the sample and each reference: carriers first, then by likeness outwards from `centre`.

    `variant` has one row, of which `allele` is the favoured one. Without it, all are carriers.
    """
    populations = snps.populations or (snps,)
    pooled = np.mean([one.frequencies() for one in populations], axis=0)
    columns, rows = best_in_each_column(populations[0], -np.abs(pooled - 0.5))
    shares = [_set_shares(one.take(rows)) for one in populations]
    groups = [np.full(len(one), SAME, np.uint8) for one in shares]
    if variant is not None:
        carriers = zip(variant.populations or (variant,), populations, strict=True)
        groups = [
            _cells(_set_shares(attrs.evolve(one, samples=like.samples)), allele)[:, 0]
            for one, like in carriers
        ]
    usual = _usual_alleles(shares[0], groups[0])
    outwards = np.argsort(np.abs(populations[0].positions[rows] - centre), kind="stable")
    pictures = []
    for place, (own, group) in enumerate(zip(shares, groups, strict=True)):
        cells = _cells(own, usual)
        # A missing call is no sign of another haplotype.
        keys = np.where(cells == MISSING, SAME, cells)[:, outwards]
        order = np.lexsort([*keys.T[::-1], group])
        shown = order[evenly(len(order), _MOST_REFERENCE_ROWS if place else _MOST_ROWS)]
        picture = np.full((len(shown), COLUMNS), NO_SNP, np.uint8)
        picture[:, columns] = cells[shown]
        counts, phased = np.bincount(group, minlength=NO_SNP), populations[place].samples.phased
        pictures.append(Haplotypes(picture, group[shown], counts, phased))
    return pictures


def best_in_each_column(
    snps: Genotypes, merits: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The columns that hold a SNP, and the row of the one with most merit in each."""
    columns = (snps.positions - snps.start) * COLUMNS // (snps.end - snps.start)
    order = np.lexsort([-merits, columns])
    filled, firsts = np.unique(columns[order], return_index=True)
    return filled, order[firsts]


def _set_shares(snps: Genotypes) -> NDArray[np.float32]:
    """Rows by SNPs: the share of a row's alleles that are set, or NaN."""
    if snps.samples.phased:
        copies, ploidies = snps.matrix(), np.ones(1, np.int64)
    else:
        copies, ploidies = snps.dosages(), snps.samples.ploidies
    return np.where(copies < 0, np.nan, copies / ploidies.astype(np.float32)).T


def _usual_alleles(shares: NDArray[np.float32], groups: Cells) -> Sequence[int]:
    """Among the first group that has any row."""
    return (np.nansum(shares[groups == groups.min()] - 0.5, axis=0) > 0).tolist()


def _cells(shares: NDArray[np.float32], alleles: Sequence[int] | int) -> Cells:
    unlike = np.abs(shares - np.asarray(alleles, np.float32))
    kinds = [np.isnan(unlike), unlike == 0, unlike == 1]
    return np.select(kinds, np.array([MISSING, SAME, OTHER], np.uint8), np.uint8(MIXED))
