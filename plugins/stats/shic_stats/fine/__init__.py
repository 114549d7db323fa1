"""Statistics of slices within a subwindow, for the default method."""

from functools import partial

from shic import Statistic
from shic_stats.calls import of_chromosomes, of_individuals
from shic_stats.fine import haplotypes, spectrum
from shic_stats.fine.slices import SLICES, accessible_share, sliced

_STRUCTURE = (*haplotypes.GROUP_VALUES, *haplotypes.DISTANCE_VALUES)
_SPECTRUM = "Ronen et al. (2013) Genetics 195:181"
_DISTANCES = "Kern & Schrider (2018) G3 8:1959"

STATISTICS = (
    Statistic(
        name="fineAccessible",
        description=f"The accessible share of each of {SLICES} slices",
        citation="Schrider & Kern (2016) PLoS Genet 12:e1005928",
        compute=accessible_share,
        values=sliced(["accessible"]),
    ),
    Statistic(
        name="fineFoldedSFS",
        description="SNPs per site in each slice, in bins of minor allele frequency",
        citation=_SPECTRUM,
        compute=spectrum.folded,
        values=sliced(f"minor{k}" for k in range(spectrum.BINS)),
    ),
    Statistic(
        name="fineHighSFS",
        description="As fineFoldedSFS, for the SNPs at which the derived allele is the commoner",
        citation=_SPECTRUM,
        compute=spectrum.mostly_derived,
        values=sliced(f"high{k}" for k in range(spectrum.BINS)),
        needs_ancestral=True,
    ),
    Statistic(
        name="fineHaplotypes",
        description="Haplotype frequencies and pairwise distances in each slice",
        citation=_DISTANCES,
        compute=partial(haplotypes.structure, calls_of=of_chromosomes),
        values=sliced(_STRUCTURE),
        needs_phase=True,
        unphased="fineDiplotypes",
    ),
    Statistic(
        name="fineDiplotypes",
        description="fineHaplotypes from unphased genotypes",
        citation=_DISTANCES,
        compute=partial(haplotypes.structure, calls_of=of_individuals),
        values=sliced(f"diplo_{name}" for name in _STRUCTURE),
    ),
)
