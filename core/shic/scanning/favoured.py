"""The probability that each variant is the favoured one, and the position that follows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.features.hypotheses import FLANK, Hypotheses, is_same_in_all
from shic.features.tiling import TiledContig
from shic.files import Listed
from shic.training.calibration import Floats
from shic.training.model import Model

CREDIBLE, LEAST_LISTED = 0.9, 200
USUALLY_LEFT_OUT = 0.03
"""Of the variants in readable sequence, the share that a file lacks or that fails its filters."""
_WEIGHT_OF_USUAL = 20
_LEVELS = 0.05, 0.5, 0.95
_FIXED_ODDS = {"derived": 1.0, "ancestral": 0.02, "alternative": 0.5, "reference": 0.1}
_LEAST_FIXED_PER_SNP = 0.02
"""A file with fewer fixed variants than this cannot be relied on to list them."""


@attrs.frozen(kw_only=True, eq=False, slots=False)
class Favoured:
    """Of one candidate: its credible set and its likeliest other variants, best first."""

    listed: Listed
    allele: NDArray[np.int64]
    """The column of `listed.alleles` that was favoured, if the variant was."""
    shares: Floats
    """The probabilities, given that the favoured variant is in the file."""
    credible: NDArray[np.bool_]
    places: NDArray[np.int64]
    """Of all variants and stretches."""
    odds: Floats
    """For each place, three columns: listed, unlisted though readable, and never listed."""
    left_out: float = USUALLY_LEFT_OUT

    @cached_property
    def masses(self) -> Floats:
        """The probability of each place, in the columns of `odds`."""
        masses = self.odds * (1 - self.left_out, self.left_out, 1)
        return np.asarray(masses / masses.sum())

    @property
    def not_in_file(self) -> float:
        return float(self.masses[:, 1:].sum())

    @property
    def probabilities(self) -> Floats:
        return self.shares * (1 - self.not_in_file)

    @property
    def frequencies(self) -> Floats:
        """Of the favoured alleles."""
        return np.abs(1 - self.allele - self.listed.genotypes.frequencies())

    @property
    def position(self) -> NDArray[np.int64]:
        """Low, estimate and high."""
        weights = self.masses.sum(axis=1)
        found = np.quantile(self.places, _LEVELS, weights=weights, method="inverted_cdf")
        return found.astype(np.int64)


def hypotheses_of(listed: Listed, tiled: TiledContig, model: Model) -> Hypotheses:
    variants, subwindow = listed.genotypes, model.features.subwindow_length
    snps = tiled.genotypes(variants.start - FLANK * subwindow, variants.end + FLANK * subwindow)
    contig, density = tiled.contig, model.assumptions.snps_per_base
    assert variants.accessible is not None
    return Hypotheses.of(
        variants,
        listed.ancestral,
        snps,
        variants.accessible.intersect(tiled.recorded),
        subwindow,
        density or contig.snps / (contig.end - contig.start),
    )


def favoured_of(listed: Listed, hypotheses: Hypotheses, odds: Floats) -> Favoured:
    """`odds` are those of the hypotheses, whatever the file lacks."""
    locus, is_variant = hypotheses.locus, hypotheses.locus.is_variant
    by_allele = np.zeros((len(listed), 2))
    columns = hypotheses.is_set_allele.astype(np.int64)
    by_allele[hypotheses.variant[is_variant], columns[is_variant]] = odds[is_variant]
    of_fixed, unlisted_fixed = _shared_among_fixed(listed, hypotheses, odds[locus.is_fixed_here])
    by_allele += of_fixed
    of_variants, unlisted = by_allele.sum(axis=1), odds[locus.is_unlisted_here]
    order = np.argsort(-of_variants, kind="stable")[: np.count_nonzero(of_variants)]
    shares = of_variants[order] / of_variants.sum() if len(order) else np.empty(0)
    # Variants that tie with the last one needed are no less credible.
    credible = shares >= shares[np.cumsum(shares) - shares < CREDIBLE].min(initial=1) * (1 - 1e-6)
    kept = order[: max(int(credible.sum()), LEAST_LISTED)]
    readable = hypotheses.readable
    of_stretches = 0 * unlisted, unlisted * readable, unlisted * (1 - readable) + unlisted_fixed
    return Favoured(
        listed=listed.take(kept),
        allele=by_allele[kept].argmax(axis=1),
        shares=shares[: len(kept)],
        credible=credible[: len(kept)],
        places=np.append(listed.pos[order] - 1, locus.alleles.positions[locus.is_fixed_here]),
        odds=np.vstack([np.outer(of_variants[order], (1, 0, 0)), np.transpose(of_stretches)]),
    )


def _shared_among_fixed(
    listed: Listed, hypotheses: Hypotheses, odds: Floats
) -> tuple[Floats, Floats]:
    """The odds of a fixed allele in each stretch, as those of variants and what is left.

    Nothing but their places tells fixed variants apart. Whether the file lists the favoured one
    shows in whether it lists any where the odds are high.
    """
    variants, edges = listed.genotypes, hypotheses.edges
    allele, ancestral = (variants.allele_counts() > 0).astype(np.int64), listed.ancestral
    kinds = {
        "ancestral": ancestral == allele,
        "derived": ancestral >= 0,
        "alternative": allele == 1,
        "reference": allele == 0,
    }
    priors = np.select(list(kinds.values()), [_FIXED_ODDS[name] for name in kinds])
    priors *= is_same_in_all(variants)
    step = edges[1] - edges[0]
    per_base = max(
        priors.sum() / (edges[-1] - edges[0]), _LEAST_FIXED_PER_SNP * hypotheses.locus.snps_per_base
    )
    usual = np.interp(variants.positions, edges[:-1] + step / 2, odds) * priors / (per_base * step)
    unlisted = odds * (1 - hypotheses.readable * (1 - USUALLY_LEFT_OUT))
    scale = odds.sum() / max(usual.sum() + unlisted.sum(), np.finfo(float).tiny)
    return (scale * usual)[:, None] * np.eye(2)[allele], scale * unlisted


def with_share_left_out(found: Sequence[Favoured]) -> list[Favoured]:
    """Where many candidates have no variant that fits, the file lacks more than is usual."""
    from scipy.special import betaincc

    edges = np.linspace(0, 0.95, 191)
    shape = np.array([USUALLY_LEFT_OUT, 1 - USUALLY_LEFT_OUT]) * _WEIGHT_OF_USUAL
    shares, logs = (edges[1:] + edges[:-1]) / 2, np.log(-np.diff(betaincc(*shape, edges)))
    for one in found:
        listed, readable, never = one.odds.sum(axis=0) / one.odds.sum()
        logs += np.log((1 - shares) * listed + shares * readable + never)
    left_out = float(np.average(shares, weights=np.exp(logs - logs.max())))
    return [attrs.evolve(one, left_out=left_out) for one in found]
