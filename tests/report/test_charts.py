import numpy as np
import pytest
from matplotlib.colors import to_rgba

import shic
from shic.report.classifier_charts import confusion_chart
from shic.report.genome_charts import Mark, genome_chart, probability_chart
from shic.report.html import write_report


@pytest.fixture
def classes(registry):
    return [registry.get(shic.RegionClass, name) for name in ("neutral", "hard")]


def windows_of(hard, chroms="1"):
    starts = 1e6 * np.arange(len(hard))
    return {
        "chrom": np.broadcast_to(np.array(chroms, object), len(hard)),
        "start": starts,
        "end": starts + 1e6,
        "p_hard": hard,
        "p_neutral": 1 - hard,
        "p_value": 1 - 0.9 * hard,
    }


def shares_in_colour(chart, colour):
    pixels = chart.figure.axes[0].images[0].get_array()
    return (pixels == np.round(255 * np.array(to_rgba(colour)))).all(axis=2).mean(axis=0)


def test_probabilities_are_stacked_in_place_though_the_last_subwindow_is_short(classes):
    windows = windows_of(np.array([0.3, np.nan, 1]))
    windows["end"][-1] = 2.5e6
    chart = probability_chart(windows, classes, [])
    assert shares_in_colour(chart, classes[1].colour).tolist() == [0.3, 0, 1]
    assert shares_in_colour(chart, "white").tolist() == [0, 1, 0]
    assert chart.figure.axes[0].images[0].get_extent()[:2] == [0, 3]
    assert chart.figure.axes[0].get_xlim() == (0, 2.5)


def test_one_selected_subwindow_shows_on_a_long_contig(classes):
    hard = np.zeros(30_000)
    hard[20_001] = 0.8
    shares = shares_in_colour(probability_chart(windows_of(hard), classes, []), classes[1].colour)
    assert shares.sum() == 0.8
    assert shares.argmax() / len(shares) == pytest.approx(2 / 3, abs=0.002)


def test_a_candidate_is_drawn_above_its_own_subwindow():
    windows = windows_of(np.array([0, 0, 0, 1.0]), list("aabb"))
    candidate = Mark("b", 3.5e6, 0.1)
    _, second, marked = genome_chart(windows, [candidate], 0.1).figure.axes[0].collections
    assert np.allclose(marked.get_offsets(), second.get_offsets()[-1:])


def test_a_confusion_matrix_gives_shares_of_the_true_class(classes):
    chart = confusion_chart(classes, np.array([0, 0, 0, 0, 1]), np.eye(2)[[0, 0, 0, 1, 1]])
    cells = {text.get_position(): text.get_text() for text in chart.figure.axes[0].texts}
    assert cells == {(0, 0): "75", (1, 0): "25", (1, 1): "100"}


def test_the_report_is_the_same_on_any_number_of_jobs(tmp_path, classes):
    written = []
    for jobs in (1, 2):
        windows = windows_of(np.linspace(0, 1, 5))
        charts = [genome_chart(windows, [], 0.1), probability_chart(windows, classes, [])]
        with shic.Runtime(shic.RunOptions(jobs=jobs, quiet=True)) as runtime:
            write_report(tmp_path, "", [], [shic.ReportSection("", charts)], runtime)
        written.append({path.name: path.read_bytes() for path in tmp_path.rglob("*.*")})
    assert written[0] == written[1] and len(written[0]) == 3
