from pathlib import Path

import attrs
import numpy as np
import pytest
from scipy import stats

import shic
from shic import Prior, Priors, ShicError, option, parse_options
from shic.utils.options import plain_settings
from shic.utils.outputs import staged_file, staged_folder
from shic.utils.scalars import parse_int
from shic.utils.yaml_file import read_yaml


def priors_from(tmp_path, text):
    path = tmp_path / "priors.yaml"
    path.write_text(text)
    return parse_options(read_yaml(path), Priors)


@pytest.mark.parametrize("text", ["1100000", "1,100,000", "1_100_000", "1.1e6", "1.1Mb", "1100 kb"])
def test_whole_numbers_as_people_write_them(text):
    assert parse_int(text) == 1_100_000


@pytest.mark.parametrize("text", ["1.5", "1,5", "many", "", "nan", "inf"])
def test_other_text_is_no_whole_number(text):
    with pytest.raises(ShicError, match="number"):
        parse_int(text)


def test_exponents_are_numbers_and_keys_ignore_case_and_dashes(tmp_path):
    priors = priors_from(tmp_path, "Mutation-Rate: 1e-8\nfixation_time: {Log-Uniform: [1, 2.5e3]}")
    assert priors.mutation_rate.high == 1e-8
    assert priors.fixation_time == shic.LogUniform(1, 2500)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("window: 1100\n\nchromosome: 20", r"line 3, 'chromosome'.*Did you mean 'chromosomes'"),
        ("chromosomes: 1", r"line 1, 'chromosomes'.*at least 2"),
        ("selection_coefficient: 1000", r"line 1.*not 2Ns"),
        ("mutation_rate: {uniform: [2e-8, 1e-8]}", "reversed"),
        ("mutation_rate: {gamma: [1, 2]}", "Unknown distribution 'gamma'"),
        ("demography: tennesen-european", "Did you mean 'tennessen-european'"),
        ("window: 1000000", "Try 999999"),
        ("window: 11\nwindow: 22", "line 2: 'window' is already set on line 1"),
        ("window:\n\t- 1", "line 2: not valid YAML"),
        ("", "holds no settings"),
        ("a: " + "[" * 5000 + "]" * 5000, "Nesting"),
        ("a: &a [*a]", "Nesting"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_the_place_and_the_remedy(tmp_path, text, message):
    with pytest.raises(ShicError, match=message):
        priors_from(tmp_path, text)


def test_aliases_cannot_multiply_a_file_without_bound(tmp_path, monkeypatch):
    monkeypatch.setattr("shic.utils.limits.MAX_YAML_VALUES", 1000)
    lines = ["l0: &l0 [1, 1]"] + [f"l{i}: &l{i} [*l{i - 1}, *l{i - 1}]" for i in range(1, 30)]
    with pytest.raises(ShicError, match="Values in"):
        priors_from(tmp_path, "\n".join(lines))


def test_text_stays_text_and_paths_start_at_the_file(tmp_path):
    @attrs.frozen
    class Options:
        population: str = option(help="")
        region: str = option(help="")
        mask: tuple[Path, ...] = option(help="")

    (tmp_path / "a.yaml").write_text("population: NO\nregion: 1:30\nmask: m.bed")
    options = parse_options(read_yaml(tmp_path / "a.yaml"), Options)
    assert options == Options("NO", "1:30", (tmp_path / "m.bed",))


def test_settings_round_trip():
    given = {
        "demography": "bottleneck-mild",
        "start_frequency": {"one_of": [0.1, {"uniform": [0.2, 0.3]}]},
    }
    settings = plain_settings(parse_options(given, Priors))
    assert plain_settings(parse_options(settings, Priors)) == settings


@pytest.mark.parametrize(
    ("setting", "law"),
    [
        ({"uniform": [2, 5]}, stats.uniform(2, 3)),
        ("Uniform(2, 5)", stats.uniform(2, 3)),
        ({"log_uniform": [0.01, 10]}, stats.loguniform(0.01, 10)),
        ({"exponential": {"mean": 2, "max": 6}}, stats.truncexpon(3, scale=2)),
        ({"one_of": [{"uniform": [0, 1]}, {"uniform": [1, 2]}]}, stats.uniform(0, 2)),
    ],
)
def test_priors_follow_their_laws(setting, law):
    prior, rng = Prior.from_setting(setting), np.random.default_rng(1)
    assert stats.kstest([prior.draw(rng) for _ in range(3000)], law.cdf).pvalue > 0.001


def test_a_failure_leaves_earlier_results_and_no_new_file(tmp_path):
    (tmp_path / "a.tsv").write_text("old")
    with pytest.raises(ShicError), staged_folder(tmp_path) as folder:
        (folder / "a.tsv").write_text("new")
        (folder / "b.tsv").write_text("new")
        raise ShicError("stop")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.tsv": "old"}
    with staged_file(tmp_path / "a.tsv") as path:
        path.write_text("new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.tsv": "new"}
