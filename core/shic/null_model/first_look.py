"""What the data suffer and their spectrum, from a sample of windows."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from shic.data.genotypes import Genotypes
from shic.null_model.assembly import Assembly
from shic.null_model.cutting import cut_templates, missing_share
from shic.null_model.dosages import Dosages
from shic.null_model.inbreeding import Inbreeding, estimate_inbreeding, warn_of_heterozygotes
from shic.null_model.outlier import sweep_like_stretch
from shic.null_model.sampler import Stretch, WindowSampler, accessible_bases
from shic.null_model.sampling import thinned
from shic.null_model.spectrum_fit import SpectrumFit, fit_spectrum
from shic.null_model.summaries import pairwise_differences
from shic.null_model.window import probe_sampler
from shic.scenarios.imperfections import Imperfections
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime, seeded_generator

FEWEST_CHROMOSOMES, _FEW_CHROMOSOMES = 8, 20
FEWEST_SNPS = 100


@attrs.frozen(kw_only=True, eq=False)
class FirstLook:
    sampler: WindowSampler
    windows: Sequence[Genotypes]
    set_aside: Stretch | None
    """Left out of the background, and of `windows`."""
    imperfections: Imperfections
    """Without what depends on the window."""
    inbreeding: Inbreeding
    spectrum: SpectrumFit
    differences: float
    """Between two chromosomes, per base, as observed."""

    def imperfections_of(
        self, windows: Sequence[Genotypes], sampler: WindowSampler
    ) -> Imperfections:
        """With templates cut from these windows."""
        return _with_templates(self.imperfections, windows, sampler, self.inbreeding)


def take_first_look(
    assembly: Assembly,
    polarised: bool,
    given_inbreeding: float | None,
    histories: int,
    runtime: Runtime,
) -> FirstLook:
    _require_enough(assembly, runtime)
    sampler = probe_sampler(assembly)
    windows = sampler.separate_windows()
    _require_snps(sum(map(len, windows)))
    rng = seeded_generator(0, "first look")  # The user's seed must not choose the window.
    if set_aside := sweep_like_stretch(sampler, windows, rng):
        windows = sampler.separate_windows(set_aside)
        runtime.tell(
            f"{set_aside.contig.name}:{set_aside.start:,}-{set_aside.end:,} stands out for low "
            "diversity and high LD, so the neutral background is fitted without it."
        )
    inbreeding = _inbreeding(windows, given_inbreeding, runtime)
    imperfections = _evident_imperfections(windows, polarised, inbreeding)
    with_templates = _with_templates(imperfections, windows, sampler, inbreeding)
    spectrum = fit_spectrum(windows, with_templates, histories, rng)
    imperfections = attrs.evolve(
        imperfections,
        mispolarised=spectrum.mispolarised,
        min_frequency=spectrum.min_frequency,
        rare_kept=spectrum.rare_kept,
    )
    _tell_of_imperfections(imperfections, runtime)
    return FirstLook(
        sampler=sampler,
        windows=windows,
        set_aside=set_aside,
        imperfections=imperfections,
        inbreeding=inbreeding,
        spectrum=spectrum,
        differences=_differences(windows) * assembly.thinning,
    )


def _inbreeding(windows: Sequence[Genotypes], given: float | None, runtime: Runtime) -> Inbreeding:
    inbreeding = estimate_inbreeding(Dosages.sampled_from(thinned(windows)))
    warn_of_heterozygotes(inbreeding, runtime)
    return inbreeding if given is None else Inbreeding(inbreeding.estimate, given)


def _evident_imperfections(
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
    imperfections: Imperfections,
    windows: Sequence[Genotypes],
    sampler: WindowSampler,
    inbreeding: Inbreeding,
) -> Imperfections:
    templates = cut_templates(
        thinned(windows), sampler.subwindows, sampler.assembly.map_rate, inbreeding.individuals
    )
    rule, assembly = sampler.gap_rule, sampler.assembly
    # Where most records are not SNPs of this sample, a run without SNPs has records all the same.
    is_sparse = sum(one.records for one in assembly.contigs) < 2 * assembly.snps
    return attrs.evolve(
        imperfections,
        templates=templates,
        longest_gap=rule.longest,
        shortest_hole=rule.shortest_hole if is_sparse else None,
    )


def _differences(windows: Sequence[Genotypes]) -> float:
    differences = sum(float(pairwise_differences(one).sum()) for one in windows)
    return differences / accessible_bases(windows)


def _require_enough(assembly: Assembly, runtime: Runtime) -> None:
    samples = assembly.samples
    held = f"{len(samples)} sample(s) with {samples.chromosomes} chromosome(s)"
    if samples.chromosomes < FEWEST_CHROMOSOMES:
        raise ShicError(
            f"Too few samples to scan: {held}. A sweep shows in how chromosomes of one population "
            f"resemble each other, which takes at least {FEWEST_CHROMOSOMES}, and better "
            f"{_FEW_CHROMOSOMES} or more. Add samples, or choose a larger population."
        )
    _require_snps(assembly.snps)
    if samples.chromosomes < _FEW_CHROMOSOMES:
        runtime.warn(
            "few_samples", f"With only {held}, expect to find strong, recent sweeps alone."
        )


def _require_snps(snps: int) -> None:
    if snps < FEWEST_SNPS:
        raise ShicError(
            f"Too few SNPs to scan: {snps:,} vary among the samples in continuous sequence. A scan "
            "needs thousands. Give a longer region or the whole genome, without thinning."
        )


def _tell_of_imperfections(imperfections: Imperfections, runtime: Runtime) -> None:
    if imperfections.inbreeding:
        runtime.tell(
            f"F_IS is {imperfections.inbreeding:.2f}, so the simulations are inbred alike."
        )
    if imperfections.missing_rate:
        runtime.tell(
            f"{imperfections.missing_rate:.2%} of calls are missing, and the simulations lose "
            "calls in the same patterns."
        )
    if imperfections.min_frequency or imperfections.rare_kept:
        floor = f"no minor allele is rarer than {imperfections.min_frequency:.2%}"
        scarce = (
            f"too few SNPs have up to {len(imperfections.rare_kept)} copies of the minor allele"
        )
        signs = [floor] * bool(imperfections.min_frequency) + [scarce] * bool(
            imperfections.rare_kept
        )
        runtime.warn(
            "filtered_spectrum",
            f"Rare variants seem to have been filtered out: {' and '.join(signs)}. The "
            "simulations are filtered alike, but unfiltered calls would give more power.",
        )
