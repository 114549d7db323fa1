"""The default ranker's inputs and gradients, against plain versions."""

import attrs
import numpy as np
import pytest

import shic
from shic.features.hypotheses import Hypotheses
from shic_classifiers.rankers import inputs, network
from shic_classifiers.rankers.sharing import SUMS, measure_sharing

LENGTH, SUBWINDOW = 9600, 960


def random_sample(seed, individuals=40, phased=True, missing=0.1):
    rng = np.random.default_rng(seed)
    positions = np.sort(rng.choice(LENGTH, 150, replace=False))
    founders = rng.random((150, 5)) < rng.random((150, 1))
    calls = founders[:, rng.integers(5, size=2 * individuals)]
    calls = (calls ^ (rng.random(calls.shape) < 0.03)).astype(np.int8)
    calls[(rng.random((150, individuals)) < missing).repeat(2, axis=1)] = -1
    samples = shic.Samples.numbered((2,) * individuals, phased)
    return shic.Genotypes.from_matrix(positions, calls, LENGTH, samples).segregating()


def variant_inputs(snps):
    ancestral, readable = np.zeros(len(snps), np.int8), shic.Intervals.of(0, LENGTH)
    locus = Hypotheses.of(snps, ancestral, snps, readable, SUBWINDOW, 0.015).locus
    return inputs.inputs_of(locus.take(np.flatnonzero(locus.is_variant & (locus.polarity > 0))))


@pytest.mark.parametrize("seed", range(3))
def test_sharing_is_that_of_plain_frequencies(seed):
    snps = random_sample(seed)
    calls = np.ma.masked_less(snps.matrix(), 0)
    row = np.abs(snps.frequencies() - 0.6).argmin()
    bounds = np.array([[[[0, 20]], [[20, 26]]]])
    sums, mismatches = measure_sharing(
        inputs._snps(snps, ()), inputs._groups(snps.take([row])), bounds, np.array([1])
    )
    carriers, others = (calls[:20, calls[row].filled(-1) == allele] for allele in (1, 0))
    own, rest = carriers.mean(axis=1), others.mean(axis=1)
    expected = {
        "carrier_diversity": 4 * own * (1 - own),
        "carrier_conflicts": (own > 0) & (own < 1),
        "other_diversity": 4 * rest * (1 - rest),
        "divergence": (own - rest) ** 2,
        "derived_excess": calls[:20].mean(axis=1) * (own - rest),
    }
    for name, values in expected.items():
        assert sums[0, 0, 0, SUMS.index(name)] == pytest.approx(values.sum(), abs=1e-4)
    counted = np.minimum((calls == 1).sum(axis=1), (calls == 0).sum(axis=1))[:20] > 1
    strays = [
        (one != (own >= 0.5)[:, None]).filled(False)[counted].sum(axis=0)
        for one in (carriers, others)
    ]
    shares = strays[0] >= 1, strays[0] >= 3, strays[1] == 0, strays[1] < 3
    assert mismatches[0, 0, 0] == pytest.approx([one.mean() for one in shares])


def test_a_mirror_image_has_the_same_inputs():
    snps = random_sample(1)
    mirrored = attrs.evolve(
        snps.take(np.arange(len(snps))[::-1]), positions=LENGTH - 1 - snps.positions[::-1]
    )
    assert variant_inputs(mirrored)[::-1] == pytest.approx(variant_inputs(snps), abs=1e-5)


def test_without_phase_the_order_within_a_genotype_is_ignored():
    snps = random_sample(2, phased=False)
    pairs = np.random.default_rng(0).permuted(snps.matrix().reshape(len(snps), -1, 2), axis=2)
    shuffled = attrs.evolve(snps, alleles=shic.pack_bits(pairs.reshape(len(snps), -1) > 0))
    assert (shuffled.alleles != snps.alleles).any()
    assert variant_inputs(shuffled) == pytest.approx(variant_inputs(snps), abs=1e-5)


def test_a_large_sample_keeps_its_own_frequencies():
    snps = random_sample(3, individuals=700)
    frequencies = snps.frequencies()
    found = variant_inputs(snps)
    assert np.isfinite(found).all()
    assert np.isclose(found.T, frequencies[frequencies >= 0.15]).all(axis=1).any()


def test_gradients_are_the_slopes():
    rng = np.random.default_rng(0)
    weights = {name: rng.normal(size=(4, 4)) for name in network.HIDDEN}
    weights |= {f"{name}_bias": rng.normal(size=4) for name in network.HIDDEN}
    weights["out"] = rng.normal(size=(1, 4))
    rows, slopes = rng.normal(size=(9, 4)), rng.normal(size=9)
    found = network.gradients(weights, network.layers(weights, rows), slopes)

    def loss(name, step):
        return network.layers(weights | {name: weights[name] + step}, rows)[-1][:, 0] @ slopes

    for name, values in weights.items():
        step = 1e-7 * rng.normal(size=values.shape)
        assert (loss(name, step) - loss(name, -step)) / 2 == pytest.approx(
            (found[name] * step).sum(), rel=1e-4
        )
