"""What the records show about the kind of file, and what was done to their calls."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from shic.data.intervals import Intervals
from shic.files.records import Records
from shic.files.site_filters import SiteFilter
from shic.files.spans import some_of
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime

Evidence = Counter[str | int]
"""Counts by name, and by a sample's place those of the records in which it is polyploid."""

THINNED_GAP = 100
"""Thinning leaves short gaps between records. A longer one is a stretch without data."""

_MADE_MISSING = {
    "too_few_reads": "calls with too few reads (DP)",
    "low_quality": "calls of low quality (GQ)",
    "failed_call_filter": "calls that fail their own filter (FT)",
    "unknown_allele": "alleles that are no base (such as *)",
}
_RECORDS_TO_JUDGE_MERGING = 20
_NEIGHBOURS_TO_JUDGE_THINNING = 10


def evidence_of(records: Records) -> Evidence:
    facts, positions = records.facts, records.positions
    recorded = Intervals.of(positions[positions >= 0], facts["end"][positions >= 0])
    snps = positions[records.filters == SiteFilter.PASS]
    neighbours = np.concatenate([snps - 1, snps + 1])
    neighbours = neighbours[(neighbours >= positions[0]) & (neighbours <= positions[-1])]
    polyploid = facts["polyploid_samples"]
    evidence: Evidence = Counter(facts["first_polyploid"][polyploid > 0].tolist())
    evidence.update(
        {key: int(facts[key].sum()) for key in ("has_reference_call", *_MADE_MISSING)},
        varying_with_missing=int((facts["varies"] & facts["has_missing_call"]).sum()),
        records=len(records),
        all_polyploid=int((polyploid == records.calls.individuals).sum()),
        with_ancestral=int(np.count_nonzero(facts["ancestral"])),
        recorded=recorded.total,
        reference_only=int((facts["end"] - positions)[facts["reference_only"]].sum()),
        adjoining=recorded.total - len(recorded.starts),
        snp_neighbours=len(neighbours),
        recorded_snp_neighbours=int(recorded.contains(neighbours).sum()),
    )
    return evidence


def check_calls(name: str, evidence: Evidence, samples: Sequence[str], runtime: Runtime) -> None:
    """Refuse calls that cannot give a right result, and say which were made missing."""
    polyploids = Counter({key: n for key, n in evidence.items() if isinstance(key, int)})
    if 2 * polyploids.total() > evidence["records"]:
        who = some_of(samples[place] for place in polyploids)
        raise ShicError(
            f"Every sample of {name} is polyploid, and only haploids and diploids are supported. "
            "Call the genotypes again as diploid or, if they are phased, write each chromosome "
            "as a haploid sample."
            if evidence["all_polyploid"]
            else f"Some samples of {name} are polyploid ({who}, and perhaps others). Choose the "
            "haploid and diploid ones with --samples."
        )
    gappy = evidence["varying_with_missing"]
    if not evidence["has_reference_call"] and gappy >= _RECORDS_TO_JUDGE_MERGING:
        raise ShicError(
            f"No call of {name} is homozygous for the reference (0/0), and many are missing. "
            "Merging files of single samples gives that, and every allele frequency would be "
            "wrong. Call the samples jointly or, if all were well covered, merge them with "
            "'bcftools merge --missing-to-ref'."
        )
    for key, words in _MADE_MISSING.items():
        if evidence[key]:
            runtime.tell(f"{evidence[key]:,} {words} are treated as missing.")


def all_sites(evidence: Evidence, stated: str, runtime: Runtime) -> tuple[bool, int]:
    """Whether the records serve as a mask, and the longest gap that is no part of it.

    A panel of SNPs, too, may have many records without an ALT, but they do not adjoin.
    """
    adjoining, no_alt = (
        evidence[key] / max(evidence["recorded"], 1) for key in ("adjoining", "reference_only")
    )
    looks_so = (no_alt > 0.5 and adjoining > 0.4) or (
        adjoining > 0.95 and evidence["recorded"] > 1000
    )
    if stated == "variants" or (stated == "auto" and not looks_so):
        return False, 0
    neighbours, found = evidence["snp_neighbours"], evidence["recorded_snp_neighbours"]
    if neighbours - found < max(_NEIGHBOURS_TO_JUDGE_THINNING, 0.02 * neighbours):
        return True, 0
    kept = found / neighbours
    if stated == "all-sites":
        outcome, effect = (True, 0), "If so, diversity is too high: leave out --records."
    else:
        scattered = kept > 0.8 * adjoining
        outcome = (True, THINNED_GAP) if scattered else (False, 0)
        effect = (
            f"So {f'gaps of up to {THINNED_GAP} bases' if scattered else 'the other bases'} count "
            "as accessible. If SNPs were removed alike, give --records all-sites."
        )
    runtime.warn(
        "thinned_invariant_sites",
        f"Only {kept:.0%} of the bases beside SNPs have a record, as when invariant sites have "
        f"been thinned. {effect}",
    )
    return outcome
