"""Every variant that the file lists, of which a scan uses only the SNPs that vary."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Genotypes
from shic.files.calls import unless_complete
from shic.files.contig import Contig
from shic.files.decoding import ancestral_letter, snp_of
from shic.files.records import Records
from shic.files.side_files import Annotation
from shic.files.sites import Draft


@attrs.frozen(kw_only=True, eq=False)
class Listed:
    """SNPs, indels and others, fixed in the sample or not, that pass the filters and the mask."""

    genotypes: Genotypes
    """The second allele is set. With references, `populations` has the same rows."""
    pos: NDArray[np.int64]
    """As a VCF's POS."""
    ids: NDArray[np.object_]
    alleles: NDArray[np.object_]
    """Two columns. Of three alleles or more, the second is the commonest ALT."""
    ancestral: NDArray[np.int8]
    """The column of the ancestral allele, or -1 if it is unknown."""

    def __len__(self) -> int:
        return len(self.pos)

    def take(self, rows: NDArray[np.int64]) -> Listed:
        return Listed(
            genotypes=self.genotypes.take_from_all(rows),
            pos=self.pos[rows],
            ids=self.ids[rows],
            alleles=self.alleles[rows],
            ancestral=self.ancestral[rows],
        )


def listed_between(
    draft: Draft, contig: Contig, max_missing: float, start: int, end: int
) -> Listed:
    """For the samples of `contig` and of its references."""
    records, layout, annotation = draft.gathered.listed(start, end), draft.layout, draft.annotation
    alleles, called = layout.arrange(records.calls)
    is_known = layout.missing_shares(called) <= max_missing
    rows = np.flatnonzero(is_known & annotation.accessible.contains(records.positions))
    records = records.take(rows)
    everyone = Genotypes(
        start=start,
        end=end,
        positions=records.positions,
        alleles=alleles[rows],
        called=unless_complete(called[rows], layout.samples.chromosomes),
        samples=layout.samples,
        polarised=False,
        accessible=annotation.accessible.clip(start, end),
    )
    places = {one.name: place for place, one in enumerate(layout.samples.individuals)}

    def of(population: Contig) -> Genotypes:
        chosen = [places[one.name] for one in population.samples.individuals]
        return attrs.evolve(everyone.of_individuals(chosen), samples=population.samples)

    assert records.labels is not None
    ids, pairs, _ = records.labels.T
    snps = np.array([snp_of(*pair) for pair in pairs], np.int64).reshape(-1, 3)
    unknown = np.full(len(records), -1, np.int8)
    return Listed(
        genotypes=attrs.evolve(of(contig), populations=tuple(map(of, contig.populations))),
        pos=records.positions - snps[:, 2] + 1,
        ids=np.array([one or "." for one in ids], object),
        alleles=np.array(pairs.tolist(), object).reshape(-1, 2),
        ancestral=_ancestral(records, snps, annotation) if contig.polarised else unknown,
    )


def _ancestral(
    records: Records, snps: NDArray[np.int64], annotation: Annotation
) -> NDArray[np.int8]:
    """A sequence of ancestral bases says nothing of an indel."""
    assert records.labels is not None
    _, pairs, stated = records.labels.T
    if annotation.ancestors is None:
        letters = np.array(list(map(ancestral_letter, stated, snps[:, 2].tolist())), np.int64)
    else:
        letters = annotation.ancestral(records.positions).astype(np.int64)
    matches = (snps[:, :2] == letters[:, None]) & (snps[:, :2] > 0)
    for row in np.flatnonzero(snps[:, 0] == 0).tolist():
        matches[row] = _named_by(stated[row], pairs[row])
    return np.where(matches.any(axis=1), matches.argmax(axis=1), -1).astype(np.int8)


def _named_by(stated: object, pair: Sequence[str]) -> list[bool]:
    return [stated is not None and str(stated).upper() == one.upper() for one in pair]
