"""Reading genotypes, with their side files, for a scan."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from shic.data.genotypes import Samples
from shic.data.intervals import Intervals
from shic.files import evidence as signs
from shic.files.arrays import ArraySource
from shic.files.contig import Contig
from shic.files.dataset import Dataset
from shic.files.decoding import CallRules
from shic.files.gather import Gathered, Gatherer
from shic.files.labels import Pools, chosen_pools
from shic.files.listing import Listed, listed_between
from shic.files.mode import Mode, describe
from shic.files.options import ReadOptions
from shic.files.scratch import scratch_folder
from shic.files.side_files import Annotation, SideFiles
from shic.files.site_filters import (
    REASONS,
    SiteFilter,
    check_dropped,
    dropped_by_reason,
    listed_reasons,
    require_snps,
)
from shic.files.sites import Built, ContigBuilder, Draft
from shic.files.spans import ByContig, Span
from shic.files.spool import Spool
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime

_BATCHES_PER_TASK = 1000


@attrs.frozen(kw_only=True, eq=False)
class Genome:
    contigs: tuple[Contig, ...]
    """Those with records, in the order of the header or else of the file."""
    polarised: bool
    all_sites: bool
    has_mask: bool
    """Whether a mask was given, or the file's own records serve as one."""
    declared_bases: int = 0
    """The lengths of all contigs, with records or not. 0 for a region, or if none is given."""
    mode: str
    counts: dict[str, Any]
    """The `records` read, the SNPs `used`, and the others by the reason they were `dropped`."""
    population: str = ""
    references: tuple[str, ...] = ()
    """These two are the names that were asked for."""
    _scratch: Path
    _list: Callable[[Contig, int, int], Listed] | None = None

    def listed(self, contig: Contig, start: int, end: int) -> Listed:
        """All variants between two bases, if the genome was read with `lists_variants`."""
        assert self._list is not None
        return self._list(contig, start, end)

    def of_individuals(self, names: Sequence[str], *references: Sequence[str]) -> Genome:
        """These samples, in this order, and the SNPs that vary among them. Closes with `self`.

        Further lists are the samples of each reference. By default all of those are kept.
        """
        given = (one.samples.individuals for one in self.contigs[0].populations[1:])
        lists = [names, *(references or ([one.name for one in sample] for sample in given))]
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        with Spool(folder / "contigs") as spool, Spool(folder / "called") as called_spool:
            contigs = tuple(one.compared(lists, spool, called_spool) for one in self.contigs)
        used = sum(contig.snps for contig in contigs)
        dropped = Counter(self.counts["dropped"])
        dropped += Counter({REASONS[SiteFilter.INVARIANT]: self.counts["used"] - used})
        return attrs.evolve(
            self,
            contigs=contigs,
            mode=_mode_of(contigs),
            counts=self.counts | {"used": used, "dropped": dict(dropped.most_common())},
        )

    def with_phase_in(self, keeps: Sequence[bool]) -> Genome:
        """`keeps` is for the population and then each reference. The others lose their phase."""
        contigs = tuple(one.with_phase_in(keeps) for one in self.contigs)
        return attrs.evolve(self, contigs=contigs, mode=_mode_of(contigs))


def _mode_of(contigs: Sequence[Contig]) -> str:
    return describe((contig.name, contig.samples, contig.snps) for contig in contigs)


@contextmanager
def read_genome(
    vcf: object, options: ReadOptions, runtime: Runtime, keep_in: Path | None = None
) -> Iterator[Genome]:
    """Read the genotypes once, into scratch files that last as long as the block.

    `vcf` is a path or an object that any reader accepts, or a list of them. What has been read of
    a large file also stays in `keep_in`, for a later call to go on from.
    """
    if options.population[1:]:
        raise ShicError("Give one --population here. Commas pool several, as in A,B.")
    with read_genomes(vcf, options, runtime, keep_in) as genomes:
        yield next(genomes)


@contextmanager
def read_genomes(
    vcf: object,
    options: ReadOptions,
    runtime: Runtime,
    keep_in: Path | None = None,
    lists_variants: bool = False,
) -> Iterator[Iterator[Genome]]:
    """As `read_genome`, for each of the options' populations in turn, from one reading."""
    with scratch_folder() as folder:
        everyone, pools = _read(vcf, options, runtime, folder, keep_in, lists_variants)
        yield (
            _of_population(everyone, pools, str(name), options)
            for name in options.population or [""]
        )


def _of_population(everyone: Genome, pools: Pools, name: str, options: ReadOptions) -> Genome:
    references = tuple(str(one) for one in options.reference if one != name)
    genome = everyone
    if len(pools) > 1:
        kept = {one.name for one in everyone.contigs[0].samples.individuals}
        lists = (
            [one.name for one in pools[key] if one.name in kept] for key in (name, *references)
        )
        genome = everyone.of_individuals(*lists)
    return attrs.evolve(genome, population=name, references=references)


def _read(
    data: object,
    options: ReadOptions,
    runtime: Runtime,
    folder: Path,
    keep_in: Path | None,
    lists_variants: bool,
) -> tuple[Genome, Pools]:
    region = None if options.region is None else Span.parse(options.region)
    dataset = Dataset(data, runtime, region.chrom if region else "")
    pools = chosen_pools(dataset, options, runtime)
    chosen = {one.name: (one, k) for k, pool in enumerate(pools.values()) for one in pool}
    names = [name for name in dataset.names if name in chosen]
    stated, numbers = zip(*(chosen[name] for name in names), strict=True)
    side_files = SideFiles(options, runtime)
    rules = CallRules(
        min_depth=options.min_depth,
        min_quality=options.min_quality,
        trust_phase_sets=options.phase == "phased",
        wants_ancestral=not (options.folded or side_files.ancestral_paths),
        wants_labels=lists_variants,
    )
    bases = ByContig({region.chrom: Intervals.of(region.start, region.end)}) if region else None
    gatherer = Gatherer(
        bases=bases, max_missing=options.max_missing, scratch=folder, keep_in=keep_in
    )
    contigs = gatherer.gather(dataset.select(names, rules), runtime)
    if region and not contigs:
        dataset.require_contigs([region.chrom])
    counts, evidence = np.zeros(len(SiteFilter), np.int64), signs.Evidence()
    for piece in (piece for contig in contigs.values() for piece in contig.pieces):
        counts += piece.counts
        evidence.update(piece.evidence)
    signs.check_calls(str(dataset), evidence, names, runtime)
    require_snps(str(dataset), counts, options.region)
    mode = Mode(stated, np.array(numbers), contigs, options, runtime)
    annotated = 2 * evidence["with_ancestral"] > counts[SiteFilter.PASS]

    with Spool(folder / "ancestors") as sequences:
        spans = {name: contig.extent for name, contig in contigs.items()}
        # PLINK, which knows no lengths, writes one base past the last record.
        known = (
            name for name in spans if dataset.lengths.get(name, 0) not in (0, spans[name].end + 1)
        )
        side_files.match(spans, {name: dataset.lengths[name] for name in known}, sequences)
    all_sites, bridged_gap = signs.all_sites(evidence, options.records, runtime)
    builder = ContigBuilder(
        polarised=bool(side_files.ancestral_paths or annotated),
        all_sites=all_sites,
        bridged_gap=bridged_gap,
        max_missing=options.max_missing,
        folder=folder,
    )

    def draft(name: str) -> Draft:
        annotation = side_files.annotation(name, region or Span(name))
        layout = mode.layout(name, contigs[name].tally())
        return Draft(contigs[name], layout, _with_own_annotation(annotation, dataset, name))

    groups = _grouped_for_tasks(contigs)
    tasks = enumerate([draft(name) for name in group] for group in groups)
    done = runtime.map(builder.build_all, tasks, "Choosing sites", len(groups), local=True)
    built = list(chain.from_iterable(done))
    own_mask = any(dataset.accessible(name) is not None for name in contigs)
    genome = _genome(str(dataset), folder, built, all_sites, options, runtime)
    _tell(genome, pools, options, runtime)
    declared = 0 if region else sum(dataset.lengths.values())
    has_mask = genome.has_mask or own_mask

    def listed(contig: Contig, start: int, end: int) -> Listed:
        return listed_between(last_draft(contig.name), contig, options.max_missing, start, end)

    last_draft = lru_cache(maxsize=1)(draft)
    return attrs.evolve(genome, has_mask=has_mask, declared_bases=declared, list=listed), pools


def _with_own_annotation(annotation: Annotation, dataset: Dataset, chrom: str) -> Annotation:
    if (accessible := dataset.accessible(chrom)) is not None:
        both = annotation.accessible.intersect(accessible)
        annotation = attrs.evolve(annotation, accessible=both)
    # The distances in a file's list of SNPs are too often made up to be used unasked.
    if annotation.genetic_map is None and isinstance(dataset.members[0].source, ArraySource):
        annotation = attrs.evolve(annotation, genetic_map=dataset.genetic_map(chrom))
    return annotation


def _grouped_for_tasks(contigs: Mapping[str, Gathered]) -> list[list[str]]:
    """The contigs' names, with short ones put together."""
    batches = np.array(
        [sum(len(piece.batches) for piece in contig.pieces) for contig in contigs.values()]
    )
    tasks = (np.cumsum(batches) - batches) // _BATCHES_PER_TASK
    names = np.split(np.array(list(contigs), object), np.flatnonzero(np.diff(tasks)) + 1)
    return [group.tolist() for group in names]


def _genome(
    name: str,
    folder: Path,
    built: list[Built],
    all_sites: bool,
    options: ReadOptions,
    runtime: Runtime,
) -> Genome:
    contigs, by_filter = zip(*built, strict=True)
    counts = np.sum(by_filter, axis=0)
    require_snps(name, counts, options.region)
    check_dropped(counts, runtime)
    return Genome(
        contigs=contigs,
        polarised=contigs[0].polarised,
        all_sites=all_sites,
        has_mask=bool(options.mask) or all_sites,
        mode=_mode_of(contigs),
        counts={
            "records": int(counts.sum()),
            "used": int(counts[SiteFilter.PASS]),
            "dropped": dropped_by_reason(counts),
        },
        scratch=folder,
    )


def _samples_read(genome: Genome, pools: Pools) -> str:
    if len(pools) == 1:
        return f"{len(genome.contigs[0].samples):,} samples as {genome.mode}"
    parts = []
    for label, pool in pools.items():
        names = {one.name for one in pool}
        # Contigs share a few layouts, and there may be very many of them.
        within = {
            layout: Samples(tuple(one for one in layout.individuals if one.name in names))
            for layout in {contig.samples for contig in genome.contigs}
        }
        mode = describe((one.name, within[one.samples], one.snps) for one in genome.contigs)
        size = len(within[genome.contigs[0].samples])
        parts.append(f"{size:,} sample{'' if size == 1 else 's'} of {label} as {mode}")
    return f"{', '.join(parts[:-1])}, and {parts[-1]}"


def _tell(genome: Genome, pools: Pools, options: ReadOptions, runtime: Runtime) -> None:
    counts = genome.counts
    dropped = f" ({listed_reasons(counts['dropped'])})" if counts["dropped"] else ""
    runtime.tell(
        f"Read {_samples_read(genome, pools)}. Using "
        f"{counts['used']:,} SNPs of {counts['records']:,} records{dropped}."
    )
    if genome.all_sites:
        runtime.tell("The file has all sites, so a base without a usable record is inaccessible.")
    if genome.polarised:
        own = "the genotypes' own file (INFO/AA, or ancestral states)"
        source = options.ancestral or " and ".join(map(str, options.outgroup)) or own
        runtime.tell(f"Ancestral alleles are from {source}.")
    elif not options.folded:
        runtime.tell(
            "No ancestral alleles were given, and most SNPs have no INFO/AA, so the spectrum is "
            "folded. REF is never taken as ancestral."
        )
