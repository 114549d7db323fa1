"""Default scans of genomes from msprime and SLiM, under histories that did not guide the method."""

import shutil
from functools import cache
from itertools import count, islice

import demes
import numpy as np
import pandas as pd
import pytest

import shic
from support.outside import genomes
from support.outside.genomes import with_truth
from support.outside.populations import FOCAL, held_out, with_sweeps

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("slim"), reason="SLiM is not on PATH"),
]

SWEPT = {name: one for name, one in with_sweeps().items() if not name.startswith("d-")}
STRONG = 0.02


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    folder = tmp_path_factory.mktemp("genomes")

    def scan(population, contigs, true_demography=False, **options):
        options |= genomes.write_files(folder, population, contigs)
        if true_demography:
            demes.dump(population.graph, folder / "truth.yaml")
            options |= {"demography": str(folder / "truth.yaml"), "deme": FOCAL}
        return shic.scan(folder / "genome.vcf", jobs=1, quiet=True, **options)

    return scan


def neutral_contigs(name, population, number):
    return [genomes.contig(name, population, k) for k in range(number)]


def swept_contigs(name):
    return (genomes.contig(name, SWEPT[name], k, swept=True) for k in count())


def test_neutral_genomes(scan):
    parts, with_candidates = [], 0
    for name, population in held_out().items():
        contigs = {one.name: one for one in neutral_contigs(name, population, 20)}
        results = scan(population, list(contigs.values()))
        windows = results.windows.dropna(subset="p_value").assign(genome=name)
        places = [(contigs[one.chrom], one.start, one.end) for one in windows.itertuples()]
        rate = np.array([one.mean_in(one.rates, *span) for one, *span in places])
        exons = np.array([one.mean_in(one.constrained, *span) for one, *span in places])
        windows["cold"] = rate <= np.quantile(rate, 0.1)
        windows["constrained"] = exons > np.quantile(exons, 0.9)
        windows["small"] = windows.p_value < 0.05
        parts.append(windows)
        with_candidates += len(results.candidates) > 0
        small, cold = windows.small.mean(), windows.small[windows.cold].mean()
        print(
            f"{name}: p < 0.05 in {small:.1%}, and {cold:.1%} "
            f"of the coldest tenth; {(windows.p_value < 0.001).sum()} of {len(windows)} under "
            f"0.001; {len(results.candidates)} candidates; {results.summary['calibration']}",
            flush=True,
        )
    windows = pd.concat(parts)
    suiting = windows.groupby("genome").small.mean().between(0.02, 0.08).sum()
    tail, neutral = (windows.p_value < 0.001).mean(), (windows["class"] == "neutral").mean()
    cold, constrained = (windows.small[windows[name]].mean() for name in ("cold", "constrained"))
    print(
        f"{suiting} genomes have 2-8% under 0.05, and {with_candidates} a candidate; {tail:.3%} "
        f"under 0.001; {neutral:.2%} neutral; cold {cold:.1%}; constrained {constrained:.1%}"
    )
    assert suiting >= 18
    assert 0.0005 <= tail <= 0.002
    assert with_candidates <= 4
    assert neutral >= 0.99
    assert cold <= 0.1
    assert constrained <= 0.1


def test_short_neutral_regions(scan):
    false = []
    for name, population in held_out().items():
        for contig in neutral_contigs(name, population, 2):
            false += [name] * (len(scan(population, [contig.first(3_000_000)]).candidates) > 0)
    print(f"{len(false)} of 40 neutral regions have a candidate: {false}")
    assert len(false) <= 6


def test_short_regions_with_a_strong_sweep(scan):
    found = 0
    for name, population in SWEPT.items():
        for contig in islice((one for one in swept_contigs(name) if one.sweep.s >= STRONG), 10):
            found += (is_found := with_truth(scan(population, [contig]), [contig]).true.any())
            print(name, contig.sweep, is_found, flush=True)
    print(f"{found} of 40 strong sweeps are candidates")
    assert found >= 30


@pytest.fixture(scope="module")
def candidates(scan):
    @cache
    def candidates(is_dense, **options):
        """Of four genomes, with 30 sweeps in 210 Mb or 100 in 300 Mb."""
        parts = []
        for name, population in SWEPT.items():
            contigs = list(islice(swept_contigs(name), 100 if is_dense else 30))
            contigs += [] if is_dense else neutral_contigs(name, population, 24)
            results = scan(population, contigs, mutation_rate=population.mutation_rate, **options)
            found, windows = with_truth(results, contigs), results.windows
            is_selected = windows["class"].isin(["hard", "soft"])
            found["selected"] = [
                is_selected[
                    (windows.chrom == one.chrom) & windows.start.between(one.start, one.end - 1)
                ].any()
                for one in found.itertuples()
            ]
            print(name, is_dense, options, f"{found.true.sum()} true of {len(found)}", flush=True)
            parts.append(found.assign(genome=name))
        return pd.concat(parts)

    return candidates


@pytest.mark.parametrize(("is_dense", "least"), [(False, 0.9), (True, 0.8)])
def test_sweeps_are_found_without_the_demography(candidates, is_dense, least):
    fitted, given = candidates(is_dense), candidates(is_dense, true_demography=True)
    selected = fitted.selected[fitted.true].mean()
    print(
        f"{fitted.true.sum()} true of {len(fitted)} candidates, against {given.true.sum()} of "
        f"{len(given)} with the demography; {selected:.0%} of peaks have a selected class"
    )
    assert fitted.true.mean() >= 0.85
    assert fitted.true.sum() >= least * given.true.sum()
    assert selected >= 0.9


@pytest.mark.parametrize("name", ["position", "s", "age"])
def test_intervals_cover_the_truth(candidates, name):
    found = candidates(True).query("true")
    truth = np.array([getattr(sweep, name) for sweep in found.sweep])
    low, high = found[f"{name}_low"], found[f"{name}_high"]
    covered = ((low <= truth) & (truth <= high)).mean()
    error = np.median(found.s / truth if name == "s" else found[name] - truth)
    width = np.median(high / low if name == "s" else high - low)
    print(f"{name}: {covered:.0%} of {len(found)}; median width {width:.3g} and error {error:.3g}")
    assert len(found) >= 300
    assert covered >= 0.85


def test_another_seed_gives_the_same_candidates(candidates):
    first, second = candidates(False), candidates(False, seed=2)
    shares = [
        (one.genome + one.chrom)[one.q_value < 0.05].isin(other.genome + other.chrom).mean()
        for one, other in ((first, second), (second, first))
    ]
    print(f"{shares[0]:.0%} and {shares[1]:.0%} are candidates under the other seed")
    assert min(shares) >= 0.9
