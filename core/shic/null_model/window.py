"""A window that suits the species and the assembly, or the reason that none does."""

from __future__ import annotations

import attrs

from shic.data.genotypes import Samples
from shic.null_model.assembly import Assembly
from shic.null_model.sampler import WindowSampler
from shic.utils.errors import ShicError

HUMAN_WINDOW = 1_100_000
_ROUND_SUBWINDOWS = [step * 10**power for power in range(1, 7) for step in (10, 15, 20, 30, 50, 70)]
_PROBE_SNPS, _PROBE_SUBWINDOWS, _FEWEST_PROBES = 2500, 11, 12
_USUAL_RHO, _STRETCHED_RHO, _MOST_RHO = 1000, 2000, 5000
_USUAL_THETA = 2500
_HUMAN_THETAS = 250, 2500
_WANTED_DIFFERENCES, _FEWEST_DIFFERENCES = 8, 2
"""Between two chromosomes in one subwindow."""
_FEWEST_WINDOWS = 3
_LARGE_SHARE = 0.1
_WANTED_SHARE, _WANTED_WITH_WHOLE_FLANKS = 0.8, 0.6


@attrs.frozen(kw_only=True)
class Scale:
    """Per base: 4Nμ, the effective 4Nr, and the pairwise differences that are observed."""

    theta: float
    rho: float
    differences: float

    @classmethod
    def of(cls, size: float, mutation: float, recombination: float, differences: float) -> Scale:
        return cls(theta=4 * size * mutation, rho=4 * size * recombination, differences=differences)

    def seconds(self, window: int, samples: Samples) -> float:
        """The rough CPU time of one replicate and its statistics, from a curve through timings."""
        n, theta, rho = samples.chromosomes, self.theta * window / 1000, self.rho * window / 880
        simulation = 1 + 0.002 * n + 3.5 * rho**1.65 * max(n / 100, 1) ** 0.45
        # Without phase nearly every individual is distinct, and all pairs are compared.
        carriers = 0.008 * n if samples.phased else 0.022 * n + 2.2e-6 * n**2
        return (simulation + 2 + theta * carriers + 0.3 * theta**2) / 1000


def probe_sampler(assembly: Assembly) -> WindowSampler:
    """Windows for a first look, before anything is known but the density of SNPs."""
    window = min(_PROBE_SNPS / assembly.snps_per_base, assembly.bases / _FEWEST_PROBES)
    subwindow = max(int(window / _PROBE_SUBWINDOWS), 1)
    samplers = []
    for halvings in range(4):
        samplers.append(WindowSampler(assembly, max(subwindow >> halvings, 1), _PROBE_SUBWINDOWS))
        if samplers[-1].callable_share(0) >= 0.5:
            break
    best = max(samplers, key=lambda sampler: sampler.callable_share(0))
    if not best.callable_share(0):
        raise ShicError(
            f"The {assembly.snps:,} SNPs lie in pieces too short or too thinly accessible to scan: "
            f"no {best.subwindow:,} bases have {assembly.min_accessible:.0%} accessible. Check "
            "the mask, or lower --min-accessible."
        )
    return best


@attrs.frozen(kw_only=True, eq=False)
class WindowChooser:
    assembly: Assembly
    subwindows: int
    missing_flanks: bool
    prefers_human: bool
    """Take 1.1 Mb unless it cannot work."""
    _samplers: dict[int, WindowSampler] = attrs.field(factory=dict, init=False)

    @property
    def usable_flanks(self) -> float:
        """The share of its flanks that a window needs for a call."""
        return 0.0 if self.missing_flanks else 1.0

    def sampler(self, subwindow: int) -> WindowSampler:
        if subwindow not in self._samplers:
            self._samplers[subwindow] = WindowSampler(self.assembly, subwindow, self.subwindows)
        return self._samplers[subwindow]

    def choose(self, scale: Scale) -> WindowSampler:
        """The largest round window that is quick to simulate and that the assembly can hold."""
        informative = [s for s in _ROUND_SUBWINDOWS if s * scale.differences >= _FEWEST_DIFFERENCES]
        if not informative or informative[0] * self.subwindows * scale.rho > _MOST_RHO:
            raise self.too_sparse()
        ideal = self._ideal(scale, informative[0])
        if large := self._for_large_contigs([s for s in informative if s <= ideal]):
            return self.sampler(large.choose(scale).subwindow)
        longest = self.assembly.bases / _FEWEST_WINDOWS / self.subwindows
        held = [s for s in informative if s <= min(ideal, longest)]
        shares = {}
        for subwindow in reversed(held):
            shares[subwindow] = self._coverage(subwindow)
            if shares[subwindow] >= _WANTED_SHARE:
                break
        rich = {s: shares[s] for s in shares if s * scale.differences >= _WANTED_DIFFERENCES}
        options = rich if max(rich.values(), default=0) >= _WANTED_SHARE / 2 else shares
        if not any(options.values()):
            raise self._too_short(informative[0] * self.subwindows)
        enough = min(_WANTED_SHARE, 0.9 * max(options.values()))
        return self.sampler(max(s for s in options if options[s] >= enough))

    def check(self, window: int, scale: Scale) -> WindowSampler:
        """The user's window, unless it cannot work."""
        sampler = self.sampler(window // self.subwindows)
        differences = sampler.subwindow * scale.differences
        if not sampler.callable_share(self.usable_flanks):
            problem = (
                f"No window of {window:,} bases can be called: the contigs are too short, or less "
                f"than {self.assembly.min_accessible:.0%} of their subwindows is accessible."
            )
        elif differences < _FEWEST_DIFFERENCES / 4:
            problem = (
                f"A window of {window:,} bases is too small: two chromosomes differ at only "
                f"{differences:.2g} sites of each subwindow."
            )
        else:
            return sampler
        raise ShicError(f"{problem} {self.advice(scale)}")

    def advice(self, scale: Scale) -> str:
        try:
            return f"Try --window {self.choose(scale).window}."
        except ShicError as error:
            return str(error)

    def affordable(self, sampler: WindowSampler, scale: Scale) -> WindowSampler:
        """`sampler`, or a smaller one for pilot runs if it is slow to simulate."""
        most = min(_STRETCHED_RHO / max(scale.rho, 1e-30), 4 * _USUAL_THETA / scale.theta)
        if sampler.window <= most:
            return sampler
        smaller = self.sampler(max(int(most / self.subwindows), 1))
        return smaller if smaller.callable_share(0) else sampler

    def _for_large_contigs(self, lengths: list[int]) -> WindowChooser | None:
        """A chooser that ignores small scaffolds, if there are some, and enough else.

        `lengths` are the subwindows that would suit, in rising order.
        """
        assembly = self.assembly
        for window in (self.subwindows * length for length in reversed(lengths)):
            large = [one for one in assembly.contigs if one.end - one.start >= 2 * window]
            snps = sum(one.snps for one in large)
            if snps == assembly.snps:
                break
            enough = _FEWEST_WINDOWS * window * assembly.snps_per_base
            if snps >= max(_LARGE_SHARE * assembly.snps, enough):
                return attrs.evolve(self, assembly=attrs.evolve(assembly, contigs=large))
        return None

    def _ideal(self, scale: Scale, smallest: int) -> float:
        """The subwindow for an unbroken genome."""
        per_rho = 1 / max(scale.rho, 1e-30) / self.subwindows
        human = min(_ROUND_SUBWINDOWS, key=lambda s: abs(s * self.subwindows - HUMAN_WINDOW))
        theta = scale.theta * human * self.subwindows
        if self.prefers_human:
            fits = human <= _MOST_RHO * per_rho and theta <= 4 * _USUAL_THETA
        else:
            fits = human <= _STRETCHED_RHO * per_rho and _HUMAN_THETAS[0] < theta < _HUMAN_THETAS[1]
        if fits and human * scale.differences >= _WANTED_DIFFERENCES:
            return human
        usual = min(_USUAL_RHO * per_rho, _USUAL_THETA / scale.theta / self.subwindows)
        stretched = min(1.4 * _WANTED_DIFFERENCES / scale.differences, _STRETCHED_RHO * per_rho)
        return max(usual, stretched, smallest)

    def _coverage(self, subwindow: int) -> float:
        """How much of the genome gets a call with most of its window to go on.

        It reaches `_WANTED_SHARE` when that is enough.
        """
        sampler = self.sampler(subwindow)
        if not self.missing_flanks:
            return sampler.callable_share(1) * _WANTED_SHARE / _WANTED_WITH_WHOLE_FLANKS
        return min(sampler.callable_share(0) ** 2, sampler.callable_share(0.5) / _WANTED_SHARE)

    def too_sparse(self) -> ShicError:
        return ShicError(
            f"The SNPs are too sparse to scan: one in {1 / self.assembly.snps_per_base:,.0f} "
            "bases, which is too few within the reach of linkage to show a sweep. Give "
            "whole-genome calls that have not been thinned or pruned for LD."
        )

    def _too_short(self, window: int) -> ShicError:
        assembly = self.assembly
        longest = max(one.end - one.start for one in assembly.contigs)
        return ShicError(
            f"The data are too short to scan: {assembly.snps:,} SNPs in {assembly.bases:,.0f} "
            f"accessible bases, and the longest contig spans {longest:,}. At this diversity a "
            f"window needs at least {window:,} unbroken bases, and telling a sweep from the "
            f"background takes {_FEWEST_WINDOWS} such windows or more. Give a longer region, "
            "or the whole genome."
        )
