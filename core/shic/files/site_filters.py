"""The site filters that drop a record, and what to tell the user when many are dropped."""

from __future__ import annotations

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime


class SiteFilter(IntEnum):
    PASS = 0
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
    SiteFilter.INVARIANT: "not variable in the samples",
    SiteFilter.NOT_A_SNP: "not a SNP",
    SiteFilter.FAILED_FILTER: "failed a filter",
    SiteFilter.MISSING: "too many missing calls",
    SiteFilter.MANY_ALLELES: "more than two alleles",
    SiteFilter.REPEATED: "several SNPs at one position",
    SiteFilter.NO_GENOTYPES: "no genotypes",
    SiteFilter.POLYPLOID: "a call of more than two chromosomes",
    SiteFilter.UNDECLARED_ALLELE: "a call of an allele that the record lacks",
    SiteFilter.TELOMERE: "position 0",
    SiteFilter.MASKED: "masked",
    SiteFilter.NO_ANCESTRAL: "no ancestral allele",
    SiteFilter.OTHER_ANCESTRAL: "ancestral base is neither allele",
}
_MUCH_DROPPED = 0.2
# An unrelated sequence matches neither allele at half of the SNPs.
_MOST_MISMATCHED = 0.35
_SNPS_TO_JUDGE_ANCESTOR = 100
_ADVICE = {
    SiteFilter.MISSING: "Leave out the worst samples, or raise --max-missing.",
    SiteFilter.NO_ANCESTRAL: "With --folded they are kept.",
    SiteFilter.OTHER_ANCESTRAL: "Check the ancestral alleles, or give --folded.",
    SiteFilter.FAILED_FILTER: "Only records whose FILTER is PASS or '.' are used.",
    SiteFilter.REPEATED: "If records are duplicated, remove them with 'bcftools norm -d exact'.",
    SiteFilter.NO_GENOTYPES: "Call genotypes (FORMAT/GT) first.",
    SiteFilter.POLYPLOID: "Polyploids are not supported. Call the genotypes again as diploid.",
}


def dropped_by_reason(counts: NDArray[np.int64]) -> dict[str, int]:
    commonest_first = sorted(REASONS, key=lambda reason: -counts[reason])
    return {REASONS[reason]: int(counts[reason]) for reason in commonest_first if counts[reason]}


def listed_reasons(dropped: dict[str, int]) -> str:
    return "; ".join(f"{reason}: {count:,}" for reason, count in dropped.items())


def require_snps(name: str, counts: NDArray[np.int64], region: str | None) -> None:
    place = f" in the region {region}" if region else ""
    if not counts.any():
        raise ShicError(f"{name} has no records{place}. Give a file and region with SNPs.")
    if not counts[SiteFilter.PASS]:
        commonest = SiteFilter(int(counts.argmax()))
        advice = _ADVICE.get(commonest, "Give SNPs that vary among the samples and pass the mask.")
        raise ShicError(
            f"None of the {counts.sum():,} records of {name}{place} is a usable SNP "
            f"({listed_reasons(dropped_by_reason(counts))}). {advice}"
        )


def check_dropped(counts: NDArray[np.int64], runtime: Runtime) -> None:
    used, mismatched = counts[SiteFilter.PASS], counts[SiteFilter.OTHER_ANCESTRAL]
    judged = used + mismatched
    if judged >= _SNPS_TO_JUDGE_ANCESTOR and mismatched > _MOST_MISMATCHED * judged:
        raise ShicError(
            f"The ancestral base is neither allele at {mismatched / judged:.0%} of SNPs, so it is "
            "not aligned with the genotypes. Give one in their coordinates, or give --folded."
        )
    for reason, advice in _ADVICE.items():
        # These reasons are found before it is known whether a record would have been a SNP.
        among_all = reason in (
            SiteFilter.MISSING,
            SiteFilter.FAILED_FILTER,
            SiteFilter.NO_GENOTYPES,
            SiteFilter.POLYPLOID,
        )
        total = used + counts[reason] + among_all * counts[SiteFilter.INVARIANT]
        if counts[reason] > _MUCH_DROPPED * total:
            runtime.warn(
                f"dropped_{reason.name.lower()}",
                f"{counts[reason]:,} records ({counts[reason] / total:.0%} of those otherwise "
                f"usable) were dropped for this reason: {REASONS[reason]}. {advice}",
            )
