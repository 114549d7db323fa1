"""The parts of a scan of several populations that need no scan."""

from types import SimpleNamespace

import numpy as np
import pytest

import shic
from shic.commands.output_folder import output_folder
from shic.commands.results import publish
from shic.commands.subfolders import population_folders
from shic.null_model.window_estimate import common_window
from shic.report.genome_charts import Differentiation, genome_chart
from shic.scanning.comparison import PopulationTables, comparison_table


def windows_of(p_values):
    """Two contigs of five subwindows, each of ten bases."""
    starts = np.tile(10 * np.arange(5), 2)
    return {
        "chrom": np.repeat(np.array(["1", "2"], object), 5),
        "start": starts,
        "end": starts + 10,
        "class": np.array([f"class{row}" for row in range(10)], object),
        "p_value": np.array(p_values, float),
    }


def tables_of(p_values, candidates, peaks):
    columns = "chrom", "start", "end", "class", "p_value", "q_value"
    listed = {name: [row[k] for row in candidates] for k, name in enumerate(columns)}
    return PopulationTables(windows_of(p_values), listed, *zip(*peaks, strict=True))


def test_loci_merge_candidates_and_give_every_populations_verdict():
    first = tables_of(
        [0.5] * 10,
        [("2", 10, 20, "soft", 1e-6, 1e-5), ("1", 0, 20, "hard", 1e-3, 0.02)],
        [(1e-6, 1e-5), (1e-3, 0.02)],
    )
    second = tables_of(
        [0.5] * 6 + [np.nan] + [0.5] * 3, [("1", 10, 30, "soft", 1e-4, 0.01)], [(1e-4, 0.01)]
    )
    third = tables_of(
        [0.9, 0.04, 0.2, 0.01, 0.9, 0.001, 0.7, 0.9, 0.9, 0.9], [], [(0.01, 0.2), (0.05, 0.4)]
    )
    table = comparison_table({"A": first, "B,C": second, "D": third}, None)
    assert [table[key] for key in ("chrom", "start", "end")] == [["2", "1"], [10, 0], [20, 30]]
    assert table["candidate_in"] == ["A", "A;B,C"]
    assert table["class_A"] == ["soft", "hard"] and table["q_value_A"] == [1e-5, 0.02]
    assert table["class_B,C"] == [None, "soft"] and np.isnan(table["p_value_B,C"][0])
    assert table["class_D"] == ["class6", "class1"]
    assert (table["p_value_D"], table["q_value_D"]) == ([0.7, 0.04], [1, 0.4])


def test_differentiation_is_drawn_under_the_p_values_and_averaged_within_contigs():
    fst = np.array([0, 0.3, 0.6, np.nan, 0.2, 1, 1, 1, 1, 1])
    chart = genome_chart(windows_of([0.5] * 10), [], 0.1, Differentiation({"fst": fst}, 3))
    top, below = chart.figure.axes
    assert top.get_shared_x_axes().joined(top, below)
    assert below.collections[0].get_offsets()[1].tolist() == [15e-6, 0.3]
    expected = [0.15, 0.3, 0.45, np.nan, 0.2, np.nan, 1, 1, 1, 1, 1, np.nan]
    np.testing.assert_allclose(below.lines[0].get_ydata(), expected)


@pytest.mark.parametrize(
    ("windows", "least", "expected"),
    [([30, 10, 20], 0, 20), ([20, 10], 0, 10), ([10, 11, 90, 70], 50, 70)],
)
def test_the_common_window_is_the_middle_one_unless_some_cannot_use_it(windows, least, expected):
    estimates = [
        SimpleNamespace(window=one, can_use=lambda window, one=one: one < least or window > least)
        for one in windows
    ]
    assert common_window(estimates) == common_window(estimates[::-1]) == expected


def test_any_labels_get_distinct_harmless_folders_in_any_order():
    plain = ["CEU", "a_b", "A,B", "São Tomé", "pop.1"]
    labels = [*plain, "ceu", "a/b", "a\\b", "..", ".", "/", "=1+1", "-x", "Report.html", "figures"]
    labels += ["summary.json", "comparison.tsv", "earlier-1", ".shic-lock", "語" * 300, "語" * 301]
    folders = population_folders(labels)
    assert folders == population_folders(labels[::-1])
    assert [folders[label] for label in plain] == plain
    taken = {name.casefold() for name in folders.values()}
    assert len(taken) == len(labels)
    assert not taken & {"report.html", "figures", "summary.json", "comparison.tsv", "earlier-1"}
    for name in taken:
        assert name[0] not in ".=-" and "/" not in name and len(name.encode()) < 255


@pytest.fixture
def write(runtime):
    """A run that leaves one file in each subfolder, or else at the top."""

    def run(output, subfolders=(), name="windows.tsv", inputs=(), meanwhile=lambda: None):
        with output_folder(output, inputs, runtime, subfolders) as (scratch, _):
            meanwhile()
            for folder in [scratch / one for one in subfolders] or [scratch]:
                folder.mkdir(exist_ok=True)
                (folder / name).write_text("result")
                publish(folder, "", [], runtime)
            publish(scratch, "", [], runtime)

    return run


def tables_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*.tsv")}


def test_a_run_of_other_populations_is_set_aside_whole(write, tmp_path):
    write(tmp_path, "AB")
    write(tmp_path, "AB")
    write(tmp_path, "AC")
    expected = {f"{one}/windows.tsv" for one in ("A", "C", "earlier-1/A", "earlier-1/B")}
    assert tables_in(tmp_path) == expected and not (tmp_path / "B").exists()


def test_a_separate_run_in_a_subfolder_is_set_aside_whole(write, tmp_path):
    write(tmp_path / "A", name="own.tsv")
    write(tmp_path, "AB")
    assert tables_in(tmp_path) == {"A/windows.tsv", "B/windows.tsv", "earlier-1/A/own.tsv"}


def test_no_other_run_writes_into_a_populations_subfolder(write, tmp_path):
    with pytest.raises(shic.ShicError, match="Another run is writing"):
        write(tmp_path, "AB", meanwhile=lambda: write(tmp_path / "B"))
    assert not list(tmp_path.iterdir())
    write(tmp_path, "AB")
    with pytest.raises(shic.ShicError, match="is part of the results in"):
        write(tmp_path / "B")


@pytest.mark.parametrize(
    ("name", "is_input", "message"),
    [("B/windows.tsv", True, "would replace"), ("B", True, "an input"), ("B", False, "a file")],
)
def test_a_file_in_a_subfolders_way_is_refused_before_any_work(
    write, tmp_path, name, is_input, message
):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.write_text("mine")
    with pytest.raises(shic.ShicError, match=message):
        write(tmp_path, "AB", inputs=[path] * is_input, meanwhile=pytest.fail)
    assert path.read_text() == "mine"
