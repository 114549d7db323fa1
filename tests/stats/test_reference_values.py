"""The values that shIC and diploSHIC give, except where those record a fault of theirs."""

import gzip

import attrs
import cyvcf2
import numpy as np
import pytest

from shic import Intervals, Samples
from shic.files import ReadOptions, read_genome, read_ms
from support.plain_statistics import feature_set

WINDOW, SUBWINDOWS, SUBWINDOW = 110_000, 11, 10_000
EVEN_SETS = ["hard_n100", "hard_n170", "neutral_n100", "soft_n100", "sparse_n100"]
SPECTRUM = {"pi", "thetaW", "tajD"}


@pytest.fixture
def folder(shared):
    return shared / "sweeps" / "reference-stats"


def read_columns(path):
    header, *rows = (line.split("\t") for line in path.read_text().splitlines())
    cells = dict(zip(header, np.transpose(rows), strict=True))
    return {name: column.astype(float) for name, column in cells.items() if name != "chrom"}


def our_name(name, mode):
    return f"diplo_{name}" if mode == "diploid" and name.startswith("dist") else name


def as_diploids(genotypes):
    individuals = genotypes.chromosomes // 2
    even = genotypes.of_individuals(range(2 * individuals))
    return attrs.evolve(even, samples=Samples.numbered((2,) * individuals, phased=False))


def measure(registry, names, replicates):
    """Raw values and features by name, each as replicates by subwindows."""
    features = feature_set(registry, names, WINDOW, SUBWINDOWS)
    raw = np.array([features.of_window(one) for one in replicates])
    return features.by_value(raw), features.by_value(features.normalised(raw))


def published_features(path, name):
    columns = read_columns(path)
    return np.transpose([columns[f"{name}_win{k}"] for k in range(SUBWINDOWS)])


@pytest.mark.parametrize("mode", ["haploid", "diploid"])
@pytest.mark.parametrize("name", [*EVEN_SETS, "hard_n170.masked"])
def test_simulations_match_diploshic(registry, folder, name, mode):
    replicates = list(read_ms(folder / "ms" / f"{name.split('.')[0]}.ms.gz", WINDOW))
    if name.endswith("masked"):
        letters = b"".join(
            gzip.decompress((folder / "ms/window_mask.fa.gz").read_bytes()).split()[1:]
        )
        bases = np.flatnonzero(np.frombuffer(letters.upper(), np.uint8) != ord("N"))
        replicates = [one.masked(Intervals.of(bases, bases + 1)) for one in replicates]
    if mode == "diploid":
        replicates = [as_diploids(one) for one in replicates]
    expected = read_columns(folder / "ms" / f"{name}.{mode}.stats.tsv")
    names = list(expected)[2:]
    raw, features = measure(registry, [our_name(one, mode) for one in names], replicates)
    snps = np.array([np.bincount(one.positions // SUBWINDOW, minlength=11) for one in replicates])
    for statistic in names:
        found, theirs = raw[our_name(statistic, mode)], expected[statistic].reshape(-1, SUBWINDOWS)
        if statistic == "diplo_ZnS":
            assert found * (snps - 1) / np.maximum(snps, 1) == pytest.approx(theirs, rel=1e-9)
            continue
        known = ~np.isnan(theirs)
        assert statistic == "tajD" or known.all()
        assert found[known] == pytest.approx(theirs[known], rel=1e-9, abs=1e-15), statistic
        whole = known.all(axis=1)
        theirs = published_features(folder / "ms" / f"{name}.{mode}.fvec", statistic)[whole]
        assert features[our_name(statistic, mode)][whole] == pytest.approx(theirs, rel=1e-9)


def test_an_odd_sample_matches_diploshic_in_its_unphased_statistics(registry, folder):
    """Not in LD, where diploSHIC counts the SNPs that only the dropped chromosome carried."""
    replicates = [as_diploids(one) for one in read_ms(folder / "ms/neutral_n51.ms.gz", WINDOW)]
    expected = read_columns(folder / "ms/neutral_n51.diploid.stats.tsv")
    names = [name for name in list(expected)[2:] if name not in ("diplo_ZnS", "diplo_Omega")]
    raw, _ = measure(registry, [our_name(one, "diploid") for one in names], replicates)
    for name in names:
        assert raw[our_name(name, "diploid")].ravel() == pytest.approx(expected[name], rel=1e-9)


def by_shics_rule(path):
    """Subwindow k holds the positions above k/11, up to and including (k + 1)/11."""
    lines = gzip.decompress(path.read_bytes()).splitlines()
    positions = (line.split()[1:] for line in lines if line.startswith(b"positions"))
    for replicate in read_ms(path, WINDOW):
        points = np.array(next(positions) if len(replicate) else [], float)
        subwindows = np.maximum(np.ceil(points * SUBWINDOWS).astype(int) - 1, 0)
        yield attrs.evolve(replicate, positions=subwindows * SUBWINDOW)


@pytest.mark.parametrize("name", [*EVEN_SETS, "neutral_n51"])
def test_simulations_match_shic(registry, folder, name):
    replicates = list(by_shics_rule(folder / "ms" / f"{name}.ms.gz"))
    expected = read_columns(folder / "ms" / f"{name}.shic.stats.tsv")
    names = {one: "thetaW" if one == "ss" else one for one in list(expected)[2:]}
    raw, features = measure(registry, names.values(), replicates)
    totals = dict.fromkeys(["pi", "thetaH", "fayWuH"], SUBWINDOW)
    totals["ss"] = SUBWINDOW * sum(1 / i for i in range(1, replicates[0].chromosomes))
    for theirs, ours in names.items():
        found = raw[ours].ravel() * totals.get(theirs, 1)
        assert found == pytest.approx(expected[theirs], abs=5.1e-7), theirs
        published = published_features(folder / "ms" / f"{name}.shic.fvec", theirs)
        assert features[ours] == pytest.approx(published, abs=2e-5), theirs


def invariant_records(path):
    """diploSHIC takes these sites as inaccessible. We do not, so the comparison masks them."""
    return [
        record.start
        for record in cyvcf2.VCF(str(path))
        if len(set(record.genotype.array()[:, :2].ravel()) - {-1}) == 1
    ]


@pytest.mark.parametrize(
    ("vcf", "reference", "mode"),
    [
        ("refanc", "refanc", "haploid"),
        ("refmixed", "refanc", "haploid"),
        ("refanc", "refanc", "diploid"),
        ("refmixed", "refmixed", "diploid"),
        ("missing", "missing", "haploid"),
        ("missing", "missing", "diploid"),
    ],
)
def test_vcfs_match_diploshic(registry, runtime, folder, vcf, reference, mode):
    expected = read_columns(folder / "vcf" / f"{reference}.{mode}.stats.tsv")
    names = set(list(expected)[2:]) - {"diplo_ZnS"}
    if vcf == "missing":
        names = names - {"HapCount", "H1", "H12", "H2/H1"} if mode == "haploid" else SPECTRUM
    options = ReadOptions(
        mask=(folder / "vcf/mask.fa.gz",),
        ancestral=folder / "vcf/anc.fa.gz" if mode == "haploid" else None,
        max_missing=0.25 if mode == "diploid" else 1,
    )
    features = feature_set(registry, [our_name(one, mode) for one in names], SUBWINDOW)
    path = folder / "vcf" / f"{vcf}.vcf.gz"
    invariant = invariant_records(path)
    with read_genome(path, options, runtime) as genome:
        starts = expected["start"].astype(int) - 1
        pieces = [genome.contigs[0].genotypes(start, start + SUBWINDOW) for start in starts]
    others = np.setdiff1d(np.arange(genome.contigs[0].length), invariant)
    rows = [features.of_window(one.masked(Intervals.of(others, others + 1))) for one in pieces]
    for name, found in zip(names, np.transpose(rows), strict=True):
        assert found == pytest.approx(expected[name], rel=1e-9, abs=1e-15), name
