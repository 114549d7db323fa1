"""Finding plugins: local files, installed packages, direct registration, clashes and failures."""

import attrs
import pytest
from click.testing import CliRunner

import shic
from shic.cli.main import main
from support.plugin_runs import install

GOOD = """
import shic

@shic.hookimpl
def shic_statistics():
    yield shic.Statistic(name="{name}", compute=lambda region: len(region.positions))
"""
PROJECT = """
[project]
name = "{name}"
version = "2.0"
entry-points.shic.{name} = "{name}"
"""


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture
def installed(tmp_path, monkeypatch):
    def add(name, code):
        write(tmp_path / name / f"{name}.py", code)
        write(tmp_path / name / "pyproject.toml", PROJECT.format(name=name))
        for folder in install(tmp_path / name, tmp_path / name / "site"):
            monkeypatch.syspath_prepend(folder)

    return add


def test_no_built_in_plugin_is_broken_or_clashes(registry):
    assert registry.broken == {}
    for kind in (shic.Statistic, shic.RegionClass, shic.Simulator, shic.Classifier):
        assert all(registry.find(kind, one.name) is one for one in registry.all(kind))


def test_a_file_serves_only_the_runs_that_name_it(tmp_path):
    file = write(tmp_path / "my plugin.py", GOOD.format(name="mine"))
    assert shic.Registry([file, str(file)]).find(shic.Statistic, "mine").provider.name == file.name
    with pytest.raises(shic.ShicError, match="Unknown statistic 'mine'"):
        shic.Registry().find(shic.Statistic, "mine")


def test_a_file_may_register_in_place_of_hooks(tmp_path):
    code = "import shic\nshic.register(shic.Statistic(name='mine', compute=len))"
    file = write(tmp_path / "short.py", code)
    for _ in range(2):
        registry = shic.Registry([file])
        assert registry.find(shic.Statistic, "mine").provider.name == "short.py"
        assert not registry.broken
    assert "mine" not in [one.name for one in shic.Registry().all(shic.Statistic)]


def test_a_file_may_have_a_byte_order_mark_and_windows_line_ends(tmp_path):
    file = tmp_path / "windows.py"
    file.write_text(GOOD.format(name="θ"), encoding="utf-8-sig", newline="\r\n")
    assert shic.Registry([file]).find(shic.Statistic, "θ")


@pytest.mark.parametrize(
    ("name", "message"), [("absent.py", "does not exist"), ("notes.txt", "must end in .py")]
)
def test_a_wrong_path_is_refused(tmp_path, name, message):
    write(tmp_path / "notes.txt", "")
    with pytest.raises(shic.ShicError, match=message):
        shic.Registry([tmp_path / name])


def test_a_clash_names_both_providers_and_stops_only_its_users(tmp_path, installed):
    installed("rival_pi", GOOD.format(name="pi"))
    files = [write(tmp_path / folder / "same.py", GOOD.format(name="twin")) for folder in "ab"]
    registry = shic.Registry(files)
    with pytest.raises(shic.ShicError, match="'rival_pi' and 'shic_stats'"):
        registry.get(shic.Statistic, "pi")
    with pytest.raises(shic.ShicError) as clash:
        registry.get(shic.Statistic, "twin")
    assert all(str(file) in str(clash.value) for file in files)
    assert registry.get(shic.Statistic, "thetaW").provider.name == "shic_stats"


def test_registering_again_replaces_but_never_hides_another_provider():
    first = shic.Statistic(name="mine", compute=len)
    second, rival = attrs.evolve(first, compute=id), attrs.evolve(first, name="pi")
    try:
        shic.register(first)
        shic.register(second, rival)
        assert shic.Registry().get(shic.Statistic, "mine").compute is id
        with pytest.raises(shic.ShicError, match=r"'shic_stats' and 'shic\.register\(pi\)'"):
            shic.Registry().get(shic.Statistic, "pi")
    finally:
        shic.unregister(second, rival)
    assert shic.Registry().get(shic.Statistic, "pi").provider.name == "shic_stats"


def test_registering_a_bare_function_is_refused():
    with pytest.raises(shic.ShicError, match="Wrap it in one of: Statistic"):
        shic.register(len)


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("def broken(:", r"SyntaxError.*line 1"),
        ("\nimport no_such_library", r"No module named 'no_such_library'.*bad\.py, line 2"),
        ("raise SystemExit(3)", "SystemExit"),
        ("", "provides nothing"),
        (GOOD.replace("shic_statistics", "shic_statistic"), "unknown hook 'shic_statistic'"),
        (GOOD.replace("@shic.hookimpl", ""), "Put @shic.hookimpl above it"),
        (GOOD.replace("statistics()", "statistics(register)"), "register"),
        (GOOD.replace("shic_statistics", "shic_classes"), "must give RegionClass objects"),
        (GOOD.replace("compute=", "function="), r"unexpected keyword.*bad\.py, line 6"),
        (GOOD.replace("{name}", "two words"), "no spaces"),
        (GOOD.replace("compute=", "values='ab', compute="), "one string as `values`"),
        (GOOD.replace("compute=", "options=dict, compute="), "attrs class"),
        (
            "import shic\nshic.register(shic.RegionClass(name='../x', draw=len, group='x'))",
            "only letters",
        ),
    ],
)
def test_a_broken_file_is_named_and_stops_only_its_users(tmp_path, code, reason):
    bad = write(tmp_path / "bad.py", code)
    registry = shic.Registry([bad, write(tmp_path / "good.py", GOOD.format(name="fine_too"))])
    assert registry.get(shic.Statistic, "fine_too") and registry.get(shic.Statistic, "pi")
    with pytest.raises(shic.ShicError, match=rf"'bad\.py' .*failed to load: .*{reason}"):
        registry.get(shic.Statistic, "needed")


def test_the_listing_shows_broken_packages_and_clashes(tmp_path, installed):
    installed("faulty", "raise RuntimeError('no licence')")
    rival = write(tmp_path / "rival.py", GOOD.format(name="pi"))
    result = CliRunner().invoke(main, ["plugins", "--plugin", str(rival)])
    lines = result.output.splitlines()
    assert result.exit_code == 0
    assert any("faulty" in line and "RuntimeError: no licence" in line for line in lines)
    assert sum("CLASH" in line for line in lines) == 2
    assert CliRunner().invoke(main, ["--help"]).exit_code == 0
