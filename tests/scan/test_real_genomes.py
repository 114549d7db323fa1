"""Default scans of published genomes, and of files with holes."""

import pytest

import shic
from shic.files import read_bed

pytestmark = pytest.mark.slow

DRUG_SWEEPS = {"Pf3D7_07_v3": 403_625, "Pf3D7_04_v3": 748_410, "Pf3D7_06_v3": 1_200_000}


def scan(path, **options):
    results = shic.scan(path, jobs=1, quiet=True, **options)
    windows = results.windows.dropna(subset="p_value")
    print(f"\n{path.name}: {(windows.p_value < 0.05).sum()} have p < 0.05. {results.headline}")
    return results


def holding(table, chrom, position, slack=0):
    is_near = (table.start - slack < position) & (position <= table.end + slack)
    return table[(table.chrom == chrom) & is_near]


@pytest.fixture(scope="module")
def lactase(shared):
    return scan(shared / "real-data/human-lct/CEU25.chr2_134-140Mb.vcf.gz")


@pytest.fixture(scope="module")
def edar(shared):
    trees = shared / "real-data/human-edar-trees/unified_genealogy_2q_108Mb-110Mb.tsz"
    return scan(trees, population="EAST_ASIA,EastAsia", reference="AFRICA,Africa", region="2")


def test_lactase_is_the_first_candidate(lactase):
    assert holding(lactase.candidates, "2", 136_608_646)["rank"].tolist() == [1]


def test_a_region_with_gaps_and_no_classic_sweep_has_no_candidate(shared):
    assert scan(shared / "real-data/human-chr21/CEU42.chr21_40-48Mb.vcf.gz").candidates.empty


def test_edar_is_the_peak_in_east_asians(shared):
    trees = shared / "real-data/human-edar-trees/unified_genealogy_2q_108Mb-110Mb.tsz"
    windows = scan(trees, population="EAST_ASIA,EastAsia", region="2").windows
    assert len(holding(windows.nsmallest(1, "p_value"), "2", 108_897_145, slack=100_000))


def test_the_seed_changes_neither_the_window_nor_the_firm_candidates(shared):
    folder = shared / "real-data/heliconius-optix"
    vcf = folder / "heliconius92.chr18.500001-1500000.phased.vcf.gz"
    scans = [scan(vcf, samples=folder / "samples.tsv", population="ros", seed=k) for k in (1, 2)]
    assert len({one.summary["model"]["window"] for one in scans}) == 1
    for one, other in (scans, scans[::-1]):
        for firm in one.candidates.query("q_value < 0.05").itertuples():
            assert len(holding(other.candidates, firm.chrom, firm.position, slack=10_000))


@pytest.fixture(scope="module")
def plasmodium(shared):
    return scan(shared / "real-data/plasmodium-gambia/gambia.clonal.haploid.vcf.gz")


def test_the_known_sweeps_of_plasmodium_are_among_its_five_best_peaks(plasmodium):
    windows, peaks = plasmodium.windows.dropna(subset="p_value"), []
    for _ in range(5):
        peaks.append(best := windows.nsmallest(1, "p_value"))
        windows = windows.drop(holding(windows, best.chrom.item(), best.end.item(), 220_000).index)
        print(best[["chrom", "start", "p_value"]].to_string(header=False))
    for place in DRUG_SWEEPS.items():
        assert any(len(holding(peak, *place, slack=50_000)) for peak in peaks)


@pytest.mark.xfail(strict=True, reason="They are unfinished, and fall short of significance.")
def test_the_known_sweeps_of_plasmodium_are_candidates(plasmodium):
    assert all(len(holding(plasmodium.candidates, *place)) for place in DRUG_SWEEPS.items())


def test_holes_look_neutral_and_the_sweep_is_found(shared):
    folder = shared / "failing-inputs/scans"
    results = scan(folder / "gaps.vcf.gz")
    assert results.candidates.chrom.tolist() == ["chr2"]
    for hole in read_bed(folder / "gaps.bed"):
        if not len(holding(results.candidates, hole.chrom, hole.start)):
            classes = holding(results.windows, hole.chrom, (hole.start + hole.end) // 2)["class"]
            assert set(classes.dropna()) <= {"neutral"}


@pytest.mark.parametrize(("name", "mask"), [("rad", ()), ("exome", ()), ("exome", ["targets.bed"])])
def test_neutral_tags_and_targets_have_honest_p_values(shared, name, mask):
    folder = shared / "failing-inputs/scans"
    results = scan(folder / f"{name}.vcf.gz", mask=[folder / one for one in mask])
    assert results.candidates.empty
    assert 0.02 <= (results.windows.p_value.dropna() < 0.05).mean() <= 0.08


def test_the_headline_says_how_much_was_not_scanned(shared):
    results = scan(shared / "failing-inputs/scans/mostly_empty.vcf.gz")
    assert results.summary["counts"]["share_of_declared_not_scanned"] > 0.5
    assert "were not scanned" in results.headline


def assert_credible(results, pos):
    variants = results.variants.query("candidate == 1").reset_index()
    print(results.candidates.T, variants.head(3), variants[variants.pos == pos], sep="\n")
    assert variants.credible[variants.pos == pos].tolist() == [1]


@pytest.mark.xfail(strict=True, reason="Variants where diversity is lowest outrank it.")
def test_the_variant_for_lactase_is_credible(lactase):
    assert_credible(lactase, 136_608_646)


def test_edar_is_local_to_east_asians(edar):
    assert holding(edar.candidates, "2", 108_897_145, slack=100_000).scope.tolist() == ["local"]


def test_the_variant_of_edar_is_credible(edar):
    assert_credible(edar, 108_897_145)
