import math
import re
from pathlib import Path

import pytest

import shic
from shic import Demography, ShicError
from shic.experiments.design_reader import read_design
from shic.experiments.experiment import load_experiment
from shic.experiments.overrides import Override
from shic.experiments.scales import long_term_size, scaled_values
from shic.experiments.shipped import experiment_file, shipped_experiments
from support.toy_experiments import BASE, run

STUDIES = [name for name in shipped_experiments() if not name.startswith(("timing", "default"))]


def design_of(name, runtime, *overrides):
    given = load_experiment(experiment_file(Path(name)), map(Override.from_setting, overrides))
    return read_design(given.document, given.fields, given.has_scan, given.registry, runtime)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed: 3", "sede: 3", r"line 1, 'sede': Unknown key.*Did you mean 'seed'"),
        ("seed: 3", "window: 3", r"line 1, 'window': .*under 'simulation'"),
        ("toy.py", "none.py", r"line 2, 'plugins': .*does not exist"),
        ("models: []", "models: [shic]", r"line 4, 'models': .*Choose from: bayes"),
        ("simulator: toy", "simulator: tyo", r"line 6, 'simulator': .*Did you mean 'toy'"),
        ("window: 5000", "window: 5001", r"line 5, 'simulation': .*Try 5000"),
        ("chromosomes: 8", "chromosome: 8", r"line 9, 'chromosome': .*'chromosomes'"),
        ("3e-7", "0.0005", r"line 10, 'mutation_rate': .*divide it by 4N.*accept_implausible"),
        ("3e-7", "3e-12", r"line 10, 'mutation_rate': .*SNPs"),
        ("replicates: 30", "fixation_time: 0.1", r"line 12, 'fixation_time': .*multiply it by 2N"),
        ("replicates: 30", "selection_coefficient: 5", r"line 12, .*divide it by 2N"),
        ("replicates: 30", "replicates: 1e12", r"line 12, 'replicates': .*too large"),
        ("replicates: 30", "population_size: 1", r"'demography': .*relative"),
        ("[bayes]", "[bayse]", r"line 13, 'methods': .*Did you mean 'bayes'"),
        ("[bayes]", "[bayes, bayes]", r"line 13, 'methods': .*Name them apart"),
        ("[bayes]", "[bayes]\ntasks: [hard_v_soft]", r"line 14, 'tasks': .*'hard_vs_soft'"),
        ("[bayes]", "[narrow]\ntasks: [hard_vs_soft]", r"line 14, 'tasks': .*tested classes"),
        ("[bayes]", "[bayes]\ntasks: [{name: a, positive: hard}]", r"line 14, .*both"),
        ("[bayes]", "[bayes]\ntasks: [{name: a, positive: hard, negative: selected}]", "sides"),
        ("[bayes]", "[bayes]\ntest_sets: [a]", r"line 14, 'test_sets': expected 'key: value'"),
        ("[bayes]", "[bayes]\ntest_sets:\n  replicates: 5", r"line 15, 'replicates': expected"),
        ("[bayes]", "[bayes]\ntest_sets: {a: {subwindows: 25}}", "can read no test set"),
        ("[bayes]", "[bayes]\ntest_sets: {a: {classes: [hard]}}", "at least two classes"),
        ("[bayes]", "[bayes]\nscan: {}", r"line 14, 'scan': .*--vcf"),
        ("[bayes]", "[bayes]\nscan: {vcf: none.vcf}", r"line 14, 'scan': .*does not exist"),
    ],
)
def test_faults_are_named_before_any_work(tmp_path, old, new, message):
    with pytest.raises(ShicError, match=message):
        run(tmp_path, text=BASE.replace(old, new))
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("seed", "not KEY=VALUE"),
        ("methods=[a", "not valid YAML"),
        ("methods.first=a", "cannot reach 'first'"),
        ("test_sets.*.replicates=5", "has none"),
        ("simulation.windw=5", r"--set.*'windw'.*Did you mean 'window'"),
    ],
)
def test_bad_overrides_are_named(tmp_path, override, message):
    with pytest.raises(ShicError, match=message):
        run(tmp_path, override)


def test_overrides_reach_every_set_and_can_remove_a_key(runtime):
    changes = "methods=shic", "test_sets.*.replicates=7", "test_sets.moderate=null"
    design = design_of("equilibrium", runtime, *changes)
    assert [(one.name, one.replicates) for one in design.test_sets] == [("weak", 7), ("strong", 7)]


def test_an_accepted_implausible_value_is_still_questioned(runtime):
    slip = "simulation.fixation_time=0.1"
    design_of("european", runtime, "methods=shic", slip, "accept_implausible=true")
    assert [warning.code for warning in runtime.warnings] == ["implausible_value"]


def test_the_manuals_example_is_valid(tmp_path, runtime):
    manual = (Path(__file__).parents[2] / "docs/experiments.md").read_text(encoding="utf-8")
    (tmp_path / "a.yaml").write_text(re.findall(r"(?s)```yaml\n(.*?)```", manual)[0])
    names = [one.name for one in design_of(tmp_path / "a.yaml", runtime).entrants]
    assert names == ["shic/right", "no-omega/right", "shic/wrong", "no-omega/wrong"]
    assert not runtime.warnings


def test_an_unknown_experiment_lists_the_shipped_ones(tmp_path):
    with pytest.raises(ShicError, match="Did you mean 'equilibrium'"):
        shic.run("equilibrum", tmp_path)


@pytest.mark.parametrize("name", STUDIES)
def test_shipped_experiments_are_valid_and_plausible(name, runtime):
    assert shipped_experiments()[name]
    assert design_of(name, runtime).entrants
    assert not runtime.warnings


@pytest.mark.parametrize(
    ("name", "table_s1"),
    [
        ("equilibrium", [528, 1584, 880, 2500, 25_000, 0, 0.1]),
        ("african", [10_560, 31_680, 17_600, 5e4, 5e5, 0, 2.44e-4]),
        ("european", [5406.72, 54_067.2, 0, 67_584, 5e3, 5e5, 0, 2e-3]),
        ("bottleneck-severe", [1100, 1100, 100, 1e4, 0.044]),
    ],
)
def test_natural_units_give_the_published_scaled_values(name, table_s1, runtime):
    last = design_of(name, runtime, "methods=shic").test_sets[-1]
    _, *ranges = scaled_values(last.priors).values()
    shown = re.findall(r"[\d.]+", " ".join(ranges).replace(",", ""))
    assert list(map(float, shown)) == pytest.approx(table_s1, rel=2e-4)


def test_long_term_size_matches_theory():
    before, during = 168 / 20_000, (880 - 168) / 580
    lost = math.exp(-before) * (1 - math.exp(-during))
    expected = 10_000 - lost * (10_000 - 290)
    found = long_term_size(Demography.from_setting("bottleneck-severe"), None)
    assert found == pytest.approx(expected, rel=0.05)
