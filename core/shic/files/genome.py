"""Reading a VCF, with its side files, for a scan."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from shic.files.calls import Tally
from shic.files.contig import Contig
from shic.files.fates import (
    REASONS,
    Fate,
    check_dropped,
    dropped_by_reason,
    listed_reasons,
    require_snps,
)
from shic.files.gather import Gatherer, Piece, extent
from shic.files.mode import Mode, describe
from shic.files.options import ReadOptions
from shic.files.records import Decoder
from shic.files.side_files import SideFiles
from shic.files.sites import Built, ContigBuilder, Draft
from shic.files.spans import Span
from shic.files.spool import Spool
from shic.files.streams import expecting_text
from shic.files.tables.panels import choose_samples
from shic.files.vcf import VcfFile
from shic.utils.runtime import Runtime

_BATCHES_PER_TASK = 1000


@attrs.frozen(kw_only=True, eq=False)
class Genome:
    contigs: tuple[Contig, ...]
    """Those with records, in file order."""
    polarised: bool
    all_sites: bool
    has_mask: bool
    """Whether a mask was given, or the file's own records serve as one."""
    mode: str
    counts: dict[str, Any]
    """The `records` read, the SNPs `used`, and the others by the reason they were `dropped`."""
    _scratch: Path

    def of_individuals(self, names: Sequence[str]) -> Genome:
        """These samples, in this order, and the SNPs that vary among them. Closes with `self`."""
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        with Spool(folder / "contigs") as spool, Spool(folder / "called") as called_spool:
            contigs = tuple(one.of_individuals(names, spool, called_spool) for one in self.contigs)
        used = sum(contig.snps for contig in contigs)
        dropped = Counter(self.counts["dropped"])
        dropped += Counter({REASONS[Fate.INVARIANT]: self.counts["used"] - used})
        return attrs.evolve(
            self,
            contigs=contigs,
            mode=describe((contig.name, contig.samples, contig.snps) for contig in contigs),
            counts=self.counts | {"used": used, "dropped": dict(dropped.most_common())},
        )


@contextmanager
def read_genome(
    vcf: Path, options: ReadOptions, runtime: Runtime, keep_in: Path | None = None
) -> Iterator[Genome]:
    """Read the file once, into scratch files that last as long as the block.

    What has been read of a large file also stays in `keep_in`, for a later call to go on from.
    """
    file = VcfFile.inspect(Path(vcf))
    chosen = file.samples
    if options.samples is not None:
        chosen = choose_samples(options.samples, options.population, file.samples, runtime)
    with tempfile.TemporaryDirectory(prefix="shic-") as scratch:
        with expecting_text(file.path):
            genome = _read(file.choose(chosen), options, runtime, Path(scratch), keep_in)
        yield genome


def _read(
    vcf: VcfFile, options: ReadOptions, runtime: Runtime, folder: Path, keep_in: Path | None
) -> Genome:
    side_files = SideFiles(options, runtime)
    region = None if options.region is None else Span.parse(options.region)
    gatherer = Gatherer(
        vcf=vcf,
        decoder=Decoder.of(vcf, options.min_depth, options.min_quality, options.phase == "phased"),
        region=region,
        max_missing=options.max_missing,
        wants_ancestral=not (options.folded or side_files.ancestral_paths),
        folder=folder,
    )
    pieces = (gatherer.kept_in(keep_in) if keep_in and vcf.is_large else gatherer).gather(runtime)
    every_piece = [piece for group in pieces.values() for piece in group]
    counts = sum((piece.fates for piece in every_piece), np.zeros(len(Fate), np.int64))
    require_snps(vcf.path, counts, options.region)
    evidence = sum((piece.evidence for piece in every_piece), Counter[str]())
    mode = Mode(vcf.samples, _tally(vcf, every_piece), options, runtime)
    annotated = 2 * evidence["with_ancestral"] > counts[Fate.SNP]

    with Spool(folder / "ancestors") as sequences:
        spans = {name: extent(group) for name, group in pieces.items()}
        side_files.match(spans, vcf.lengths, sequences)
    builder = ContigBuilder(
        polarised=bool(side_files.ancestral_paths or annotated),
        all_sites=_is_all_sites(evidence, options),
        max_missing=options.max_missing,
        folder=folder,
    )

    def draft(name: str) -> Draft:
        layout = mode.layout(name, _tally(vcf, pieces[name]))
        return Draft(pieces[name], layout, side_files.annotation(name, region or Span(name)))

    spent = list(folder.iterdir())
    groups = _grouped_for_tasks(pieces)
    tasks = enumerate([draft(name) for name in names] for names in groups)
    done = runtime.map(builder.build_all, tasks, "Choosing sites", len(groups), local=True)
    built = list(chain.from_iterable(done))
    for path in spent:
        path.unlink()
    return _genome(vcf.path, folder, built, builder.all_sites, options, runtime)


def _grouped_for_tasks(pieces: Mapping[str, list[Piece]]) -> list[list[str]]:
    """The contigs' names, with short ones put together."""
    batches = np.array([sum(len(piece.batches) for piece in group) for group in pieces.values()])
    tasks = (np.cumsum(batches) - batches) // _BATCHES_PER_TASK
    names = np.split(np.array(list(pieces), object), np.flatnonzero(np.diff(tasks)) + 1)
    return [group.tolist() for group in names]


def _genome(
    path: Path,
    folder: Path,
    built: list[Built],
    all_sites: bool,
    options: ReadOptions,
    runtime: Runtime,
) -> Genome:
    contigs, fates = zip(*built, strict=True)
    counts = np.sum(fates, axis=0)
    require_snps(path, counts, options.region)
    check_dropped(counts, runtime)
    genome = Genome(
        contigs=contigs,
        polarised=contigs[0].polarised,
        all_sites=all_sites,
        has_mask=bool(options.mask) or all_sites,
        mode=describe((contig.name, contig.samples, contig.snps) for contig in contigs),
        counts={
            "records": int(counts.sum()),
            "used": int(counts[Fate.SNP]),
            "dropped": dropped_by_reason(counts),
        },
        scratch=folder,
    )
    _tell(genome, options, runtime)
    return genome


def _tally(vcf: VcfFile, pieces: Iterable[Piece]) -> Tally:
    return sum((piece.tally.load() for piece in pieces), Tally.empty(len(vcf.samples)))


def _is_all_sites(evidence: Counter[str], options: ReadOptions) -> bool:
    """Whether records adjoin. A panel of SNPs, too, may have many records without an ALT."""
    if options.records != "auto":
        return options.records == "all-sites"
    adjoining, no_alt = (
        evidence[key] / evidence["recorded"] for key in ("adjoining", "reference_only")
    )
    return bool(
        (no_alt > 0.5 and adjoining > 0.4) or (adjoining > 0.95 and evidence["recorded"] > 1000)
    )


def _tell(genome: Genome, options: ReadOptions, runtime: Runtime) -> None:
    counts = genome.counts
    dropped = f" ({listed_reasons(counts['dropped'])})" if counts["dropped"] else ""
    runtime.tell(
        f"Read {len(genome.contigs[0].samples):,} samples as {genome.mode}. Using "
        f"{counts['used']:,} SNPs of {counts['records']:,} records{dropped}."
    )
    if genome.all_sites:
        runtime.tell("The file has all sites, so a base without a usable record is inaccessible.")
    if genome.polarised:
        source = options.ancestral or " and ".join(map(str, options.outgroup)) or "INFO/AA"
        runtime.tell(f"Ancestral alleles are from {source}.")
    elif not options.folded:
        runtime.tell(
            "No ancestral alleles were given, and most SNPs have no INFO/AA, so the spectrum is "
            "folded. REF is never taken as ancestral."
        )
