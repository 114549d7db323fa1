"""Reading a graph, and refusing one that the model cannot express."""

import numpy as np
import pytest

from shic import ShicError
from shic_introgression.model.grid import Grid
from shic_introgression.model.history import read_history
from shic_introgression.options import Graph
from shic_introgression.simulation import paper
from support.timing_cases import SMALL_AGES, small_builder, small_history


def test_roles_times_and_sizes_come_from_the_graph():
    history = small_history()
    assert history.populations == ("left", "right", "donor", "away")
    assert (history.pulse.age, history.pulse.share) == (400, 0.05)
    np.testing.assert_array_equal(history.split, [[400, 150], [150, 350]])
    np.testing.assert_allclose(history.sizes, 2000)
    assert history.source_coancestry == pytest.approx(1 - 1400 / 12000, abs=1e-3)


def test_the_papers_graphs_differ_as_described():
    ages = paper.paper_history().ages
    a, b, c, d = (read_history(Graph.from_setting(name).graph, ages, {}) for name in "ABCD")
    shares = {a.admixed[gift.donor]: gift.share for gift in a.donations}
    assert shares == pytest.approx({"EF": 0.52, "Steppe": 0.36, "WHG": 0.12})
    np.testing.assert_array_equal(a.branched, [346, 518, 691, 691, 691, 691])
    assert (b.pulse.age, c.donations, d.branched[-1]) == (1988, (), 1024)


def test_unsampled_donors_are_left_out():
    ages = {"Neanderthal": 1550, "Africa": 0, "Europe": 0}
    history = read_history(Graph.from_setting("A").graph, ages, {})
    assert (history.admixed, history.donations) == (("Europe",), ())


def test_a_second_ancestor_is_a_pulse_and_a_relative_can_stand_for_the_source():
    builder = small_builder()
    builder.data["pulses"] = []
    builder.add_deme("ghost", ancestors=["donor"], start_time=1000)
    builder.add_deme("hybrid", ancestors=["ghost", "host"], proportions=[0.1, 0.9], start_time=300)
    history = read_history(builder.resolve(), {"donor": 0, "away": 0, "hybrid": 0}, {})
    assert history.populations == ("hybrid", "donor", "away")
    assert (history.pulse.age, history.pulse.share) == (300, 0.1)


def test_the_grid_scales_with_the_time_since_the_pulse():
    young, old = Grid.derived(small_history()), Grid.derived(paper.paper_history())
    assert young.flank * 400 == pytest.approx(old.flank * 2070)
    np.testing.assert_allclose(young.s * 400, old.s * 2070, rtol=0.1)
    assert (young.waits[1], old.waits[1]) == (20, 100)


def add_migration(builder):
    builder.add_migration(demes=["left", "right"], rate=1e-3)


def add_pulse(source, dest):
    return lambda builder: builder.add_pulse(
        sources=[source], dest=dest, time=99, proportions=[0.1]
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (add_migration, "continuous migration"),
        (add_pulse("donor", "left"), "pulse from donor into left"),
        (add_pulse("left", "away"), "pulse from left into away"),
        (add_pulse("away", "left"), "pulse from away into left"),
        (lambda builder: builder.data["pulses"].clear(), "no introgression"),
    ],
)
def test_a_graph_that_the_model_cannot_express_is_refused(change, cause):
    builder = small_builder()
    change(builder)
    with pytest.raises(ShicError, match=cause):
        read_history(builder.resolve(), SMALL_AGES, {})


@pytest.mark.parametrize(
    ("ages", "roles", "cause"),
    [
        ({"away": 0, "left": 0}, {}, "no source sample"),
        ({"donor": 0, "left": 0}, {}, "no outgroup sample"),
        ({"donor": 0, "away": 0}, {}, "no introgression"),
        (SMALL_AGES | {"other": 0}, {}, "'other' has samples but is not in the graph"),
        (SMALL_AGES | {"left": 5000}, {}, "in generations"),
        (SMALL_AGES | {"host": 450}, {}, "before the pulse"),
        (SMALL_AGES | {"stem": 600}, {}, "one outgroup"),
        (SMALL_AGES, {"left": "outgroup"}, "in the graph it is admixed"),
    ],
)
def test_samples_that_do_not_fit_the_graph_are_refused(ages, roles, cause):
    with pytest.raises(ShicError, match=cause):
        read_history(small_builder().resolve(), ages, roles)
