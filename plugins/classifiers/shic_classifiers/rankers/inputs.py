"""A locus as the network reads it: a row of numbers for each allele."""

from __future__ import annotations

import numpy as np

from shic import Bits, Genotypes, Locus, pack_bits
from shic_classifiers.rankers.sharing import SUMS, Floats, Groups, Snps, measure_sharing

BAND_EDGES = np.array([0, 1 / 40, 1 / 12, 1 / 4, 0.7, 1.7, 4])
"""In subwindows from the allele."""
MOST_CHROMOSOMES = 256
_MOST_SNPS_IN_A_BAND = 100
_OF_POLARITY = [SUMS.index("derived_excess"), SUMS.index("high_derived")]


def inputs_of(locus: Locus) -> Floats:
    """The same for a locus and its mirror image, since the less diverse side comes first."""
    by_side, of_both = _bands(locus)
    diversity = by_side[:, :, :, SUMS.index("carrier_diversity")].sum(axis=2)
    by_side = np.where(
        (diversity[:, 0] > diversity[:, 1])[:, None, None, None], by_side[:, ::-1], by_side
    )
    flat = (one.reshape(len(locus), -1) for one in (by_side, of_both))
    return np.hstack([*flat, _of_alleles(locus)], dtype=np.float32)


def _bands(locus: Locus) -> tuple[Floats, Floats]:
    """[allele, side, band, value], and [allele, band, value] of the two sides together."""
    snps, positions = locus.snps, locus.alleles.positions[:, None]
    distances = np.rint(BAND_EDGES * locus.subwindow).astype(np.int64)
    # [allele, side, band, first or end]. A SNP at the allele's own base is in no band.
    near, far = distances[:-1], distances[1:]
    left = np.stack([positions - far, positions - near], -1)
    right = np.stack([positions + near + 1, positions + far + 1], -1)
    spans = np.stack([left, right], 1)
    own = snps.populations[0] if snps.populations else snps
    usual = locus.snps_per_base * np.diff(distances)
    sums, mismatches = measure_sharing(
        _snps(_fewer(own), snps.populations[1:]),
        _groups(_fewer(locus.alleles)),
        np.searchsorted(own.positions, spans),
        np.ceil(usual / _MOST_SNPS_IN_A_BAND).clip(1).astype(np.int64),
    )
    sums[..., _OF_POLARITY] *= snps.polarised
    accessible = snps.accessible_counts(spans.ravel())[::2].reshape(spans.shape[:-1])
    sums /= (locus.snps_per_base * accessible + 1)[..., None]
    setting = np.stack([accessible / np.diff(distances).clip(1), _map_rates(snps, spans)], -1)
    parts = np.sign(sums) * np.sqrt(np.abs(sums)), np.sqrt(mismatches[:, :2]), setting
    return np.concatenate(parts, axis=-1, dtype=np.float32), np.sqrt(mismatches[:, 2])


def _map_rates(snps: Genotypes, spans: np.ndarray) -> np.ndarray:
    """As the log of each band's rate over that of all the allele's bands, or 0 without a map."""
    if snps.genetic_map is None:
        return np.zeros(spans.shape[:-1])
    morgans, bases = np.diff(snps.genetic_map.at(spans))[..., 0], np.diff(spans)[..., 0].clip(1)
    mean = morgans.sum(axis=(1, 2), keepdims=True) / bases.sum(axis=(1, 2), keepdims=True)
    return np.log(0.05 + morgans / bases / np.maximum(mean, np.finfo(float).tiny))


def _fewer(genotypes: Genotypes) -> Genotypes:
    individuals = len(genotypes.samples)
    if genotypes.chromosomes <= MOST_CHROMOSOMES:
        return genotypes
    kept = individuals * MOST_CHROMOSOMES // genotypes.chromosomes
    return genotypes.of_individuals((np.arange(kept) * individuals // kept).tolist())


def _called(genotypes: Genotypes) -> Bits:
    everyone = pack_bits(np.ones((1, genotypes.chromosomes)))
    return everyone.repeat(len(genotypes), 0) if genotypes.called is None else genotypes.called


def _groups(genotypes: Genotypes) -> Groups:
    alleles, called, samples = genotypes.alleles, _called(genotypes), genotypes.samples
    if samples.phased:
        return Groups(alleles, called & ~alleles, np.zeros_like(alleles))
    copies, ploidies = genotypes.dosages(), samples.ploidies
    kinds = copies == ploidies, copies == 0, (copies > 0) & (copies < ploidies)
    return Groups(*(pack_bits(one.repeat(ploidies, axis=1)) for one in kinds))


def _snps(own: Genotypes, references: tuple[Genotypes, ...]) -> Snps:
    copies, groups = own.allele_counts(), _groups(own)
    elsewhere = [one.frequencies() for one in references] or [np.full(len(own), np.nan)]
    # Whichever way a heterozygote was written, its last chromosome gets the set allele.
    is_last = np.isin(np.arange(own.chromosomes) + 1, own.samples.offsets)
    return Snps(
        alleles=groups.carriers | groups.heterozygotes & pack_bits([is_last]),
        called=np.ascontiguousarray(_called(own)),
        only_set=np.ascontiguousarray(groups.carriers),
        only_unset=groups.others,
        frequencies=own.frequencies().astype(np.float32),
        is_informative=np.minimum(copies, own.called_counts() - copies) > 1,
        reference_frequencies=np.mean(elsewhere, axis=0, dtype=np.float32),
    )


def _of_alleles(locus: Locus) -> Floats:
    alleles, references = locus.alleles, locus.alleles.populations[1:]
    frequencies, chromosomes = alleles.frequencies(), min(alleles.chromosomes, MOST_CHROMOSOMES)
    elsewhere = np.array([one.frequencies() for one in references] or [0 * frequencies])
    others = (1 - frequencies) * chromosomes
    columns = (
        frequencies,
        np.log1p(others),
        others == 0,
        alleles.called_counts() / alleles.chromosomes,
        locus.polarity > 0,
        locus.polarity < 0,
        locus.is_fixed_here,
        locus.is_unlisted_here,
        elsewhere.mean(axis=0),
        np.sqrt(elsewhere.min(axis=0)),
        (elsewhere.min(axis=0) == 0) * bool(references),
        (frequencies - elsewhere.min(axis=0)) * bool(references),
        bool(references),
        np.log1p(min(sum(one.chromosomes for one in references), MOST_CHROMOSOMES)),
        np.log(chromosomes),
        np.log(np.clip(locus.snps_per_base * locus.subwindow, 5, 3000)),
        alleles.samples.phased,
        locus.snps.polarised,
        locus.snps.genetic_map is not None,
    )
    return np.column_stack(np.broadcast_arrays(*columns)).astype(np.float32)
