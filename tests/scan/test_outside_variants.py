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
SWEEPS, NEUTRAL, EXPORTED = 80, 16, 1_500_000


@pytest.fixture(scope="module")
def of_pair(tmp_path_factory):
    @cache
    def of_pair(name, has_reference, is_known=True, left_out=0.0):
        """`is_known` is for phase and ancestral alleles. iSAFE needs both."""
        pair = attrs.evolve(PAIRS[name], phased=is_known, polarised=is_known)
        contigs = [genomes.contig(name, pair, k, True) for k in range(SWEEPS)]
        contigs += [genomes.contig(name, pair, k) for k in range(NEUTRAL)]
        contigs = [thinned(one, left_out) for one in contigs]
        folder = tmp_path_factory.mktemp(name)
        keywords = genomes.write_files(folder, pair, contigs)
        keywords |= {} if has_reference else {"reference": ()}
        results = shic.scan(folder / "genome.vcf", folder / "out", jobs=1, quiet=True, **keywords)
        sweeps = with_ranks(results, contigs, pair)
        if is_known and not left_out and isafe.PROGRAM:
            isafe.prepare(folder, contigs)
            ranks = (isafe_rank(folder, one, has_reference) for one in sweeps.itertuples())
            sweeps["isafe_rank"] = list(ranks)
        print(name, has_reference, is_known, left_out, summary(sweeps), flush=True)
        (folder / "genome.vcf").unlink()
        return sweeps

    return of_pair


@pytest.fixture(scope="module")
def found(of_pair):
    return lambda has_reference: pd.concat(of_pair(name, has_reference) for name in PAIRS)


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


def assert_calibrated(sweeps):
    print(summary(sweeps))
    assert sweeps.is_credible.mean() >= 0.85
    assert abs(sweeps.is_credible.mean() - sweeps.set_probability.mean()) <= 0.05
    assert 0.85 <= sweeps.is_in_interval.mean() <= 0.95


@pytest.mark.parametrize("has_reference", [True, False])
def test_sets_and_intervals_hold_the_variant(found, has_reference):
    assert_calibrated(found(has_reference))


def test_they_hold_without_phase_or_ancestral_alleles(of_pair):
    assert_calibrated(of_pair("pair-flow", False, is_known=False))


def test_with_variants_left_out_the_missing_ones_look_more_so(of_pair):
    sweeps = of_pair("pair-equal", True, left_out=0.3)
    listed, unlisted = sweeps[sweeps.is_listed], sweeps[~sweeps.is_listed]
    print(f"not in file: {listed.not_in_file.mean():.1%} and {unlisted.not_in_file.mean():.1%}")
    assert listed.is_credible.mean() >= 0.85
    assert unlisted.not_in_file.mean() > listed.not_in_file.mean()
