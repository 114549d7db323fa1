"""Each candidate's variants, ranked, and its genes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import attrs
import numpy as np

from shic.features.hypotheses import REACH, Hypotheses
from shic.features.tiling import TiledContig
from shic.files import Contig, Genes, Listed
from shic.scanning.candidates import Candidate
from shic.scanning.favoured import Favoured, favoured_of, hypotheses_of
from shic.training.model import Model
from shic.training.variant_model import Beliefs, VariantModel
from shic.utils.runtime import Runtime

Lister = Callable[[Contig, int, int], Listed]

_COLUMNS = "candidate chrom pos id allele frequency probability credible genes"
_LEAST_GENE_SHARE = 0.01
_MARGIN = 2
"""In subwindows beyond the classifier's interval, which is too narrow for a broad sweep."""


def with_variants(
    candidates: Sequence[Candidate], listed_in: Lister, unlisted_share: float, runtime: Runtime
) -> list[Candidate]:
    """Those that are sweeps get their `favoured`."""
    sweeps = [one for one in candidates if one.region_class.is_sweep]
    tasks = (_task(one, listed_in) for one in sweeps)
    work = partial(_ranked, unlisted_share)
    ranked = runtime.map(work, tasks, "Ranking variants", len(sweeps), local=True)
    found = dict(zip(sweeps, ranked, strict=True))
    return [attrs.evolve(one, favoured=found.get(one)) for one in candidates]


Task = tuple[VariantModel, Listed, Hypotheses, Beliefs]


def _task(candidate: Candidate, listed_in: Lister) -> Task:
    tiling, model = candidate.calls.tiling, candidate.calls.model
    tiled, position = candidate.tiled, candidate.classifier_estimates.get("position")
    middle = (tiling.starts[candidate.peak] + tiling.ends[candidate.peak]) / 2
    low, estimate, high = (middle,) * 3 if position is None else position
    reach, margin = (one * model.features.subwindow_length for one in (REACH, _MARGIN))
    start = max(min(candidate.start, low - margin, estimate - reach), tiled.contig.start)
    end = min(max(candidate.end, high + margin, estimate + reach), tiled.contig.end)
    listed = listed_in(tiled.contig, int(start), int(end))
    assert model.variant_model is not None
    beliefs = Beliefs(position, candidate.shared)
    return model.variant_model, listed, hypotheses_of(listed, tiled, model), beliefs


def _ranked(unlisted_share: float, task: Task) -> Favoured:
    variant_model, listed, hypotheses, beliefs = task
    odds = variant_model.odds(hypotheses.locus, beliefs)
    return favoured_of(listed, hypotheses, odds, unlisted_share)


def ranked_in(listed: Listed, tiled: TiledContig, model: Model, unlisted_share: float) -> Favoured:
    """The variants of any stretch, supposing that it holds a sweep."""
    assert model.variant_model is not None
    return _ranked(
        unlisted_share,
        (model.variant_model, listed, hypotheses_of(listed, tiled, model), Beliefs()),
    )


def variants_table(candidates: Sequence[Candidate], genes: Genes | None) -> dict[str, list[Any]]:
    rows = [
        (rank, *row)
        for rank, one in enumerate(candidates, start=1)
        if one.favoured
        for row in _variant_rows(one.chrom, one.favoured, genes)
    ]
    return {name: [row[place] for row in rows] for place, name in enumerate(_COLUMNS.split())}


def _variant_rows(chrom: str, favoured: Favoured, genes: Genes | None) -> Iterator[tuple[Any, ...]]:
    listed = favoured.listed
    columns = (
        listed.pos,
        listed.ids,
        listed.alleles[np.arange(len(listed)), favoured.allele],
        favoured.frequencies,
        favoured.probabilities,
        favoured.credible.astype(int),
    )
    names = genes.nearest(chrom, listed.pos - 1) if genes else [[]] * len(listed)
    for *row, near in zip(*(one.tolist() for one in columns), names, strict=True):
        yield chrom, *row, ",".join(near) or "."


def variant_cells(favoured: Favoured | None) -> dict[str, Any]:
    """What the table of candidates says of one's variants."""
    if favoured is None:
        return {}
    cells = {"credible_variants": int(favoured.credible.sum()), "not_in_file": favoured.not_in_file}
    if not len(favoured.listed):
        return cells
    best = {
        "variant": favoured.listed.ids[0],
        "variant_pos": int(favoured.listed.pos[0]),
        "variant_probability": float(favoured.probabilities[0]),
    }
    return best | cells


def gene_shares(candidate: Candidate, genes: Genes) -> dict[str, float]:
    """The probability that the favoured variant is in each gene or nearest to it, highest first.

    The genes are those in the candidate, and any other with a notable share.
    """
    inside = genes.overlapping(candidate.chrom, candidate.start, candidate.end)
    if (favoured := candidate.favoured) is None:
        return dict.fromkeys(inside, np.nan)
    shares: Counter[str] = Counter(dict.fromkeys(inside, 0))
    nearest = genes.nearest(candidate.chrom, favoured.places)
    for names, mass in zip(nearest, favoured.masses.tolist(), strict=True):
        shares.update(dict.fromkeys(names, mass))
    ranked = shares.most_common()
    return {name: share for name, share in ranked if name in inside or share >= _LEAST_GENE_SHARE}
