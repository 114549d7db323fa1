import numpy as np
import pytest

from shic import FeatureSet, Genotypes, Intervals, ShicError, Statistic

COUNT = Statistic(name="count", compute=lambda region: len(region.positions), site_power=1)
ENDS = Statistic(
    name="ends",
    values=("first", "last"),
    scope="window",
    compute=lambda region: region.positions[[0, -1]],
)
SHARE = Statistic(
    name="share",
    needs_flanks=True,
    compute=lambda region: len(region.positions) / len(region.window.positions),
)
GENOTYPES = Genotypes.from_matrix([1, 2, 12, 25, 26], [[0, 1]] * 4 + [[1, 1]], 30)


def features_of(*statistics):
    return FeatureSet(statistics=statistics, window=30, subwindows=3)


def test_columns_follow_the_listed_order_and_fixed_sites_are_left_out():
    features = features_of(SHARE, ENDS, COUNT)
    assert dict(zip(features.columns, features.of_window(GENOTYPES), strict=True)) == {
        **{"share_win0": 0.5, "share_win1": 0.25, "share_win2": 0.25},
        **{"first": 1, "last": 25},
        **{"count_win0": 0.2, "count_win1": 0.1, "count_win2": 0.1},
    }


def test_a_mask_scales_sums_and_blanks_a_subwindow_with_too_few_sites():
    raw = features_of(COUNT).of_window(GENOTYPES.masked(Intervals.of([2, 24], [17, 26])))
    np.testing.assert_allclose(raw, [1 / 8, 1 / 7, np.nan])


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ([1, 1, 2], [0.25, 0.25, 0.5]),
        ([-1, 0, 2], [0, 0.25, 0.75]),
        ([0, 0, 0], [1 / 3] * 3),
        ([-2, -2, -2], [1 / 3] * 3),
        ([np.nan, 5, 5], [np.nan, 1 / 3, 1 / 3]),
    ],
)
def test_normalisation(raw, expected):
    np.testing.assert_allclose(features_of(COUNT).normalised(np.array(raw, float)), expected)


@pytest.mark.parametrize(
    ("compute", "message"),
    [(lambda region: [1, 2], "must give 1 number"), (lambda region: 1 / 0, "ZeroDivisionError")],
)
def test_a_faulty_statistic_is_named(compute, message):
    with pytest.raises(ShicError, match=f"'faulty'.*{message}"):
        features_of(Statistic(name="faulty", compute=compute)).of_window(GENOTYPES)
