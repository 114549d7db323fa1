"""The estimator, on toy windows in which a dip marks the selected site."""

import attrs
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import shic

SUBWINDOW = 1000


@pytest.fixture(scope="module", autouse=True)
def short_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("shic_classifiers.default.estimator._LEAST_EXAMPLES_SEEN", 0)
        yield


def toy(count, seed, subwindows=5, slices=4):
    """A dip whose depth is s, in the centre (class 0), elsewhere (1), or nowhere (2)."""
    rng = np.random.default_rng(seed)
    labels = np.arange(count) % 3
    away = rng.choice([-1, 1], count) * rng.integers(1, max(subwindows // 2, 1) + 1, count)
    position = subwindows // 2 + rng.random(count) + (labels == 1) * away * (subwindows > 1)
    s = np.where(labels == 2, 0, rng.uniform(1.5, 3, count))
    centres = (np.arange(slices)[:, None] + 0.5) / slices + np.arange(subwindows)
    dips = s[:, None] * np.exp(-2 * np.abs(centres.ravel() - position[:, None]))
    X = np.exp(0.3 * rng.normal(size=dips.shape) - dips).astype(np.float32)
    truths = {"position": position * SUBWINDOW, "s": s, "age": np.zeros(count)}
    return X, labels, {name: np.where(s > 0, values, np.nan) for name, values in truths.items()}


def context(registry, subwindows=5, slices=4, jobs=1):
    return shic.Training(
        features=tuple(
            f"pi_slice{j + 1}of{slices}_win{k}" for j in range(slices) for k in range(subwindows)
        ),
        classes=tuple(registry.get(shic.RegionClass, c) for c in ("hard", "linkedHard", "neutral")),
        window=subwindows * SUBWINDOW,
        subwindows=subwindows,
        seed=1,
        jobs=jobs,
    )


def built(registry, training, **options):
    classifier = registry.get(shic.Classifier, "default").configured(options)
    return classifier.call(classifier.build, training)


def restored(registry, arrays):
    classifier = registry.get(shic.Classifier, "default")
    return classifier.call(classifier.restore, context(registry), arrays)


@pytest.fixture(scope="module")
def fitted(registry, short_training):
    return built(registry, context(registry)).fit(*toy(1500, 0))


def test_it_learns_the_classes_even_without_flanks(fitted):
    X, labels, _ = toy(900, 1)
    assert (fitted.predict(X) == labels).mean() > 0.9
    X[:, ["_win2" not in name for name in fitted.training.features]] = np.nan
    assert ((fitted.predict(X) == 0) == (labels == 0)).mean() > 0.85


def test_intervals_cover_and_are_narrower_than_the_prior(fitted):
    X, labels, truths = toy(3000, 2)
    found = fitted.predict_parameters(X[labels == 0])
    assert found.keys() == {"position", "s"}  # The age never varied.
    for name, (low, _, high) in ((name, rows.T) for name, rows in found.items()):
        true = truths[name][labels == 0]
        assert 0.85 <= ((low <= true) & (true <= high)).mean() <= 0.95
        assert np.median(high - low) < 0.8 * np.ptp(np.percentile(true, [5, 95]))


def test_a_sweep_just_outside_the_central_subwindow_is_placed_there(fitted):
    X, _, truths = toy(900, 3)
    beside = (truths["position"] > 3300) & (truths["position"] < 3700)
    estimates = fitted.predict_parameters(X[beside])["position"][:, 1]
    assert np.median(np.abs(estimates - truths["position"][beside])) < 100


def test_a_row_is_judged_alone(fitted):
    X = toy(70, 4)[0]
    assert fitted.predict_proba(X[40:41]) == pytest.approx(fitted.predict_proba(X)[40:41], rel=1e-4)
    assert fitted.predict_proba(X[:0]).shape == (0, 3)


def test_arrays_restore_the_same_predictions(registry, fitted):
    X, again = toy(40, 5)[0], restored(registry, fitted.to_arrays())
    assert np.array_equal(again.predict_proba(X), fitted.predict_proba(X))
    np.testing.assert_equal(again.predict_parameters(X), fitted.predict_parameters(X))


def test_damaged_arrays_are_refused(registry, fitted):
    arrays = fitted.to_arrays()
    for name, array in arrays.items():
        for damaged in (array[1:], array * np.nan):
            with pytest.raises(shic.ShicError, match=f"'{name}'"):
                restored(registry, arrays | {name: damaged})


def test_the_fit_is_the_same_on_any_number_of_threads(registry):
    fits = []
    for jobs in (1, 2):
        with threadpool_limits(jobs):
            estimator = built(registry, context(registry, jobs=jobs), passes=2)
            fits.append(estimator.fit(*toy(200, 6)).to_arrays())
    np.testing.assert_equal(*fits)


def test_without_truths_it_classifies_and_estimates_nothing(registry):
    estimator = built(registry, context(registry), networks=1).fit(*toy(900, 7)[:2])
    X, labels, _ = toy(600, 8)
    assert (estimator.predict(X) == labels).mean() > 0.85
    assert estimator.predict_parameters(X) == {}


def test_classes_of_the_left_and_right_flank_are_told_apart(registry):
    def sided(count, seed):
        X, labels, truths = toy(count, seed)
        return X, np.where(truths["position"] > 3 * SUBWINDOW, 3, labels), truths

    training = context(registry)
    hard, linked, neutral = training.classes
    left, right = (attrs.evolve(linked, name=name) for name in ("left", "right"))
    training = attrs.evolve(training, classes=(hard, left, neutral, right))
    estimator = built(registry, training, networks=1).fit(*sided(1200, 9))
    X, labels, _ = sided(600, 10)
    assert (estimator.predict(X) == labels).mean() > 0.85


@pytest.mark.parametrize(("subwindows", "slices"), [(1, 1), (1, 8), (3, 1), (101, 8)])
def test_any_layout_trains_on_two_replicates_a_class(registry, subwindows, slices):
    X, labels, truths = toy(6, 11, subwindows, slices)
    estimator = built(registry, context(registry, subwindows, slices)).fit(X, labels, truths)
    assert estimator.predict_proba(X).sum(axis=1) == pytest.approx(1)
    positions = estimator.predict_parameters(X)["position"]
    assert (np.diff(positions) >= 0).all()
    assert positions.min() >= 0 and positions.max() <= subwindows * SUBWINDOW
