"""Maps, genes, Demes graphs and simulations, as other programs write them."""

from pathlib import Path

import demes
import msprime
import numpy as np
import pytest
from click.testing import CliRunner

import shic
from shic import Demography, ShicError
from shic.cli.main import main
from shic.files import read_genes, read_genetic_map, read_masks, read_ms
from shic.utils.yaml_file import read_yaml, yaml_text
from shic_introgression.model.history import read_history
from shic_introgression.options import DATA, Graph
from shic_simulators.history import history_of
from support.vcf_files import record, save

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture
def file(tmp_path):
    def write(text):
        if (INPUTS / text[:100]).is_file():
            return INPUTS / text
        (tmp_path / "file").write_text(text)
        return tmp_path / "file"

    return write


@pytest.mark.parametrize(
    ("text", "positions", "centimorgans"),
    [
        ("maps/decode.map", [0, 1000, 5000], [0.001, 0.004]),
        ("maps/pyrho.map", [0, 1000, 5000], [0.001, 0.008]),
        ("maps/shapeit2.map", [999, 499_999, 999_999], [0.499, 0.5]),
        ("maps/plink_neg.map", [999, 999_999], [0.999]),
        ("chrom name Morgans position\n1 a 0 1\n1 b 0.01 1000001\n", [0, 1e6], [1]),
        ("chrom name cM position\n1 a 0 1\n1 b 0.01 1000001\n", [0, 1e6], [0.01]),
        ("1 a 50 50000001\n1 b 50.01 51000001\n", [50e6, 51e6], [0.01]),
        ("1 1 0 1\n1 2 1 1000001\n1 3 2 2000001\n", [0, 2e6], [2]),
        ("pos\tchr\tcM\n1\t1\t0\n1000001\t1\t2\n", [0, 1e6], [2]),
        ("Position(bp) Rate(cM/Mb)\n1 2\n1000001 3\n2000001 0\n", [0, 1e6, 2e6], [2, 3]),
        ("0 1e+05 1e-8\n100000 200000 3e-8\n", [0, 1e5, 2e5], [0.1, 0.3]),
        ("1 0 1000 1e-8\n1 1000 2000 3e-8\n", [0, 1000, 2000], [0.001, 0.003]),
        ("chrom start end cM/Mb\n1 0 1000 1\n1 2000 3000 3\n", [1000, 2000], [0.002]),
    ],
)
def test_maps(file, text, positions, centimorgans):
    genetic_map = read_genetic_map(file(text)).find("1")
    assert 100 * np.diff(genetic_map.at(positions)) == pytest.approx(centimorgans)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("maps/plink_morgans.map", "0.01 cM/Mb if its unit is cM, and 1 if it is Morgans"),
        ("1 a 0.5 50000000\n1 b 0.502 50010000\n", "if it is Morgans"),
        ("maps/bedgraph_int.map", "If they are in cM/Mb, say so in a header"),
        ("1 a 1000 1000\n1 b 5000 5000\n", "which no genome has"),
        ("start end cM/Mb\n0 10 1e-8\n10 20 1e-8\n", "which no genome has"),
        ("start end cM/Mb\n0 10 1\n5 20 1\n", "line 3: the interval .* overlaps"),
        ("1000 1.0 0.001\n5000 1.0 0.005\n", "no header says what it holds"),
    ],
)
def test_a_map_of_unknown_meaning_is_refused(file, text, message):
    with pytest.raises(ShicError, match=message):
        read_genetic_map(file(text))


def test_an_interval_list_counts_from_one():
    mask = read_masks([INPUTS / "maps/a.interval_list"])["1"]
    assert (mask.starts.tolist(), mask.ends.tolist()) == ([0], [10])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("genes/a.gtf", "LCT"),
        ("genes/fly.gff3", "a"),
        ('1\te\tgene\t101\t200\t.\t+\t.\t"gene_id ""E1""; gene_name ""LCT"";"\n', "LCT"),
        ("1\te\tgene\t101\t200\t.\t+\t.\tID=g;Name=l(2)gl 5';Note=gene_name x\n", "l(2)gl 5'"),
    ],
)
def test_gene_names(file, text, name):
    assert read_genes(file(text)).overlapping("1", 100, 101) == [name]


def test_genes_on_other_contigs_stop_a_scan(tmp_path):
    vcf = save(tmp_path / "a.vcf", [record(n, "0|1 0|0", chrom="2") for n in (2, 4)])
    with pytest.raises(ShicError, match=r"on NC_000002\.12, and the genotypes on 2"):
        shic.scan(vcf, tmp_path / "out", genes=INPUTS / "genes/refseq.gff3", jobs=1)


@pytest.mark.parametrize("path", sorted(INPUTS.glob("demes/*")), ids=lambda path: path.name)
def test_a_demes_file_means_what_it_means_to_demes(path, tmp_path):
    expected, read = demes.load(path).in_generations(), Graph.from_setting(path)
    assert read.graph.asdict() == expected.asdict()
    (tmp_path / "resolved.yaml").write_text(yaml_text(read.as_setting()))
    again = Graph.from_setting(read_yaml(tmp_path / "resolved.yaml"))
    assert again.graph.isclose(expected)
    assert read.generation_time == again.generation_time == (25 if path.stem == "kya" else None)


GRAPH = "time_units: {}\ngeneration_time: 25\ndemes: [{{name: A, epochs: [{{start_size: 9}}]}}]"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("unit", "years"), [("Years", 25), ("yr", 25), ("moons", None)])
def test_units_of_time(tmp_path, unit, years, encoding):
    (tmp_path / "a.yaml").write_text(GRAPH.format(unit), encoding, newline="\r\n")
    assert Demography.from_setting(tmp_path / "a.yaml").generation_time == years


def test_generations_are_never_divided_by_the_generation_time(file):
    with pytest.raises(ShicError, match="time_units: generations"):
        Demography.from_setting(file(GRAPH.format("Generations")))


def test_a_pulse_at_a_branching_is_simulated_as_msprime_does():
    graph = demes.load(INPUTS / "demes/pulse_at_branch.yaml")
    debugger = msprime.Demography.from_demes(graph).debug()
    expected = debugger.lineage_probabilities([101], sample_time=0)[0, 3]
    assert expected.tolist() == [0, 0.5, 0.5, 0]
    assert history_of(graph).ancestry[0, 3].tolist() == expected.tolist()


def test_timing_gives_a_pulse_to_a_deme_that_branches_off_with_it():
    document = demes.load(DATA / "A.yaml").in_generations().asdict()
    pulse = max(document["pulses"], key=lambda one: one["time"])
    twin = {"name": "twin", "ancestors": [pulse["dest"]], "start_time": pulse["time"]}
    document["demes"].append(twin | {"epochs": [{"start_size": 1000}]})
    graph = demes.Graph.fromdict(document)
    source = pulse["sources"][0]
    ages = {"twin": 0, "Africa": 0, source: graph[source].end_time}
    assert read_history(graph, ages, {}).admixed == ("twin",)


@pytest.mark.parametrize(("name", "snps"), [("macs", 3), ("msms", 2)])
def test_other_simulators_output(name, snps):
    (genotypes,) = read_ms(INPUTS / f"ms/{name}.ms", 1000)
    assert genotypes.matrix().shape == (snps, 4)


@pytest.mark.parametrize(
    ("command", "options", "length"),
    [
        ("discoal 2 1 2200 -t 5 -r 1", {}, 2200),
        ("ms 2 1 -t 5 -r 1 2.2e3", {}, 2200),
        ("msms -N 100 -ms 2 1 -r 1 2200", {}, 2200),
        ("./macs 2 2200 -t 0.01 -r 0.01", {}, 2200),
        ("discoal 2 1 2200 -t 5", {"window": 1_100_000}, 1_100_000),
        ("discoal 2 1 2200 -t 5", {"length": 110}, 110),
        ("ms 2 1 -t 5 -r 1 2", {}, 1_100_000),
        ("ms 2 1 -t 5", {}, 1_100_000),
    ],
)
def test_stats_takes_the_length_from_the_first_line(file, command, options, length):
    path = file(f"{command}\n1 2\n\n//\nsegsites: 1\npositions: 0.5\n0\n1\n")
    table = shic.stats(path, statistics="pi", raw=True, jobs=1, **options)
    assert table["pi"].sum() == pytest.approx(11 / length)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("stats {ms} -o {out} --min-depth -1", "--min-depth: -1 is too small"),
        ("stats {ms} -o {out} --window x", "--window: 'x' is not a number"),
        ("stats {ms} -o {out} --region 2", "--region is for a VCF"),
        ("ms 4 1 9 -t 1 --jobs 0", "--jobs: 0 is too small"),
        ("timing x -o {out} --demography A --samples x --neutral-input x", "--neutral-regions,"),
    ],
)
def test_messages_on_the_command_line_name_flags(tmp_path, words, message):
    words = words.format(ms=INPUTS / "ms/macs.ms", out=tmp_path / "out")
    assert message in CliRunner().invoke(main, words.split()).stderr
