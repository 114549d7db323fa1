"""Rows for each SNP. Raw scores wait on disk until all are known, and can be standardised."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shic.commands.scan_options import StatsOptions
from shic.commands.stats.choosing import suited_statistics
from shic.commands.stats.rows import Rows, phases_of
from shic.commands.stats.snp_scores import LEAST_IN_A_BIN, Scored, Standardiser, score_piece
from shic.data.genotypes import Genotypes
from shic.files import Contig, Genome
from shic.files.scratch import scratch_folder
from shic.files.spool import Spool
from shic.plugins.kinds import Statistic
from shic.plugins.registry import Registry
from shic.utils.runtime import Runtime

_SNPS_IN_A_PIECE = 100_000
_NOTABLE_SHARE = 0.05


class _Piece(NamedTuple):
    contig: Contig
    start: int
    end: int


def snps_of_genome(
    genome: Genome,
    asked: Sequence[Statistic],
    options: StatsOptions,
    registry: Registry,
    runtime: Runtime,
) -> Iterator[Rows]:
    phases, references = phases_of(genome), genome.references
    statistics = suited_statistics(
        asked, phases, genome.polarised, references, registry, runtime.tell
    )
    names = genome.population or "The sample", *references
    if unphased := [name for name, phased in zip(names, phases, strict=True) if not phased]:
        runtime.tell(f"{', '.join(unphased)}: unphased, so scores are of whole genotypes.")
    if not genome.polarised:
        runtime.tell("Frequencies, and the signs of scores that compare alleles, are ALT's.")
    pieces = [piece for contig in genome.contigs for piece in _pieces(contig)]
    done = runtime.map(partial(_of_piece, statistics), pieces, "Scoring SNPs", local=True)
    named = zip((piece.contig.name for piece in pieces), done, strict=True)
    return _rows("chrom", named, statistics, references, options, runtime)


def snps_of_replicates(
    batches: Iterable[list[Genotypes]],
    total: int,
    statistics: Sequence[Statistic],
    options: StatsOptions,
    runtime: Runtime,
) -> Iterator[Rows]:
    done = runtime.map(partial(_of_replicates, statistics), batches, "Scoring SNPs", total)
    numbered = enumerate(one for batch in done for one in batch)
    return _rows("rep", numbered, statistics, (), options, runtime)


def _pieces(contig: Contig) -> list[_Piece]:
    """They do not depend on the jobs, so neither does any digit of the results."""
    snps = max(one.snps for one in (contig, *contig.populations))
    edges = np.linspace(contig.start, contig.end, max(math.ceil(snps / _SNPS_IN_A_PIECE), 1) + 1)
    return [_Piece(contig, *span) for span in pairwise(edges.astype(np.int64).tolist())]


def _of_piece(statistics: Sequence[Statistic], piece: _Piece) -> Scored:
    contig, start, end = piece
    return score_piece(statistics, contig.genotypes, (start, end), (contig.start, contig.end))


def _of_replicates(statistics: Sequence[Statistic], batch: list[Genotypes]) -> list[Scored]:
    whole = ((one.segregating(), (one.start, one.end)) for one in batch)
    return [score_piece(statistics, one.between, span, span) for one, span in whole]


def _rows(
    heading: str,
    pieces: Iterable[tuple[str | int, Scored]],
    statistics: Sequence[Statistic],
    references: Sequence[str],
    options: StatsOptions,
    runtime: Runtime,
) -> Iterator[Rows]:
    bins = {"overall": 1, "by frequency": options.frequency_bins}
    standardisers = {
        row: Standardiser(bins[one.per_snp.standardised])
        for row, one in enumerate(statistics)
        if one.per_snp and one.per_snp.standardised
    }
    frequency_names = ["frequency", *(f"frequency_{name}" for name in references)]
    with scratch_folder() as folder, Spool(folder / "scores") as spool:
        kept, counts = [], np.zeros(len(statistics), np.int64)
        for name, scored in pieces:
            kept.append((name, spool.store(scored)))
            counts += np.isfinite(scored.scores).sum(axis=1)
            for row, standardiser in standardisers.items():
                standardiser.add(scored.scores[row], scored.frequencies[0])
        _warn_of_blanks(statistics, counts.tolist(), standardisers, runtime)
        for name, stored in kept:
            positions, frequencies, scores = stored.load()
            values = dict(zip(frequency_names, frequencies, strict=True))
            for row, one in enumerate(statistics):
                values[one.name] = scores[row]
                if row in standardisers:
                    standardised = standardisers[row].standardised(scores[row], frequencies[0])
                    values[f"{one.name}_std"] = standardised
            names = np.full(len(positions), name, object if isinstance(name, str) else np.int64)
            yield Rows({heading: names, "pos": positions + 1}, values)


def _warn_of_blanks(
    statistics: Sequence[Statistic],
    counts: Sequence[int],
    standardisers: dict[int, Standardiser],
    runtime: Runtime,
) -> None:
    if blank := [one.name for one, count in zip(statistics, counts, strict=True) if not count]:
        runtime.warn(
            "no_scores",
            f"No SNP has a score for {', '.join(blank)}. The samples may be too few, or the "
            "contigs shorter than their haplotypes.",
        )
    sparse = (row for row, one in standardisers.items() if one.share_left_out > _NOTABLE_SHARE)
    if names := [statistics[row].name for row in sparse]:
        runtime.warn(
            "sparse_bins",
            f"Some scores of {', '.join(names)} are not standardised, as their bins hold under "
            f"{LEAST_IN_A_BIN} SNPs. Give more of the genome, or fewer --frequency-bins.",
        )
