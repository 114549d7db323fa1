import numpy as np
import pytest

import shic
from shic import FeatureSet, Genotypes, Intervals, ShicError, Statistic
from shic.training.method import Method, MethodChoice
from shic.training.replicates import Replicates
from shic.training.training import fit_model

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


@pytest.mark.parametrize("takes_nan", [False, True])
def test_nan_reaches_a_classifier_that_takes_it_and_is_imputed_for_others(registry, takes_nan):
    class Recorder:
        def fit(self, X, y):
            self.seen = X

    classifier = shic.Classifier(
        name="recorder",
        build=lambda training: Recorder(),
        classes=(),
        normalised=False,
        takes_nan=takes_nan,
    )
    statistics = (registry.get(shic.Statistic, "pi"), shic.Statistic(name="odd", compute=len))
    classes = tuple(registry.get(shic.RegionClass, name) for name in ("hard", "neutral"))
    method = Method(name="recorder", classifier=classifier, statistics=statistics, classes=classes)
    features = shic.FeatureSet(statistics=statistics, window=100, subwindows=1)
    raw = np.array([[1, 2], [1, np.nan], [1, 4], [1, 6], [np.nan, np.nan]], np.float32)
    data = Replicates(raw=raw, labels=np.array([0, 0, 1, 1, 1]))
    seen = fit_model(method, features, data, None, 1, 1).estimator.seen
    assert np.array_equal(seen[:, 1], [2, np.nan if takes_nan else 4, 4, 6], equal_nan=True)


def test_a_statistic_is_added_to_a_method_without_listing_the_rest(registry):
    def names(setting):
        return [one.name for one in MethodChoice.from_setting(setting).resolve(registry).statistics]

    assert names({"name": "shic", "add": ["tajD"]}) == [*names("shic"), "tajD"]
