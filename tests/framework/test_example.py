"""The third party's package in examples/."""

from pathlib import Path

import pytest

from support.plugin_runs import install, metric, python

EXAMPLE = Path(__file__).parents[2] / "examples" / "shic-balancing"


@pytest.fixture
def path(tmp_path):
    return install(EXAMPLE, tmp_path / "site")


def test_it_is_listed_once_installed(tmp_path, path):
    listing = python("-m", "shic", "plugins", cwd=tmp_path, path=path).stdout
    listed = {line.split()[0] for line in listing.splitlines() if "shic_balancing 0.1.0" in line}
    statistics = {"beta", "betaFolded", "NCD1"}
    assert listed == {"balancing", "linkedBalancing", "balancing-forest", *statistics}


@pytest.mark.slow
def test_its_own_tests_pass(path):
    python("-m", "pytest", "-q", "-p", "no:cacheprovider", "tests", cwd=EXAMPLE, path=path)


@pytest.mark.slow
def test_its_experiment_separates_old_balancing_selection_from_neutrality(tmp_path, path):
    python("-m", "shic", "run", EXAMPLE / "experiment.yaml", "-o", "out", cwd=tmp_path, path=path)
    auc = metric(tmp_path / "out", "balancing_vs_neutral")
    print(f"balancing against neutral: AUC {auc:.3f}")
    assert auc >= 0.9
