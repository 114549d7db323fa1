"""The output of ms, and of simulators that copy its format."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from shic.base.errors import ShicError
from shic.base.limits import MAX_CHROMOSOMES, check_limit
from shic.data.genotypes import Genotypes, Samples, pack_bits
from shic.files.streams import damaged, first_bytes, open_bytes

_TIE_BREAK = 1e-6
_REPLICATE_START = re.compile(rb"(?m)^(//|segsites:)")


def is_ms_file(path: Path) -> bool:
    opening = first_bytes(path, 100_000)
    return not opening.startswith((b"##", b"BCF")) and _REPLICATE_START.search(opening) is not None


def read_ms(path: Path, length: int) -> Iterator[Genotypes]:
    """Each replicate, as phased haploids on `length` bases, placed by diploSHIC's rule."""
    with open_bytes(path) as stream:
        command = stream.readline().split()
        announced = len(command) >= 3 and command[1].isdigit() and command[2].isdigit()
        chromosomes, promised = map(int, command[1:3]) if announced else (0, 0)
        check_limit(f"Chromosomes in {path}", chromosomes, MAX_CHROMOSOMES, "Simulate fewer.")
        stream.seek(0)
        count = 0
        for count, lines in enumerate(_replicates(stream), 1):
            try:
                genotypes = _parse_replicate(lines, chromosomes, length)
            except ValueError as error:
                raise ShicError(f"{path}, replicate {count}: {error}") from error
            chromosomes = genotypes.chromosomes
            yield genotypes
    if not count:
        raise ShicError(f"{path} has no replicates. Give the output of ms or discoal.")
    if count < promised:
        raise damaged(path, f"its first line promises {promised} replicates, and it has {count}")


def ms_header(command: str, seeds: Iterable[int]) -> str:
    return f"{command}\n{' '.join(map(str, seeds))}\n"


def ms_text(genotypes: Genotypes, rng: np.random.Generator) -> str:
    """One replicate. Each SNP is put at a random point within its base."""
    if not len(genotypes):
        return "\n//\nsegsites: 0\n"
    length = genotypes.end - genotypes.start
    digits = max(6, math.ceil(math.log10(length)) + 3)
    # The margin keeps a rounded position within its base, and so below 1.
    within = rng.uniform(0.001, 0.999, len(genotypes))
    points = np.sort(genotypes.positions - genotypes.start + within) / length
    positions = (f" %.{digits}f" * len(points)) % tuple(points.tolist())
    rows = np.full((genotypes.chromosomes, len(genotypes) + 1), ord("\n"), np.uint8)
    rows[:, :-1] = np.frombuffer(b"01N", np.uint8)[genotypes.matrix()].T
    return f"\n//\nsegsites: {len(genotypes)}\npositions:{positions}\n{rows.tobytes().decode()}"


def _replicates(stream: Iterable[bytes]) -> Iterator[list[bytes]]:
    """The lines from each `segsites:` to the end of its haplotypes."""
    lines: list[bytes] = []
    for line in stream:
        if line.startswith((b"//", b"segsites:")):
            if lines:
                yield lines
            lines = [line] if line.startswith(b"s") else []
        elif lines and (line := line.strip()):
            lines.append(line)
    if lines:
        yield lines


def _parse_replicate(lines: list[bytes], chromosomes: int, length: int) -> Genotypes:
    again = "The file may be cut off: simulate it again."
    count = lines[0].removeprefix(b"segsites:").strip()
    if not count.isdigit():
        raise ValueError(f"'segsites:' has no number. {again}")
    snps = int(count)
    if not snps:
        if not chromosomes:
            raise ValueError("the sample size is unknown. Put the ms command on the first line.")
        return Genotypes.from_matrix([], np.empty((0, chromosomes)), length)
    after = next((i + 1 for i, line in enumerate(lines) if line.startswith(b"positions:")), 0)
    points = np.array(lines[after - 1].split()[1:] if after else [], np.float64)
    if len(points) != snps:
        raise ValueError(f"there are {len(points)} positions for {snps} SNPs. {again}")
    haplotypes = list(islice(lines, after, after + chromosomes if chromosomes else None))
    whole = sum(len(haplotype) == snps for haplotype in haplotypes)
    if whole != (chromosomes or len(haplotypes)) or not whole:
        raise ValueError(f"only {whole} haplotypes have all {snps} SNPs. {again}")
    if any(len(line) == snps and line.isdigit() for line in lines[after + whole :][:1]):
        raise ValueError(f"there are more than {whole} haplotypes. Correct the first line.")
    calls = np.frombuffer(b"".join(haplotypes), np.uint8).reshape(whole, snps).T.copy()
    derived, called = calls == ord("1"), calls | 1 == ord("1")
    complete = called.all()
    if not complete and not np.isin(calls[~called], list(b"N?.-")).all():
        raise ValueError("a haplotype has an allele other than 0 and 1. Simulate two alleles.")
    return Genotypes(
        end=length,
        positions=_bases(points, length),
        alleles=pack_bits(derived),
        called=None if complete else pack_bits(called),
        samples=Samples.numbered((1,) * whole),
    )


def _bases(points: NDArray[np.float64], length: int) -> NDArray[np.int64]:
    """A base for each SNP: diploSHIC's 1-based site, less one."""
    if not (points[0] >= 0 and points[-1] <= 1 and (np.diff(points) >= 0).all()):
        raise ValueError("its positions must rise from 0 to 1. Divide them by the length.")
    if len(points) > length:
        raise ValueError(f"{len(points)} SNPs do not fit in {length} bases. Give a greater length.")
    points[1:] += _TIE_BREAK * (np.diff(points) == 0)
    rank = np.arange(len(points))
    sites = np.maximum((length * points).astype(np.int64), 1)
    pushed = np.maximum.accumulate(sites - rank)
    return np.minimum(pushed, length - rank[-1]) + rank - 1
