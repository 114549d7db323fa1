"""How a scan's ranking of variants fares against the truth."""

import zlib

import attrs
import numpy as np
import pandas as pd

from support.outside.genomes import with_truth
from support.outside.populations import FOCAL

UNRANKED = 1000
"""The rank of a variant that is not in the table."""


def thinned(contig, left_out):
    rng = np.random.default_rng(zlib.crc32(contig.positions.tobytes()))
    kept = rng.random(len(contig.positions)) >= left_out
    return attrs.evolve(
        contig, positions=contig.positions[kept], haplotypes=contig.haplotypes[kept]
    )


def with_ranks(results, contigs, pair):
    """The true candidates."""
    by_name, by_rank = {one.name: one for one in contigs}, results.variants.groupby("candidate")
    found = with_truth(results, contigs).query("true").reset_index(drop=True)
    rows = [
        _judged(one, by_rank.get_group(one.rank), by_name[one.chrom], 2 * pair.samples[FOCAL])
        for one in found.itertuples()
    ]
    return found.join(pd.DataFrame(rows))


def _judged(candidate, variants, contig, own):
    position, variants = contig.sweep.position, variants.set_index("pos")
    frequencies = pd.Series(contig.haplotypes[:, :own].mean(axis=1), contig.positions)
    differences = frequencies - contig.haplotypes[:, own:].mean(axis=1)
    near = differences.loc[position - 550_000 : position + 550_000]
    return {
        "is_listed": position in frequencies,
        "frequency": frequencies.get(position, np.nan),
        "variant_rank": variants.probability.rank(ascending=False).get(position + 1, UNRANKED),
        "difference_rank": near.rank(ascending=False).get(position, UNRANKED),
        "is_credible": bool(variants.credible.get(position + 1, 0)),
        "set_probability": variants.probability[variants.credible == 1].sum(),
        "is_in_interval": candidate.position_low <= position <= candidate.position_high,
    }


def summary(found):
    listed = found[found.is_listed]
    ranks = np.exp(np.log(listed.filter(like="_rank")).mean()).round(2).to_dict()
    return (
        f"{len(found)} sweeps, {len(listed)} listed; geometric mean {ranks}; first in "
        f"{(listed.variant_rank == 1).mean():.0%}; credible {found.is_credible.mean():.1%} "
        f"({listed.is_credible.mean():.1%} of listed), with probability "
        f"{found.set_probability.mean():.1%} and median size {found.credible_variants.median():g}; "
        f"not in file {found.not_in_file.mean():.1%}; interval {found.is_in_interval.mean():.1%}, "
        f"median width {(found.position_high - found.position_low).median():,.0f}"
    )
