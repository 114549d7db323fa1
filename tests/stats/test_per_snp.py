"""`shic stats --per-snp` against a plain version, and against selscan."""

import attrs
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import shic
import shic.testing
from shic.cli.main import main
from shic.files.ms import ms_text
from shic_stats.ehh_walks import EhhOptions
from support import selscan
from support.plain_ehh import Plain
from support.several_populations import LENGTH, of_populations, saved, simulated

SHORT = {"max_extend": 4000, "max_extend_nsl": 12, "gap_scale": 300, "max_gap": 3000}
MAP = {0: 0.0, 30_000: 0.01, 60_000: 0.5, LENGTH: 0.6}


def plain_scores(genotypes, name, phased, options, distances):
    if compares := name.startswith("XP"):
        used = of_populations(genotypes, "AB")
    else:
        used = of_populations(genotypes, "A")
        copies, called = used.allele_counts(), used.called_counts()
        used = used.take(np.minimum(copies, called - copies) / called >= options.min_maf)
    calls, lengths = (
        used.matrix() if phased else used.dosages(),
        "snps" if "nSL" in name else "distance",
    )
    plain = Plain(used.positions, distances(used.positions), lengths, options)
    in_focal = np.arange(calls.shape[1]) < (24 if phased else 12)
    own = plain.phased if phased else plain.unphased
    scores = [
        plain.across(calls, core, in_focal, 1 if phased else 2) if compares else own(calls, core)
        for core in range(len(used))
    ]
    return pd.Series(scores, used.positions + 1).dropna()


def assert_same_scores(ours, theirs, tolerance=1e-9):
    assert len(theirs) > 30
    np.testing.assert_array_equal(ours.dropna().index, theirs.index)
    np.testing.assert_allclose(ours.dropna(), theirs, rtol=0, atol=tolerance)


@pytest.mark.parametrize("missing", [0, 0.05])
@pytest.mark.parametrize("unphased", ["", "B", "AB"])
@pytest.mark.parametrize(
    "settings",
    [
        pytest.param({}, marks=pytest.mark.slow),
        SHORT | {"truncate": True, "cutoff": 0.2, "min_maf": 0.1},
    ],
)
def test_scores_equal_the_plain_version(tmp_path, monkeypatch, missing, unphased, settings):
    monkeypatch.setattr("shic.commands.stats.per_snp._SNPS_IN_A_PIECE", 100)
    monkeypatch.setattr("shic.commands.stats.snp_scores._FIRST_FLANK", 500)
    monkeypatch.setattr("shic_stats.calls._CALLS_IN_A_BLOCK", 3000)
    genotypes = simulated(missing)
    (tmp_path / "my.map").write_text("".join(f"1 . {cm} {base + 1}\n" for base, cm in MAP.items()))
    table = shic.stats(
        **saved(tmp_path, genotypes, unphased),
        reference="B",
        per_snp=True,
        map=tmp_path / "my.map" if settings else None,
        set=[f"{key}={value}" for key, value in settings.items()],
    ).set_index("pos")

    def distances(positions):
        return np.interp(positions, list(MAP), list(MAP.values())) if settings else positions

    for name in selscan.FLAGS:
        phased = not unphased if name.startswith("XP") else "A" not in unphased
        expected = plain_scores(genotypes, name, phased, EhhOptions(**settings), distances)
        assert_same_scores(table[name], expected)


@pytest.mark.skipif(not selscan.PROGRAM, reason="selscan is not on PATH")
@pytest.mark.parametrize("phased", [True, False])
def test_scores_equal_selscans(tmp_path, phased):
    pytest.importorskip("msprime")
    genotypes = selscan.two_populations(40, 2_500_000)
    selscan.write_inputs(tmp_path, genotypes)
    options = {"samples": tmp_path / "panel.tsv", "population": "A", "reference": "B", "jobs": 1}
    phase = "phased" if phased else "unphased"
    ours = shic.stats(tmp_path / "both.vcf", per_snp=True, phase=phase, **options).set_index("pos")
    for name, column in selscan.FLAGS.items():
        table = selscan.run(tmp_path, name, phased)
        raw = table[column]
        if name.startswith("XP"):
            raw = raw if phased else selscan.mended_unphased(table, name, genotypes)
            # selscan 3.0.0 cannot standardise a SNP that is fixed in the focal sample.
            standardised = (raw - raw.mean()) / raw.std()
        else:
            standardised = selscan.standardise(tmp_path, name)
        assert_same_scores(ours[name], raw, 1e-5)
        assert_same_scores(ours[f"{name}_std"], standardised, 1e-4)


def test_standardising_spans_the_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr("shic.commands.stats.per_snp._SNPS_IN_A_PIECE", 60)
    options = saved(tmp_path, simulated()) | {"reference": "B", "set": "truncate=true"}
    table = shic.stats(**options, per_snp=True, frequency_bins=2)
    for name, bins in (("nSL", table["frequency"] >= 0.5), ("XP-EHH", table["chrom"])):
        groups = table.groupby(bins)[name]
        expected = (table[name] - groups.transform("mean")) / groups.transform("std")
        assert expected.notna().sum() > 200
        np.testing.assert_allclose(table[f"{name}_std"], expected, atol=1e-10)
    assert shic.stats(**options | {"jobs": 2}, per_snp=True, frequency_bins=2).equals(table)


def test_the_command_writes_what_python_returns(tmp_path):
    options = saved(tmp_path, simulated())
    words = ["stats", options["source"], "--samples", options["samples"], "--population", "A"]
    words += ["--reference", "B", "--per-snp", "--set", "cutoff=0.1", "-o", tmp_path / "out.tsv"]
    result = CliRunner().invoke(main, [*map(str, words), "--jobs", "1"])
    assert result.exit_code == 0 and "fewer --frequency-bins" in result.output
    expected = shic.stats(**options, reference="B", per_snp=True, set="cutoff=0.1")
    scores = [f"{name}{kind}" for name in selscan.FLAGS for kind in ("", "_std")]
    assert list(expected) == [
        "chrom",
        "pos",
        "frequency",
        "frequency_B",
        *scores,
        "hudsonFst",
        "wcFst",
    ]
    written = pd.read_csv(tmp_path / "out.tsv", sep="\t", na_values="NA", keep_default_na=False)
    assert list(written) == list(expected)
    np.testing.assert_allclose(written.iloc[:, 1:], expected.iloc[:, 1:], 1e-6)


def test_without_ancestral_alleles_alt_plays_the_derived_one(tmp_path):
    genotypes = simulated()
    polarised = shic.stats(**saved(tmp_path, genotypes), per_snp=True)
    unknown = saved(tmp_path, attrs.evolve(genotypes, polarised=False))
    assert polarised["iHS"].notna().any() and shic.stats(**unknown, per_snp=True).equals(polarised)


def test_each_replicate_of_ms_output_is_a_contig(tmp_path):
    replicates = [of_populations(simulated(seed=seed), "A") for seed in (1, 2)]
    texts = (ms_text(one, np.random.default_rng(1)) for one in replicates)
    (tmp_path / "two.ms").write_text("ms 24 2\n1\n" + "".join(texts))
    table = shic.stats(tmp_path / "two.ms", per_snp=True, length=LENGTH, jobs=1)
    alone = shic.stats(replicates[1], per_snp=True, jobs=1)
    assert alone["nSL"].notna().any()
    np.testing.assert_allclose(table[table["rep"] == 1]["nSL"], alone["nSL"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"statistics": "pi"}, "'pi' has no score for each SNP.*among iHS"),
        ({"set": "cutof=0.1"}, "cutoff"),
        ({"set": "cutoff"}, "not KEY=VALUE"),
        ({"set": "cutoff=2"}, "'cutoff': 2.0 is too large"),
        ({"output": "scores.fvec"}, "to a .tsv file"),
    ],
)
def test_mistakes_are_named(tmp_path, options, words):
    with pytest.raises(shic.ShicError, match=words):
        shic.stats(**saved(tmp_path, simulated()), per_snp=True, **options)


@pytest.mark.parametrize(
    ("compute", "words"),
    [
        (lambda region: region.frequencies[1:], "a number for each of"),
        (lambda region: np.cumsum(region.frequencies), "where the contig is cut"),
    ],
)
def test_the_kit_catches_a_faulty_score(compute, words):
    statistic = shic.Statistic(
        name="faulty",
        description="SNPs",
        compute=lambda region: len(region.positions),
        per_snp=shic.PerSnp(compute=compute),
    )
    with pytest.raises(shic.testing.ConformanceError, match=words):
        shic.testing.check(statistic)
