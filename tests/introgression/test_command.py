"""`shic timing` from files to estimates, on a simulated study."""

import json
import re

import attrs
import demes
import numpy as np
import pytest

import shic
from shic.files import vcf_text
from shic_introgression.errors import Unusable
from shic_introgression.simulation import replicates
from support.timing_cases import (
    RATE,
    SAMPLES,
    SITE,
    WAIT,
    rows_of,
    small_builder,
    write_samples,
)


def warnings_in(tmp_path):
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    return {warning["code"] for warning in summary["warnings"]}


def test_a_bed_of_regions_is_searched_tested_and_timed(run, study, tmp_path):
    bed = tmp_path / "regions.bed"
    bed.write_text("swept\t490000\t510000\t../a\ndrifted\t490000\t510000\tb\nabsent\t0\t9\tc\n")
    options = {"site": None, "regions": bed, "replicates": 40, "candidates": 2, "drawn": True}
    swept, drifted, absent = run(**options, compare=[study["demography"]])["regions"]
    assert swept["q_selection"] == pytest.approx(2 / 41)
    assert swept["status"] == "delayed"
    assert swept["t_b_low"] <= WAIT <= swept["t_b_high"]
    assert swept["corrected"]
    assert swept["t_b_low"] <= swept["t_b_hat"] <= swept["t_b_high"]
    assert swept["s_low"] <= swept["s_hat"] <= swept["s_high"]
    assert swept["onset_years_ago"] == 2 * (400 - swept["t_b_hat"])
    assert (drifted["status"], drifted["t_b_hat"]) == ("selection_not_supported", None)
    assert absent["status"] == "not_analysed"
    assert "regions_skipped" in warnings_in(tmp_path)
    main, same = rows_of(tmp_path / "out/regions/1__a/graphs.tsv")
    assert (same["t_b_hat"], same["loglik_gain"]) == (main["t_b_hat"], "0")
    assert float(main["t_b_hat"]) == swept["t_b_best_fit"] != swept["t_b_hat"]
    assert "The fitted trajectory" in (tmp_path / "out/report.html").read_text()


def test_an_earlier_runs_coancestry_brings_its_filter_along(run, tmp_path):
    first = run(site_filter="minor-allele")
    ready = (tmp_path / "out/neutral_F.tsv").rename(tmp_path / "F.tsv")
    again = run(neutral_regions=None, neutral_f=ready)
    assert again["sites"] == first["sites"] > run()["sites"]
    assert again["loglik_max"] == pytest.approx(first["loglik_max"])
    with pytest.raises(shic.ShicError, match="must pass the same"):
        run(neutral_regions=None, neutral_f=ready, site_filter="common")


def test_without_neutral_data_the_graph_stands_in_with_a_warning(run, tmp_path):
    assert run(neutral_regions=None)["t_b_hat"] == pytest.approx(WAIT, abs=100)
    assert "simulated_coancestry" in warnings_in(tmp_path)


def test_eigenstrat_with_its_own_map_equals_the_unphased_vcf(run, contigs, tmp_path):
    genotypes, snps = [], []
    for name, contig in contigs.items():
        copies = 2 - contig.matrix().reshape(len(contig), -1, 2).sum(axis=2)
        genotypes += ["".join(map(str, row)) + "\n" for row in copies]
        snps += [f"s {name} {RATE * (p + 1):.10f} {p + 1} A T\n" for p in contig.positions]
    (tmp_path / "data.geno").write_text("".join(genotypes))
    (tmp_path / "data.snp").write_text("".join(snps))
    (tmp_path / "data.ind").write_text("".join(f"{one.name} U x\n" for one in SAMPLES.individuals))
    (tmp_path / "unphased.vcf").write_text(vcf_text(contigs).replace("|", "/"))
    from_vcf = run(input=tmp_path / "unphased.vcf")
    from_eigenstrat = run(input=tmp_path / "data", recombination_rate=None)
    assert from_eigenstrat["profile_t_b"] == pytest.approx(from_vcf["profile_t_b"])


def with_single_reads(contig, rng):
    calls = contig.matrix()
    reads = np.where(rng.random((len(calls), 15)) < 0.5, calls[:, -30::2], calls[:, -29::2])
    calls[:, -30:] = np.repeat(np.where(rng.random(reads.shape) < 0.35, -1, reads), 2, axis=1)
    return shic.Genotypes.from_matrix(contig.positions, calls, contig.end, SAMPLES)


def test_single_reads_with_missing_calls_still_time_the_sweep(run, simulate_contigs, tmp_path):
    """One study's estimate strays by about 50 generations, so five are averaged."""
    rng, estimates = np.random.default_rng(2), []
    for study in range(5):
        contigs = simulate_contigs(rng)
        text = vcf_text({name: with_single_reads(one, rng) for name, one in contigs.items()})
        (tmp_path / "reads.vcf").write_text(text)
        found = run(input=tmp_path / "reads.vcf", drawn=study == 0)
        estimates.append(found["t_b_hat"])
    assert np.mean(estimates) == pytest.approx(WAIT, abs=100)
    (tmp_path / "haploid.vcf").write_text(re.sub(r"\t([01.])/\1(?=(\t\S+){0,14}\n)", r"\t\1", text))
    assert run(input=tmp_path / "haploid.vcf")["profile_t_b"] == found["profile_t_b"]


def test_a_population_with_no_calls_in_the_region_is_left_out_of_it(run, contigs, tmp_path):
    swept = contigs["swept"]
    calls = swept.matrix()
    calls[:, -30:] = -1
    blank = shic.Genotypes.from_matrix(swept.positions, calls, swept.end, SAMPLES)
    (tmp_path / "blank.vcf").write_text(vcf_text(contigs | {"swept": blank}))
    found = run(input=tmp_path / "blank.vcf", replicates=20)
    assert (found["carriers"], found["p_selection"]) == (["left"], 1 / 21)


def test_a_region_that_cannot_be_simulated_costs_the_others_nothing(run, tmp_path, monkeypatch):
    def fail_in_the_first(procedures, draw, rng):
        if procedures[0].search.is_one_site:
            raise Unusable("It cannot be calibrated.")
        return simulate(procedures, draw, rng)

    simulate = replicates._replicate
    monkeypatch.setattr(replicates, "_replicate", fail_in_the_first)
    bed = tmp_path / "regions.bed"
    bed.write_text(f"swept\t{SITE - 1}\t{SITE}\nswept\t{SITE - 5}\t{SITE}\n")
    failed, tested = run(site=None, regions=bed, replicates=2)["regions"]
    assert (failed["status"], failed["reason"]) == ("not_analysed", "It cannot be calibrated.")
    assert tested["q_selection"] == tested["p_selection"] == 1 / 9


def test_overlapping_neutral_regions_count_each_site_once(run, study, tmp_path):
    (tmp_path / "twice.bed").write_text(study["neutral_regions"].read_text() + "n1\t0\t500000\n")
    assert run(neutral_regions=tmp_path / "twice.bed")["loglik_max"] == run()["loglik_max"]


def test_a_contig_need_not_be_named(run, contigs, tmp_path):
    path = tmp_path / "one.vcf"
    path.write_text(vcf_text({name: one for name, one in contigs.items() if name != "drifted"}))
    assert run(input=path, site=str(SITE))["loglik_max"] == run()["loglik_max"]
    assert run(input=path, site=None) == run(site=None, region="swept")


def test_genotype_probabilities_are_redrawn_40_times(run, study, tmp_path):
    lines = study["input"].read_text().splitlines()
    lines.insert(1, '##FORMAT=<ID=GP,Number=G,Type=Float,Description="">')
    row = next(n for n, line in enumerate(lines) if line.startswith(f"swept\t{SITE}\t"))
    fields, chances = lines[row].split("\t"), ("0.8,0.2,0", "0.1,0.8,0.1", "0,0.2,0.8")
    calls = [f"{call}:{chances[call.count('1')]}" for call in fields[9:]]
    lines[row] = "\t".join([*fields[:8], "GT:GP", *calls])
    (tmp_path / "imputed.vcf").write_text("\n".join([*lines, ""]))
    assert len(run(input=tmp_path / "imputed.vcf")["t_b_repartitioned"]) == 40
    assert len({row["x_s"] for row in rows_of(tmp_path / "out/repartitions.tsv")}) > 3


def test_an_estimate_on_the_grids_edge_is_flagged(run, tmp_path):
    assert run(s_grid="0.1", t_b_grid="100,160")["grid_edge"] == "s,t_b"
    assert "grid_edge" in warnings_in(tmp_path)


def test_an_interval_that_the_grid_cuts_short_is_flagged(run, tmp_path):
    found = run(s_grid="0.1", t_b_grid="100,160", flank=0.8, replicates=20)
    assert (found["interval_edge"], found["t_b_high"]) == ("s_low,s_high,t_b_high", 160)
    assert "interval_edge" in warnings_in(tmp_path)
    assert "160 generations (the grid" in (tmp_path / "out/report.html").read_text()


def test_the_published_formulas_keep_their_best_fit(run):
    found = run(formulas="published", s_grid="0.05,0.1,0.2", flank=0.8, bins=6, replicates=20)
    assert not found["corrected"]
    for name in ("s", "t_b"):
        profile = found[f"profile_{name}"]
        best = max((point for point in profile if profile[point] is not None), key=profile.get)
        assert found[f"{name}_low"] <= found[f"{name}_hat"] == float(best) <= found[f"{name}_high"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"recombination_rate": 1e-10}, "too short"),
        ({"recombination_rate": None}, "Give a map"),
        ({"site": "swept:3"}, "No two-allele SNP"),
        ({"site": "swept:1e30"}, "Cannot read the site"),
        ({"site": "swept:here"}, "Cannot read the site"),
        ({"site": "123456789"}, "CHROM:POS"),
        ({"region": "swept:1-9"}, "only one of"),
        ({"min_frequency": 0.9, "site": f"drifted:{SITE}"}, "no carriers"),
        ({"min_frequency": 0.9, "site": None, "region": "n1"}, "no carriers"),
        ({"t_b_grid": "500"}, "below 400"),
        ({"compare": "A"}, "cannot be compared.* not in the graph"),
        ({"site": None, "region": "swept", "flank": 0.1}, "too wide"),
        ({"site": None, "region": "absent"}, "no records in absent"),
        ({"neutral_regions": None, "neutral_input": "a.vcf"}, "needs neutral_regions"),
    ],
)
def test_input_that_cannot_support_an_estimate_is_refused(run, changes, cause):
    with pytest.raises(shic.ShicError, match=cause):
        run(**changes)


def test_a_grid_that_another_graph_cannot_take_is_refused_before_any_fit(run, tmp_path):
    builder = small_builder()
    builder.data["pulses"][0]["time"] = 300
    demes.dump(builder.resolve(), tmp_path / "later.yaml")
    with pytest.raises(shic.ShicError, match=r"cannot be compared.* below 300"):
        run(compare=[tmp_path / "later.yaml"], t_b_grid="100,350", site="swept:3")


def test_a_grid_too_weak_for_any_sweep_is_warned_of(run, tmp_path):
    assert run(s_grid="1e-5")["t_b_hat"] is None
    assert "no_sweep_on_grid" in warnings_in(tmp_path)


def test_neutral_regions_that_the_input_lacks_are_refused(run, tmp_path):
    (tmp_path / "elsewhere.bed").write_text("absent\t0\t1000\n")
    with pytest.raises(shic.ShicError, match="No SNP in the neutral regions"):
        run(neutral_regions=tmp_path / "elsewhere.bed")


def test_a_validation_needs_some_formulas(tmp_path):
    with pytest.raises(shic.ShicError, match="no formulas"):
        shic.infer("timing-validation", tmp_path, formulas=[])


def test_samples_must_include_the_source_and_be_in_the_graph(run, tmp_path):
    with pytest.raises(shic.ShicError, match="no source sample"):
        run(samples=write_samples(tmp_path / "few.csv", SAMPLES.individuals[2:]))
    stranger = attrs.evolve(SAMPLES.individuals[-1], population="stranger")
    with pytest.raises(shic.ShicError, match="'stranger' has samples but is not in the graph"):
        run(samples=write_samples(tmp_path / "more.csv", [*SAMPLES.individuals[:-1], stranger]))
