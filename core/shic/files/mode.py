"""Choosing the samples' phase and ploidy from their calls."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from shic.data.genotypes import Sample, Samples
from shic.files.calls import Layout, Tally
from shic.files.options import ReadOptions
from shic.files.spans import contig_key, some_of
from shic.utils.errors import ShicError
from shic.utils.runtime import Runtime

FEW_UNPHASED_CALLS = 0.02
"""Up to this share of heterozygous calls can become missing without biasing diversity much."""
FEW_UNPHASED_SAMPLES = 0.1

_SEX_CHROMOSOMES = ("x", "z")
# A male's X is heterozygous only in its pseudo-autosomal ends, and by error.
_MALE_HETEROZYGOSITY = 0.1
_HETEROZYGOTES_TO_TELL_SEX = 300


class Mode:
    """The phase that the whole file is read with, and the ploidies of each of its contigs."""

    def __init__(
        self, names: Sequence[str], whole: Tally, options: ReadOptions, runtime: Runtime
    ) -> None:
        self._names, self._whole, self._options, self._runtime = names, whole, options, runtime
        self._layouts: dict[bytes, Layout] = {}
        self._ploidy = options.ploidy
        if self._ploidy == "auto" and whole.diploid.any() and not whole.heterozygous.any():
            self._ploidy = "pseudo-haploid"
            runtime.tell(
                "No call is heterozygous, so each sample is read as one chromosome. For inbred "
                "lines, whose calls are true haplotypes, give --ploidy haploid."
            )
        if self._ploidy == "diploid" and not whole.diploid.any():
            raise ShicError(
                "Diploid calls were asked for, and all are haploid. Leave out --ploidy."
            )
        self._kept = np.arange(len(names))
        if self._ploidy in ("auto", "diploid"):
            self._phased = options.phase != "unphased" and self._settle_phase()
        else:
            self._phased = self._ploidy == "haploid"
            self._report_heterozygotes()

    def layout(self, chrom: str, tally: Tally) -> Layout:
        haploid = self._haploids(chrom, tally)[self._kept]
        if haploid.tobytes() not in self._layouts:
            true_haploid = self._ploidy != "pseudo-haploid"
            samples = tuple(
                Sample(self._names[place], 1, true_haploid, self._options.population or "")
                if single
                else Sample(self._names[place], 2, self._phased, self._options.population or "")
                for place, single in zip(self._kept.tolist(), haploid, strict=True)
            )
            self._layouts[haploid.tobytes()] = Layout(
                Samples(samples), self._kept, len(self._names)
            )
        return self._layouts[haploid.tobytes()]

    def _haploids(self, chrom: str, tally: Tally) -> NDArray[np.bool_]:
        if self._ploidy != "auto":
            return np.full(len(self._names), self._ploidy != "diploid")
        uncalled = tally.haploid + tally.diploid == 0
        usually = self._whole.haploid > self._whole.diploid
        usually[self._whole.haploid + self._whole.diploid == 0] = not self._whole.diploid.any()
        haploid = np.where(uncalled, usually, tally.haploid > tally.diploid)
        if contig_key(chrom) in _SEX_CHROMOSOMES and not haploid.any():
            return self._homozygous_sex(chrom, tally)
        return haploid

    def _homozygous_sex(self, chrom: str, tally: Tally) -> NDArray[np.bool_]:
        """Many callers write the one X of a male as two."""
        rates = tally.heterozygous / np.maximum(tally.diploid, 1)
        calls_elsewhere = self._whole.diploid - tally.diploid
        elsewhere = (self._whole.heterozygous - tally.heterozygous) / np.maximum(calls_elsewhere, 1)
        # A sample is measured against its own autosomes if there are any, since it may be inbred.
        usual = np.where(calls_elsewhere > 0, elsewhere, np.quantile(rates, 0.95))
        expected = usual * tally.diploid
        single = (expected >= _HETEROZYGOTES_TO_TELL_SEX) & (rates < _MALE_HETEROZYGOSITY * usual)
        if single.any():
            self._runtime.tell(
                f"On {chrom}, {single.sum():,} samples are written as diploid but are hardly ever "
                "heterozygous. They are read as haploid; --ploidy diploid prevents that."
            )
        return single

    def _settle_phase(self) -> bool:
        """Whether the file is phased, leaving out the few samples that are not."""
        heterozygous, unphased = self._whole.heterozygous, self._whole.unphased
        if not unphased.any():
            return True
        outliers = 2 * unphased > heterozygous
        calls = int(unphased[~outliers].sum())
        share = calls / max(int(heterozygous[~outliers].sum()), 1)
        overall = f"{unphased.sum() / heterozygous.sum():.1%} of heterozygous calls are unphased"
        if self._options.phase == "auto":
            if outliers.mean() > FEW_UNPHASED_SAMPLES or share > FEW_UNPHASED_CALLS:
                if unphased.sum() < heterozygous.sum():
                    self._runtime.tell(f"{overall}, so the phase of the others is not used.")
                return False
        elif outliers.mean() > 0.5:
            raise ShicError(f"Phased data are needed, but {overall}. Phase them, or work unphased.")
        if outliers.any():
            self._kept = np.flatnonzero(~outliers)
            names = some_of(self._names[place] for place in np.flatnonzero(outliers).tolist())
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
        count = self._whole.heterozygous.sum()
        if count:
            self._runtime.warn(
                "heterozygous_haploids",
                f"Samples are read as {self._ploidy}, but {count:,} calls are heterozygous. A "
                "phased one gives its first allele, and an unphased one is missing.",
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
