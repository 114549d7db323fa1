"""From a candidate to its variants and genes."""

import msprime
import numpy as np
import pandas as pd
import pytest

import shic
from shic.training.variant_model import Example, VariantModel
from support.scanning import QUICK
from support.vcf_files import call_texts, record, save

LENGTH, SITE, SWEEPS = 400_000, 200_000, 10


def swept_records(chrom, seed, frequency):
    """By position. In msprime's genealogy, the carriers are the largest young clade."""
    sweep = msprime.SweepGenicSelection(
        position=SITE, start_frequency=5e-5, end_frequency=frequency, s=0.03, dt=1e-6
    )
    trees = msprime.sim_ancestry(
        20,
        model=[sweep, "hudson"] if frequency else "hudson",
        population_size=10_000,
        sequence_length=LENGTH,
        recombination_rate=4e-8,
        random_seed=seed,
    )
    trees = msprime.sim_mutations(trees, 4e-8, model="binary", random_seed=seed)
    calls = dict(zip(trees.sites_position.astype(int), trees.genotype_matrix(), strict=True))
    if frequency:
        tree = trees.at(SITE)
        young = (node for node in tree.nodes() if tree.time(node) < 1200)
        calls[SITE] = np.isin(range(40), [*tree.samples(max(young, key=tree.num_samples))])
    return {
        base: record(base + 1, call_texts(row.astype(int).reshape(-1, 2)), chrom=chrom, info="AA=A")
        for base, row in sorted(calls.items())
    }


@pytest.fixture(scope="module")
def contigs():
    finals = {f"sweep{k}": 0.8 for k in range(SWEEPS)} | {"finished": 0.9999}
    finals |= {f"neutral{k}": 0.0 for k in range(14)}
    return {name: swept_records(name, k + 1, one) for k, (name, one) in enumerate(finals.items())}


def write(path, contigs):
    return save(path, [lines[base] for lines in contigs.values() for base in sorted(lines)])


@pytest.fixture(scope="module")
def folder(contigs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("variants")
    shic.scan(write(folder / "genome.vcf", contigs), **QUICK | {"replicates": 40}).save(
        folder / "out"
    )
    return folder


def rescan(folder, path, contigs, **options):
    results = shic.scan(
        write(path, contigs),
        model=folder / "out/model.shic",
        fdr=0.3,
        jobs=1,
        quiet=True,
        **options,
    )
    return results.candidates.iloc[0], results.variants.query("candidate == 1").set_index("pos")


def test_the_favoured_variant_is_credible_and_near_the_top(folder):
    variants = pd.read_csv(folder / "out/variants.tsv", sep="\t")
    candidates = pd.read_csv(folder / "out/candidates.tsv", sep="\t", index_col="rank")
    assert (
        " ".join(variants) == "candidate chrom pos id allele frequency probability credible genes"
    )
    by_candidate = variants.groupby("candidate")
    variants["rank"] = by_candidate.cumcount() + 1
    true = variants[(variants.pos == SITE + 1) & variants.chrom.str.startswith("sweep")]
    assert len(true) >= 7 and true.credible.mean() >= 0.8 and set(true.allele) == {"T"}
    assert true["rank"].median() <= 3
    assert by_candidate.size().min() >= 200
    listed = 1 - candidates.not_in_file
    assert (by_candidate.probability.sum() <= listed + 1e-4).all()
    credible = variants.query("credible == 1").groupby("candidate").probability
    assert (credible.sum() / listed).between(0.9, 1.0001).all()
    assert credible.size().tolist() == candidates.credible_variants.tolist()
    swept = candidates[~candidates.chrom.str.startswith("neutral")]
    assert ((swept.position_low <= SITE) & (swept.position_high >= SITE)).mean() >= 0.8
    assert (swept.position - SITE).abs().median() < 10_000


def test_a_saved_model_gives_the_same_variants(folder):
    results = shic.scan(folder / "genome.vcf", model=folder / "out/model.shic", jobs=2, quiet=True)
    written = pd.read_csv(folder / "out/variants.tsv", sep="\t")
    assert results.variants.probability.to_numpy() == pytest.approx(written.probability, rel=1e-4)


def test_an_indel_in_perfect_ld_shares_the_probability(folder, contigs, tmp_path):
    lines = contigs["sweep0"]
    twin = (
        lines[SITE]
        .replace(f"{SITE + 1}\t.\tA\tT", f"{SITE + 2}\tdel\tATT\tA")
        .replace("=A", "=ATT")
    )
    _, variants = rescan(folder, tmp_path / "a.vcf", {"sweep0": lines | {SITE + 1: twin}})
    snp, indel = variants.loc[SITE + 1], variants.loc[SITE + 2]
    assert (indel.id, indel.allele, indel.frequency) == ("del", "A", snp.frequency)
    assert indel.probability == pytest.approx(snp.probability, rel=0.3)
    assert indel.credible == snp.credible == 1


def test_a_fixed_allele_is_ranked_if_listed_and_is_otherwise_missed(folder, contigs, tmp_path):
    lines = contigs["finished"]
    far = {1000: lines[SITE].replace(str(SITE + 1), "1001")}
    listed, variants = rescan(folder, tmp_path / "a.vcf", {"finished": lines | far})
    assert (variants.index[0], variants.frequency.iloc[0]) == (SITE + 1, 1)
    others = {base: line for base, line in lines.items() if base != SITE}
    unlisted, _ = rescan(folder, tmp_path / "b.vcf", {"finished": others})
    assert listed.not_in_file < 0.2 < 0.5 < unlisted.not_in_file
    assert unlisted.position_low < SITE < unlisted.position_high


def test_genes_are_ranked_and_the_nearest_stands_in(folder, contigs, tmp_path):
    (genes := tmp_path / "genes.bed").write_text(
        "sweep0\t10\t20\tfar\nsweep0\t300000\t300010\tnear\n"
    )
    best, variants = rescan(folder, tmp_path / "a.vcf", {"sweep0": contigs["sweep0"]}, genes=genes)
    assert (best.genes, variants.genes[SITE + 1]) == ("near", "near")
    edge = best.start if best.start < 195_000 else best.end - 1
    genes.write_text(f"sweep0\t{edge}\t{edge + 1}\tedge\nsweep0\t195000\t205000\thost\n")
    best, _ = rescan(folder, tmp_path / "a.vcf", {"sweep0": contigs["sweep0"]}, genes=genes)
    shares = list(map(float, best.gene_probabilities.split(",")))
    assert (
        best.genes == "host,edge" and shares[0] > 0.6 and sum(shares) == pytest.approx(1, abs=0.002)
    )


def test_the_odds_of_an_unlisted_variant_follow_the_stated_share(folder, contigs, tmp_path):
    def unlisted_per_listed(share):
        best, _ = rescan(
            folder, tmp_path / "a.vcf", {"sweep0": contigs["sweep0"]}, unlisted_share=share
        )
        return best.not_in_file / (1 - best.not_in_file) * (1 - share)

    low, middle, high = map(unlisted_per_listed, (0.1, 0.4, 0.7))
    assert high - middle == pytest.approx(middle - low, rel=1e-3) and high > 2 * low


def test_a_ranker_is_refused_before_any_work_if_it_cannot_serve(folder):
    with pytest.raises(shic.ShicError, match="needs more references"):
        shic.scan(folder / "genome.vcf", ranker="frequency-difference", **QUICK)
    with pytest.raises(shic.ShicError, match="already fixed these: ranker"):
        shic.scan(folder / "genome.vcf", model=folder / "out/model.shic", ranker="default")


def test_weights_are_recovered_from_draws_under_them(registry):
    rng, true, examples = np.random.default_rng(0), np.array([6.0, 0.5, -1.0, 1.0, 2.0]), []
    for _ in range(3000):
        terms, offsets = rng.normal(size=(8, 5)) * (0.2, 1, 1, 1, 1), rng.normal(size=8)
        order = np.argsort(-(terms @ true + offsets + rng.gumbel(size=8)))
        examples.append(Example(terms[order], offsets[order]))
    unfitted = VariantModel(registry.get(shic.Ranker, "frequency-difference"))
    assert unfitted.fitted(examples).weights == pytest.approx(true, rel=0.1)
