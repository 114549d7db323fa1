from pathlib import Path

import pytest

import shic
from support.browser import opened_browser

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the reference material in ../shared is absent")
    return SHARED


@pytest.fixture(scope="session")
def registry():
    return shic.Registry()


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    with opened_browser(tmp_path_factory.mktemp("profile")) as browser:
        yield browser


@pytest.fixture
def runtime():
    with shic.Runtime(shic.RunOptions(jobs=1, quiet=True)) as runtime:
        yield runtime
