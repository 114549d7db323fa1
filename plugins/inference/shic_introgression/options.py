"""The options of the three commands. This module loads with every `shic` command: keep it light."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

import attrs

from shic import Demography, included, option
from shic.files import GenotypeInput
from shic_introgression.formulas import SiteFilter

DATA = Path(__file__).parent / "data"
_MOST_REPLICATES = 1_000_000

FormulaName = Literal["default", "published"]
AncientCalls = Literal["diploid", "pseudo-haploid"]


class Graph(Demography):
    """A Demes file, or one of the paper's graphs A to D."""

    joins_by_commas = True

    @classmethod
    def from_setting(cls, value: Any, folder: Path = Path()) -> Graph:
        if isinstance(value, str) and value.upper() in ("A", "B", "C", "D"):
            value = DATA / f"{value.upper()}.yaml"
        found = value if isinstance(value, Demography) else Demography.from_setting(value, folder)
        return cls(**attrs.asdict(found, recurse=False))

    def as_setting(self) -> Any:
        """A repeat of the run must report the same years."""
        noted = {"metadata": {"years_per_generation": self.generation_time}}
        return super().as_setting() | (noted if self.generation_time else {})


@attrs.frozen(kw_only=True)
class AnalysisOptions:
    """How regions are tested, once they have been read."""

    replicates: int = option(
        500,
        help="Simulations of each hypothesis, for the tests, estimates and intervals. 0 gives the "
        "best fit, untested.",
        at_least=0,
        at_most=_MOST_REPLICATES,
    )
    alpha: float = option(0.05, help="The level of both tests.", above=0, at_most=0.5)
    level: float = option(0.9, help="The intervals' coverage.", at_least=0.5, at_most=0.99)
    neighbours: int = option(
        200,
        help="The test of a delay uses this many replicates, the nearest in final frequency.",
        at_least=20,
    )
    repartitions: int = option(
        40, help="Redraws of uncertain genotypes at the site.", at_least=0, at_most=10_000
    )


@attrs.frozen(kw_only=True)
class TimingOptions:
    input: GenotypeInput = option(help="Files of genotypes, or a folder of counts.", argument=True)
    demography: Graph = option(help="A Demes file, or the paper's graph A, B, C or D.")
    samples: Path = option(
        help="A table of individual, population and age in generations. For a folder of counts, "
        "one row a population will do."
    )
    site: str | None = option(
        None, help="The selected site, as POS or CHROM:POS of the VCF. [default: the best found]"
    )
    region: str | None = option(None, help="Search CHROM:START-END for the selected site.")
    regions: Path | None = option(
        None, help="A BED file of regions to search, or table-s2 for the paper's, on hg19."
    )
    map: Path | None = option(None, help="A genetic map. [default: that of a .snp or .bim file]")
    recombination_rate: float | None = option(
        None, help="Crossovers per base per generation, in place of a map.", above=0, at_most=1e-3
    )
    neutral_regions: Path | None = option(
        None, help="A BED file of neutral regions, for the neutral coancestry."
    )
    neutral_input: GenotypeInput | None = option(
        None, help="The genotypes of the neutral regions, if they are not in INPUT."
    )
    neutral_f: Path | None = option(None, help="A ready neutral_F.tsv, such as an earlier run's.")
    transversions: bool = option(False, help="Use transversions only, to avoid DNA damage.")
    formulas: FormulaName = option(
        "default", help="'published' is the authors' program, with its slips and its grid."
    )
    site_filter: SiteFilter | None = option(
        None, help="Which sites count. [default: that of neutral_F.tsv, or of the formulas]"
    )
    analysis: AnalysisOptions = included(AnalysisOptions)
    candidates: int = option(
        8, help="The most sites to try in a region.", at_least=1, at_most=10_000
    )
    min_frequency: float = option(
        0.05,
        help="A candidate allele is this common in some admixed population. If regions were "
        "picked for a high frequency, give that threshold, and the test allows for it.",
        at_least=0.05,
        at_most=0.9,
    )
    compare: tuple[Graph, ...] = option((), help="Other graphs to fit at the best site.")
    generation_time: float | None = option(
        None, help="Years a generation. [default: the Demes file's, or else 29]", above=0
    )
    s_grid: tuple[str, ...] = option((), help="Values of s. [default: from the graph]")
    t_b_grid: tuple[str, ...] = option((), help="Values of t_b. [default: from the graph]")
    flank: float | None = option(
        None, help="Centimorgans used on each side. [default: from the graph]", above=0, at_most=50
    )
    bins: int | None = option(
        None, help="Distance bins, which widen outwards. [default: 12]", at_least=4, at_most=10_000
    )


@attrs.frozen(kw_only=True)
class ExampleOptions:
    s: float = option(0.02, help="The heterozygote's advantage.", at_least=0, at_most=0.5)
    t_b: int = option(
        1200, help="Generations from the pulse to the onset.", at_least=0, at_most=2000
    )
    final_frequency: float = option(
        0.7, help="The frequency that the sweep aims at.", at_least=0.1, at_most=0.99
    )
    individuals: int = option(30, help="The most individuals a population.", at_least=2)
    ancient: AncientCalls = option("diploid", help="How ancient humans are called.")


@attrs.frozen(kw_only=True)
class ValidationOptions:
    scale: float = option(
        0.1, help="The share of the paper's 12,100 replicates to run.", at_least=0, at_most=10
    )
    replicates: int = option(
        1000,
        help="Simulations to calibrate each test and the interval, and as many to try them on.",
        at_least=20,
        at_most=_MOST_REPLICATES,
    )
    formulas: tuple[FormulaName, ...] = option(
        ("default", "published"), help="The sets of formulas to run on the same replicates."
    )
    ancient: AncientCalls = option(
        "diploid",
        help="'pseudo-haploid' also thins sites to the 1240k panel's density, and drops 35% of "
        "ancient calls.",
    )
    search: int = option(
        0,
        help="Search this many bases for the site. 0 takes it as known.",
        at_least=0,
        at_most=10**6,
    )
