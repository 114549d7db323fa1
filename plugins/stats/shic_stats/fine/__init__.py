"""Statistics of slices within a subwindow, for the default method."""

from functools import partial

from shic import Statistic
from shic_stats.calls import of_chromosomes, of_individuals
from shic_stats.citations import DIPLOSHIC, SFSELECT, SHIC
from shic_stats.fine import haplotypes, spectrum
from shic_stats.fine.slices import SLICES, accessible_share, sliced

_STRUCTURE = (*haplotypes.GROUP_VALUES, *haplotypes.DISTANCE_VALUES)

STATISTICS = (
    Statistic(
        name="fineAccessible",
        description=f"The accessible share of each of {SLICES} slices",
        citation=SHIC,
        compute=accessible_share,
        values=sliced(["accessible"]),
    ),
    Statistic(
        name="fineFoldedSFS",
        description="SNPs per site in each slice, in bins of minor allele frequency",
        citation=SFSELECT,
        compute=spectrum.folded,
        values=sliced(f"minor{k}" for k in range(spectrum.BINS)),
    ),
    Statistic(
        name="fineHighSFS",
        description="As fineFoldedSFS, for the SNPs at which the derived allele is the commoner",
        citation=SFSELECT,
        compute=spectrum.mostly_derived,
        values=sliced(f"high{k}" for k in range(spectrum.BINS)),
        needs_ancestral=True,
    ),
    Statistic(
        name="fineHaplotypes",
        description="Haplotype frequencies and pairwise distances in each slice",
        citation=DIPLOSHIC,
        compute=partial(haplotypes.structure, calls_of=of_chromosomes),
        values=sliced(_STRUCTURE),
        needs_phase=True,
        unphased="fineDiplotypes",
    ),
    Statistic(
        name="fineDiplotypes",
        description="fineHaplotypes from unphased genotypes",
        citation=DIPLOSHIC,
        compute=partial(haplotypes.structure, calls_of=of_individuals),
        values=sliced(f"diplo_{name}" for name in _STRUCTURE),
    ),
)
