"""Gene annotations, from GFF3, GTF or BED."""

from __future__ import annotations

import re
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.files.spans import ByContig, Span
from shic.files.streams import first_bytes, open_text
from shic.files.tables.bed import read_bed, rows_by_contig
from shic.utils.errors import ShicError

_FEATURE = r'"?([^#\t"][^\t"]*)"?\t[^\t]*\t"?([^\t"]+)"?\t"?(\d+)"?\t"?(\d+)"?(?:\t[^\t]*){3}\t(.*)'
_ATTRIBUTE = re.compile(r'(\w+)(?:=|\s+)"*([^;"]*)')
_NAME_KEYS = ("gene_name", "Name", "gene", "gene_symbol", "gene_id", "ID", "Parent")


@attrs.frozen(eq=False)
class Genes:
    contigs: ByContig[tuple[NDArray[np.int64], NDArray[np.int64], list[str]]]
    """Each contig's starts, ends and names, in order of start."""

    def overlapping(self, chrom: str, start: int, end: int) -> list[str]:
        found = self.contigs.find(chrom)
        if found is None:
            return []
        starts, ends, names = found
        return list(
            dict.fromkeys(names[i] for i in np.flatnonzero((starts < end) & (ends > start)))
        )


def read_genes(path: Path) -> Genes:
    opening = first_bytes(path, 100_000).decode(errors="replace")
    is_gff = opening.startswith("##gff") or re.search(f"(?m)^{_FEATURE}", opening)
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
        lines = takewhile(lambda line: not line.startswith("##FASTA"), stream)
        for number, line in enumerate(lines, 1):
            match = feature.match(line)
            if match is None:
                if (genes or extents) and line.strip() and not line.startswith("#"):
                    raise ShicError(
                        f"{path}, line {number}: expected the nine tab-separated columns of GFF "
                        "or GTF. Correct the line, or give the genes as BED."
                    )
                continue
            chrom, kind, first, last, attributes = match.groups()
            is_gene = kind.lower().endswith("gene")
            if not is_gene and (genes or kind in ("region", "chromosome", "contig", "scaffold")):
                continue
            span = Span(chrom.strip(), int(first) - 1, int(last), _gene_name(attributes))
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


def _gene_name(attributes: str) -> str:
    values = dict(_ATTRIBUTE.findall(attributes))
    return next((unquote(values[key].strip()) for key in _NAME_KEYS if values.get(key)), "")
