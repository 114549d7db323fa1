import numpy as np

from shic.utils.outputs import write_table


def test_a_column_may_be_any_collection(tmp_path):
    counts = {f"s{number}": number for number in range(2500)}
    table = {"name": counts.keys(), "count": counts.values(), "half": np.arange(2500) / 2}
    write_table(tmp_path / "a.tsv", table)
    rows = [f"s{number}\t{number}\t{number / 2:g}" for number in range(2500)]
    assert (tmp_path / "a.tsv").read_text().splitlines() == ["name\tcount\thalf", *rows]


def test_text_that_a_spreadsheet_would_run_is_escaped_in_tables_alone(tmp_path):
    names = ["=1+1", "+A1", "-A1", "@SUM(A1)", "'=1+1", "'tis", "-", "-3", "a=b"]
    table = {"name": np.array(names), "value": np.full(len(names), -1e-7)}
    for file in ("a.tsv", "a.bed", "a.bedGraph"):
        write_table(tmp_path / file, table)
        written = [line.split("\t") for line in (tmp_path / file).read_text().splitlines()[1:]]
        escaped = 5 if file == "a.tsv" else 0
        assert written == [["'" * (i < escaped) + name, "-1e-07"] for i, name in enumerate(names)]
