"""Scans with a reference, and of several populations."""

import re
import shutil
from html import escape

import attrs
import demes
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import shic
from shic.cli.main import main
from shic.commands.saved_models import reading_for, without_unused_phase
from shic.commands.scan_options import ScanOptions
from shic.files import read_genome, write_vcf
from shic.training.model_file import load_model
from support.scanning import rows_of, summary_of

ODD = "../<b>$x$"
SIZES = {"A": 8, "C": 8, "B": 5, "more": 3, "tiny": 1}
LENGTH, SUBWINDOW = 300_000, 3000
CALM = {"jobs": 1, "quiet": True}
CHEAP = CALM | {"replicates": 10, "null_replicates": 100}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """`C` and `tiny` are from the deme of `A`, and `more` is from that of `B`."""
    folder = tmp_path_factory.mktemp("populations")
    builder = demes.Builder(defaults={"epoch": {"start_size": 5000}})
    builder.add_deme("root", epochs=[{"end_time": 1000}])
    for name in "AB":
        builder.add_deme(name, ancestors=["root"])
    demes.dump(graph := builder.resolve(), folder / "demes.yaml")
    scenario = shic.Scenario(
        length=LENGTH,
        demography=graph,
        samples=tuple(
            shic.SampleSet(deme=deme, chromosomes=2 * size)
            for deme, size in zip("AABBA", SIZES.values(), strict=True)
        ),
        mutation_rate=1e-7,
        recombination=shic.GeneticMap(np.array([0, LENGTH]), np.array([0, 4e-8 * LENGTH])),
    )
    simulator = shic.Registry().get(shic.Simulator, "builtin")
    genotypes = simulator.call(simulator.simulate, scenario, 1)
    genotypes = genotypes.take(np.diff(genotypes.positions, prepend=-1) > 0)
    labels = [label for label, size in SIZES.items() for _ in range(size)]
    genotypes = attrs.evolve(genotypes, samples=shic.Samples.numbered((2,) * len(labels)))
    write_vcf(folder / "in.vcf", {"1": genotypes})
    rows = (f"s{k}\t{ODD if label == 'C' else label}\n" for k, label in enumerate(labels))
    (folder / "panel.tsv").write_text("sample\tpop\n" + "".join(rows))
    (folder / "genes.bed").write_text(f"1\t0\t{LENGTH}\tGENE\n")
    return folder, genotypes


@pytest.fixture(scope="module")
def folder(data):
    return data[0]


def scan(folder, output=None, vcf="in.vcf", **options):
    return shic.scan(folder / vcf, output, samples=folder / "panel.tsv", **CALM | options)


def rescan(folder, **options):
    return scan(folder, model=folder / "paired/model.shic", **{"population": "A"} | options)


@pytest.fixture(scope="module")
def paired(folder):
    options = {"demography": folder / "demes.yaml", "window": 11 * SUBWINDOW, **CHEAP}
    return scan(folder, folder / "paired", population="A", reference="B", **options)


def with_unphased(folder, name, individuals):
    rows = [line.split("\t") for line in (folder / "in.vcf").read_text().splitlines()]
    for row in (row for row in rows if row[0] == "1"):
        for column in individuals:
            row[9 + column] = row[9 + column].replace("|", "/")
    (folder / name).write_text("".join("\t".join(row) + "\n" for row in rows))
    return name


def test_windows_have_hudsons_fst(data, paired):
    allel, (folder, genotypes) = pytest.importorskip("allel"), data
    written = pd.read_csv(folder / "paired/windows.tsv", sep="\t")
    calls = allel.HaplotypeArray(genotypes.matrix())
    counts = (calls.count_alleles(1, subpop=list(one)) for one in (range(16), range(32, 42)))
    above, below = (
        np.bincount(genotypes.positions // SUBWINDOW, one) for one in allel.hudson_fst(*counts)
    )
    np.testing.assert_allclose(written["fst"], above / below, atol=1e-6)
    assert paired.plot_differentiation(ax=Figure().subplots()).lines


def test_the_results_name_the_population_and_its_reference(folder, paired):
    out = folder / "paired"
    assert (summary_of(out)["population"], summary_of(out)["references"]) == ("A", ["B"])
    assert paired.headline.startswith("A against B: ")
    page, methods = ((out / name).read_text() for name in ("report.html", "methods.txt"))
    assert "<h1>Sweep scan of A against B in in.vcf</h1>" in page
    assert "differentiation from the references" in page
    assert "16 chromosomes of A" in methods and "B (10 chromosomes)" in methods
    assert "'local'" in methods


def test_the_saved_experiment_repeats_a_scan_with_a_reference(folder, paired, tmp_path):
    shic.run(folder / "paired/experiment.yaml", tmp_path, **CALM)
    for name in ("windows.tsv", "candidates.tsv"):
        assert (tmp_path / name).read_text() == (folder / "paired" / name).read_text()


def test_a_saved_model_repeats_its_calls_and_thins_a_larger_reference(folder, paired):
    pd.testing.assert_frame_equal(rescan(folder, reference="B").windows, paired.windows)
    notes = " ".join(rescan(folder, reference="B,more", region="1:1-60000").summary["notes"])
    assert "reads 5 of the 8 samples of B,more" in notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "a reference of 10 chromosomes, and the scan has none"),
        ({"reference": "more"}, "of 10 chromosomes, and the scan has a reference of 6"),
        ({"reference": ["B", "more"]}, "the scan has 2 references of 10 and 6"),
        ({"population": ["A", ODD]}, "No population could be scanned. A and .*has none"),
    ],
)
def test_a_saved_model_refuses_other_references(folder, paired, options, message):
    with pytest.raises(shic.ShicError, match=message):
        rescan(folder, region="1:1-60000", **options)


def test_a_saved_model_refuses_a_reference_that_has_lost_its_phase(folder, paired):
    with pytest.raises(shic.ShicError, match="needs a phased reference"):
        rescan(folder, reference="B", vcf=with_unphased(folder, "b.vcf", range(16, 21)))


def test_a_population_loses_its_phase_if_the_model_knew_only_the_references(
    folder, paired, registry, runtime
):
    model = load_model(folder / "paired/model.shic", registry, 1)
    model = attrs.evolve(model, assumptions=attrs.evolve(model.assumptions, phased=False))
    given = {"vcf": folder / "in.vcf", "samples": folder / "panel.tsv", "population": "A"}
    options = shic.parse_options(given | {"reference": "B"}, ScanOptions)
    with read_genome(options.vcf, reading_for(model, options), runtime) as genome:
        (contig,) = without_unused_phase(genome, model).contigs
    assert [one.samples.phased for one in (contig, *contig.populations)] == [False, False, True]


@pytest.fixture(scope="module")
def compared(folder, paired):
    """Any peak is a candidate, so that there are loci."""
    options = {"genes": folder / "genes.bed", "fdr": 1, "region": "1:1-45000", "reference": "B"}
    results = rescan(folder, population=["A", "tiny", ODD], **options)
    results.save(folder / "compared")
    return results


def test_each_population_gets_what_it_would_alone_and_its_own_messages(folder, compared):
    out = folder / "compared"
    summary = summary_of(out)
    assert list(compared) == list(summary["populations"]) == ["A", ODD]
    subfolder = out / summary["populations"][ODD]["folder"]
    top = {"A", subfolder.name, "comparison.tsv", "summary.json", "report.html", "figures"}
    assert {path.name for path in out.iterdir()} == top
    alone = rescan(folder, population=ODD, reference="B", region="1:1-45000")
    pd.testing.assert_frame_equal(compared[ODD].windows, alone.windows)
    own = summary_of(subfolder)
    assert own["population"] == ODD and own["warnings"] == alone.summary["warnings"]
    assert own["notes"][1:] == alone.summary["notes"][1:]
    assert f"{ODD}: {own['notes'][-1]}" in summary["notes"]
    assert "<th>scope</th>" in (subfolder / "report.html").read_text()


def test_a_population_that_cannot_be_scanned_is_reported(folder, compared):
    summary = summary_of(folder / "compared")
    assert list(summary["not_scanned"]) == ["tiny"] and "tiny: Not scanned" in compared.headline
    (lost,) = (one for one in summary["warnings"] if one["code"] == "population_not_scanned")
    assert lost["message"].startswith("tiny: ") and "the sample has 2" in lost["message"]
    with pytest.raises(shic.ShicError, match="tiny was not scanned"):
        compared["tiny"]


def test_the_comparison_holds_every_candidate_and_keeps_labels_as_text(folder, compared):
    rows = rows_of(folder / "compared/comparison.tsv")
    assert rows and list(rows[0]) == list(compared.comparison)
    assert {row["genes"] for row in rows} == {"GENE"}
    for name in compared:
        best = compared[name].candidates.iloc[0]
        (row,) = (row for row in rows if int(row["start"]) <= best["start"] < int(row["end"]))
        assert float(row[f"p_value_{name}"]) == pytest.approx(best["p_value"], rel=1e-5)
        assert (row[f"class_{name}"], row[f"scope_{name}"]) == (best["class"], best["scope"])
    for page in ((folder / "compared/report.html").read_text(), compared._repr_html_()):
        assert escape(ODD) in page and ODD not in page
    first, _, second, _ = compared.plot(Figure().subplots(4))
    assert first.get_ylim() == second.get_ylim()
    assert first.get_title("left") == "A against B"
    with pytest.raises(shic.ShicError, match="There are 4 tracks"):
        compared.plot(Figure().subplots())


def test_the_comparison_leads_to_each_populations_report_and_views(folder, compared, browser):
    title = "document.querySelector('h1').textContent"
    for selector, name, anchor in (
        (".listing tr:last-child td:last-child", ODD, ""),
        (".linked a:last-of-type", "A", "#candidate-1"),
        ("h2 ~ .listing td:nth-child(5) a", ODD, "#candidate-1"),
    ):
        browser.open(folder / "compared/report.html")
        with browser.loading():
            browser.click(selector)
        assert browser.value(title) == f"Sweep scan of {name} against B in in.vcf"
        assert browser.value("location.hash") == anchor and browser.errors == []
    (view,) = browser.each(".gallery svg")
    assert all(one in view for one in (f"16 haplotypes of {ODD}", "10 haplotypes of B", "Fst"))


def test_a_region_is_read_again_for_its_own_population_and_reference(compared):
    whole = compared[ODD].plot_locus(1, Figure())
    start, end = (round(1e6 * one) for one in whole.axes[0].get_xlim())
    again = compared[ODD].plot_locus(f"1:{start + 1}-{end}", Figure())
    for first, second in zip(whole.axes[-2:], again.axes[-2:], strict=True):
        assert np.array_equal(first.images[0].get_array(), second.images[0].get_array())


def test_the_command_trains_each_population_on_one_window(folder, tmp_path):
    arguments = [folder / "in.vcf", "-o", tmp_path, "--samples", folder / "panel.tsv"]
    arguments += ["--demography", folder / "demes.yaml", "--deme", "A", "--region", "1:1-100000"]
    arguments += ["--method", "shic", "--replicates", 10, "--null-replicates", 100, "--jobs", 1]
    arguments += [f"--population={name}" for name in ("tiny", "A", "B")]
    result = CliRunner().invoke(main, ["scan", *map(str, arguments)])
    assert result.exit_code == 0, result.stderr
    assert result.stderr.index("tiny: Not scanned. Too few") < result.stderr.index("Training")
    window = int(re.search(r"a window of ([\d,]+)", result.stderr)[1].replace(",", ""))
    assert [summary_of(tmp_path / name)["model"]["window"] for name in "AB"] == [window] * 2
    first, second = (rows_of(tmp_path / name / "windows.tsv") for name in "AB")
    assert [row["start"] for row in first] == [row["start"] for row in second]
    assert "fst" not in first[0] and (tmp_path / "B/model.shic").is_file()


def test_an_experiment_scans_a_list_of_populations(folder, paired, tmp_path):
    for path in ("in.vcf", "panel.tsv", "paired/model.shic"):
        shutil.copy(folder / path, tmp_path)
    (tmp_path / "e.yaml").write_text(
        "scan: {vcf: in.vcf, samples: panel.tsv, model: model.shic, region: '1:1-45000',\n"
        "       population: [A, B], reference: B}"
    )
    summary = shic.run(tmp_path / "e.yaml", tmp_path / "out", **CALM).summary
    assert {"comparison.tsv", "A/windows.tsv", "resolved.yaml"} < set(summary["files"])
    assert list(summary["not_scanned"]) == ["B"]
