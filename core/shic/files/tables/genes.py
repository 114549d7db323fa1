"""Gene annotations, from GFF3, GTF or BED."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.files.spans import ByContig, Span, some_of
from shic.files.streams import first_bytes, open_text
from shic.files.tables.bed import read_bed, rows_by_contig
from shic.files.tables.text_table import heading_key
from shic.utils.errors import ShicError

_PLACE = r'"?(\d{1,15})(?:\.0+)?"?'
_FEATURE = (
    rf'"?([^#\t"][^\t"]*)"?\t[^\t]*\t"?([^\t"]+)"?\t{_PLACE}\t{_PLACE}(?:\t[^\t]*){{3}}\t(.*)'
)
# GFF's key=value, or GTF's key "value", in which a semicolon may be quoted.
_ATTRIBUTE = re.compile(r'(?:^|;)\s*([^\s=;"]+)(?:=|\s+)(?:"([^"]*)"|([^;]*))')
_NAME_KEYS = ("gene_name", "Name", "gene", "gene_symbol", "gene_id", "ID", "Parent")


@attrs.frozen(eq=False)
class Genes:
    contigs: ByContig[tuple[NDArray[np.int64], NDArray[np.int64], list[str]]]
    """Each contig's starts, ends and names, in order of start."""

    def require_any_of(self, contigs: Collection[str]) -> None:
        """Genes under other contigs' names would be silently absent from every candidate."""
        if all(self.contigs.find(name) is None for name in contigs):
            raise ShicError(
                f"The genes are on {some_of(self.contigs)}, and the genotypes on "
                f"{some_of(contigs)}. Give the genes of this assembly, or rename the contigs."
            )

    def overlapping(self, chrom: str, start: int, end: int) -> list[str]:
        found = self.contigs.find(chrom)
        if found is None:
            return []
        starts, ends, names = found
        return list(
            dict.fromkeys(names[i] for i in np.flatnonzero((starts < end) & (ends > start)))
        )

    def nearest(self, chrom: str, positions: NDArray[np.int64]) -> list[list[str]]:
        """For each base, the genes that hold it, or else the nearest."""
        found = self.contigs.find(chrom)
        if found is None or not len(positions):
            return [[] for _ in positions]
        starts, ends, names = found
        first, last = positions.min(), positions.max()
        # No gene that lies further from the whole stretch than another reaches can be nearest.
        bound = np.maximum(starts - first, last + 1 - ends).min().clip(0)
        (near,) = np.nonzero(np.maximum(starts - last, first + 1 - ends) <= bound)
        bases = positions[:, None]
        distances = np.maximum(starts[near] - bases, bases + 1 - ends[near]).clip(0)
        are_nearest = distances == distances.min(axis=1, keepdims=True)
        return [[*dict.fromkeys(names[i] for i in near[row].tolist())] for row in are_nearest]


def read_genes(path: Path) -> Genes:
    opening = first_bytes(path, 100_000).decode(errors="replace")
    is_gff = re.search(f'(?m)^##gff|^{_FEATURE}|[,;]"?(gene_id "|ID=)', opening)
    genes = sorted(_read_gff(path) if is_gff else read_bed(path), key=lambda gene: gene.start)
    starts = np.array([gene.start for gene in genes], np.int64)
    ends = np.array([gene.end for gene in genes], np.int64)
    names = [gene.name or f"{gene.chrom}:{gene.start + 1}-{gene.end}" for gene in genes]
    groups = rows_by_contig(np.array([gene.chrom for gene in genes], object)).items()
    return Genes(
        ByContig(
            {name: (starts[rows], ends[rows], [names[i] for i in rows]) for name, rows in groups}
        )
    )


def _read_gff(path: Path) -> list[Span]:
    """The gene features or, in a file with none, the extent of each name's features."""
    genes: list[Span] = []
    extents: dict[tuple[str, str], Span] = {}
    feature = re.compile(_FEATURE)
    with open_text(path) as stream:
        lines = takewhile(lambda line: not line.startswith(("##FASTA", ">")), stream)
        for number, line in enumerate(lines, 1):
            match = feature.match(line)
            if match is None:
                is_title = not (genes or extents or re.search(r"\t\d+\t", line))
                if not is_title and line.strip('\t\n "')[:1] not in ("", "#"):
                    raise ShicError(
                        f"{path}, line {number}: expected the nine tab-separated columns of GFF "
                        "or GTF. Correct the line, or give the genes as BED."
                    )
                continue
            chrom, kind, first, last, attributes = match.groups()
            if int(first) > int(last):
                raise ShicError(f"{path}, line {number}: it ends before it starts. Correct it.")
            is_gene = _is_gene(kind)
            if not is_gene and (genes or kind in ("region", "chromosome", "contig", "scaffold")):
                continue
            span = Span(unquote(chrom.strip()), int(first) - 1, int(last), _gene_name(attributes))
            if is_gene:
                genes.append(span)
                continue
            seen = extents.get((chrom, span.name), span) if span.name else span
            extents[chrom, span.name or first] = attrs.evolve(
                span, start=min(span.start, seen.start), end=max(span.end, seen.end)
            )
    if not genes and not extents:
        raise ShicError(f"{path} has no genes. Give a tab-separated GFF3 or GTF file, or BED.")
    return genes or list(extents.values())


@lru_cache(maxsize=256)
def _is_gene(kind: str) -> bool:
    return heading_key(kind).endswith("gene")


def _gene_name(attributes: str) -> str:
    if (attributes := attributes.strip()).startswith('"'):  # A spreadsheet quotes the whole cell.
        attributes = attributes[1:-1].replace('""', '"')
    values = {key: quoted or bare for key, quoted, bare in _ATTRIBUTE.findall(attributes)}
    return next((unquote(values[key].strip()) for key in _NAME_KEYS if values.get(key)), "")
