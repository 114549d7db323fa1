"""The favoured variant of sweeps from SLiM, under histories that did not guide the method."""

import shutil
from functools import cache

import attrs
import numpy as np
import pandas as pd
import pytest

import shic
from support import isafe
from support.outside import genomes
from support.outside.populations import pairs_with_sweeps
from support.outside.ranks import summary, thinned, with_ranks

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("slim"), reason="SLiM is not on PATH"),
]

PAIRS = {name: one for name, one in pairs_with_sweeps().items() if not name.startswith("d-")}
SWEEPS, NEUTRAL, EXPORTED = 80, 24, 1_500_000


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    @cache
    def found(has_reference, is_known=True, left_out=0.0):
        """`is_known` is for phase and ancestral alleles. iSAFE needs both."""
        parts = []
        for name, pair in PAIRS.items():
            pair = attrs.evolve(pair, phased=is_known, polarised=is_known)
            contigs = [genomes.contig(name, pair, k, True) for k in range(SWEEPS)]
            contigs += [genomes.contig(name, pair, k) for k in range(NEUTRAL)]
            contigs = [thinned(one, left_out) for one in contigs]
            folder = tmp_path_factory.mktemp(name)
            keywords = genomes.write_files(folder, pair, contigs)
            keywords |= {} if has_reference else {"reference": ()}
            results = shic.scan(folder / "genome.vcf", jobs=1, quiet=True, **keywords)
            parts.append(with_ranks(results, contigs, pair).assign(pair=name))
            if is_known and not left_out and isafe.PROGRAM:
                isafe.prepare(folder, contigs)
                ranks = (isafe_rank(folder, one, has_reference) for one in parts[-1].itertuples())
                parts[-1]["isafe_rank"] = list(ranks)
            print(name, has_reference, is_known, left_out, summary(parts[-1]), flush=True)
            shutil.rmtree(folder)
        print("all", summary(sweeps := pd.concat(parts)), flush=True)
        return sweeps

    return found


def isafe_rank(folder, found, has_reference):
    """In the stretch that a user would export. NaN if iSAFE leaves the variant out."""
    if found.frequency > 0.95 and not has_reference:
        return np.nan
    start = max((found.start + found.end - EXPORTED) // 2, 1)
    scores = isafe.scores(folder, found.chrom, start, start + EXPORTED, has_reference)
    return scores.rank(ascending=False).get(found.sweep.position + 1, np.nan)


def geometric_mean(ranks):
    return np.exp(np.log(ranks).mean())


@pytest.mark.skipif(not isafe.PROGRAM, reason="iSAFE is not on PATH")
@pytest.mark.parametrize("has_reference", [True, False])
def test_the_rank_is_half_of_isafes(found, has_reference):
    both = found(has_reference).dropna(subset="isafe_rank")
    own, theirs = geometric_mean(both.variant_rank), geometric_mean(both.isafe_rank)
    print(f"{len(both)} sweeps: rank {own:.2f} against iSAFE's {theirs:.2f}")
    assert own <= theirs / 2


def test_the_rank_is_better_than_the_frequency_differences(found):
    sweeps = found(True)
    assert geometric_mean(sweeps.variant_rank) < geometric_mean(sweeps.difference_rank)


@pytest.mark.parametrize(
    ("has_reference", "is_known"), [(True, True), (False, True), (False, False)]
)
def test_sets_and_intervals_hold_the_variant(found, has_reference, is_known):
    sweeps = found(has_reference, is_known) if not is_known else found(has_reference)
    assert sweeps.is_credible.mean() >= 0.85
    assert abs(sweeps.is_credible.mean() - sweeps.set_probability.mean()) <= 0.05
    assert 0.85 <= sweeps.is_in_interval.mean() <= 0.95


def test_a_file_that_lacks_variants_is_less_sure_to_hold_the_favoured_one(found):
    sweeps = found(True, left_out=0.3)
    assert sweeps.is_credible[sweeps.is_listed].mean() >= 0.85
    assert sweeps.not_in_file.mean() > 2 * found(True).not_in_file.mean()
    assert (
        sweeps.not_in_file[~sweeps.is_listed].mean() > sweeps.not_in_file[sweeps.is_listed].mean()
    )
