"""The options for reading genotypes."""

from pathlib import Path
from typing import Literal, NewType

import attrs

from shic.files.spans import Span
from shic.utils.errors import ShicError
from shic.utils.options import option, parse_options

Pool = NewType("Pool", str)
"""A population's name, or several that commas join into one sample."""


@attrs.frozen(kw_only=True)
class ReadOptions:
    samples: Path | None = option(
        None, help="A list of the samples to use, or a panel of samples and their populations."
    )
    population: tuple[Pool, ...] = option(
        (), help="A population of the panel or the file. Join several by commas to pool them."
    )
    reference: tuple[Pool, ...] = option(
        (), help="A population to compare it with. Repeat the option for several."
    )
    mask: tuple[Path, ...] = option(
        (), help="The accessible bases, as BED or FASTA. A base must pass every mask given."
    )
    exclude: Path | None = option(None, help="A BED file of bases to leave out.")
    ancestral: Path | None = option(
        None, help="A FASTA of ancestral bases. [default: INFO/AA, if most SNPs have it]"
    )
    outgroup: tuple[Path, ...] = option(
        (), help="One or two outgroup FASTAs in the VCF's coordinates, to infer ancestral bases."
    )
    folded: bool = option(False, help="Ignore ancestral alleles, and drop no site for lack of one.")
    map: Path | None = option(
        None, help="A genetic map, in HapMap or PLINK format, or stdpopsim's SPECIES/MAP."
    )
    region: str | None = option(
        None, help="Read only CHROM or CHROM:START-END (1-based and inclusive)."
    )
    min_depth: int | None = option(
        None,
        help="A call with fewer reads is missing. [default: 1, or 0 in an imputed file]",
        at_least=0,
    )
    min_quality: float = option(0.0, help="A call with a lower GQ is missing.", at_least=0)
    max_missing: float = option(
        0.5, help="Drop a site with a greater share of its calls missing.", at_least=0, at_most=1
    )
    phase: Literal["auto", "phased", "unphased"] = option(
        "auto", help="Whether to use haplotypes. An unphased call is never read as phased."
    )
    ploidy: Literal["auto", "diploid", "haploid", "pseudo-haploid"] = option(
        "auto", help="Use haploid for inbred lines, and pseudo-haploid for one random read a site."
    )
    records: Literal["auto", "variants", "all-sites"] = option(
        "auto", help="In an all-sites file, a base without a usable record is inaccessible."
    )

    def __attrs_post_init__(self) -> None:
        for key in ("population", "reference"):
            pools = parse_options(getattr(self, key) or (), tuple[Pool, ...])
            object.__setattr__(self, key, tuple(dict.fromkeys(pools)))
        if self.reference and not self.population:
            raise ShicError("--reference needs --population, which names the focal samples.")
        if self.ancestral is not None and self.outgroup:
            raise ShicError("Give either --ancestral or --outgroup, not both.")
        if len(self.outgroup) > 2:
            raise ShicError(f"{len(self.outgroup)} outgroups were given. Give one or two.")
        if self.region is not None:
            Span.parse(self.region)
