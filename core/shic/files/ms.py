"""The output of ms, and of simulators that copy its format."""

from __future__ import annotations

import io
import math
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Bits, Genotypes, Samples
from shic.files.streams import damaged, first_bytes, open_bytes
from shic.utils.errors import ShicError
from shic.utils.limits import MAX_CHROMOSOMES, check_limit

_TIE_BREAK = 1e-6
_BUFFER_BYTES = 2**18
_MISSING_LETTERS = b"N?.-"
_CUT_OFF = "The file may be cut off: simulate it again."
_FIRST_POINT = re.compile(rb"\s+0\.(\d{1,15})")
_COUNT = re.compile(r"[0-9]{1,15}(\.0*)?|[0-9](\.[0-9]+)?[eE]\+?[01]?[0-9]")
_NOTE = re.compile(rb"[A-Za-z]{1,20}:")
_REPLICATE_START = re.compile(rb"(?m)^(//|segsites:)")


def is_ms_file(path: Path) -> bool:
    opening = first_bytes(path, 100_000)
    return not opening.startswith((b"##", b"BCF")) and _REPLICATE_START.search(opening) is not None


def read_ms(path: Path, length: int) -> Iterator[Genotypes]:
    """Each replicate, as phased haploids on `length` bases, placed by diploSHIC's rule."""
    chromosomes, promised, _ = announced(path)
    count = 0
    for count, lines in enumerate(_replicates(path), 1):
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


def expected_replicates(path: Path) -> int:
    """As the first line says, or else by counting. Files joined end to end hold more."""
    return announced(path).replicates or sum(1 for _ in _replicates(path))


def ms_header(command: str, seeds: Iterable[int]) -> str:
    return f"{command}\n{' '.join(map(str, seeds))}\n"


def ms_text(genotypes: Genotypes, rng: np.random.Generator) -> str:
    """One replicate."""
    return positions_text(genotypes, rng) + haplotypes_text(genotypes)


def positions_text(genotypes: Genotypes, rng: np.random.Generator) -> str:
    """A replicate up to its haplotypes. Each SNP is put at a random point within its base."""
    if not len(genotypes):
        return "\n//\nsegsites: 0\n"
    length = genotypes.end - genotypes.start
    digits = max(6, math.ceil(math.log10(length)) + 3)
    # The margin keeps a rounded position within its base, and so below 1.
    within = rng.uniform(0.001, 0.999, len(genotypes))
    points = np.sort(genotypes.positions - genotypes.start + within) / length
    return f"\n//\nsegsites: {len(genotypes)}\npositions:{_decimals_text(points, digits)}\n"


def _decimals_text(fractions: NDArray[np.float64], digits: int) -> str:
    """Each as ' 0.123456', several times as fast as by formatting."""
    letters = np.tile(np.frombuffer(b" 0." + b"0" * digits, np.uint8), (len(fractions), 1))
    leading = np.rint(fractions * 10**digits).astype(int) // 10 ** np.arange(digits)[::-1, None]
    leading[1:] -= 10 * leading[:-1]
    letters[:, 3:] += leading.T.astype(np.uint8)
    return letters.tobytes().decode()


def haplotypes_text(genotypes: Genotypes) -> str:
    if not len(genotypes):
        return ""
    lines = np.full((genotypes.chromosomes, len(genotypes) + 1), ord("\n"), np.uint8)
    np.add(_by_chromosome(genotypes.alleles, len(lines)), ord("0"), out=lines[:, :-1])
    if genotypes.called is not None:
        lines[:, :-1][_by_chromosome(genotypes.called, len(lines)) == 0] = ord("N")
    return str(lines.data, "ascii")


def _by_chromosome(bits: Bits, chromosomes: int) -> NDArray[np.uint8]:
    """`unpack_bits(bits, chromosomes).T`, transposing only packed bytes."""
    packed = np.ascontiguousarray(bits).view(np.uint8).T[: -(-chromosomes // 8), None].copy()
    flags = packed >> np.arange(8, dtype=np.uint8)[:, None]
    flags &= 1
    return flags.reshape(-1, len(bits))[:chromosomes]


class Announced(NamedTuple):
    """What the command on the first line says, with 0 for what it does not."""

    chromosomes: int
    replicates: int
    length: int


def announced(path: Path) -> Announced:
    line = first_bytes(path).lstrip().decode(errors="replace").partition("\n")[0]
    program, *words = line.split() or [""]
    program = Path(program).name.lower()

    def numbers(flag: str | None, count: int) -> list[int]:
        """Those after a flag, or else at the start."""
        start = 0 if flag is None else words.index(flag) + 1 if flag in words else len(words)
        given = [*words[start : start + count], *[""] * count][:count]
        return [int(float(word)) if _COUNT.fullmatch(word) else 0 for word in given]

    chromosomes, replicates, third = numbers("-ms" if "-ms" in words else None, 3)
    if not (chromosomes and replicates) or program.startswith(("//", "segsites")):
        return Announced(0, 0, 0)
    check_limit(f"Chromosomes in {path}", chromosomes, MAX_CHROMOSOMES, "Simulate fewer.")
    if "macs" in program:
        return Announced(chromosomes, numbers("-i", 1)[0] or 1, replicates)
    # discoal gives its sites third, and ms after the recombination rate.
    return Announced(chromosomes, replicates, third or numbers("-r", 2)[1])


def _replicates(path: Path) -> Iterator[list[bytes]]:
    """The lines from each `segsites:` to the end of its haplotypes."""
    lines: list[bytes] = []
    with open_bytes(path) as stream:
        buffered = io.BufferedReader(cast(io.RawIOBase, stream), _BUFFER_BYTES)
        for line in chain([buffered.readline().removeprefix(BOM_UTF8)], buffered):
            if line.startswith((b"//", b"segsites:")):
                if lines:
                    yield lines
                lines = [line] if line.startswith(b"s") else []
            elif lines and (line := line.strip()):
                lines.append(line)
    if lines:
        yield lines


def _parse_replicate(lines: list[bytes], chromosomes: int, length: int) -> Genotypes:
    """`chromosomes` is 0 if it is not yet known."""
    count = lines[0].removeprefix(b"segsites:").strip()
    if not count.isdigit() or len(count) > 18:
        raise ValueError(f"'segsites:' has no number. {_CUT_OFF}")
    snps = int(count)
    if not snps:
        if not chromosomes:
            raise ValueError("the sample size is unknown. Put the ms command on the first line.")
        return Genotypes.from_matrix([], np.empty((0, chromosomes)), length)
    after = next((i + 1 for i, line in enumerate(lines) if line.startswith(b"positions:")), 0)
    points = _points(lines[after - 1].removeprefix(b"positions:") if after else b"")
    if len(points) != snps:
        raise ValueError(f"there are {len(points)} positions for {snps} SNPs. {_CUT_OFF}")
    # Programs add lines such as msms's OriginCount.
    rows = [line for line in lines[after:] if not _NOTE.match(line)]
    letters = _haplotypes(rows, chromosomes or len(rows), snps)
    return Genotypes(
        end=length,
        positions=_bases(points, length),
        alleles=_packed_by_snp(letters == ord("1")),
        called=_called(letters),
        samples=Samples.numbered((1,) * len(letters)),
    )


def _points(text: bytes) -> NDArray[np.float64]:
    """Simulators print a fixed number of decimals. Read as a table, those take a fifth as long."""
    first = _FIRST_POINT.match(text)
    if first and len(text) % first.end() == 0:
        table = np.frombuffer(text, np.uint8).reshape(-1, first.end()).T.copy()
        prefixes, digits = table[: first.start(1)], table[first.start(1) :] - ord("0")
        if (prefixes == prefixes[:, :1]).all() and digits.max() <= 9:
            # Both numbers are exact, so their quotient is the float that the text stands for.
            return np.einsum("i,ij", 10 ** np.arange(len(digits))[::-1], digits) / 10 ** len(digits)
    try:
        return np.array(text.split(), np.float64)
    except ValueError:
        raise ValueError(f"a position is not a number. {_CUT_OFF}") from None


def _haplotypes(lines: list[bytes], chromosomes: int, snps: int) -> NDArray[np.uint8]:
    """The letters of the first lines, as chromosomes by SNPs."""
    whole = sum(len(line) == snps for line in lines[:chromosomes])
    if whole != chromosomes or not whole:
        raise ValueError(f"only {whole} haplotypes have all {snps} SNPs. {_CUT_OFF}")
    if len(lines) > whole and len(lines[whole]) == snps and lines[whole].isdigit():
        raise ValueError(f"there are more than {whole} haplotypes. Correct the first line.")
    return np.frombuffer(b"".join(lines[:whole]), np.uint8).reshape(whole, snps)


def _called(letters: NDArray[np.uint8]) -> Bits | None:
    if letters.min() >= ord("0") and letters.max() <= ord("1"):
        return None
    called = (letters == ord("0")) | (letters == ord("1"))
    if letters[~called].tobytes().translate(None, delete=_MISSING_LETTERS):
        raise ValueError("a haplotype has an allele other than 0 and 1. Simulate two alleles.")
    return _packed_by_snp(called)


def _packed_by_snp(flags: NDArray[np.bool_]) -> Bits:
    """`pack_bits(flags.T)`, several times as fast, since only packed bytes are transposed."""
    chromosomes, snps = flags.shape
    packed = np.zeros((-(-chromosomes // 64) * 8, snps), np.uint8)
    for bit in range(8):
        rows = flags[bit::8].view(np.uint8)
        packed[: len(rows)] |= rows * np.uint8(1 << bit)
    return packed.T.copy().view(np.uint64)


def _bases(points: NDArray[np.float64], length: int) -> NDArray[np.int64]:
    """A base for each SNP: diploSHIC's 1-based site, less one."""
    if not (points[0] >= 0 and points[-1] <= 1 and (np.diff(points) >= 0).all()):
        raise ValueError("its positions must rise from 0 to 1. Divide them by the length.")
    if len(points) > length:
        raise ValueError(
            f"{len(points)} SNPs do not fit in {length} bases. Give a greater --length."
        )
    points[1:] += _TIE_BREAK * (np.diff(points) == 0)
    rank = np.arange(len(points))
    sites = np.maximum((length * points).astype(np.int64), 1)
    pushed = np.maximum.accumulate(sites - rank)
    return np.minimum(pushed, length - rank[-1]) + rank - 1
