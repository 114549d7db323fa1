import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, roc_auc_score, roc_curve

from shic import RegionClass
from shic.experiments.bootstrap import accuracy_judge, ranking_judge, resampled_weights
from shic.experiments.metrics import Answers, estimate_metrics, held_out_metrics, paired_table
from shic.experiments.tasks import default_tasks, ready_made_tasks
from shic.training.ranking import Ranking, area_under_curve

FIVE = ("hard", "linkedHard", "soft", "linkedSoft", "neutral")
TASKS = ready_made_tasks()


@pytest.fixture
def classes(registry):
    return lambda *names: [registry.get(RegionClass, name) for name in names]


@pytest.mark.parametrize("seed", range(5))
def test_ranking_matches_scikit_learn_with_ties_and_unequal_classes(seed):
    rng = np.random.default_rng(seed)
    labels = np.repeat(range(5), rng.integers(40, 200, 5))
    scores = np.round(rng.normal(labels < 2), seed)
    judge, used = ranking_judge(Ranking(labels, scores, [0, 1], [2, 4])), labels != 3
    for weights in resampled_weights(labels, 3, seed):
        found = judge(weights)
        for column, weight in enumerate(weights.T):
            given = {"y_true": labels[used] < 2, "y_score": scores[used]}
            given["sample_weight"] = weight[used]
            false, true, _ = roc_curve(**given, drop_intermediate=False)
            assert found["auc"][column] == pytest.approx(roc_auc_score(**given))
            for name, rate in (("power_at_1pct", 0.01), ("power_at_5pct", 0.05)):
                expected = np.interp(rate + 1e-11, false, true)
                assert found[name][column] == pytest.approx(expected, abs=1e-6)


def test_a_missing_score_ranks_last():
    assert area_under_curve(np.arange(4) < 2, np.array([np.nan, 5, 1, -1e300])) == 0.5


def test_accuracy_is_balanced():
    rng = np.random.default_rng(1)
    labels = np.repeat(range(3), [10, 100, 1000])
    calls = np.where(rng.random(len(labels)) < 0.3 * labels, labels, 0)
    found = accuracy_judge(labels, calls, [0, 1, 2])(next(resampled_weights(labels, 1, 1)))
    assert found["accuracy"][0] == pytest.approx(balanced_accuracy_score(labels, calls))


def estimates_of(classes, labels, scores_by_method, resamples=200):
    two, task = classes("hard", "neutral"), TASKS["hard_vs_neutral"]
    answers = {
        method: [Answers(two, np.zeros((len(labels), 2)), {task.name: one}) for one in by_seed]
        for method, by_seed in scores_by_method.items()
    }
    found = estimate_metrics("t", two, labels, answers, [task], 1, resamples)
    return [one for one in found if one.metric == "auc"]


def test_intervals_cover_the_true_auc(classes):
    rng, labels = np.random.default_rng(2), np.repeat([0, 1], 100)
    truth = 0.760250  # Φ(1/√2), for unit normals one apart
    covered = []
    for _ in range(200):
        (found,) = estimates_of(classes, labels, {"m": [rng.normal(labels == 0)]})
        low, high = np.quantile(found.resampled, [0.025, 0.975])
        covered.append(low < truth < high)
    assert 0.9 <= np.mean(covered) <= 0.99


def test_pairing_finds_a_difference_that_separate_intervals_hide(classes):
    rng, labels = np.random.default_rng(3), np.repeat([0, 1], 200)
    scores = rng.normal(labels == 0)
    given = {"a": [scores], "b": [scores + 0.05 * (labels == 0)], "same": [scores]}
    a, b, same = estimates_of(classes, labels, given)
    better, equal = paired_table([a, b]), paired_table([a, same])
    assert b.value < np.quantile(a.resampled, 0.975)
    assert (better["method"], better["baseline"]) == (["b"], ["a"])
    assert 0 < better["low"][0] < better["difference"][0] < better["high"][0]
    assert better["error_ratio"][0] == pytest.approx((1 - b.value) / (1 - a.value))
    assert better["ratio_low"][0] < better["error_ratio"][0] < better["ratio_high"][0] < 1
    assert [equal[name][0] for name in ("low", "high", "ratio_low", "ratio_high")] == [0, 0, 1, 1]


def test_intervals_span_training_seeds(classes):
    labels = np.repeat([0, 1], 50)
    (found,) = estimates_of(classes, labels, {"m": [1.0 - labels, np.zeros(100)]})
    assert found.value == 0.75
    assert set(found.resampled) == {0.5, 1}


def test_held_out_metrics_follow_the_classes(classes):
    labels = np.repeat(range(6), 20)
    table = held_out_metrics("m", classes(*FIVE, "hardPartial"), labels, np.eye(6)[labels], 1)
    assert list(table) == ["method", "test_set", "task", "metric", "value", "low", "high"]
    assert set(table["task"]) == {*TASKS, "hardPartial_vs_neutral"}
    assert table["value"] == pytest.approx([1] * len(table["value"]))


def test_only_the_tasks_that_apply_are_defaults(classes):
    names = [task.name for task in default_tasks(classes("hard", "neutral"))]
    assert names == ["hard_vs_neutral", "sweep_vs_neutral", "all_classes"]


@pytest.mark.parametrize(
    ("task", "known", "expected"),
    [
        ("sweep_vs_unselected", FIVE, ([0, 2], [1, 3, 4])),
        ("sweep_vs_unselected", ("hard", "soft", "neutral"), ([0, 1], [2])),
        ("hard_vs_soft", ("neutral", "hard"), ([1], [0])),
        ("hard_vs_neutral", ("soft", "linkedSoft", "neutral"), ([0], [2])),
        ("hard_vs_soft", ("soft", "neutral"), None),
    ],
)
def test_a_method_answers_with_the_classes_that_it_has(classes, task, known, expected):
    assert TASKS[task].sides_for_method(classes(*known), classes(*FIVE)) == expected
