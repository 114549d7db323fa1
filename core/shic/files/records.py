"""What each VCF record is, and its calls."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import count_bits, pack_bits
from shic.files.calls import Calls, first_bits, in_both, in_one, on_both
from shic.files.fates import Fate
from shic.files.vcf import Run, Variant, VcfFile
from shic.utils.errors import ShicError

# Simulators write alleles as 0 and 1.
BASES = "ACGT01"

_MISSING, _ABSENT = -1, -2
_MOST_ALLELES = 62  # The code of the next would not fit in a byte.
_ANY_OTHER_ALLELE = ("<*>", "<NON_REF>", "<X>")


@attrs.frozen(eq=False)
class Records:
    run: Run
    calls: Calls
    """The set allele is the later of a record's two."""
    fates: NDArray[np.uint8]
    varies: NDArray[np.bool_]
    bases: NDArray[np.uint8]
    """The letters of each SNP's unset and set alleles."""
    ends: NDArray[np.int64]
    """Past each record's first base, or past a block of reference calls."""
    reference_only: NDArray[np.bool_]


@attrs.frozen
class Decoder:
    """Turns runs of cyvcf2's records into `Records`."""

    individuals: int
    depth_fields: tuple[str, ...]
    min_depth: int
    quality_fields: tuple[str, ...]
    min_quality: float
    phase_set_fields: tuple[str, ...]

    @classmethod
    def of(
        cls, vcf: VcfFile, min_depth: int | None, min_quality: float, trust_phase_sets: bool = False
    ) -> Decoder:
        def declared(wanted: object, *fields: str) -> tuple[str, ...]:
            return tuple(field for field in fields if wanted and field in vcf.numeric_fields)

        depth = (
            declared(not vcf.imputed, "DP")
            if min_depth is None
            else declared(min_depth, "DP", "AD")
        )
        quality = declared(min_quality, "GQ", "RGQ")
        if min_depth and not depth:
            raise ShicError(f"{vcf.path} has no depths (FORMAT/DP or AD). Leave out --min-depth.")
        if min_quality and not quality:
            raise ShicError(f"{vcf.path} has no qualities (FORMAT/GQ). Leave out --min-quality.")
        phase_sets = declared(not (trust_phase_sets or vcf.imputed), "PS")
        return cls(len(vcf.samples), depth, min_depth or 1, quality, min_quality, phase_sets)

    def decode(self, run: Run, keep_invariant: bool = False) -> Records:
        """With `keep_invariant`, a record's alleles make it a SNP, whichever of them are seen."""
        variants = run.variants
        alternatives = [variant.ALT for variant in variants]
        declared = np.array(list(map(len, alternatives)))
        fates = np.full(len(variants), Fate.INVARIANT, np.uint8)
        numbers, phased = self._allele_numbers(variants, fates)
        pairs = _reduce_to_two_alleles(numbers, declared, fates)
        calls = _pack(numbers, phased)

        set_counts = count_bits(calls.alleles)
        varies = (set_counts > 0) & (set_counts < count_bits(calls.called))
        if keep_invariant:
            fates[fates == Fate.NO_GENOTYPES] = Fate.INVARIANT
        rows = np.flatnonzero(
            (fates == Fate.INVARIANT) & (declared > 0 if keep_invariant else varies)
        )
        letters = (
            _snp_bases((variants[row].REF, *alternatives[row]), pairs.get(row, (0, 1)))
            for row in rows.tolist()
        )
        bases = np.zeros((len(variants), 2), np.uint8)
        bases[rows] = np.frombuffer("".join(letters).encode(), np.uint8).reshape(-1, 2)
        fates[rows] = np.where(bases[rows, 0], Fate.SNP, Fate.NOT_A_SNP)
        fates[[not _passes(variant.FILTER) for variant in variants]] = Fate.FAILED_FILTER
        fates[run.positions < 0] = Fate.TELOMERE
        _mark_repeats(run.positions, fates, varies)

        reference_only = np.array([not alt or alt[0] in _ANY_OTHER_ALLELE for alt in alternatives])
        ends = run.positions + 1
        ends[reference_only] = [
            variants[row].end for row in np.flatnonzero(reference_only).tolist()
        ]
        return Records(run, calls, fates, varies, bases, ends, reference_only)

    def _allele_numbers(
        self, variants: list[Variant], fates: NDArray[np.uint8]
    ) -> tuple[NDArray[np.int8], NDArray[np.bool_]]:
        """Two allele numbers and a phase for each record and individual."""
        codes = _genotype_codes(variants, self.individuals, fates)
        numbers, phased = (codes >> 1) - 1, (codes.view("<u2") & 0x100) > 0
        depth = self.depth_fields, self.min_depth
        for keys, least in depth, (self.quality_fields, self.min_quality):
            if keys:
                values = self._format_values(variants, keys)
                poor = np.repeat((values >= 0) & (values < least), 2, axis=1)
                numbers[poor & (numbers >= 0)] = _MISSING
        if self.phase_set_fields:
            # Phase within a set, as read from one fragment, says nothing along the chromosome.
            phased &= ~(self._format_values(variants, self.phase_set_fields) >= 0)
        return numbers, phased

    def _format_values(self, variants: list[Variant], keys: tuple[str, ...]) -> NDArray[Any]:
        """Each call's total under the first of `keys` that its record has. Negative if none."""
        totals = np.full((len(variants), self.individuals), -1, np.float32)
        for row, variant in enumerate(variants):
            for key in keys:
                values = variant.format(key)
                if values is not None:
                    totals[row] = values[:, 0]
                    if values.shape[1] > 1:
                        totals[row] += np.fmax(values[:, 1:], 0).sum(axis=1)
                    break
        return totals


def _genotype_codes(
    variants: list[Variant], individuals: int, fates: NDArray[np.uint8]
) -> NDArray[np.int8]:
    """GT as BCF stores it, which cyvcf2 hands over four times as fast as its `genotype`.

    A code is twice (the allele's number plus one), plus one if phased. Padding is negative.
    """
    codes = np.zeros((len(variants), individuals, 2), np.int32)
    for row, variant in enumerate(variants):
        call = variant.format("GT", int)
        if call is None:
            fates[row] = Fate.NO_GENOTYPES
        elif call.shape[1] == 1:
            codes[row, :, 0], codes[row, :, 1] = call[:, 0], _ABSENT
        elif call.shape[1] == 2:
            codes[row] = call
        else:
            codes[row] = call[:, :2]
            if (call[:, 2] >= 0).any():
                fates[row] = Fate.POLYPLOID
    if codes.min() < 0:
        np.maximum(codes, _ABSENT, out=codes)
    return codes.astype(np.int8).reshape(len(variants), -1)


def ancestral_letters(variants: list[Variant]) -> NDArray[np.uint8]:
    """The base in each record's INFO/AA, in either case and as `G` or `G|||`. 0 if it has none."""
    values = [variant.INFO.get("AA") for variant in variants]
    letters = {value: _ancestral_letter(str(value)) for value in set(values)}
    return np.array([letters[value] for value in values], np.uint8)


def _ancestral_letter(value: str) -> int:
    allele = value.partition("|")[0].upper()
    return ord(allele[0]) if allele and not allele.strip(BASES) else 0


def _passes(filters: str | None) -> bool:
    return filters is None or filters.upper() == "PASS"


@lru_cache(maxsize=1024)
def _snp_bases(alleles: tuple[str, ...], pair: tuple[int, int]) -> str:
    """The two letters, if the alleles differ in their first base alone. Otherwise two zeros."""
    first, second = (alleles[number].upper() for number in pair)
    one, other = first[:1], second[:1]
    if (
        first[1:] == second[1:]
        and one != other
        and one
        and other
        and one in BASES
        and other in BASES
    ):
        return one + other
    return "\0\0"


def _reduce_to_two_alleles(
    numbers: NDArray[np.int8], declared: NDArray[np.int64], fates: NDArray[np.uint8]
) -> dict[int, tuple[int, int]]:
    """Renumber the two alleles seen as 0 and 1, and give their old numbers by row."""
    highest = numbers.max(axis=1)
    fates[highest > declared] = Fate.UNDECLARED_ALLELE
    fates[declared > _MOST_ALLELES] = Fate.MANY_ALLELES
    pairs = {}
    for row in np.flatnonzero((highest > 1) & (fates == Fate.INVARIANT)).tolist():
        calls, later = numbers[row], int(highest[row])
        others = calls[(calls >= 0) & (calls < later)]
        earlier = int(others.max(initial=0))
        if (others != earlier).any():
            fates[row] = Fate.MANY_ALLELES
        else:
            pairs[row] = earlier, later
            calls[calls == earlier] = 0
    return pairs


def _pack(numbers: NDArray[np.int8], phased: NDArray[np.bool_]) -> Calls:
    alleles, called = pack_bits(numbers > 0), pack_bits(numbers >= 0)
    unphased, haploid = np.zeros_like(called), np.zeros_like(called)
    if numbers.min() == _ABSENT:
        haploid = first_bits(numbers[:, 1::2] == _ABSENT)
    if not phased.all():
        unordered = first_bits(~phased) & ~haploid
        # Half a call such as 0/. belongs to neither chromosome.
        called &= ~on_both(in_one(called) & unordered)
        alleles &= called
        unphased = in_one(alleles) & in_both(called) & unordered
    return Calls(phased.shape[1], alleles, called, unphased, haploid)


def _mark_repeats(
    positions: NDArray[np.int64], fates: NDArray[np.uint8], varies: NDArray[np.bool_]
) -> None:
    """A site split over several records is a SNP only if no other base varies there."""
    if np.diff(positions).all():
        return
    snps = fates == Fate.SNP
    rivals = (snps & varies) | (fates == Fate.MANY_ALLELES)
    site = np.unique(positions, return_inverse=True)[1]
    fates[snps & (np.bincount(site, rivals)[site] > varies)] = Fate.REPEATED
    snps = fates == Fate.SNP
    fates[snps & (np.bincount(site, snps)[site] > 1)] = Fate.REPEATED
