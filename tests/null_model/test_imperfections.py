import pickle

import attrs
import numpy as np
import pytest

import shic
from shic.data.gaps import GapRule
from shic.scenarios.background_selection import deepest_valley
from shic.scenarios.imperfections import Imperfections
from shic.scenarios.individuals import made_homozygous, without_phase
from shic.scenarios.missing_calls import LEVELS, draw_called, shuffled_levels
from shic.scenarios.templates import Templates

LENGTH = 11_000
# Individuals straddle the words at chromosomes 64 and 128.
MIXED = (1,) + (2,) * 40 + (4,) * 12 + (3, 1, 2)


def random_genotypes(chromosomes=40, snps=3000, seed=0, length=LENGTH):
    rng = np.random.default_rng(seed)
    matrix = rng.random((snps, chromosomes)) < rng.random((snps, 1)) ** 2
    positions = np.sort(rng.choice(length, snps, replace=False))
    return shic.Genotypes.from_matrix(positions, matrix, length).segregating()


def damage(seed=1, **fields):
    return Imperfections(**fields).draw(np.random.default_rng(seed))


def scenario(length=LENGTH, chromosomes=40):
    priors = shic.Priors(window=length, subwindows=1, chromosomes=chromosomes)
    return priors.draw_neutral(np.random.default_rng(0))


def by_individual(matrix, samples):
    return np.split(matrix, samples.offsets[1:-1], axis=1)


def test_the_default_changes_nothing():
    genotypes, drawn = random_genotypes(), scenario()
    assert damage().genotypes(genotypes) is genotypes
    assert damage().scenario(drawn) is drawn


def test_packed_operations_match_plain_ones():
    samples = shic.Samples.numbered(MIXED)
    genotypes = random_genotypes(samples.chromosomes)
    parts = by_individual(genotypes.matrix(), samples)
    chosen = np.arange(len(samples)) % 3 != 1
    plain = np.hstack([np.sort(part, axis=1) for part in parts])
    assert (without_phase(genotypes.alleles, samples) == shic.pack_bits(plain)).all()
    copied = [part[:, [0] * part.shape[1]] if chosen[i] else part for i, part in enumerate(parts)]
    found = made_homozygous(genotypes.alleles, samples, chosen)
    assert (found == shic.pack_bits(np.hstack(copied))).all()


def test_the_missing_call_kernel_matches_a_plain_version():
    samples = shic.Samples.numbered(MIXED)
    rng = np.random.default_rng(2)
    rates, kinds = rng.random((3, len(samples))), rng.integers(3, size=200)
    rates[0, :2] = 0, 1
    starts = np.random.default_rng(5).integers(LEVELS, size=(200, 1))
    noise = shuffled_levels(len(samples))[starts + np.arange(len(samples))]
    plain = noise >= np.rint(rates[kinds] * LEVELS)
    found = draw_called(np.random.default_rng(5), samples, rates, kinds)
    assert (found == shic.pack_bits(np.repeat(plain, MIXED, axis=1))).all()


def test_calls_go_missing_independently():
    samples, rng = shic.Samples.numbered((1,) * 300), np.random.default_rng(1)
    called = draw_called(rng, samples, np.full((1, 300), 0.1), np.zeros(2000, np.int64))
    lacking = ~shic.unpack_bits(called, 300)
    assert lacking.mean() == pytest.approx(0.1, abs=0.002)
    for rows in (lacking, lacking.T):
        correlations = np.corrcoef(rows)[np.triu_indices(len(rows), 1)]
        assert np.mean(correlations**2) == pytest.approx(1 / rows.shape[1], rel=0.05)


def test_phase_is_truly_lost():
    genotypes = random_genotypes()
    pairs = genotypes.matrix().reshape(len(genotypes), -1, 2)
    shuffled = np.random.default_rng(3).permuted(pairs, axis=2).reshape(len(genotypes), -1)
    other = attrs.evolve(genotypes, alleles=shic.pack_bits(shuffled))
    first, second = (damage(phased=False).genotypes(one) for one in (genotypes, other))
    assert (first.alleles == second.alleles).all()
    assert not first.samples.phased
    assert first.samples.ploidies.tolist() == [2] * 20


@pytest.mark.parametrize(
    ("fields", "share"), [({"polarised": False}, 0.5), ({"mispolarised": 0.1}, 0.1)]
)
def test_ancestral_alleles_are_swapped(fields, share):
    genotypes = random_genotypes()
    damaged = damage(**fields).genotypes(genotypes)
    swapped = damaged.matrix() != genotypes.matrix()
    assert (swapped == swapped[:, :1]).all()
    assert swapped.mean() == pytest.approx(share, abs=0.03)
    assert damaged.polarised == fields.get("polarised", True)


def test_missing_calls_take_whole_individuals():
    matrix = damage(missing_rate=0.2).genotypes(random_genotypes()).matrix()
    assert ((matrix[:, ::2] < 0) == (matrix[:, 1::2] < 0)).all()
    assert (matrix < 0).mean() == pytest.approx(0.2, abs=0.01)


def test_inbreeding_makes_tracts_and_lowers_recombination():
    genotypes = random_genotypes(snps=300)
    matrices = [damage(seed, inbreeding=0.6).genotypes(genotypes).matrix() for seed in range(100)]
    homozygous = [(matrix[:, ::2] == matrix[:, 1::2]).all(axis=0) for matrix in matrices]
    assert np.mean(homozygous) == pytest.approx(0.6, abs=0.03)
    assert damage(inbreeding=0.6).scenario(scenario()).recombination.mean_rate == pytest.approx(
        4e-9
    )


def test_a_pseudo_haploid_draws_from_two_chromosomes():
    drawn = damage(pseudo_haploid=True)
    assert drawn.scenario(scenario()).chromosomes == 80
    whole = random_genotypes(80)
    damaged = drawn.genotypes(whole)
    own, partner = np.split(whole.matrix()[np.isin(whole.positions, damaged.positions)], 2, axis=1)
    assert ((damaged.matrix() == own) | (damaged.matrix() == partner)).all()
    assert (damaged.matrix() == own)[own != partner].mean() == pytest.approx(0.5, abs=0.02)
    assert not damaged.samples.phased


def test_frequency_filters():
    genotypes = random_genotypes(snps=9000)

    def spectrum(one):
        return np.bincount(np.minimum(one.allele_counts(), 40 - one.allele_counts()))

    before = spectrum(genotypes)
    after = spectrum(damage(min_frequency=0.05, rare_kept=(1, 0.5)).genotypes(genotypes))
    assert after[1] == 0
    assert after[2] / before[2] == pytest.approx(0.5, abs=0.06)
    assert (after[3:] == before[3:]).all()


def test_varying_rates_keep_their_means():
    genotypes, drawn = random_genotypes(), scenario()
    damages = [
        damage(seed, mutation_variation=0.4, recombination_variation=0.8) for seed in range(300)
    ]
    snps = [len(one.genotypes(genotypes)) * one.scenario(drawn).mutation_rate for one in damages]
    assert np.mean(snps) / len(genotypes) == pytest.approx(drawn.mutation_rate, rel=0.04)
    maps = [one.scenario(drawn).recombination for one in damages]
    assert np.mean([one.mean_rate for one in maps]) == pytest.approx(1e-8, rel=0.07)
    assert np.std(np.log([np.diff(one.morgans) for one in maps])) == pytest.approx(0.8, rel=0.05)


def test_valleys_spare_rare_alleles_and_the_typical_place():
    genotypes, drawn = random_genotypes(200, snps=9000), scenario(chromosomes=200)

    def by_place(one):
        counts, edges = one.allele_counts(), np.arange(12) * 1000
        chosen = (counts <= 2, counts >= 60)
        return np.array([np.histogram(one.positions[snps], edges)[0] for snps in chosen])

    damages = [damage(seed, background_selection=1.5) for seed in range(200)]
    raised = [one.scenario(drawn).mutation_rate / drawn.mutation_rate for one in damages]
    kept = np.array([by_place(one.genotypes(genotypes)) for one in damages]) / by_place(genotypes)
    rare, common = kept.swapaxes(0, 1) * np.array(raised)[:, None]
    assert np.median(common) == pytest.approx(1, abs=0.03)
    valleys = common < 0.6
    assert 0.03 < valleys.mean() < 0.2
    assert rare[valleys].mean() > 0.8


@pytest.mark.parametrize("rho", [0, 20, 800])
def test_the_deepest_valley_is_the_sum_of_its_sites_effects(rho):
    # In units of 4N: 1,000 sites in the central tenth of a window with θ = 300.
    distances = rho * np.abs(np.linspace(0, 1, 101)[:, None] - np.linspace(0.45, 0.55, 1000))
    losses = np.sum(30 / 1000 * 20 / (20 + distances) ** 2, axis=1)
    assert deepest_valley(300, rho) == pytest.approx(losses.max() - np.median(losses), abs=0.01)


def test_a_long_gap_becomes_inaccessible():
    genotypes = shic.Genotypes.from_matrix([100, 200, 900], [[0, 1]] * 3, 1000)
    accessible = damage(longest_gap=500).genotypes(genotypes).accessible
    assert (accessible.starts.tolist(), accessible.ends.tolist()) == ([0, 900], [201, 1000])
    assert GapRule.suiting(False, 1_100_000, 0.004).longest == 25_000
    assert GapRule.suiting(True, 1_100_000, 0.004) == GapRule(550_000, None)


def unread_among(positions, rule):
    return rule.unread(shic.Intervals.of(positions[:-1] + 1, positions[1:]))


def test_an_abrupt_hole_is_unread_but_a_valley_and_chance_gaps_are_not():
    rng, rule = np.random.default_rng(1), GapRule.suiting(False, 1_100_000, 0.004)
    positions = np.flatnonzero(rng.random(2_000_000) < 0.004)
    distances = np.abs(positions - 1_000_000)
    assert not unread_among(positions, rule).total
    holed = unread_among(positions[distances > 6000], rule)
    assert len(holed.starts) == 1
    assert holed.counts([994_000, 1_006_000]) == 12_000
    valley = positions[rng.random(len(positions)) < distances / 200_000]
    assert np.diff(valley).max() > 2 * rule.shortest_hole
    assert not unread_among(valley, GapRule(None, rule.shortest_hole)).total
    # Only a gap so long that no data could tell it from a hole is taken from the valley.
    assert len(unread_among(valley, rule).starts) <= 1


def test_allele_errors_come_at_their_rate():
    matrix = np.tile([0, 1], (5000, 20))
    genotypes = shic.Genotypes.from_matrix(np.arange(5000), matrix, LENGTH)
    changed = damage(allele_errors=0.02).genotypes(genotypes).matrix() != matrix
    assert changed.mean() == pytest.approx(0.02, rel=0.06)


def test_switch_errors_change_phase_at_their_rate_and_keep_the_genotypes():
    matrix = np.tile([0, 1], (5000, 20))
    genotypes = shic.Genotypes.from_matrix(np.arange(5000), matrix, LENGTH)
    switched = damage(switch_errors=0.03).genotypes(genotypes)
    assert (switched.dosages() == 1).all()
    assert np.mean(np.diff(switched.matrix()[:, ::2], axis=0) != 0) == pytest.approx(0.03, rel=0.07)


def test_individuals_keep_their_population_and_age():
    labelled = [shic.Sample(f"s{k}", population="AB"[k // 4], age=k // 4) for k in range(8)]
    genotypes = attrs.evolve(random_genotypes(8), samples=shic.Samples(tuple(labelled)))
    seen = damage(phased=False).genotypes(genotypes).samples.individuals
    assert [(one.population, one.age) for one in seen] == [("A", 0)] * 2 + [("B", 1)] * 2


TEMPLATES = Templates(
    window=LENGTH,
    accessible=np.array([[0, 51] + [255] * 9], np.uint8),
    recombination=np.array([[5, 3] + [1] * 9], np.float16),
    map_rate=2e-8,
    missing=np.array([[[0.5] + [0] * 19] * 5 + [[0] * 20] + [[0] * 19 + [1]] * 5], np.float16),
    site_effects=np.array([-0.5, 0.5]),
)
PAIRS = (2,) * 20


@pytest.mark.parametrize("seed", range(4))
def test_a_template_is_applied_whole_in_either_direction(seed):
    drawn = damage(seed, templates=TEMPLATES, ploidies=PAIRS)
    damaged, edges = drawn.genotypes(random_genotypes()), np.arange(12) * 1000
    sites = damaged.accessible_counts(edges)
    order = slice(None, None, 1 if sites[0] == 0 else -1)
    assert sites[order].tolist() == [0, 200] + [1000] * 9
    assert damaged.accessible.contains(damaged.positions).all()
    rates = np.diff(drawn.scenario(scenario()).recombination.at(edges))[order] / 1000
    assert rates == pytest.approx(np.array([5, 3] + [1] * 9) * 1e-8)
    tiles = np.arange(11)[order][damaged.positions // 1000]
    lacking = damaged.matrix()[:, ::2] < 0
    assert lacking[tiles < 5, 0].mean() == pytest.approx(0.5, abs=0.06)
    assert (lacking[:, 19] == (tiles > 5)).all()
    assert not lacking[:, 1:19].any()


@pytest.mark.parametrize(("length", "central"), [(1000, 1000), (13_000, 9200), (37_000, 9200)])
def test_a_template_is_centred_on_any_length(length, central):
    drawn = damage(templates=TEMPLATES, ploidies=PAIRS, recombination_variation=0.5)
    damaged = drawn.genotypes(random_genotypes(snps=500, length=length))
    assert damaged.accessible_counts([length // 2 - 5500, length // 2 + 5500]) == central
    assert drawn.scenario(scenario(length)).recombination.positions[[0, -1]].tolist() == [0, length]


@pytest.mark.parametrize("snps", [0, 1, 500])
def test_everything_at_once_is_repeatable_and_valid(snps):
    imperfections = Imperfections(
        ploidies=PAIRS,
        phased=False,
        polarised=False,
        inbreeding=0.3,
        rare_kept=(0.5,),
        mutation_variation=0.3,
        recombination_variation=0.5,
        background_selection=1,
        longest_gap=300,
        templates=TEMPLATES,
    )
    genotypes = random_genotypes(snps=snps)
    untouched = genotypes.alleles.copy()
    first = imperfections.draw(np.random.default_rng(7))
    first.scenario(scenario())
    again = pickle.loads(pickle.dumps(imperfections)).draw(np.random.default_rng(7))
    damaged = first.genotypes(genotypes)
    assert np.array_equal(damaged.matrix(), again.genotypes(genotypes).matrix())
    assert damaged.segregating() is damaged
    assert not (damaged.alleles & ~damaged.called).any()
    assert (genotypes.alleles == untouched).all()
    assert shic.parse_options(imperfections.as_setting(), Imperfections) == attrs.evolve(
        imperfections, templates=None
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"missing_rate": 10}, "too large"),
        ({"rare_kept": [2]}, "from 0 to 1"),
        ({"ploidies": [0]}, "from 1 to"),
        ({"templates": {"window": 5}}, "Remove this key"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(shic.ShicError, match=message):
        shic.parse_options(settings, Imperfections)


def test_ploidies_must_add_up():
    with pytest.raises(shic.ShicError, match="add up to 4"):
        damage(ploidies=(2, 2)).genotypes(random_genotypes())
