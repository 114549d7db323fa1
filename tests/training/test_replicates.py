"""Batches against the same replicates measured one by one."""

import attrs
import numpy as np
import pytest

import shic
from shic.scenarios.imperfections import Imperfections
from shic.training.cache import Cache
from shic.training.replicates import Request, fill_cache, simulate_features
from shic.training.simulations import Simulations
from support.toy_plugin import simulate


@attrs.frozen
class Options:
    least: int = 1


def common(region, options):
    return (region.derived_counts >= options.least).sum()


def features_of(least, window=3000, subwindows=3):
    statistic = shic.Statistic(name="common", compute=common, options=Options)
    configured = statistic.configured({"least": least})
    return shic.FeatureSet(statistics=(configured,), window=window, subwindows=subwindows)


def test_one_pass_serves_other_options_layouts_and_counts(tmp_path, registry, runtime):
    seeds = []
    simulations = Simulations(
        priors=shic.Priors(window=3000, subwindows=3, chromosomes=6),
        simulator=shic.Simulator(
            name="toy",
            simulate=lambda scenario, seed: seeds.append(seed) or simulate(scenario, seed),
            objection=lambda scenario: None,
        ),
        imperfections=Imperfections(missing_rate=0.2),
        seed=1,
        purpose="train",
    )
    hard, neutral = (registry.get(shic.RegionClass, name) for name in ("hard", "neutral"))
    requests = [
        Request(simulations, {hard: 110, neutral: 5}, features_of(1)),
        Request(simulations, {neutral: 5, hard: 100}, features_of(3)),
        Request(simulations, {hard: 110}, features_of(1, 1000, 1)),
    ]
    cache = Cache(tmp_path, keeps_genotypes=False)
    fill_cache(requests, cache, runtime, "")
    found = [simulate_features(request, cache, runtime, "") for request in requests]
    assert len(seeds) == 115
    for request, rows in zip(requests, found, strict=True):
        picks = [(one, number) for one, count in request.counts.items() for number in range(count)]
        singles = [simulations.genotypes(*pick) for pick in picks]
        assert np.array_equal(rows.raw, [request.features.of_window(one) for one in singles])
        strengths = [simulations.scenario(*pick).truths().get("s", np.nan) for pick in picks]
        np.testing.assert_equal(rows.truths["s"], strengths)
        snps = np.bincount(rows.labels, list(map(len, singles))) / np.bincount(rows.labels)
        assert rows.snps_per_base == pytest.approx(snps / 3000)
