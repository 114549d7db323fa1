"""A scan needs one phase for all samples of a population."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Sample, Samples
from shic.files.calls import Layout, Tally
from shic.files.options import ReadOptions
from shic.files.ploidy import FEW_UNPHASED_CALLS, ContigCalls, Ploidies
from shic.files.spans import some_of
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime

FEW_UNPHASED_SAMPLES = 0.1


class Mode:
    """The phase that each population is read with, and the ploidies of each of its contigs."""

    def __init__(
        self,
        stated: Sequence[Sample],
        pools: NDArray[np.int64],
        contigs: Mapping[str, ContigCalls],
        options: ReadOptions,
        runtime: Runtime,
    ) -> None:
        """`pools` numbers each sample's population."""
        self._options, self._runtime, self._pools = options, runtime, pools
        self._layouts: dict[bytes, Layout] = {}
        if options.ploidy != "auto":
            ploidy = 2 if options.ploidy == "diploid" else 1
            phased = options.ploidy != "pseudo-haploid"
            stated = [attrs.evolve(one, ploidy=ploidy, phased=phased) for one in stated]
        self._ploidies = ploidies = Ploidies(stated, contigs, runtime)
        if options.ploidy == "diploid" and not ploidies.whole.diploid.any():
            raise ShicError(
                "Diploid calls were asked for, and all are haploid. Leave out --ploidy."
            )
        self._is_kept, self._phased = np.ones(len(stated), bool), np.zeros(len(stated), bool)
        if options.ploidy not in ("auto", "diploid"):
            ploidies.pseudo_haploid[:] = options.ploidy == "pseudo-haploid"
            self._report_heterozygotes()
        elif options.phase != "unphased":
            for members in np.unique(pools)[:, None] == pools:
                if not ploidies.pseudo_haploid[members].any():
                    self._phased[members] = self._settle_phase(members)

    def layout(self, chrom: str, tally: Tally) -> Layout:
        haploid = self._ploidies.haploid_on(chrom, tally)
        if haploid.tobytes() not in self._layouts:
            everyone = self._ploidies.samples(haploid, self._phased)
            kept = np.flatnonzero(self._is_kept)
            samples = Samples(tuple(everyone[place] for place in kept.tolist()))
            self._layouts[haploid.tobytes()] = Layout(
                samples, kept, len(everyone), self._pools[kept]
            )
        return self._layouts[haploid.tobytes()]

    def _settle_phase(self, members: NDArray[np.bool_]) -> bool:
        """Whether these samples are phased, leaving out the few that are not."""
        heterozygous = self._ploidies.whole.heterozygous * members
        unphased = self._ploidies.unphased * members
        if not unphased.any():
            return True
        outliers = 2 * unphased > heterozygous
        # A sample with no heterozygous call says nothing about phase.
        outlier_share = outliers.sum() / np.count_nonzero(heterozygous)
        calls = int(unphased[~outliers].sum())
        share = calls / max(int(heterozygous[~outliers].sum()), 1)
        overall = f"{unphased.sum() / heterozygous.sum():.1%} of heterozygous calls are unphased"
        if self._options.phase == "auto":
            if outlier_share > FEW_UNPHASED_SAMPLES or share > FEW_UNPHASED_CALLS:
                if unphased.sum() < heterozygous.sum():
                    self._runtime.tell(f"{overall}, so the phase of the others is not used.")
                return False
        elif outlier_share > 0.5:
            raise ShicError(f"Phased data are needed, but {overall}. Phase them, or work unphased.")
        if outliers.any():
            self._is_kept &= ~outliers
            names = self._ploidies.some_names(outliers)
            self._runtime.warn(
                "unphased_samples",
                f"{outliers.sum():,} unphased samples are left out ({names}). To keep them, give "
                "--phase unphased.",
            )
        if calls:
            self._runtime.warn(
                "unphased_calls",
                f"{calls:,} unphased heterozygous calls ({share:.2%}) are treated as missing.",
            )
        return True

    def _report_heterozygotes(self) -> None:
        count = self._ploidies.whole.heterozygous.sum()
        if count:
            self._runtime.warn(
                "heterozygous_haploids",
                f"Samples are read as {self._options.ploidy}, but {count:,} calls are "
                "heterozygous. A phased one gives its first allele, and an unphased one is "
                "missing.",
            )


def describe(contigs: Iterable[tuple[str, Samples, int]]) -> str:
    """Words for the samples of most SNPs, then the exceptions. Takes names, samples and SNPs."""
    snps: Counter[str] = Counter()
    names: dict[str, list[str]] = {}
    for name, samples, count in contigs:
        words = _words(samples)
        snps[words] += count
        names.setdefault(words, []).append(name)
    usual, *others = (words for words, _ in snps.most_common())
    return "; ".join([usual, *(f"{words} on {some_of(names[words])}" for words in others)])


def _words(samples: Samples) -> str:
    if samples.chromosomes == len(samples):
        return "haploid" if samples.individuals[0].phased else "pseudo-haploid"
    ploidy = "diploid" if samples.chromosomes == 2 * len(samples) else "haploid and diploid"
    return f"{'phased' if samples.phased else 'unphased'} {ploidy}"
