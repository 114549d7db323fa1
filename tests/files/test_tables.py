"""Text files as people save them."""

import csv
import io

import numpy as np
import pytest

from shic import Sample, ShicError
from shic.files import (
    Column,
    Span,
    read_bed,
    read_genes,
    read_genetic_map,
    read_individuals,
    read_table,
)
from shic.utils.outputs import write_table

COLUMNS = Column("name"), Column("position", int, ("pos",)), Column("rate", float)


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "table").write_bytes(text.encode())
        return tmp_path / "table"

    return write


@pytest.mark.parametrize(
    "text",
    [
        "a\t1200\t0.5\nb\t3\t2\n",
        "a  1200 0.5\n  b 3   2",
        "a\t1200\t0.5\nb 3\t2\n",
        "\ufeffName,Position,Rate\r\na,1200,0.5\r\n,,\r\n\r\nb,3,2\r\n",
        "My table, of 2024\n\nRATE;POS;NAME;\n0,5;1.200,00;a;\n2;3;b;\n",
        '"name","pos","rate"\r"a","1,200","5e-1"\r"b", "3", "2.0"\r',
        "# made by me\n#pos\tname\trate\n1200.0\ta\t0.5\n3\tb\t2\n",
        "Title\nwho\twhere\thow fast\na\t1200\t0.5\nb\t3\t2\n",
        "a\t1 200\t0.5\nb\t3\t2\n",
        "name pos rate\na\t1200\t0.5\nb\t3\t2\n",
    ],
)
def test_forms_of_one_table(file, text):
    table = read_table(file(text), COLUMNS)
    assert table["name"] == ["a", "b"]
    assert table["position"].tolist() == [1200, 3] and table["rate"].tolist() == [0.5, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\t1x\t0.5\nb\t3\t2\n", "line 1: '1x' is not a number"),
        ("a\t1\t0.5\n\nb\t3.5\t2\n", "line 3: the position '3.5' is not a whole number"),
        ("a\t1\t0.5\nb\t3\t1\nc\t4\n", "line 3: there is no rate"),
        ("a;1;1,234\nb;2;3\n", "decimal or a thousands mark"),
        ("a;1.000;1\nb;2;3\n", "decimal or a thousands mark"),
        ("a\t1 kb\t5 cM\nb\t3\t2\n", "line 1: '1 kb' is not a number"),
        ("just some words\n", "expected the columns name, position, rate"),
        ('a,1,2\nb,3,4,"two\nlines"\nc,5,6\n', "line 2: a quote is not closed"),
        ("name,pos,rate,rate\na,1,2,3\n", "two different columns headed 'rate'"),
        ("\n\n", "no rows"),
        ("a\0\t\0", "not UTF-8"),
    ],
)
def test_faults_name_their_line(file, text, message):
    with pytest.raises(ShicError, match=message):
        table = read_table(file(text), COLUMNS)
        table["position"], table["rate"]


def test_bed_keeps_names_and_order(file):
    path = file("browser position x\nchr2 5 9 A,B\nchr1 0 3\n")
    assert read_bed(path) == [Span("chr2", 5, 9, "A,B"), Span("chr1", 0, 3)]
    with pytest.raises(ShicError, match="line 1: 9 to 5 is no interval"):
        read_bed(file("1\t9\t5\n"))


def test_hapmap_and_plink_give_the_same_distances(shared):
    folder = shared / "real-data/human-support"
    hapmap = read_genetic_map(folder / "genetic_map_GRCh37_chr2_133-141Mb.txt.gz").find("2")
    plink = read_genetic_map(folder / "plink.chr2_133-141Mb.GRCh37.map").find("chr2")
    assert len(plink.positions) == 10_430 and plink.morgans[0] == pytest.approx(1.51036783)
    np.testing.assert_allclose(hapmap.at(plink.positions), plink.morgans)


@pytest.mark.parametrize(
    ("text", "message"),
    [("1 . 0 10\n1 . 0 20\n", "never change"), ("1 . 2 10\n1 . 1 20\n", "line 2: the map falls")],
)
def test_maps_that_are_none(file, text, message):
    with pytest.raises(ShicError, match=message):
        read_genetic_map(file(text))


@pytest.mark.parametrize(
    "text",
    [
        "##gff-version 3\nchr1\t.\tregion\t1\t99\t.\t+\t.\tID=1\n"
        "chr1\t.\tgene\t11\t20\t.\t+\t.\tID=g1;Name=A%3C\nchr1\t.\texon\t11\t12\t.\t+\t.\tID=e\n"
        "chr1\t.\tncRNA_gene\t31\t40\t.\t-\t.\tID=B\n##FASTA\n>chr1\nACGT\n",
        '1\tx\texon\t11\t12\t.\t+\t.\tgene_id "g"; gene_name "A<";\n'
        '1\tx\texon\t18\t20\t.\t+\t.\tgene_id "g"; gene_name "A<";\n'
        '1\tx\texon\t31\t40\t.\t+\t.\tgene_id "B";\n',
        "1\t30\t40\tB\t0\t+\t30\t40\t0\n1\t10\t20\tA<\t0\t+\t10\t20\t0\n",
    ],
)
def test_genes(file, text):
    genes = read_genes(file(text))
    assert genes.overlapping("1", 19, 31) == ["A<", "B"]
    assert genes.overlapping("chr1", 14, 15) == ["A<"]
    assert genes.overlapping("1", 20, 30) == genes.overlapping("2", 0, 99) == []


def test_individuals(file):
    text = "Pop,Sample,Age,Ploidy\nEF,a,250,pseudo-haploid\nCEU,b,,\nCEU,c,0,2\n"
    assert read_individuals(file(text)) == (
        Sample("a", 1, False, "EF", 250),
        Sample("b", 0, True, "CEU", 0),
        Sample("c", 2, True, "CEU", 0),
    )
    with pytest.raises(ShicError, match="generations"):
        read_individuals(file("individual,population,age_years\na,EF,7000\n"))
    with pytest.raises(ShicError, match="line 2: the age is unknown"):
        read_individuals(file("a,EF,250\nb,EF,NA\n"))


def test_an_age_with_a_thousands_mark_is_never_read_as_a_fraction(file):
    assert read_individuals(file("a;EF;1,550\nb;EF;167\n"))[0].age == 1550
    assert read_individuals(file("a;EF;1.550\nb;EF;16.5\n"))[0].age == 1.55
    with pytest.raises(ShicError, match="thousands mark"):
        read_individuals(file("a;EF;1.550\nb;EF;167\n"))


def test_a_spreadsheet_error_is_not_a_comment(file):
    read = read_individuals(file("# a comment\na,EF\n#DIV/0!,EF\n"))
    assert [one.name for one in read] == ["a", "#DIV/0!"]


@pytest.mark.parametrize("text", ["1:5", "1:9-5", "1:a-b"])
def test_bad_regions(text):
    with pytest.raises(ShicError, match="region"):
        Span.parse(text)


def test_a_map_may_be_named_from_the_catalogue(monkeypatch, tmp_path):
    monkeypatch.setattr("shic.files.tables.maps.catalogue_maps", lambda name: {"2": name})
    assert read_genetic_map(tmp_path / "HomSap/HapMapII").find("chr2") == "HomSap/HapMapII"


def test_a_long_table_keeps_its_line_numbers_and_late_columns(file):
    table = read_table(file("a\t1\t2\n" * 5000 + "\nb\t3\tx\tmore\n"), COLUMNS)
    assert table["position"].sum() == 5003 and table.cells(3)[-2:] == ["", "more"]
    with pytest.raises(ShicError, match="line 5002"):
        table["rate"]


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_cells_are_those_that_the_csv_module_wrote(file, separator):
    rng = np.random.default_rng(5)
    words = ["a", "12", "", "c d", '"e"', 'f"', "NA", "é", separator.join("gh")]
    rows = [[f"r{n}", "1", "2", *rng.choice(words, rng.integers(4)).tolist()] for n in range(300)]
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows(rows)
    table = read_table(file(stream.getvalue()), COLUMNS)
    assert table.rows == [row + [""] * (6 - len(row)) for row in rows]


def test_escaped_text_reads_back(tmp_path):
    names = ["=1+1", "'=1+1", "'tis", "@a", "-b"]
    write_table(tmp_path / "a.tsv", {"name": names, "=b": names})
    table = read_table(tmp_path / "a.tsv", (Column("name"),))
    assert table["name"] == names and table.header == ["name", "=b"]


@pytest.mark.parametrize("name", ["Total", "ID", "#7", "my sample", "name"])
@pytest.mark.parametrize("header", ["", "id\tpop\tage\n"])
def test_no_individual_vanishes_for_its_name(file, name, header):
    for names in ([name, "a", "b"], ["a", "b", name]):
        rows = "".join(f"{one}\tEF\t3\n" for one in names)
        read = read_individuals(file(f"{header}{rows}#c\tEF\t3\nTotal\t\t9\n"))
        assert [one.name for one in read] == names


@pytest.mark.parametrize("label", ["Total", "TOTAL:", '"Grand Total"'])
def test_a_row_of_totals_is_no_contig(tmp_path, label):
    (tmp_path / "a.bed").write_text(f"total1,1,5\n2,10,20\n{label},11,25\n")
    assert read_bed(tmp_path / "a.bed") == [Span("total1", 1, 5), Span("2", 10, 20)]
