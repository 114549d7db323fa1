"""Each statistic against its plain definition or scikit-allel."""

import allel
import attrs
import numpy as np
import pytest

from shic import GeneticMap, Genotypes, Region
from shic_stats import homozygosity
from support import plain_statistics as plain

SAMPLES = {
    "two haploids": ((1, 1), 30),
    "one diploid": ((2,), 30),
    "diploids": ((2,) * 10, 40),
    "few SNPs": ((2,) * 10, 7),
    "whole words": ((2,) * 32, 80),
    "several words": ((2,) * 67, 170),
    "mixed-sex X": ((2, 1) * 9, 50),
    "polyploids": ((4, 2, 3, 1) * 4, 50),
}


@pytest.fixture(params=SAMPLES)
def shape(request):
    return SAMPLES[request.param]


@pytest.fixture(params=[0, 0.003, 0.2], ids=["complete", "few gaps", "gaps"])
def sample(request, shape):
    return plain.random_sample(1, *shape, missing=request.param)


@pytest.fixture
def check(registry):
    def compare(names, genotypes, expected):
        found = plain.feature_set(registry, names.split()).of_window(genotypes)
        assert found == pytest.approx(expected, rel=1e-9, abs=1e-14)

    return compare


def test_linkage(check, sample):
    check("ZnS Omega", sample, plain.linkage(sample.matrix(), undefined=np.nan))
    check("diplo_ZnS diplo_Omega", sample, plain.linkage(plain.dosages(sample), undefined=0))


def test_distances(check, sample):
    check("distVar distSkew distKurt", sample, plain.distance_moments(sample.matrix()))
    expected = plain.distance_moments(plain.dosages(sample))
    check("diplo_distVar diplo_distSkew diplo_distKurt", sample, expected)


def test_homozygosities(check, shape):
    sample = plain.random_sample(2, *shape)
    check("HapCount H1 H12 H2/H1", sample, plain.homozygosities(sample.matrix()))
    expected = plain.homozygosities(plain.dosages(sample))
    check("nDiplos diplo_H1 diplo_H12 diplo_H2/H1", sample, expected)


@pytest.mark.parametrize("seed", range(4))
def test_homozygosities_with_missing_calls(check, seed):
    """No two chromosomes have as many gaps, so that their order needs no hash."""
    rng = np.random.default_rng(seed)
    founders = np.hstack([np.eye(2)[rng.integers(2, size=300)], rng.random((300, 4)) < 0.02])
    matrix = founders[:, [0, 1, *rng.integers(6, size=68)]]
    for chromosome, gaps in enumerate(rng.permutation(np.arange(2, 206, 3)), start=2):
        matrix[rng.choice(300, gaps, replace=False), chromosome] = -1
    sample = Genotypes.from_matrix(range(300), matrix, plain.LENGTH)
    check("HapCount H1 H12 H2/H1", sample, plain.homozygosities_with_gaps(sample.matrix()))


def test_ihh(check, sample):
    check("iHH", sample, [plain.ihh(sample)])


@pytest.mark.parametrize("snp", [0, 100, 399])
def test_with_missing_calls_one_difference_anywhere_parts_two_haplotypes(check, snp):
    matrix = np.tile([0, 0, 0, 1], (400, 1))
    matrix[snp, 0], matrix[50, 1] = 1, -1
    check("HapCount H1", Genotypes.from_matrix(range(400), matrix, plain.LENGTH), [3, 6 / 16])


def test_spectrum(check):
    sample = plain.random_sample(3, (2,) * 20, 90, missing=0.05)
    counts = allel.HaplotypeArray(sample.matrix()).count_alleles()
    pi = allel.mean_pairwise_difference(counts).sum() / plain.LENGTH
    theta = allel.watterson_theta(sample.positions + 1, counts, start=1, stop=plain.LENGTH)
    frequencies = counts.to_frequencies()
    expected = pi, theta, allel.tajima_d(counts), frequencies[:, 1].max()
    check("pi thetaW tajD maxFDA", sample, expected)
    for name, values in (("SFS", frequencies[:, 1]), ("foldedSFS", 2 * frequencies.min(axis=1))):
        bins = np.histogram(np.minimum(values + 1e-9, 1), 10, (0, 1))[0]
        check(name, sample, bins / plain.LENGTH)


def test_omega_skips_a_split_with_no_linkage_across_it(check):
    left, right = [1, 1, 1, 0, 0, 0, 0, 0, 0], [1, 0, 0] * 3
    check("Omega", Genotypes.from_matrix(range(6), [left] * 3 + [right] * 3, plain.LENGTH), [0])


@pytest.mark.parametrize(("name", "mapped"), [("iHS", False), ("iHS", True), ("nSL", False)])
def test_haplotype_scores_are_scikit_allels_standardised(registry, name, mapped):
    sample = plain.random_sample(4, (2,) * 20, 300)
    if mapped:
        uneven = GeneticMap(np.array([0.0, 3000, plain.LENGTH]), np.array([0, 0.01, 0.011]))
        sample = attrs.evolve(sample, genetic_map=uneven)
    counts = sample.allele_counts()
    common = sample.take((counts >= 2) & (counts <= 38))
    if name == "iHS":
        morgans = uneven.at(common.positions) if mapped else None
        scores = allel.ihs(
            common.matrix(), common.positions, morgans, min_maf=0, include_edges=True
        )
    else:
        scores = allel.nsl(common.matrix())
    bins = common.allele_counts() // 2
    sizes = [
        abs(score - scores[bins == b].mean()) / (scores[bins == b].std() or 1)
        for score, b in zip(scores, bins, strict=True)
    ]
    expected = [np.mean(np.compress(common.positions // 2000 == k, sizes)) for k in range(5)]
    features = plain.feature_set(registry, [name], subwindows=5)
    features = features.with_backgrounds([features.region_of(sample)])
    assert features.of_window(sample) == pytest.approx(expected)


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("diploids", [2, 5, 40])
@pytest.mark.parametrize("stretch", [1, 300, 1500], ids=["dense", "long spacings", "long gaps"])
def test_unstandardised_scores_are_scikit_allels(diploids, missing, stretch):
    sample = plain.random_sample(6, (2,) * diploids, 200, missing)
    sample = attrs.evolve(sample, positions=sample.positions * stretch, end=sample.end * stretch)
    region = Region(sample, sample.end)
    common = sample.take(20 * region.minor_counts >= region.called_counts)
    with np.errstate(all="ignore"):
        ihs = allel.ihs(common.matrix(), common.positions, min_maf=0, include_edges=True)
    for found, expected in (
        (homozygosity.ihs_scores(region), ihs),
        (homozygosity.nsl_scores(region), allel.nsl(common.matrix())),
    ):
        finite = np.isfinite(expected)
        assert found.positions.tolist() == common.positions[finite].tolist()
        assert found.values == pytest.approx(expected[finite], rel=1e-9, abs=1e-12)


def test_a_region_gives_dosages_of_any_ploidy():
    sample = plain.random_sample(5, (2, 1, 2, 4), 30, missing=0.1)
    scaled = plain.dosages(sample)
    expected = np.where(scaled < 0, -1, scaled * sample.samples.ploidies // 4)
    assert (Region(sample, plain.LENGTH).dosages == expected).all()
