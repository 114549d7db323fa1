import numpy as np
import pytest
import scipy.optimize

from shic import Genotypes, Region
from shic_stats import sweep_spectrum
from support import plain_statistics as plain
from support import sweepfinder


def equilibrium(n):
    spectrum = np.concatenate([[0], 1 / np.arange(1, n), [0]])
    return spectrum / spectrum.sum()


def model_ratios(n, products):
    spectra = sweep_spectrum.smaller_spectra(equilibrium(n))
    return sweep_spectrum.log_ratios(spectra, n, products)


def drawn_from_the_model(seed, n, snps, rate, missing=0.0):
    """Unlinked SNPs around a sweep at 40% of the length."""
    rng = np.random.default_rng(seed)
    positions = np.sort(rng.choice(plain.LENGTH, snps, replace=False))
    ratios = model_ratios(n, rate * abs(positions / plain.LENGTH - 0.4))
    chances = np.exp(ratios.T) * equilibrium(n)[1:n]
    counts = 1 + (chances.cumsum(axis=1)[:, :-1] < rng.random((snps, 1))).sum(axis=1)
    matrix = (np.arange(n) < counts[:, None]).astype(np.int8)
    matrix[rng.random(matrix.shape) < missing] = -1
    return Region(
        Genotypes.from_matrix(positions, matrix, plain.LENGTH).segregating(), plain.LENGTH
    )


@pytest.mark.parametrize("product", [0.01, 0.7, 5])
def test_the_swept_spectrum_follows_the_published_formula(product):
    expected = plain.swept_spectrum(equilibrium(9), product)[1:9] / equilibrium(9)[1:9]
    assert np.exp(model_ratios(9, np.array([product])))[:, 0] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("rate", [0.05, 2, 30, 1e6])
def test_the_tabulated_search_finds_the_plain_maximum(rate):
    region = drawn_from_the_model(1, 12, 151, rate)
    sites, snps = region.positions, np.arange(len(region.positions))

    def best_at(position):
        def loss(log_rate):
            ratios = model_ratios(12, np.exp(log_rate) * abs(sites - position))
            return -ratios[region.derived_counts - 1, snps].sum()

        start = min(np.arange(-18, 2), key=loss)
        return -scipy.optimize.minimize_scalar(loss, bounds=(start - 1, start + 1)).fun

    expected = max(map(best_at, np.linspace(sites[0], sites[-1], 15)))
    found = sweep_spectrum.best_clr(region, equilibrium(12), 15)
    assert found == pytest.approx(expected, rel=0.005, abs=0.05)


@pytest.mark.parametrize("missing", [0, 0.2])
def test_the_background_is_recovered(missing):
    regions = [drawn_from_the_model(seed, 10, 5000, 1e9, missing) for seed in range(10)]
    assert sweep_spectrum.fit_spectrum(regions) == pytest.approx(equilibrium(10), rel=0.08)


def test_a_large_sample_is_thinned_and_still_shows_a_sweep():
    neutral, swept = (drawn_from_the_model(1, 400, 3000, rate) for rate in (1e9, 3))
    spectrum = sweep_spectrum.fit_spectrum([drawn_from_the_model(2, 400, 9000, 1e9)])
    assert len(spectrum) == sweep_spectrum.MOST_CHROMOSOMES + 1
    scores = [sweep_spectrum.best_clr(one, spectrum, 200) for one in (neutral, swept)]
    assert scores[0] < 10 and scores[1] > 100


def test_a_snp_with_missing_calls_is_judged_among_its_called_chromosomes():
    complete = drawn_from_the_model(4, 12, 200, rate=5)
    matrix = np.hstack([complete.genotypes.matrix(), np.full((200, 8), -1)])
    gappy = Genotypes.from_matrix(complete.positions, matrix, plain.LENGTH)
    found = sweep_spectrum.best_clr(Region(gappy, plain.LENGTH), equilibrium(20), 200)
    assert found == pytest.approx(sweep_spectrum.best_clr(complete, equilibrium(12), 200), rel=1e-5)


@pytest.mark.skipif(not sweepfinder.PROGRAM, reason="SweepFinder2 is not installed")
@pytest.mark.parametrize("rate", [1e9, 20, 1])
def test_the_clr_is_sweepfinder2s(tmp_path, rate):
    """With complete calls only: SweepFinder2 lets a SNP be invisible among those called."""
    region = drawn_from_the_model(3, 20, 150, rate)
    expected = sweepfinder.best_clr(region.genotypes, equilibrium(20), tmp_path)
    found = sweep_spectrum.best_clr(region, equilibrium(20), 200)
    assert found == pytest.approx(expected, rel=0.01, abs=0.05)
