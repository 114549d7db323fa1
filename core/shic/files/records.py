"""Decoded records, put in order and with the records of one site taken together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import count_bits
from shic.files.calls import Calls, on_both
from shic.files.site_filters import SiteFilter
from shic.utils.errors import ShicError

_SORT = "Sort it with 'bcftools sort'."

FACTS = np.dtype(
    [
        ("position", np.int64),  # Of the base that differs, if the alleles are padded.
        ("end", np.int64),  # Past that base, or past a block of reference calls.
        ("filter", np.uint8),
        ("bases", np.uint8, 2),  # The letters of a SNP's unset and set alleles.
        ("ancestral", np.uint8),
        ("varies", bool),
        ("reference_only", bool),
        ("only_unknown_alleles", bool),  # As the * of a site that was split.
        ("has_reference_call", bool),
        ("has_missing_call", bool),
        ("polyploid_samples", np.int32),
        ("first_polyploid", np.int32),
        ("too_few_reads", np.int32),  # This and the rest count calls that were made missing.
        ("low_quality", np.int32),
        ("failed_call_filter", np.int32),
        ("unknown_allele", np.int32),
    ],
    align=True,
)


@attrs.frozen(eq=False)
class Records:
    chrom: str
    facts: NDArray[Any]
    calls: Calls
    """The set allele is the later of a record's two."""
    phase_sets: NDArray[np.int32] | None = None
    probabilities: NDArray[np.float32] | None = None
    labels: NDArray[np.object_] | None = None
    """Three columns: the ID, the pair of unset and set allele, and the stated ancestral one."""

    @classmethod
    def joined(cls, parts: Sequence[Records]) -> Records:
        sizes = list(map(len, parts))
        return cls(
            parts[0].chrom,
            np.concatenate([part.facts for part in parts]),
            Calls.joined([part.calls for part in parts]),
            _filled_out([part.phase_sets for part in parts], sizes, -1),
            _filled_out([part.probabilities for part in parts], sizes, np.nan),
            _filled_out([part.labels for part in parts], sizes, None),
        )

    def __len__(self) -> int:
        return len(self.facts)

    @property
    def positions(self) -> NDArray[np.int64]:
        return self.facts["position"]

    @property
    def filters(self) -> NDArray[np.uint8]:
        return self.facts["filter"]

    def take(self, rows: NDArray[np.int64] | slice) -> Records:
        chances = None if self.probabilities is None else self.probabilities[rows]
        return Records(
            self.chrom,
            # Indexing by an array is slow for a structured type.
            self.facts[rows] if isinstance(rows, slice) else self.facts.take(rows),
            self.calls.take(rows),
            None if self.phase_sets is None else self.phase_sets[rows],
            None if chances is None or np.isnan(chances).all() else chances,
            None if self.labels is None else self.labels[rows],
        )


def _filled_out(parts: Sequence[NDArray[Any] | None], sizes: Sequence[int], blank: object) -> Any:
    like = next((part for part in parts if part is not None), None)
    if like is None:
        return None
    return np.concatenate(
        [
            np.full((size, *like.shape[1:]), blank, like.dtype) if part is None else part
            for part, size in zip(parts, sizes, strict=True)
        ]
    )


def by_site(blocks: Iterable[tuple[NDArray[np.int64], Records]], name: str) -> Iterator[Records]:
    """Blocks that share no position. Each comes with the positions that its file wrote."""
    finished: set[str] = set()
    held, reached = None, 0
    for written, records in blocks:
        chrom = records.chrom
        if held is not None and chrom == held.chrom:
            _require_sorted(np.append(reached, written), chrom, name)
            cut = int(np.searchsorted(held.positions, written[0]))
            if cut < len(held):
                records = Records.joined([held.take(slice(cut, None)), records])
                held = held.take(slice(cut))
        else:
            if chrom in finished:
                raise ShicError(f"{name} has {chrom} in two separate places. {_SORT}")
            finished.add(chrom)
            _require_sorted(written, chrom, name)
        if held:
            yield _resolved(held)
        if (np.diff(records.positions) < 0).any():
            records = records.take(np.argsort(records.positions, kind="stable"))
        held, reached = records, int(written[-1])
    if held:
        yield _resolved(held)


def _require_sorted(positions: NDArray[np.int64], chrom: str, name: str) -> None:
    if (falls := np.flatnonzero(np.diff(positions) < 0)).size:
        earlier, later = positions[falls[0] : falls[0] + 2] + 1
        raise ShicError(f"{name} is not sorted: on {chrom}, {later} comes after {earlier}. {_SORT}")


def _resolved(records: Records) -> Records:
    """A site split over several records is a SNP only if no other base varies there."""
    if np.diff(records.positions).all():
        return records
    site = np.unique(records.positions, return_inverse=True)[1]
    records = _without_unknown_alleles(records, site)
    filters, varies = records.filters, records.facts["varies"]
    snps = filters == SiteFilter.PASS
    rivals = (snps & varies) | (filters == SiteFilter.MANY_ALLELES)
    filters[snps & (np.bincount(site, rivals)[site] > varies)] = SiteFilter.REPEATED
    snps = filters == SiteFilter.PASS
    filters[snps & (np.bincount(site, snps)[site] > 1)] = SiteFilter.REPEATED
    return records


def _without_unknown_alleles(records: Records, site: NDArray[np.intp]) -> Records:
    """Splitting a site writes the carriers of * as reference in the SNP's own record."""
    calls, snps = records.calls, records.filters == SiteFilter.PASS
    stars = records.facts["only_unknown_alleles"] & (records.filters <= SiteFilter.NOT_A_SNP)
    if not stars.any():
        return records
    carriers = np.zeros_like(calls.alleles)
    np.bitwise_or.at(carriers, site[stars], (calls.alleles | on_both(calls.unphased))[stars])
    lost = np.where(snps[:, None], carriers[site] & calls.called, np.uint64(0))
    records.facts["unknown_allele"] += count_bits(lost)
    return attrs.evolve(records, calls=calls.without(lost))
