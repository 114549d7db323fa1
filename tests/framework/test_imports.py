"""The rules that keep the core, its layers and the plugins apart."""

import ast
import re
from pathlib import Path

import pytest

import shic
import shic.files
import shic.testing
from support.plugin_runs import python

ROOT = Path(__file__).parents[2]
CORE = ROOT / "core" / "shic"
PLUGINS = sorted(path.parent for path in ROOT.glob("plugins/*/*/__init__.py"))
EXAMPLES = sorted(path.parent for path in ROOT.glob("examples/*/*/__init__.py"))
LAYERS = [
    "utils", "data", "scenarios", "plugins", "files", "features", "training", "null_model",
    "scanning", "experiments", "report", "commands", "cli", "testing",
]  # fmt: skip
PUBLIC = {module.__name__: set(module.__all__) for module in (shic, shic.files, shic.testing)}
HEAVY = {
    "allel", "cyvcf2", "dask", "demes", "distributed", "jinja2", "joblib", "matplotlib", "msprime",
    "numba", "numpy", "scipy", "sklearn", "stdpopsim",
    "bed_reader", "pandas", "pgenlib", "tskit", "zarr",
}  # fmt: skip


def imports(folder):
    """Each imported name in full, with its file. Uses like `shic.name` count as imports."""
    for path in sorted(folder.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{path} has a relative import"
                yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) in PUBLIC:
                yield path, ast.unparse(node)


def is_public(name):
    module, _, last = name.rpartition(".")
    return name in PUBLIC or last in PUBLIC.get(module, ())


def test_every_folder_of_code_is_a_layer():
    assert {path.parent.name for path in CORE.glob("*/*.py")} == set(LAYERS)
    assert len(PLUGINS) == 6 and EXAMPLES


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_earlier_ones(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]

    def is_allowed(name):
        # The public API reaches every layer up to the commands.
        inner = name.split(".")[1:2]
        return inner[0] in allowed if inner and inner[0] in LAYERS else "cli" in allowed

    own = [(path, name) for path, name in imports(CORE / layer) if name.split(".")[0] == "shic"]
    assert [(path.name, name) for path, name in own if not is_allowed(name)] == []


@pytest.mark.parametrize("package", PLUGINS + EXAMPLES, ids=lambda path: path.name)
def test_a_plugin_imports_the_public_api_and_no_other_plugin(package):
    def is_allowed(name):
        top = name.split(".")[0]
        return is_public(name) if top == "shic" else top == package.name or top[:5] != "shic_"

    assert [
        (path.name, name) for path, name in imports(package.parent) if not is_allowed(name)
    ] == []
    assert (package / "py.typed").is_file()


def test_the_manual_lists_the_public_names_and_no_others():
    manual = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
    section = manual.partition("## The public names")[2].partition("\n## ")[0]
    assert set(re.findall(r"`(\w+)`", section)) == {"shic"} | PUBLIC["shic"] | PUBLIC["shic.files"]


def test_the_core_names_no_plugin():
    names = re.compile(rf"(?<!def )\b({'|'.join(path.name for path in PLUGINS + EXAMPLES)})\b")
    # A hook may share its name with a plugin.
    files = [path for path in CORE.rglob("*.py") if path.name != "hooks.py"]
    assert [path.name for path in files if names.search(path.read_text(encoding="utf-8"))] == []
    assert [name for _, name in imports(CORE) if name.startswith("shic_")] == []


def test_only_the_example_knows_of_balancing_selection():
    topic = re.compile(rb"(?i)balancing|overdominan|balanced polymorphism|betascan|\bNCD")
    files = [path for folder in (CORE, *PLUGINS) for path in folder.rglob("*") if path.is_file()]
    sources = [path for path in files if "__pycache__" not in path.parts]
    assert [path.name for path in sources if topic.search(path.read_bytes())] == []


@pytest.mark.parametrize("arguments", [["--help"], ["scan", "--help"], ["plugins"]], ids=" ".join)
def test_help_imports_no_heavy_library(tmp_path, arguments):
    done = python("-X", "importtime", "-m", "shic", *arguments, cwd=tmp_path)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert imported & HEAVY == set()
