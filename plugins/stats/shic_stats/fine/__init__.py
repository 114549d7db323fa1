"""Statistics of slices within a subwindow, for the default method."""

from functools import partial

from shic import Statistic
from shic_stats.calls import of_chromosomes, of_individuals
from shic_stats.citations import DIPLOSHIC, SFSELECT, SHIC
from shic_stats.fine import contrast, haplotypes, sharing, spectrum
from shic_stats.fine.slices import SLICES, accessible_share, recombination_rate, sliced

_STRUCTURE = (*haplotypes.GROUP_VALUES, *haplotypes.DISTANCE_VALUES)
_HUDSON = "Hudson, Slatkin & Maddison (1992) Genetics 132:583"

STATISTICS = (
    Statistic(
        name="fineAccessible",
        description=f"The accessible share of each of {SLICES} slices",
        citation=SHIC,
        compute=accessible_share,
        values=sliced(["accessible"]),
        slices=SLICES,
        is_covariate=True,
    ),
    Statistic(
        name="fineRecombination",
        description="The map's rate in each slice, in cM/Mb",
        citation=SHIC,
        compute=recombination_rate,
        values=sliced(["recombination"]),
        slices=SLICES,
        needs_map=True,
        is_covariate=True,
    ),
    Statistic(
        name="fineFoldedSFS",
        description="SNPs per site in each slice, in bins of minor allele frequency",
        citation=SFSELECT,
        compute=spectrum.folded,
        values=sliced(f"minor{k}" for k in range(spectrum.BINS)),
        slices=SLICES,
    ),
    Statistic(
        name="fineHighSFS",
        description="As fineFoldedSFS, for the SNPs at which the derived allele is the commoner",
        citation=SFSELECT,
        compute=spectrum.mostly_derived,
        values=sliced(f"high{k}" for k in range(spectrum.BINS)),
        slices=SLICES,
        needs_ancestral=True,
    ),
    Statistic(
        name="fineHaplotypes",
        description="Haplotype frequencies and pairwise distances in each slice",
        citation=DIPLOSHIC,
        compute=partial(haplotypes.structure, calls_of=of_chromosomes),
        values=sliced(_STRUCTURE),
        slices=SLICES,
        needs_phase=True,
        unphased="fineDiplotypes",
    ),
    Statistic(
        name="fineDiplotypes",
        description="fineHaplotypes from unphased genotypes",
        citation=DIPLOSHIC,
        compute=partial(haplotypes.structure, calls_of=of_individuals),
        values=sliced(f"diplo_{name}" for name in _STRUCTURE),
        slices=SLICES,
    ),
    Statistic(
        name="longHaplotypes",
        description="How close the closest pairs of haplotypes are, over 3 and 5 subwindows",
        citation=DIPLOSHIC,
        compute=partial(sharing.closest_pairs, calls_of=of_chromosomes),
        values=sharing.VALUES,
        needs_flanks=True,
        needs_phase=True,
        unphased="longDiplotypes",
    ),
    Statistic(
        name="longDiplotypes",
        description="longHaplotypes from the SNPs at which two genotypes share no allele",
        citation=DIPLOSHIC,
        compute=partial(sharing.closest_pairs, calls_of=of_individuals),
        values=tuple(f"diplo_{name}" for name in sharing.VALUES),
        needs_flanks=True,
    ),
    Statistic(
        name="fineContrast",
        description="The reference's diversity, and differences in frequency, in each slice",
        citation=_HUDSON,
        compute=contrast.contrast,
        values=sliced(contrast.VALUES),
        slices=SLICES,
        references=1,
    ),
    Statistic(
        name="fineDerivedContrast",
        description="Derived alleles that are commoner in the focal population, in each slice",
        citation=_HUDSON,
        compute=contrast.derived_contrast,
        values=sliced(contrast.DERIVED_VALUES),
        slices=SLICES,
        needs_ancestral=True,
        references=1,
    ),
    Statistic(
        name="longReference",
        description="longDiplotypes in the reference",
        citation=DIPLOSHIC,
        compute=contrast.reference_sharing,
        values=tuple(f"reference_{name}" for name in sharing.VALUES),
        needs_flanks=True,
        references=1,
    ),
)
