"""A minimal VCF of simulated genotypes."""

from __future__ import annotations

import gzip
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from shic.data.genotypes import Genotypes
from shic.utils.errors import ShicError
from shic.utils.outputs import open_output, staged_file

_CALLS_AT_ONCE = 4_000_000
_FIXED_COLUMNS = ("#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT")


def write_vcf(path: Path, contigs: Mapping[str, Genotypes]) -> None:
    """Gzipped if the name ends in .gz. Of SNPs that share a base, only the first is written."""
    with staged_file(Path(path)) as scratch:
        zipped = Path(path).suffix == ".gz"
        with (
            gzip.GzipFile(scratch, "wb", 3, mtime=0)
            if zipped
            else open_output(scratch, "wb") as stream
        ):
            stream.writelines(_pieces(contigs))


def vcf_text(contigs: Mapping[str, Genotypes]) -> str:
    return b"".join(_pieces(contigs)).decode()


def _pieces(contigs: Mapping[str, Genotypes]) -> Iterator[bytes]:
    names = {tuple(sample.name for sample in g.samples.individuals) for g in contigs.values()}
    if len(names) != 1:
        raise ShicError("A VCF needs the same samples on every contig. Write separate files.")
    header = [
        "##fileformat=VCFv4.2",
        *(f"##contig=<ID={name},length={genotypes.end}>" for name, genotypes in contigs.items()),
        '##INFO=<ID=AA,Number=1,Type=String,Description="Ancestral allele">',
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">',
        "\t".join((*_FIXED_COLUMNS, *names.pop())),
    ]
    yield "\n".join([*header, ""]).encode()
    for name, genotypes in contigs.items():
        first_at_base = np.flatnonzero(np.diff(genotypes.positions, prepend=-1))
        step = max(1, _CALLS_AT_ONCE // genotypes.chromosomes)
        for first in range(0, len(first_at_base), step):
            yield _records(name, genotypes.take(first_at_base[first : first + step]))


def _records(chrom: str, genotypes: Genotypes) -> bytes:
    calls, samples = genotypes.matrix(), genotypes.samples
    separators = np.full(samples.chromosomes, ord("\t"), np.uint8)
    for sample, first in zip(samples.individuals, samples.offsets, strict=False):
        separators[first + 1 : first + sample.ploidy] = ord("|" if sample.phased else "/")
        if not sample.phased:
            calls[:, first : first + sample.ploidy].sort(axis=1)
    text = np.empty((len(genotypes), 2 * samples.chromosomes), np.uint8)
    text[:, ::2] = separators
    text[:, 1::2] = np.frombuffer(b"01.", np.uint8)[calls]
    fixed = f".\tA\tT\t.\tPASS\t{'AA=A' if genotypes.polarised else '.'}\tGT"
    return b"".join(
        f"{chrom}\t{position + 1}\t{fixed}".encode() + row.tobytes() + b"\n"
        for position, row in zip(genotypes.positions.tolist(), text, strict=True)
    )
