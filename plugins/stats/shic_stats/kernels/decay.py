"""Haplotype homozygosity, integrated from each SNP towards earlier ones until a rule stops it.

`calls` is a block of SNPs by carriers: 0 or 2 for a chromosome or a homozygote, 1 for a
heterozygote, and -1 if missing. `runs` explains `starts`, which here has a row for each call.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shic import kernel
from shic_stats.kernels import Counts, Floats, step
from shic_stats.kernels.runs import DIVERGENCE, count_starts, pair_carriers, sort_carriers

OWN, HOMOZYGOTES, EVERYONE = range(3)
"""The cutoffs. `OWN` ends one call's own area. The walk ends when both kinds of homozygote are
down to `HOMOZYGOTES`, or all pairs together are down to `EVERYONE`."""


class Course(NamedTuple):
    """Where walks may go. The first axis is the measure of distance."""

    spacings: Floats
    farthest: Counts
    """From each SNP. -1 if the limit lies beyond the first SNP."""
    cutoffs: Floats
    """A negative one is never reached."""
    first_scored: int
    """Earlier SNPs are flank."""
    is_wanted: NDArray[np.bool_]
    """For each SNP. The results of the others stay 0."""


class Walks(NamedTuple):
    """Areas are of unbroken pairs over distance, as [measure, scored SNP, call]."""

    areas: Floats
    own_areas: Floats
    ends: Counts
    """[measure, scored SNP]: the last SNP reached, or -1 if the SNPs ran out."""
    unbroken: Counts
    """[measure, scored SNP]: the pairs that are left there."""
    carriers: Counts
    """[scored SNP, call]."""


@step
def _pairs(carriers: int) -> int:
    return carriers * (carriers - 1) // 2


@step
def _pairs_at(cutoff: float, pairs: int) -> int:
    """The most unbroken pairs that count as decayed. What has no pair never decays."""
    return int(cutoff * pairs + 1e-6) if pairs and cutoff >= 0 else -1


@step
def _has(row: NDArray[np.int8], call: int) -> bool:
    found = False
    for carrier in range(len(row)):
        found |= row[carrier] == call
    return found


@kernel
def _walk(walks: Walks, course: Course, starts: Counts, snp: int) -> None:
    row = snp - course.first_scored
    lows, mixeds, highs = walks.carriers[row, 0], walks.carriers[row, 1], walks.carriers[row, 2]
    for measure in range(len(course.cutoffs)):
        cutoffs, farthest = course.cutoffs[measure], course.farthest[measure, snp]
        low, mixed, high = _pairs(lows), _pairs(mixeds), _pairs(highs)
        low_end, high_end = _pairs_at(cutoffs[OWN], low), _pairs_at(cutoffs[OWN], high)
        few_low = _pairs_at(cutoffs[HOMOZYGOTES], low)
        few_high = _pairs_at(cutoffs[HOMOZYGOTES], high)
        few = _pairs_at(cutoffs[EVERYONE], _pairs(lows + mixeds + highs))
        low_area = mixed_area = high_area = own_low = own_high = 0.0
        at = snp
        while at > farthest and low + mixed + high > few and (low > few_low or high > few_high):
            if at == 0:
                at = -1
                break
            here, half = np.uint64(at), course.spacings[measure, np.uint64(at - 1)] / 2
            low_area += half * (2 * low - starts[0, here])
            mixed_area += half * (2 * mixed - starts[1, here])
            high_area += half * (2 * high - starts[2, here])
            own_low = low_area if low > low_end else own_low
            own_high = high_area if high > high_end else own_high
            low -= starts[0, here]
            mixed -= starts[1, here]
            high -= starts[2, here]
            at -= 1
            if low + mixed + high == 0:
                break
        areas, own_areas = walks.areas[measure, row], walks.own_areas[measure, row]
        areas[0], areas[1], areas[2] = low_area, mixed_area, high_area
        own_areas[0], own_areas[2] = own_low, own_high
        walks.ends[measure, row], walks.unbroken[measure, row] = at, low + mixed + high


@kernel
def walk_by_sorting(
    walks: Walks, course: Course, calls: NDArray[np.int8], first: int, starts: Counts, ranks: Counts
) -> None:
    """For complete calls. The block begins at SNP `first`, and `ranks` carries on to the next."""
    stack, edges = np.zeros(calls.shape[1] + 1, np.int64), np.zeros(4, np.int64)
    for snp in range(first, first + len(calls)):
        before, after, row = ranks[snp % 2], ranks[1 - snp % 2], calls[snp - first]
        for call in range(3):
            edges[call + 1] = edges[call]
            if _has(row, call):
                edges[call + 1] = sort_carriers(row, call, snp, before, after, edges[call])
        if not course.is_wanted[snp]:
            continue
        for call in range(3):
            count_starts(starts[call], after[DIVERGENCE], edges[call], edges[call + 1], stack)
            walks.carriers[snp - course.first_scored, call] = edges[call + 1] - edges[call]
        _walk(walks, course, starts, snp)
        for call in range(3):
            for rank in range(edges[call] + 1, edges[call + 1]):
                starts[call, after[DIVERGENCE, rank]] = 0


@kernel
def walk_by_pairs(
    walks: Walks,
    course: Course,
    calls: NDArray[np.int8],
    first: int,
    starts: Counts,
    pair_starts: NDArray[np.uint32],
) -> None:
    """For missing calls. `pair_starts` carries on to the next block."""
    carriers = np.zeros(calls.shape[1], np.uint64)
    for snp in range(first, first + len(calls)):
        row, farthest = calls[snp - first], max(course.farthest[:, snp].min(), 0)
        for call in range(3):
            starts[call, farthest : snp + 1] = 0
            found, _ = pair_carriers(starts[call], row, call, snp, pair_starts, carriers)
            if course.is_wanted[snp]:
                walks.carriers[snp - course.first_scored, call] = found
        if course.is_wanted[snp]:
            _walk(walks, course, starts, snp)
