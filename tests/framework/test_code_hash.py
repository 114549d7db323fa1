"""A component's hash names its cached work: any edit that matters must change it."""

import importlib
import sys

import pytest

import shic
from shic.plugins.code_hash import value_hash
from support.plugin_runs import python

CELL = """
import enum, functools, re, threading
import attrs, numpy as np, shic

WEIGHTS, NAMES, LOCK = np.arange(2000.0), {"a", "b", "c", "d"}, threading.Lock()
PATTERN, ROOT = re.compile("x+"), np.sqrt

class Mode(enum.Enum):
    ON = 11

@attrs.frozen
class Options:
    size: int = shic.option(3, help="Size.", at_least=1)

    @property
    def twice(self):
        return self.size * 12

class Helper:
    FACTOR = 13

    def __init__(self, shift):
        self.shift = shift

    @staticmethod
    def fixed():
        return 14

@functools.cache
def cached():
    return 15

def recursive(n, step=16):
    return n and recursive(n - step)

def make(offset):
    helper = Helper(17)

    def compute(region, options, extra):
        with LOCK:
            inner = [np.sum(WEIGHTS) + 18 for name in NAMES if PATTERN.match(name)]
        return inner, offset, helper, cached(), recursive(0), Mode.ON, ROOT
    return compute

statistic = shic.Statistic(
    name="mine", options=Options, compute=functools.partial(make(19), extra={"key": 20})
)
"""
PRINT_HASH = """
shic.register(statistic)
print(shic.Registry().get(shic.Statistic, "mine").provider.code_hash())
"""


def hash_of(statistic):
    shic.register(statistic)
    try:
        return shic.Registry().get(shic.Statistic, statistic.name).provider.code_hash()
    finally:
        shic.unregister(statistic)


def hash_of_cell(code):
    cell = {"__name__": "__main__"}
    exec(code, cell)
    return hash_of(cell["statistic"])


@pytest.fixture(scope="module")
def original():
    return hash_of_cell(CELL)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((str(number), "99") for number in (11, 12, 13, 14, 15, 16, 17, 18, 19)),
        ('"key": 20', '"key": 99'),
        ("np.sum", "np.mean"),
        ("arange(2000.0)", "arange(2000.0).clip(0, 1998)"),
        ('"d"', '"e"'),
        ("x+", "y+"),
        ("np.sqrt", "np.cbrt"),
    ],
)
def test_an_edit_anywhere_changes_the_hash(original, old, new):
    assert CELL.count(old) == 1
    assert hash_of_cell(CELL.replace(old, new)) != original


def test_running_a_cell_again_keeps_the_hash(original):
    assert hash_of_cell(f"# A comment moves every line.\nunused = match = 1\n{CELL}") == original


def test_another_process_gives_the_same_hash(tmp_path, monkeypatch):
    hashes = set()
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        hashes.add(python("-c", CELL + PRINT_HASH, cwd=tmp_path).stdout)
    assert len(hashes) == 1


@pytest.mark.parametrize(
    "code",
    [
        "import open_helper\ndef compute(region): return open_helper.value()",
        "from open_helper import value\ndef compute(region): return value()",
        "from open_helper import CONSTANT\ndef compute(region): return CONSTANT",
        "def compute(region):\n import open_helper\n return open_helper.value()",
    ],
)
def test_an_edit_to_a_module_that_a_file_imports_changes_its_hash(tmp_path, monkeypatch, code):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    hashes = []
    for run, constant in enumerate("112"):
        helper = f"CONSTANT = {constant}\ndef value(): return CONSTANT"
        (tmp_path / "open_helper.py").write_text(helper)
        importlib.invalidate_caches()
        # A file runs once in a process, so each stand-in for a new process gets its own copy.
        file = tmp_path / f"copy{run}.py"
        file.write_text(
            f"{code}\nimport shic\nshic.register(shic.Statistic(name='mine', compute=compute))"
        )
        hashes.append(shic.Registry([file]).get(shic.Statistic, "mine").provider.code_hash())
        sys.modules.pop("open_helper", None)
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_path_is_known_by_its_text(tmp_path):
    joined = tmp_path / "a" / "b"
    assert value_hash(joined) == value_hash(type(joined)(str(joined))) != value_hash(joined.parent)
