"""A table of hundreds of candidates, in a browser."""

import numpy as np
import pytest

import shic
from shic.report.candidate_sections import candidate_row
from shic.report.html import write_report
from shic.utils.page import Listing

COUNT = 300


def record(rank):
    """With every column, and wide values in each."""
    start = 100_000_000 + 1_000_000 * (rank * 7 % COUNT) if rank > 2 else 9_000_000
    estimates = {"position": start, "alpha_2Ns": 10_000.0 / rank, "age_2N": 0.00123}
    return {
        "rank": rank,
        "chrom": f"Pf3D7_{rank % 12 + 1}_v3" if rank != 9 else "scaffold_" * 6,
        "start": start,
        "end": start + 1_100_000,
        "class": "hardPartial",
        "probability": 0.9987,
        "p_value": 10 ** (-30 + rank / 11),
        "q_value": 1.2e-5,
        "scope": "unclear",
        **{name + end: one for name, one in estimates.items() for end in ("", "_low", "_high")},
        "variant": None if rank == 1 else "chr2:136608646:GATTACAGATTACA:<DEL>",
        "variant_pos": start,
        "variant_probability": 1 / rank,
        "credible_variants": 5 * rank,
        "not_in_file": 0.03,
        "genes": ",".join(f"ENSG0000{rank:04}{gene:03}" for gene in range(12)),
        "gene_probabilities": ",".join(["0.083"] * 12),
        "flags": "beside a contig's end; position no surer than its prior",
    }


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("listing")
    listing = Listing([candidate_row(record(rank)) for rank in range(1, COUNT + 1)])
    with shic.Runtime(shic.RunOptions(jobs=1, quiet=True)) as runtime:
        write_report(folder, "", [], [shic.ReportSection("", [listing])], runtime)
    return folder / "report.html"


@pytest.fixture
def page(browser, report):
    browser.open(report)
    yield browser
    assert browser.errors == []


def ranks(page):
    return [int(one) for one in page.each("td:first-child")]


def sorted_by(page, heading):
    page.click(f"th:nth-child({page.each('th').index(heading) + 1})")
    return ranks(page)


def test_every_row_is_there_and_no_column_is_clipped(page):
    assert ranks(page) == list(range(1, COUNT + 1))
    page.click("summary")
    assert page.each("details[open]", "one.innerText.includes('ENSG00000001011')") == [True]
    assert not any(page.each("html, .table, td", "one.scrollWidth > one.clientWidth"))


def test_numbers_sort_as_numbers_and_unknown_values_go_last(page):
    rising = list(range(1, COUNT + 1))
    assert sorted_by(page, "alpha_2Ns") == rising[::-1]
    assert sorted_by(page, "p") == rising
    assert sorted_by(page, "p") == rising[::-1]
    assert sorted_by(page, "credible set") == rising
    assert sorted_by(page, "best variant") == rising[::-1]
    assert sorted_by(page, "best variant") == [*rising[1:], 1]
    starts = [record(rank)["start"] for rank in rising]
    contigs = [99 if rank == 9 else rank % 12 for rank in rising]
    assert sorted_by(page, "place") == (np.lexsort([starts, contigs]) + 1).tolist()


def test_the_filter_needs_every_word_and_finds_folded_genes(page):
    page.type("input", "ensg00000250011")
    assert ranks(page) == [250] and page.each("output") == [f"1 of {COUNT}"]
    page.type("input", "<del> _2_v3")
    assert ranks(page) == list(range(13, COUNT + 1, 12))
    page.type("input", " ")
    assert len(ranks(page)) == COUNT
