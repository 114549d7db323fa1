"""What the view of a locus holds, for genotypes that are made to measure."""

from itertools import pairwise
from types import SimpleNamespace
from xml.etree import ElementTree

import attrs
import numpy as np
import pytest

import shic
from shic.files import ByContig, Genes, Span
from shic.report.locus_tracks import locus_sheet
from shic.report.tracks import LEFT, PLOT_WIDTH, Label, text_width
from shic.report.tracks_figure import sheet_figure
from shic.report.tracks_svg import sheet_svg
from shic.scanning.haplotypes import COLUMNS, MISSING, MIXED, NO_SNP, OTHER, SAME, sorted_haplotypes
from shic.scanning.locus_view import Viewer
from shic.scanning.verdict import SOUND, UNSOUND, UNSURE, judged

END = 100 * COLUMNS
SPAN = Span("1", 0, END)
WINDOWS = {
    "chrom": np.array(["1", "1", "2"], object),
    "start": np.array([0, END // 2, 0]),
    "end": np.array([END // 2, END, END]),
    "p_value": np.array([1e-3, np.nan, 0.5]),
}


def genotypes_of(positions, matrix, samples=None):
    return shic.Genotypes.from_matrix(positions, matrix, END, samples)


def random_genotypes(chromosomes, snps=2000, seed=1):
    rng = np.random.default_rng(seed)
    matrix = rng.random((snps, chromosomes), np.float32) < rng.uniform(0.3, 0.7, (snps, 1))
    return genotypes_of(np.sort(rng.choice(END, snps, replace=False)), matrix)


def view_of(snps, genes=None, names=("",)):
    tiled = SimpleNamespace(genotypes=snps.between)
    return Viewer(WINDOWS, genes, names).of_span(tiled, SPAN, None, None)


def test_carriers_come_first_and_then_rows_part_outwards_from_the_variant():
    matrix = [[1, 0, 1, 1, 1], [0, 1, 0, 0, -1], [0, 0, 1, 0, 0]]
    variant = genotypes_of([350], [[1, 0, 0, -1, 0]])
    (picture,) = sorted_haplotypes(genotypes_of([50, 250, 400], matrix), 350, variant, allele=0)
    assert picture.at_variant.tolist() == [SAME, SAME, SAME, OTHER, MISSING]
    assert picture.cells[:, [0, 2, 4]].tolist() == [
        [SAME, MISSING, SAME],
        [OTHER, OTHER, SAME],
        [SAME, SAME, OTHER],
        [SAME, SAME, SAME],
        [SAME, SAME, SAME],
    ]
    assert (np.delete(picture.cells, [0, 2, 4], axis=1) == NO_SNP).all()


def test_without_phase_a_row_is_an_individual_of_any_ploidy():
    samples = shic.Samples.numbered((2, 2, 1, 2), phased=False)
    variant = genotypes_of([50], [[0, 0, 0, 1, 1, 1, 1]], samples)
    snps = genotypes_of([50], [[0, 1, 0, 0, 1, 1, -1]], samples)
    (picture,) = sorted_haplotypes(snps, 50, variant)
    assert picture.at_variant.tolist() == [SAME, SAME, MIXED, OTHER]
    assert picture.cells[:, 0].tolist() == [SAME, MISSING, OTHER, MIXED]


def test_thousands_of_samples_keep_their_shares_in_a_small_picture():
    snps = random_genotypes(6000)
    variant = genotypes_of([END // 2], [np.arange(6000) % 5 == 0])
    (picture,) = sorted_haplotypes(snps, END // 2, variant)
    assert picture.counts[[SAME, OTHER]].tolist() == [1200, 4800]
    assert picture.at_variant.tolist() == [SAME] * 30 + [OTHER] * 120
    svg = sheet_svg(locus_sheet(view_of(snps)))
    assert "6,000 haplotypes (150 shown)" in svg and len(svg) < 30_000


def test_diversity_and_differentiation_agree_with_scikit_allel():
    allel = pytest.importorskip("allel")
    own = random_genotypes(20)
    other = attrs.evolve(random_genotypes(14, seed=2), positions=own.positions)
    mask = shic.Intervals.of([0, 1200], [300, END])
    snps = attrs.evolve(own, populations=(own, other)).masked(mask)
    view = view_of(snps, names=("A", "B"))
    counts = [allel.HaplotypeArray(one.matrix()).count_alleles(1) for one in snps.populations]
    for found, count in zip(view.diversity, counts, strict=True):
        totals, _ = np.histogram(
            snps.positions, np.arange(81) * 600, weights=allel.mean_pairwise_difference(count)
        )
        np.testing.assert_allclose(found.values, totals / [300, np.nan, *[600] * 78])
    by_snp = np.divide(*allel.hudson_fst(*counts))
    highest = [by_snp[snps.positions // 100 == one // 100].max() for one in view.snp_fst.positions]
    np.testing.assert_allclose(view.snp_fst.values, highest, atol=1e-12)
    assert view.masked.values[:7].tolist() == [0, 0.5, 1, 1, 1, 1, 0]


def test_a_hotspot_is_in_the_same_place_in_the_svg_and_in_the_figure():
    hotspot = shic.GeneticMap(np.array([0, 12_000, 24_000, END]), np.array([0, 0, 6e-4, 6e-4]))
    sheet = locus_sheet(view_of(attrs.evolve(random_genotypes(8), genetic_map=hotspot)))
    (axes,) = (one for one in sheet_figure(sheet).axes if "cM/Mb" in one.get_label())
    points = axes.collections[0].get_paths()[0].vertices
    raised = points[points[:, 1] > 0]
    assert raised[:, 1] == pytest.approx(5)
    assert [raised[:, 0].min(), raised[:, 0].max()] == pytest.approx([0.012, 0.024])
    x, y = axes.transData.transform(raised[0]) * 72 / axes.figure.dpi
    assert x == pytest.approx(LEFT + PLOT_WIDTH / 4)
    (path,) = (
        one.get("d")
        for one in ElementTree.fromstring(sheet_svg(sheet))
        if one.get("fill") == "#4d5966"
    )
    first, _, rest = path[1:].partition("h")
    moves, _, rise = rest.partition("v")
    left, foot = map(int, first.split())
    corner = left + sum(map(int, moves.split("h"))), foot + int(rise.partition("h")[0])
    assert corner == pytest.approx((10 * x, 10 * (sheet.height - y)), abs=1)


def test_crowded_genes_are_all_drawn_and_no_name_covers_another():
    starts = np.arange(0, END, 400)
    names = [f"<g{number}>\x01$\\x$" for number in range(len(starts))]
    genes = Genes(ByContig({"chr1": (starts, starts + 300, names)}))
    sheet = locus_sheet(view_of(random_genotypes(8), genes))
    (track,) = (one for one in sheet.tracks if one.heading == "Genes")
    labels = sorted(
        (one for one in track.marks if isinstance(one, Label)), key=lambda one: (one.y, one.x)
    )
    assert list(track.key) == [f"{len(starts) - len(labels)} more"]
    for first, second in pairwise(labels):
        room = (second.x - first.x) * 1e6 / END * PLOT_WIDTH
        assert (
            first.y != second.y or room > text_width(first.text) / 2 + text_width(second.text) / 2
        )
    assert "<g60> $\\x$" in ElementTree.fromstring(sheet_svg(sheet)).itertext()


def test_a_stretch_without_snps_or_genes_is_drawn():
    empty = random_genotypes(8).take(slice(0))
    sheet = locus_sheet(view_of(empty, Genes(ByContig())))
    assert "nan" not in sheet_svg(sheet).partition("base64")[0]
    assert (sheet_figure(sheet).axes[-1].images[0].get_array() == 1).all()


@pytest.mark.parametrize(
    ("count", "power", "calibrated", "codes", "level", "words"),
    [
        (3000, 1, True, ["low_power"], SOUND, "5.0% of 3,000"),
        (3000, 2, True, [], UNSOUND, "too small"),
        (3000, 0.5, True, [], UNSURE, "too large"),
        (3000, 1, True, ["structure"], UNSURE, "several populations"),
        (3000, 1, True, ["statistics_disagree"], UNSURE, "statistics differ"),
        (60, 1, False, ["statistics_disagree"], UNSOUND, "statistics differ"),
        (60, 1, True, [], UNSURE, "too few for a check"),
        (3000, 1, False, [], UNSURE, "simulations alone"),
        (0, 1, True, [], UNSURE, "cannot be checked"),
    ],
)
def test_the_verdict_follows_the_evidence(count, power, calibrated, codes, level, words):
    p_values = ((np.arange(count) + 0.5) / max(count, 1)) ** power
    verdict = judged(p_values, p_values, calibrated, codes)
    assert verdict.level == level and words in " ".join(verdict.reasons)
