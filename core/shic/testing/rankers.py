"""The rules for a ranker."""

from __future__ import annotations

from itertools import product

import attrs
import numpy as np

from shic.data.genotypes import Genotypes, Samples
from shic.data.intervals import Intervals
from shic.data.locus import Locus
from shic.features.hypotheses import Hypotheses
from shic.plugins.kinds import Ranker
from shic.plugins.registry import Registry
from shic.testing.rules import as_on_worker, case, require
from shic.training.variant_model import ranker_scores

_LENGTH, _SUBWINDOW, _INDIVIDUALS = 11_000, 1000, 10


def check_ranker(ranker: Ranker, registry: Registry) -> None:
    for snps, phased, references in product((0, 200), (True, False), {ranker.references, 2}):
        with case(f"{snps} SNPs, {'' if phased else 'un'}phased, with {references} references"):
            locus = _locus(snps, phased, max(references, ranker.references))
            scores, rows = ranker_scores(ranker, locus), np.arange(len(locus))[::-3]
            of_some = ranker_scores(as_on_worker(ranker), locus.take(rows))
            require(
                np.allclose(scores[rows], of_some, 1e-3, 1e-3, equal_nan=True),
                "a row's score depends on which other rows there are, or changes between calls.",
            )


def _locus(snps: int, phased: bool, references: int) -> Locus:
    """With missing calls. Unphased data are unpolarised too."""
    rng = np.random.default_rng(0)
    positions, frequencies = np.sort(rng.integers(_LENGTH, size=snps)), rng.random((snps, 1))

    def sample() -> Genotypes:
        calls = (rng.random((snps, 2 * _INDIVIDUALS)) < frequencies).astype(np.int8)
        calls[(rng.random((snps, _INDIVIDUALS)) < 0.05).repeat(2, axis=1)] = -1
        samples = Samples.numbered((2,) * _INDIVIDUALS, phased)
        return Genotypes.from_matrix(positions, calls, _LENGTH, samples, polarised=phased)

    own = sample()
    populations = (own, *(sample() for _ in range(references))) if references else ()
    variants = attrs.evolve(own, populations=populations)
    ancestral = np.full(snps, 0 if phased else -1, np.int8)
    readable = Intervals.of(0, _LENGTH)
    return Hypotheses.of(
        variants, ancestral, variants.segregating(), readable, _SUBWINDOW, 0.02
    ).locus
