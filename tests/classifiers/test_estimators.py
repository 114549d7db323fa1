"""The paper's classifier and its rivals, on features whose answer is known."""

import pickle

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from shic import Classifier, FeatureSet, RegionClass, ShicError, Statistic, Training
from shic_classifiers.baselines import BoostingOptions
from shic_classifiers.baselines.boosting import boost

NAMES = ["shic", "tajimas-d", "omega", "clr", "clr-omega", "sfselect", "evolboosting", "garud"]
STRENGTHS = {"hard": 1, "soft": 0.5, "linkedHard": 0.25, "linkedSoft": 0.15, "neutral": 0}


class Case:
    def __init__(self, registry, name, options=None, classes=None, jobs=1):
        self.classifier = registry.get(Classifier, name).configured(options)
        subwindows = 3 if self.classifier.layout == "window" else 1
        statistics = tuple(registry.get(Statistic, one) for one in self.classifier.statistics)
        self.names = list(classes or self.classifier.classes)
        self.training = Training(
            features=FeatureSet(statistics=statistics, window=3, subwindows=subwindows).columns,
            classes=tuple(registry.get(RegionClass, one) for one in self.names),
            window=3,
            subwindows=subwindows,
            seed=1,
            jobs=jobs,
        )
        self.X, self.y = self.draw(1)
        self.estimator = self.classifier.call(self.classifier.build, self.training)
        self.estimator.fit(self.X, self.y)

    def draw(self, seed):
        """Selection moves three features: down for Tajima's D, else up."""
        y = np.arange(len(self.names)).repeat(60)
        X = np.random.default_rng(seed).normal(1, 0.15, (len(y), len(self.training.features)))
        sign = -1 if self.classifier.name == "tajimas-d" else 1
        moved = slice(-3, None) if self.classifier.name == "sfselect" else slice(3)
        X[:, moved] += sign * 0.6 * np.array([STRENGTHS[one] for one in self.names])[y, None]
        return X.astype(np.float32), y

    def restore(self, arrays):
        return self.classifier.call(self.classifier.restore, self.training, arrays)


@pytest.fixture(scope="module", params=NAMES)
def case(request, registry):
    return Case(registry, request.param)


def assert_finds_hard_sweeps(case):
    X, y = case.draw(2)
    probabilities = case.estimator.predict_proba(X)
    assert probabilities.sum(axis=1) == pytest.approx(1) and (probabilities >= 0).all()
    hard, neutral = case.names.index("hard"), case.names.index("neutral")
    rows = np.isin(y, [hard, neutral])
    margin = probabilities[:, hard] - probabilities[:, neutral]
    assert roc_auc_score(y[rows] == hard, margin[rows]) > 0.95


def test_probabilities_find_hard_sweeps(case):
    assert_finds_hard_sweeps(case)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("classes", [["neutral", "hard"], list(STRENGTHS)[::-1]])
def test_other_lists_of_classes_work(registry, name, classes):
    assert_finds_hard_sweeps(Case(registry, name, classes=classes))


@pytest.mark.parametrize("name", NAMES[1:])
@pytest.mark.parametrize(
    ("first", "second"),
    [("hard", "neutral"), ("hard", "soft"), ("hard soft", "neutral"), ("hard", "soft neutral")],
)
def test_a_contrast_is_high_for_its_positive_side(registry, name, first, second):
    case = Case(registry, name)
    X, y = case.draw(2)
    sides = [[case.names.index(one) for one in side.split()] for side in (first, second)]
    rows = np.isin(y, sides[0] + sides[1])
    for positive, negative in (sides, sides[::-1]):
        scores = case.estimator.contrast(X[rows], positive, negative)
        assert roc_auc_score(np.isin(y[rows], positive), scores) > 0.8


def test_predictions_survive_storing_and_ignore_other_rows(case):
    X, _ = case.draw(3)
    expected = case.estimator.predict_proba(X)
    for copy in (
        case.restore(case.estimator.to_arrays()),
        pickle.loads(pickle.dumps(case.estimator)),
    ):
        assert (copy.predict_proba(X) == expected).all()
        assert (copy.predict_proba(X[7:8]) == expected[7:8]).all()


def test_damaged_arrays_are_refused(case):
    arrays = dict(case.estimator.to_arrays())
    for name, array in arrays.items():
        without = {other: value for other, value in arrays.items() if other != name}
        for damaged in (array[None], array.astype(str), array[..., :0], array * np.nan):
            with pytest.raises(ShicError, match="damaged"):
                case.restore(without | {name: damaged})
        with pytest.raises(ShicError, match="damaged"):
            case.restore(without)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("children", 0),
        ("children", 10**6),
        ("children", -(10**6)),
        ("roots", 10**6),
        ("features", 27),
    ],
)
def test_a_forest_that_would_loop_or_read_out_of_bounds_is_refused(registry, name, value):
    case = Case(registry, "shic", {"trees": 3})
    arrays = {key: array.copy() for key, array in case.estimator.to_arrays().items()}
    arrays[name].flat[0] = value
    with pytest.raises(ShicError, match=name):
        case.restore(arrays)


@pytest.mark.parametrize(("jobs", "split"), [(1, 10), (2, 10), (1, 1000)])
def test_the_forest_is_scikit_learns(registry, jobs, split):
    case = Case(registry, "shic", {"min_samples_split": split}, jobs=jobs)
    forest = ExtraTreesClassifier(max_features=None, min_samples_split=split, random_state=1)
    forest.fit(case.X, case.y)
    X, _ = case.draw(2)
    assert (case.estimator.predict_proba(X) == forest.predict_proba(X)).all()
    assert (case.estimator.feature_importances_ == forest.feature_importances_).all()


@pytest.mark.slow
def test_the_grid_search_finds_settings_that_work(registry):
    """With these settings and no search, a tree would be a single leaf."""
    options = {"trees": 2, "min_samples_split": 1000, "grid_search": True}
    assert_finds_hard_sweeps(Case(registry, "shic", options, ["hard", "neutral"]))


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_sfselect_is_scikit_learns_one_against_one_svm(registry, kernel):
    def weighted(X):
        values = X * np.linspace(0.05, 0.95, 10)
        return values / np.linalg.norm(values, axis=1, keepdims=True)

    case = Case(registry, "sfselect", {"kernel": kernel})
    machine = SVC(kernel=kernel, decision_function_shape="ovo").fit(weighted(case.X), case.y)
    X, _ = case.draw(2)
    expected = machine.decision_function(weighted(X))[:, 1]
    assert case.estimator.contrast(X, [0], [2]) == pytest.approx(expected, abs=0.02)


def test_boosting_recovers_a_sparse_logistic_model():
    rng = np.random.default_rng(1)
    X = rng.normal(3, 2, (5000, 20))
    y = rng.random(len(X)) < expit(X[:, 0] - 0.5 * X[:, 1] - 1)
    weights = boost(X, y, BoostingOptions())
    assert weights[:-1] == pytest.approx([1, -0.5] + [0] * 18, abs=0.08)
    assert weights[-1] == pytest.approx(-1, abs=0.3)
    assert np.count_nonzero(weights) < 12


@pytest.mark.parametrize(("subwindow", "expected"), [("extreme", 2), ("central", 1)])
def test_tajimas_d_is_scored_by_its_own_value(registry, subwindow, expected):
    estimator = Case(registry, "tajimas-d", {"subwindow": subwindow}).estimator
    assert estimator.contrast(np.array([[-2.0, -1, 0]]), [0], [2]) == [expected]


def test_garud_counts_the_simulations_within_the_radius(registry):
    case = Case(registry, "garud")
    X = np.vstack([case.draw(2)[0], np.full(6, 9)])

    def expected(summarise, negative):
        near = np.linalg.norm(summarise(X)[:, None] - summarise(case.X), axis=2) <= 0.1
        hard, other = (near[:, case.y == label].sum(axis=1) for label in (0, negative))
        return [a / (a + b) if a + b else 0.5 for a, b in zip(hard, other, strict=True)]

    def peak(rows):
        return np.array([row[row[:3].argmax() :: 3] for row in rows])

    assert case.estimator.contrast(X, [0], [4]) == pytest.approx(expected(lambda X: X[:, 1::3], 4))
    assert case.estimator.contrast(X, [0], [1]) == pytest.approx(expected(peak, 1))


@pytest.mark.parametrize("classes", [None, ["hard", "neutral"]])
@pytest.mark.parametrize(
    "options",
    [
        {"parameters": {"n_estimators": "20", "max_depth": "None"}},
        {"estimator": "sklearn.svm.LinearSVC", "parameters": {"C": "1e-1"}, "standardise": True},
        {"estimator": "RidgeClassifier"},
        {"estimator": "GaussianNB"},
    ],
)
def test_any_scikit_learn_classifier_is_a_repeatable_method(registry, options, classes):
    first, second = (Case(registry, "sklearn", options, classes) for _ in range(2))
    assert_finds_hard_sweeps(first)
    assert (first.estimator.predict_proba(first.X) == second.estimator.predict_proba(first.X)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": "collections.Counter"}, "collections.Counter"),
        ({"estimator": "sklearn.linear_model.Ridge"}, "classifier"),
        ({"estimator": "sklearn.utils.Bunch"}, "classifier"),
        ({"estimator": "RandomForestClasifier"}, "RandomForestClassifier"),
        ({"parameters": {"tres": 3}}, "tres"),
        ({"parameters": {"n_estimators": -3}}, "n_estimators"),
        ({"estimator": "VotingClassifier"}, "estimators"),
    ],
)
def test_bad_scikit_learn_options_are_refused_before_any_work(registry, options, message):
    with pytest.raises(ShicError, match=message):
        registry.get(Classifier, "sklearn").configured(options)
