"""What each record is, and its calls. The rules are the same for every format."""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import count_bits, pack_bits
from shic.files.calls import Calls, first_bits, in_both, in_one, on_both
from shic.files.probabilities import PROBABILITY_FIELDS, genotype_probabilities
from shic.files.records import FACTS, Records
from shic.files.site_filters import SiteFilter
from shic.files.source import ABSENT, MISSING, Rows, Source, Variants
from shic.utils.errors import ShicError

# Simulators write alleles as 0 and 1, and PLINK as 1 to 4 or as A and B.
BASES = "ACGT01234B"
LONGEST_PADDING = 100
"""The most bases that may lie between a record's position and its SNP."""

_MOST_ALLELES = 62  # The code of the next would not fit in a byte.
_ANY_OTHER_ALLELE = ("<*>", "<NON_REF>", "<X>")
_UNKNOWN_ALLELES = ("*", "N", "n", *_ANY_OTHER_ALLELE)
# Minimac3 marks the sites that were typed and not imputed.
_PASSING = {"", ".", "PASS", "GENOTYPED", "GENOTYPED_ONLY"}
_IMPUTED_FORMAT, _IMPUTED_INFO = {"DS", "HDS"}, {"DR2", "IMP", "IMPUTED"}


def imputation_fields(source: Source) -> list[str]:
    """The declared fields that only an imputation program writes."""
    return sorted(source.fields & _IMPUTED_FORMAT | source.info_fields & _IMPUTED_INFO)


@attrs.frozen(kw_only=True)
class CallRules:
    min_depth: int | None = None
    min_quality: float = 0.0
    trust_phase_sets: bool = False
    wants_ancestral: bool = False
    keep_invariant: bool = False
    """Then a record's alleles make it a SNP, whichever of them are seen."""
    wants_labels: bool = False


@attrs.frozen
class Decoder:
    """Turns a source's `Variants` into `Records`."""

    rules: CallRules
    declared: tuple[str, ...]
    depth_fields: tuple[str, ...]
    order: tuple[int, ...] = ()
    """Each sample's place in a block, unless they are in order."""

    @classmethod
    def of(cls, source: Source, name: str, rules: CallRules, order: Sequence[int] = ()) -> Decoder:
        if rules.min_depth and not source.fields & {"DP", "AD"}:
            raise ShicError(f"{name} has no depths (FORMAT/DP or AD). Leave out --min-depth.")
        if rules.min_quality and not source.fields & {"GQ", "RGQ"}:
            raise ShicError(f"{name} has no qualities (FORMAT/GQ). Leave out --min-quality.")
        depth: tuple[str, ...] = ("DP", "AD") if rules.min_depth else ()
        if rules.min_depth is None and not imputation_fields(source):
            depth = ("DP",)
        return cls(rules, tuple(sorted(source.fields)), depth, tuple(order))

    def decode(self, variants: Variants, with_probabilities: Rows | None = None) -> Records:
        facts = np.zeros(len(variants.positions), FACTS)
        facts["position"], facts["filter"] = variants.positions, SiteFilter.INVARIANT
        numbered = defaultdict[tuple[str, ...], int](count().__next__)
        which = np.fromiter(map(numbered.__getitem__, variants.alleles), np.int64, len(facts))
        kind = np.array(list(map(_kind_of, numbered)), np.int64)[which].T
        declared, facts["reference_only"], unknown, facts["only_unknown_alleles"] = kind[:4]

        numbers = self._allele_numbers(variants, facts)
        if unknown.any():
            _drop_unknown_alleles(numbers, variants.alleles, np.flatnonzero(unknown), facts)
        pairs = _reduce_to_two_alleles(numbers, declared, facts["filter"])
        phased = np.broadcast_to(variants.phased, variants.genotypes.shape[:2])
        calls = _pack(self._ordered(numbers).reshape(len(facts), -1), self._ordered(phased))
        _describe_calls(calls, facts)
        snps = kind[4:].T
        named = np.fromiter((one[:2] for one in numbered), object, len(numbered))[which]
        for row, pair in pairs.items():
            named[row] = tuple(variants.alleles[row][number] for number in pair)
            snps[row] = snp_of(*named[row])
            facts["has_reference_call"][row] &= pair[0] == 0
        self._filter(variants, facts, snps, declared > 0)
        self._find_ends(variants, facts)

        stated = self._stated_ancestral(variants, facts, snps[:, 2])
        return Records(
            variants.chrom,
            facts,
            calls,
            self._phase_sets(variants),
            self._probabilities(variants, with_probabilities, declared == 1),
            _labels(variants.ids, named, stated) if self.rules.wants_labels else None,
        )

    def _stated_ancestral(
        self, variants: Variants, facts: NDArray[Any], offsets: NDArray[np.int64]
    ) -> NDArray[np.object_]:
        """As the file has them. Those of usable SNPs also go into `facts`."""
        stated, snps = np.full(len(facts), None), facts["filter"] == SiteFilter.PASS
        if self.rules.wants_ancestral and variants.ancestral is not None:
            rows = np.flatnonzero(~facts["reference_only"] if self.rules.wants_labels else snps)
            given = map(variants.ancestral.__getitem__, rows.tolist())
            stated[rows] = np.fromiter(given, object, len(rows))
            facts["ancestral"][snps] = list(
                map(ancestral_letter, stated[snps].tolist(), offsets[snps].tolist())
            )
        return stated

    def _ordered(self, by_sample: NDArray[Any]) -> NDArray[Any]:
        return by_sample.take(self.order, axis=1) if self.order else by_sample

    def _field(self, variants: Variants, key: str, rows: Rows | None = None) -> NDArray[Any] | None:
        if key not in self.declared or variants.fields is None:
            return None
        return variants.fields(key, np.arange(len(variants.positions)) if rows is None else rows)

    def _allele_numbers(self, variants: Variants, facts: NDArray[Any]) -> NDArray[np.int8]:
        """Records by samples by two, with the calls that cannot be trusted made missing."""
        given = variants.genotypes
        if given.dtype != np.int8:
            given = np.clip(given, ABSENT, _MOST_ALLELES + 1).astype(np.int8)
        if given.shape[2] == 2:
            numbers = np.array(given, np.int8, order="C")
        else:
            numbers = np.full((*given.shape[:2], 2), ABSENT, np.int8)
            numbers[:, :, : given.shape[2]] = given[:, :, :2]
        if given.shape[2] > 2:
            polyploid = self._ordered((given[:, :, 2] != ABSENT) & (given.max(axis=2) >= 0))
            facts["polyploid_samples"] = polyploid.sum(axis=1)
            facts["first_polyploid"] = polyploid.argmax(axis=1)
            facts["filter"][facts["polyploid_samples"] > 0] = SiteFilter.POLYPLOID
        if len(doubtful := np.flatnonzero(numbers[:, 0, 0] == ABSENT)):
            empty = doubtful[(numbers[doubtful] == ABSENT).all(axis=(1, 2))]
            numbers[empty], facts["filter"][empty] = MISSING, SiteFilter.NO_GENOTYPES
        quality_fields = ("GQ", "RGQ") if self.rules.min_quality else ()
        failing = {
            "too_few_reads": self._below(variants, self.depth_fields, self.rules.min_depth or 1),
            "low_quality": self._below(variants, quality_fields, self.rules.min_quality),
            "failed_call_filter": _failing(self._field(variants, "FT")),
        }
        for reason, poor in failing.items():
            if poor is not None:
                _make_missing(numbers, np.flatnonzero(poor), facts[reason])
        return numbers

    def _below(
        self, variants: Variants, keys: Sequence[str], least: float
    ) -> NDArray[np.bool_] | None:
        """Whether a call's total is too low, under the first of `keys` that the call has."""
        totals = None
        for key in keys:
            if totals is not None and (totals >= 0).all():
                break
            if (values := self._field(variants, key)) is not None:
                found = values[:, :, 0]
                if values.shape[2] > 1:
                    found = found + np.fmax(values[:, :, 1:], 0).sum(axis=2)
                totals = found if totals is None else np.where(totals >= 0, totals, found)
        return None if totals is None else (totals >= 0) & (totals < least)

    def _filter(
        self,
        variants: Variants,
        facts: NDArray[Any],
        snps: NDArray[np.int64],
        has_alternative: NDArray[np.bool_],
    ) -> None:
        filters = facts["filter"]
        if self.rules.keep_invariant:
            filters[filters == SiteFilter.NO_GENOTYPES] = SiteFilter.INVARIANT
        eligible = has_alternative if self.rules.keep_invariant else facts["varies"]
        rows = np.flatnonzero((filters == SiteFilter.INVARIANT) & eligible)
        filters[rows] = np.where(snps[rows, 0], SiteFilter.PASS, SiteFilter.NOT_A_SNP)
        facts["bases"][rows] = snps[rows, :2]
        if variants.filters is not None and not all(map(_passes, set(variants.filters))):
            filters[[not _passes(text) for text in variants.filters]] = SiteFilter.FAILED_FILTER
        filters[facts["position"] < 0] = SiteFilter.TELOMERE
        facts["position"] += np.where(filters == SiteFilter.TELOMERE, 0, snps[:, 2])

    def _find_ends(self, variants: Variants, facts: NDArray[Any]) -> None:
        facts["end"] = facts["position"] + 1
        if not len(blocks := np.flatnonzero(facts["reference_only"])):
            return
        if variants.ends is not None:
            ends = list(map(variants.ends.__getitem__, blocks.tolist()))
            facts["end"][blocks] = np.maximum(ends, facts["end"][blocks])
        if (lengths := self._field(variants, "LEN", blocks)) is not None:
            # In VCF 4.5 each sample's block has its own length. Half of them reach this far.
            middle = np.ma.median(np.ma.masked_less(np.nan_to_num(lengths[:, :, 0]), 1), axis=1)
            reach = facts["position"][blocks] + middle.filled(0).astype(np.int64)
            facts["end"][blocks] = np.where(middle.filled(0), reach, facts["end"][blocks])

    def _phase_sets(self, variants: Variants) -> NDArray[np.int32] | None:
        sets = None
        for key in () if self.rules.trust_phase_sets else ("PS", "PSL"):
            if (values := self._field(variants, key)) is not None:
                found = _set_numbers(values)
                sets = found if sets is None else np.where(sets >= 0, sets, found)
        return None if sets is None else self._ordered(sets)

    def _probabilities(
        self, variants: Variants, rows: Rows | None, biallelic: NDArray[np.bool_]
    ) -> NDArray[np.float32] | None:
        fields = [field for field in PROBABILITY_FIELDS if field in self.declared]
        if rows is None or not fields or not len(rows := rows[biallelic[rows]]):
            return None
        found = np.full((*variants.genotypes.shape[:2], 3), np.nan, np.float32)
        found[rows] = genotype_probabilities(variants, rows, fields)
        return self._ordered(found)


def _labels(
    ids: Iterable[str | None] | None, alleles: NDArray[np.object_], ancestral: NDArray[np.object_]
) -> NDArray[np.object_]:
    names = np.full(len(alleles), None) if ids is None else np.fromiter(ids, object, len(alleles))
    return np.column_stack([names, alleles, ancestral])


@lru_cache(maxsize=4096)
def _kind_of(alleles: tuple[str, ...]) -> tuple[int, ...]:
    """The number of ALTs, whether they are none, partly unknown and all unknown, and the SNP."""
    others = alleles[1:]
    unknown = sum(allele in _UNKNOWN_ALLELES for allele in others)
    return (
        len(others),
        not others or others[0] in _ANY_OTHER_ALLELE,
        0 < unknown < len(others),
        0 < unknown == len(others),
        *(snp_of(*alleles[:2]) if others else (0, 0, 0)),
    )


@lru_cache(maxsize=4096)
def snp_of(first: str, second: str) -> tuple[int, int, int]:
    """The two letters and their offset, if the alleles differ in one base alone. Else zeros."""
    first, second = first.upper(), second.upper()
    if len(first) == len(second) and (len(first) == 1 or (first + second).isalpha()):
        places = [i for i in range(len(first)) if first[i] != second[i]]
        if len(places) == 1 and (place := places[0]) <= LONGEST_PADDING:
            one, other = first[place], second[place]
            if one in BASES and other in BASES:
                return ord(one), ord(other), place
    return 0, 0, 0


@lru_cache(maxsize=4096)
def ancestral_letter(value: object, offset: int) -> int:
    """From either case, and from `G` or `G|||`. 0 if there is none."""
    allele = str(value).partition("|")[0].upper()
    # Beside padded alleles, a single base could be that of either position.
    return ord(allele[offset]) if allele[offset:] and not allele.strip(BASES) else 0


@lru_cache(maxsize=1024)
def _passes(filters: str | None) -> bool:
    return filters is None or _PASSING.issuperset(filters.upper().split(";"))


def _failing(texts: NDArray[Any] | None) -> NDArray[np.bool_] | None:
    if texts is None or texts.ndim != 2:
        return None
    failing = (texts != "PASS") & (texts != ".")
    failing[failing] = [not _passes(text) for text in texts[failing].tolist()]
    return np.asarray(failing)


def _make_missing(numbers: NDArray[np.int8], calls: Rows, counts: NDArray[np.int32]) -> None:
    """`calls` are numbered through all the records. Those that were known are counted by record."""
    pairs = numbers.reshape(-1, 2)
    before = pairs[calls]
    pairs[calls] = np.minimum(before, MISSING)
    known = calls[(before[:, 0] >= 0) | (before[:, 1] >= 0)]
    counts += np.bincount(known // numbers.shape[1], minlength=len(counts)).astype(np.int32)


def _set_numbers(values: NDArray[Any]) -> NDArray[np.int32]:
    if values.ndim == 3:
        return np.nan_to_num(values[:, :, 0], nan=-1).astype(np.int32)
    named = (values != ".") & (values != "")
    # A PSL names a set for each allele.
    names = (text.strip(".,").partition(",")[0] for text in values[named].tolist())
    numbers = np.full(values.shape, -1, np.int32)
    numbers[named] = [zlib.crc32(name.encode()) >> 2 if name else -1 for name in names]
    return numbers


def _drop_unknown_alleles(
    numbers: NDArray[np.int8], alleles: Sequence[tuple[str, ...]], rows: Rows, facts: NDArray[Any]
) -> None:
    """A chromosome that is deleted here, or has an allele that was not named, has no base."""
    for row in rows[numbers[rows].max(axis=(1, 2), initial=0) > 0].tolist():
        for number, allele in enumerate(alleles[row][1 : _MOST_ALLELES + 1], 1):
            if allele in _UNKNOWN_ALLELES and (carriers := numbers[row] == number).any():
                numbers[row][carriers] = MISSING
                facts["unknown_allele"][row] += np.count_nonzero(carriers)


def _reduce_to_two_alleles(
    numbers: NDArray[np.int8], declared: NDArray[np.int64], filters: NDArray[np.uint8]
) -> dict[int, tuple[int, int]]:
    """Renumber the two alleles seen as 0 and 1, and give their old numbers by row.

    Where more are seen, the commonest ALT becomes 1 and all others 0.
    """
    highest = numbers.reshape(len(numbers), -1).max(axis=1)
    filters[highest > declared] = SiteFilter.UNDECLARED_ALLELE
    filters[declared > _MOST_ALLELES] = SiteFilter.MANY_ALLELES
    pairs = {}
    for row in np.flatnonzero((highest > 1) & (filters == SiteFilter.INVARIANT)).tolist():
        calls, later = numbers[row], int(highest[row])
        others = calls[(calls >= 0) & (calls < later)]
        earlier = int(others.max(initial=0))
        if (others != earlier).any():
            filters[row] = SiteFilter.MANY_ALLELES
            later = int(np.bincount(calls[calls > 0]).argmax())
            earlier = int(calls[(calls >= 0) & (calls != later)].min())
        pairs[row] = earlier, later
        calls[(calls >= 0) & (calls != later)] = 0
    return pairs


def _pack(numbers: NDArray[np.int8], phased: NDArray[np.bool_]) -> Calls:
    alleles, called = pack_bits(numbers > 0), pack_bits(numbers >= 0)
    unphased, haploid = np.zeros_like(called), np.zeros_like(called)
    if numbers.min() == ABSENT:
        haploid = first_bits(numbers[:, 1::2] == ABSENT)
    if not phased.all():
        unordered = first_bits(~phased) & ~haploid
        # Half a call such as 0/. belongs to neither chromosome.
        called &= ~on_both(in_one(called) & unordered)
        alleles &= called
        unphased = in_one(alleles) & in_both(called) & unordered
    return Calls(phased.shape[1], alleles, called, unphased, haploid)


def _describe_calls(calls: Calls, facts: NDArray[Any]) -> None:
    set_counts, called_counts = count_bits(calls.alleles), count_bits(calls.called)
    facts["varies"] = (set_counts > 0) & (set_counts < called_counts)
    unset = calls.called & ~calls.alleles
    facts["has_reference_call"] = (in_both(unset) | unset & calls.haploid).any(axis=1)
    facts["has_missing_call"] = called_counts + count_bits(calls.haploid) < 2 * calls.individuals
