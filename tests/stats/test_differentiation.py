"""F_ST, d_xy and PBS against scikit-allel, and `shic stats --reference`."""

import attrs
import numpy as np
import pytest

import shic
from support.several_populations import LENGTH, MEMBERS, saved, simulated

allel = pytest.importorskip("allel")
pytestmark = pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning:allel")

WINDOWS = {"window": LENGTH, "raw": True}


def by_allel(genotypes):
    calls = allel.GenotypeArray(genotypes.matrix().reshape(len(genotypes), -1, 2))
    return calls, [calls.count_alleles(1, list(one)) for one in MEMBERS.values()]


@pytest.mark.parametrize("missing", [0, 0.08])
@pytest.mark.parametrize("masked", [False, True])
def test_windows_equal_scikit_allel(tmp_path, missing, masked):
    genotypes, accessible = simulated(missing), np.ones(LENGTH, bool)
    if masked:
        accessible[np.arange(LENGTH) % 7000 < 2500] = False
    mask = shic.Intervals.from_flags(accessible)
    lines = (f"1\t{start}\t{end}\n" for start, end in zip(mask.starts, mask.ends, strict=True))
    (tmp_path / "mask.bed").write_text("".join(lines))
    table = shic.stats(
        **saved(tmp_path, genotypes) | WINDOWS,
        reference=["B", "C"],
        mask=tmp_path / "mask.bed",
        statistics="hudsonFst,wcFst,dxy,PBS,PBSn1",
        max_missing=1,
    )
    assert len(table) == 11
    for row in table.itertuples():
        inside = genotypes.masked(mask).between(row.start, row.end)
        calls, counts = by_allel(inside)
        for number, name in enumerate("BC", start=1):
            top, bottom = allel.hudson_fst(counts[0], counts[number])
            pair = [list(MEMBERS["A"]), list(MEMBERS[name])]
            a, b, c = (one.sum() for one in allel.weir_cockerham_fst(calls, pair, max_allele=1))
            dxy = allel.sequence_divergence(
                inside.positions + 1,
                counts[0],
                counts[number],
                start=row.start + 1,
                stop=row.end,
                is_accessible=accessible,
            )
            ours = [getattr(row, f"{one}_{name}") for one in ("hudsonFst", "wcFst", "dxy")]
            np.testing.assert_allclose(ours, [top.sum() / bottom.sum(), a / (a + b + c), dxy], 1e-9)
        theirs = [allel.pbs(*counts, len(inside), normed=normed)[0] for normed in (False, True)]
        np.testing.assert_allclose([row.PBS, row.PBSn1], theirs, 1e-9, 1e-14)


def test_each_snp_equals_scikit_allel(tmp_path):
    genotypes = simulated(0.08)
    options = saved(tmp_path, genotypes) | {"reference": ["B", "C"], "max_missing": 1}
    table = shic.stats(**options, per_snp=True)
    calls, counts = by_allel(genotypes)
    np.testing.assert_array_equal(table["pos"], genotypes.positions + 1)
    np.testing.assert_allclose(table["frequency_C"], counts[2].to_frequencies()[:, 1])
    top, bottom = allel.hudson_fst(counts[0], counts[2])
    pair = [list(MEMBERS["A"]), list(MEMBERS["C"])]
    a, b, c = (one.sum(axis=1) for one in allel.weir_cockerham_fst(calls, pair, max_allele=1))
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(table["hudsonFst_C"], top / bottom, atol=1e-12)
        np.testing.assert_allclose(table["wcFst_C"], a / (a + b + c), atol=1e-12)
    theirs = allel.pbs(*counts, 1, normed=False)
    np.testing.assert_allclose(
        table["PBS"][~np.isnan(theirs)], theirs[~np.isnan(theirs)], atol=1e-9
    )
    assert table["PBS"].notna().all() and np.isnan(theirs).any()


def measured(name, *matrices):
    focal, *_ = populations = tuple(
        shic.Genotypes.from_matrix(np.arange(len(one)), one, 1000) for one in matrices
    )
    statistic = shic.Registry().get(shic.Statistic, name)
    features = shic.FeatureSet(statistics=(statistic,), window=1000, subwindows=1)
    return features.of_window(attrs.evolve(focal, populations=populations))[0]


def test_haploids_get_weirs_estimator_for_alleles():
    rng = np.random.default_rng(1)
    matrices = [rng.random((50, size)) < rng.random((50, 1)) for size in (13, 6)]
    sizes, frequencies = np.array([[13], [6]]), np.array([one.mean(axis=1) for one in matrices])
    among = (sizes * (frequencies - (sizes * frequencies).sum(axis=0) / 19) ** 2).sum()
    within = (sizes * frequencies * (1 - frequencies)).sum() / 17
    size = 19 - (sizes**2).sum() / 19
    expected = (among - within) / (among + (size - 1) * within)
    assert measured("wcFst", *matrices) == pytest.approx(expected)


def test_a_snp_with_no_call_in_the_reference_adds_nothing():
    focal, reference = np.array([[1, 1, 0], [1, 0, 0]]), np.array([[0, 0, 0], [-1, -1, -1]])
    for name in ("hudsonFst", "wcFst", "dxy"):
        assert measured(name, focal, reference) == measured(name, focal[:1], reference[:1]) > 0


def test_the_default_columns_follow_the_references(tmp_path):
    options = saved(tmp_path, simulated()) | WINDOWS
    alone, one, two = (shic.stats(**options, reference=list(names)) for names in ("", "C", "BC"))
    assert list(one) == [*alone, "hudsonFst", "wcFst", "dxy"]
    pairs = [f"{name}_{other}" for name in ("hudsonFst", "wcFst", "dxy") for other in "BC"]
    assert list(two) == [*alone, *pairs, "PBS"]
    np.testing.assert_allclose(two["wcFst_C"], one["wcFst"])


def test_ratios_are_not_turned_into_shares(tmp_path):
    options = saved(tmp_path, simulated()) | {"reference": "B", "window": LENGTH}
    raw, shares = shic.stats(**options, raw=True), shic.stats(**options)
    np.testing.assert_allclose(shares.filter(like="hudsonFst").iloc[0], raw["hudsonFst"])
    np.testing.assert_allclose(shares.filter(like="dxy").iloc[0], raw["dxy"] / raw["dxy"].sum())


@pytest.mark.parametrize("unphased", ["", "B"])
def test_windowed_xp_scores_are_the_means_of_the_snps(tmp_path, unphased):
    options = saved(tmp_path, simulated(), unphased) | {"statistics": "XP-EHH,XP-nSL"}
    snps = shic.stats(**options, reference="B", per_snp=True, set="truncate=true")
    central = shic.stats(**options | WINDOWS, reference=["C", "B"]).iloc[5]
    inside = snps[(snps["pos"] > central["start"]) & (snps["pos"] <= central["end"])]
    for name in ("XP-EHH", "XP-nSL"):
        assert central[f"{name}_B"] == pytest.approx(inside[name].mean())


def test_an_unphased_reference_leaves_the_focal_sample_its_haplotypes(tmp_path):
    genotypes = simulated()
    phased = shic.stats(**saved(tmp_path, genotypes) | WINDOWS, reference="B")
    assert "H12" in phased
    assert shic.stats(**saved(tmp_path, genotypes, "B") | WINDOWS, reference="B").equals(phased)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"statistics": "pi,wcFst"}, "'wcFst' needs 1 reference population, and has none"),
        ({"statistics": "PBS", "reference": "B"}, "needs 2 reference populations, and has 1"),
        ({"statistics": "XP-EHH", "per_snp": True}, "Name each with --reference"),
    ],
)
def test_too_few_references_are_refused(tmp_path, options, words):
    with pytest.raises(shic.ShicError, match=words):
        shic.stats(**saved(tmp_path, simulated()) | options)


def test_a_scan_refuses_an_added_statistic_that_lacks_references(tmp_path):
    options = saved(tmp_path, simulated())
    with pytest.raises(shic.ShicError, match="'PBS' needs 2 reference populations"):
        shic.scan(options.pop("source"), **options, add_statistics="PBS")
