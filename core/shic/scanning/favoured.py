"""The probability that each variant is the favoured one, and the position that follows."""

from __future__ import annotations

import attrs
import numpy as np
from numpy.typing import NDArray

from shic.features.hypotheses import FLANK, Hypotheses, is_same_in_all
from shic.features.tiling import TiledContig
from shic.files import Listed
from shic.training.calibration import Floats
from shic.training.model import Model

CREDIBLE, LEAST_LISTED = 0.9, 200
_LEVELS = 0.05, 0.5, 0.95
_FIXED_ODDS = {"derived": 1.0, "ancestral": 0.02, "alternative": 0.5, "reference": 0.1}
_LEAST_FIXED_PER_SNP = 0.02
"""A file with fewer fixed variants than this cannot be relied on to list them."""


@attrs.frozen(kw_only=True, eq=False)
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
    masses: Floats
    """The probability of each place."""
    not_in_file: float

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
        found = np.quantile(self.places, _LEVELS, weights=self.masses, method="inverted_cdf")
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


def favoured_of(
    listed: Listed, hypotheses: Hypotheses, odds: Floats, unlisted_share: float
) -> Favoured:
    """`odds` are those of the hypotheses, if the file lacked no variant that it could list."""
    locus, is_variant = hypotheses.locus, hypotheses.locus.is_variant
    odds = odds * hypotheses.chances(unlisted_share)
    by_allele = np.zeros((len(listed), 2))
    columns = hypotheses.is_set_allele.astype(np.int64)
    by_allele[hypotheses.variant[is_variant], columns[is_variant]] = odds[is_variant]
    of_fixed, unlisted_fixed = _shared_among_fixed(
        listed, hypotheses, odds[locus.is_fixed_here], unlisted_share
    )
    by_allele += of_fixed
    of_variants, unlisted = by_allele.sum(axis=1), odds[locus.is_unlisted_here] + unlisted_fixed
    order = np.argsort(-of_variants, kind="stable")[: np.count_nonzero(of_variants)]
    shares = of_variants[order] / of_variants.sum() if len(order) else np.empty(0)
    # Variants that tie with the last one needed are no less credible.
    credible = shares >= shares[np.cumsum(shares) - shares < CREDIBLE].min(initial=1) * (1 - 1e-6)
    kept = order[: max(int(credible.sum()), LEAST_LISTED)]
    masses = np.append(of_variants[order], unlisted)
    return Favoured(
        listed=listed.take(kept),
        allele=by_allele[kept].argmax(axis=1),
        shares=shares[: len(kept)],
        credible=credible[: len(kept)],
        places=np.append(listed.pos[order] - 1, locus.alleles.positions[locus.is_fixed_here]),
        masses=masses / masses.sum(),
        not_in_file=float(unlisted.sum() / masses.sum()),
    )


def _shared_among_fixed(
    listed: Listed, hypotheses: Hypotheses, odds: Floats, unlisted_share: float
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
    usual *= 1 - unlisted_share
    unlisted = odds * (1 - hypotheses.readable * (1 - unlisted_share))
    scale = odds.sum() / max(usual.sum() + unlisted.sum(), np.finfo(float).tiny)
    return (scale * usual)[:, None] * np.eye(2)[allele], scale * unlisted
