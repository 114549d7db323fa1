"""What becomes of each VCF record, and what to tell the user when many are dropped."""

from __future__ import annotations

from enum import IntEnum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime


class Fate(IntEnum):
    SNP = 0
    INVARIANT = 1
    NOT_A_SNP = 2
    FAILED_FILTER = 3
    MISSING = 4
    MANY_ALLELES = 5
    REPEATED = 6
    NO_GENOTYPES = 7
    POLYPLOID = 8
    UNDECLARED_ALLELE = 9
    TELOMERE = 10
    MASKED = 11
    NO_ANCESTRAL = 12
    OTHER_ANCESTRAL = 13


REASONS = {
    Fate.INVARIANT: "not variable in the samples",
    Fate.NOT_A_SNP: "not a SNP",
    Fate.FAILED_FILTER: "failed a filter",
    Fate.MISSING: "too many missing calls",
    Fate.MANY_ALLELES: "more than two alleles",
    Fate.REPEATED: "several SNPs at one position",
    Fate.NO_GENOTYPES: "no genotypes",
    Fate.POLYPLOID: "a call of more than two chromosomes",
    Fate.UNDECLARED_ALLELE: "a call of an allele that the record lacks",
    Fate.TELOMERE: "position 0",
    Fate.MASKED: "masked",
    Fate.NO_ANCESTRAL: "no ancestral allele",
    Fate.OTHER_ANCESTRAL: "ancestral base is neither allele",
}
_MUCH_DROPPED = 0.2
# An unrelated sequence matches neither allele at half of the SNPs.
_MOST_MISMATCHED = 0.35
_SNPS_TO_JUDGE_ANCESTOR = 100
_ADVICE = {
    Fate.MISSING: "Leave out the worst samples, or raise --max-missing.",
    Fate.NO_ANCESTRAL: "With --folded they are kept.",
    Fate.OTHER_ANCESTRAL: "Check the ancestral alleles, or give --folded.",
    Fate.FAILED_FILTER: "Only records whose FILTER is PASS or '.' are used.",
    Fate.REPEATED: "If records are duplicated, remove them with 'bcftools norm -d exact'.",
    Fate.NO_GENOTYPES: "Call genotypes (FORMAT/GT) first.",
    Fate.POLYPLOID: "Choose the haploid and diploid samples with --samples.",
}


def dropped_by_reason(counts: NDArray[np.int64]) -> dict[str, int]:
    commonest_first = sorted(REASONS, key=lambda fate: -counts[fate])
    return {REASONS[fate]: int(counts[fate]) for fate in commonest_first if counts[fate]}


def listed_reasons(dropped: dict[str, int]) -> str:
    return "; ".join(f"{reason}: {count:,}" for reason, count in dropped.items())


def require_snps(path: Path, counts: NDArray[np.int64], region: str | None) -> None:
    place = f" in the region {region}" if region else ""
    if not counts.any():
        raise ShicError(f"{path} has no records{place}. Give a file and region with SNPs.")
    if not counts[Fate.SNP]:
        commonest = Fate(int(counts.argmax()))
        advice = _ADVICE.get(commonest, "Give SNPs that vary among the samples and pass the mask.")
        raise ShicError(
            f"None of the {counts.sum():,} records of {path}{place} is a usable SNP "
            f"({listed_reasons(dropped_by_reason(counts))}). {advice}"
        )


def check_dropped(counts: NDArray[np.int64], runtime: Runtime) -> None:
    used, mismatched = counts[Fate.SNP], counts[Fate.OTHER_ANCESTRAL]
    judged = used + mismatched
    if judged >= _SNPS_TO_JUDGE_ANCESTOR and mismatched > _MOST_MISMATCHED * judged:
        raise ShicError(
            f"The ancestral base is neither allele at {mismatched / judged:.0%} of SNPs, so it is "
            "not aligned with the VCF. Give one in the VCF's coordinates, or give --folded."
        )
    for fate, advice in _ADVICE.items():
        # These reasons are found before it is known whether a record would have been a SNP.
        among_all = fate in (Fate.MISSING, Fate.FAILED_FILTER, Fate.NO_GENOTYPES, Fate.POLYPLOID)
        total = used + counts[fate] + among_all * counts[Fate.INVARIANT]
        if counts[fate] > _MUCH_DROPPED * total:
            runtime.warn(
                f"dropped_{fate.name.lower()}",
                f"{counts[fate]:,} records ({counts[fate] / total:.0%} of those otherwise usable) "
                f"were dropped for this reason: {REASONS[fate]}. {advice}",
            )
