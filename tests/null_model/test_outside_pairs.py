"""Default scans with a reference, on outside genomes that did not guide the method."""

import shutil
import time

import numpy as np
import pandas as pd
import pytest

import shic
from support.outside import genomes
from support.outside.populations import neutral_pairs, pairs_with_sweeps

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("slim"), reason="SLiM is not on PATH"),
]

PAIRS = {name: one for name, one in pairs_with_sweeps().items() if not name.startswith("d-")}
BLOCK, SUBWINDOW, FALSE_POSITIVE_RATE = 1_100_000, 100_000, 0.01
RUN = {"jobs": 1, "quiet": True}


def contigs_of(name, pair, count, scope=None):
    return [genomes.contig(name, pair, k, bool(scope), scope) for k in range(count)]


def missed(contigs, table, score):
    """Sweeps whose block's best score is no higher than that of 1% of neutral blocks."""
    by_contig = dict(iter(table.assign(score=score).groupby("chrom")))

    def best(contig, start):
        rows = by_contig[contig.name]
        return np.nan_to_num(rows.score[rows.start.between(start, start + BLOCK - 1)].max(), nan=-9)

    swept = [
        best(one, one.sweep.position - (BLOCK + SUBWINDOW) // 2) for one in contigs if one.sweep
    ]
    starts = range(3 * SUBWINDOW, genomes.NEUTRAL_LENGTH - BLOCK, BLOCK)
    neutral = [best(one, start) for one in contigs if not one.sweep for start in starts]
    return int(np.sum(swept <= np.quantile(neutral, 1 - FALSE_POSITIVE_RATE)))


def baselines(vcf, contigs, keywords):
    """With two populations F_ST stands for PBS. A per-SNP score is averaged in each subwindow."""
    table = shic.stats(vcf, statistics="hudsonFst,H12", raw=True, **keywords, **RUN)
    found = {"F_ST": missed(contigs, table, table.hudsonFst)}
    found["H12"] = missed(contigs, table, table.filter(like="H12").iloc[:, 0])
    snps = shic.stats(
        vcf, statistics="XP-EHH,XP-nSL", per_snp=True, set="truncate=true", **keywords, **RUN
    )
    snps["start"] = (snps.pos - 1) // SUBWINDOW * SUBWINDOW
    table = snps.groupby(["chrom", "start"], as_index=False)[["XP-EHH", "XP-nSL"]].mean()
    return found | {name: missed(contigs, table, table[name]) for name in ("XP-EHH", "XP-nSL")}


def timed_scan(*arguments, **keywords):
    began = time.process_time()
    return shic.scan(*arguments, **keywords, **RUN), time.process_time() - began


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """For each pair: 100 local sweeps, and then 34 shared ones and 34 in the reference alone."""
    rows, candidates = [], []
    for name, pair in PAIRS.items():
        folder, neutral = tmp_path_factory.mktemp(name), contigs_of(name, pair, 44)
        vcf, contigs = folder / "genome.vcf", contigs_of(name, pair, 100, "local") + neutral
        keywords = genomes.write_files(folder, pair, contigs)
        both, seconds = timed_scan(vcf, folder / "out", **keywords)
        alone, seconds_alone = timed_scan(vcf, **keywords | {"reference": ()})
        row = {"seconds": seconds, "seconds alone": seconds_alone}
        for label, results in (("with", both), ("alone", alone)):
            row[label] = missed(contigs, results.windows, -np.log(results.windows.p_value))
            row[f"candidates {label}"] = len(results.candidates)
        rows.append(row | baselines(vcf, contigs, keywords))
        candidates.append(genomes.with_truth(both, contigs).assign(kind="local"))
        others = [contigs_of(name, pair, 34, scope) for scope in ("shared", "elsewhere")]
        genomes.write_files(folder, pair, contigs := [*others[0], *others[1], *neutral])
        found = genomes.with_truth(
            timed_scan(vcf, model=folder / "out/model.shic", **keywords)[0], contigs
        )
        candidates.append(found.assign(kind=found.chrom.str.rstrip("0123456789")))
        counts = pd.concat(candidates[-2:]).value_counts(["kind", "true", "scope"]).to_dict()
        print(name, rows[-1], counts, flush=True)
        vcf.unlink()
    return pd.DataFrame(rows).sum(), pd.concat(candidates)


def test_a_reference_halves_the_sweeps_missed(outcomes):
    totals, candidates = outcomes
    print(totals.round().to_dict())
    assert 45 <= totals["alone"] <= 90
    assert totals["with"] <= totals["alone"] / 2
    assert candidates.query("kind == 'local'").true.mean() >= 0.85


def test_it_misses_a_third_as_many_as_the_best_statistic(outcomes):
    totals, _ = outcomes
    assert totals["with"] <= totals[["F_ST", "H12", "XP-EHH", "XP-nSL"]].min() / 3


@pytest.mark.parametrize("kind", ["local", "shared"])
def test_scope(outcomes, kind):
    scopes = outcomes[1].query("true and kind == @kind").scope
    decided = scopes[scopes != "unclear"]
    print(f"{kind}: {len(scopes)} found, {len(decided)} decided, {(decided == kind).sum()} right")
    assert len(decided) >= 0.8 * len(scopes) > 0
    assert (decided == kind).mean() >= 0.9


def test_a_sweep_in_the_reference_alone_is_no_candidate(outcomes):
    assert len(outcomes[1].query("true and kind == 'elsewhere'")) <= 5


@pytest.mark.parametrize("name", neutral_pairs())
def test_neutral_pairs(tmp_path, name):
    pair = neutral_pairs()[name]
    keywords = genomes.write_files(tmp_path, pair, contigs_of(name, pair, 20))
    results, _ = timed_scan(tmp_path / "genome.vcf", **keywords)
    windows = results.windows.dropna(subset="p_value")
    small, line = (windows.p_value < 0.05).mean(), results.summary["calibration"]
    print(
        f"{name}: F_ST {windows.fst.mean():.3f}; p < 0.05 in {small:.1%}; "
        f"{len(results.candidates)} candidates; {line}"
    )
    assert 0.02 <= small <= 0.08
