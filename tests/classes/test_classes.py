"""The nine classes draw what the papers describe."""

import attrs
import numpy as np
import pytest
from scipy import stats

import shic

SELECTED = ["hard", "soft", "hardPartial", "softPartial"]
LINKED = ["linkedHard", "linkedSoft", "linkedHardPartial", "linkedSoftPartial"]
NINE = [*SELECTED, *LINKED, "neutral"]
PRIORS = shic.Priors(window=1100, selection_coefficient=shic.Uniform(0.01, 0.05))


def sweeps(registry, choice, priors=PRIORS, count=1000):
    one, rng = registry.get(shic.RegionClass, choice), np.random.default_rng(1)
    return [one.call(one.draw, rng, priors).selection for _ in range(count)]


def is_uniform(values, low, high):
    fits = stats.kstest(values, stats.uniform(low, high - low).cdf).pvalue > 1e-3
    return fits and low <= min(values) and max(values) <= high


def test_groups_and_colours(registry):
    classes = [registry.get(shic.RegionClass, name) for name in NINE]
    assert [one.group for one in classes] == ["selected"] * 4 + ["linked"] * 4 + ["neutral"]
    assert len({one.colour for one in classes}) == 9
    assert sweeps(registry, "neutral", count=1) == [None]


@pytest.mark.parametrize("name", SELECTED + LINKED)
def test_parameters_follow_the_papers(registry, name):
    """S/HIC's f₀ is U(0.05, 0.2). partialS/HIC's sweeps are under way, at U(0.2, 0.99)."""
    drawn = sweeps(registry, name)
    s, age, start, final = (
        [getattr(sweep, field) for sweep in drawn]
        for field in ("s", "end_time", "start_frequency", "final_frequency")
    )
    assert is_uniform(s, 0.01, 0.05)
    assert is_uniform(start, 0.05, 0.2) if "soft" in name.lower() else set(start) == {None}
    if "Partial" in name:
        assert is_uniform(final, 0.2, 0.99) and set(age) == {0}
    else:
        assert is_uniform(age, 0, 2000) and set(final) == {1}


@pytest.mark.parametrize("name", SELECTED + LINKED)
def test_positions_fill_the_central_subwindow_or_the_other_ten(registry, name):
    positions = np.array([sweep.position for sweep in sweeps(registry, name)])
    centred = sweeps(registry, name, attrs.evolve(PRIORS, centred=True), count=200)
    centres = {sweep.position for sweep in centred}
    if name in SELECTED:
        assert is_uniform(positions, 500, 600) and centres == {550}
    else:
        assert not ((positions >= 500) & (positions < 600)).any()
        assert is_uniform(np.where(positions >= 600, positions - 100, positions), 0, 1000)
        assert centres == set(range(50, 1100, 100)) - {550}


def test_a_soft_sweep_may_come_from_recurrent_mutation(registry):
    (sweep,) = sweeps(registry, shic.Choice("soft", {"recurrent_mutation_rate": 1e-5}), count=1)
    assert (sweep.recurrent_mutation_rate, sweep.start_frequency) == (1e-5, None)


def test_a_partial_soft_sweep_that_could_fall_is_refused(registry):
    overlapping = attrs.evolve(PRIORS, final_frequency=shic.Uniform(0.1, 0.5))
    with pytest.raises(shic.ShicError, match="must end above its start"):
        sweeps(registry, "softPartial", overlapping, count=1)
