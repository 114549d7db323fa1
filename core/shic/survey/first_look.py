"""What the data suffer and their spectrum, from a sample of windows."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from shic.base.errors import ShicError
from shic.base.runtime import Runtime, seeded_generator
from shic.data.genotypes import Genotypes
from shic.data.imperfections import Imperfections
from shic.survey.assembly import Assembly
from shic.survey.cutting import cut_templates, missing_share
from shic.survey.dosages import Dosages
from shic.survey.inbreeding import Inbreeding, estimate_inbreeding, warn_of_heterozygotes
from shic.survey.kinship import warn_of_kinship
from shic.survey.outlier import sweep_like_stretch
from shic.survey.sampling import thinned
from shic.survey.spectrum_fit import SpectrumFit, fit_spectrum
from shic.survey.summaries import pairwise_differences
from shic.survey.tiling import Stretch, Tiling, accessible_bases
from shic.survey.window import probe_tiling

_FEWEST_CHROMOSOMES, _FEW_CHROMOSOMES = 8, 20
_FEWEST_SNPS = 100
_MANY_MISPOLARISED = 0.1


@attrs.frozen(kw_only=True, eq=False)
class FirstLook:
    tiling: Tiling
    windows: Sequence[Genotypes]
    set_aside: Stretch | None
    """Left out of the background, and of `windows`."""
    flaws: Imperfections
    """Without what depends on the window."""
    inbreeding: Inbreeding
    spectrum: SpectrumFit
    differences: float
    """Between two chromosomes, per accessible base, as observed."""

    def flaws_of(self, windows: Sequence[Genotypes], tiling: Tiling) -> Imperfections:
        """With templates cut from these windows."""
        return _with_templates(self.flaws, windows, tiling, self.inbreeding)


def take_first_look(
    assembly: Assembly,
    polarised: bool,
    given_inbreeding: float | None,
    histories: int,
    runtime: Runtime,
) -> FirstLook:
    _require_enough(assembly, runtime)
    tiling = probe_tiling(assembly)
    windows = tiling.separate_windows()
    _require_snps(sum(map(len, windows)))
    rng = seeded_generator(runtime.seed, "survey", "first look")
    if set_aside := sweep_like_stretch(tiling, windows, rng):
        windows = tiling.separate_windows(set_aside)
        runtime.tell(
            f"{set_aside.contig.name}:{set_aside.start:,}-{set_aside.end:,} stands out for low "
            "diversity and high LD, so the neutral background is fitted without it."
        )
    inbreeding = _compare_individuals(windows, given_inbreeding, runtime)
    flaws = _evident_flaws(windows, polarised, inbreeding)
    with_templates = _with_templates(flaws, windows, tiling, inbreeding)
    spectrum = fit_spectrum(windows, with_templates, histories, rng)
    flaws = attrs.evolve(
        flaws,
        mispolarised=spectrum.mispolarised,
        min_frequency=spectrum.min_frequency,
        rare_kept=spectrum.rare_kept,
    )
    _tell_of_flaws(flaws, runtime)
    return FirstLook(
        tiling=tiling,
        windows=windows,
        set_aside=set_aside,
        flaws=flaws,
        inbreeding=inbreeding,
        spectrum=spectrum,
        differences=_differences(windows),
    )


def _compare_individuals(
    windows: Sequence[Genotypes], given: float | None, runtime: Runtime
) -> Inbreeding:
    dosages = Dosages.sampled_from(thinned(windows))
    inbreeding = estimate_inbreeding(dosages)
    warn_of_heterozygotes(inbreeding, runtime)
    warn_of_kinship(dosages, inbreeding.simulated, runtime)
    return inbreeding if given is None else Inbreeding(inbreeding.estimate, given)


def _evident_flaws(
    windows: Sequence[Genotypes], polarised: bool, inbreeding: Inbreeding
) -> Imperfections:
    """Those that can be seen without the spectrum."""
    samples = windows[0].samples
    return Imperfections(
        ploidies=tuple(samples.ploidies.tolist()),
        phased=samples.phased,
        pseudo_haploid=any(one.ploidy == 1 and not one.phased for one in samples.individuals),
        polarised=polarised,
        missing_rate=min(round(missing_share(windows), 4), 0.99),
        inbreeding=round(inbreeding.simulated, 3),
    )


def _with_templates(
    flaws: Imperfections, windows: Sequence[Genotypes], tiling: Tiling, inbreeding: Inbreeding
) -> Imperfections:
    templates = cut_templates(
        thinned(windows), tiling.subwindows, tiling.assembly.map_rate, inbreeding.individuals
    )
    return attrs.evolve(flaws, templates=templates, longest_gap=tiling.longest_gap)


def _differences(windows: Sequence[Genotypes]) -> float:
    differences = sum(float(pairwise_differences(one).sum()) for one in windows)
    return differences / accessible_bases(windows)


def _require_enough(assembly: Assembly, runtime: Runtime) -> None:
    samples = assembly.samples
    held = f"{len(samples)} sample(s) with {samples.chromosomes} chromosome(s)"
    if samples.chromosomes < _FEWEST_CHROMOSOMES:
        raise ShicError(
            f"Too few samples to scan: {held}. A sweep shows in how chromosomes of one population "
            f"resemble each other, which takes at least {_FEWEST_CHROMOSOMES}, and better "
            f"{_FEW_CHROMOSOMES} or more. Add samples, or choose a larger population."
        )
    _require_snps(assembly.snps)
    if samples.chromosomes < _FEW_CHROMOSOMES:
        runtime.warn(
            "few_samples", f"With only {held}, expect to find strong, recent sweeps alone."
        )


def _require_snps(snps: int) -> None:
    if snps < _FEWEST_SNPS:
        raise ShicError(
            f"Too few SNPs to scan: {snps:,} vary among the samples in continuous sequence. A scan "
            "needs thousands. Give a longer region or the whole genome, without thinning."
        )


def _tell_of_flaws(flaws: Imperfections, runtime: Runtime) -> None:
    if flaws.inbreeding:
        runtime.tell(f"F_IS is {flaws.inbreeding:.2f}, so the simulations are inbred alike.")
    if flaws.missing_rate:
        runtime.tell(
            f"{flaws.missing_rate:.2%} of calls are missing, and the simulations lose calls in the "
            "same patterns."
        )
    if flaws.min_frequency or flaws.rare_kept:
        floor = f"no minor allele is rarer than {flaws.min_frequency:.2%}"
        scarce = f"too few SNPs have up to {len(flaws.rare_kept)} copies of the minor allele"
        signs = [floor] * bool(flaws.min_frequency) + [scarce] * bool(flaws.rare_kept)
        runtime.warn(
            "filtered_spectrum",
            f"Rare variants seem to have been filtered out: {' and '.join(signs)}. The "
            "simulations are filtered alike, but unfiltered calls would give more power.",
        )
    if flaws.mispolarised > _MANY_MISPOLARISED:
        runtime.warn(
            "mispolarised",
            f"High-frequency derived alleles are as common as if {flaws.mispolarised:.0%} of "
            "ancestral alleles were wrong. That is simulated. Check their source, or give "
            "--folded.",
        )
