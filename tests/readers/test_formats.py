"""The same genotypes give the same statistics in every format, as other programs write it."""

import shutil
import warnings

import attrs
import numpy as np
import pandas as pd
import pytest

import shic
from shic.files import PopulationFile, Span, write_vcf
from support.vcf_files import assert_same, codes, read, record, refusal, save, tool

msprime = pytest.importorskip("msprime")

LENGTH, WINDOW = 110_000, 55_000
NAMES = [f"tsk_{i}" for i in range(12)]


def simulated(seed):
    demography = msprime.Demography()
    for name, region in ("north", "EAST_ASIA"), ("south", "EastAsia"):
        demography.add_population(name=name, initial_size=5000, extra_metadata={"region": region})
    demography.set_symmetric_migration_rate(["north", "south"], 1e-4)
    settings = {"sequence_length": LENGTH, "recombination_rate": 1e-8, "random_seed": seed}
    trees = msprime.sim_ancestry({"north": 7, "south": 5}, demography=demography, **settings)
    trees = msprime.sim_mutations(trees, 2e-8, random_seed=seed)
    return trees.delete_sites([site.id for site in trees.sites() if len(site.mutations) > 1])


def as_arrays(trees):
    samples = shic.Samples(tuple(shic.Sample(name, 2) for name in NAMES))
    matrix = trees.genotype_matrix()
    return shic.Genotypes.from_matrix(trees.sites_position - 1, matrix, LENGTH, samples)


def statistics(data, **options):
    return shic.stats(data, raw=True, window=WINDOW, jobs=1, quiet=True, **options)


@pytest.fixture(scope="module")
def trees():
    return simulated(1)


@pytest.fixture(scope="module")
def vcf(trees, tmp_path_factory):
    """By tskit's own writer, with the ancestral alleles added."""
    declared = '##INFO=<ID=AA,Number=1,Type=String,Description="">\n#CHROM'
    rows = [line.split("\t") for line in trees.as_vcf().replace("#CHROM", declared).splitlines()]
    for row in rows:
        if row[0] == "1":
            row[7] = f"AA={row[3]}"
    path = tmp_path_factory.mktemp("formats") / "a.vcf"
    path.write_text("".join("\t".join(row) + "\n" for row in rows))
    return path


def zarr_of(vcf, folder):
    convert = pytest.importorskip("bio2zarr.vcf").convert
    with warnings.catch_warnings(action="ignore"):
        convert([vcf], folder / "a.vcz", variants_chunk_size=100, worker_processes=0)
    return folder / "a.vcz"


def plink_1_of(trees, prefix, families=None):
    from bed_reader import to_bed

    matrix = trees.genotype_matrix()
    properties = {
        "iid": NAMES,
        "fid": families or NAMES,
        "chromosome": ["1"] * trees.num_sites,
        "bp_position": trees.sites_position.astype(int),
        "allele_1": [site.mutations[0].derived_state for site in trees.sites()],
        "allele_2": [site.ancestral_state for site in trees.sites()],
    }
    to_bed(f"{prefix}.bed", (matrix[:, ::2] + matrix[:, 1::2]).T.astype("int8"), properties)
    return prefix


@pytest.mark.parametrize("kind", ["object", "trees", "tsz", "arrays", "dict", "plink2", "pvar.zst"])
def test_phased_and_polarised_formats(trees, vcf, tmp_path, kind):
    data = {"object": trees, "arrays": as_arrays(trees), "dict": {"1": as_arrays(trees)}}.get(kind)
    if kind == "trees":
        trees.dump(data := tmp_path / "a.trees")
    elif kind == "tsz":
        pytest.importorskip("tszip").compress(trees, data := tmp_path / "a.tsz")
    elif data is None:
        zipped = ["vzs"] * (kind == "pvar.zst")
        tool("plink2", "--vcf", vcf, "--make-pgen", *zipped, "--out", data := tmp_path / "a")
    expected = statistics(vcf)
    assert {"thetaH", "H12"} < set(expected) and expected["pi"].min() > 0
    pd.testing.assert_frame_equal(statistics(data), expected)


def test_zarr_on_disk_and_in_memory(vcf, tmp_path):
    path, expected = zarr_of(vcf, tmp_path), statistics(vcf)
    zarr, xarray = pytest.importorskip("zarr"), pytest.importorskip("xarray")
    dataset = xarray.open_zarr(path, consolidated=False, mask_and_scale=False)
    zipped = shutil.make_archive(path, "zip", path)
    for data in (path, zipped, zarr.open_group(path, mode="r"), dataset, dataset.compute()):
        pd.testing.assert_frame_equal(statistics(data), expected)


@pytest.mark.parametrize("name", ["ft", "dp0", "ps_integer", "star", "gvcf_nonref", "x_no_newline"])
def test_zarr_meets_the_rules_of_its_vcf(request, tmp_path, runtime, name):
    source = request.config.rootpath / f"tests/files/callers/{name}.vcf"
    (tmp_path / "a.vcf").write_text(source.read_text().rstrip() + "\n")
    one, other = read(source, runtime), read(zarr_of(tmp_path / "a.vcf", tmp_path), runtime)
    assert (one[0].counts, one[0].all_sites) == (other[0].counts, other[0].all_sites)
    assert_same(one[1], other[1])


@pytest.mark.parametrize("suffix", ["", ".bed", ".fam"])
def test_plink_1(trees, vcf, tmp_path, suffix):
    plink_1_of(trees, tmp_path / "a.b")
    expected = statistics(vcf, phase="unphased", folded=True, region="1:1-100000")
    found = statistics(tmp_path / f"a.b{suffix}", region="1:1-100000")
    pd.testing.assert_frame_equal(found, expected)


def test_plink_2_keeps_filters_missing_calls_and_several_alleles(tmp_path, runtime):
    records = [
        record(1, "0|1 1|0 ./. 0|0"),
        record(2, "0|2 2|2 0|0 0|0", alt="T,G"),
        record(3, "0|1 0|0 0|0 0|0", filters="Low"),
        record(4, "0|1 0|2 0|0 0|0", alt="T,G"),
        record(5, "0|0 0|0 0|0 0|0", alt="."),
    ]
    path = save(tmp_path / "a.vcf", records)
    tool("plink2", "--vcf", path, "--make-pgen", "--out", tmp_path / "a")
    one, other = read(path, runtime), read(tmp_path / "a.pgen", runtime)
    assert one[0].counts == other[0].counts
    assert_same(one[1], other[1])


@pytest.mark.parametrize("layout", ["EIGENSTRAT", "PACKEDANCESTRYMAP"])
def test_eigenstrat_as_convertf_writes_it(trees, vcf, tmp_path, runtime, layout):
    source = plink_1_of(trees, tmp_path / "in")
    (tmp_path / "in.fam").write_text("".join(f"{name} {name} 0 0 1 1\n" for name in NAMES))
    settings = {"genotypename": "in.bed", "snpname": "in.bim", "indivname": "in.fam"}
    settings |= {"genooutfilename": "a.geno", "snpoutfilename": "a.snp", "indoutfilename": "a.ind"}
    lines = [f"{key}: {tmp_path / name}\n" for key, name in settings.items()]
    (tmp_path / "par").write_text("".join(lines) + f"outputformat: {layout}\nfamilynames: NO\n")
    tool("convertf", "-p", tmp_path / "par")
    pd.testing.assert_frame_equal(statistics(tmp_path / "a"), statistics(source))
    if layout == "PACKEDANCESTRYMAP":
        for suffix in (".snp", ".ind"):
            first, second, *rest = (path := tmp_path / f"a{suffix}").read_text().splitlines(True)
            path.write_text("".join([second, first, *rest]))
            assert f"was not made with {path}" in refusal(tmp_path / "a", runtime)


@pytest.mark.parametrize(
    ("start", "step", "rate"),
    [
        (0.5, 1e-5, 1e-8),
        (50, 1e-3, 1e-8),
        (50, 1e-5, 1e-10),  # A cold region in cM, whose slope alone would say Morgans.
        (0.5, 1e-3, 1e-6),  # A hotspot in Morgans, whose slope alone would say cM.
        (0, 2e-4, None),
    ],
)
def test_the_unit_of_distances_in_a_short_region(tmp_path, start, step, rate):
    snps = (f"rs{n} 1 {start + n * step:.6f} {50_000_000 + 1000 * n} A G\n" for n in range(20))
    (tmp_path / "a.snp").write_text("".join(snps))
    (tmp_path / "a.ind").write_text("s U p\n")
    (tmp_path / "a.geno").write_text("1\n" * 20)
    file = PopulationFile(tmp_path / "a", [shic.Sample("s", 0)])
    assert len(file.read([Span("1")])[0]) == 20
    if rate is None:
        with pytest.raises(shic.ShicError, match="if they are Morgans"):
            file.genetic_map("1")
    else:
        assert file.genetic_map("1").mean_rate == pytest.approx(rate)


def test_several_files_make_one_genome(trees, tmp_path, runtime):
    contigs = {"chr2": as_arrays(trees), "chr10": as_arrays(simulated(2))}
    write_vcf(tmp_path / "whole.vcf", contigs)
    backwards = contigs["chr2"].of_individuals(range(11, -1, -1))
    write_vcf(tmp_path / "left.vcf", {"chr2": contigs["chr2"].between(0, LENGTH).take(slice(90))})
    write_vcf(tmp_path / "right.vcf", {"chr2": backwards.take(slice(90, None))})
    simulated(2).dump(tmp_path / "x.chr10.trees")
    files = [tmp_path / name for name in ("left.vcf", "x.chr10.trees", "right.vcf")]
    pd.testing.assert_frame_equal(statistics(files), statistics(tmp_path / "whole.vcf"))
    assert "overlap on chr2" in refusal([*files, tmp_path / "whole.vcf"], runtime)
    write_vcf(tmp_path / "few.vcf", {"3": contigs["chr2"].of_individuals(range(5))})
    assert "Unknown sample 'tsk_5'" in refusal([files[0], tmp_path / "few.vcf"], runtime)
    assert "has samples that" in refusal([tmp_path / "few.vcf", files[0]], runtime)


def test_populations_need_no_panel(trees, tmp_path, runtime):
    def populations(data, **options):
        return [one.population for one in read(data, runtime, **options)[1].samples.individuals]

    assert populations(trees, population="south") == ["south"] * 5 and not codes(runtime)
    assert populations(trees, population="EAST_ASIA") == ["EAST_ASIA"] * 7
    assert "EAST_ASIA,EastAsia" in runtime.warnings[0].message
    assert len(populations(trees, population="EAST_ASIA,EastAsia")) == 12
    both = ["north"] * 7 + ["south"] * 5
    assert populations(trees) == both and codes(runtime)[-1] == "populations_pooled"
    assert populations(plink_1_of(trees, tmp_path / "a", both), population="north") == both[:7]
    assert "Did you mean 'north'" in refusal(trees, runtime, population="nort")
    assert "names no populations" in refusal(as_arrays(trees), runtime, population="north")


def test_a_tree_sequence_in_timing(trees):
    chosen = [shic.Sample(name, 0, population="a") for name in NAMES[::-1]]
    (found,) = PopulationFile(trees, chosen).read([Span("1")])
    expected = as_arrays(trees).of_individuals(range(11, -1, -1))
    np.testing.assert_array_equal(found.positions, expected.positions)
    np.testing.assert_array_equal(found.matrix(), expected.matrix())


def test_arrays_keep_their_mask_map_and_pseudo_haploids(trees, runtime):
    samples = shic.Samples.numbered((1,) * 24, phased=False)
    given = attrs.evolve(
        as_arrays(trees).masked(shic.Intervals.of([0, 70_000], [30_000, LENGTH])),
        samples=samples,
        genetic_map=shic.GeneticMap.uniform(3e-8, LENGTH),
    )
    genome, found = read(given, runtime)
    assert genome.has_mask and found.genetic_map.mean_rate == pytest.approx(3e-8)
    assert_same(found, given)


def test_lct_as_plink_agrees_with_its_vcf(shared):
    folder = shared / "real-data/human-lct-plink"
    pd.testing.assert_frame_equal(statistics(folder / "LCT"), statistics(folder / "LCT.vcf.gz"))


def test_east_asians_carry_the_edar_allele(shared, runtime):
    (path,) = (shared / "real-data/human-edar-trees").glob("*.tsz")
    options = {"population": "EAST_ASIA,EastAsia", "region": "2:108890001-108900000"}
    _, site = read(path, runtime, 108_897_144, 108_897_145, **options)
    assert (site.allele_counts().tolist(), site.chromosomes) == ([452], 538)
