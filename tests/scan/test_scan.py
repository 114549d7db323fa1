import shutil
import zipfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import attrs
import numpy as np
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import shic
from shic.cli.main import main
from shic.files import write_vcf
from shic.report.locus_tracks import locus_sheet
from shic.report.tracks_svg import sheet_svg
from support.scanning import QUICK, SUBWINDOW, rows_of, simulate_contig, summary_of

CLASSES = ["hard", "linkedHard", "soft", "linkedSoft", "neutral"]
SWEEP_AT = 510_000
# With fewer replicates, one seed in six finds the planted sweep but not significantly.
PAPER = QUICK | {"method": "shic", "replicates": 250, "null_replicates": 1000}


@pytest.fixture(scope="module")
def contigs():
    return {
        "chr1": simulate_contig(1_000_000, 1),
        "chr2": simulate_contig(1_000_000, 2, SWEEP_AT),
        "short": simulate_contig(50_000, 3),
    }


@pytest.fixture(scope="module")
def scanned(tmp_path_factory, contigs):
    folder = tmp_path_factory.mktemp("scan")
    write_vcf(folder / "genome.vcf.gz", contigs)
    (folder / "genes.bed").write_text("2\t505000\t515000\tTARGET\n2\t0\t1000\tFAR\n")
    shic.scan(folder / "genome.vcf.gz", folder / "out", genes=folder / "genes.bed", **PAPER)
    return folder / "out"


def rescan(scanned, folder, contigs, **options):
    write_vcf(folder / "other.vcf", contigs)
    model = scanned / "model.shic"
    shic.scan(folder / "other.vcf", folder / "out", model=model, jobs=1, quiet=True, **options)
    return {(row["chrom"], int(row["start"])): row for row in rows_of(folder / "out/windows.tsv")}


def test_the_planted_sweep_is_the_best_candidate_and_lists_its_gene(scanned):
    best = rows_of(scanned / "candidates.tsv")[0]
    assert best["chrom"] == "chr2"
    assert int(best["start"]) - SUBWINDOW <= SWEEP_AT < int(best["end"]) + SUBWINDOW
    assert "FAR" not in best["genes"]
    first_line = (scanned / "candidates.bed").read_text().splitlines()[0].split("\t")
    assert first_line[:3] == [best["chrom"], best["start"], best["end"]]


def test_every_subwindow_has_a_call_or_a_reason_and_the_totals_add_up(scanned):
    rows, counts = rows_of(scanned / "windows.tsv"), summary_of(scanned)["counts"]
    assert list(rows[0])[:10] == [
        "chrom",
        "start",
        "end",
        "class",
        *(f"p_{c}" for c in CLASSES),
        "reason",
    ]
    assert Counter(row["chrom"] for row in rows) == {"chr1": 50, "chr2": 50, "short": 3}
    assert rows[-1]["end"] == "50000"
    for row in rows:
        assert (row["class"] == "NA") == (row["reason"] != ".") == (row["p_value"] == "NA")
        if row["class"] != "NA":
            assert sum(float(row[f"p_{name}"]) for name in CLASSES) == pytest.approx(1)
    assert counts["not_called"] == {"near_contig_end": 23}
    assert sum(counts["classes"].values()) == counts["called"] == 80
    assert counts["used"] + sum(counts["dropped"].values()) == counts["records"]


def test_the_outputs_are_all_there_and_nothing_else(scanned):
    expected = "windows.tsv candidates.bed candidates.tsv calls.bed metrics.tsv summary.json"
    expected += " report.html model.shic experiment.yaml methods.txt figures variants.tsv"
    names = {*expected.split(), *(f"{name}.bedGraph" for name in CLASSES)}
    assert {path.name for path in scanned.iterdir()} == names
    assert {"genome.svg", "genome.pdf"} <= {path.name for path in (scanned / "figures").iterdir()}


def test_a_saved_model_repeats_its_calls_whatever_else_the_file_holds(scanned, tmp_path, contigs):
    before = {(row["chrom"], int(row["start"])): row for row in rows_of(scanned / "windows.tsv")}
    after = rescan(scanned, tmp_path, {"chr2": contigs["chr2"].between(200_000, 800_000)})
    called = [place for place, row in after.items() if row["class"] != "NA"]
    assert len(called) == 20
    for place in called:
        assert after[place] | {"q_value": ""} == before[place] | {"q_value": ""}


def test_a_long_stretch_without_records_is_no_sweep(scanned, tmp_path, contigs):
    genotypes = contigs["chr1"]
    holed = genotypes.take((genotypes.positions < 480_000) | (genotypes.positions >= 520_000))
    rows = rescan(scanned, tmp_path, {"chr1": holed})
    assert [rows["chr1", start]["reason"] for start in (460_000, 480_000, 500_000)] == [
        "flank_masked",
        "no_records",
        "no_records",
    ]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda g: g.of_individuals(range(10)), {}, "trained on 24 chromosomes.*has 20"),
        (lambda g: attrs.evolve(g, polarised=False), {}, "needs ancestral alleles"),
        (lambda g: attrs.evolve(g, samples=shic.Samples.numbered((2,) * 12, False)), {}, "phased"),
        (lambda g: g.between(0, 100_000), {}, "No window can be called"),
        (lambda g: g, {"window": 110_000}, "trained on windows of 220,000"),
        (lambda g: g, {"demography": "equilibrium"}, "already fixed these: demography"),
    ],
)
def test_data_that_do_not_fit_a_model_are_refused(
    scanned, tmp_path, contigs, change, options, message
):
    with pytest.raises(shic.ShicError, match=message):
        rescan(scanned, tmp_path, {"chr1": change(contigs["chr1"])}, **options)
    assert not list(tmp_path.glob("out/*"))


def test_a_model_file_holds_only_plain_arrays(scanned):
    with zipfile.ZipFile(scanned / "model.shic") as archive:
        for name in archive.namelist():
            assert np.load(archive.open(name), allow_pickle=False).dtype.kind in "biuf"


def test_bad_input_gives_one_message_and_keeps_earlier_results(scanned, tmp_path):
    out = shutil.copytree(scanned, tmp_path / "out")
    vcf, model = scanned.parent / "genome.vcf.gz", scanned / "model.shic"
    (tmp_path / "cut.vcf.gz").write_bytes(vcf.read_bytes()[:9000])
    (tmp_path / "cut.shic").write_bytes(model.read_bytes()[:9000])
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    for arguments, cause in (
        ([tmp_path / "cut.vcf.gz"], "cut"),
        ([tmp_path / "absent.vcf"], "absent.vcf"),
        ([vcf, "--model", tmp_path / "cut.shic"], "damaged"),
        ([vcf, "--model", vcf], "not a shic model"),
        ([vcf, "--region", "chr9"], "chr9"),
        ([vcf, "--fdr", "5"], "at most 1"),
        ([vcf, "--method", "shik"], "Did you mean 'shic'"),
    ):
        result = CliRunner().invoke(main, ["scan", "-o", str(out), *map(str, arguments)])
        assert isinstance(result.exception, SystemExit), arguments
        assert result.exit_code == 1
        assert cause in result.stderr
    assert before == {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


def test_two_jobs_and_a_window_that_needs_rounding_change_nothing(scanned, tmp_path):
    shic.scan(scanned.parent / "genome.vcf.gz", tmp_path, **PAPER | {"jobs": 2, "window": 220_003})
    assert "The window is 220,000 bases" in " ".join(summary_of(tmp_path)["notes"])
    for name in ("windows.tsv", "metrics.tsv", "model.shic"):
        assert (tmp_path / name).read_bytes() == (scanned / name).read_bytes()


def test_the_saved_experiment_repeats_the_scan(scanned, tmp_path):
    shic.run(scanned / "experiment.yaml", tmp_path, jobs=1, quiet=True)
    for name in ("windows.tsv", "candidates.tsv"):
        assert (tmp_path / name).read_text() == (scanned / name).read_text()
    assert not summary_of(tmp_path)["model"]["natural_units"]


@pytest.mark.slow
def test_a_mixed_sex_x_gets_a_model_of_its_own(tmp_path, contigs):
    x = attrs.evolve(
        simulate_contig(600_000, 4, individuals=9), samples=shic.Samples.numbered((2, 1) * 6)
    )
    write_vcf(tmp_path / "in.vcf", {"chr1": contigs["chr1"], "chrX": x})
    shic.scan(tmp_path / "in.vcf", tmp_path, **PAPER | {"replicates": 20, "null_replicates": 100})
    called = Counter(
        row["chrom"] for row in rows_of(tmp_path / "windows.tsv") if row["reason"] == "."
    )
    assert called == {"chr1": 40, "chrX": 20}
    assert (tmp_path / "model-2.shic").exists()


CONTIG, GENE = "<i>$\\x$&amp;", "</svg><script>f()</script>"
SAMPLE, VARIANT = "<u>twin</u>", "<u>$\\y$</u>"


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory, contigs):
    """Every name holds markup, and every peak is a candidate."""
    folder, swept = (
        tmp_path_factory.mktemp("markup"),
        contigs["chr2"].of_individuals([0, *range(11)]),
    )
    names = [SAMPLE, *(f"n{i}" for i in range(11))]
    samples = shic.Samples(tuple(shic.Sample(name, 2) for name in names))
    write_vcf(folder / "in.vcf", {CONTIG: attrs.evolve(swept, samples=samples)})
    rows = [line.split("\t") for line in (folder / "in.vcf").read_text().splitlines()]
    for row in (row for row in rows if row[0] == CONTIG):
        row[2] = VARIANT
    (folder / "in.vcf").write_text("".join("\t".join(row) + "\n" for row in rows))
    (folder / "genes.bed").write_text(f"{CONTIG}\t0\t1000000\t{GENE}\n")
    options = {"genes": folder / "genes.bed", "fdr": 1, **PAPER, **QUICK}
    return folder, shic.scan(folder / "in.vcf", folder, **options)


def test_names_with_markup_stay_text_in_a_browser(marked_up, browser):
    folder, _ = marked_up
    browser.open(folder / "report.html")
    assert all(
        name in browser.value("document.body.innerText") for name in (CONTIG, GENE, SAMPLE, VARIANT)
    )
    scripts = browser.value("[...document.scripts].map(one => one.text)")
    assert scripts == [(Path(shic.__file__).parent / "report/report.js").read_text()]
    assert not browser.value("document.querySelectorAll('i, u').length")
    assert sum(browser.each("img", "one.naturalWidth > 0")) >= 6
    assert browser.errors == [] and browser.requests == [(folder / "report.html").as_uri()]
    in_file = "".join(ElementTree.parse(folder / "figures/candidate-1.svg").getroot().itertext())
    for text in (in_file, *browser.each(".gallery svg")):
        assert all(name in text for name in (CONTIG, GENE[:20], VARIANT))


def test_a_symbolic_allele_stays_text(marked_up):
    view = marked_up[1]._scanned.views[0]
    listed = view.favoured.listed
    listed = attrs.evolve(listed, alleles=np.full(listed.alleles.shape, "<DEL>", object))
    sheet = locus_sheet(attrs.evolve(view, favoured=attrs.evolve(view.favoured, listed=listed)))
    assert f"{VARIANT} <DEL>" in ElementTree.fromstring(sheet_svg(sheet)).itertext()


def test_a_click_on_a_peak_or_a_row_leads_to_its_view(marked_up, browser):
    folder, results = marked_up
    browser.open(folder / "report.html")
    # The red points are found in the picture itself, so a link that misses its point fails.
    picture = ElementTree.parse(folder / "figures/genome.svg").getroot()
    _, _, width, height = map(float, picture.get("viewBox").split())
    red = [
        one
        for one in picture.iter()
        if one.get("x") and "#d62728" in one.get("style", "") and not one.text
    ]
    assert len(red) == len(results.candidates) > 1

    def shown():
        top = "Math.abs(one.getBoundingClientRect().top)"
        ((name, distance),) = browser.each(".gallery figure", f"[one.id, {top}]")
        assert distance < 20
        return name

    for rank, point in enumerate(red, start=1):
        browser.click(".linked img", float(point.get("x")) / width, float(point.get("y")) / height)
        assert shown() == f"candidate-{rank}"
    browser.click("tbody tr:first-child td:nth-child(3)")
    assert shown() == "candidate-1"
    browser.click("#candidate-1 a:last-child")
    assert shown() == "candidate-2"


def test_each_red_point_is_one_of_the_data(marked_up):
    *data, red = marked_up[1].plot(Figure().subplots()).collections
    points = {tuple(point) for one in data for point in one.get_offsets().tolist()}
    assert {tuple(point) for point in red.get_offsets().tolist()} <= points


def drawn_variants(figure):
    (axes,) = (one for one in figure.axes if one.get_label().startswith("Probability"))
    band, others, credible = axes.collections
    return band.get_paths()[0].vertices[:, 0], others.get_offsets(), credible.get_offsets()


def test_a_view_shows_the_tables_variants_with_or_without_the_input(marked_up):
    folder, results = marked_up
    best, variants = results.candidates.iloc[0], results.variants.query("candidate == 1")
    (folder / "in.vcf").rename(folder / "moved.vcf")
    figure = results.plot_locus(1, Figure())
    with pytest.raises(shic.ShicError, match=r"in\.vcf"):
        results.plot_locus(CONTIG, Figure())
    (folder / "moved.vcf").rename(folder / "in.vcf")
    band, others, credible = drawn_variants(figure)
    assert [band.min(), band.max()] == pytest.approx(
        [best.position_low / 1e6, best.position_high / 1e6], abs=2e-6
    )
    points = np.column_stack([(variants.pos - 1) / 1e6, variants.probability])
    np.testing.assert_allclose(np.vstack([credible, others]), points)
    assert len(credible) == best.credible_variants
    start, end = (round(1e6 * one) for one in figure.axes[0].get_xlim())
    again = results.plot_locus(f"{CONTIG}:{start + 1}-{end}", Figure())
    assert np.array_equal(*(one.axes[-1].images[0].get_array() for one in (figure, again)))
    assert (folder / "figures/candidate-1.pdf").read_bytes().startswith(b"%PDF")


def test_a_region_without_a_candidate_supposes_a_sweep(scanned):
    vcf, model = scanned.parent / "genome.vcf.gz", scanned / "model.shic"
    results = shic.scan(vcf, model=model, fdr=1e-30, jobs=1, quiet=True)
    figure = results.plot_locus("2:480,001-540,000", Figure())
    assert figure.axes[0].get_xlim() == (0.48, 0.54)
    assert figure.axes[2].get_label().endswith("if this is a sweep")
    # The sweep is finished, so its variant is most likely not among these SNPs.
    assert 0 < drawn_variants(figure)[2][:, 1].sum() < 0.5
    assert not any(
        "Probability" in one.get_label() for one in results.plot_locus("short", Figure()).axes
    )
    for locus, message in (
        (1, "no candidate 1"),
        ("chr9", "chr9"),
        ("chr1:2000000-", "not scanned"),
    ):
        with pytest.raises(shic.ShicError, match=message):
            results.plot_locus(locus)


def test_a_third_of_the_training_sweeps_are_still_under_way(scanned, registry):
    given = summary_of(scanned)["model"]["simulations"]
    priors = shic.parse_options(
        {key: given[key] for key in given.keys() - {"imperfections", "simulator"}}, shic.Priors
    )
    hard, rng = registry.get(shic.RegionClass, "hard"), np.random.default_rng(1)
    sweeps = [hard.call(hard.draw, rng, priors).selection for _ in range(600)]
    ongoing = [sweep for sweep in sweeps if sweep.final_frequency < 1]
    assert len(ongoing) == pytest.approx(200, abs=40)
    assert all(sweep.end_time == 0 and sweep.final_frequency >= 0.3 for sweep in ongoing)
