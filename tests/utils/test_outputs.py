import numpy as np

from shic.utils.outputs import write_table


def test_a_column_may_be_any_collection(tmp_path):
    counts = {f"s{number}": number for number in range(2500)}
    table = {"name": counts.keys(), "count": counts.values(), "half": np.arange(2500) / 2}
    write_table(tmp_path / "a.tsv", table)
    rows = [f"s{number}\t{number}\t{number / 2:g}" for number in range(2500)]
    assert (tmp_path / "a.tsv").read_text().splitlines() == ["name\tcount\thalf", *rows]
