"""The options of `scan` and `stats`, in a module that is quick to import."""

from pathlib import Path

import attrs

from shic.files import GenotypeInput, ReadOptions
from shic.null_model.options import FitOptions
from shic.plugins.choice import Choice
from shic.utils import limits
from shic.utils.options import included, option


@attrs.frozen(kw_only=True, eq=False)
class ScanOptions:
    vcf: GenotypeInput = option(help="Name the files of genotypes to scan.", argument=True)
    model: Path | None = option(
        None, help="A saved model.shic. Without it, one is trained to fit the data."
    )
    reading: ReadOptions = included(ReadOptions)
    genes: Path | None = option(None, help="GFF, GTF or BED, to rank each candidate's genes.")
    fdr: float = option(0.1, help="The candidates' false discovery rate.", above=0, at_most=1)
    unlisted_share: float = option(
        0.03,
        help="The share of variants in readable sequence that the file lacks, as with a SNP array.",
        above=0,
        at_most=0.999,
    )
    as_given: bool = option(
        False, help="Scan the samples as they are, even with relatives or two populations."
    )
    fitting: FitOptions = included(FitOptions)
    method: Choice | None = option(
        None, help="The method to train: 'default', 'shic' for the paper's, or a plugin's."
    )
    add_statistics: tuple[Choice, ...] = option((), help="Statistics to use beside the method's.")
    classes: tuple[Choice, ...] = option((), help="The classes, if not the method's own.")
    ongoing_share: float | None = option(
        None,
        help="The share of training sweeps that are still under way. [default: a third, or none "
        "with --classes]",
        at_least=0,
        at_most=1,
    )
    simulator: Choice | None = option(None, help="The simulator to train with.")
    ranker: Choice | None = option(None, help="What ranks each candidate's variants.")
    replicates: int | None = option(
        None,
        help="Training replicates for each class. [default: the method's own]",
        at_least=10,
        at_most=limits.MAX_REPLICATES,
    )
    null_replicates: int | None = option(
        None,
        help="Neutral replicates behind the p-values. [default: 1,200 for a region, up to 2,000 "
        "for a genome, and at most 4 × --replicates]",
        at_least=100,
        at_most=limits.MAX_REPLICATES,
    )


@attrs.frozen(kw_only=True, eq=False)
class StatsOptions:
    source: GenotypeInput = option(help="Name an ms file, or files of genotypes.", argument=True)
    statistics: tuple[Choice, ...] = option(
        (),
        help="Names joined by commas. [default: the paper's nine, or with --per-snp the "
        "haplotype scores; and with --reference, those that compare populations]",
    )
    per_snp: bool = option(False, help="Give a row for each SNP, with raw and standardised scores.")
    set: tuple[str, ...] = option(
        (), help="KEY=VALUE, an option for each of the statistics that has it, such as cutoff=0.1."
    )
    frequency_bins: int = option(
        100, help="The bins in which --per-snp standardises.", at_least=1, at_most=10_000
    )
    raw: bool = option(False, help="Give each subwindow's own values, not normalised features.")
    window: int = option(
        1_100_000, help="The whole window, in bases.", at_least=1, at_most=limits.MAX_WINDOW
    )
    length: int | None = option(
        None,
        help="The bases that an ms replicate spans. [default: --window if given, or the file's]",
        at_least=1,
        at_most=limits.MAX_WINDOW,
    )
    subwindows: int = option(
        11, help="An odd number of equal parts.", at_least=1, at_most=limits.MAX_SUBWINDOWS
    )
    min_accessible: float = option(
        0.25, help="The share of a subwindow that must be accessible.", at_least=0, at_most=1
    )
    reading: ReadOptions = included(ReadOptions)
